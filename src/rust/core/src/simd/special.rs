//! The gamma function and its relatives, with their large leading terms taken out, so that
//! densities built on them do not cancel at large arguments.

use std::f64::consts::TAU;

use super::math::{ln, ln_ratio, polynomial};
use super::*;

/// The asymptotic series below are exact to rounding from here up. Smaller arguments are shifted.
const LARGE: usize = 10;
/// Bernoulli numbers B2, B4, ..., B14.
const BERNOULLI: [f64; 7] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];

/// B2k / 2k, and further over 2k - 1 for the log-gamma series.
const fn series(log_gamma: bool) -> [f64; 7] {
    let mut terms = BERNOULLI;
    let mut k = 0;
    while k < terms.len() {
        terms[k] /= ((2 * k + 2) * if log_gamma { 2 * k + 1 } else { 1 }) as f64;
        k += 1;
    }
    terms
}

/// `ln x! - (x + 1/2) ln x + x - ln(2 pi) / 2`, for positive x.
#[inline(always)]
pub fn stirling_error<S: Simd>(x: V<S>) -> V<S> {
    let small = x.simd_lt(LARGE as f64);
    let y = small.select(x + LARGE as f64, x);
    let inverse = 1.0 / y;
    let tail = inverse * polynomial(inverse * inverse, &const { series(true) });
    if small.all_false() {
        return tail;
    }
    let mut skipped = splat(x.simd, 1.0);
    for k in 1..=LARGE {
        skipped *= (x + k as f64) * inverse;
    }
    small.select(tail + (x + 0.5) * ln(y / x) - LARGE as f64 - ln(skipped), tail)
}

/// `digamma(x) - ln x`, for positive x.
#[inline(always)]
pub fn digamma_gap<S: Simd>(x: V<S>) -> V<S> {
    let small = x.simd_lt(LARGE as f64);
    let y = small.select(x + LARGE as f64, x);
    let inverse = 1.0 / y;
    let square = inverse * inverse;
    let tail = -0.5 * inverse - square * polynomial(square, &const { series(false) });
    if small.all_false() {
        return tail;
    }
    // The sum of 1 / (x + k) as one fraction.
    let (mut above, mut below) = (splat(x.simd, 1.0), x);
    for k in 1..LARGE {
        above = above.mul_add(x + k as f64, below);
        below *= x + k as f64;
    }
    small.select(tail + ln(y / x) - above / below, tail)
}

/// `ln x! - x ln x + x`, and zero at zero: what is left of a log-factorial beside a deviance.
#[inline(always)]
pub fn factorial_rest<S: Simd>(x: V<S>) -> V<S> {
    let zero = x.simd_eq(0.0);
    let x = zero.select(splat(x.simd, 1.0), x);
    zero.select(splat(x.simd, 0.0), ln(x * TAU).mul_add(0.5, stirling_error(x)))
}

/// `x ln(x / m)`, and zero at zero. `gap` is `x - m`.
#[inline(always)]
pub fn x_ln_ratio<S: Simd>(x: V<S>, m: V<S>, gap: V<S>) -> V<S> {
    // A count over the very least numbers would overflow, so those are lifted by 2^200.
    const LIFT: f64 = f64::from_bits((1023 + 200) << 52);
    let is_tiny = m.simd_lt(1e-280);
    let log = ln_ratio(x, is_tiny.select(m * LIFT, m), gap);
    let lifted = keep(is_tiny, splat(x.simd, 200.0 * std::f64::consts::LN_2));
    x.simd_eq(0.0).select(x, x * (log + lifted))
}

/// The same functions of one number.
pub mod scalar {
    use super::*;

    pub fn stirling_error(x: f64) -> f64 {
        super::stirling_error(splat(portable(), x))[0]
    }

    pub fn factorial_rest(x: f64) -> f64 {
        super::factorial_rest(splat(portable(), x))[0]
    }

    pub fn digamma_gap(x: f64) -> f64 {
        super::digamma_gap(splat(portable(), x))[0]
    }

    /// `trigamma(x) - 1 / x`: the derivative of [`digamma_gap`].
    pub fn trigamma_gap(x: f64) -> f64 {
        if x < LARGE as f64 {
            return trigamma_gap(x + 1.0) + 1.0 / (x * x * (x + 1.0));
        }
        let square = 1.0 / (x * x);
        square * (0.5 + BERNOULLI.iter().rev().fold(0.0, |sum, b| sum * square + b) / x)
    }
}
