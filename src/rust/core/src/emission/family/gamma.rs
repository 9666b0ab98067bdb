//! Rate and shape or, so that covariates act on the mean, mean and shape.

use super::draws::draw_gamma;
use super::tails::gamma_tails;
use super::*;
use crate::simd::math::ln;
use crate::simd::special::scalar;

#[derive(Clone, Copy)]
pub struct Gamma {
    pub by_mean: bool,
}

impl Gamma {
    /// The rate from the first parameter. The same map takes a rate back.
    fn rate(self, first: f64, shape: f64) -> f64 {
        if self.by_mean { shape / first } else { first }
    }

    /// The observation over the mean, and the log of that.
    #[inline(always)]
    fn relative<S: Simd>(
        self,
        [x, log, _]: Features<S>,
        at: Location<S>,
        c: &Constants,
    ) -> (V<S>, V<S>) {
        let (ratio, log) = match self.by_mean {
            true => (x / at.value, log - at.other),
            false => (x * at.value * c[1], log + at.other - c[2]),
        };
        if c[0] < CANCELLING_SHAPE {
            return (ratio, log);
        }
        (ratio, log.abs().simd_lt(1.0).select(ln(ratio), log))
    }
}

impl Family for Gamma {
    const LINKS: &'static [Link] = &[Link::Log, Link::Log];
    const FEATURES: usize = 2;

    #[inline(always)]
    fn features<S: Simd>(x: V<S>, _: V<S>) -> Features<S> {
        [x, ln(x), x]
    }

    fn constants(self, &[_, shape, _]: &Parameters) -> Constants {
        let normaliser = shape.ln() - scalar::factorial_rest(shape);
        let information = shape * shape * scalar::trigamma_gap(shape);
        constants([
            shape,
            1.0 / shape,
            shape.ln(),
            normaliser,
            scalar::digamma_gap(shape),
            information,
        ])
    }

    #[inline(always)]
    fn log_density<S: Simd>(self, x: Features<S>, at: Location<S>, c: &Constants) -> V<S> {
        let (ratio, log) = self.relative(x, at, c);
        (log - (ratio - 1.0)).mul_add(c[0], c[3] - x[1])
    }

    #[inline(always)]
    fn score<S: Simd>(self, x: Features<S>, at: Location<S>, c: &Constants) -> Score<S> {
        let (ratio, log) = self.relative(x, at, c);
        let (by_mean, by_shape) = ((ratio - 1.0) * c[0], (log - (ratio - 1.0) - c[4]) * c[0]);
        match self.by_mean {
            true => Score::with_constant([by_mean, by_shape], [c[0], 0.0, c[5]]),
            false => {
                Score::with_constant([-by_mean, by_mean + by_shape], [c[0], -c[0], c[0] + c[5]])
            }
        }
    }

    fn maximum(self, &[rate, shape, _]: &Parameters, score: [f64; 3]) -> Option<Parameters> {
        // Only rates reach here: a regression has no closed form.
        let ratio = 1.0 - score[0] / shape;
        let spread = (ratio.ln() - score[1] / shape - scalar::digamma_gap(shape))
            .max(0.5 / LARGEST_PRECISION);
        // Newton's method for `ln k - digamma(k) = spread`, which is nearly linear in 1 / k.
        let mut k = 0.75 / spread;
        for _ in 0..6 {
            k = 1.0
                / (1.0 / k + (scalar::digamma_gap(k) + spread) / (k * k * scalar::trigamma_gap(k)));
        }
        (ratio > 1e-6).then_some([rate * k / (shape * ratio), k, 0.0])
    }

    fn start(self, sample: Sample) -> Parameters {
        let mean = sample.mean(|x| x);
        let shape = (1.0 / sample.moments(|x| x / mean).1).clamp(0.1, LARGEST_PRECISION);
        [self.rate(shape / mean, shape), shape, 0.0]
    }

    fn width(self, &[_, shape, _]: &Parameters, _: f64) -> Option<f64> {
        Some((LARGEST_PRECISION / shape).sqrt())
    }

    fn confine(self, [first, shape, _]: Parameters, _: f64) -> Parameters {
        let capped = shape.min(LARGEST_PRECISION);
        [if self.by_mean { first } else { first * (capped / shape) }, capped, 0.0]
    }

    fn mean(self, &[first, shape, _]: &Parameters, _: f64) -> [f64; 2] {
        [shape / self.rate(first, shape); 2]
    }

    fn tails(self, &[first, shape, _]: &Parameters, _: f64, x: f64) -> Tails {
        gamma_tails(shape, x * self.rate(first, shape))
    }

    fn draw(self, &[first, shape, _]: &Parameters, _: f64, random: &mut Random) -> f64 {
        draw_gamma(shape, random) / self.rate(first, shape)
    }
}
