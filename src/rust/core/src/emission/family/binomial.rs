//! The chance of success, in a known number of trials.

use rand_distr::Distribution;

use super::tails::{beta_tails, swapped};
use super::*;
use crate::simd::special::{factorial_rest, x_ln_ratio};

#[derive(Clone, Copy)]
pub struct Binomial;

impl Family for Binomial {
    const LINKS: &'static [Link] = &[Link::Logit];
    const DISCRETE: bool = true;
    const HAS_SIZE: bool = true;
    const FEATURES: usize = 3;

    #[inline(always)]
    fn features<S: Simd>(x: V<S>, size: V<S>) -> Features<S> {
        [x, size, factorial_rest(size) - factorial_rest(x) - factorial_rest(size - x)]
    }

    #[inline(always)]
    fn log_density<S: Simd>(
        self,
        [x, size, rest]: Features<S>,
        p: Location<S>,
        _: &Constants,
    ) -> V<S> {
        let gap = x * p.other - (size - x) * p.value;
        rest - x_ln_ratio(x, size * p.value, gap) - x_ln_ratio(size - x, size * p.other, -gap)
    }

    #[inline(always)]
    fn score<S: Simd>(self, [x, size, _]: Features<S>, p: Location<S>, _: &Constants) -> Score<S> {
        Score::new([x * p.other - (size - x) * p.value], [size * p.value * p.other])
    }

    fn maximum(self, &[p, ..]: &Parameters, [gap, _, information]: [f64; 3]) -> Option<Parameters> {
        // The mean information is the mean size times p (1 - p).
        (information > 0.0)
            .then(|| [(p + gap * p * (1.0 - p) / information).clamp(0.0, 1.0), 0.0, 0.0])
    }

    fn start(self, shares: Sample) -> Parameters {
        [shares.mean(|share| share).clamp(0.01, 0.99), 0.0, 0.0]
    }

    fn mean(self, &[p, ..]: &Parameters, size: f64) -> [f64; 2] {
        [size * p; 2]
    }

    fn tails(self, &[p, ..]: &Parameters, size: f64, x: f64) -> Tails {
        if x >= size { (1.0, 0.0) } else { swapped(beta_tails(x + 1.0, size - x, p, 1.0 - p)) }
    }

    fn draw(self, &[p, ..]: &Parameters, size: f64, random: &mut Random) -> f64 {
        rand_distr::Binomial::new(size as u64, p).map_or(f64::NAN, |law| law.sample(random) as f64)
    }
}
