//! Random draws that several families share.

use rand_distr::Distribution;

use crate::Random;

pub fn draw_normal(random: &mut Random) -> f64 {
    rand_distr::StandardNormal.sample(random)
}

/// With rate one. Never zero, which lies outside the support.
pub fn draw_gamma(shape: f64, random: &mut Random) -> f64 {
    rand_distr::Gamma::new(shape, 1.0).map_or(f64::NAN, |law| law.sample(random).max(1e-300))
}

/// The log of such a draw, which for a small shape lies far below the least number.
pub fn draw_log_gamma(shape: f64, random: &mut Random) -> f64 {
    draw_gamma(shape + 1.0, random).ln() - draw_exponential(random) / shape
}

pub fn draw_exponential(random: &mut Random) -> f64 {
    rand_distr::Exp1.sample(random)
}

pub fn draw_poisson(mean: f64, random: &mut Random) -> f64 {
    // The law is refused for a mean of zero, or one so large that its noise is below rounding.
    rand_distr::Poisson::new(mean).map_or(mean.round(), |law| law.sample(random))
}
