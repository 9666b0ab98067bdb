//! Elementary functions on vectors, good to a few units in the last place.

use std::f64::consts::{FRAC_1_PI, LOG2_E, PI, SQRT_2};

use super::*;

/// Adding this to a small number rounds it to a whole one, which then fills the low bits.
pub const ROUNDER: f64 = 6_755_399_441_055_744.0;
const LARGEST_LOG: f64 = 709.0;
const EXPONENT_BIAS: f64 = 1023.0;
const MANTISSA_BITS: u32 = 52;
/// ln 2 in two parts. The first ends in zeros, so its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// `coefficients[0] + coefficients[1] x + ...`, as two interleaved chains to halve the latency.
#[inline(always)]
pub fn polynomial<S: Simd, const N: usize>(x: V<S>, coefficients: &[f64; N]) -> V<S> {
    let square = x * x;
    let mut chains = [splat(x.simd, 0.0); 2];
    for k in (0..N).rev() {
        let coefficient = splat(x.simd, coefficients[k]);
        chains[k % 2] =
            if k + 2 >= N { coefficient } else { chains[k % 2].mul_add(square, coefficient) };
    }
    chains[1].mul_add(x, chains[0])
}

/// The Taylor series of `sin(x) / x` in `x^2`.
const SINE_TERMS: [f64; 11] = {
    let (mut terms, mut k) = ([1.0; 11], 1);
    while k < terms.len() {
        terms[k] = -terms[k - 1] / (2 * k * (2 * k + 1)) as f64;
        k += 1;
    }
    terms
};

/// 2^k for whole k up to 1023, and zero below -1022.
#[inline(always)]
pub fn pow2<S: Simd>(k: V<S>) -> V<S> {
    V::from_bits((k.max(-EXPONENT_BIAS) + (ROUNDER + EXPONENT_BIAS)).to_bits() << MANTISSA_BITS)
}

/// `(m, e)` with `x = m 2^e` and m in [1, 2), for a positive normal x.
#[inline(always)]
pub fn split<S: Simd>(x: V<S>) -> (V<S>, V<S>) {
    let biased = x.to_bits() >> MANTISSA_BITS;
    let mantissa = (x.to_bits() ^ (biased << MANTISSA_BITS)) | splat(x.simd, 1.0).to_bits();
    let exponent = V::from_bits(biased | splat(x.simd, ROUNDER).to_bits());
    (V::from_bits(mantissa), exponent - (ROUNDER + EXPONENT_BIAS))
}

/// `x - k ln 2`.
#[inline(always)]
pub fn less_powers_of_two<S: Simd>(x: V<S>, k: V<S>) -> V<S> {
    k.mul_add(-LN_2_LOW, k.mul_add(-LN_2_HIGH, x))
}

/// e^r for |r| up to ln 2 / 2.
#[inline(always)]
pub fn exp_near_zero<S: Simd>(r: V<S>) -> V<S> {
    // The Taylor series of (e^r - 1) / r, economised by Chebyshev polynomials on that range.
    const TERMS: [f64; 11] = [
        1.0,
        0.5000000000000007,
        0.16666666666666682,
        0.041666666666565474,
        0.008333333333318475,
        0.001388888893514396,
        0.0001984126989301699,
        2.4801501011907158e-05,
        2.7557237771180187e-06,
        2.76277317763612e-07,
        2.5111190683834825e-08,
    ];
    polynomial(r, &TERMS).mul_add(r, 1.0)
}

/// Zero below the normal range, and finite above it.
#[inline(always)]
pub fn exp<S: Simd>(x: V<S>) -> V<S> {
    let x = x.max(-LARGEST_LOG).min(LARGEST_LOG);
    let rounded = x.mul_add(LOG2_E, ROUNDER + EXPONENT_BIAS);
    let k = rounded - (ROUNDER + EXPONENT_BIAS);
    exp_near_zero(less_powers_of_two(x, k)) * V::from_bits(rounded.to_bits() << MANTISSA_BITS)
}

/// `log_density`, or minus infinity where it subtracts an `exp(x)` that should have overflowed.
#[inline(always)]
pub fn unless_exp_overflows<S: Simd>(x: V<S>, log_density: V<S>) -> V<S> {
    x.simd_gt(LARGEST_LOG).select(splat(x.simd, f64::NEG_INFINITY), log_density)
}

/// For any x from zero to infinity.
#[inline(always)]
pub fn ln<S: Simd>(x: V<S>) -> V<S> {
    const ATANH: [f64; 10] = {
        let mut terms = [0.0; 10];
        let mut k = 0;
        while k < 10 {
            terms[k] = 2.0 / (2 * k + 3) as f64;
            k += 1;
        }
        terms
    };
    let s = x.simd;
    let subnormal = x.simd_lt(f64::MIN_POSITIVE);
    let (m, e) = split(subnormal.select(x * (1u64 << 54) as f64, x));
    let e = subnormal.select(e - 54.0, e);
    let high = m.simd_gt(SQRT_2);
    let (m, e) = (high.select(m * 0.5, m), high.select(e + 1.0, e));
    // ln m = 2 atanh z.
    let z = (m - 1.0) / (m + 1.0);
    let ln_m = polynomial(z * z, &ATANH).mul_add(z * z * z, z + z);
    let finite = e.mul_add(LN_2_HIGH, e.mul_add(LN_2_LOW, ln_m));
    x.simd_eq(0.0).select(splat(s, f64::NEG_INFINITY), x.simd_eq(f64::INFINITY).select(x, finite))
}

/// `ln(x / m)`, accurate near 1 because `gap` is `x - m` before any rounding of the quotient.
#[inline(always)]
pub fn ln_ratio<S: Simd>(x: V<S>, m: V<S>, gap: V<S>) -> V<S> {
    let ratio = x / m;
    let lost = (gap - (ratio - 1.0) * m) / x;
    ln(ratio) + (ratio - 1.0).abs().simd_lt(0.5).select(lost, splat(x.simd, 0.0))
}

#[inline(always)]
pub fn ln_1p<S: Simd>(x: V<S>) -> V<S> {
    ln_ratio(x + 1.0, splat(x.simd, 1.0), x)
}

/// `ln(e^a + e^b)`.
#[inline(always)]
pub fn ln_add<S: Simd>(a: V<S>, b: V<S>) -> V<S> {
    let top = a.max(b);
    top + ln_1p(exp(a.min(b) - top.max(f64::MIN)))
}

/// For angles of up to about a million radians.
#[inline(always)]
pub fn sin<S: Simd>(x: V<S>) -> V<S> {
    const PI_HIGH: f64 = f64::from_bits(PI.to_bits() & !0xFF_FFFF);
    const PI_LOW: f64 = (PI - PI_HIGH) + 1.224_646_799_147_353_2e-16;
    let rounded = x.mul_add(FRAC_1_PI, ROUNDER);
    let half_turns = rounded - ROUNDER;
    let r = half_turns.mul_add(-PI_LOW, half_turns.mul_add(-PI_HIGH, x));
    let value = r * polynomial(r * r, &SINE_TERMS);
    V::from_bits(value.to_bits() ^ (rounded.to_bits() << 63))
}
