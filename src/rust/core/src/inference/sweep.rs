//! The recursion. Row t weighs a vector by its densities b, and moves it by its transitions A:
//!
//! - forward: `alpha = p * b`, then `p' = alpha A`;
//! - backward, its adjoint: `beta = A r'`, then `r = beta * b`.
//!
//! A step costs N^2 multiply-adds for a dense matrix, and one for each move otherwise.

use super::arithmetic::{Arithmetic, Scaled};
use crate::chain::Edges;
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

/// A transition matrix, arranged for one direction.
pub enum Moves {
    /// The widths of its tiles of outputs, and its numbers tile by tile and then input by input.
    Dense(Vec<usize>, Vec<f64>),
    /// Listed by output, with their numbers in a list by slot.
    Sparse(Edges, Vec<f64>),
    /// Listed by output, with their numbers in a panel by slot.
    Varying(Edges),
}

/// The widths of the fewest even tiles, none wider than `widest`, that cover `n`.
#[inline(always)]
pub fn tiles(n: usize, widest: usize) -> impl Iterator<Item = usize> {
    let count = n.div_ceil(widest);
    let (narrow, wider) = (n / count, n % count);
    (0..count).map(move |tile| narrow + usize::from(tile < wider))
}

impl Moves {
    /// `entry(input, output)` is a number of one part.
    pub fn dense<A: Arithmetic>(n: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        // As many outputs as fit in sixteen registers; without a fused step, one more is a spare.
        let widths: Vec<usize> = tiles(n, if A::MAXIMISES { 5 } else { 6 }).collect();
        let (mut packed, mut first) = (Vec::with_capacity(n * n), 0);
        for width in &widths {
            for input in 0..n {
                packed.extend((first..first + width).map(|output| entry(input, output)));
            }
            first += width;
        }
        Self::Dense(widths, packed)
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
}

/// Fills the first `WIDTH` outputs, and returns the least of them.
#[inline(always)]
fn dense_tile<A: Arithmetic, S: Simd, const WIDTH: usize>(
    s: S,
    packed: &[f64],
    from: &[Lanes],
    to: &mut [Lanes],
) -> V<S> {
    let rows = &packed.as_chunks::<WIDTH>().0[..from.len()];
    let mut sums = [A::load(s, from, 0, 1, 0); WIDTH];
    for (k, sum) in sums.iter_mut().enumerate() {
        *sum = A::mul(*sum, A::splat(s, &rows[0], k));
    }
    for (x, row) in from[1..].iter().zip(&rows[1..]) {
        let x = A::load(s, std::slice::from_ref(x), 0, 1, 0);
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = A::mul_add(x, A::splat(s, row, k), *sum);
        }
    }
    let mut least = sums[0].0;
    for (cell, sum) in to[..WIDTH].iter_mut().zip(sums) {
        cell.set(sum.0);
        least = least.min(sum.0);
    }
    least
}

/// One step's move. `N` is the state count where that is small and the matrix dense, which lets the
/// compiler keep the whole vector in registers, and zero otherwise. Returns the least output.
#[inline(always)]
fn apply_moves<A: Arithmetic, S: Simd, const N: usize, const BACKWARD: bool>(
    s: S,
    moves: &Moves,
    (varying, pitch, t): (&[Lanes], usize, usize),
    from: &[Lanes],
    mut to: &mut [Lanes],
) -> V<S> {
    let mut least = splat(s, 1.0);
    let (edges, scalars) = match moves {
        Moves::Dense(_, packed) if N > 0 => return dense_tile::<A, S, N>(s, packed, from, to),
        Moves::Dense(widths, packed) if A::PARTS == 1 => {
            let mut packed = &packed[..];
            for &width in widths {
                least = least.min(match width {
                    4 => dense_tile::<A, S, 4>(s, packed, from, to),
                    5 => dense_tile::<A, S, 5>(s, packed, from, to),
                    6 if A::PLAIN => dense_tile::<A, S, 6>(s, packed, from, to),
                    3 => dense_tile::<A, S, 3>(s, packed, from, to),
                    _ => dense_tile::<A, S, 1>(s, packed, from, to),
                });
                (packed, to) = (&packed[width * from.len()..], &mut to[width..]);
            }
            return least;
        }
        Moves::Sparse(edges, scalars) if N == 0 => (edges, &scalars[..]),
        Moves::Varying(edges) if N == 0 => (edges, &[][..]),
        _ => unreachable!("dense moves have one part, and only they have a fixed size"),
    };
    for (output, moves) in to.chunks_exact_mut(A::PARTS).zip(edges.lists()) {
        let mut sum = A::zero(s);
        for (k, m) in moves.iter().enumerate() {
            let x = A::load(s, from, if BACKWARD { m.to } else { m.from } as usize, 1, 0);
            let a = match scalars.is_empty() {
                true => A::load(s, varying, m.slot as usize, pitch, t),
                false => A::splat(s, scalars, m.slot as usize),
            };
            sum = if k == 0 { A::mul(x, a) } else { A::mul_add(x, a, sum) };
        }
        A::store(sum, output, 0, 1, 0);
        least = least.min(sum.0);
    }
    least
}

