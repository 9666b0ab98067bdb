//! The most probable path: the forward sweep in max-plus arithmetic, and a walk back.
//!
//! No pointers are stored. The walk back finds each predecessor from the kept scores, at a cost of N
//! a step beside the sweep's N^2. A chunk's backward entry is the state that follows it.

use super::Own;
use super::arithmetic::MaxPlus;
use super::engine::Engine;
use super::moves::Moves;
use super::solver::{Batch, Job, Solver};
use super::sweep::Direction::{Backward, Forward};
use super::worker::{Keep, View, Worker, only, set_lane};
use crate::chain::TransitionLaw;
use crate::control::Control;
use crate::data::{MAX_STEPS, Output, lanes_of};
use crate::error::Result;
use crate::model::Hmm;
use crate::simd::math::ROUNDER;
use crate::simd::*;

/// The lowest index among those tied for the top score.
pub fn lowest_best(mut scores: impl Iterator<Item = f64> + Clone) -> usize {
    let top = scores.clone().fold(f64::NEG_INFINITY, f64::max);
    scores.position(|score| score >= top - MaxPlus::TIE).unwrap_or(0)
}

/// A state in a lane is held as this number, whose low bits are the state.
fn tag(state: usize) -> f64 {
    ROUNDER + state as f64
}

fn untag(tag: f64) -> usize {
    tag.to_bits() as u32 as usize
}

struct Decode<'a> {
    path: &'a Output<'a, i32>,
    /// For a dense matrix: the log-probabilities into each state, padded to an even count. A last
    /// column of zeros stands for the end of the sequence.
    columns: Vec<f64>,
    /// The log-probabilities out of each state, where they fit in one vector.
    rows: [Lanes; LANES],
}

/// The byte indices that pick, in each lane, the element of a vector that its tag names.
#[inline(always)]
fn bytes_at<S: Simd>(tags: V<S>) -> fearless_simd::u8x64<S> {
    use fearless_simd::u8x64;
    let lowest_bytes = u8x64::from_fn(tags.simd, |byte| byte as u8 & 8);
    let firsts = (tags.to_bits() << 3).swizzle_dyn_within_blocks(lowest_bytes);
    firsts.to_bytes() | u8x64::from_fn(tags.simd, |byte| byte as u8 & 7)
}

/// Walks back through a window under a dense matrix. `scores` is scratch, two states to an element.
#[inline(always)]
fn trace_dense<S: Simd>(
    (n, Decode { columns, rows, .. }): (usize, &Decode),
    (delta, pitch): (&[Lanes], usize),
    mut next: V<S>,
    scores: &mut [[Lanes; 2]],
    states: &mut [Lanes],
) {
    let (s, width) = (next.simd, n.div_ceil(2));
    let (pairs, scores) = (&columns.as_chunks().0[..(n + 1) * width], &mut scores[..width]);
    let (zero, never) = (splat(s, 0.0), splat(s, f64::NEG_INFINITY));
    for (t, state) in states.iter_mut().enumerate().rev() {
        let mut into: [&[transpose::Pair]; LANES] = [&[]; LANES];
        for lane in 0..LANES {
            into[lane] = &pairs[untag(next[lane]).min(n) * width..][..width];
        }
        let mut tops = [never; 2];
        for (k, scores) in scores.iter_mut().enumerate() {
            let mut logs = [zero; 2];
            // A shuffle or masks keep the next state in registers, where a look-up goes through memory.
            if (3..=LANES).contains(&n) && S::f64s::LEN == LANES {
                for (log, row) in logs.iter_mut().zip(&rows[2 * k..]) {
                    *log = keep(next.simd_lt(tag(n)), row.get(s).swizzle_dyn(bytes_at(next)));
                }
            } else if n <= 3 {
                for j in 0..n {
                    for (log, &into_j) in logs.iter_mut().zip(&pairs[j * width + k]) {
                        *log = V::from_bits(
                            log.to_bits() | keep(next.simd_eq(tag(j)), splat(s, into_j)).to_bits(),
                        );
                    }
                }
            } else {
                logs = transpose::from_pairs(s, std::array::from_fn(|lane| &into[lane][k])).into();
            }
            for half in 0..2 {
                let i = 2 * k + half;
                let score = if i < n { logs[half] + delta[i * pitch + t].get(s) } else { never };
                scores[half].set(score);
                tops[half] = if k == 0 { score } else { tops[half].max(score) };
            }
        }
        // Each state that is tied for the top bids less the higher it is, and the rest bid zero.
        let (tied, mut bids) = (tops[0].max(tops[1]) - MaxPlus::TIE, [zero; 2]);
        for (k, scores) in scores[..n / 2].iter().enumerate() {
            for half in 0..2 {
                let bid = splat(s, (n - 1 - 2 * k - half) as i32 as f64);
                let bid = keep(scores[half].get(s).simd_ge(tied), bid);
                bids[half] = if k == 0 { bid } else { bids[half].max(bid) };
            }
        }
        next = tag(n - 1) - bids[0].max(bids[1]);
        state.set(next);
    }
}

