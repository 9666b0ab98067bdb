//! Large allocations that fail with an error instead of aborting the process.

use crate::error::{Error, Result};

/// Bytes of fresh memory that may be touched between two checks for an interrupt.
pub const TOUCHED_AT_ONCE: usize = 16 << 20;

/// An empty vector with room for `len` values.
pub fn reserved<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values
        .try_reserve_exact(len)
        .map_err(|_| Error::Memory { bytes: len as f64 * size_of::<T>() as f64 })?;
    prefer_huge_pages(values.spare_capacity_mut());
    Ok(values)
}

/// Fails unless `bytes` could be allocated now.
pub fn require_room(bytes: usize) -> Result<()> {
    const TRIVIAL: usize = 32 << 20;
    if bytes < TRIVIAL {
        Ok(())
    } else {
        reserved::<u8>(bytes).map(|room| drop(std::hint::black_box(room)))
    }
}

pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut values = reserved(len)?;
    values.resize(len, value);
    Ok(values)
}

/// First touch of a large buffer in 4 kB pages can cost more than the recursion that fills it.
pub fn prefer_huge_pages<T>(buffer: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = buffer.as_mut_ptr() as usize;
        let first = start.next_multiple_of(HUGE_PAGE);
        let end = (start + size_of_val(buffer)) / HUGE_PAGE * HUGE_PAGE;
        if first < end {
            // SAFETY: the range lies inside `buffer`, and this advice never changes its contents.
            unsafe { libc::madvise(first as *mut _, end - first, libc::MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = buffer;
}

/// Asks for the memory of as many values again as `run` holds, `runs` such lengths along from it.
/// Eight lanes of short runs are more streams than the processor follows by itself.
#[inline(always)]
pub fn prefetch<T>(run: &[T], runs: isize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        let start = run.as_ptr().cast::<i8>().wrapping_offset(runs * size_of_val(run) as isize);
        for line in (0..size_of_val(run)).step_by(64) {
            // SAFETY: a prefetch reads nothing, and may name any address.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(line)) };
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (run, runs);
}
