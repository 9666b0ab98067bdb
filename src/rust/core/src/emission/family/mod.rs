//! Families of one number, a file each. Covariates act on the first parameter, through its link.

mod beta;
mod binomial;
mod draws;
mod gamma;
mod lognormal;
mod negbinomial;
mod normal;
mod poisson;
mod student;
mod tails;
mod vonmises;
mod weibull;

pub use beta::Beta;
pub use binomial::Binomial;
pub use draws::draw_normal;
pub use gamma::Gamma;
pub use lognormal::LogNormal;
pub use negbinomial::NegBinomial;
pub use normal::Normal;
pub use poisson::Poisson;
pub use student::Student;
pub use tails::normal_tails;
pub use vonmises::VonMises;
pub use weibull::Weibull;

use super::Tails;
use crate::Random;
use crate::parameters::Link;
use crate::simd::*;

/// The least spread of a family whose spread has no units, such as a coefficient of variation.
const UNITLESS_FLOOR: f64 = 1e-5;
/// The same bound on a shape or concentration, which goes as one over the variance.
const LARGEST_PRECISION: f64 = 1.0 / (UNITLESS_FLOOR * UNITLESS_FLOOR);

/// From this shape up, a difference of two logs loses too many digits, and a ratio's log is taken.
const CANCELLING_SHAPE: f64 = 1e3;

/// One state's parameters, padded with zeros.
pub type Parameters = [f64; 3];
/// What a family precomputes from all parameters but the first.
pub type Constants = [f64; 8];
/// What a family precomputes from an observation, for all states.
pub type Features<S> = [V<S>; 3];

/// The first parameter.
#[derive(Clone, Copy)]
pub struct Location<S: Simd> {
    pub value: V<S>,
    /// Its log under a log link, and its complement under a logit.
    pub other: V<S>,
}

/// Derivatives of one observation's log-density on the working scale.
pub struct Score<S: Simd> {
    pub gradient: [V<S>; 3],
    /// The expected information or a positive stand-in, indexed by [`crate::surrogate::packed`].
    pub information: [V<S>; 6],
}

impl<S: Simd> Score<S> {
    #[inline(always)]
    fn new<const G: usize, const I: usize>(gradient: [V<S>; G], information: [V<S>; I]) -> Self {
        let zero = splat(gradient[0].simd, 0.0);
        let mut score = Self { gradient: [zero; 3], information: [zero; 6] };
        score.gradient[..G].copy_from_slice(&gradient);
        score.information[..I].copy_from_slice(&information);
        score
    }

    /// For an information that is the same for every observation.
    #[inline(always)]
    fn with_constant<const G: usize, const I: usize>(
        gradient: [V<S>; G],
        information: [f64; I],
    ) -> Self {
        let mut score = Self::new(gradient, []);
        for (entry, value) in score.information.iter_mut().zip(information) {
            *entry = splat(gradient[0].simd, value);
        }
        score
    }
}

fn constants<const K: usize>(values: [f64; K]) -> Constants {
    std::array::from_fn(|k| values.get(k).copied().unwrap_or(0.0))
}

/// Weighted values, NaN where missing.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub values: &'a [f64],
    pub weights: &'a [f64],
}

impl Sample<'_> {
    pub fn mean(self, f: impl Fn(f64) -> f64) -> f64 {
        let observed = self.values.iter().zip(self.weights).filter(|(x, _)| !x.is_nan());
        let (sum, total) =
            observed.fold((0.0, 0.0), |(sum, total), (&x, w)| (sum + w * f(x), total + w));
        if total > 0.0 { sum / total } else { f(0.5) }
    }

    /// The mean and variance of `f`.
    pub fn moments(self, f: impl Fn(f64) -> f64) -> (f64, f64) {
        let mean = self.mean(&f);
        (mean, self.mean(|x| (f(x) - mean).powi(2)))
    }
}

pub trait Family: Copy + Sync + 'static {
    const LINKS: &'static [Link];
    /// Whether the values are counts.
    const DISCRETE: bool = false;
    /// Whether the support starts at zero, so that a mass can be added there.
    const TAKES_ZERO_MASS: bool = true;
    const HAS_SIZE: bool = false;
    /// Whether the spread is in the data's units, so that its floor must come from the data.
    const IN_DATA_UNITS: bool = false;
    /// Stands in for missing values, so that kernels compute nothing undefined.
    const IN_SUPPORT: f64 = if Self::DISCRETE { 0.0 } else { 0.5 };
    /// How many of the features are used.
    const FEATURES: usize = 1;
    const IS_ANGLE: bool = false;

    #[inline(always)]
    fn features<S: Simd>(x: V<S>, _size: V<S>) -> Features<S> {
        [x; 3]
    }
    fn constants(self, _parameters: &Parameters) -> Constants {
        Constants::default()
    }
    fn log_density<S: Simd>(self, x: Features<S>, at: Location<S>, constants: &Constants) -> V<S>;
    fn score<S: Simd>(self, x: Features<S>, at: Location<S>, constants: &Constants) -> Score<S>;

    /// The weighted maximum, where it follows from the means of the first two scores and of the
    /// first information. Otherwise it is found by scoring.
    fn maximum(self, _parameters: &Parameters, _means: [f64; 3]) -> Option<Parameters> {
        None
    }
    /// Moment estimates.
    fn start(self, sample: Sample) -> Parameters;
    /// The scale on which automatic starts cluster the values.
    fn features_for_starts(self, values: Vec<f64>) -> Vec<Vec<f64>> {
        let even_out = if Self::DISCRETE { f64::sqrt } else { f64::ln };
        vec![if Self::TAKES_ZERO_MASS {
            values.into_iter().map(even_out).collect()
        } else {
            values
        }]
    }

    /// Whether parameters that their links admit also give a density.
    fn is_proper(self, parameters: &Parameters) -> bool {
        Self::LINKS.iter().zip(parameters).all(|(&link, &value)| link != Link::Log || value > 0.0)
    }
    /// The spread over its floor, for families whose density can become a spike.
    fn width(self, _parameters: &Parameters, _floor: f64) -> Option<f64> {
        None
    }
    fn confine(self, parameters: Parameters, _floor: f64) -> Parameters {
        parameters
    }

    /// The form of an observation that [`Self::tails`] expects.
    fn canonical(x: f64) -> f64 {
        x
    }
    fn mean(self, parameters: &Parameters, size: f64) -> [f64; 2];
    /// `x` is not negative if the family takes a zero mass, and whole if it is discrete.
    fn tails(self, parameters: &Parameters, size: f64, x: f64) -> Tails;
    fn draw(self, parameters: &Parameters, size: f64, random: &mut Random) -> f64;
}