impl Decode<'_> {
    /// Fills `states` for the window, given the state that follows it in each lane.
    fn trace(
        &self,
        engine: &Engine<MaxPlus>,
        view: &mut View,
        mut next: Lanes,
        states: &mut [Lanes],
    ) {
        let (n, window) = (engine.n(), view.window);
        let edges = match engine.moves(Forward) {
            Moves::Sparse(edges, _) | Moves::Varying(edges) if self.columns.is_empty() => {
                Some(edges)
            }
            _ => None,
        };
        let Some(edges) = edges else {
            let delta = (&*view.forward, window.pitch);
            view.scratch.resize(view.scratch.len().max(n + 1), Lanes::splat(0.0));
            return vectorized!(window.isa, s => {
                let few = &mut [[Lanes::splat(0.0); 2]; LANES / 2];
                match n {
                    2 => trace_dense((2, self), delta, next.get(s), few, states),
                    3 => trace_dense((3, self), delta, next.get(s), few, states),
                    4 => trace_dense((4, self), delta, next.get(s), few, states),
                    5 => trace_dense((5, self), delta, next.get(s), few, states),
                    6 => trace_dense((6, self), delta, next.get(s), few, states),
                    7 => trace_dense((7, self), delta, next.get(s), few, states),
                    8 => trace_dense((8, self), delta, next.get(s), few, states),
                    _ => trace_dense((n, self), delta, next.get(s), view.scratch.as_chunks_mut().0, states),
                }
            });
        };
        for (t, states) in states.iter_mut().enumerate().rev() {
            for lane in lanes_of(window.live) {
                let at = |panel: &[Lanes], row: u32| panel[row as usize * window.pitch + t].0[lane];
                let log_move = |slot: u32| match view.varying.is_empty() {
                    true => engine.by_slot[slot as usize],
                    false => at(view.varying, slot),
                };
                next.0[lane] = tag(if untag(next.0[lane]) == n {
                    lowest_best((0..n as u32).map(|i| at(view.forward, i)))
                } else {
                    let into = edges.of(untag(next.0[lane]));
                    let scores = into.iter().map(|m| at(view.forward, m.from) + log_move(m.slot));
                    into.get(lowest_best(scores)).map_or(0, |m| m.from as usize)
                });
            }
            *states = next;
        }
    }
}

impl Job<MaxPlus> for Decode<'_> {
    fn keeps(&self) -> bool {
        true
    }

    fn run(&self, worker: &mut Worker<MaxPlus>, batch: &mut Batch, _: &mut [f64]) -> Result<()> {
        let engine = worker.engine;
        batch.enter(Backward, worker)?;
        batch.enter(Forward, worker)?;
        worker.forward(batch.spans(), Keep::All(Own::Included), &mut |_| Ok(()))?;
        batch.leave(Forward, worker);

        let mut following = Lanes::splat(tag(engine.n()));
        for lane in lanes_of(!batch.outer(Backward)).take_while(|&lane| lane < batch.spans().len())
        {
            let both = worker.exit.iter().zip(&worker.entry[Backward as usize]);
            let state = lowest_best(both.map(|(past, future)| past.0[lane] + future.0[lane]));
            following.0[lane] = tag(state);
            set_lane(&mut worker.entry[Backward as usize], lane, only(state));
        }
        let (mut next, mut states) = (following, [Lanes::splat(0.0); MAX_STEPS]);
        worker.revisit(&mut |mut view| {
            let (window, states) = (view.window, &mut states[..view.window.len]);
            lanes_of(window.ending).for_each(|lane| next.0[lane] = following.0[lane]);
            self.trace(engine, &mut view, next, states);
            next = states[0];
            vectorized!(window.isa, s => for lane in lanes_of(window.live) {
                // SAFETY: chunks do not overlap, and each is in one batch at a time.
                let path = unsafe { self.path.rows(window.span(lane), 0) };
                crate::memory::prefetch(path, -1);
                let ((groups, rest), (tag_groups, tag_rest)) = (path.as_chunks_mut::<LANES>(), states.as_chunks::<LANES>());
                let state = |tags: &Lanes| untag(tags.0[lane % LANES]) as i32 + 1;
                for (group, tags) in groups.iter_mut().zip(tag_groups) {
                    *group = std::array::from_fn(|t| state(&tags[t]));
                }
                rest.iter_mut().zip(tag_rest).for_each(|(at, tags)| *at = state(tags));
            });
            Ok(())
        })?;
        for lane in lanes_of(!batch.outer(Forward)) {
            set_lane(&mut worker.exit, lane, only(untag(next.0[lane])));
        }
        batch.leave(Backward, worker);
        Ok(())
    }
}

/// Writes the states, counted from one, and returns each sequence's log-probability with its path.
/// Ties go to the lowest state, from the last step back.
pub fn viterbi(hmm: &Hmm, path: &Output<i32>, control: Control) -> Result<Vec<f64>> {
    let (engine, n) = (Engine::<MaxPlus>::new(hmm, control), hmm.n_states);
    let mut columns = Vec::new();
    // Among a few dozen states, trying them all in eight lanes beats following lists lane by lane.
    if engine.is_dense() || n <= 40 && matches!(hmm.transition.law, TransitionLaw::Dense) {
        columns.resize((n + 1) * n.next_multiple_of(2), 0.0);
        for (padded, column) in
            columns.chunks_mut(n.next_multiple_of(2)).zip(engine.by_slot.chunks(n))
        {
            padded[..n].copy_from_slice(column);
        }
    }
    let entry =
        |i: usize, j: usize| columns.get(j * n.next_multiple_of(2) + i).copied().unwrap_or(0.0);
    let rows = std::array::from_fn(|i| Lanes(std::array::from_fn(|j| entry(i, j))));
    let job = Decode { path, columns, rows };
    let mut solver = Solver::new(&engine, true)?;
    // Without a backward walk, a chain that forgets slowly would be traced again chunk by chunk.
    let both_ways = solver.is_sequential() && !engine.is_one_way();
    solver.solve(&job, if both_ways { &[Forward, Backward] } else { &[Forward] })?;
    solver.settle(Backward, &job)?;
    Ok(solver.by_sequence())
}
