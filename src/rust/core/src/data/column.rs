//! One variable, borrowed from the caller in the form that the caller holds it.

use super::{Place, Span, Window};
use crate::simd::{LANES, Lanes, transpose, vectorized};

/// The integer that marks a missing value.
pub const MISSING_INTEGER: i32 = i32::MIN;

/// Values held as one slice for all rows, or as one slice a sequence.
#[derive(Clone)]
pub struct Split<'a, T> {
    /// Each piece with the number of its first row.
    pieces: Vec<(usize, &'a [T])>,
}

impl<'a, T> Split<'a, T> {
    pub fn new(pieces: impl IntoIterator<Item = &'a [T]>) -> Self {
        let mut end = 0;
        let place = |piece: &'a [T]| {
            end += piece.len();
            (end - piece.len(), piece)
        };
        Self { pieces: pieces.into_iter().map(place).collect() }
    }

    #[inline(always)]
    pub fn at(&self, span: Span) -> &'a [T] {
        let (first, piece) = self.pieces[span.sequence.min(self.pieces.len() - 1)];
        &piece[span.row - first..][..span.len]
    }

    pub fn rows(&self) -> usize {
        self.pieces.last().map_or(0, |(first, piece)| first + piece.len())
    }

    /// The values from row `start` up to `end`, piece by piece, each with its first row.
    pub fn between(&self, start: usize, end: usize) -> impl Iterator<Item = (usize, &'a [T])> {
        let skipped = self.pieces.partition_point(|(first, piece)| first + piece.len() <= start);
        self.pieces[skipped..].iter().take_while(move |(first, _)| *first < end).map(
            move |&(first, piece)| {
                let from = start.max(first);
                (from, &piece[from - first..piece.len().min(end - first)])
            },
        )
    }
}

#[derive(Clone)]
pub enum Column<'a> {
    Integer(Split<'a, i32>),
    /// NaN is missing.
    Real(Split<'a, f64>),
    /// Addresses of interned strings: compared, never followed.
    Text(Split<'a, usize>),
}

/// Calls `$body` with `$values` bound to the column's `Split`, whatever its type.
macro_rules! each_type {
    ($column:expr, $values:ident => $body:expr) => {
        match $column {
            Column::Integer($values) => $body,
            Column::Real($values) => $body,
            Column::Text($values) => $body,
        }
    };
}
pub(super) use each_type;

#[inline(always)]
fn widen(value: i32) -> f64 {
    if value == MISSING_INTEGER { f64::NAN } else { f64::from(value) }
}

impl<'a> Column<'a> {
    pub fn real(values: &'a [f64]) -> Self {
        Self::Real(Split::new([values]))
    }

    pub fn rows(&self) -> usize {
        each_type!(self, values => values.rows())
    }

    /// The number at one row, or NaN.
    pub fn number(&self, place: Place) -> f64 {
        match self {
            Self::Integer(values) => widen(values.at(place.span())[0]),
            Self::Real(values) => values.at(place.span())[0],
            Self::Text(_) => f64::NAN,
        }
    }

    pub fn numbers(&self, places: &[Place]) -> Vec<f64> {
        places.iter().map(|&place| self.number(place)).collect()
    }

    /// The numbers under a window, one cell a step.
    pub fn read(&self, window: &Window, cells: &mut [Lanes]) {
        let cells = &mut cells[..window.len];
        vectorized!(window.isa, s => match self {
            Self::Real(values) => {
                let runs = std::array::from_fn(|lane| values.at(window.span(lane)));
                for run in runs {
                    crate::memory::prefetch(run, 1);
                }
                transpose::read_runs(s, runs, cells);
            }
            Self::Integer(values) => for lane in 0..LANES {
                for (cell, &value) in cells.iter_mut().zip(values.at(window.span(lane))) {
                    cell.0[lane] = widen(value);
                }
            },
            Self::Text(_) => cells.fill(Lanes::splat(f64::NAN)),
        });
    }

    /// The median gap between neighbouring distinct values in a sample: the finest scale that the
    /// data can speak about. Unlike a standard deviation, it ignores outliers and distant clusters.
    pub fn resolution(&self, spans: &[Span]) -> f64 {
        const SAMPLE: usize = 1024;
        let stride = super::count_rows(spans).div_ceil(SAMPLE).max(1);
        let mut skipped = 0;
        let places = spans.iter().flat_map(|span| {
            let offsets = (skipped..span.len).step_by(stride);
            skipped = skipped + offsets.len() * stride - span.len;
            offsets.map(|offset| Place { sequence: span.sequence, row: span.row + offset })
        });
        let mut values: Vec<f64> = places.map(|p| self.number(p)).filter(|x| !x.is_nan()).collect();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let mut gaps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        if gaps.is_empty() {
            return values.first().map(|x| x.abs()).filter(|&x| x > 0.0).unwrap_or(1.0);
        }
        let middle = (gaps.len() - 1) / 2;
        *gaps.select_nth_unstable_by(middle, f64::total_cmp).1
    }
}
