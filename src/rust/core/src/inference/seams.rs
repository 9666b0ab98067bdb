//! Makes the vector that enters each chunk equal to the one that leaves its neighbour.
//!
//! A chunk first starts from a guess. Where the two vectors agree, component by component in
//! relative terms, the guess was as good as the truth: a positive linear map cannot widen that error.
//! Where they do not, the chunk is walked again from its neighbour's vector.

use super::arithmetic::{Arithmetic, Scaled};
use super::solver::{Ends, Job, Pass, Solver};
use super::sweep::Direction;
use super::worker::{Worker, lane_of, only, set_lane};
use crate::data::Span;
use crate::error::Result;
use crate::simd::LANES;

const SEAM_TOLERANCE: f64 = 1e-12;

/// The largest gap between two vectors of logs, beyond their own rounding.
pub fn distance<A: Arithmetic>(a: &[f64], b: &[f64]) -> f64 {
    let floor = if A::PLAIN { Scaled::LOG_FLOOR } else { f64::MIN };
    let gap = |(a, b): (&f64, &f64)| {
        let (a, b) = (a.max(floor), b.max(floor));
        (a - b).abs() + 4.0 * f64::EPSILON * a.max(b)
    };
    a.iter().zip(b).map(gap).fold(0.0, f64::max)
}

/// The sum of these logs in arithmetic `A`, as a log.
fn log_sum<A: Arithmetic>(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    if A::MAXIMISES || top == f64::NEG_INFINITY {
        return top;
    }
    top + logs.map(|log| (log - top).exp()).sum::<f64>().ln()
}

