//! Draws states and responses from a model.

use ndarray::ArrayViewMut2;

use crate::Random;
use crate::chain::{Edges, MoveReader};
use crate::control::Control;
use crate::data::{Design, Place};
use crate::emission::{Given, Predictive, draw_index};
use crate::error::Result;
use crate::model::Hmm;

const ROWS_PER_CHECK: usize = 1 << 12;

/// Moves a chain one step at a time.
pub struct Stepper<'a> {
    edges: Edges,
    reader: MoveReader<'a>,
}

impl<'a> Stepper<'a> {
    pub fn new(hmm: &Hmm<'a>, control: Control) -> Self {
        let edges = Edges::by_source(hmm.n_states, &hmm.transition.possible());
        Self { edges, reader: MoveReader::new(hmm.transition, control.isa, false) }
    }

    /// Replaces each of `states` at `place` by a draw of the next.
    pub fn step(&mut self, place: Place, states: &mut [usize], random: &mut Random) {
        let by_slot = self.reader.leaving(place);
        for state in states {
            let moves = self.edges.of(*state);
            *state = moves[draw_index(moves.iter().map(|m| by_slot[m.slot as usize]), random)].to
                as usize;
        }
    }
}

/// Puts `value` at the head of `lags`, dropping the oldest.
pub fn push_lag(lags: &mut [f64], value: &[f64]) {
    if !lags.is_empty() {
        lags.rotate_right(value.len());
        lags[..value.len()].copy_from_slice(value);
    }
}

/// Fills `states`, counted from one.
pub fn simulate(hmm: &Hmm, seed: u64, states: &mut [i32], control: Control) -> Result<()> {
    let (mut stepper, mut random) = (Stepper::new(hmm, control), crate::random(seed, 0));
    for sequence in hmm.sequences {
        let initial = hmm.initial.logs_for(control.isa, sequence.sequence);
        let mut state = [draw_index(initial.iter().map(|log| log.exp()), &mut random)];
        for place in sequence.places() {
            if place.row % ROWS_PER_CHECK == 0 {
                control.check()?;
            }
            states[place.row] = state[0] as i32 + 1;
            stepper.step(place, &mut state, &mut random);
        }
    }
    Ok(())
}

/// Fills `values`, rows by coordinates, given the `states`. An autoregression starts from the lags
/// in each sequence's first row of the design.
pub fn simulate_response(
    hmm: &Hmm,
    (law, design): (&dyn Predictive, Option<&Design>),
    (states, mut random): (&[i32], Random),
    mut values: ArrayViewMut2<f64>,
    control: Control,
) -> Result<()> {
    let mut value = vec![0.0; law.dimension()];
    for sequence in hmm.sequences {
        let mut lags =
            design.zip(sequence.places().next()).map_or(Vec::new(), |(d, first)| d.lags_at(first));
        for place in sequence.places() {
            if place.row % ROWS_PER_CHECK == 0 {
                control.check()?;
            }
            law.draw(
                Given { place, state: states[place.row] as usize - 1, lags: &lags },
                &mut random,
                &mut value,
            );
            values.row_mut(place.row).into_iter().zip(&value).for_each(|(cell, x)| *cell = *x);
            push_lag(&mut lags, &value);
        }
    }
    Ok(())
}
