//! Student's t: location, scale and degrees of freedom.

use super::draws::draw_gamma;
use super::tails::beta_tails;
use super::*;
use crate::simd::math::{ln, ln_1p};
use crate::simd::special::scalar::{digamma_gap, stirling_error, trigamma_gap};

/// No data can tell more degrees of freedom from a normal.
const LARGEST_DF: f64 = 1e6;

#[derive(Clone, Copy)]
pub struct Student;

/// `ln(1 + u^2)`, even where the square overflows.
#[inline(always)]
fn ln_1p_square<S: Simd>(u: V<S>) -> V<S> {
    let huge = u.abs().simd_gt(1e100);
    if huge.any_true() { huge.select(2.0 * ln(u.abs()), ln_1p(u * u)) } else { ln_1p(u * u) }
}

impl Family for Student {
    const LINKS: &'static [Link] = &[Link::Identity, Link::Log, Link::Log];
    const TAKES_ZERO_MASS: bool = false;
    const IN_DATA_UNITS: bool = true;

    fn constants(self, &[_, scale, df]: &Parameters) -> Constants {
        let (half, next) = (df / 2.0, (df + 1.0) / 2.0);
        let log_step = (1.0 / df).ln_1p();
        let log_gammas = stirling_error(next) - stirling_error(half) + half * log_step - 0.5;
        let normaliser = log_gammas - 0.5 * std::f64::consts::TAU.ln() - scale.ln();
        let digammas = digamma_gap(next) - digamma_gap(half) + log_step;
        // The exact form cancels to nothing at large df, where this is its limit.
        let information = match df < 100.0 {
            true => {
                let trigammas = trigamma_gap(half) - trigamma_gap(next) + 1.0 / half - 1.0 / next;
                df * df * trigammas / 4.0 - df * (df + 5.0) / (2.0 * (df + 1.0) * (df + 3.0))
            }
            false => 3.5 / ((df + 1.0) * (df + 3.0)),
        };
        constants([1.0 / (scale * df.sqrt()), df, normaliser, digammas, information])
    }

    #[inline(always)]
    fn log_density<S: Simd>(self, [x, ..]: Features<S>, at: Location<S>, c: &Constants) -> V<S> {
        ln_1p_square((x - at.value) * c[0]).mul_add(-0.5 * (c[1] + 1.0), c[2])
    }

    #[inline(always)]
    fn score<S: Simd>(self, [x, ..]: Features<S>, at: Location<S>, c: &Constants) -> Score<S> {
        let (df, u) = (c[1], (x - at.value) * c[0]);
        let pull = u / u.mul_add(u, 1.0) * (df + 1.0);
        let by_scale = pull.mul_add(u, -1.0);
        let by_df = ((c[3] - ln_1p_square(u)) * df + by_scale) * 0.5;
        let share = df / (df + 3.0);
        let information = [
            c[0] * c[0] * (df + 1.0) * share,
            0.0,
            2.0 * share,
            0.0,
            -2.0 * share / (df + 1.0),
            c[4],
        ];
        Score::with_constant([pull * c[0], by_scale, by_df], information)
    }

    fn start(self, sample: Sample) -> Parameters {
        let mean = sample.mean(|x| x);
        [mean, sample.mean(|x| (x - mean).abs()), 6.0]
    }

    fn width(self, parameters: &Parameters, floor: f64) -> Option<f64> {
        Normal.width(parameters, floor)
    }

    fn confine(self, [location, scale, df]: Parameters, floor: f64) -> Parameters {
        [location, scale.max(floor), df.min(LARGEST_DF)]
    }

    /// The centre of symmetry, which is the mean wherever there is one.
    fn mean(self, &[location, ..]: &Parameters, _: f64) -> [f64; 2] {
        [location; 2]
    }

    fn tails(self, &[location, scale, df]: &Parameters, _: f64, x: f64) -> Tails {
        let square = ((x - location) / scale).powi(2).min(1e300);
        let beyond = 0.5 * beta_tails(df / 2.0, 0.5, df / (df + square), square / (df + square)).0;
        if x < location { (beyond, 1.0 - beyond) } else { (1.0 - beyond, beyond) }
    }

    fn draw(self, &[location, scale, df]: &Parameters, _: f64, random: &mut Random) -> f64 {
        location + scale * draw_normal(random) * (df / 2.0 / draw_gamma(df / 2.0, random)).sqrt()
    }
}
