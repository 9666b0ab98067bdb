//! The sweep of a window in which most lanes are idle, as when one sequence must be walked in order.
//!
//! Each live lane takes the same [`steps`] alone, with its states across the vector. The sums and
//! their order are unchanged. Spare lanes repeat the last state, so they disturb no least or greatest.

use std::convert::identity;

use super::arithmetic::{Arithmetic, Scaled};
use super::engine::Engine;
use super::moves::{Tiles, tile};
use super::sweep::{Direction, Panels, Walker, steps};
use crate::data::{Window, lanes_of, scratch_rows};
use crate::error::{Error, Result};
use crate::simd::*;

/// A transition matrix with eight outputs to a vector.
pub struct Across {
    n: usize,
    tiles: Tiles,
    packed: Vec<Lanes>,
    /// One, where the compiler cannot see that it is.
    unit: f64,
}

#[inline(always)]
fn group_of(n: usize, group: usize, state: impl Fn(usize) -> f64) -> Lanes {
    Lanes(std::array::from_fn(|lane| state((group * LANES + lane).min(n - 1))))
}

impl Across {
    /// `entry(input, output)` is a number of one part.
    pub fn new(n: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let tiles = Tiles::new(n.div_ceil(LANES), 4);
        let packed =
            tiles.pack(n, |input, group| group_of(n, group, |output| entry(input, output)));
        Self { n, tiles, packed, unit: 1.0 }
    }

    /// Returns the least output.
    #[inline(always)]
    fn apply<A: Arithmetic, S: Simd>(&self, s: S, from: &[Lanes], mut to: &mut [Lanes]) -> V<S> {
        let from = &Lanes::flatten(from)[..self.n];
        let (mut least, mut matrix) = (splat(s, 1.0), (&self.packed[..], splat(s, self.unit)));
        for width in self.tiles.widths() {
            least = least.min(match width {
                2 => tile::<A, S, _, _, 2>(matrix, from, to),
                3 => tile::<A, S, _, _, 3>(matrix, from, to),
                4 => tile::<A, S, _, _, 4>(matrix, from, to),
                _ => unreachable!("one vector of states goes with the other lanes"),
            });
            (matrix.0, to) = (&matrix.0[width * self.n..], &mut to[width..]);
        }
        least
    }
}

/// One lane of a panel of `n` rows, and the same numbers as a panel with eight states to a row.
#[derive(Clone, Copy)]
struct Turn {
    n: usize,
    lane: usize,
    /// The first lane to go also fills the idle ones, which must hold something harmless.
    is_first: bool,
    pitch: usize,
    len: usize,
}

impl Turn {
    #[inline(always)]
    fn read(self, panel: &[Lanes], across: &mut [Lanes]) {
        let Self { n, lane, pitch, len, .. } = self;
        for state in 0..n.next_multiple_of(LANES) {
            let from = &panel[state.min(n - 1) * pitch..][..len];
            for (to, from) in across[state / LANES * pitch..].iter_mut().zip(from) {
                to.0[state % LANES] = from.0[lane % LANES];
            }
        }
    }

    #[inline(always)]
    fn write<S: Simd>(self, s: S, across: &[Lanes], panel: &mut [Lanes]) {
        let Self { n, lane, is_first, pitch, len } = self;
        let own = Mask::from_bitmask(s, if is_first { 0xff } else { 1 << lane });
        for state in (0..n).filter(|_| !across.is_empty()) {
            let from = &across[state / LANES * pitch..][..len];
            for (to, from) in panel[state * pitch..].iter_mut().zip(from) {
                to.set(own.select(splat(s, from.0[state % LANES]), to.get(s)));
            }
        }
    }
}

/// Tabled densities are read here, and need not be in `panels`.
pub fn sweep<A: Arithmetic, const BACKWARD: bool>(
    engine: &Engine<A>,
    window: &Window,
    Panels { density, before_move, before_weighing, .. }: Panels,
    Walker { carried, between, shift, scratch }: &mut Walker,
) -> Result<()> {
    let matrix = engine.across(if BACKWARD { Direction::Backward } else { Direction::Forward });
    let (n, groups) = (matrix.n, matrix.n.div_ceil(LANES));
    let kept = |panel: &[Lanes]| if panel.is_empty() { 0 } else { groups };
    let [vectors, densities, moved, weighed] = scratch_rows(
        scratch,
        window,
        [2 * groups, groups, kept(before_move), kept(before_weighing)],
    );
    let (own, rest) = vectors.split_at_mut(groups);
    for (k, lane) in lanes_of(window.live).enumerate() {
        let panels = Turn { n, lane, is_first: k == 0, pitch: window.pitch, len: window.len };
        // A lane that is still to go must keep its vector.
        let vectors = Turn { is_first: false, pitch: 1, len: 1, ..panels };
        vectors.read(carried, own);
        match engine.table() {
            Some((table, numbers)) => table.for_each_row(numbers, window, lane, |t, row| {
                let (full, rest) = row[..n].as_chunks::<LANES>();
                for (cell, group) in densities[t..].iter_mut().step_by(window.pitch).zip(full) {
                    cell.0 = *group;
                }
                if !rest.is_empty() {
                    densities[full.len() * window.pitch + t] = group_of(rest.len(), 0, |i| rest[i]);
                }
            }),
            None => panels.read(density, densities),
        }
        let least = vectorized!(window.isa, s => {
            let across = Panels { density: densities, varying: &[], before_move: moved, before_weighing: weighed };
            let apply = identity(#[inline(always)] |_, from: &[Lanes], to: &mut [Lanes]| matrix.apply::<A, _>(s, from, to));
            let (gained, least) = steps::<A, _, BACKWARD, true>(s, *window, across, (own, rest), apply);
            shift.0[lane] += gained[0];
            vectors.write(s, own, carried);
            vectors.write(s, rest, between);
            panels.write(s, moved, before_move);
            panels.write(s, weighed, before_weighing);
            least.reduce_min()
        });
        if least < Scaled::SAFE {
            return Err(Error::OutOfRange);
        }
    }
    Ok(())
}
