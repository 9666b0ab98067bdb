//! Draws, means, quantiles and residuals. `response` and `rows` count from one.

use extendr_api::prelude::*;
use hmmkit_core::data::{Place, count_rows};
use hmmkit_core::emission::Predictive;
use hmmkit_core::error::{Error, Result};
use hmmkit_core::model::Hmm;
use hmmkit_core::predict::{Mixed, forecast_lagged, simulate, simulate_response};

use crate::result::Blank;
use crate::spec::with_model;
use crate::value::Value;

fn law<'a>(hmm: &'a Hmm, response: i32) -> Result<&'a dyn Predictive> {
    hmm.densities[response as usize - 1].predictive().ok_or(Error::Invalid("a family with no law"))
}

fn place(hmm: &Hmm, row: usize) -> Place {
    Place { sequence: hmm.sequences.partition_point(|span| span.end() <= row), row }
}

// The states, and a matrix for each response whose law the engine knows.
#[extendr]
fn engine_simulate(spec: Robj, seed: f64) -> Robj {
    with_model(&spec, |structure, hmm, control| {
        let rows = count_rows(hmm.sequences);
        let mut states = Blank::vector(rows)?;
        simulate(hmm, seed as u64, states.cells(), control)?;
        let mut responses = Vec::new();
        for (k, (density, emission)) in hmm.densities.iter().zip(&structure.emissions).enumerate() {
            let Some(law) = density.predictive() else {
                responses.push(Robj::default());
                continue;
            };
            let (mut values, random) =
                (Blank::matrix(rows, law.dimension())?, hmmkit_core::random(seed as u64, k + 1));
            simulate_response(
                hmm,
                (law, emission.design()),
                (states.cells(), random),
                values.view(),
                control,
            )?;
            responses.push(values.done());
        }
        Ok(list!(states = states.done(), responses = List::from_values(responses)).into())
    })
}

// `what` is "mean", "cdf", "quantile" or "residual". `detail` has the points, probabilities or seed.
#[extendr]
fn engine_mixture(
    spec: Robj,
    response: i32,
    rows: Robj,
    weights: Robj,
    what: &str,
    detail: Robj,
) -> Robj {
    with_model(&spec, |_, hmm, control| {
        let places: Vec<Place> =
            Value::of(&rows).indices()?.into_iter().map(|row| place(hmm, row)).collect();
        let (law, detail) = (law(hmm, response)?, Value::of(&detail));
        let mixed = Mixed { law, places: &places, weights: Value::of(&weights).matrix()? };
        let columns = if what == "mean" { law.mean_len() } else { law.dimension() * detail.len() };
        let mut result = Blank::matrix(places.len(), columns)?;
        match what {
            "mean" => mixed.means(result.view(), control)?,
            "cdf" => mixed.cdf(detail.reals()?, result.view(), control)?,
            "quantile" => mixed.quantiles(detail.reals()?, result.view(), control)?,
            _ => mixed.residuals(detail.number()? as u64, result.view(), control)?,
        }
        Ok(result.done())
    })
}

// The last `h` rows of each sequence are its future, and `first` has a row of state probabilities
// for the first of them.
#[extendr]
fn engine_forecast_lagged(
    spec: Robj,
    response: i32,
    h: i32,
    first: Robj,
    probabilities: &[f64],
    seed: f64,
) -> Robj {
    with_model(&spec, |structure, hmm, control| {
        let (law, h, first) = (law(hmm, response)?, h as usize, Value::of(&first).matrix()?);
        let design =
            structure.emissions[response as usize - 1].design().ok_or(Error::Invalid("design"))?;
        let mut result =
            Blank::matrix(h * hmm.sequences.len(), law.dimension() * (1 + probabilities.len()))?;
        let mut view = result.view();
        for (sequence, output) in
            hmm.sequences.iter().zip(view.axis_chunks_iter_mut(ndarray::Axis(0), h))
        {
            let future =
                (sequence.part(sequence.len - h, h), &first.row(sequence.sequence).to_vec()[..]);
            forecast_lagged(
                hmm,
                (law, design),
                future,
                (probabilities, seed as u64),
                output,
                control,
            )?;
        }
        Ok(result.done())
    })
}

extendr_module! {
    mod predict;
    fn engine_simulate;
    fn engine_mixture;
    fn engine_forecast_lagged;
}
