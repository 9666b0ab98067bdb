//! A transition matrix arranged for one vector whose states lie across the lanes.

use super::arithmetic::{Arithmetic, Number};
use super::moves::{Operand, Tiles, tile};
use crate::chain::Edges;
use crate::simd::*;

/// Which state each lane of each row holds. Spare lanes repeat the last state.
pub struct Layout {
    pub n: usize,
    pub states: Vec<[u32; LANES]>,
    /// For each state, its row times eight plus its lane.
    pub places: Vec<u32>,
}

impl Layout {
    /// `state(row, lane)` must reach each number below eight times the rows once.
    fn new(n: usize, state: impl Fn(usize, usize) -> usize) -> Self {
        let (rows, mut places) = (n.div_ceil(LANES), vec![0; n]);
        for place in 0..rows * LANES {
            if let Some(own) = places.get_mut(state(place / LANES, place % LANES)) {
                *own = place as u32;
            }
        }
        let row = |row| std::array::from_fn(|lane| state(row, lane).min(n - 1) as u32);
        Self { n, states: (0..rows).map(row).collect(), places }
    }

    /// A vector from a list of scalar numbers, each of so many parts.
    pub fn arrange(&self, parts: usize, numbers: &[f64]) -> Vec<Lanes> {
        let part =
            |states: &[u32; LANES], part| Lanes(states.map(|i| numbers[i as usize * parts + part]));
        self.states.iter().flat_map(|states| (0..parts).map(move |k| part(states, k))).collect()
    }
}

/// Where the eight inputs of one term are.
enum Inputs {
    /// Each in its output's own lane of this row.
    Row(u32),
    Places([u32; LANES]),
}

enum Matrix {
    /// Spare outputs repeat the last. `unit` is one, where the compiler cannot see that it is.
    Dense { tiles: Tiles, packed: Vec<Lanes>, unit: f64 },
    /// Term k of a row is the kth move into each of its states, or zero. Each row has its number
    /// of terms, and a bit for each lane that is not spare.
    Listed { rows: Vec<(u32, u8)>, inputs: Vec<Inputs>, numbers: Vec<Lanes> },
}

pub struct Across {
    pub layout: Layout,
    matrix: Matrix,
}

impl Across {
    /// `entry(input, output)` is a number of one part. Inputs are padded to a row with `zero`.
    pub fn dense(n: usize, zero: f64, entry: impl Fn(usize, usize) -> f64) -> Self {
        let layout = Layout::new(n, |row, lane| row * LANES + lane);
        let tiles = Tiles::new(layout.states.len(), 4);
        let outputs = |input, row: usize| {
            Lanes(
                layout.states[row].map(|j| if input < n { entry(input, j as usize) } else { zero }),
            )
        };
        Self {
            matrix: Matrix::Dense { tiles, packed: tiles.pack(n.max(LANES), outputs), unit: 1.0 },
            layout,
        }
    }

