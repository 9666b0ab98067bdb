//! One fast pass over a column, from which the caller can tell whether a family accepts it.

use super::Column;
use super::column::MISSING_INTEGER;
use crate::control::Control;
use crate::error::Result;
use crate::simd::*;

/// Rows that one thread scans at a time.
const SCAN_ROWS: usize = 1 << 17;

#[derive(Clone, Copy, Debug)]
pub struct Summary {
    /// Infinite, and on the wrong side, when every value is missing.
    pub min: f64,
    pub max: f64,
    pub missing: usize,
    pub all_whole: bool,
}

impl Summary {
    const EMPTY: Self =
        Self { min: f64::INFINITY, max: f64::NEG_INFINITY, missing: 0, all_whole: true };

    fn merge(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            missing: self.missing + other.missing,
            all_whole: self.all_whole && other.all_whole,
        }
    }
}

/// Runs `task` on consecutive ranges of rows, in parallel. A row costs `work` multiply-adds.
pub(super) fn scan<T: Send>(
    rows: usize,
    work: f64,
    control: Control,
    task: impl Fn(usize, usize) -> T + Sync,
) -> Result<Vec<T>> {
    let range = |_: &mut (), k: usize| Ok(task(k * SCAN_ROWS, rows.min((k + 1) * SCAN_ROWS)));
    control.map(rows.div_ceil(SCAN_ROWS), rows as f64 * work, || Ok(()), range)
}

#[inline(always)]
fn of_integers(values: &[i32]) -> Summary {
    let (mut below_min, mut max, mut missing) = (i32::MAX, MISSING_INTEGER, 0u32);
    for &value in values {
        // Less one, the missing mark wraps round to the top, out of the minimum's way.
        below_min = below_min.min(value.wrapping_sub(1));
        max = max.max(value);
        missing += u32::from(value == MISSING_INTEGER);
    }
    let empty = Summary { missing: missing as usize, ..Summary::EMPTY };
    if max == MISSING_INTEGER {
        return empty;
    }
    Summary { min: f64::from(below_min) + 1.0, max: f64::from(max), ..empty }
}

#[inline(always)]
fn of_reals<S: Simd>(s: S, values: &[f64]) -> Summary {
    let (groups, rest) = values.as_chunks::<LANES>();
    let mut last = [f64::NAN; LANES];
    last[..rest.len()].copy_from_slice(rest);
    let (zero, one) = (splat(s, 0.0), splat(s, 1.0));
    let (mut min, mut max) = (splat(s, f64::INFINITY), splat(s, f64::NEG_INFINITY));
    let (mut seen, mut fractional) = (zero, Mask::splat(s, false));
    for groups in [groups, &[last]] {
        for group in groups {
            let x = V::load_array_ref(s, group);
            min = x.simd_lt(min).select(x, min);
            max = x.simd_gt(max).select(x, max);
            seen += x.simd_eq(x).select(one, zero);
            fractional |= x.floor().simd_lt(x);
        }
    }
    Summary {
        min: min.reduce_min(),
        max: max.reduce_max(),
        missing: values.len() - seen.reduce_sum() as usize,
        all_whole: fractional.all_false(),
    }
}

/// Text counts as all missing.
pub fn summarize(column: &Column, control: Control) -> Result<Summary> {
    let work = if matches!(column, Column::Real(_)) { 3.0 } else { 1.0 };
    let parts = scan(column.rows(), work, control, |start, end| {
        let mut summary = Summary::EMPTY;
        vectorized!(control.isa, s => match column {
            Column::Integer(values) => for (_, piece) in values.between(start, end) {
                summary = summary.merge(of_integers(piece));
            },
            Column::Real(values) => for (_, piece) in values.between(start, end) {
                summary = summary.merge(of_reals(s, piece));
            },
            Column::Text(_) => summary.missing = end - start,
        });
        summary
    })?;
    Ok(parts.into_iter().fold(Summary::EMPTY, Summary::merge))
}