impl<A: Arithmetic> Solver<'_, A> {
    /// The chunk that a walk in `direction` comes from.
    fn previous(&self, direction: Direction, chunk: usize) -> Option<usize> {
        let step = if direction == Direction::Forward { -1 } else { 1 };
        (self.plan.chunks[chunk].rows_before(direction) > 0)
            .then(|| chunk.wrapping_add_signed(step))
    }

    /// `chunk` and those that follow it in its sequence.
    fn onward(&self, direction: Direction, chunk: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(chunk), move |&k| self.previous(direction.reverse(), k))
    }

    fn ends(&self, direction: Direction, chunk: usize) -> Option<&Ends> {
        self.passes[direction as usize][chunk].ends.as_deref()
    }

    fn is_stale(&self, direction: Direction, chunk: usize) -> bool {
        let Some(own) = self.ends(direction, chunk) else {
            return self.plan.chunks[chunk].is_cut();
        };
        let previous = self.previous(direction, chunk).and_then(|k| self.ends(direction, k));
        previous.is_some_and(|previous| distance::<A>(&previous.exit, &own.entry) > SEAM_TOLERANCE)
    }

    /// Makes each of `chunks` start from the vector that now leaves its neighbour.
    pub fn adopt(&mut self, direction: Direction, chunks: &[usize]) {
        for &chunk in chunks {
            let previous = self.previous(direction, chunk).and_then(|k| self.ends(direction, k));
            if let Some(entry) = previous.map(|previous| previous.exit.clone()) {
                let exit = self.ends(direction, chunk).map_or(Vec::new(), |own| own.exit.clone());
                self.passes[direction as usize][chunk].ends = Some(Box::new(Ends { entry, exit }));
            }
            self.changed[chunk] = true;
        }
    }

    pub fn stale_chunks(&self, direction: Direction) -> Vec<usize> {
        let chunks = if self.has_seams { self.plan.chunks.len() } else { 0 };
        (0..chunks).filter(|&chunk| self.is_stale(direction, chunk)).collect()
    }

    fn redo(&mut self, direction: Direction, job: &dyn Job<A>, chunks: &[usize]) -> Result<()> {
        self.adopt(direction, chunks);
        self.run_chunks(job, chunks.to_vec())
    }

    /// Repeats `job` until every seam in `direction` agrees.
    pub fn settle(&mut self, direction: Direction, job: &dyn Job<A>) -> Result<()> {
        let mut before = usize::MAX;
        let stale = loop {
            let stale = self.stale_chunks(direction);
            // All at once while that pays: each round adds a chunk's length to every run-up.
            let all_run = stale.iter().all(|&chunk| self.ends(direction, chunk).is_some());
            if stale.is_empty() || !all_run || stale.len() > before / 4 * 3 {
                break stale;
            }
            self.redo(direction, job, &stale)?;
            before = stale.len();
        };
        // Otherwise in order: the first stale chunk of a sequence follows an exact one.
        let mut fronts = stale.clone();
        if direction == Direction::Backward {
            fronts.reverse();
        }
        fronts.dedup_by_key(|&mut chunk| self.plan.chunks[chunk].whole);
        let widespread = stale.len() * 8 > self.plan.chunks.len();
        if job.is_linear()
            && widespread
            && fronts.len() * self.engine.n() <= self.engine.product_states()
        {
            return fronts.into_iter().try_for_each(|front| self.carry_products(direction, front));
        }
        while !fronts.is_empty() {
            self.redo(direction, job, &fronts)?;
            let next = |&front: &usize| {
                self.onward(direction, front).find(|&k| self.is_stale(direction, k))
            };
            fronts = fronts.iter().filter_map(next).collect();
        }
        Ok(())
    }

    /// For a chain that never forgets: walks every chunk from `front` on from each single state, in
    /// parallel, and then chains those N x N products together.
    fn carry_products(&mut self, direction: Direction, front: usize) -> Result<()> {
        let (engine, n) = (self.engine, self.engine.n());
        let chunks: Vec<usize> = self.onward(direction, front).collect();
        let spans: Vec<Span> =
            chunks.iter().flat_map(|&k| vec![self.plan.chunks[k].span; n]).collect();
        let walk = |worker: &mut Worker<A>, batch: usize| {
            let spans = spans.chunks(LANES).nth(batch).expect("a batch has spans");
            for lane in 0..LANES {
                set_lane(
                    &mut worker.entry[direction as usize],
                    lane,
                    only((batch * LANES + lane) % n),
                );
            }
            worker.walk(direction, spans)?;
            let row =
                |lane| (lane_of(&worker.exit, lane), worker.gain.0[lane], worker.total.0[lane]);
            Ok((0..spans.len()).map(row).collect::<Vec<_>>())
        };
        let work = crate::data::count_rows(&spans) as f64 * engine.work_per_row();
        let rows = engine.control.map(
            spans.len().div_ceil(LANES),
            work,
            || Worker::new(engine, 1),
            walk,
        )?;
        let rows: Vec<_> = rows.into_iter().flatten().collect();

        let previous = self.previous(direction, front).and_then(|k| self.ends(direction, k));
        let mut entry = match (previous, direction) {
            (Some(previous), _) => previous.exit.clone(),
            (None, Direction::Backward) => vec![0.0; n],
            (None, _) => engine.hmm.initial.logs_for(engine.control.isa, spans[0].sequence),
        };
        for (&chunk, rows) in chunks.iter().zip(rows.chunks(n)) {
            let weighted = || entry.iter().zip(rows);
            let total = log_sum::<A>(weighted().map(|(log, (_, _, total))| log + total));
            // Gains are large and close together, so their top comes off before anything is added.
            let base = weighted().map(|(log, row)| log + row.1).fold(f64::MIN, f64::max);
            let reach =
                |j| log_sum::<A>(weighted().map(move |(log, row)| row.1 - base + log + row.0[j]));
            let mut exit: Vec<f64> = (0..n).map(reach).collect();
            let top = exit.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            exit.iter_mut().for_each(|log| *log -= top.max(f64::MIN));
            let is_last = self.plan.chunks[chunk].rows_before(direction.reverse()) == 0;
            let ends = Ends { entry: std::mem::replace(&mut entry, exit.clone()), exit };
            self.passes[direction as usize][chunk] =
                Pass { gain: if is_last { total } else { base + top }, ends: Some(Box::new(ends)) };
            self.changed[chunk] = true;
        }
        Ok(())
    }
}
