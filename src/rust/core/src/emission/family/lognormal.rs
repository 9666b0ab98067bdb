//! Mean and standard deviation of the log.

use super::*;
use crate::simd::math::ln;

#[derive(Clone, Copy)]
pub struct LogNormal;

impl Family for LogNormal {
    const LINKS: &'static [Link] = Normal::LINKS;

    #[inline(always)]
    fn features<S: Simd>(x: V<S>, _: V<S>) -> Features<S> {
        [ln(x); 3]
    }

    fn constants(self, parameters: &Parameters) -> Constants {
        Normal.constants(parameters)
    }

    #[inline(always)]
    fn log_density<S: Simd>(self, log: Features<S>, mean: Location<S>, c: &Constants) -> V<S> {
        Normal.log_density(log, mean, c) - log[0]
    }

    #[inline(always)]
    fn score<S: Simd>(self, log: Features<S>, mean: Location<S>, c: &Constants) -> Score<S> {
        Normal.score(log, mean, c)
    }

    fn maximum(self, parameters: &Parameters, score: Parameters) -> Option<Parameters> {
        Normal.maximum(parameters, score)
    }

    fn start(self, sample: Sample) -> Parameters {
        let (mean, variance) = sample.moments(f64::ln);
        [mean, variance.sqrt(), 0.0]
    }

    fn width(self, parameters: &Parameters, _: f64) -> Option<f64> {
        Normal.width(parameters, UNITLESS_FLOOR)
    }

    fn confine(self, parameters: Parameters, _: f64) -> Parameters {
        Normal.confine(parameters, UNITLESS_FLOOR)
    }

    fn mean(self, &[mean, sd, _]: &Parameters, _: f64) -> [f64; 2] {
        [(mean + 0.5 * sd * sd).exp(); 2]
    }

    fn tails(self, parameters: &Parameters, size: f64, x: f64) -> Tails {
        Normal.tails(parameters, size, x.ln())
    }

    fn draw(self, parameters: &Parameters, size: f64, random: &mut Random) -> f64 {
        Normal.draw(parameters, size, random).exp()
    }
}
