//! Runs a job over all chunks, eight to a batch, and again wherever a seam shows a wrong guess.
//!
//! Memory is one batch's panels a thread, and four vectors a chunk.

use super::arithmetic::Arithmetic;
use super::engine::Engine;
use super::plan::{Chunk, Plan};
use super::sweep::Direction::{self, Backward, Forward};
use super::worker::{Worker, copy_lanes, lane_of, set_lane};
use crate::data::{Span, count_rows, lanes_of};
use crate::error::{Error, Result};
use crate::memory;
use crate::simd::{LANES, Lanes};

/// The run-up where none is known to be enough and a guess is needed all the same.
const BLIND_RUN_UP: usize = 64;
/// Bounds the memory of partial totals, and so the threads that one sum can use.
const MOST_TASKS: usize = 128;

/// Work on one batch of chunks. It may be run on a chunk more than once; the last run counts.
pub trait Job<A: Arithmetic>: Sync {
    fn run(&self, worker: &mut Worker<A>, batch: &mut Batch, totals: &mut [f64]) -> Result<()>;

    /// Whether it keeps all of a batch's panels.
    fn keeps(&self) -> bool {
        false
    }
    /// How many sums it adds to.
    fn totals_len(&self) -> usize {
        0
    }
    /// Whether it does nothing but carry a vector through each chunk.
    fn is_linear(&self) -> bool {
        false
    }
}

/// The job that only carries the vector.
pub struct Carry(pub Direction);

impl<A: Arithmetic> Job<A> for Carry {
    fn run(&self, worker: &mut Worker<A>, batch: &mut Batch, _: &mut [f64]) -> Result<()> {
        batch.enter(self.0, worker)?;
        worker.walk(self.0, batch.spans())?;
        batch.leave(self.0, worker);
        Ok(())
    }

    fn is_linear(&self) -> bool {
        true
    }
}

#[derive(Clone)]
pub struct Ends {
    pub entry: Vec<f64>,
    pub exit: Vec<f64>,
}

/// The last walk through a chunk in one direction.
#[derive(Clone)]
pub struct Pass {
    /// The chunk's share of the log-likelihood. NaN until it has been walked.
    pub gain: f64,
    /// Kept only for chunks that have a seam.
    pub ends: Option<Box<Ends>>,
}

pub struct Batch<'a> {
    plan: &'a Plan,
    passes: &'a [Vec<Pass>; 2],
    ids: &'a [usize],
    spans: [Span; LANES],
    found: &'a mut Vec<(Direction, usize, Pass)>,
}

impl Batch<'_> {
    pub fn spans(&self) -> &[Span] {
        &self.spans[..self.ids.len()]
    }

    fn chunk(&self, lane: usize) -> &Chunk {
        &self.plan.chunks[self.ids[lane]]
    }

    fn lanes_where(&self, test: impl Fn(usize) -> bool) -> u8 {
        (0..self.ids.len()).map(|lane| u8::from(test(lane)) << lane).sum()
    }

    /// The lanes in which a walk in `direction` begins its sequence.
    pub fn outer(&self, direction: Direction) -> u8 {
        self.lanes_where(|lane| self.chunk(lane).rows_before(direction) == 0)
    }

    /// Sets the worker's entry: exact at the end of a sequence, as last settled, or from a run-up.
    pub fn enter<A: Arithmetic>(&self, direction: Direction, worker: &mut Worker<A>) -> Result<()> {
        let (engine, side) = (worker.engine, direction as usize);
        let stored = |lane: usize| self.passes[side].get(self.ids[lane])?.ends.as_deref();
        let inner = self.lanes_where(|lane| self.chunk(lane).rows_before(direction) > 0);
        let guessed = inner & self.lanes_where(|lane| stored(lane).is_none());
        worker.entry[side].fill(Lanes::splat(0.0));
        if direction == Forward {
            let sequences = self.spans.map(|span| span.sequence);
            engine.hmm.initial.fill(engine.control.isa, sequences, &mut worker.entry[side]);
        }
        if guessed != 0 {
            let mut run_ups = self.spans.map(|span| span.part(0, 0));
            for lane in lanes_of(guessed) {
                let chunk = self.chunk(lane);
                let len = self.plan.run_up.unwrap_or(BLIND_RUN_UP);
                // A path needs only its next state to be right, which comes sooner than a whole vector.
                let len = if A::MAXIMISES && direction != Forward { len / 2 } else { len };
                run_ups[lane] = chunk.run_up(direction, len);
                // A guess must allow every state, so that it rules out none that the truth allows.
                if run_ups[lane].len < chunk.rows_before(direction) {
                    set_lane(&mut worker.entry[side], lane, std::iter::repeat(0.0));
                }
            }
            worker.walk(direction, &run_ups)?;
            copy_lanes(guessed, &worker.exit, &mut worker.entry[side]);
        }
        for (lane, ends) in lanes_of(inner).filter_map(|lane| Some((lane, stored(lane)?))) {
            set_lane(&mut worker.entry[side], lane, ends.entry.iter().copied());
        }
        Ok(())
    }

    /// Records the worker's entry and exit for the seams.
    pub fn leave<A: Arithmetic>(&mut self, direction: Direction, worker: &Worker<A>) {
        for (lane, &id) in self.ids.iter().enumerate() {
            let chunk = &self.plan.chunks[id];
            let is_last = chunk.rows_before(direction.reverse()) == 0;
            let gain = if is_last { worker.total } else { worker.gain }.0[lane];
            let ends = chunk.is_cut().then(|| {
                let entry = lane_of(&worker.entry[direction as usize], lane);
                Box::new(Ends { entry, exit: lane_of(&worker.exit, lane) })
            });
            if direction == Forward || ends.is_some() {
                self.found.push((direction, id, Pass { gain, ends }));
            }
        }
    }
}

