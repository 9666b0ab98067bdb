//! The vector kernels that every univariate family shares, and their statistics.

use ndarray::Array2;

use super::Univariate;
use crate::data::{Column, Design, Window, scratch_rows};
use crate::emission::family::{Constants, Family, Features, Location};
use crate::emission::{Density, Predictive};
use crate::parameters::Link;
use crate::simd::math::{exp, ln_add};
use crate::simd::*;
use crate::surrogate::packed;
use crate::surrogate::{Block, Spread, Surrogate};

// One state's statistics, in order. Under a design, sums by term follow.
const WEIGHT: usize = 0;
const ZEROS: usize = 1;
const GRADIENT: usize = 2;
const INFORMATION: usize = 5;
const BY_TERM: usize = 11;

#[derive(Clone, Copy)]
struct State {
    /// The first parameter, and its log or complement.
    location: [f64; 2],
    constants: Constants,
    /// The logs of the mass at zero and of the rest.
    log_masses: [f64; 2],
}

pub(super) struct Bound<'a, F> {
    pub emission: &'a Univariate<'a, F>,
    pub parameters: &'a [f64],
    response: Column<'a>,
    states: Vec<State>,
}

/// What is computed once a window, for all states.
struct Prepared<'s> {
    raw: &'s [Lanes],
    features: [&'s [Lanes]; 3],
    design: &'s [Lanes],
    linear: &'s mut [Lanes],
}

/// One state's view of a window.
struct Steps<'p> {
    raw: &'p [Lanes],
    features: [&'p [Lanes]; 3],
    linear: &'p [Lanes],
    state: State,
    has_design: bool,
    has_zero_mass: bool,
}

impl Steps<'_> {
    /// The observation, its features, and the first parameter.
    #[inline(always)]
    fn at<F: Family, S: Simd>(&self, s: S, t: usize) -> (V<S>, Features<S>, Location<S>) {
        let (x, [first, second, third]) = (self.raw[t].get(s), self.features);
        let (linear, [value, other]) = (self.linear[t].get(s), self.state.location);
        let location = match F::LINKS[0] {
            _ if !self.has_design => Location { value: splat(s, value), other: splat(s, other) },
            Link::Log => Location { value: exp(linear), other: linear },
            Link::Logit => {
                let odds = exp(linear.max(-700.0).min(700.0));
                let other = 1.0 / (1.0 + odds);
                Location { value: odds * other, other }
            }
            _ => Location { value: linear, other: linear },
        };
        (x, [first[t].get(s), second[t].get(s), third[t].get(s)], location)
    }
}

impl<'a, F: Family> Bound<'a, F> {
    pub fn new(
        emission: &'a Univariate<'a, F>,
        parameters: &'a [f64],
        response: Column<'a>,
    ) -> Self {
        let mut bound = Self { emission, parameters, response, states: Vec::new() };
        let state = |state| {
            let (values, zero) = (emission.of_state(parameters, state), bound.zero_mass(state));
            let other = if F::LINKS[0] == Link::Logit { 1.0 - values[0] } else { values[0].ln() };
            let constants = emission.family.constants(&values);
            State {
                location: [values[0], other],
                constants,
                log_masses: [zero.ln(), (-zero).ln_1p()],
            }
        };
        bound.states = (0..emission.data.n_states).map(state).collect();
        bound
    }

    pub fn zero_mass(&self, state: usize) -> f64 {
        let at = state + self.emission.data.n_states * self.emission.family_columns();
        self.parameters.get(at).copied().unwrap_or(0.0)
    }

