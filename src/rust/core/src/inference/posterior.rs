//! Forward-backward. Posteriors go to a reader window by window, and none is kept.
//!
//! With `Z = sum(alpha * beta)`: `gamma = alpha * beta / Z` and `xi[i, j] = alpha[i] A[i, j] r'[j] / Z`.

use super::arithmetic::{Scaled, Summing};
use super::engine::Engine;
use super::moves::{Moves, Tiles};
use super::solver::{Batch, Job, Solver};
use super::sweep::Direction::{Backward, Forward};
use super::worker::{Keep, View, Worker};
use super::{Own, scaled_or_wide};
use crate::control::Control;
use crate::data::{Output, Window, lanes_of};
use crate::error::{Error, Result};
use crate::model::Hmm;
use crate::simd::*;

/// Takes in the posterior state probabilities.
pub trait Reader: Sync {
    fn totals_len(&self) -> usize;

    /// `states` is zero in idle lanes. `starting` has a bit for each lane in which the window's
    /// first step begins a sequence. Reading a window again, into fresh totals, must do no harm.
    fn read(
        &self,
        window: &Window,
        starting: u8,
        states: &[Lanes],
        totals: &mut [f64],
        scratch: &mut Vec<Lanes>,
    );
}

struct ForwardBackward<'a> {
    reader: &'a dyn Reader,
    own: Own,
    /// If not zero, sequences are weighted and the totals open with the transitions' statistics.
    transition_len: usize,
}

impl<A: Summing> Job<A> for ForwardBackward<'_> {
    fn keeps(&self) -> bool {
        true
    }

    fn totals_len(&self) -> usize {
        self.transition_len + self.reader.totals_len()
    }

    fn run(&self, worker: &mut Worker<A>, batch: &mut Batch, totals: &mut [f64]) -> Result<()> {
        let engine = worker.engine;
        let (counts, totals) = totals.split_at_mut(self.transition_len);
        let (first, last) = (batch.outer(Forward), batch.outer(Backward));
        let mut spare = Vec::new();
        batch.enter(Backward, worker)?;
        batch.enter(Forward, worker)?;
        worker.forward(batch.spans(), Keep::All(self.own), &mut |_| Ok(()))?;
        batch.leave(Forward, worker);
        worker.backward_through_kept(!counts.is_empty(), &mut |mut view| {
            let window = view.window;
            let mut weights = Lanes::splat(0.0);
            for lane in lanes_of(window.live) {
                let weighted = !totals.is_empty();
                weights.0[lane] =
                    if weighted { engine.hmm.weight(window.sequence[lane]) } else { 1.0 };
            }
            normalise::<A>(engine.n(), weights, !counts.is_empty(), &mut view)?;
            if !counts.is_empty() {
                // No move follows the last row of a sequence.
                for lane in lanes_of(window.ending & last) {
                    for i in 0..engine.n() {
                        view.next[i * A::PARTS * window.pitch + window.len - 1].0[lane] = 0.0;
                    }
                }
                count_moves(engine, &mut view, counts, &mut spare);
            }
            let starting = if window.offset == 0 { first } else { 0 };
            self.reader.read(window, starting, view.beta, totals, view.scratch);
            Ok(())
        })?;
        batch.leave(Backward, worker);
        Ok(())
    }
}

