//! Mean and standard deviation.

use super::*;

#[derive(Clone, Copy)]
pub struct Normal;

impl Family for Normal {
    const LINKS: &'static [Link] = &[Link::Identity, Link::Log];
    const TAKES_ZERO_MASS: bool = false;
    const IN_DATA_UNITS: bool = true;

    fn constants(self, &[_, sd, _]: &Parameters) -> Constants {
        constants([1.0 / sd, -sd.ln() - 0.5 * std::f64::consts::TAU.ln()])
    }

    #[inline(always)]
    fn log_density<S: Simd>(self, [x, ..]: Features<S>, mean: Location<S>, c: &Constants) -> V<S> {
        let z = (x - mean.value) * c[0];
        (z * -0.5).mul_add(z, c[1])
    }

    #[inline(always)]
    fn score<S: Simd>(self, [x, ..]: Features<S>, mean: Location<S>, c: &Constants) -> Score<S> {
        let z = (x - mean.value) * c[0];
        Score::with_constant([z * c[0], z.mul_add(z, -1.0)], [c[0] * c[0], 0.0, 2.0])
    }

    fn maximum(self, &[mean, sd, _]: &Parameters, score: Parameters) -> Option<Parameters> {
        let z = score[0] * sd;
        Some([mean + z * sd, sd * (score[1] + 1.0 - z * z).max(0.0).sqrt(), 0.0])
    }

    fn start(self, sample: Sample) -> Parameters {
        let (mean, variance) = sample.moments(|x| x);
        [mean, variance.sqrt(), 0.0]
    }

    fn width(self, &[_, sd, _]: &Parameters, floor: f64) -> Option<f64> {
        Some(sd / floor)
    }

    fn confine(self, [mean, sd, _]: Parameters, floor: f64) -> Parameters {
        [mean, sd.max(floor), 0.0]
    }

    fn mean(self, &[mean, ..]: &Parameters, _: f64) -> [f64; 2] {
        [mean; 2]
    }

    fn tails(self, &[mean, sd, _]: &Parameters, _: f64, x: f64) -> Tails {
        normal_tails((x - mean) / sd)
    }

    fn draw(self, &[mean, sd, _]: &Parameters, _: f64, random: &mut Random) -> f64 {
        mean + sd * draw_normal(random)
    }
}
