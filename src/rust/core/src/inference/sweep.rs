//! The recursion. Row t weighs a vector by its densities b, and moves it by its transitions A:
//!
//! - forward: `alpha = p * b`, then `p' = alpha A`;
//! - backward, its adjoint: `beta = A r'`, then `r = beta * b`.
//!
//! A step costs N^2 multiply-adds for a dense matrix, and one for each move otherwise.

use super::arithmetic::{Arithmetic, Number, Scaled};
use crate::chain::Edges;
use crate::data::Window;
use crate::error::{Error, Result};
use crate::simd::*;

const STEPS_PER_SHIFT: usize = 16;
/// Outputs that a dense product keeps in registers at once.
const WIDEST_TILE: usize = 6;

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
    /// Tile by tile of outputs, and within a tile input by input.
    Dense(Vec<f64>),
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
    pub fn dense(n: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let (mut packed, mut first) = (Vec::with_capacity(n * n), 0);
        for width in tiles(n, WIDEST_TILE) {
            for input in 0..n {
                packed.extend((first..first + width).map(|output| entry(input, output)));
            }
            first += width;
        }
        Self::Dense(packed)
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

#[inline(always)]
fn dense_tile<A: Arithmetic, S: Simd, const WIDTH: usize>(
    s: S,
    packed: &[f64],
    from: &[Lanes],
    to: &mut [Lanes],
) {
    let rows = &packed.as_chunks::<WIDTH>().0[..from.len()];
    let mut sums = [A::load(s, from, 0, 1, 0); WIDTH];
    for (k, sum) in sums.iter_mut().enumerate() {
        *sum = A::mul(*sum, A::splat(s, &rows[0], k));
    }
    for (input, row) in rows.iter().enumerate().skip(1) {
        let x = A::load(s, from, input, 1, 0);
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = A::mul_add(x, A::splat(s, row, k), *sum);
        }
    }
    for (k, sum) in sums.into_iter().enumerate() {
        A::store(sum, to, k, 1, 0);
    }
}

/// One sweep's constants. `N` is the state count where that is small and the matrix dense, which
/// lets the compiler keep the whole vector in registers, and zero otherwise.
struct Kernel<'a, const N: usize, const BACKWARD: bool> {
    n: usize,
    moves: &'a Moves,
    varying: &'a [Lanes],
    pitch: usize,
}

