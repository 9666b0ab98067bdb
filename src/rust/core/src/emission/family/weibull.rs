//! Scale and shape.

use std::f64::consts::PI;

use super::draws::draw_exponential;
use super::*;
use crate::simd::math::{exp, ln, unless_exp_overflows};

const EULER: f64 = 0.577_215_664_901_532_9;

#[derive(Clone, Copy)]
pub struct Weibull;

impl Family for Weibull {
    const LINKS: &'static [Link] = &[Link::Log, Link::Log];

    #[inline(always)]
    fn features<S: Simd>(x: V<S>, _: V<S>) -> Features<S> {
        [ln(x); 3]
    }

    fn constants(self, &[_, shape, _]: &Parameters) -> Constants {
        constants([shape, shape.ln()])
    }

    #[inline(always)]
    fn log_density<S: Simd>(
        self,
        [log, ..]: Features<S>,
        scale: Location<S>,
        c: &Constants,
    ) -> V<S> {
        let z = (log - scale.other) * c[0];
        unless_exp_overflows(z, c[1] - log + z - exp(z))
    }

    #[inline(always)]
    fn score<S: Simd>(self, [log, ..]: Features<S>, scale: Location<S>, c: &Constants) -> Score<S> {
        let z = (log - scale.other) * c[0];
        let excess = exp(z) - 1.0;
        let information =
            [c[0] * c[0], (EULER - 1.0) * c[0], (1.0 - EULER).powi(2) + PI * PI / 6.0];
        Score::with_constant([excess * c[0], 1.0 - z * excess], information)
    }

    /// The log has a Gumbel law.
    fn start(self, sample: Sample) -> Parameters {
        let (mean, variance) = sample.moments(f64::ln);
        let spread = (6.0 * variance).sqrt() / PI;
        [(mean + EULER * spread).exp(), 1.0 / spread, 0.0]
    }

    fn width(self, &[_, shape, _]: &Parameters, _: f64) -> Option<f64> {
        Some(1.0 / (shape * UNITLESS_FLOOR))
    }

    fn confine(self, [scale, shape, _]: Parameters, _: f64) -> Parameters {
        [scale, shape.min(1.0 / UNITLESS_FLOOR), 0.0]
    }

    fn mean(self, &[scale, shape, _]: &Parameters, _: f64) -> [f64; 2] {
        [scale * statrs::function::gamma::gamma(1.0 + 1.0 / shape); 2]
    }

    fn tails(self, &[scale, shape, _]: &Parameters, _: f64, x: f64) -> Tails {
        let log_upper = -(x / scale).powf(shape);
        (-log_upper.exp_m1(), log_upper.exp())
    }

    fn draw(self, &[scale, shape, _]: &Parameters, _: f64, random: &mut Random) -> f64 {
        scale * draw_exponential(random).powf(1.0 / shape)
    }
}
