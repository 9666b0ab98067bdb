//! Symbols, with a row of probabilities for each state.

use rand::RngExt;

use super::{Density, Emission, Given, Labelled, Predictive, Table, Tails, draw_index};
use crate::Random;
use crate::data::{Codes, Place, Window};
use crate::error::{Result, require};
use crate::parameters::{Link, is_stochastic_matrix};
use crate::simd::{Isa, Lanes};
use crate::surrogate::Surrogate;

pub struct Categorical<'a> {
    pub n_states: usize,
    pub codes: Codes<'a>,
}

impl Emission for Categorical<'_> {
    fn n_parameters(&self) -> usize {
        self.n_states * self.codes.symbols()
    }

    fn links(&self) -> Vec<Link> {
        Link::simplex_rows(self.n_states, self.codes.symbols())
    }

    fn bind<'b>(&'b self, parameters: &'b [f64], isa: Isa) -> Result<Box<dyn Density + 'b>> {
        require(is_stochastic_matrix(self.n_states, parameters), "emission probabilities")?;
        let table = Table::from_probabilities(&self.codes, isa, self.n_states, parameters);
        Ok(Box::new(Bound { emission: self, parameters, table }))
    }

    /// Symbols have no order, so each start gives them new random scores.
    fn features(&self, places: &[Place], random: &mut Random) -> Vec<Vec<f64>> {
        let scored = |_| {
            let scores: Vec<f64> = (0..self.codes.symbols()).map(|_| random.random()).collect();
            places
                .iter()
                .map(|&place| self.codes.at(place).map_or(f64::NAN, |k| scores[k]))
                .collect()
        };
        (0..self.n_states.min(self.codes.symbols() - 1).clamp(1, 4)).map(scored).collect()
    }

    fn start(&self, labelled: Labelled) -> Vec<f64> {
        // A start near zero would keep a symbol out of a state for hundreds of iterations.
        const POOLED_SHARE: f64 = 0.25;
        let (n, symbols) = (self.n_states, self.codes.symbols());
        let (mut counts, mut pooled) = (vec![0.0; n * symbols], vec![0.5; symbols]);
        let mut sizes = vec![0.0; n];
        for (&place, &label) in labelled.places.iter().zip(labelled.labels) {
            let Some(code) = self.codes.at(place) else { continue };
            pooled[code] += 1.0;
            if label < n {
                counts[label + n * code] += 1.0;
                sizes[label] += 1.0;
            }
        }
        let all: f64 = pooled.iter().sum();
        for (at, count) in counts.iter_mut().enumerate() {
            let own = (1.0 - POOLED_SHARE) / (sizes[at % n] + 1.0);
            *count = *count * own + (1.0 - sizes[at % n] * own) * pooled[at / n] / all;
        }
        counts
    }
}

/// A law on symbols, from which [`Predictive`] follows.
pub(super) trait SymbolLaw: Sync {
    fn codes(&self) -> &Codes<'_>;
    fn probabilities(&self, given: Given) -> impl Iterator<Item = f64>;
}

impl<T: SymbolLaw> Predictive for T {
    fn mean_len(&self) -> usize {
        self.codes().symbols()
    }

    fn observed(&self, place: Place, _: usize) -> f64 {
        self.codes().at(place).map_or(f64::NAN, |code| code as f64 + 1.0)
    }

    fn is_atom(&self, _: f64) -> bool {
        true
    }

    fn add_mean(&self, given: Given, weight: f64, sums: &mut [f64]) {
        sums.iter_mut().zip(self.probabilities(given)).for_each(|(sum, p)| *sum += weight * p);
    }

    fn tails(&self, given: Given, _: usize, x: f64) -> Tails {
        self.probabilities(given).zip(1..).fold((0.0, 0.0), |(lower, upper), (p, position)| {
            if f64::from(position) <= x { (lower + p, upper) } else { (lower, upper + p) }
        })
    }

    fn draw(&self, given: Given, random: &mut Random, value: &mut [f64]) {
        value[0] = draw_index(self.probabilities(given), random) as f64 + 1.0;
    }
}

struct Bound<'a> {
    emission: &'a Categorical<'a>,
    parameters: &'a [f64],
    table: Table<'a>,
}

impl SymbolLaw for Bound<'_> {
    fn codes(&self) -> &Codes<'_> {
        &self.emission.codes
    }

    fn probabilities(&self, given: Given) -> impl Iterator<Item = f64> {
        self.parameters[given.state..].iter().step_by(self.emission.n_states).copied()
    }
}

impl Density for Bound<'_> {
    fn add_log_density(&self, window: &Window, panel: &mut [Lanes], _: &mut Vec<Lanes>) {
        self.table.add_log_density(window, panel);
    }

    fn table(&self) -> Option<&Table<'_>> {
        Some(&self.table)
    }

    fn stats_len(&self) -> usize {
        self.table.counts_len()
    }

    fn accumulate(&self, window: &Window, states: &[Lanes], stats: &mut [f64], _: &mut Vec<Lanes>) {
        self.table.scatter(window, states, stats);
    }

    fn surrogate(&self, stats: &[f64], _: bool) -> Surrogate {
        Surrogate::from_score(self.table.gathered(stats))
    }

    fn predictive(&self) -> Option<&dyn Predictive> {
        Some(self)
    }
}
