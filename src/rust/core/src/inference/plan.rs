//! Cuts sequences into chunks. The cuts depend on the model and the data, never on the threads.

use super::arithmetic::Arithmetic;
use super::engine::Engine;
use super::seams::distance;
use super::sweep::Direction;
use super::worker::{Worker, bytes_per_step, lane_of, set_lane};
use crate::data::{Span, count_rows};
use crate::error::Result;
use crate::simd::{LANES, Lanes};

/// Shorter sequences gain nothing from being cut.
const SHORTEST_CUT: usize = 400;
/// What one thread keeps of a batch, at most and by preference.
const KEPT_BYTES: usize = 32 << 20;
const CACHED_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
pub struct Chunk {
    pub span: Span,
    /// The sequence that it is part of.
    pub whole: Span,
}

impl Chunk {
    pub fn is_cut(&self) -> bool {
        self.span.len < self.whole.len
    }

    /// Rows of its sequence that a walk in `direction` passes before it.
    pub fn rows_before(&self, direction: Direction) -> usize {
        match direction {
            Direction::Forward => self.span.row - self.whole.row,
            Direction::Backward => self.whole.end() - self.span.end(),
        }
    }

    /// The last `len` of those rows, or all if there are fewer.
    pub fn run_up(&self, direction: Direction, len: usize) -> Span {
        let len = len.min(self.rows_before(direction));
        let row =
            if direction == Direction::Forward { self.span.row - len } else { self.span.end() };
        Span { row, len, ..self.span }
    }
}

#[derive(Clone)]
pub struct Plan {
    /// In the order of the rows.
    pub chunks: Vec<Chunk>,
    /// Rows after which the chain has probably forgotten where it started, if it soon does.
    pub run_up: Option<usize>,
}

impl Plan {
    /// `keeps` says whether a batch's panels are all held at once, which bounds its length.
    pub fn new<A: Arithmetic>(engine: &Engine<A>, keeps: bool) -> Result<Self> {
        let sequences = engine.hmm.sequences;
        let rows = count_rows(sequences);
        let longest = *sequences.iter().max_by_key(|span| span.len).expect("there is a sequence");
        // Seams hold a few vectors a chunk, so at this length they weigh as much as the panels.
        let balanced = longest.len.isqrt() / 2;
        let fitting = |bytes: usize| {
            if keeps { (bytes / bytes_per_step(engine)).max(balanced) } else { rows }
        };
        let most = fitting(KEPT_BYTES).max(engine.steps);
        let whole = fitting(CACHED_BYTES).min(rows / (4 * LANES)).max(SHORTEST_CUT).min(most);
        let (mut len, mut run_up) = (longest.len, None);
        require_memory(engine, 1, 0, 0)?;
        if longest.len > whole {
            engine.control.anticipate(2, rows as f64 * engine.work_per_row());
            if !engine.is_one_way() {
                run_up = forgetting_time(engine, longest)?.filter(|&run_up| run_up <= 4 * most);
            }
            let preferred = (16 * run_up.unwrap_or(0)).max(if keeps { 1024 } else { 4096 });
            let needed = rows.div_ceil(preferred.max(balanced).min(most));
            // Full batches, and an even number of them once the job is worth a second thread.
            let small = needed <= LANES && rows as f64 * engine.work_per_row() < 1e6;
            len = rows.div_ceil(needed.next_multiple_of(if small { LANES } else { 2 * LANES }));
            // Long chunks can afford a margin against the rare seam that forgets slowly.
            run_up = run_up.map(|run_up| run_up.max(len / 24));
        }
        let mut chunks = crate::memory::reserved(rows / len.max(1) + sequences.len())?;
        for &whole in sequences.iter().filter(|whole| whole.len > 0) {
            let even = whole.len.div_ceil(whole.len.div_ceil(len));
            chunks.extend(whole.cut(even).map(|span| Chunk { span, whole }));
        }
        let cut = chunks.iter().filter(|chunk| chunk.is_cut()).count();
        let kept = if keeps { len + LANES * engine.steps } else { 0 };
        require_memory(engine, chunks.len().div_ceil(LANES).max(2 * cut.min(1)), kept, cut)?;
        Ok(Self { chunks, run_up })
    }
}

/// Fails unless there is room for the matrix, for workers that keep `kept` steps each, and for the
/// seams of `cut` chunks. Those are many allocations, any of which would otherwise abort the process.
pub fn require_memory<A: Arithmetic>(
    engine: &Engine<A>,
    workers: usize,
    kept: usize,
    cut: usize,
) -> Result<()> {
    const ONE_THREAD_BELOW: usize = 1 << 20;
    let n = engine.n();
    let panels_and_vectors = engine.vector_rows() * size_of::<Lanes>() * (6 * engine.steps + 8);
    let worker = bytes_per_step(engine) * (kept + 2 * engine.steps) + panels_and_vectors;
    let workers =
        if worker < ONE_THREAD_BELOW { 1 } else { workers.min(engine.control.most_threads()) };
    let matrix = if engine.is_dense() { 32 * n * n } else { 120 * engine.n_moves };
    let seams = cut * n * 8 * if kept > 0 { 8 } else { 4 };
    crate::memory::require_room(matrix + workers * worker + seams)
}

/// Walks two different guesses through each of four places until they nearly agree, and
/// extrapolates to full agreement. A wrong answer costs time, never accuracy.
fn forgetting_time<A: Arithmetic>(engine: &Engine<A>, sequence: Span) -> Result<Option<usize>> {
    const NEARLY: f64 = 1e-5;
    // Among more seams, the slowest to forget is slower.
    let log_fully = -26.0 - 1.5 * (sequence.len as f64).ln();
    let n = engine.n();
    let limit = match n <= LANES {
        true => (sequence.len / 12).min(1024),
        false => (sequence.len / 16).max(100).min(sequence.len / 6).min(8192),
    };
    let mut worker = Worker::new(engine, 1)?;
    for lane in (1..LANES).step_by(2) {
        set_lane(&mut worker.entry[0], lane, (0..n).map(|i| -4.0 * i as f64 / n as f64));
    }
    let (mut walked, mut stride) = (0, 24);
    while walked + stride <= limit {
        let place = |lane: usize| sequence.part(lane / 2 * (sequence.len / 4) + walked, stride);
        worker.walk(Direction::Forward, &std::array::from_fn::<_, LANES, _>(place))?;
        walked += stride;
        let exit = |lane| lane_of(&worker.exit, lane);
        let apart = (0..LANES / 2).map(|k| distance::<A>(&exit(2 * k), &exit(2 * k + 1)));
        let apart = apart.fold(0.0, f64::max);
        if apart < NEARLY {
            let factor = (log_fully / apart.ln()).max(if A::MAXIMISES { 2.5 } else { 1.25 });
            return Ok(Some((walked as f64 * factor) as usize));
        }
        worker.entry[0].clone_from(&worker.exit);
        stride = (walked / 3).max(12);
    }
    Ok(None)
}
