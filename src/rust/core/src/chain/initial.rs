//! The law of each sequence's first state.

use super::{Logit, Transition, stationary};
use crate::control::Control;
use crate::data::{Span, Window};
use crate::error::{Result, require};
use crate::parameters::{Link, is_stochastic_matrix};
use crate::simd::{Isa, LANES, Lanes};
use crate::surrogate::Surrogate;

pub enum InitialLaw<'a> {
    /// Parameters are the probabilities.
    Given,
    /// That of the transition matrix. It has no parameters of its own.
    Stationary,
    /// Its design has a row for each sequence.
    Logit(Logit<'a>),
    /// Log-probabilities carried over from earlier data, which may lie far below any `f64`.
    Carried(&'a [f64]),
}

impl InitialLaw<'_> {
    pub fn n_parameters(&self, n_states: usize) -> usize {
        match self {
            Self::Given => n_states,
            Self::Logit(logit) => logit.n_parameters(),
            _ => 0,
        }
    }

    pub fn links(&self, n_states: usize) -> Vec<Link> {
        match self {
            Self::Logit(logit) => logit.links(),
            _ => Link::simplex_rows(1, self.n_parameters(n_states)),
        }
    }

    pub fn bind<'b>(
        &'b self,
        values: &'b [f64],
        transition: &Transition,
        control: Control,
    ) -> Result<Initial<'b>> {
        let logs_of = |probabilities: &[f64]| probabilities.iter().map(|p| p.ln()).collect();
        let (valid, logs) = match self {
            Self::Given => (is_stochastic_matrix(1, values), logs_of(values)),
            Self::Stationary => (true, logs_of(&stationary::of(transition, control)?)),
            Self::Logit(_) => (values.iter().all(|value| value.is_finite()), Vec::new()),
            Self::Carried(logs) => {
                let valid = logs.len() == transition.n_states && logs.iter().all(|&l| l <= 1e-9);
                (valid, logs.to_vec())
            }
        };
        require(valid, "initial probabilities")?;
        Ok(Initial { law: self, values, logs, n_states: transition.n_states })
    }
}

pub struct Initial<'a> {
    pub law: &'a InitialLaw<'a>,
    values: &'a [f64],
    /// Empty under a logit.
    pub logs: Vec<f64>,
    n_states: usize,
}

/// A window on the design of a logit, whose rows are the sequences.
fn window_on(isa: Isa, sequences: [usize; LANES]) -> Window {
    Window::single_step(isa, &sequences.map(|row| Span { sequence: 0, row, len: 1 }))
}

impl Initial<'_> {
    /// Log-probabilities, a cell for each state and a lane for each of `sequences`.
    pub fn fill(&self, isa: Isa, sequences: [usize; LANES], logs: &mut [Lanes]) {
        match self.law {
            InitialLaw::Logit(logit) => {
                logit.fill(&window_on(isa, sequences), self.values, true, logs, &mut Vec::new());
            }
            _ => logs.iter_mut().zip(&self.logs).for_each(|(cell, &l)| *cell = Lanes::splat(l)),
        }
    }

    pub fn logs_for(&self, isa: Isa, sequence: usize) -> Vec<f64> {
        let mut cells = vec![Lanes::splat(0.0); self.n_states];
        self.fill(isa, [sequence; LANES], &mut cells);
        cells.iter().map(|cell| cell.0[0]).collect()
    }

    /// Without a logit, the statistics are the expected counts of first states.
    pub fn stats_len(&self) -> usize {
        match self.law {
            InitialLaw::Logit(logit) => logit.stats_len(),
            _ => self.n_states,
        }
    }

    /// Counts the first step of `states` in the lanes whose bits are set in `starting`.
    pub fn accumulate(&self, window: &Window, starting: u8, states: &[Lanes], stats: &mut [f64]) {
        let counts = (0..self.n_states).map(|state| {
            let cell = states[state * window.pitch].0;
            Lanes(std::array::from_fn(|lane| cell[lane] * f64::from(starting >> lane & 1)))
        });
        let InitialLaw::Logit(logit) = self.law else {
            return stats.iter_mut().zip(counts).for_each(|(s, c)| *s += c.0.iter().sum::<f64>());
        };
        let (rows, scratch) = (window_on(window.isa, window.sequence), &mut Vec::new());
        let mut probabilities = vec![Lanes::splat(0.0); self.n_states];
        logit.fill(&rows, self.values, false, &mut probabilities, scratch);
        logit.accumulate(&rows, &counts.collect::<Vec<_>>(), &probabilities, stats, scratch);
    }

    pub fn surrogate(&self, stats: &[f64]) -> Surrogate {
        match self.law {
            InitialLaw::Given => Surrogate::from_score(stats.to_vec()),
            InitialLaw::Logit(logit) => logit.surrogate(stats),
            _ => Surrogate::default(),
        }
    }
}