    /// Also returns five spare rows.
    fn prepare<'s>(
        &self,
        window: &Window,
        scratch: &'s mut Vec<Lanes>,
    ) -> (Prepared<'s>, &'s mut [Lanes]) {
        let data = &self.emission.data;
        let design_rows = data.design.as_ref().map_or(0, |design| design.panel_rows());
        let [raw, first, second, third, linear, design, spare] =
            scratch_rows(scratch, window, [1, 1, 1, 1, 1, design_rows, 5]);
        self.response.read(window, raw);
        data.design.iter().for_each(|columns| columns.read(window, design));
        match &data.sizes {
            Some(sizes) => sizes.read(window, linear),
            None if F::HAS_SIZE => linear.fill(Lanes::splat(data.size)),
            None => {}
        }
        vectorized!(window.isa, s => for t in 0..window.len {
            let x = raw[t].get(s);
            let outside = if F::DISCRETE || !data.zero_mass { x.is_nan() } else { !x.simd_gt(0.0) };
            // A missing row may have no size either.
            let size = keep(!outside, linear[t].get(s));
            let features = F::features(outside.select(splat(s, F::IN_SUPPORT), x), size);
            for (row, feature) in [&mut *first, second, third].into_iter().zip(features).take(F::FEATURES) {
                row[t].set(feature);
            }
        });
        let len = window.len;
        let features = [&first[..len], &second[..len], &third[..len]];
        (Prepared { raw: &raw[..len], features, design, linear: &mut linear[..len] }, spare)
    }

    /// Copies what one state's loop reads, so that it stays in registers.
    #[inline(always)]
    fn steps<'p, S: Simd>(
        &self,
        s: S,
        window: &Window,
        state: usize,
        prepared: &'p mut Prepared,
    ) -> Steps<'p> {
        let (data, len) = (&self.emission.data, window.len);
        if let Some(design) = &data.design {
            let coefficients = (&self.parameters[state..], self.states.len());
            design.predict(s, window, prepared.design, coefficients, prepared.linear);
        }
        let [first, second, third] = prepared.features;
        Steps {
            raw: &prepared.raw[..len],
            features: [&first[..len], &second[..len], &third[..len]],
            linear: &prepared.linear[..len],
            state: self.states[state],
            has_design: data.design.is_some(),
            has_zero_mass: F::TAKES_ZERO_MASS && data.zero_mass,
        }
    }

    /// The log-density with the mass at zero, given that of the family alone.
    #[inline(always)]
    fn with_zero_mass<S: Simd>(state: &State, x: V<S>, log: V<S>) -> V<S> {
        let (zero, rest) = (splat(x.simd, state.log_masses[0]), log + state.log_masses[1]);
        x.simd_eq(0.0).select(if F::DISCRETE { ln_add(zero, rest) } else { zero }, rest)
    }

    fn stats_per_state(&self) -> usize {
        BY_TERM + self.emission.data.design.as_ref().map_or(0, |d| d.terms() * (3 + d.terms()))
    }

    /// The information between two of one state's columns.
    fn information(&self, stats: &[f64], a: usize, b: usize) -> f64 {
        let (terms, (high, low)) = (self.emission.terms(), (a.max(b), a.min(b)));
        match &self.emission.data.design {
            Some(_) if high < terms => Design::product(&stats[BY_TERM + 3 * terms..], terms, a, b),
            Some(_) if low < terms => stats[BY_TERM + (high + 1 - terms) * terms + low],
            _ => stats[INFORMATION + packed(high + 1 - terms, low + 1 - terms)],
        }
    }
}