pub struct Solver<'a, A> {
    pub engine: &'a Engine<'a, A>,
    pub plan: Plan,
    pub has_seams: bool,
    /// By direction and chunk.
    pub passes: [Vec<Pass>; 2],
    /// Chunks whose entries have changed since the main job last ran on them.
    pub changed: Vec<bool>,
}

impl<'a, A: Arithmetic> Solver<'a, A> {
    pub fn new(engine: &'a Engine<'a, A>, keeps: bool) -> Result<Self> {
        let plan = Plan::new(engine, keeps)?;
        let (count, has_seams) = (plan.chunks.len(), plan.chunks.iter().any(Chunk::is_cut));
        let unwalked = |count| memory::filled(count, Pass { gain: f64::NAN, ends: None });
        let passes = [unwalked(count)?, unwalked(if has_seams { count } else { 0 })?];
        Ok(Self { engine, plan, has_seams, passes, changed: vec![true; count] })
    }

    /// Runs `job` on every chunk with exact entries in `directions`, and returns its totals.
    pub fn solve(&mut self, job: &dyn Job<A>, directions: &[Direction]) -> Result<Vec<f64>> {
        let order = self.longest_first((0..self.plan.chunks.len()).collect());
        let tasks = self.tasks(job, &order);
        let mut totals = vec![Vec::new(); tasks.len()];
        if self.plan.run_up.is_some() {
            self.run_changed(job, &tasks, &mut totals)?;
            // A wrong guess is nearly always forgotten by the end of its chunk, so one more run mends it.
            for &direction in directions {
                self.adopt(direction, &self.stale_chunks(direction));
            }
            self.run_changed(job, &tasks, &mut totals)?;
        }
        if directions.len() == 2 && self.is_sequential() {
            self.settle_both_ways()?;
        }
        for &direction in directions {
            self.settle(direction, &Carry(direction))?;
            self.require_possible()?;
        }
        self.run_changed(job, &tasks, &mut totals)?;
        self.require_possible()?;
        let add = |mut sum: Vec<f64>, part: Vec<f64>| {
            sum.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
            sum
        };
        Ok(totals.into_iter().reduce(add).unwrap_or_else(|| vec![0.0; job.totals_len()]))
    }

    /// Whether the entries can only be found by walking the chunks in turn, on one thread.
    pub fn is_sequential(&self) -> bool {
        let cut = self
            .plan
            .chunks
            .iter()
            .filter(|chunk| chunk.is_cut() && chunk.rows_before(Forward) == 0);
        let cut = cut.count();
        self.plan.run_up.is_none()
            && cut <= LANES
            && cut * self.engine.n() > self.engine.product_states()
    }

    /// The two walks know nothing of each other, so each can have a thread.
    fn settle_both_ways(&mut self) -> Result<()> {
        let settle = |_: &mut (), side: usize| {
            let (plan, passes, changed) =
                (self.plan.clone(), self.passes.clone(), self.changed.clone());
            let mut own = Self { plan, passes, changed, ..*self };
            let direction = [Forward, Backward][side];
            own.settle(direction, &Carry(direction))?;
            Ok(std::mem::take(&mut own.passes[side]))
        };
        let work = count_rows(self.engine.hmm.sequences) as f64 * self.engine.work_per_row() * 4.0;
        for (side, passes) in
            self.engine.control.map(2, work, || Ok(()), settle)?.into_iter().enumerate()
        {
            self.passes[side] = passes;
        }
        Ok(())
    }

    /// Finds every chunk's gain, and no more.
    pub fn carry_forward(&mut self) -> Result<()> {
        let guessing = self.plan.run_up.is_some();
        let mut chunks: Vec<usize> = (0..self.plan.chunks.len()).collect();
        chunks.retain(|&chunk| guessing || !self.plan.chunks[chunk].is_cut());
        self.run_chunks(&Carry(Forward), chunks)?;
        self.settle(Forward, &Carry(Forward))
    }

    /// The log-likelihood of each sequence, or its best path's score.
    pub fn by_sequence(&self) -> Vec<f64> {
        let mut gains = self.plan.chunks.iter().zip(&self.passes[0]).peekable();
        let sum = |whole: &Span| {
            let own = std::iter::from_fn(|| gains.next_if(|(chunk, _)| chunk.whole == *whole));
            own.fold(0.0, |sum, (_, pass)| sum + pass.gain)
        };
        self.engine.hmm.sequences.iter().map(sum).collect()
    }