/// Turns beta into plain weighted gamma and, for counting moves, alpha into `weight * alpha / Z`.
fn normalise<A: Summing>(n: usize, weights: Lanes, counting: bool, view: &mut View) -> Result<()> {
    #[inline(always)]
    fn kernel<A: Summing, S: Simd>(n: usize, weights: V<S>, counting: bool, view: &mut View) -> u8 {
        let (Window { len, pitch, .. }, s) = (*view.window, weights.simd);
        let (alpha, beta) = (&mut *view.forward, &mut *view.beta);
        A::assert_holds(alpha, n.max(1), pitch, len);
        A::assert_holds(beta, n.max(1), pitch, len);
        let mut least = splat(s, 1.0);
        for t in 0..len {
            // SAFETY: both panels were checked above.
            unsafe {
                let mut z =
                    A::mul(A::load_held(s, alpha, 0, pitch, t), A::load_held(s, beta, 0, pitch, t));
                for i in 1..n {
                    z = A::mul_add(
                        A::load_held(s, alpha, i, pitch, t),
                        A::load_held(s, beta, i, pitch, t),
                        z,
                    );
                }
                least = if A::PLAIN { least.min(z.0) } else { least };
                let scale = A::divide(weights, z);
                for i in 0..n {
                    let share = A::mul(A::load_held(s, alpha, i, pitch, t), scale);
                    if counting {
                        A::store_held(share, alpha, i, pitch, t);
                    }
                    let gamma = A::to_plain(A::mul(share, A::load_held(s, beta, i, pitch, t)));
                    beta.get_unchecked_mut(i * pitch + t).set(gamma);
                }
            }
        }
        least.simd_lt(Scaled::SAFE_PRODUCT).to_bitmask() as u8
    }
    let unsafe_lanes = vectorized!(view.window.isa, s => match n {
        2 if A::PLAIN => kernel::<A, _>(2, weights.get(s), counting, view),
        3 if A::PLAIN => kernel::<A, _>(3, weights.get(s), counting, view),
        4 if A::PLAIN => kernel::<A, _>(4, weights.get(s), counting, view),
        _ => kernel::<A, _>(n, weights.get(s), counting, view),
    });
    if unsafe_lanes & view.window.live == 0 { Ok(()) } else { Err(Error::OutOfRange) }
}

/// Adds the window's xi to the statistics of the transitions.
fn count_moves<A: Summing>(
    engine: &Engine<A>,
    view: &mut View,
    stats: &mut [f64],
    xi: &mut Vec<Lanes>,
) {
    let (window, pitch) = (view.window, view.window.pitch);
    let (alpha, next, varying) = (&*view.forward, &*view.next, &mut *view.varying);
    match engine.moves(Forward) {
        Moves::Dense(..) => count_dense(engine.n(), window, (alpha, next), &engine.by_slot, stats),
        Moves::Sparse(edges, scalars) => vectorized!(window.isa, s => for m in &edges.moves {
            let (a, mut sum) = (A::splat(s, scalars, m.slot as usize), splat(s, 0.0));
            for t in 0..window.len {
                let from = A::mul(A::load(s, alpha, m.from as usize, pitch, t), a);
                sum += A::to_plain(A::mul(from, A::load(s, next, m.to as usize, pitch, t)));
            }
            stats[m.slot as usize] += sum.reduce_sum();
        }),
        Moves::Varying(edges) => {
            let logit = engine.hmm.transition.logit().expect("only a logit varies");
            xi.resize(logit.n_slots() * pitch, Lanes::splat(0.0));
            // Slots ascend, so a plain probability overwrites only numbers already read.
            vectorized!(window.isa, s => for m in &edges.moves {
                for t in 0..window.len {
                    let (slot, a) = (m.slot as usize, A::load(s, varying, m.slot as usize, pitch, t));
                    let from = A::mul(A::load(s, alpha, m.from as usize, pitch, t), a);
                    let to = A::load(s, next, m.to as usize, pitch, t);
                    xi[slot * pitch + t].set(A::to_plain(A::mul(from, to)));
                    varying[slot * pitch + t].set(A::to_plain(a));
                }
            });
            logit.accumulate(window, xi, varying, stats, view.scratch);
        }
    }
}

