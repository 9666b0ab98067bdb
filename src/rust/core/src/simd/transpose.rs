//! Moves between eight separate runs of numbers and vectors that hold one number of each run.
//!
//! Both ways go two numbers at a time: 128-bit loads and stores do half of the shuffling for free,
//! and the rest stays inside 128-bit blocks, which is cheap on every instruction set.

use fearless_simd::f64x2;

use super::*;

pub type Pair = [f64; 2];

/// Swaps the odd elements of `a` with the even elements of `b`. It is its own inverse.
#[inline(always)]
fn swap_within_pairs<S: Simd>(a: V<S>, b: V<S>) -> (V<S>, V<S>) {
    (
        V::load_array(a.simd, [a[0], b[0], a[2], b[2], a[4], b[4], a[6], b[6]]),
        V::load_array(a.simd, [a[1], b[1], a[3], b[3], a[5], b[5], a[7], b[7]]),
    )
}

#[inline(always)]
fn join<S: Simd>(s: S, a: &Pair, b: &Pair, c: &Pair, d: &Pair) -> V<S> {
    let low = f64x2::load_array_ref(s, a).combine(f64x2::load_array_ref(s, b));
    low.combine(f64x2::load_array_ref(s, c).combine(f64x2::load_array_ref(s, d)))
}

/// The vector of the pairs' first numbers, and that of their second numbers.
#[inline(always)]
pub fn from_pairs<S: Simd>(s: S, p: [&Pair; LANES]) -> (V<S>, V<S>) {
    swap_within_pairs(join(s, p[0], p[2], p[4], p[6]), join(s, p[1], p[3], p[5], p[7]))
}

/// The inverse of [`from_pairs`].
#[inline(always)]
pub fn to_pairs<S: Simd>(first: V<S>, second: V<S>) -> [f64x2<S>; LANES] {
    let (even, odd) = swap_within_pairs(first, second);
    let ((e_low, e_high), (o_low, o_high)) = (even.split(), odd.split());
    let ((p0, p2), (p4, p6)) = (e_low.split(), e_high.split());
    let ((p1, p3), (p5, p7)) = (o_low.split(), o_high.split());
    [p0, p1, p2, p3, p4, p5, p6, p7]
}

/// `cells[t]` gets number t of each run.
#[inline(always)]
pub fn read_runs<S: Simd>(s: S, runs: [&[f64]; LANES], cells: &mut [Lanes]) {
    let len = cells.len();
    let (cell_pairs, rest) = cells.as_chunks_mut::<2>();
    let mut pairs: [&[Pair]; LANES] = [&[]; LANES];
    for lane in 0..LANES {
        pairs[lane] = &runs[lane].as_chunks().0[..cell_pairs.len()];
    }
    for (k, cells) in cell_pairs.iter_mut().enumerate() {
        let (first, second) = from_pairs(s, std::array::from_fn(|lane| &pairs[lane][k]));
        cells[0].set(first);
        cells[1].set(second);
    }
    if let [last] = rest {
        last.0 = runs.map(|run| run[len - 1]);
    }
}

/// Number t of each run gets its lane of `cells[t]`.
#[inline(always)]
pub fn write_runs<S: Simd>(s: S, cells: &[Lanes], runs: [&mut [f64]; LANES]) {
    let (cell_pairs, rest) = cells.as_chunks::<2>();
    let mut runs = runs.map(|run| &mut run[..cells.len()]);
    for (k, cells) in cell_pairs.iter().enumerate() {
        let pairs = to_pairs(cells[0].get(s), cells[1].get(s));
        for lane in 0..LANES {
            pairs[lane].store_array(&mut runs[lane].as_chunks_mut().0[k]);
        }
    }
    if let [last] = rest {
        for (run, value) in runs.iter_mut().zip(last.0) {
            run[cells.len() - 1] = value;
        }
    }
}
