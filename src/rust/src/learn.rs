//! Starts, fits and their information. `plan` is the list that `R/fit-engine.R` makes.

use extendr_api::prelude::*;
use hmmkit_core::control::Control;
use hmmkit_core::error::{Error, Result};
use hmmkit_core::learn::*;
use hmmkit_core::model::Structure;

use crate::call::{Callback, failure, run, run_watched};
use crate::result::{positions_of, vector_of};
use crate::spec::read;
use crate::value::Value;

/// The answer of an E-step done in R: its result, a failure of the engine, or `NULL` to stop.
fn read_expectation(answer: Option<Robj>) -> Result<Expectation> {
    let answer = answer.ok_or(Error::Interrupted)?;
    let answer = Value::of(&answer).given().ok_or(Error::Interrupted)?;
    match answer.field("kind").text() {
        "" => Ok(Expectation {
            log_likelihood: answer.field("loglik").number()?,
            stats: answer.field("stats").reals()?.to_vec(),
        }),
        "impossible" => Err(Error::Impossible { row: answer.field("row").count()? - 1 }),
        _ => Err(Error::Invalid("parameters")),
    }
}

fn with_problem(
    spec: &Robj,
    plan: &Robj,
    work: impl FnOnce(&Problem, Control) -> Result<Robj>,
) -> Robj {
    let (spec, plan) = (Value::of(spec), Value::of(plan));
    let [remote, progress] = ["remote", "progress"].map(|name| Callback::new(plan.field(name)));
    run_watched(spec.field("threads"), progress, |control| {
        let mut structure = read(spec, control)?.0;
        structure.require_memory(8)?;
        structure.skip_weightless();
        let Structure { emissions, sequences, .. } = &mut structure;
        emissions.iter_mut().for_each(|emission| emission.calibrate(sequences));
        let paired = |indices, values| -> Result<Vec<(usize, f64)>> {
            Ok(plan
                .field(indices)
                .indices()?
                .into_iter()
                .zip(plan.field(values).reals()?.iter().copied())
                .collect())
        };
        let ties = plan.field("ties").items().map(Value::indices).collect::<Result<_>>()?;
        let expect = remote
            .as_ref()
            .map(|remote| move |parameters: &[f64]| read_expectation(remote.call(parameters)));
        let mut problem = Problem::new(
            &structure,
            Constraints { fixed: paired("fixed", "fixed_values")?, ties },
        )?;
        problem.pseudocounts = paired("smoothed", "pseudocounts")?;
        problem.hard = plan.field("method").text() == "viterbi";
        problem.remote = expect.as_ref().map(|expect| expect as Remote);
        problem.local = match plan.field("local").text() {
            "nothing" => Local::Nothing,
            "sample" => Local::Sample,
            _ => Local::Everything,
        };
        work(&problem, control)
    })
}

// The flat parameters of a short cut, or a failure if it cannot be taken.
#[extendr]
fn engine_parameters(spec: Robj) -> Robj {
    let spec = Value::of(&spec);
    run(spec.field("threads"), |control| vector_of(read(spec, control)?.1.iter().copied()))
}

// With `labelled`, also the rows that the starts were estimated from, and each start's labels.
#[extendr]
fn engine_starts(spec: Robj, plan: Robj, count: Robj, seed: f64, labelled: bool) -> Robj {
    with_problem(&spec, &plan, |problem, control| {
        let count = Value::of(&count).count().unwrap_or_else(|_| default_count(problem.structure));
        let found = starts(problem, count, seed as u64, control)?;
        let rows: Vec<usize> = found.places.iter().map(|place| place.row).collect();
        let label =
            |&label: &usize| if label < problem.structure.n_states { label as i32 + 1 } else { 0 };
        let labels = found
            .labels
            .iter()
            .filter(|_| labelled)
            .map(|labels| vector_of(labels.iter().map(label)));
        let labels = List::from_values(labels.collect::<Result<Vec<_>>>()?);
        Ok(list!(
            parameters = List::from_values(found.parameters),
            rows = positions_of(&rows)?,
            labels = labels
        )
        .into())
    })
}

#[extendr]
fn engine_fit(spec: Robj, plan: Robj, starts: Robj) -> Robj {
    with_problem(&spec, &plan, |problem, control| {
        let plan = Value::of(&plan);
        let settings = Settings {
            method: if plan.field("method").text() == "auto" {
                Method::Fast
            } else {
                Method::Plain
            },
            max_iterations: plan.field("max_iter").count()?,
            tolerance: plan.field("tol").number()?,
        };
        let starts = Value::of(&starts).items().map(|start| start.reals().map(<[f64]>::to_vec));
        let Race { best, winner, reports, stopped_by } =
            race(problem, starts.collect::<Result<_>>()?, settings, control)?;
        let word = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
        let starts = list!(
            loglik = vector_of(reports.iter().map(|report| report.log_likelihood))?,
            iterations = vector_of(reports.iter().map(|report| report.iterations as i32))?,
            outcome = reports.iter().map(|report| word(&report.outcome)).collect::<Vec<_>>(),
            rows = vector_of(reports.iter().map(|report| report.rows as i32))?
        );
        Ok(list!(
            parameters = best.parameters(),
            loglik = best.log_likelihood(),
            trace = &best.trace[..],
            converged = best.converged,
            occupancy = best.occupancy(),
            soundness = word(&best.soundness().0),
            narrow_state = best.soundness().1 as i32 + 1,
            winner = winner as i32 + 1,
            starts = starts,
            stopped_by = stopped_by.as_ref().map(failure).unwrap_or_default()
        )
        .into())
    })
}

// One E-step. `ends` gives where each part of the statistics ends.
#[extendr]
fn engine_expect(spec: Robj, hard: bool) -> Robj {
    let spec = Value::of(&spec);
    run(spec.field("threads"), |control| {
        let (mut structure, parameters) = read(spec, control)?;
        structure.require_memory(4)?;
        structure.skip_weightless();
        let hmm = &structure.bind(&parameters, control)?;
        let found = if hard { hard_expectation(hmm, control) } else { expectation(hmm, control) }?;
        let ends = vector_of(stats_ranges(hmm).iter().map(|range| range.end as i32))?;
        Ok(list!(
            loglik = found.log_likelihood,
            stats = vector_of(found.stats.into_iter())?,
            ends = ends
        )
        .into())
    })
}

// `directions` is a list of the positions that each direction changes, and `by` of how much.
#[extendr]
fn engine_information(spec: Robj, plan: Robj, directions: Robj, by: Robj) -> Robj {
    with_problem(&spec, &plan, |problem, control| {
        let direction = |(positions, by): (Value, Value)| {
            Ok(positions.indices()?.into_iter().zip(by.reals()?.iter().copied()).collect())
        };
        let directions: Vec<_> = Value::of(&directions)
            .items()
            .zip(Value::of(&by).items())
            .map(direction)
            .collect::<Result<_>>()?;
        let parameters = Value::of(&spec).field("parameters").reals()?;
        crate::result::matrix_of(
            observed_information(problem, parameters, &directions, control)?.view(),
        )
    })
}

extendr_module! {
    mod learn;
    fn engine_parameters;
    fn engine_starts;
    fn engine_fit;
    fn engine_expect;
    fn engine_information;
}
