//! The two shapes. It takes no covariates, so all its constants may use the first.

use super::draws::draw_log_gamma;
use super::tails::beta_tails;
use super::*;
use crate::simd::math::{ln, ln_1p, ln_ratio};
use crate::simd::special::scalar::{digamma_gap, factorial_rest, trigamma_gap};

#[derive(Clone, Copy)]
pub struct Beta;

impl Family for Beta {
    const LINKS: &'static [Link] = &[Link::Log, Link::Log];
    const FEATURES: usize = 3;

    #[inline(always)]
    fn features<S: Simd>(x: V<S>, _: V<S>) -> Features<S> {
        [ln(x), ln_1p(-x), x]
    }

    fn constants(self, &[a, b, _]: &Parameters) -> Constants {
        let total = a + b;
        let (log_a, log_b) = ((a / total).ln(), (b / total).ln());
        let rest = factorial_rest(total) - factorial_rest(a) - factorial_rest(b);
        let at_mean = if total < CANCELLING_SHAPE { a * log_a + b * log_b } else { 0.0 };
        let normaliser = rest + log_a + b.ln() - at_mean;
        let mean_log = |shape: f64, log| log + digamma_gap(shape) - digamma_gap(total);
        let trigamma = |shape: f64| trigamma_gap(shape) + 1.0 / shape;
        let own = |shape: f64| shape * shape * (trigamma(shape) - trigamma(total));
        let shared = -a * b * trigamma(total);
        constants([
            b,
            normaliser,
            mean_log(a, log_a),
            mean_log(b, log_b),
            own(a),
            shared,
            own(b),
            total,
        ])
    }

    #[inline(always)]
    fn log_density<S: Simd>(
        self,
        [log, log_rest, x]: Features<S>,
        a: Location<S>,
        c: &Constants,
    ) -> V<S> {
        if c[7] < CANCELLING_SHAPE {
            return log.mul_add(a.value - 1.0, log_rest.mul_add(c[0] - 1.0, c[1]));
        }
        let (mean, rest) = (a.value / c[7], splat(x.simd, c[0] / c[7]));
        let about_mean =
            a.value * ln_ratio(x, mean, x - mean) + c[0] * ln_ratio(1.0 - x, rest, mean - x);
        about_mean + c[1] - log - log_rest
    }

    #[inline(always)]
    fn score<S: Simd>(
        self,
        [log, log_rest, _]: Features<S>,
        a: Location<S>,
        c: &Constants,
    ) -> Score<S> {
        Score::with_constant([(log - c[2]) * a.value, (log_rest - c[3]) * c[0]], [c[4], c[5], c[6]])
    }

    fn start(self, sample: Sample) -> Parameters {
        let (mean, variance) = sample.moments(|x| x);
        let total = (mean * (1.0 - mean) / variance - 1.0).clamp(0.2, LARGEST_PRECISION);
        [mean * total, (1.0 - mean) * total, 0.0]
    }

    fn features_for_starts(self, values: Vec<f64>) -> Vec<Vec<f64>> {
        vec![values]
    }

    fn width(self, &[a, b, _]: &Parameters, _: f64) -> Option<f64> {
        Some((LARGEST_PRECISION / (a + b)).sqrt())
    }

    fn confine(self, [a, b, _]: Parameters, _: f64) -> Parameters {
        let shrink = (LARGEST_PRECISION / (a + b)).min(1.0);
        [a * shrink, b * shrink, 0.0]
    }

    fn mean(self, &[a, b, _]: &Parameters, _: f64) -> [f64; 2] {
        [a / (a + b); 2]
    }

    fn tails(self, &[a, b, _]: &Parameters, _: f64, x: f64) -> Tails {
        beta_tails(a, b, x, 1.0 - x)
    }

    fn draw(self, &[a, b, _]: &Parameters, _: f64, random: &mut Random) -> f64 {
        let log_odds = draw_log_gamma(a, random) - draw_log_gamma(b, random);
        (1.0 / (1.0 + (-log_odds).exp())).min(1f64.next_down())
    }
}
