//! Transition laws: a dense matrix, a sparse one, or a logit that varies by step.

use super::{Logit, Move};
use crate::data::{Place, Window};
use crate::error::{Result, require};
use crate::parameters::{Link, is_stochastic, is_stochastic_matrix};
use crate::simd::{Isa, Lanes, ln_in_place};
use crate::surrogate::Surrogate;

pub enum TransitionLaw<'a> {
    /// Parameters are the matrix, by columns.
    Dense,
    /// Parameters are the stored entries of a matrix in compressed-column form.
    Sparse { column_starts: &'a [i32], rows: &'a [i32] },
    /// Row t of the design drives the move out of row t. Slots are as in a dense matrix.
    Logit(Logit<'a>),
}

impl TransitionLaw<'_> {
    pub fn n_parameters(&self, n_states: usize) -> usize {
        match self {
            Self::Dense => n_states * n_states,
            Self::Sparse { rows, .. } => rows.len(),
            Self::Logit(logit) => logit.n_parameters(),
        }
    }

    pub fn links(&self, n_states: usize) -> Vec<Link> {
        match self {
            Self::Dense => Link::simplex_rows(n_states, n_states),
            Self::Sparse { rows, .. } => {
                rows.iter().map(|&row| Link::Simplex(row as u32)).collect()
            }
            Self::Logit(logit) => logit.links(),
        }
    }

    /// Every slot, in column-major order.
    pub fn slots(&self, n_states: usize) -> impl Iterator<Item = Move> {
        (0..n_states).flat_map(move |to| {
            let (slots, rows) = match self {
                Self::Sparse { column_starts: at, rows } => {
                    (at[to] as usize..at[to + 1] as usize, Some(rows))
                }
                _ => (to * n_states..(to + 1) * n_states, None),
            };
            slots.enumerate().map(move |(k, slot)| Move {
                from: rows.map_or(k as u32, |rows| rows[slot] as u32),
                to: to as u32,
                slot: slot as u32,
            })
        })
    }

    pub fn bind<'b>(&'b self, n_states: usize, values: &'b [f64]) -> Result<Transition<'b>> {
        let valid = match self {
            Self::Dense => is_stochastic_matrix(n_states, values),
            Self::Sparse { column_starts: at, rows } => {
                let states = 0..n_states as i32;
                let shaped = at.len() == n_states + 1
                    && at.is_sorted()
                    && (at[0], at[n_states]) == (0, rows.len() as i32)
                    && rows.iter().all(|row| states.contains(row));
                let entries = rows.iter().map(|&row| row as usize).zip(values.iter().copied());
                shaped && is_stochastic(n_states, entries)
            }
            Self::Logit(_) => values.iter().all(|value| value.is_finite()),
        };
        require(valid, "transition probabilities")?;
        Ok(Transition { n_states, law: self, values })
    }
}

#[derive(Clone, Copy)]
pub struct Transition<'a> {
    pub n_states: usize,
    pub law: &'a TransitionLaw<'a>,
    /// Probabilities by slot, or the logit's coefficients.
    pub values: &'a [f64],
}

impl<'a> Transition<'a> {
    pub fn logit(&self) -> Option<&'a Logit<'a>> {
        match self.law {
            TransitionLaw::Logit(logit) => Some(logit),
            _ => None,
        }
    }

    /// The moves with positive probability, in column-major order.
    pub fn possible(&self) -> Vec<Move> {
        let allowed = |m: &Move| match self.logit() {
            Some(logit) => logit.allows(m.slot as usize),
            None => self.values[m.slot as usize] > 0.0,
        };
        self.law.slots(self.n_states).filter(allowed).collect()
    }

    pub fn slot_of(&self, from: usize, to: usize) -> Option<usize> {
        let TransitionLaw::Sparse { column_starts: at, rows } = self.law else {
            return Some(from + self.n_states * to);
        };
        (at[to] as usize..at[to + 1] as usize).find(|&slot| rows[slot] as usize == from)
    }

    /// Without a logit, the statistics are the expected counts by slot.
    pub fn stats_len(&self) -> usize {
        self.logit().map_or(self.values.len(), Logit::stats_len)
    }

    pub fn surrogate(&self, stats: &[f64]) -> Surrogate {
        self.logit().map_or_else(|| Surrogate::from_score(stats.to_vec()), |l| l.surrogate(stats))
    }
}

/// Transition probabilities or their logs, one row of the data at a time.
pub struct MoveReader<'a> {
    transition: Transition<'a>,
    isa: Isa,
    log: bool,
    by_slot: Vec<f64>,
    panel: Vec<Lanes>,
    scratch: Vec<Lanes>,
}

impl<'a> MoveReader<'a> {
    pub fn new(transition: Transition<'a>, isa: Isa, log: bool) -> Self {
        let slots = transition.logit().map_or(0, |_| transition.n_states.pow(2));
        let mut by_slot = if slots == 0 { transition.values.to_vec() } else { vec![1.0; slots] };
        if log {
            ln_in_place(isa, &mut by_slot);
        }
        let panel = vec![Lanes::splat(0.0); slots];
        Self { transition, isa, log, by_slot, panel, scratch: Vec::new() }
    }

    /// The moves out of `place`, by slot.
    pub fn leaving(&mut self, place: Place) -> &[f64] {
        if let Some(logit) = self.transition.logit() {
            let window = Window::single_step(self.isa, &[place.span()]);
            let coefficients = self.transition.values;
            logit.fill(&window, coefficients, self.log, &mut self.panel, &mut self.scratch);
            self.by_slot.iter_mut().zip(&self.panel).for_each(|(value, cell)| *value = cell.0[0]);
        }
        &self.by_slot
    }
}