impl<F: Family> Density for Bound<'_, F> {
    fn add_log_density(&self, window: &Window, panel: &mut [Lanes], scratch: &mut Vec<Lanes>) {
        let (family, mut prepared) = (self.emission.family, self.prepare(window, scratch).0);
        vectorized!(window.isa, s => for index in 0..self.states.len() {
            let steps = self.steps(s, window, index, &mut prepared);
            for (t, sum) in (0..steps.raw.len()).zip(window.row_of_mut(panel, index)) {
                let (x, features, location) = steps.at::<F, _>(s, t);
                let log = family.log_density(features, location, &steps.state.constants);
                // Infinity less infinity arises only where the density has underflowed.
                let log = log.max_precise(f64::NEG_INFINITY);
                let log = if steps.has_zero_mass { Self::with_zero_mass(&steps.state, x, log) } else { log };
                sum.set(sum.get(s) + keep(x.simd_eq(x), log));
            }
        });
    }

    fn stats_len(&self) -> usize {
        self.states.len() * self.stats_per_state()
    }

    fn accumulate(
        &self,
        window: &Window,
        states: &[Lanes],
        stats: &mut [f64],
        scratch: &mut Vec<Lanes>,
    ) {
        let (family, data, count) = (self.emission.family, &self.emission.data, F::LINKS.len());
        let (mut prepared, spare) = self.prepare(window, scratch);
        let (by_step, spare) = spare.split_at_mut(4 * window.pitch);
        let per_state =
            states.chunks(window.pitch).zip(stats.chunks_mut(self.stats_per_state())).enumerate();
        vectorized!(window.isa, s => for (index, (weights, stats)) in per_state {
            let steps = self.steps(s, window, index, &mut prepared);
            let (state, mut sums) = (&steps.state, [splat(s, 0.0); BY_TERM]);
            for (t, weight) in (0..steps.raw.len()).zip(weights) {
                let (x, features, location) = steps.at::<F, _>(s, t);
                let mut weight = keep(x.simd_eq(x), weight.get(s));
                sums[WEIGHT] += weight;
                if steps.has_zero_mass {
                    let mut share = splat(s, 1.0);
                    if F::DISCRETE {
                        let log = family.log_density(features, location, &state.constants);
                        let log = Self::with_zero_mass(state, x, log).max(f64::MIN);
                        share = exp((state.log_masses[0] - log).min(0.0));
                    }
                    let zeros = keep(x.simd_eq(0.0), weight * share);
                    sums[ZEROS] += zeros;
                    weight -= zeros;
                }
                let score = family.score(features, location, &state.constants);
                // A state that gives a row no weight may give it an infinite score.
                let counts = weight.simd_gt(0.0);
                for k in 0..F::LINKS.len() {
                    sums[GRADIENT + k] += keep(counts, weight * score.gradient[k]);
                }
                for k in 0..packed(F::LINKS.len(), 0) {
                    sums[INFORMATION + k] = weight.mul_add(score.information[k], sums[INFORMATION + k]);
                }
                if steps.has_design {
                    by_step[t].set(keep(counts, weight * score.gradient[0]));
                    for k in 0..F::LINKS.len() {
                        let information = weight * score.information[packed(k, 0)];
                        by_step[(k + 1) * window.pitch + t].set(information);
                    }
                }
            }
            for k in 0..INFORMATION + packed(F::LINKS.len(), 0) {
                stats[k] += sums[k].reduce_sum();
            }
            if let Some(design) = &data.design {
                let (moments, products) = stats[BY_TERM..].split_at_mut(3 * design.terms());
                for (k, moments) in moments.chunks_mut(design.terms()).enumerate().take(count) {
                    let weights = window.row_of(by_step, if k == 0 { 0 } else { k + 1 });
                    design.add_moments(s, window, prepared.design, weights, moments);
                }
                design.add_products(s, window, prepared.design, (window.row_of(by_step, 1), spare), products);
            }
        });
    }

    fn surrogate(&self, stats: &[f64], _: bool) -> Surrogate {
        let Univariate { family, data, floor, .. } = self.emission;
        let (n, terms, columns) =
            (data.n_states, self.emission.terms(), self.emission.family_columns());
        let mut surrogate = Surrogate::from_score(vec![0.0; self.parameters.len()]);
        let mut spreads = Vec::new();
        for (state, stats) in stats.chunks(self.stats_per_state()).enumerate() {
            let (values, weight) =
                (self.emission.of_state(self.parameters, state), stats[WEIGHT] - stats[ZEROS]);
            let indices: Vec<usize> = (0..columns).map(|column| state + n * column).collect();
            for (column, &index) in indices.iter().enumerate() {
                let by_term = data.design.is_some() && column < terms;
                surrogate.score[index] =
                    stats[if by_term { BY_TERM + column } else { GRADIENT + column + 1 - terms }];
            }
            let mean_score = [GRADIENT, GRADIENT + 1, INFORMATION].map(|at| stats[at] / weight);
            let maximum = (data.design.is_none() && weight > 0.0)
                .then(|| family.maximum(&values, mean_score));
            surrogate.blocks.push(Block {
                indices,
                information: Array2::from_shape_fn([columns; 2], |(a, b)| {
                    self.information(stats, a, b)
                }),
                maximum: maximum.flatten().map(|values| values[..columns].to_vec()),
            });
            let support = weight / terms as f64;
            spreads.extend(family.width(&values, *floor).map(|width| Spread {
                state,
                support,
                width,
            }));
            if data.zero_mass {
                let (index, mass) = (state + n * columns, self.zero_mass(state));
                surrogate.score[index] = stats[ZEROS] - mass * stats[WEIGHT];
                surrogate.blocks.push(Block {
                    indices: vec![index],
                    information: Array2::from_elem([1, 1], stats[WEIGHT] * mass * (1.0 - mass)),
                    maximum: (stats[WEIGHT] > 0.0)
                        .then(|| vec![(stats[ZEROS] / stats[WEIGHT]).min(1.0)]),
                });
            }
        }
        surrogate.spreads.push(spreads);
        surrogate
    }

    fn predictive(&self) -> Option<&dyn Predictive> {
        Some(self)
    }
}
