//! The observed information, by central differences of the exact gradient.

use ndarray::Array2;

use super::problem::{Problem, Rows};
use crate::control::Control;
use crate::error::Result;
use crate::parameters::Link;
use crate::surrogate::Surrogate;

/// A direction in which the parameters may move: each that changes, and by how much.
pub type Direction = Vec<(usize, f64)>;

/// Minus the objective's curvature along each pair of `directions`, on the parameters' own scale.
pub fn observed_information(
    problem: &Problem,
    parameters: &[f64],
    directions: &[Direction],
    control: Control,
) -> Result<Array2<f64>> {
    let links = &problem.rules.links;
    let surrogate_at = |values: &[f64], is_centre: bool, control: Control| -> Result<Surrogate> {
        let hmm = problem.bind(values, Rows::All, control)?;
        let stats = problem.expect(&hmm, values, Rows::All, control)?.stats;
        Ok(problem.surrogate(&hmm, &stats, is_centre, control)?.0)
    };
    // Each step is small beside the distance to the edge of the range, and beside a standard error.
    let reach = |(link, &value): (&Link, &f64)| match link {
        Link::Identity => f64::INFINITY,
        Link::Opaque => 1e-4 * value.abs().max(1e-2),
        _ => 1e-4 * link.slope(value),
    };
    let mut reaches: Vec<f64> = links.iter().zip(parameters).map(reach).collect();
    for block in surrogate_at(parameters, true, control)?.blocks {
        for (&index, &information) in block.indices.iter().zip(block.information.diag()) {
            reaches[index] = reaches[index]
                .min(1e-3 * links[index].slope(parameters[index]) / information.sqrt());
        }
    }

    let column = |direction: &Direction, control| -> Result<Vec<f64>> {
        let reach = direction
            .iter()
            .map(|&(index, by)| reaches[index] / by.abs())
            .fold(f64::INFINITY, f64::min);
        if !reach.is_normal() {
            return Ok(vec![0.0; directions.len()]);
        }
        // A power of two is added to a large offset without rounding.
        let step = reach.log2().floor().exp2();
        let slopes = |sign: f64| -> Result<Vec<f64>> {
            let mut values = parameters.to_vec();
            direction.iter().for_each(|&(index, by)| values[index] += sign * step * by);
            let score = surrogate_at(&values, false, control)?.score;
            let along = |other: &Direction| {
                other.iter().map(|&(k, by)| by * score[k] / links[k].slope(values[k])).sum()
            };
            Ok(directions.iter().map(along).collect())
        };
        Ok(slopes(-1.0)?
            .iter()
            .zip(slopes(1.0)?)
            .map(|(below, above)| (below - above) / (2.0 * step))
            .collect())
    };
    let threads = if problem.remote.is_some() { control.serial() } else { control };
    let work =
        (directions.len() * crate::data::count_rows(&problem.structure.sequences)) as f64 * 200.0;
    let columns = threads.map(
        directions.len(),
        work,
        || Ok(()),
        |_, k| column(&directions[k], control.serial()),
    )?;
    Ok(Array2::from_shape_fn([directions.len(); 2], |(k, l)| 0.5 * (columns[k][l] + columns[l][k])))
}
