//! One step's move: a vector times the transition matrix, in any arithmetic.
//!
//! It costs N^2 multiply-adds for a dense matrix, and one for each move otherwise.

use super::arithmetic::{Arithmetic, Number};
use crate::chain::{Edges, Move};
use crate::simd::*;

/// A transition matrix, arranged for one direction.
pub enum Moves {
    Dense(Dense),
    /// Listed by output, with their numbers in a list by slot.
    Sparse(Edges, Vec<f64>),
    /// Listed by output, with their numbers in a panel by slot.
    Varying(Edges),
}

/// The fewest even tiles, none wider than some limit, that cover a length.
#[derive(Clone, Copy)]
pub struct Tiles {
    count: usize,
    narrow: usize,
    wider: usize,
}

impl Tiles {
    #[inline(always)]
    pub const fn new(len: usize, widest: usize) -> Self {
        let count = len.div_ceil(widest);
        Self { count, narrow: len / count, wider: len % count }
    }

    #[inline(always)]
    pub fn widths(self) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |tile| self.narrow + usize::from(tile < self.wider))
    }

    /// `entry(input, output)`, tile of outputs by tile and then input by input.
    pub fn pack<T>(self, inputs: usize, entry: impl Fn(usize, usize) -> T) -> Vec<T> {
        let mut packed = Vec::with_capacity(inputs * (self.count * self.narrow + self.wider));
        let mut first = 0;
        for width in self.widths() {
            for input in 0..inputs {
                packed.extend((first..first + width).map(|output| entry(input, output)));
            }
            first += width;
        }
        packed
    }
}

/// A matrix of numbers that have one part.
pub struct Dense {
    tiles: Tiles,
    packed: Vec<f64>,
    /// One, where the compiler cannot see that it is.
    unit: f64,
}

impl Dense {
    pub fn new<A: Arithmetic>(n: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let tiles = Self::tiles::<A>(n);
        Self { tiles, packed: tiles.pack(n, entry), unit: 1.0 }
    }

    /// As many outputs as fit in sixteen registers; without a fused step, one more is a spare.
    #[inline(always)]
    const fn tiles<A: Arithmetic>(n: usize) -> Tiles {
        Tiles::new(n, if A::MAXIMISES { 5 } else { 6 })
    }
}

/// A scalar or eight lanes, as a vector.
pub trait Operand {
    fn number<S: Simd>(&self, s: S) -> Number<S>;
}

impl Operand for f64 {
    #[inline(always)]
    fn number<S: Simd>(&self, s: S) -> Number<S> {
        Number::single(splat(s, *self))
    }
}

impl Operand for Lanes {
    #[inline(always)]
    fn number<S: Simd>(&self, s: S) -> Number<S> {
        Number::single(self.get(s))
    }
}

/// Fills the first `WIDTH` outputs from the tile at the head of `packed`, and returns their least.
#[inline(always)]
pub fn tile<A: Arithmetic, S: Simd, Entry: Operand, Input: Operand, const WIDTH: usize>(
    (packed, unit): (&[Entry], V<S>),
    from: &[Input],
    to: &mut [Lanes],
) -> V<S> {
    let (s, rows) = (unit.simd, &packed.as_chunks::<WIDTH>().0[..from.len()]);
    let mut sums = [from[0].number(s); WIDTH];
    for (sum, a) in sums.iter_mut().zip(&rows[0]) {
        *sum = A::mul(*sum, a.number(s));
    }
    for (x, row) in from[1..].iter().zip(&rows[1..]) {
        let x = x.number(s);
        for (sum, a) in sums.iter_mut().zip(row) {
            *sum = A::fused_mul_add(x, a.number(s), *sum, unit);
        }
    }
    let mut least = sums[0].0;
    for (cell, sum) in to[..WIDTH].iter_mut().zip(sums) {
        cell.set(sum.0);
        least = least.min(sum.0);
    }
    least
}

/// `N` is the state count where that is small, which lets the compiler keep the whole vector in
/// registers, and zero otherwise. Returns the least output.
#[inline(always)]
pub fn move_dense<A: Arithmetic, S: Simd, const N: usize>(
    s: S,
    dense: &Dense,
    from: &[Lanes],
    mut to: &mut [Lanes],
) -> V<S> {
    let (mut least, mut matrix) = (splat(s, 1.0), (&dense.packed[..], splat(s, dense.unit)));
    for width in if N == 0 { dense.tiles } else { Dense::tiles::<A>(N) }.widths() {
        least = least.min(match width {
            4 => tile::<A, S, _, _, 4>(matrix, from, to),
            5 => tile::<A, S, _, _, 5>(matrix, from, to),
            6 if A::PLAIN => tile::<A, S, _, _, 6>(matrix, from, to),
            3 => tile::<A, S, _, _, 3>(matrix, from, to),
            2 if N > 0 => tile::<A, S, _, _, 2>(matrix, from, to),
            _ => tile::<A, S, _, _, 1>(matrix, from, to),
        });
        (matrix.0, to) = (&matrix.0[width * from.len()..], &mut to[width..]);
    }
    least
}

/// Moves along lists of edges, whose numbers `number` finds by slot. Returns the least output.
#[inline(always)]
pub fn move_listed<A: Arithmetic, S: Simd, const BACKWARD: bool>(
    s: S,
    (edges, number): (&Edges, impl Fn(usize) -> Number<S> + Copy),
    from: &[Lanes],
    mut to: &mut [Lanes],
) -> V<S> {
    #[inline(always)]
    fn run<A: Arithmetic, S: Simd, const BACKWARD: bool>(
        s: S,
        (moves, each, number): (&[Move], usize, impl Fn(usize) -> Number<S>),
        from: &[Lanes],
        to: &mut [Lanes],
    ) -> V<S> {
        let mut least = splat(s, 1.0);
        for (state, output) in to.chunks_exact_mut(A::PARTS).enumerate() {
            let mut sum = A::zero(s);
            for (k, m) in moves[state * each..][..each].iter().enumerate() {
                let input = if BACKWARD { m.to } else { m.from } as usize;
                let x = A::load(s, from, input, 1, 0);
                let a = number(m.slot as usize);
                sum = if k == 0 { A::mul(x, a) } else { A::mul_add(x, a, sum) };
            }
            A::store(sum, output, 0, 1, 0);
            least = least.min(sum.0);
        }
        least
    }
    let (mut least, mut rest) = (splat(s, 1.0), &edges.moves[..]);
    for &(states, each) in edges.runs() {
        let (moves, outputs);
        (moves, rest) = rest.split_at(states * each);
        (outputs, to) = to.split_at_mut(states * A::PARTS);
        // Known lengths unroll, which halves the cost of banded chains.
        least = least.min(match each {
            0 => {
                for state in 0..states {
                    A::store(A::zero(s), outputs, state, 1, 0);
                }
                A::zero(s).0
            }
            1 => run::<A, S, BACKWARD>(s, (moves, 1, number), from, outputs),
            2 => run::<A, S, BACKWARD>(s, (moves, 2, number), from, outputs),
            3 => run::<A, S, BACKWARD>(s, (moves, 3, number), from, outputs),
            _ => run::<A, S, BACKWARD>(s, (moves, each, number), from, outputs),
        });
    }
    least
}
