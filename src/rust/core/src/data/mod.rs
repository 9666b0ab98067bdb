//! Observations, read in place, and the windows through which kernels see them.

mod column;
mod design;
mod groups;
mod keys;
mod output;
mod summary;
mod symbols;
mod window;

pub use column::{Column, Split};
pub use design::Design;
pub use groups::{Groups, group, rising_lengths};
pub use output::Output;
pub use summary::{Summary, summarize};
pub use symbols::{CodeBlock, Codes, distinct};
pub use window::{MAX_STEPS, Window, lanes_of, scratch_rows};

/// Consecutive rows of one sequence. Rows are numbered through all sequences.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub sequence: usize,
    pub row: usize,
    pub len: usize,
}

impl Span {
    /// One span for each sequence, laid end to end.
    pub fn from_lengths(lengths: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let mut end = 0;
        let span = |(sequence, len)| {
            end += len;
            Self { sequence, row: end - len, len }
        };
        lengths.into_iter().enumerate().map(span).collect()
    }

    pub fn end(self) -> usize {
        self.row + self.len
    }

    pub fn part(self, offset: usize, len: usize) -> Self {
        Self { row: self.row + offset, len, ..self }
    }

    /// Pieces of `len` rows, and a shorter last one.
    pub fn cut(self, len: usize) -> impl DoubleEndedIterator<Item = Self> {
        (0..self.len).step_by(len).map(move |offset| self.part(offset, len.min(self.len - offset)))
    }

    pub fn places(self) -> impl DoubleEndedIterator<Item = Place> {
        (self.row..self.end()).map(move |row| Place { sequence: self.sequence, row })
    }
}

pub fn count_rows(spans: &[Span]) -> usize {
    spans.iter().map(|span| span.len).sum()
}

/// One row, and the sequence that it is in.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub sequence: usize,
    pub row: usize,
}

impl Place {
    pub fn span(self) -> Span {
        Span { sequence: self.sequence, row: self.row, len: 1 }
    }
}
