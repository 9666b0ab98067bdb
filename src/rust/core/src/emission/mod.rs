//! Laws of the observations given the state.
//!
//! Parameters are column-major matrices with a row for each state. A family of one number is a file
//! in [`family`]; [`Univariate`] adds missing values, covariates and zero inflation to all of them.

mod categorical;
mod categorical_logit;
mod counted;
mod external;
pub mod family;
mod known;
mod mixture;
mod mvnormal;
mod table;
mod univariate;

pub use categorical::Categorical;
pub use categorical_logit::CategoricalLogit;
pub use external::External;
pub use known::KnownStates;
pub use mixture::Mixture;
pub use mvnormal::{Covariance, MvNormal};
pub use table::Table;
pub use univariate::{Univariate, UnivariateData};

use crate::Random;
use crate::data::{Design, Place, Span, Window};
use crate::error::Result;
use crate::parameters::Link;
use crate::simd::{Isa, Lanes};
use crate::surrogate::Surrogate;

/// The narrowest spread allowed, as a share of the data's resolution.
const FLOOR_SHARE: f64 = 1e-4;
/// Residuals of a regression can be far finer than the gaps between its responses.
const REGRESSION_FLOOR_SHARE: f64 = 1e-7;

fn spread_floor(resolution: f64, design: &Option<Design>) -> f64 {
    resolution * if design.is_some() { REGRESSION_FLOOR_SHARE } else { FLOOR_SHARE }
}

/// Some rows, each assigned to a state. A label past the last state assigns none.
#[derive(Clone, Copy)]
pub struct Labelled<'a> {
    pub places: &'a [Place],
    pub labels: &'a [usize],
}

impl Labelled<'_> {
    /// Weights for estimating one state: its own rows, and one row's worth of all the rest, so that
    /// no start is empty or collapsed.
    pub fn weights(&self, state: usize) -> impl Iterator<Item = f64> + Clone {
        let pooled = 1.0 / self.labels.len() as f64;
        self.labels.iter().map(move |&label| if label == state { 1.0 } else { pooled })
    }
}

/// One response and its family, without parameter values.
pub trait Emission: Sync {
    fn n_parameters(&self) -> usize;
    fn links(&self) -> Vec<Link>;
    /// Fails on parameters that are out of range.
    fn bind<'b>(&'b self, parameters: &'b [f64], isa: Isa) -> Result<Box<dyn Density + 'b>>;

    /// Variables on which rows of one state tend to be alike, NaN where missing.
    fn features(&self, places: &[Place], random: &mut Random) -> Vec<Vec<f64>>;
    /// Rough estimates from labelled rows.
    fn start(&self, labelled: Labelled) -> Vec<f64>;

    /// Reads the scale of the data, before a fit.
    fn calibrate(&mut self, _spans: &[Span]) {}
    /// Pulls parameters back from where the likelihood is unbounded or flat for ever.
    fn confine(&self, _parameters: &mut [f64]) {}
    /// Entries of the information matrices that only constraints call for, if they can be many.
    fn information_len(&self) -> usize {
        0
    }
    fn design(&self) -> Option<&Design<'_>> {
        None
    }
    /// The state that the data dictate at this row.
    fn known_state(&self, _place: Place) -> Option<usize> {
        None
    }
}

/// An emission with its parameters.
pub trait Density: Sync {
    /// Adds each state's log-density to its row of `panel`, and nothing for a missing value. The
    /// panel has room for an even number of rows.
    fn add_log_density(&self, window: &Window, panel: &mut [Lanes], scratch: &mut Vec<Lanes>);

    fn table(&self) -> Option<&Table<'_>> {
        None
    }

    fn stats_len(&self) -> usize {
        0
    }
    /// Adds the statistics of the window under the weights `states`, a row for each state.
    fn accumulate(
        &self,
        _window: &Window,
        _states: &[Lanes],
        _stats: &mut [f64],
        _scratch: &mut Vec<Lanes>,
    ) {
    }
    /// `constrained` says that some parameter is fixed or tied, so information matrices are needed.
    fn surrogate(&self, _stats: &[f64], _constrained: bool) -> Surrogate {
        Surrogate::default()
    }

    fn predictive(&self) -> Option<&dyn Predictive> {
        None
    }
}

/// One state's law at one row. `lags`, unless empty, replace the design's lagged terms.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub place: Place,
    pub state: usize,
    pub lags: &'a [f64],
}

/// `P(X <= x)` and `P(X > x)`, each accurate when it is small.
pub type Tails = (f64, f64);

/// What simulation, forecasts and residuals need of a law.
pub trait Predictive: Sync {
    /// Numbers in one observation. A symbol is its position, counted from one.
    fn dimension(&self) -> usize {
        1
    }
    /// Numbers in a mean: the probabilities for symbols, the cosine and sine for an angle.
    fn mean_len(&self) -> usize {
        self.dimension()
    }
    fn observed(&self, place: Place, coordinate: usize) -> f64;
    /// Whether the value `x` has positive probability.
    fn is_atom(&self, _x: f64) -> bool {
        false
    }
    /// Whether values are angles, whose tails are counted from minus pi.
    fn is_angle(&self) -> bool {
        false
    }
    fn add_mean(&self, given: Given, weight: f64, sums: &mut [f64]);
    /// Of one coordinate's marginal law.
    fn tails(&self, given: Given, coordinate: usize, x: f64) -> Tails;
    fn draw(&self, given: Given, random: &mut Random, value: &mut [f64]);
}

/// Draws an index with these probabilities.
pub fn draw_index(probabilities: impl Iterator<Item = f64>, random: &mut Random) -> usize {
    let (mut left, mut last_possible) = (rand::RngExt::random::<f64>(random), 0);
    for (index, probability) in probabilities.enumerate().filter(|(_, p)| *p > 0.0) {
        (left, last_possible) = (left - probability, index);
        if left < 0.0 {
            break;
        }
    }
    last_possible
}
