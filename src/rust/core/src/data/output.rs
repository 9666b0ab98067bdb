//! A result in the caller's memory, which threads fill side by side.

use std::marker::PhantomData;

use super::{Span, Window};
use crate::control::Control;
use crate::error::Result;
use crate::memory::{TOUCHED_AT_ONCE, prefetch};
use crate::simd::{LANES, Lanes, transpose, vectorized};

struct Piece<T> {
    values: *mut T,
    first_row: usize,
    rows: usize,
}

/// Column-major matrices with the same columns: one for all rows, or one a sequence.
pub struct Output<'a, T> {
    pieces: Vec<Piece<T>>,
    columns: usize,
    borrowed: PhantomData<&'a mut [T]>,
}

// SAFETY: the only access is through `rows`, whose callers keep their spans apart.
unsafe impl<T: Send> Sync for Output<'_, T> {}

impl<'a, T> Output<'a, T> {
    pub fn new(pieces: impl IntoIterator<Item = &'a mut [T]>, columns: usize) -> Self {
        let mut end = 0;
        let place = |values: &'a mut [T]| {
            let rows = values.len() / columns;
            end += rows;
            Piece { values: values.as_mut_ptr(), first_row: end - rows, rows }
        };
        Self { pieces: pieces.into_iter().map(place).collect(), columns, borrowed: PhantomData }
    }

    /// # Safety
    /// No other reference to these rows of this column may be alive.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub(crate) unsafe fn rows(&self, span: Span, column: usize) -> &mut [T] {
        let piece = &self.pieces[span.sequence.min(self.pieces.len() - 1)];
        assert!(span.row >= piece.first_row && span.end() <= piece.first_row + piece.rows);
        assert!(column < self.columns);
        let start = column * piece.rows + span.row - piece.first_row;
        // SAFETY: the range was just checked to lie in the piece; the caller rules out aliases.
        unsafe { std::slice::from_raw_parts_mut(piece.values.add(start), span.len) }
    }
}

impl Output<'_, f64> {
    /// Faults in the pages of a large result, a few between checks for an interrupt. One window
    /// would otherwise do so for every lane of every column. Nothing else may be writing.
    pub(crate) fn touch(&self, control: Control) -> Result<()> {
        const PAGE: usize = 4096 / size_of::<f64>();
        const BLOCK: usize = TOUCHED_AT_ONCE / size_of::<f64>();
        for (k, piece) in self.pieces.iter().enumerate() {
            let len = piece.rows * self.columns;
            if len > 8 * BLOCK {
                // The closure must hold the whole output, which unlike its pointers can be shared.
                let this = &self;
                let touch = move |_: &mut (), block: usize| {
                    for at in (block * BLOCK..len.min((block + 1) * BLOCK)).step_by(PAGE) {
                        // SAFETY: it lies in the piece, and in this block alone.
                        unsafe { this.pieces[k].values.add(at).write(0.0) };
                    }
                    Ok(())
                };
                control.map(len.div_ceil(BLOCK), len as f64, || Ok(()), touch)?;
            }
        }
        Ok(())
    }
    /// Copies the live lanes of a panel, a row of it to each column. `heading` is 1 if the next
    /// window will be later rows, and -1 if earlier.
    ///
    /// # Safety
    /// No other thread may be writing the rows under the window's live lanes.
    pub(crate) unsafe fn write(&self, window: &Window, panel: &[Lanes], heading: isize) {
        if window.live != u8::MAX {
            for (lane, column) in super::lanes_of(window.live)
                .flat_map(|lane| (0..self.columns).map(move |k| (lane, k)))
            {
                // SAFETY: the caller owns these rows.
                let run = unsafe { self.rows(window.span(lane), column) };
                run.iter_mut()
                    .zip(window.row_of(panel, column))
                    .for_each(|(value, cell)| *value = cell.0[lane]);
            }
            return;
        }
        vectorized!(window.isa, s => for column in 0..self.columns {
            let mut runs: [&mut [f64]; LANES] = Default::default();
            for (lane, run) in runs.iter_mut().enumerate() {
                // SAFETY: live lanes cover different rows, and the caller owns them all.
                *run = unsafe { self.rows(window.span(lane), column) };
                prefetch(run, heading);
            }
            transpose::write_runs(s, window.row_of(panel, column), runs);
        });
    }
}
