//! Each state as a mixture. Component k of state i is state `i + N k` of an inner emission.

use super::{Density, Emission, Given, Labelled, Predictive, Tails, draw_index};
use crate::Random;
use crate::data::{Place, Span, Window};
use crate::error::{Result, require};
use crate::parameters::{Link, is_stochastic_matrix};
use crate::simd::math::{exp, ln};
use crate::simd::*;
use crate::surrogate::Surrogate;

/// Parameters are the weights, states by components, and then the inner emission's.
pub struct Mixture<'a> {
    pub n_states: usize,
    pub components: usize,
    pub inner: Box<dyn Emission + 'a>,
}

impl Mixture<'_> {
    fn n_weights(&self) -> usize {
        self.n_states * self.components
    }
}

impl Emission for Mixture<'_> {
    fn n_parameters(&self) -> usize {
        self.n_weights() + self.inner.n_parameters()
    }

    fn information_len(&self) -> usize {
        self.inner.information_len()
    }

    fn links(&self) -> Vec<Link> {
        [Link::simplex_rows(self.n_states, self.components), self.inner.links()].concat()
    }

    fn bind<'b>(&'b self, parameters: &'b [f64], isa: Isa) -> Result<Box<dyn Density + 'b>> {
        let (weights, inner) = parameters.split_at(self.n_weights());
        require(is_stochastic_matrix(self.n_states, weights), "mixture weights")?;
        let log_weights = weights.iter().map(|weight| weight.ln()).collect();
        Ok(Box::new(Bound {
            n: self.n_states,
            weights,
            log_weights,
            inner: self.inner.bind(inner, isa)?,
        }))
    }

    fn features(&self, places: &[Place], random: &mut Random) -> Vec<Vec<f64>> {
        self.inner.features(places, random)
    }

    /// Splits each state's rows evenly along the first feature.
    fn start(&self, labelled: Labelled) -> Vec<f64> {
        let feature = self.features(labelled.places, &mut crate::random(0, 0)).swap_remove(0);
        let mut labels = vec![usize::MAX; feature.len()];
        for state in 0..self.n_states {
            let own = |&row: &usize| labelled.labels[row] == state && !feature[row].is_nan();
            let mut rows: Vec<usize> = (0..feature.len()).filter(own).collect();
            rows.sort_by(|&a, &b| feature[a].total_cmp(&feature[b]));
            for (rank, &row) in rows.iter().enumerate() {
                labels[row] = state + self.n_states * (rank * self.components / rows.len());
            }
        }
        let weights = vec![1.0 / self.components as f64; self.n_weights()];
        [weights, self.inner.start(Labelled { labels: &labels, ..labelled })].concat()
    }

    fn calibrate(&mut self, spans: &[Span]) {
        self.inner.calibrate(spans);
    }

    fn confine(&self, parameters: &mut [f64]) {
        self.inner.confine(&mut parameters[self.n_weights()..]);
    }
}

struct Bound<'a> {
    n: usize,
    weights: &'a [f64],
    log_weights: Vec<f64>,
    inner: Box<dyn Density + 'a>,
}

impl Bound<'_> {
    /// A panel of each component's share of its state, and one of each state's log-density.
    fn shares(&self, window: &Window, scratch: &mut Vec<Lanes>) -> (Vec<Lanes>, Vec<Lanes>) {
        let (pitch, all) = (window.pitch, self.weights.len());
        let mut shares = Vec::with_capacity((all + 1) * pitch);
        for &log in self.log_weights.iter().chain([&0.0]) {
            shares.resize(shares.len() + pitch, Lanes::splat(log));
        }
        self.inner.add_log_density(window, &mut shares, scratch);
        let mut logs = vec![Lanes::splat(0.0); self.n * pitch];
        vectorized!(window.isa, s => for state in 0..self.n {
            for t in 0..window.len {
                let cells = (state * pitch + t..all * pitch).step_by(self.n * pitch);
                let (mut top, mut sum) = (splat(s, f64::MIN), splat(s, 0.0));
                for at in cells.clone() {
                    top = top.max(shares[at].get(s));
                }
                for at in cells.clone() {
                    let weight = exp(shares[at].get(s) - top);
                    shares[at].set(weight);
                    sum += weight;
                }
                logs[state * pitch + t].set(top + ln(sum));
                let scale = 1.0 / sum.max(1.0);
                for at in cells {
                    let share = shares[at].get(s) * scale;
                    shares[at].set(share);
                }
            }
        });
        (shares, logs)
    }

    fn law(&self) -> &dyn Predictive {
        self.inner.predictive().expect("checked before this is offered as predictive")
    }

    fn components<'g>(&self, given: Given<'g>) -> impl Iterator<Item = (f64, Given<'g>)> {
        let states = (given.state..self.weights.len()).step_by(self.n);
        states.map(move |state| (self.weights[state], Given { state, ..given }))
    }
}

impl Density for Bound<'_> {
    fn add_log_density(&self, window: &Window, panel: &mut [Lanes], scratch: &mut Vec<Lanes>) {
        let logs = self.shares(window, scratch).1;
        vectorized!(window.isa, s => for (sum, log) in panel.iter_mut().zip(&logs) {
            sum.set(sum.get(s) + log.get(s));
        });
    }

    fn stats_len(&self) -> usize {
        self.weights.len() + self.inner.stats_len()
    }

    fn accumulate(
        &self,
        window: &Window,
        states: &[Lanes],
        stats: &mut [f64],
        scratch: &mut Vec<Lanes>,
    ) {
        let mut shares = self.shares(window, scratch).0;
        let (counts, inner) = stats.split_at_mut(self.weights.len());
        vectorized!(window.isa, s => for (component, count) in counts.iter_mut().enumerate() {
            let row = window.row_of_mut(&mut shares, component);
            for (share, state) in row.iter_mut().zip(window.row_of(states, component % self.n)) {
                share.set(share.get(s) * state.get(s));
            }
            *count += total(s, row);
        });
        self.inner.accumulate(window, &shares, inner, scratch);
    }

    fn surrogate(&self, stats: &[f64], constrained: bool) -> Surrogate {
        let (counts, inner) = stats.split_at(self.weights.len());
        let mut surrogate = Surrogate::from_score(counts.to_vec());
        surrogate.append(self.inner.surrogate(inner, constrained));
        surrogate.spreads.iter_mut().flatten().for_each(|spread| spread.state %= self.n);
        surrogate
    }

    fn predictive(&self) -> Option<&dyn Predictive> {
        self.inner.predictive().and(Some(self))
    }
}

impl Predictive for Bound<'_> {
    fn dimension(&self) -> usize {
        self.law().dimension()
    }

    fn observed(&self, place: Place, coordinate: usize) -> f64 {
        self.law().observed(place, coordinate)
    }

    fn add_mean(&self, given: Given, weight: f64, sums: &mut [f64]) {
        self.components(given)
            .for_each(|(share, given)| self.law().add_mean(given, weight * share, sums));
    }

    fn tails(&self, given: Given, coordinate: usize, x: f64) -> Tails {
        crate::predict::mixed_tails(self.law(), self.components(given), coordinate, x)
    }

    fn draw(&self, given: Given, random: &mut Random, value: &mut [f64]) {
        let component = draw_index(self.components(given).map(|(share, _)| share), random);
        self.law().draw(Given { state: given.state + self.n * component, ..given }, random, value);
    }
}
