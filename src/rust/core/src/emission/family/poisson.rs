//! The mean. The log-density is written as a deviance, which does not cancel at large counts.

use super::draws::draw_poisson;
use super::tails::{gamma_tails, swapped};
use super::*;
use crate::simd::math::unless_exp_overflows;
use crate::simd::special::{factorial_rest, x_ln_ratio};

#[derive(Clone, Copy)]
pub struct Poisson;

impl Family for Poisson {
    const LINKS: &'static [Link] = &[Link::Log];
    const DISCRETE: bool = true;
    const FEATURES: usize = 2;

    #[inline(always)]
    fn features<S: Simd>(x: V<S>, _: V<S>) -> Features<S> {
        [x, factorial_rest(x), x]
    }

    #[inline(always)]
    fn log_density<S: Simd>(
        self,
        [x, rest, _]: Features<S>,
        mean: Location<S>,
        _: &Constants,
    ) -> V<S> {
        let gap = x - mean.value;
        unless_exp_overflows(mean.other, gap - x_ln_ratio(x, mean.value, gap) - rest)
    }

    #[inline(always)]
    fn score<S: Simd>(self, [x, ..]: Features<S>, mean: Location<S>, _: &Constants) -> Score<S> {
        Score::new([x - mean.value], [mean.value])
    }

    fn maximum(self, &[mean, ..]: &Parameters, score: Parameters) -> Option<Parameters> {
        Some([(mean + score[0]).max(0.0), 0.0, 0.0])
    }

    fn start(self, sample: Sample) -> Parameters {
        [sample.mean(|x| x).max(1e-3), 0.0, 0.0]
    }

    fn is_proper(self, _: &Parameters) -> bool {
        true
    }

    fn mean(self, &[mean, ..]: &Parameters, _: f64) -> [f64; 2] {
        [mean; 2]
    }

    fn tails(self, &[mean, ..]: &Parameters, _: f64, x: f64) -> Tails {
        swapped(gamma_tails(x + 1.0, mean))
    }

    fn draw(self, &[mean, ..]: &Parameters, _: f64, random: &mut Random) -> f64 {
        draw_poisson(mean, random)
    }
}
