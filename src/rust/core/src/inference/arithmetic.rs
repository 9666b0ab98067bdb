//! The three kinds of number that the one recursion runs on.

use std::f64::consts::{LN_2, LOG2_E};

use crate::simd::math::*;
use crate::simd::*;

/// Sums and products of probabilities. In a panel, a number takes `PARTS` consecutive rows.
pub trait Arithmetic: Sync + Send + 'static {
    const PARTS: usize = 1;
    /// Whether numbers are the probabilities themselves, which can underflow.
    const PLAIN: bool = false;
    /// Whether a sum is its largest term.
    const MAXIMISES: bool = false;
    /// The natural log of a shift of one.
    const SHIFT_UNIT: f64 = LN_2;

    /// Both parts. Arithmetics with one part ignore the second.
    fn zero<S: Simd>(s: S) -> Number<S>;
    fn mul<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S>;
    fn add<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S>;
    fn from_log<S: Simd>(log: V<S>) -> Number<S>;
    fn to_log<S: Simd>(a: Number<S>) -> V<S>;
    /// The shift that brings a vector whose last parts reach up to `top` near one.
    fn shift_for<S: Simd>(top: V<S>) -> V<S>;
    /// Divides exactly by the unit raised to `shift`.
    fn shifted<S: Simd>(a: Number<S>, shift: V<S>) -> Number<S>;

    #[inline(always)]
    fn mul_add<S: Simd>(a: Number<S>, b: Number<S>, sum: Number<S>) -> Number<S> {
        Self::add(Self::mul(a, b), sum)
    }

    /// The same number. `unit` is one.
    #[inline(always)]
    fn fused_mul_add<S: Simd>(
        a: Number<S>,
        b: Number<S>,
        sum: Number<S>,
        _unit: V<S>,
    ) -> Number<S> {
        Self::mul_add(a, b, sum)
    }

    /// Panics unless `panel` holds `rows` numbers at each of `len` steps.
    #[inline(always)]
    fn assert_holds(panel: &[Lanes], rows: usize, pitch: usize, len: usize) {
        assert!((rows * Self::PARTS).saturating_sub(1) * pitch + len <= panel.len());
    }

    /// # Safety
    /// [`Self::assert_holds`] must have passed for more than `row` rows and more than `t` steps.
    #[inline(always)]
    unsafe fn load_held<S: Simd>(
        s: S,
        panel: &[Lanes],
        row: usize,
        pitch: usize,
        t: usize,
    ) -> Number<S> {
        let first = row * Self::PARTS * pitch + t;
        let last = first + (Self::PARTS - 1) * pitch;
        // SAFETY: as the caller promises.
        unsafe { Number(panel.get_unchecked(first).get(s), panel.get_unchecked(last).get(s)) }
    }

    /// # Safety
    /// As for [`Self::load_held`].
    #[inline(always)]
    unsafe fn store_held<S: Simd>(
        a: Number<S>,
        panel: &mut [Lanes],
        row: usize,
        pitch: usize,
        t: usize,
    ) {
        let first = row * Self::PARTS * pitch + t;
        // SAFETY: as the caller promises.
        unsafe {
            panel.get_unchecked_mut(first).set(a.0);
            if Self::PARTS == 2 {
                panel.get_unchecked_mut(first + pitch).set(a.1);
            }
        }
    }

    #[inline(always)]
    fn load<S: Simd>(s: S, panel: &[Lanes], row: usize, pitch: usize, t: usize) -> Number<S> {
        Self::assert_holds(panel, row + 1, pitch, t + 1);
        // SAFETY: just checked.
        unsafe { Self::load_held(s, panel, row, pitch, t) }
    }

    #[inline(always)]
    fn store<S: Simd>(a: Number<S>, panel: &mut [Lanes], row: usize, pitch: usize, t: usize) {
        Self::assert_holds(panel, row + 1, pitch, t + 1);
        // SAFETY: just checked.
        unsafe { Self::store_held(a, panel, row, pitch, t) }
    }

    /// Number `index` of a list of scalars, in every lane.
    #[inline(always)]
    fn splat<S: Simd>(s: S, scalars: &[f64], index: usize) -> Number<S> {
        let at = index * Self::PARTS;
        Number(splat(s, scalars[at]), splat(s, scalars[at + Self::PARTS - 1]))
    }
}