/// `counts[i, j] += A[i, j] * sum over steps and lanes of left[i] * right[j]`, in register tiles.
fn count_dense(
    n: usize,
    window: &Window,
    (left, right): (&[Lanes], &[Lanes]),
    a: &[f64],
    counts: &mut [f64],
) {
    #[inline(always)]
    fn tile<S: Simd, const I: usize, const J: usize>(
        s: S,
        window: &Window,
        (left, right): (&[Lanes], &[Lanes]),
        mut add: impl FnMut(usize, usize, f64),
    ) {
        let left: [&[Lanes]; I] = std::array::from_fn(|i| window.row_of(left, i));
        let right: [&[Lanes]; J] = std::array::from_fn(|j| window.row_of(right, j));
        let width = S::f64s::LEN;
        let mut sums = [[S::f64s::splat(s, 0.0); J]; I];
        for t in 0..window.len {
            for part in 0..LANES / width {
                for (sums, left) in sums.iter_mut().zip(left) {
                    let x = S::f64s::from_slice(s, &left[t].0[part * width..][..width]);
                    for (sum, right) in sums.iter_mut().zip(right) {
                        let y = S::f64s::from_slice(s, &right[t].0[part * width..][..width]);
                        *sum = x.mul_add(y, *sum);
                    }
                }
            }
        }
        for (i, sums) in sums.into_iter().enumerate() {
            for (j, sum) in sums.into_iter().enumerate() {
                add(i, j, sum.reduce_sum());
            }
        }
    }
    vectorized!(window.isa, s => {
        let mut column = 0;
        for width in Tiles::new(n, 3).widths() {
            let mut row = 0;
            for height in Tiles::new(n, 4).widths() {
                let panels = (&left[row * window.pitch..], &right[column * window.pitch..]);
                let add = |i: usize, j: usize, sum: f64| {
                    let slot = row + i + n * (column + j);
                    counts[slot] += a[slot] * sum;
                };
                match (height, width) {
                    (1, _) => tile::<_, 1, 1>(s, window, panels, add),
                    (2, 2) => tile::<_, 2, 2>(s, window, panels, add),
                    (2, _) => tile::<_, 2, 3>(s, window, panels, add),
                    (3, 2) => tile::<_, 3, 2>(s, window, panels, add),
                    (3, _) => tile::<_, 3, 3>(s, window, panels, add),
                    (_, 2) => tile::<_, 4, 2>(s, window, panels, add),
                    _ => tile::<_, 4, 3>(s, window, panels, add),
                }
                row += height;
            }
            column += width;
        }
    });
}

/// Each sequence's log-likelihood, and the totals.
fn run(hmm: &Hmm, job: &ForwardBackward, control: Control) -> Result<(Vec<f64>, Vec<f64>)> {
    fn run_in<A: Summing>(
        engine: &Engine<A>,
        job: &ForwardBackward,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let mut solver = Solver::new(engine, true)?;
        let totals = solver.solve(job, &[Forward, Backward])?;
        Ok((solver.by_sequence(), totals))
    }
    scaled_or_wide!(A => run_in(&Engine::<A>::new(hmm, control), job))
}

/// Each sequence's log-likelihood, and the transitions' statistics followed by the reader's totals,
/// both under the sequences' weights.
pub fn expect(hmm: &Hmm, reader: &dyn Reader, control: Control) -> Result<(Vec<f64>, Vec<f64>)> {
    let transition_len = hmm.transition.stats_len();
    run(hmm, &ForwardBackward { reader, own: Own::Included, transition_len }, control)
}

impl Reader for Output<'_, f64> {
    fn totals_len(&self) -> usize {
        0
    }

    fn read(&self, window: &Window, _: u8, states: &[Lanes], _: &mut [f64], _: &mut Vec<Lanes>) {
        // SAFETY: chunks do not overlap, and each is in one batch at a time.
        unsafe { self.write(window, states, -1) };
    }
}

/// State probabilities given the whole sequence.
pub fn smooth(hmm: &Hmm, own: Own, output: &Output<f64>, control: Control) -> Result<()> {
    output.touch(control)?;
    run(hmm, &ForwardBackward { reader: output, own, transition_len: 0 }, control).map(drop)
}
