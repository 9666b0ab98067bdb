//! Angles in radians: mean direction and concentration.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use rand::RngExt;

use super::tails::{from_lower, swapped};
use super::*;
use crate::simd::math::sin;

/// From here up, expansions in 1 / kappa replace the series.
const LARGE_KAPPA: f64 = 1e4;

#[derive(Clone, Copy)]
pub struct VonMises;

/// The sum over j >= 1 of `term(j) I_j(kappa) / I_0(kappa)`, nested over the continued fraction for
/// the ratios of Bessel functions.
fn bessel_series(kappa: f64, term: impl Fn(f64) -> f64) -> f64 {
    let (mut ratio, mut sum) = (0.0, 0.0);
    for j in (1..=(9.0 * kappa.sqrt()) as usize + 20).rev() {
        ratio = kappa / (2.0 * j as f64 + kappa * ratio);
        sum = ratio * (term(j as f64) + sum);
    }
    sum
}

/// One less the mean cosine about the mean direction, and the variance of that cosine.
fn cosine_moments(kappa: f64) -> (f64, f64) {
    if kappa > LARGE_KAPPA {
        let u = 1.0 / kappa;
        return (u * (0.5 + u * (0.125 + u * 0.125)), u * u * (0.5 + u * 0.25));
    }
    let mean = bessel_series(kappa, |j| f64::from(j == 1.0));
    (1.0 - mean, 1.0 - mean * mean - if kappa > 0.0 { mean / kappa } else { 0.5 })
}

/// The concentration whose mean cosine is `1 - deficit`.
fn concentration(deficit: f64) -> f64 {
    let (deficit, length) = (deficit.max(0.5 / LARGEST_PRECISION), (1.0 - deficit).max(1e-12));
    let mut kappa = length * (2.0 - length * length) / (deficit * (1.0 + length));
    for _ in 0..4 {
        let (own, slope) = cosine_moments(kappa);
        kappa = (kappa + (own - deficit) / slope).max(kappa / 2.0);
    }
    kappa
}

/// The log-density at the mean direction.
fn log_peak(kappa: f64) -> f64 {
    if kappa > LARGE_KAPPA {
        return 0.5 * (kappa / TAU).ln()
            - (0.125 + (0.0625 + 25.0 / 384.0 / kappa) / kappa) / kappa;
    }
    ((1.0 + 2.0 * bessel_series(kappa, |_| 1.0)) / TAU).ln()
}

/// The mass between two angles from the mean direction, where it is too small to be found as a
/// difference. It then lies at the ends of the arc, where the points of the tanh-sinh rule crowd.
fn small_mass(kappa: f64, from: f64, length: f64) -> f64 {
    const STEP: f64 = 1.0 / 24.0;
    let log_peak = log_peak(kappa);
    let term = |k: i32| {
        let t = f64::from(k) * STEP;
        let share = 1.0 / (1.0 + (-PI * t.sinh()).exp());
        let log = log_peak - 2.0 * kappa * ((from + share * length) / 2.0).sin().powi(2);
        log.exp() * share * (1.0 - share) * t.cosh()
    };
    (-72..=72).map(term).sum::<f64>() * length * PI * STEP
}

/// The mass from the mean direction to `angle` beyond it, which grows by one with each turn.
fn mass_up_to(kappa: f64, angle: f64) -> f64 {
    if kappa > LARGE_KAPPA {
        let near = VonMises::canonical(angle);
        return ((angle - near) / TAU).round()
            + normal_tails(2.0 * kappa.sqrt() * (near / 2.0).sin()).0
            - 0.5;
    }
    angle / TAU + bessel_series(kappa, |j| (j * angle).sin() / j) / PI
}

impl Family for VonMises {
    const LINKS: &'static [Link] = &[Link::Identity, Link::Log];
    const TAKES_ZERO_MASS: bool = false;
    const FEATURES: usize = 2;
    const IS_ANGLE: bool = true;

    /// Half angles keep `1 - cos` accurate near the mean, as `2 sin^2`.
    #[inline(always)]
    fn features<S: Simd>(x: V<S>, _: V<S>) -> Features<S> {
        [sin(x * 0.5), sin(x.mul_add(0.5, FRAC_PI_2)), x]
    }