/// An arithmetic whose sums are true sums, so that ratios in it are probabilities.
pub trait Summing: Arithmetic {
    /// `weight / a`, and finite when `a` is zero.
    fn divide<S: Simd>(weight: V<S>, a: Number<S>) -> Number<S>;
    fn to_plain<S: Simd>(a: Number<S>) -> V<S>;
}

#[derive(Clone, Copy)]
pub struct Number<S: Simd>(pub V<S>, pub V<S>);

impl<S: Simd> Number<S> {
    #[inline(always)]
    pub fn single(value: V<S>) -> Self {
        Self(value, value)
    }
}

/// Plain probabilities, rescaled by powers of two, which is exact.
///
/// An underflow loses less than 2^-1022. If every component after the next move is above
/// [`Scaled::SAFE`], that loss is a negligible share of each, and a positive linear map cannot widen
/// a relative error. The sweep checks just that.
pub struct Scaled;

impl Scaled {
    /// About 2^-800.
    pub const SAFE: f64 = 1e-240;
    /// The same bound for the product of a forward and a backward vector.
    pub const SAFE_PRODUCT: f64 = 1e-270;
    /// Components whose logs are below this have underflowed, or nearly.
    pub const LOG_FLOOR: f64 = -650.0;
}

impl Arithmetic for Scaled {
    const PLAIN: bool = true;

    #[inline(always)]
    fn zero<S: Simd>(s: S) -> Number<S> {
        Number::single(splat(s, 0.0))
    }
    #[inline(always)]
    fn mul<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S> {
        Number::single(a.0 * b.0)
    }
    #[inline(always)]
    fn add<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S> {
        Number::single(a.0 + b.0)
    }
    #[inline(always)]
    fn mul_add<S: Simd>(a: Number<S>, b: Number<S>, sum: Number<S>) -> Number<S> {
        Number::single(a.0.mul_add(b.0, sum.0))
    }
    #[inline(always)]
    fn from_log<S: Simd>(log: V<S>) -> Number<S> {
        Number::single(exp(log))
    }
    #[inline(always)]
    fn to_log<S: Simd>(a: Number<S>) -> V<S> {
        ln(a.0)
    }
    #[inline(always)]
    fn shift_for<S: Simd>(top: V<S>) -> V<S> {
        split(top.max(f64::MIN_POSITIVE)).1
    }
    #[inline(always)]
    fn shifted<S: Simd>(a: Number<S>, shift: V<S>) -> Number<S> {
        Number::single(a.0 * pow2(-shift))
    }
}

impl Summing for Scaled {
    #[inline(always)]
    fn divide<S: Simd>(weight: V<S>, a: Number<S>) -> Number<S> {
        Number::single(weight / a.0.max(Self::SAFE_PRODUCT))
    }
    #[inline(always)]
    fn to_plain<S: Simd>(a: Number<S>) -> V<S> {
        a.0
    }
}

/// A mantissa and a power of two for each state: the range of log space with no `exp` or `ln`.
///
/// Zero is any mantissa with a hugely negative exponent. Mantissas are never small, and between
/// two shifts they grow by far less than the 2^1022 at which a sum drops its lesser term.
pub struct Wide;

impl Wide {
    const ZERO_EXPONENT: f64 = -1e300;
    const NONZERO_ABOVE: f64 = -1e299;
}

impl Arithmetic for Wide {
    const PARTS: usize = 2;

