//! Forecasts of a response that depends on its own past.
//!
//! Its law h steps ahead is a mixture over all N^h paths. The mean is linear in the lags, so it is
//! exact; quantiles come from simulated paths.

use ndarray::ArrayViewMut2;

use super::simulate::{Stepper, push_lag};
use crate::chain::MoveReader;
use crate::control::Control;
use crate::data::{Design, Span};
use crate::emission::{Given, Predictive, draw_index};
use crate::error::Result;
use crate::model::Hmm;

const PATHS: usize = 20_000;

/// `first_states` are the state probabilities at the first row of `future`. `output` has a row for
/// each step, and a column for each coordinate's mean and then for each of its quantiles.
pub fn forecast_lagged(
    hmm: &Hmm,
    (law, design): (&dyn Predictive, &Design),
    (future, first_states): (Span, &[f64]),
    (probabilities, seed): (&[f64], u64),
    mut output: ArrayViewMut2<f64>,
    control: Control,
) -> Result<()> {
    let (n, d) = (hmm.n_states, law.dimension());
    let Some(first_lags) = future.places().next().map(|first| design.lags_at(first)) else {
        return Ok(());
    };
    let (moves, mut reader) =
        (hmm.transition.possible(), MoveReader::new(hmm.transition, control.isa, false));
    // Each state's probability, and the expected lags given that state.
    let (mut chances, mut expected) = (first_states.to_vec(), vec![first_lags.clone(); n]);

    let (mut stepper, mut random) =
        (Stepper::new(hmm, control), crate::random(seed, future.sequence));
    let mut states: Vec<usize> =
        (0..PATHS).map(|_| draw_index(first_states.iter().copied(), &mut random)).collect();
    let (mut lags, mut draws) = (first_lags.repeat(PATHS), vec![0.0; PATHS * d]);

    for (place, mut row) in future.places().zip(output.rows_mut()) {
        control.check()?;
        row.fill(0.0);
        for (state, lags) in expected.iter_mut().enumerate() {
            let mut mean = vec![0.0; d];
            law.add_mean(Given { place, state, lags }, 1.0, &mut mean);
            row.iter_mut().zip(&mean).for_each(|(sum, mean)| *sum += chances[state] * mean);
            push_lag(lags, &mean);
        }
        let (mut next_chances, mut next) = (vec![0.0; n], vec![vec![0.0; first_lags.len()]; n]);
        let by_slot = reader.leaving(place);
        for m in &moves {
            let (from, to) = (m.from as usize, m.to as usize);
            let flow = chances[from] * by_slot[m.slot as usize];
            next_chances[to] += flow;
            next[to].iter_mut().zip(&expected[from]).for_each(|(sum, lag)| *sum += flow * lag);
        }
        for (lags, chance) in next.iter_mut().zip(&next_chances) {
            lags.iter_mut().for_each(|lag| *lag /= chance.max(f64::MIN_POSITIVE));
        }
        (chances, expected) = (next_chances, next);

        for ((&state, lags), value) in
            states.iter().zip(lags.chunks_mut(first_lags.len())).zip(draws.chunks_mut(d))
        {
            law.draw(Given { place, state, lags }, &mut random, value);
            push_lag(lags, value);
        }
        stepper.step(place, &mut states, &mut random);
        for coordinate in 0..d {
            let mut values: Vec<f64> = draws[coordinate..].iter().step_by(d).copied().collect();
            for (k, p) in probabilities.iter().enumerate() {
                let rank = ((p * PATHS as f64) as usize).min(PATHS - 1);
                row[coordinate + d * (k + 1)] =
                    *values.select_nth_unstable_by(rank, f64::total_cmp).1;
            }
        }
    }
    Ok(())
}
