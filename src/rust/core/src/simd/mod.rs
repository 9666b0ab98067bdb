//! The vector layer: eight lanes of `f64`, on the best instruction set found at run time.
//!
//! A kernel is an `#[inline(always)]` function generic over [`Simd`], entered through
//! [`vectorized!`]. Anything it calls that is not inlined loses the instruction set.

pub mod math;
pub mod special;
pub mod transpose;

pub use fearless_simd::Simd;
pub use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x8, mask64x8};

pub const LANES: usize = 8;

/// Eight lanes in registers.
pub type V<S> = f64x8<S>;
pub type Mask<S> = mask64x8<S>;

/// Eight lanes in memory, the same for every instruction set.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn flatten(cells: &[Self]) -> &[f64] {
        // SAFETY: a cell is eight numbers with no padding.
        unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len() * LANES) }
    }

    #[inline(always)]
    pub fn get<S: Simd>(&self, s: S) -> V<S> {
        V::load_array_ref(s, &self.0)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, value: V<S>) {
        value.store_array(&mut self.0);
    }
}

#[inline(always)]
pub fn splat<S: Simd>(s: S, value: f64) -> V<S> {
    V::splat(s, value)
}

/// `value` where `mask` holds, and zero elsewhere.
#[inline(always)]
pub fn keep<S: Simd>(mask: Mask<S>, value: V<S>) -> V<S> {
    V::from_bits(value.to_bits() & mask.to_vector().cast_unsigned())
}

/// The sum over steps and lanes of `a * b`.
#[inline(always)]
pub fn dot<S: Simd>(s: S, a: &[Lanes], b: &[Lanes]) -> f64 {
    let mut sums = [splat(s, 0.0); 2];
    let ((a_pairs, a_rest), (b_pairs, b_rest)) =
        (a.as_chunks::<2>(), b[..a.len()].as_chunks::<2>());
    for (a, b) in a_pairs.iter().zip(b_pairs) {
        sums[0] = a[0].get(s).mul_add(b[0].get(s), sums[0]);
        sums[1] = a[1].get(s).mul_add(b[1].get(s), sums[1]);
    }
    for (a, b) in a_rest.iter().zip(b_rest) {
        sums[0] = a.get(s).mul_add(b.get(s), sums[0]);
    }
    (sums[0] + sums[1]).reduce_sum()
}

/// The sum over steps and lanes.
#[inline(always)]
pub fn total<S: Simd>(s: S, cells: &[Lanes]) -> f64 {
    let mut sum = splat(s, 0.0);
    for cell in cells {
        sum += cell.get(s);
    }
    sum.reduce_sum()
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::x86::Avx2),
    /// What every processor of the target has: SSE2, NEON or plain scalars.
    Portable,
}

impl Isa {
    /// Best first.
    pub fn available() -> Vec<Self> {
        let mut found = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            found.extend(Level::new().as_avx512().map(Self::Avx512));
            found.extend(Level::new().as_avx2().map(Self::Avx2));
        }
        found.push(Self::Portable);
        found
    }

    /// The best one, or the one that `HMMKIT_SIMD` names if the processor has it.
    pub fn chosen() -> Self {
        static CHOSEN: std::sync::OnceLock<Isa> = std::sync::OnceLock::new();
        *CHOSEN.get_or_init(|| {
            let wanted = std::env::var("HMMKIT_SIMD").unwrap_or_default();
            let available = Self::available();
            *available.iter().find(|isa| isa.name() == wanted).unwrap_or(&available[0])
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            Self::Portable if cfg!(target_arch = "aarch64") => "neon",
            Self::Portable => "portable",
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn portable() -> impl Simd {
    Level::baseline().as_sse2().expect("x86-64 has SSE2")
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn portable() -> impl Simd {
    #[cfg(target_arch = "aarch64")]
    return Level::baseline().as_neon().expect("AArch64 has NEON");
    #[cfg(not(target_arch = "aarch64"))]
    fearless_simd::Fallback::new()
}

/// Compiles `$kernel` for each instruction set and runs it on `$isa`, with its token as `$s`.
macro_rules! vectorized {
    ($isa:expr, $s:ident => $kernel:expr) => {
        match $isa {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx512($s) => $crate::simd::vectorized!(@on $s, $kernel),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx2($s) => $crate::simd::vectorized!(@on $s, $kernel),
            $crate::simd::Isa::Portable => {
                let $s = $crate::simd::portable();
                $crate::simd::vectorized!(@on $s, $kernel)
            }
        }
    };
    (@on $s:ident, $kernel:expr) => {
        $crate::simd::Simd::vectorize($s, #[inline(always)] || $kernel)
    };
}
pub(crate) use vectorized;

/// Replaces each of `$values` (a `&mut [f64]`) by `$function` of it, eight at a time.
macro_rules! map_in_place {
    ($isa:expr, $values:expr, $function:path) => {
        $crate::simd::vectorized!($isa, s => {
            use $crate::simd::*;
            let (groups, rest) = $values.as_chunks_mut::<LANES>();
            let mut last = [1.0; LANES];
            last[..rest.len()].copy_from_slice(rest);
            for group in groups.iter_mut().chain([&mut last]) {
                $function(V::load_array_ref(s, group)).store_array(group);
            }
            rest.copy_from_slice(&last[..rest.len()]);
        })
    };
}

pub fn ln_in_place(isa: Isa, values: &mut [f64]) {
    map_in_place!(isa, values, math::ln);
}

pub fn exp_in_place(isa: Isa, values: &mut [f64]) {
    map_in_place!(isa, values, math::exp);
}
