//! The sweep of a window in which most lanes are idle, as when one sequence must be walked in order.
//!
//! Each live lane takes the same [`steps`] alone, with its states across the vector.

use std::convert::identity;

use super::across::Layout;
use super::arithmetic::{Arithmetic, Scaled};
use super::engine::Engine;
use super::sweep::{Direction, Panels, Walker, steps};
use crate::data::{Window, lanes_of, scratch_rows};
use crate::error::{Error, Result};
use crate::simd::*;

/// Copies between one lane of a panel and a panel that has the layout.
#[derive(Clone, Copy)]
struct Turn<'a> {
    layout: &'a Layout,
    parts: usize,
    lane: usize,
    /// The first lane to go also fills the idle ones, which must hold something harmless.
    is_first: bool,
    pitch: usize,
    len: usize,
}

impl Turn<'_> {
    #[inline(always)]
    fn read(self, panel: &[Lanes], across: &mut [Lanes]) {
        let Self { layout, parts, lane, pitch, len, .. } = self;
        for (place, &state) in layout.states.as_flattened().iter().enumerate() {
            for part in 0..parts {
                let from = &panel[(state as usize * parts + part) * pitch..][..len];
                for (to, from) in
                    across[(place / LANES * parts + part) * pitch..].iter_mut().zip(from)
                {
                    to.0[place % LANES] = from.0[lane % LANES];
                }
            }
        }
    }

    #[inline(always)]
    fn write<S: Simd>(self, s: S, across: &[Lanes], panel: &mut [Lanes]) {
        let Self { layout, parts, lane, is_first, pitch, len } = self;
        let own = Mask::from_bitmask(s, if is_first { 0xff } else { 1 << lane });
        let places = if across.is_empty() { &[][..] } else { &layout.places[..] };
        for (state, &place) in places.iter().enumerate() {
            for part in 0..parts {
                let from = &across[(place as usize / LANES * parts + part) * pitch..][..len];
                for (to, from) in panel[(state * parts + part) * pitch..].iter_mut().zip(from) {
                    to.set(own.select(splat(s, from.0[place as usize % LANES]), to.get(s)));
                }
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
    let (Window { pitch, len, .. }, layout) = (*window, &matrix.layout);
    let rows = layout.states.len() * A::PARTS;
    let kept = |panel: &[Lanes]| if panel.is_empty() { 0 } else { rows };
    let sizes = [(2 * rows).div_ceil(pitch), rows, kept(before_move), kept(before_weighing)];
    let [vectors, densities, moved, weighed] = scratch_rows(scratch, window, sizes);
    let (own, rest) = vectors.split_at_mut(rows);
    for (k, lane) in lanes_of(window.live).enumerate() {
        let panels = Turn { layout, parts: A::PARTS, lane, is_first: k == 0, pitch, len };
        // A lane that is still to go must keep its vector.
        let vectors = Turn { is_first: false, pitch: 1, len: 1, ..panels };
        vectors.read(carried, own);
        let least = vectorized!(window.isa, s => {
            match engine.laid_out_densities(layout, window.span(lane)) {
                Some(rows) => for (t, row) in rows.enumerate() {
                    for (i, cell) in row.iter().enumerate() {
                        densities[i * pitch + t].set(cell.get(s));
                    }
                },
                None => panels.read(density, densities),
            }
            let across =
                Panels { density: densities, varying: &[], before_move: moved, before_weighing: weighed };
            let (gained, least) = if A::PARTS == 1 && engine.is_held() {
                // A copy of known length stays in registers.
                let (mut carried, mut between) = ([own[0]], [own[0]]);
                let apply = identity(#[inline(always)] |_, from: &[Lanes], to: &mut [Lanes]| {
                    to[0].set(matrix.apply_held::<A, _>(from[0].get(s)));
                    to[0].get(s)
                });
                let vectors = (&mut carried[..], &mut between[..]);
                let found = steps::<A, _, BACKWARD, true>(s, *window, across, vectors, apply);
                (own[0], rest[0]) = (carried[0], between[0]);
                found
            } else {
                let apply = identity(#[inline(always)] |_, from: &[Lanes], to: &mut [Lanes]| {
                    matrix.apply::<A, _>(s, from, to)
                });
                steps::<A, _, BACKWARD, true>(s, *window, across, (own, rest), apply)
            };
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
