//! The M-step: exact where there is a closed form, and a damped scoring step elsewhere.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::constraints::Rules;
use crate::parameters::Link;
use crate::surrogate::{Block, Surrogate};

/// The longest step on a log or logit scale.
pub const LONGEST_STEP: f64 = 3.0;

/// Parameters that raise the surrogate, within the rules.
pub fn maximize(rules: &Rules, parameters: &[f64], surrogate: &Surrogate) -> Vec<f64> {
    let mut updated = parameters.to_vec();
    rules.maximize_rows(&surrogate.score, &mut updated);
    let mut tied = Vec::new();
    for block in &surrogate.blocks {
        // The caller's own update cannot be constrained, only overruled afterwards.
        let blocked = |&k: &usize| rules.is_constrained(k) && rules.links[k] != Link::Opaque;
        match &block.maximum {
            Some(values)
                if !block.indices.iter().any(blocked) && values.iter().all(|v| v.is_finite()) =>
            {
                block
                    .indices
                    .iter()
                    .zip(values)
                    .for_each(|(&index, &value)| updated[index] = value);
            }
            _ if block.information.is_empty() => {}
            _ if block.indices.iter().any(|&index| rules.leader[index].is_some()) => {
                tied.push(block)
            }
            _ => score_step(rules, &[block], &surrogate.score, &mut updated),
        }
    }
    score_step(rules, &tied, &surrogate.score, &mut updated);
    updated
}

/// One step of Fisher scoring on the free parameters of `blocks`.
fn score_step(rules: &Rules, blocks: &[&Block], score: &[f64], parameters: &mut [f64]) {
    let shared = |index: usize| rules.leader[index].map_or(index, |leader| leader as usize);
    let free =
        || blocks.iter().flat_map(|block| &block.indices).copied().filter(|&k| !rules.is_fixed[k]);
    let mut unknowns = BTreeMap::new();
    for index in free() {
        let next = unknowns.len();
        unknowns.entry(shared(index)).or_insert(next);
    }
    let (mut gradient, mut information) =
        (DVector::zeros(unknowns.len()), DMatrix::zeros(unknowns.len(), unknowns.len()));
    for block in blocks {
        let own = block.indices.iter().enumerate().filter(|(_, index)| !rules.is_fixed[**index]);
        let own: Vec<(usize, usize)> =
            own.map(|(k, &index)| (k, unknowns[&shared(index)])).collect();
        for &(k, row) in &own {
            gradient[row] += score[block.indices[k]];
            own.iter()
                .for_each(|&(l, column)| information[(row, column)] += block.information[[k, l]]);
        }
    }
    let unitless: Vec<usize> = unknowns
        .iter()
        .filter(|(k, _)| rules.links[**k].is_unitless())
        .map(|(_, &row)| row)
        .collect();
    let too_long =
        |step: &DVector<f64>| unitless.iter().any(|&row| step[row].abs() > LONGEST_STEP / 2.0);
    let mut step = solve(&information, &gradient);
    if too_long(&step) {
        // Damping by the gradient shortens just the runaway directions, and keeps the step uphill.
        for &row in &unitless {
            information[(row, row)] += f64::abs(gradient[row]) / (LONGEST_STEP / 2.0);
        }
        step = solve(&information, &gradient);
    }
    let longest = unitless.iter().map(|&row| step[row].abs()).fold(LONGEST_STEP, f64::max);
    for index in free() {
        let length = step[unknowns[&shared(index)]] * LONGEST_STEP / longest;
        parameters[index] = rules.links[index].advance(parameters[index], length);
    }
}

/// Solves on the scale of the diagonal, with a ridge that holds unidentified directions still.
fn solve(information: &DMatrix<f64>, gradient: &DVector<f64>) -> DVector<f64> {
    const RIDGE: f64 = 1e-11;
    let scale =
        information.diagonal().map(|value| if value > 1e-300 { value.sqrt().recip() } else { 0.0 });
    let mut scaled =
        information.map_with_location(|row, column, value| value * scale[row] * scale[column]);
    scaled.fill_diagonal(1.0 + RIDGE);
    let step = scaled
        .cholesky()
        .map(|factor| factor.solve(&gradient.component_mul(&scale)).component_mul(&scale));
    step.filter(|step| step.iter().all(|value| value.is_finite())).unwrap_or_else(|| gradient * 0.0)
}