    /// Each lane holds a run of consecutive states, so that in a banded chain nearly every move
    /// stays in its lane. `zero` and `by_slot` are scalars in arithmetic `A`.
    pub fn listed<A: Arithmetic>(
        n: usize,
        edges: &Edges,
        backward: bool,
        zero: &[f64],
        by_slot: &[f64],
    ) -> Self {
        let height = n.div_ceil(LANES);
        let layout = Layout::new(n, |row, lane| lane * height + row);
        let (mut rows, mut inputs, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..height {
            let used = (n - row).div_ceil(height);
            let lists: [&[_]; LANES] =
                std::array::from_fn(
                    |lane| if lane < used { edges.of(lane * height + row) } else { &[] },
                );
            let terms = lists.iter().fold(0, |most, list| list.len().max(most));
            rows.push((terms as u32, ((1u32 << used) - 1) as u8));
            for moves in (0..terms).map(|k| lists.map(|list| list.get(k))) {
                let places = moves.map(|m| {
                    m.map(|m| layout.places[if backward { m.to } else { m.from } as usize])
                });
                let first = places.iter().flatten().next().map_or(0, |place| place / LANES as u32);
                let in_line = (first * LANES as u32..)
                    .zip(places)
                    .all(|(own, place)| place.is_none_or(|p| p == own));
                inputs.push(if in_line {
                    Inputs::Row(first)
                } else {
                    Inputs::Places(places.map(|p| p.unwrap_or(0)))
                });
                numbers.extend((0..A::PARTS).map(|part| {
                    Lanes(moves.map(|m| {
                        m.map_or(zero[part], |m| by_slot[m.slot as usize * A::PARTS + part])
                    }))
                }));
            }
        }
        Self { layout, matrix: Matrix::Listed { rows, inputs, numbers } }
    }

    /// The move of a dense vector of one row. Each step waits for the last, so it is bound by
    /// latency: its inputs come from a register, and its terms add up in four chains.
    #[inline(always)]
    pub fn apply_held<A: Arithmetic, S: Simd>(&self, from: V<S>) -> V<S> {
        let Matrix::Dense { packed, unit, .. } = &self.matrix else { unreachable!("it is dense") };
        let (s, matrix) = (from.simd, &packed[..LANES]);
        let mut sums = [A::zero(s); LANES / 2];
        for (chain, sum) in sums.iter_mut().enumerate() {
            let (first, second) = (2 * chain, 2 * chain + 1);
            let term = A::mul(from[first].number(s), matrix[first].number(s));
            let (x, a) = (from[second].number(s), matrix[second].number(s));
            *sum = A::fused_mul_add(x, a, term, splat(s, *unit));
        }
        A::add(A::add(sums[0], sums[1]), A::add(sums[2], sums[3])).0
    }

    /// One step's move. Returns the least output.
    #[inline(always)]
    pub fn apply<A: Arithmetic, S: Simd>(
        &self,
        s: S,
        from: &[Lanes],
        mut to: &mut [Lanes],
    ) -> V<S> {
        let (mut least, flat) = (splat(s, 1.0), Lanes::flatten(from));
        match &self.matrix {
            Matrix::Dense { tiles, packed, unit } if A::PARTS == 1 => {
                let (from, mut matrix) = (&flat[..self.layout.n], (&packed[..], splat(s, *unit)));
                for width in tiles.widths() {
                    least = least.min(match width {
                        2 => tile::<A, S, _, _, 2>(matrix, from, to),
                        3 => tile::<A, S, _, _, 3>(matrix, from, to),
                        4 => tile::<A, S, _, _, 4>(matrix, from, to),
                        _ => unreachable!("one row is held"),
                    });
                    (matrix.0, to) = (&matrix.0[width * from.len()..], &mut to[width..]);
                }
            }
            Matrix::Dense { .. } => unreachable!("dense moves have one part"),
            Matrix::Listed { rows, inputs, numbers } => {
                let mut terms = inputs.iter().zip(numbers.chunks_exact(A::PARTS));
                for (output, &(count, used)) in to.chunks_exact_mut(A::PARTS).zip(rows) {
                    let mut sum = A::zero(s);
                    for (k, (inputs, number)) in (0..count).zip(&mut terms) {
                        let x = match inputs {
                            Inputs::Row(row) => A::load(s, from, *row as usize, 1, 0),
                            Inputs::Places(places) => gathered::<A, S>(s, flat, places),
                        };
                        let a = A::load(s, number, 0, 1, 0);
                        sum = if k == 0 { A::mul(x, a) } else { A::mul_add(x, a, sum) };
                    }
                    A::store(sum, output, 0, 1, 0);
                    if A::PLAIN {
                        least = Mask::from_bitmask(s, used.into()).select(least.min(sum.0), least);
                    }
                }
            }
        }
        least
    }
}

#[inline(always)]
fn gathered<A: Arithmetic, S: Simd>(s: S, flat: &[f64], places: &[u32; LANES]) -> Number<S> {
    let (mut first, mut last) = ([0.0; LANES], [0.0; LANES]);
    for lane in 0..LANES {
        let place = places[lane] as usize;
        let at = place + place / LANES * LANES * (A::PARTS - 1);
        (last[lane], first[lane]) = (flat[at + LANES * (A::PARTS - 1)], flat[at]);
    }
    Number(V::load_array(s, first), V::load_array(s, last))
}