#[inline(always)]
fn rescale<A: Arithmetic, S: Simd>(s: S, vector: &mut [Lanes]) -> V<S> {
    let mut top = A::zero(s).1;
    for number in vector.chunks_exact(A::PARTS) {
        top = top.max(A::load(s, number, 0, 1, 0).1);
    }
    let shift = A::shift_for(top);
    for number in vector.chunks_exact_mut(A::PARTS) {
        A::store(A::shifted(A::load(s, number, 0, 1, 0), shift), number, 0, 1, 0);
    }
    shift
}

/// Returns the total shift, and the least component that any move gave.
#[inline(always)]
fn steps<A: Arithmetic, S: Simd, const N: usize, const BACKWARD: bool>(
    s: S,
    moves: &Moves,
    Window { len, pitch, .. }: Window,
    Panels { density, varying, before_move, before_weighing }: Panels,
    carried: &mut [Lanes],
    between: &mut [Lanes],
) -> (V<S>, V<S>) {
    let (mut shift, mut least) = (splat(s, 0.0), splat(s, 1.0));
    let between = &mut between[..carried.len()];
    for step in 0..len {
        let t = if BACKWARD { len - 1 - step } else { step };
        if step % STEPS_PER_SHIFT == 0 {
            shift += rescale::<A, S>(s, carried);
        }
        if BACKWARD {
            least = least.min(apply_moves::<A, S, N, BACKWARD>(
                s,
                moves,
                (varying, pitch, t),
                carried,
                between,
            ));
        }
        let (unweighed, weighed) =
            if BACKWARD { (&*between, &mut *carried) } else { (&*carried, &mut *between) };
        for (i, (x, weighed)) in
            unweighed.chunks_exact(A::PARTS).zip(weighed.chunks_exact_mut(A::PARTS)).enumerate()
        {
            let (x, old) = (A::load(s, x, 0, 1, 0), A::load(s, weighed, 0, 1, 0));
            let new = A::mul(x, A::load(s, density, i, pitch, t));
            A::store(new, weighed, 0, 1, 0);
            if !before_move.is_empty() {
                A::store(if BACKWARD { old } else { new }, before_move, i, pitch, t);
            }
            if !before_weighing.is_empty() {
                A::store(x, before_weighing, i, pitch, t);
            }
        }
        if !BACKWARD {
            least = least.min(apply_moves::<A, S, N, BACKWARD>(
                s,
                moves,
                (varying, pitch, t),
                between,
                carried,
            ));
        }
    }
    (shift, if A::PLAIN { least } else { splat(s, 1.0) })
}

fn sweep_sized<A: Arithmetic, const N: usize, const BACKWARD: bool>(
    moves: &Moves,
    window: &Window,
    panels: Panels,
    walker: &mut Walker,
) -> Result<()> {
    let unsafe_lanes = vectorized!(window.isa, s => {
        let (shift, least) = if N == 0 {
            steps::<A, _, N, BACKWARD>(s, moves, *window, panels, &mut walker.carried, &mut walker.between)
        } else {
            let (mut carried, mut between) = ([Lanes::splat(0.0); N], [Lanes::splat(0.0); N]);
            carried.copy_from_slice(&walker.carried);
            let outcome = steps::<A, _, N, BACKWARD>(s, moves, *window, panels, &mut carried, &mut between);
            walker.carried.copy_from_slice(&carried);
            walker.between.copy_from_slice(&between);
            outcome
        };
        walker.shift.set(walker.shift.get(s) + shift);
        least.simd_lt(Scaled::SAFE).to_bitmask() as u8
    });
    if unsafe_lanes & window.live == 0 { Ok(()) } else { Err(Error::OutOfRange) }
}

/// Takes `walker` through one window.
pub fn sweep<A: Arithmetic, const BACKWARD: bool>(
    moves: &Moves,
    window: &Window,
    panels: Panels,
    walker: &mut Walker,
) -> Result<()> {
    let sized = match (moves, walker.carried.len()) {
        (Moves::Dense(..), 2) if A::PARTS == 1 => sweep_sized::<A, 2, BACKWARD>,
        (Moves::Dense(..), 3) if A::PARTS == 1 => sweep_sized::<A, 3, BACKWARD>,
        (Moves::Dense(..), 4) if A::PARTS == 1 => sweep_sized::<A, 4, BACKWARD>,
        _ => sweep_sized::<A, 0, BACKWARD>,
    };
    sized(moves, window, panels, walker)
}