impl<const N: usize, const BACKWARD: bool> Kernel<'_, N, BACKWARD> {
    #[inline(always)]
    fn n(&self) -> usize {
        if N == 0 { self.n } else { N }
    }

    #[inline(always)]
    fn apply_moves<A: Arithmetic, S: Simd>(
        &self,
        s: S,
        t: usize,
        from: &[Lanes],
        to: &mut [Lanes],
    ) {
        let n = self.n();
        let (edges, scalars) = match self.moves {
            Moves::Dense(packed) if N > 0 => return dense_tile::<A, S, N>(s, packed, from, to),
            Moves::Dense(packed) if A::PARTS == 1 => {
                let mut first = 0;
                for width in tiles(n, WIDEST_TILE) {
                    let (packed, to) = (&packed[first * n..], &mut to[first..]);
                    match width {
                        1 => dense_tile::<A, S, 1>(s, packed, from, to),
                        3 => dense_tile::<A, S, 3>(s, packed, from, to),
                        4 => dense_tile::<A, S, 4>(s, packed, from, to),
                        5 => dense_tile::<A, S, 5>(s, packed, from, to),
                        _ => dense_tile::<A, S, WIDEST_TILE>(s, packed, from, to),
                    }
                    first += width;
                }
                return;
            }
            Moves::Sparse(edges, scalars) if N == 0 => (edges, Some(scalars)),
            Moves::Varying(edges) if N == 0 => (edges, None),
            _ => unreachable!("dense moves have one part, and only they have a fixed size"),
        };
        for output in 0..n {
            let mut sum = A::zero(s);
            for (k, m) in edges.of(output).iter().enumerate() {
                let x = A::load(s, from, if BACKWARD { m.to } else { m.from } as usize, 1, 0);
                let a = match scalars {
                    Some(scalars) => A::splat(s, scalars, m.slot as usize),
                    None => A::load(s, self.varying, m.slot as usize, self.pitch, t),
                };
                sum = if k == 0 { A::mul(x, a) } else { A::mul_add(x, a, sum) };
            }
            A::store(sum, to, output, 1, 0);
        }
    }

    #[inline(always)]
    fn rescale<A: Arithmetic, S: Simd>(&self, s: S, vector: &mut [Lanes]) -> V<S> {
        let mut top = A::zero(s).1;
        for i in 0..self.n() {
            top = top.max(A::load(s, vector, i, 1, 0).1);
        }
        let shift = A::shift_for(top);
        for i in 0..self.n() {
            A::store(A::shifted(A::load(s, vector, i, 1, 0), shift), vector, i, 1, 0);
        }
        shift
    }

    #[inline(always)]
    fn record<A: Arithmetic, S: Simd>(
        &self,
        s: S,
        t: usize,
        vector: &[Lanes],
        panel: &mut [Lanes],
    ) {
        if !panel.is_empty() {
            for i in 0..self.n() {
                A::store(A::load(s, vector, i, 1, 0), panel, i, self.pitch, t);
            }
        }
    }

    /// Returns the total shift, and the least component that any move gave.
    #[inline(always)]
    fn run<A: Arithmetic, S: Simd>(
        &self,
        s: S,
        len: usize,
        panels: Panels,
        carried: &mut [Lanes],
        between: &mut [Lanes],
    ) -> (V<S>, V<S>) {
        let (mut shift, mut least) = (splat(s, 0.0), splat(s, 1.0));
        for step in 0..len {
            let t = if BACKWARD { len - 1 - step } else { step };
            if step % STEPS_PER_SHIFT == 0 {
                shift += self.rescale::<A, S>(s, carried);
            }
            if BACKWARD {
                self.record::<A, S>(s, t, carried, panels.before_move);
                self.apply_moves::<A, S>(s, t, carried, between);
            }
            let (unweighed, weighed) =
                if BACKWARD { (&*between, &mut *carried) } else { (&*carried, &mut *between) };
            self.record::<A, S>(s, t, unweighed, panels.before_weighing);
            for i in 0..self.n() {
                let b: Number<S> = A::load(s, panels.density, i, self.pitch, t);
                A::store(A::mul(A::load(s, unweighed, i, 1, 0), b), weighed, i, 1, 0);
            }
            if !BACKWARD {
                self.record::<A, S>(s, t, between, panels.before_move);
                self.apply_moves::<A, S>(s, t, between, carried);
            }
            if A::PLAIN {
                for cell in if BACKWARD { &*between } else { &*carried } {
                    least = least.min(cell.get(s));
                }
            }
        }
        (shift, least)
    }
}

fn sweep_sized<A: Arithmetic, const N: usize, const BACKWARD: bool>(
    moves: &Moves,
    window: &Window,
    panels: Panels,
    walker: &mut Walker,
) -> Result<()> {
    let n = walker.carried.len() / A::PARTS;
    let kernel = Kernel::<N, BACKWARD> { n, moves, varying: panels.varying, pitch: window.pitch };
    let unsafe_lanes = vectorized!(window.isa, s => {
        let (shift, least) = if N == 0 {
            kernel.run::<A, _>(s, window.len, panels, &mut walker.carried, &mut walker.between)
        } else {
            let (mut carried, mut between) = ([Lanes::splat(0.0); N], [Lanes::splat(0.0); N]);
            carried.copy_from_slice(&walker.carried);
            let outcome = kernel.run::<A, _>(s, window.len, panels, &mut carried, &mut between);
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
        (Moves::Dense(_), 2) if A::PARTS == 1 => sweep_sized::<A, 2, BACKWARD>,
        (Moves::Dense(_), 3) if A::PARTS == 1 => sweep_sized::<A, 3, BACKWARD>,
        (Moves::Dense(_), 4) if A::PARTS == 1 => sweep_sized::<A, 4, BACKWARD>,
        _ => sweep_sized::<A, 0, BACKWARD>,
    };
    sized(moves, window, panels, walker)
}