    #[inline(always)]
    fn zero<S: Simd>(s: S) -> Number<S> {
        Number(splat(s, 1.0), splat(s, Self::ZERO_EXPONENT))
    }
    #[inline(always)]
    fn mul<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S> {
        Number(a.0 * b.0, a.1 + b.1)
    }
    #[inline(always)]
    fn add<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S> {
        let top = a.1.max(b.1);
        Number(a.0.mul_add(pow2(a.1 - top), b.0 * pow2(b.1 - top)), top)
    }
    #[inline(always)]
    fn from_log<S: Simd>(log: V<S>) -> Number<S> {
        let log = log.max(Self::ZERO_EXPONENT);
        let exponent = (log * LOG2_E).round_ties_even();
        // Past 2^53 the remainder is rounding noise, as it would be in log space.
        let remainder = less_powers_of_two(log, exponent).max(-0.35).min(0.35);
        Number(exp_near_zero(remainder), exponent)
    }
    #[inline(always)]
    fn to_log<S: Simd>(a: Number<S>) -> V<S> {
        let never = splat(a.0.simd, f64::NEG_INFINITY);
        a.1.simd_gt(Self::NONZERO_ABOVE).select(less_powers_of_two(ln(a.0), -a.1), never)
    }
    #[inline(always)]
    fn shift_for<S: Simd>(top: V<S>) -> V<S> {
        keep(top.simd_gt(Self::NONZERO_ABOVE), top)
    }
    #[inline(always)]
    fn shifted<S: Simd>(a: Number<S>, shift: V<S>) -> Number<S> {
        let (mantissa, exponent) = split(a.0);
        Number(mantissa, (a.1 - shift + exponent).max(Self::ZERO_EXPONENT))
    }
}

impl Summing for Wide {
    #[inline(always)]
    fn divide<S: Simd>(weight: V<S>, a: Number<S>) -> Number<S> {
        Number(weight / a.0, -a.1)
    }
    #[inline(always)]
    fn to_plain<S: Simd>(a: Number<S>) -> V<S> {
        a.0 * pow2(a.1.min(1000.0))
    }
}

/// Log-probabilities in which a sum keeps its largest term: the Viterbi recursion.
pub struct MaxPlus;

impl MaxPlus {
    /// Scores this close are tied. Equal products, summed as logs in another order, differ by less.
    pub const TIE: f64 = 5e-13;
}

impl Arithmetic for MaxPlus {
    const MAXIMISES: bool = true;
    const SHIFT_UNIT: f64 = 1.0;

    #[inline(always)]
    fn zero<S: Simd>(s: S) -> Number<S> {
        Number::single(splat(s, f64::NEG_INFINITY))
    }
    #[inline(always)]
    fn mul<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S> {
        Number::single(a.0 + b.0)
    }
    #[inline(always)]
    fn add<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S> {
        Number::single(a.0.max(b.0))
    }
    /// Sums and maxima compete for one unit of some processors, while their multipliers stand idle.
    #[inline(always)]
    fn fused_mul_add<S: Simd>(a: Number<S>, b: Number<S>, sum: Number<S>, unit: V<S>) -> Number<S> {
        let has_fused_step = S::f64s::LEN > 2;
        let term = if has_fused_step { a.0.mul_add(unit, b.0) } else { a.0 + b.0 };
        Number::single(term.max(sum.0))
    }
    #[inline(always)]
    fn from_log<S: Simd>(log: V<S>) -> Number<S> {
        Number::single(log)
    }
    #[inline(always)]
    fn to_log<S: Simd>(a: Number<S>) -> V<S> {
        a.0
    }
    #[inline(always)]
    fn shift_for<S: Simd>(top: V<S>) -> V<S> {
        finite_or_zero(top)
    }
    #[inline(always)]
    fn shifted<S: Simd>(a: Number<S>, shift: V<S>) -> Number<S> {
        Number::single(a.0 - shift)
    }
}

/// A largest log that is safe to subtract.
#[inline(always)]
pub fn finite_or_zero<S: Simd>(top: V<S>) -> V<S> {
    keep(top.simd_gt(f64::NEG_INFINITY), top)
}

/// Logs as a list of scalar numbers, for [`Arithmetic::splat`].
pub fn scalars_from_logs<A: Arithmetic>(isa: Isa, logs: &[f64]) -> Vec<f64> {
    let mut scalars = Vec::with_capacity(logs.len() * A::PARTS);
    vectorized!(isa, s => for group in logs.chunks(LANES) {
        let mut cell = Lanes::splat(0.0);
        cell.0[..group.len()].copy_from_slice(group);
        let number = A::from_log(cell.get(s));
        for lane in 0..group.len() {
            scalars.extend_from_slice(&[number.0[lane], number.1[lane]][..A::PARTS]);
        }
    });
    scalars
}
