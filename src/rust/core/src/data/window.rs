//! A window is a few steps of eight spans, one in each vector lane.
//!
//! Kernels exchange *panels*: `&[Lanes]` in which row i, step t is at `i * pitch + t`.

use super::Span;
use crate::simd::{Isa, LANES, Lanes};

pub const MAX_STEPS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub isa: Isa,
    /// Idle lanes repeat a live one, so every lane can be read.
    pub sequence: [usize; LANES],
    pub row: [usize; LANES],
    pub len: usize,
    pub pitch: usize,
    /// Steps from the start of the spans.
    pub offset: usize,
    /// A bit for each lane that has a span here.
    pub live: u8,
    /// A bit for each lane whose span ends with this window.
    pub ending: u8,
}

impl Window {
    /// Windows of up to `steps` that cover `spans`, with a break wherever one of them ends.
    pub fn cover(isa: Isa, spans: &[Span], steps: usize) -> impl Iterator<Item = Self> {
        let mut lanes = [Span { sequence: 0, row: 0, len: 0 }; LANES];
        lanes[..spans.len()].copy_from_slice(spans);
        let longest = *lanes.iter().max_by_key(|span| span.len).expect("there are lanes");
        let mut offset = 0;
        std::iter::from_fn(move || {
            let left = lanes.iter().filter(|span| span.len > offset).map(|span| span.len - offset);
            let len = left.min()?.min(steps);
            let mut window = Self {
                isa,
                sequence: [0; LANES],
                row: [0; LANES],
                len,
                pitch: Self::pitch_for(steps),
                offset,
                live: 0,
                ending: 0,
            };
            for (lane, span) in lanes.iter().enumerate() {
                window.live |= u8::from(span.len > offset) << lane;
                window.ending |= u8::from(span.len == offset + len) << lane;
                let shown = if span.len > offset { span } else { &longest };
                window.sequence[lane] = shown.sequence;
                window.row[lane] = shown.row + offset;
            }
            offset += len;
            Some(window)
        })
    }

    /// The one window over spans of one row each. Its panels have one cell a row.
    pub fn single_step(isa: Isa, spans: &[Span]) -> Self {
        Self::cover(isa, spans, 1).next().expect("a span has a row")
    }

    /// Odd, so that the rows of a panel fall in different cache sets.
    pub fn pitch_for(steps: usize) -> usize {
        steps | 1
    }

    #[inline(always)]
    pub fn span(&self, lane: usize) -> Span {
        Span { sequence: self.sequence[lane], row: self.row[lane], len: self.len }
    }

    #[inline(always)]
    pub fn row_of<'a>(&self, panel: &'a [Lanes], row: usize) -> &'a [Lanes] {
        &panel[row * self.pitch..][..self.len]
    }

    #[inline(always)]
    pub fn row_of_mut<'a>(&self, panel: &'a mut [Lanes], row: usize) -> &'a mut [Lanes] {
        &mut panel[row * self.pitch..][..self.len]
    }
}

/// The lanes whose bits are set.
pub fn lanes_of(bits: u8) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| bits >> lane & 1 == 1)
}

/// Cuts panels with these numbers of rows out of `scratch`, growing it first if need be.
#[inline]
pub fn scratch_rows<'a, const K: usize>(
    scratch: &'a mut Vec<Lanes>,
    window: &Window,
    rows: [usize; K],
) -> [&'a mut [Lanes]; K] {
    let needed = rows.iter().sum::<usize>() * window.pitch;
    if scratch.len() < needed {
        scratch.resize(needed, Lanes::splat(0.0));
    }
    let mut rest = &mut scratch[..];
    rows.map(|rows| rest.split_off_mut(..rows * window.pitch).expect("scratch was grown"))
}