    /// Fails with the first row that no path reaches, among the chunks walked so far.
    fn require_possible(&self) -> Result<()> {
        let passes = &self.passes[0];
        let Some(id) = passes.iter().position(|pass| pass.gain == f64::NEG_INFINITY) else {
            return Ok(());
        };
        let (span, mut worker) = (self.plan.chunks[id].span, Worker::new(self.engine, 1)?);
        let entry = match &passes[id].ends {
            Some(ends) => ends.entry.clone(),
            None => self.engine.hmm.initial.logs_for(self.engine.control.isa, span.sequence),
        };
        set_lane(&mut worker.entry[0], 0, entry);
        let (mut possible, mut impossible) = (0, span.len);
        while impossible - possible > 1 {
            let middle = possible.midpoint(impossible);
            worker.walk(Forward, &[span.part(0, middle)])?;
            *if worker.total.0[0].is_finite() { &mut possible } else { &mut impossible } = middle;
        }
        Err(Error::Impossible { row: span.row + possible })
    }

    fn longest_first(&self, mut chunks: Vec<usize>) -> Vec<usize> {
        chunks.sort_by_key(|&chunk| std::cmp::Reverse(self.plan.chunks[chunk].span.len));
        chunks
    }

    /// Runs of whole batches. Each has its own totals, which must be cheap beside its work.
    fn tasks<'c>(&self, job: &dyn Job<A>, chunks: &'c [usize]) -> Vec<&'c [usize]> {
        let affordable = self.work(job, chunks) / (200 * job.totals_len() + 1) as f64;
        let tasks = (affordable as usize).clamp(2, MOST_TASKS) / 2 * 2;
        chunks.chunks(chunks.len().div_ceil(LANES).div_ceil(tasks).max(1) * LANES).collect()
    }

    fn work(&self, job: &dyn Job<A>, chunks: &[usize]) -> f64 {
        let rows: usize = chunks.iter().map(|&chunk| self.plan.chunks[chunk].span.len).sum();
        rows as f64 * self.engine.work_per_row() * if job.keeps() { 3.0 } else { 1.0 }
    }

    fn run_changed(
        &mut self,
        job: &dyn Job<A>,
        tasks: &[&[usize]],
        totals: &mut [Vec<f64>],
    ) -> Result<()> {
        let is_changed = |&chunk: &usize| self.changed[chunk];
        if job.totals_len() == 0 {
            self.run_chunks(job, (0..self.changed.len()).filter(is_changed).collect())?;
        } else {
            // A chunk's share cannot be taken out of its task's totals, so the whole task runs.
            let (due, chunks): (Vec<usize>, Vec<&[usize]>) =
                tasks.iter().enumerate().filter(|(_, task)| task.iter().any(is_changed)).unzip();
            due.into_iter()
                .zip(self.run_tasks(job, &chunks)?)
                .for_each(|(k, sums)| totals[k] = sums);
        }
        self.changed.fill(false);
        Ok(())
    }

    pub fn run_chunks(&mut self, job: &dyn Job<A>, chunks: Vec<usize>) -> Result<()> {
        let chunks = self.longest_first(chunks);
        self.run_tasks(job, &self.tasks(job, &chunks)).map(drop)
    }

    fn run_tasks(&mut self, job: &dyn Job<A>, tasks: &[&[usize]]) -> Result<Vec<Vec<f64>>> {
        let (engine, plan, passes) = (self.engine, &self.plan, &self.passes);
        let Some(longest) = tasks.first().map(|task| plan.chunks[task[0]].span.len) else {
            return Ok(Vec::new());
        };
        // Each end of a span may break a window in two.
        let breaks = tasks.iter().map(|task| task.len()).sum::<usize>().min(LANES) - 1;
        let windows = if job.keeps() { longest.div_ceil(engine.steps) + breaks } else { 1 };
        let run = |worker: &mut Worker<A>, task: usize| {
            let (mut totals, mut found) = (memory::filled(job.totals_len(), 0.0)?, Vec::new());
            for ids in tasks[task].chunks(LANES) {
                let spans =
                    std::array::from_fn(|lane| plan.chunks[ids[lane.min(ids.len() - 1)]].span);
                job.run(
                    worker,
                    &mut Batch { plan, passes, ids, spans, found: &mut found },
                    &mut totals,
                )?;
            }
            Ok((totals, found))
        };
        let work = tasks.iter().map(|task| self.work(job, task)).sum();
        let outcomes =
            engine.control.map(tasks.len(), work, || Worker::new(engine, windows), run)?;
        let record = |(totals, found): (Vec<f64>, Vec<(Direction, usize, Pass)>)| {
            found.into_iter().for_each(|(side, id, pass)| self.passes[side as usize][id] = pass);
            totals
        };
        Ok(outcomes.into_iter().map(record).collect())
    }
}
