//! Large allocations that fail with an error instead of aborting the process.

use crate::error::{Error, Result};

/// An empty vector with room for `len` values.
pub fn reserved<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values
        .try_reserve_exact(len)
        .map_err(|_| Error::Memory { bytes: len as f64 * size_of::<T>() as f64 })?;
    prefer_huge_pages(values.spare_capacity_mut());
    Ok(values)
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
