//! The recursion. Row t weighs a vector by its densities b, and moves it by its transitions A:
//!
//! - forward: `alpha = p * b`, then `p' = alpha A`;
//! - backward, its adjoint: `beta = A r'`, then `r = beta * b`.

use std::convert::identity;

use super::arithmetic::{Arithmetic, Scaled};
use super::engine::Engine;
use super::moves::{Moves, move_dense, move_listed};
use crate::data::Window;
use crate::error::{Error, Result};
use crate::simd::*;

const STEPS_PER_SHIFT: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    pub fn reverse(self) -> Self {
        if self == Self::Forward { Self::Backward } else { Self::Forward }
    }
}

/// The panels of one window.
pub struct Panels<'a> {
    pub density: &'a [Lanes],
    pub varying: &'a [Lanes],
    /// If not empty, gets the vector that enters each step's move: alpha, or r'.
    pub before_move: &'a mut [Lanes],
    /// If not empty, gets the vector that each step weighs: p, or beta.
    pub before_weighing: &'a mut [Lanes],
}

/// The vector that a sweep carries from window to window.
#[derive(Clone)]
pub struct Walker {
    /// p, or r.
    pub carried: Vec<Lanes>,
    /// The last alpha, or beta.
    pub between: Vec<Lanes>,
    /// What rescaling has divided out.
    pub shift: Lanes,
    pub scratch: Vec<Lanes>,
}

impl Walker {
    pub fn new(rows: usize) -> Self {
        let ones = vec![Lanes::splat(1.0); rows];
        Self { carried: ones.clone(), between: ones, shift: Lanes::splat(0.0), scratch: Vec::new() }
    }
}

#[inline(always)]
fn rescale<A: Arithmetic, S: Simd, const LONE: bool>(s: S, vector: &mut [Lanes]) -> V<S> {
    let mut top = A::zero(s).1;
    for number in vector.chunks_exact(A::PARTS) {
        top = top.max(A::load(s, number, 0, 1, 0).1);
    }
    let shift = A::shift_for(if LONE { splat(s, top.reduce_max()) } else { top });
    for number in vector.chunks_exact_mut(A::PARTS) {
        A::store(A::shifted(A::load(s, number, 0, 1, 0), shift), number, 0, 1, 0);
    }
    shift
}

/// `apply(t, from, to)` makes step t's move and returns its least output. Returns the total shift,
/// and the least output of all. With `LONE`, all lanes are states of one vector.
#[inline(always)]
pub fn steps<A: Arithmetic, S: Simd, const BACKWARD: bool, const LONE: bool>(
    s: S,
    Window { len, pitch, .. }: Window,
    Panels { density, before_move, before_weighing, .. }: Panels,
    (carried, between): (&mut [Lanes], &mut [Lanes]),
    apply: impl Fn(usize, &[Lanes], &mut [Lanes]) -> V<S>,
) -> (V<S>, V<S>) {
    let (mut shift, mut least) = (splat(s, 0.0), splat(s, 1.0));
    let (n, between) = (carried.len() / A::PARTS, &mut between[..carried.len()]);
    A::assert_holds(density, n, pitch, len);
    for kept in [&*before_move, &*before_weighing].into_iter().filter(|kept| !kept.is_empty()) {
        A::assert_holds(kept, n, pitch, len);
    }
    for step in 0..len {
        let t = if BACKWARD { len - 1 - step } else { step };
        if step % STEPS_PER_SHIFT == 0 {
            shift += rescale::<A, S, LONE>(s, carried);
        }
        if BACKWARD {
            least = least.min(apply(t, carried, between));
        }
        let (unweighed, weighed) =
            if BACKWARD { (&*between, &mut *carried) } else { (&*carried, &mut *between) };
        for i in 0..n {
            // SAFETY: the vectors hold `n` numbers, and the panels were checked above.
            unsafe {
                let (x, old) =
                    (A::load_held(s, unweighed, i, 1, 0), A::load_held(s, weighed, i, 1, 0));
                let new = A::mul(x, A::load_held(s, density, i, pitch, t));
                A::store_held(new, weighed, i, 1, 0);
                if !before_move.is_empty() {
                    A::store_held(if BACKWARD { old } else { new }, before_move, i, pitch, t);
                }
                if !before_weighing.is_empty() {
                    A::store_held(x, before_weighing, i, pitch, t);
                }
            }
        }
        if !BACKWARD {
            least = least.min(apply(t, between, carried));
        }
    }
    (shift, if A::PLAIN { least } else { splat(s, 1.0) })
}

/// Takes `walker` through one window.
pub fn sweep<A: Arithmetic, const BACKWARD: bool>(
    engine: &Engine<A>,
    window: &Window,
    panels: Panels,
    walker: &mut Walker,
) -> Result<()> {
    if engine.goes_lone(window.live.count_ones() as usize) {
        return super::lone::sweep::<A, BACKWARD>(engine, window, panels, walker);
    }
    let moves = engine.moves(if BACKWARD { Direction::Backward } else { Direction::Forward });
    let (varying, pitch) = (panels.varying, window.pitch);
    const ZERO: Lanes = Lanes::splat(0.0);
    // A kernel for one kind of move. With `$n` states it works on a copy, held in registers.
    macro_rules! sweep_by {
        ($n:expr, |$s:ident, $t:pat, $from:ident, $to:ident| $apply:expr) => {
            vectorized!(window.isa, $s => {
                let (mut carried, mut between) = ([ZERO; $n], [ZERO; $n]);
                carried.copy_from_slice(&walker.carried[..$n]);
                let vectors = match $n {
                    0 => (&mut walker.carried[..], &mut walker.between[..]),
                    _ => (&mut carried[..], &mut between[..]),
                };
                let (shift, least) = steps::<A, _, BACKWARD, false>(
                    $s, *window, panels, vectors, #[inline(always)] |$t, $from, $to| $apply,
                );
                walker.carried[..$n].copy_from_slice(&carried);
                walker.between[..$n].copy_from_slice(&between);
                walker.shift.set(walker.shift.get($s) + shift);
                least.simd_lt(Scaled::SAFE).to_bitmask() as u8
            })
        };
    }
    macro_rules! dense {
        ($dense:ident, $n:expr) => {
            sweep_by!($n, |s, _, from, to| move_dense::<A, _, $n>(s, $dense, from, to))
        };
    }
    let unsafe_lanes = match moves {
        Moves::Dense(dense) if A::PARTS == 1 => match engine.n() {
            2 => dense!(dense, 2),
            3 => dense!(dense, 3),
            4 => dense!(dense, 4),
            5 => dense!(dense, 5),
            6 => dense!(dense, 6),
            7 => dense!(dense, 7),
            8 => dense!(dense, 8),
            _ => dense!(dense, 0),
        },
        Moves::Dense(_) => unreachable!("dense moves have one part"),
        Moves::Sparse(edges, numbers) => sweep_by!(0, |s, _, from, to| {
            let number = identity(
                #[inline(always)]
                |slot| A::splat(s, numbers, slot),
            );
            move_listed::<A, _, BACKWARD>(s, (edges, number), from, to)
        }),
        Moves::Varying(edges) => sweep_by!(0, |s, t, from, to| {
            let number = identity(
                #[inline(always)]
                |slot| A::load(s, varying, slot, pitch, t),
            );
            move_listed::<A, _, BACKWARD>(s, (edges, number), from, to)
        }),
    };
    if unsafe_lanes & window.live == 0 { Ok(()) } else { Err(Error::OutOfRange) }
}
