//! What the forward recursion gives alone: likelihoods and filtered probabilities.

use super::arithmetic::{Arithmetic, Summing, Wide};
use super::engine::Engine;
use super::solver::{Batch, Carry, Job, Solver};
use super::sweep::Direction::Forward;
use super::worker::{Keep, View, Worker, lane_of};
use super::{Own, scaled_or_wide};
use crate::control::Control;
use crate::data::Output;
use crate::error::Result;
use crate::model::Hmm;
use crate::simd::*;

/// One for each sequence, unweighted. An impossible sequence gets minus infinity.
pub fn log_likelihoods(hmm: &Hmm, control: Control) -> Result<Vec<f64>> {
    fn run<A: Arithmetic>(engine: &Engine<A>) -> Result<Vec<f64>> {
        let mut solver = Solver::new(engine, false)?;
        solver.carry_forward()?;
        Ok(solver.by_sequence())
    }
    scaled_or_wide!(A => run(&Engine::<A>::new(hmm, control)))
}

struct Filter<'a> {
    own: Own,
    log: bool,
    output: &'a Output<'a, f64>,
}

impl<A: Summing> Job<A> for Filter<'_> {
    fn run(&self, worker: &mut Worker<A>, batch: &mut Batch, _: &mut [f64]) -> Result<()> {
        let n = worker.engine.n();
        batch.enter(Forward, worker)?;
        worker.forward(batch.spans(), Keep::Window(self.own), &mut |View { window, forward, .. }| {
            let pitch = window.pitch;
            vectorized!(window.isa, s => for t in 0..window.len {
                let mut sum = A::load(s, forward, 0, pitch, t);
                for i in 1..n {
                    sum = A::add(sum, A::load(s, forward, i, pitch, t));
                }
                let scale = A::divide(splat(s, 1.0), sum);
                for i in 0..n {
                    let share = A::mul(A::load(s, forward, i, pitch, t), scale);
                    let log = !A::PLAIN && self.log;
                    forward[i * pitch + t].set(if log { A::to_log(share) } else { A::to_plain(share) });
                }
            });
            // SAFETY: chunks do not overlap, and each is in one batch at a time.
            unsafe { self.output.write(window, forward, 1) };
            Ok(())
        })?;
        batch.leave(Forward, worker);
        Ok(())
    }
}

fn run_filter<A: Summing>(hmm: &Hmm, control: Control, job: &Filter) -> Result<()> {
    Solver::new(&Engine::<A>::new(hmm, control), false)?.solve(job, &[Forward]).map(drop)
}

/// State probabilities given the past.
pub fn filter(hmm: &Hmm, own: Own, output: &Output<f64>, control: Control) -> Result<()> {
    output.touch(control)?;
    scaled_or_wide!(A => run_filter::<A>(hmm, control, &Filter { own, log: false, output }))
}

/// Their logs, with nothing lost to underflow.
pub(super) fn log_filter(hmm: &Hmm, output: &Output<f64>, control: Control) -> Result<()> {
    run_filter::<Wide>(hmm, control, &Filter { own: Own::Included, log: true, output })
}

/// Each sequence's log-likelihood, and the log-probabilities of the state after its last row.
pub fn predicted_after(hmm: &Hmm, control: Control) -> Result<Vec<(f64, Vec<f64>)>> {
    /// Records the exits of uncut chunks too.
    struct Exits(std::sync::Mutex<Vec<Vec<f64>>>, Vec<usize>);

    impl<A: Arithmetic> Job<A> for Exits {
        fn run(&self, worker: &mut Worker<A>, batch: &mut Batch, _: &mut [f64]) -> Result<()> {
            Carry(Forward).run(worker, batch, &mut [])?;
            let mut exits = self.0.lock().expect("no writer panics");
            for (lane, span) in batch.spans().iter().enumerate() {
                if let Ok(sequence) = self.1.binary_search(&span.end()) {
                    exits[sequence] = lane_of(&worker.exit, lane);
                }
            }
            Ok(())
        }
    }

    fn run<A: Arithmetic>(engine: &Engine<A>) -> Result<Vec<(f64, Vec<f64>)>> {
        let ends: Vec<usize> = engine.hmm.sequences.iter().map(|span| span.end()).collect();
        let job = Exits(vec![Vec::new(); ends.len()].into(), ends);
        let mut solver = Solver::new(engine, false)?;
        solver.solve(&job, &[Forward])?;
        let mut exits = job.0.into_inner().expect("no writer panics");
        for logs in &mut exits {
            let total = logs.iter().map(|log| log.exp()).sum::<f64>().ln();
            logs.iter_mut().for_each(|log| *log -= total);
        }
        Ok(solver.by_sequence().into_iter().zip(exits).collect())
    }
    scaled_or_wide!(A => run(&Engine::<A>::new(hmm, control)))
}
