//! Runs many starts side by side, dropping the weaker half after each round.
//!
//! On large data the early rounds use a sample, and only the distinct leaders go on to all the rows.

use std::sync::Mutex;

use super::climb::{Climber, Settings, Soundness, unless_rejected};
use super::problem::{Local, Problem, Rows};
use super::subsample::subsample;
use crate::control::Control;
use crate::data::count_rows;
use crate::error::{Error, Result};
use crate::parameters::Link;

const FIRST_ROUND: usize = 8;
const FINALISTS: usize = 3;
/// Rows that the heats use.
const HEAT_ROWS: usize = 24_000;
/// Objectives closer than this belong to one maximum.
const SAME_MAXIMUM: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Converged,
    /// It reached the iteration limit, or the fit was stopped.
    Unfinished,
    /// It fell behind, or joined another start.
    Dropped,
    Collapsed,
    /// The data are impossible under it.
    Failed,
}

pub struct Report {
    /// NaN for a start that failed.
    pub log_likelihood: f64,
    pub iterations: usize,
    pub outcome: Outcome,
    /// The rows that the log-likelihood is of.
    pub rows: usize,
}

pub struct Race {
    pub best: Climber,
    pub winner: usize,
    /// One for each start.
    pub reports: Vec<Report>,
    /// What stopped the race early, if anything did. `best` is then the best so far.
    pub stopped_by: Option<Error>,
}

/// One stage of the race: climbers by start, all judged on the same rows.
struct Heat<'a> {
    problem: &'a Problem<'a>,
    rows: Rows<'a>,
    settings: Settings,
    control: Control<'a>,
    climbers: Vec<Mutex<Option<Climber>>>,
    /// Best first, once a round has been run.
    running: Vec<usize>,
}

impl Heat<'_> {
    fn size(&self) -> usize {
        count_rows(self.problem.spans(self.rows))
    }

    fn climber(&mut self, start: usize) -> Option<&Climber> {
        self.climbers[start].get_mut().ok()?.as_ref()
    }

    /// Runs `task` on each running start: side by side where there are enough of them to fill the
    /// threads evenly, and otherwise in turn, each with all threads.
    fn for_each(
        &self,
        iterations: usize,
        task: impl Fn(usize, &mut Option<Climber>, Control) -> Result<()> + Sync,
    ) -> Result<()> {
        let n = self.problem.structure.n_states;
        let step_work = (self.size() * n * (3 * n + 40)) as f64 + 3e4;
        let run = |k: usize, control| {
            task(
                self.running[k],
                &mut self.climbers[self.running[k]].lock().expect("one owner"),
                control,
            )
        };
        let few_and_large = self.running.len() <= FINALISTS && step_work > 2e7;
        if self.problem.is_remote(self.rows) || self.running.len() == 1 || few_and_large {
            return (0..self.running.len()).try_for_each(|k| run(k, self.control));
        }
        let work = step_work * (iterations * self.running.len()) as f64;
        self.control
            .map(self.running.len(), work, || Ok(()), |_, k| run(k, self.control.serial()))
            .map(drop)
    }

    /// Drops failed starts, and sorts the rest: sound ones first, and then by objective.
    fn rank(&mut self) -> Vec<Standing> {
        let standing = |start: usize| {
            let climber = self.climbers[start].get_mut().ok()?.as_ref()?;
            let (soundness, objective) = (climber.soundness().0, climber.point.objective);
            let finished =
                climber.converged || climber.iterations() >= self.settings.max_iterations;
            Some(Standing { start, soundness, objective, finished })
        };
        let mut ranked: Vec<Standing> =
            std::mem::take(&mut self.running).into_iter().filter_map(standing).collect();
        // Gaps below the tolerance are rounding, which must not pick the winner.
        let key =
            |s: &Standing| (s.soundness, (s.objective / self.settings.tolerance.max(1e-7)).round());
        ranked.sort_by(|a, b| {
            key(b).partial_cmp(&key(a)).expect("objectives are finite").then(a.start.cmp(&b.start))
        });
        self.running = ranked.iter().map(|standing| standing.start).collect();
        ranked
    }

    /// Climbs from `starts` until the survivors have finished.
    fn run(&mut self, starts: &[Vec<f64>]) -> Result<()> {
        let (problem, rows, settings) = (self.problem, self.rows, self.settings);
        let alone = self.running.len() == 1;
        let mut until = if alone { usize::MAX } else { FIRST_ROUND };
        let mut first_round = true;
        loop {
            let round = self.for_each(until.min(100), |start, climber, control| {
                if first_round {
                    let begun = Climber::new(problem, starts[start].clone(), rows, control);
                    *climber = if alone { Some(begun?) } else { unless_rejected(begun)? };
                }
                climber
                    .iter_mut()
                    .try_for_each(|climber| climber.climb(problem, rows, settings, until, control))
            });
            let mut ranked = self.rank();
            round?;
            if settings.tolerance > 0.0 {
                ranked.dedup_by(|later, earlier| {
                    earlier.finished && (earlier.objective - later.objective).abs() < SAME_MAXIMUM
                });
            }
            if ranked.iter().all(|standing| standing.finished) {
                self.running = ranked.iter().map(|standing| standing.start).collect();
                return Ok(());
            }
            // Finished starts cost nothing more, so they take no place from those still climbing.
            let mut places = ranked
                .iter()
                .filter(|standing| !standing.finished)
                .count()
                .div_ceil(2)
                .max(FINALISTS);
            ranked.retain(|standing| {
                standing.finished || places.checked_sub(1).map(|left| places = left).is_some()
            });
            self.running = ranked.iter().map(|standing| standing.start).collect();
            (until, first_round) = (until.saturating_mul(2), false);
        }
    }

    fn report(&mut self, reports: &mut [Report], stopped: bool) {
        let (rows, limit) = (self.size(), self.settings.max_iterations);
        for (start, report) in reports.iter_mut().enumerate() {
            let halted = stopped && self.running.contains(&start);
            let Some(climber) = self.climber(start) else { continue };
            let outcome = match climber.soundness().0 {
                Soundness::Collapsed | Soundness::Spiky => Outcome::Collapsed,
                _ if climber.converged => Outcome::Converged,
                _ if halted || climber.iterations() >= limit => Outcome::Unfinished,
                _ => Outcome::Dropped,
            };
            let iterations = report.iterations + climber.iterations();
            *report =
                Report { log_likelihood: climber.log_likelihood(), iterations, outcome, rows };
        }
    }

    /// The best few that are within reach of the leader, as starts for all the data.
    fn finalists(&mut self, starts: &mut [Vec<f64>]) -> Vec<usize> {
        /// A gap in a sample's log-likelihood that more data are unlikely to overturn.
        const REACH: f64 = 10.0;
        /// Lets symbols and moves that the sample lacks occur in the rest.
        const LEAST: f64 = 1e-6;
        let (ranked, rules) = (self.rank(), &self.problem.rules);
        let close = |s: &&Standing| {
            s.soundness == ranked[0].soundness && s.objective > ranked[0].objective - REACH
        };
        let chosen: Vec<usize> =
            ranked.iter().filter(close).take(FINALISTS).map(|s| s.start).collect();
        for &start in &chosen {
            let mut values = self.climber(start).expect("it was ranked").parameters().to_vec();
            for ((value, link), first) in values.iter_mut().zip(&rules.links).zip(&starts[start]) {
                *value = match link {
                    Link::Simplex(_) | Link::Logit if *first > 0.0 => {
                        value.clamp(LEAST, 1.0 - LEAST)
                    }
                    Link::Log => value.max(first * LEAST),
                    _ => *value,
                };
            }
            rules.impose(&mut values);
            starts[start] = values;
        }
        chosen
    }
}

