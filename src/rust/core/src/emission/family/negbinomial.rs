//! Mean and size. The variance is `mean + mean^2 / size`.

use super::draws::{draw_gamma, draw_poisson};
use super::tails::beta_tails;
use super::*;
use crate::simd::math::{ln_1p, ln_ratio};
use crate::simd::special::{digamma_gap, factorial_rest, scalar, stirling_error, x_ln_ratio};

/// No data can tell a larger size from a Poisson.
const LARGEST_SIZE: f64 = 1e8;

#[derive(Clone, Copy)]
pub struct NegBinomial;

impl Family for NegBinomial {
    const LINKS: &'static [Link] = &[Link::Log, Link::Log];
    const DISCRETE: bool = true;
    const FEATURES: usize = 2;

    #[inline(always)]
    fn features<S: Simd>(x: V<S>, _: V<S>) -> Features<S> {
        [x, factorial_rest(x), x]
    }

    fn constants(self, &[_, size, _]: &Parameters) -> Constants {
        constants([size, scalar::stirling_error(size), scalar::digamma_gap(size)])
    }

    /// As a binomial of `size` in `size + x` trials.
    #[inline(always)]
    fn log_density<S: Simd>(
        self,
        [x, rest, _]: Features<S>,
        mean: Location<S>,
        c: &Constants,
    ) -> V<S> {
        let (size, trials) = (splat(x.simd, c[0]), x + c[0]);
        let per_unit = 1.0 / (mean.value + c[0]);
        let gap = (x - mean.value) * per_unit * c[0];
        let deviance = x_ln_ratio(x, trials * per_unit * mean.value, gap)
            + size * ln_ratio(size, trials * per_unit * c[0], -gap);
        stirling_error(trials) - c[1] - 0.5 * ln_1p(x / size) - rest - deviance
    }

    #[inline(always)]
    fn score<S: Simd>(self, [x, ..]: Features<S>, mean: Location<S>, c: &Constants) -> Score<S> {
        let (total, gap) = (mean.value + c[0], x - mean.value);
        let share = c[0] / total;
        let by_size =
            (digamma_gap(x + c[0]) - c[2] + ln_ratio(x + c[0], total, gap)) * c[0] - gap * share;
        // The information of the size has no closed form, so its squared score stands in.
        let squared = (by_size * by_size).min(1e100);
        Score::new([gap * share, by_size], [mean.value * share, splat(x.simd, 0.0), squared])
    }

    fn start(self, sample: Sample) -> Parameters {
        let (mean, variance) = sample.moments(|x| x);
        let mean = mean.max(1e-3);
        [mean, mean * mean / (variance - mean).max(0.3 * mean), 0.0]
    }

    fn is_proper(self, &[_, size, _]: &Parameters) -> bool {
        size > 0.0
    }

    fn confine(self, [mean, size, _]: Parameters, _: f64) -> Parameters {
        [mean, size.clamp(1.0 / LARGEST_SIZE, LARGEST_SIZE), 0.0]
    }

    fn mean(self, &[mean, ..]: &Parameters, _: f64) -> [f64; 2] {
        [mean; 2]
    }

    fn tails(self, &[mean, size, _]: &Parameters, _: f64, x: f64) -> Tails {
        beta_tails(size, x + 1.0, size / (size + mean), mean / (size + mean))
    }

    fn draw(self, &[mean, size, _]: &Parameters, _: f64, random: &mut Random) -> f64 {
        draw_poisson(draw_gamma(size, random) * mean / size, random)
    }
}