    /// It takes no covariates, so its constants may use the mean.
    fn constants(self, &[mean, kappa, _]: &Parameters) -> Constants {
        let ((deficit, variance), (sine, cosine)) = (cosine_moments(kappa), (mean / 2.0).sin_cos());
        constants([sine, cosine, kappa, log_peak(kappa), deficit, variance])
    }

    #[inline(always)]
    fn log_density<S: Simd>(
        self,
        [sine, cosine, _]: Features<S>,
        _: Location<S>,
        c: &Constants,
    ) -> V<S> {
        let half = sine * c[1] - cosine * c[0];
        (half * half).mul_add(-2.0 * c[2], c[3])
    }

    #[inline(always)]
    fn score<S: Simd>(
        self,
        [sine, cosine, _]: Features<S>,
        _: Location<S>,
        c: &Constants,
    ) -> Score<S> {
        let (half_sine, half_cosine, kappa) =
            (sine * c[1] - cosine * c[0], cosine * c[1] + sine * c[0], c[2]);
        let gradient =
            [half_sine * half_cosine * (2.0 * kappa), (c[4] - 2.0 * half_sine * half_sine) * kappa];
        Score::with_constant(gradient, [kappa * (1.0 - c[4]), 0.0, kappa * kappa * c[5]])
    }

    fn maximum(self, &[mean, kappa, _]: &Parameters, score: [f64; 3]) -> Option<Parameters> {
        let (sine, deficit) = (score[0] / kappa, cosine_moments(kappa).0 - score[1] / kappa);
        let shortfall =
            (deficit * (2.0 - deficit) - sine * sine) / (1.0 + sine.hypot(1.0 - deficit));
        (kappa > 0.0).then(|| [mean + sine.atan2(1.0 - deficit), concentration(shortfall), 0.0])
    }

    fn start(self, sample: Sample) -> Parameters {
        let (sine, cosine) = (sample.mean(f64::sin), sample.mean(f64::cos));
        [sine.atan2(cosine), concentration(1.0 - sine.hypot(cosine)).max(0.05), 0.0]
    }

    fn features_for_starts(self, values: Vec<f64>) -> Vec<Vec<f64>> {
        [f64::cos, f64::sin].map(|f| values.iter().copied().map(f).collect()).into()
    }

    fn is_proper(self, _: &Parameters) -> bool {
        true
    }

    fn width(self, &[_, kappa, _]: &Parameters, _: f64) -> Option<f64> {
        Some((LARGEST_PRECISION / (1.0 + kappa)).sqrt())
    }

    fn confine(self, [mean, kappa, _]: Parameters, _: f64) -> Parameters {
        [mean, kappa.clamp(1e-8, LARGEST_PRECISION), 0.0]
    }

    fn canonical(x: f64) -> f64 {
        if x.abs() <= PI { x } else { (x + PI).rem_euclid(TAU) - PI }
    }

    fn mean(self, &[mean, kappa, _]: &Parameters, _: f64) -> [f64; 2] {
        [mean.cos(), mean.sin()].map(|part| part * (1.0 - cosine_moments(kappa).0))
    }

    /// From minus pi, the same origin for all states.
    fn tails(self, &[mean, kappa, _]: &Parameters, _: f64, x: f64) -> Tails {
        const SMALL: f64 = 1e-8;
        let x = x.clamp(-PI, PI);
        match mass_up_to(kappa, x - mean) - mass_up_to(kappa, -PI - mean) {
            mass if mass < SMALL => from_lower(small_mass(kappa, -PI - mean, x + PI)),
            mass if mass > 1.0 - SMALL => swapped(from_lower(small_mass(kappa, x - mean, PI - x))),
            mass => from_lower(mass),
        }
    }

    /// By rejection, from a uniform or from a normal that bounds the density since
    /// `1 - cos x >= 2 (x / pi)^2`.
    fn draw(self, &[mean, kappa, _]: &Parameters, _: f64, random: &mut Random) -> f64 {
        loop {
            let (angle, log_bound) = if kappa < 0.5 {
                (PI * (2.0 * random.random::<f64>() - 1.0), 0.0)
            } else {
                let z = draw_normal(random);
                (z * FRAC_PI_2 / kappa.sqrt(), -0.5 * z * z)
            };
            let log_height = -2.0 * (kappa.sqrt() * (angle / 2.0).sin()).powi(2);
            if angle.abs() <= PI && random.random::<f64>() < (log_height - log_bound).exp() {
                return Self::canonical(mean + angle);
            }
        }
    }
}