struct Standing {
    start: usize,
    soundness: Soundness,
    objective: f64,
    finished: bool,
}

/// Fails only for lack of memory, or if no start could be evaluated at all.
pub fn race(
    problem: &Problem,
    mut starts: Vec<Vec<f64>>,
    settings: Settings,
    control: Control,
) -> Result<Race> {
    let count = starts.len();
    problem.structure.require_memory(count * settings.method.copies_kept())?;
    if problem.rules.constraints.indices().next().is_some() {
        starts.iter_mut().for_each(|start| problem.rules.impose(start));
    }
    let failed =
        || Report { log_likelihood: f64::NAN, iterations: 0, outcome: Outcome::Failed, rows: 0 };
    let mut reports: Vec<Report> = std::iter::repeat_with(failed).take(count).collect();
    let heat = |rows, settings, running| {
        let climbers = std::iter::repeat_with(Mutex::default).take(count).collect();
        Heat { problem, rows, settings, control, climbers, running }
    };
    let all = &problem.structure.sequences;
    let sample = if count > 1 {
        subsample(problem.structure, HEAT_ROWS.max(20 * starts[0].len()))
    } else {
        Vec::new()
    };
    let whole = problem.local == Local::Everything && count_rows(&sample) == count_rows(all);
    // Data no larger than a sample are raced here, even if a remote E-step is on offer.
    let mut last =
        heat(if whole { Rows::Part(all) } else { Rows::All }, settings, (0..count).collect());
    let mut outcome = Ok(());
    if count > 1 && problem.local != Local::Nothing && !whole {
        let tolerance = settings.tolerance.max(1e-4);
        let mut first =
            heat(Rows::Part(&sample), Settings { tolerance, ..settings }, (0..count).collect());
        outcome = first.run(&starts);
        first.report(&mut reports, outcome.is_err());
        if outcome.is_err() {
            last = first;
        } else if !first.running.is_empty() {
            last.running = first.finalists(&mut starts);
        }
    }
    if outcome.is_ok() {
        outcome = last.run(&starts);
        last.report(&mut reports, outcome.is_err());
    }
    let Some(&winner) = last.running.first() else {
        // Evaluating a start again gives the reason that they all failed.
        outcome?;
        return Climber::new(problem, starts.swap_remove(0), Rows::All, control)
            .and(Err(Error::Invalid("every start failed")));
    };
    let best =
        last.climbers.swap_remove(winner).into_inner().ok().flatten().expect("it was ranked");
    Ok(Race { best, winner, reports, stopped_by: outcome.err() })
}
