//! The multivariate normal's kernels. Rows with missing coordinates are patched lane by lane.

use super::MvNormal;
use super::law::{Conditional, Law};
use crate::Random;
use crate::data::{Place, Window, lanes_of, scratch_rows};
use crate::emission::family::{draw_normal, normal_tails};
use crate::emission::{Density, Given, Predictive, Tails};
use crate::simd::*;
use crate::surrogate::Surrogate;

pub struct Bound<'a> {
    pub emission: &'a MvNormal<'a>,
    pub parameters: &'a [f64],
    pub laws: Vec<Law>,
}

/// A step and lane with missing coordinates.
struct Gap {
    t: usize,
    lane: usize,
    missing: Vec<usize>,
}

struct Prepared<'s> {
    response: &'s [Lanes],
    design: &'s [Lanes],
    gaps: Vec<Gap>,
}

impl Bound<'_> {
    pub fn law(&self, state: usize) -> &Law {
        &self.laws[state % self.laws.len()]
    }

    /// The lengths of one state's sums: weights, residuals by terms, residuals by residuals, and
    /// terms by terms.
    pub fn stats_lens(&self) -> [usize; 4] {
        let (d, terms) = (self.emission.dimension(), self.emission.terms());
        [1, d * terms, self.emission.entries.len(), terms * terms]
    }

    /// Also returns a panel for residuals and two spare rows.
    fn prepare<'s>(
        &self,
        window: &Window,
        scratch: &'s mut Vec<Lanes>,
    ) -> (Prepared<'s>, [&'s mut [Lanes]; 3]) {
        let (MvNormal { response: columns, design: terms, .. }, d) =
            (self.emission, self.emission.dimension());
        let design_rows = terms.as_ref().map_or(0, |terms| terms.panel_rows());
        let [response, design, residuals, first, second] =
            scratch_rows(scratch, window, [d, design_rows, d, 1, 1]);
        columns
            .iter()
            .enumerate()
            .for_each(|(a, column)| column.read(window, window.row_of_mut(response, a)));
        terms.iter().for_each(|terms| terms.read(window, design));
        let mut gaps = Vec::new();
        vectorized!(window.isa, s => for t in 0..window.len {
            let mut incomplete = Mask::splat(s, false);
            for a in 0..d {
                incomplete |= response[a * window.pitch + t].get(s).is_nan();
            }
            if incomplete.any_true() {
                for lane in lanes_of(incomplete.to_bitmask() as u8) {
                    let missing = (0..d).filter(|a| response[a * window.pitch + t].0[lane].is_nan()).collect();
                    gaps.push(Gap { t, lane, missing });
                }
            }
        });
        (Prepared { response, design, gaps }, [residuals, first, second])
    }

    /// One state's residuals, with missing ones at their conditional means. `visit` sees each gap,
    /// and its conditional law unless the whole row is missing.
    fn residuals(
        &self,
        window: &Window,
        (prepared, state): (&Prepared, usize),
        residuals: &mut [Lanes],
        mut visit: impl FnMut(&Gap, Option<&Conditional>),
    ) {
        let (emission, d) = (self.emission, self.emission.dimension());
        vectorized!(window.isa, s => for a in 0..d {
            let coefficients = &self.parameters[emission.mean_index(state, a, 0)..];
            let row = window.row_of_mut(residuals, a);
            if let Some(design) = &emission.design {
                design.predict(s, window, prepared.design, (coefficients, emission.n_states * d), row);
            }
            for (residual, x) in row.iter_mut().zip(window.row_of(prepared.response, a)) {
                let mean = if emission.design.is_some() { residual.get(s) } else { splat(s, coefficients[0]) };
                residual.set(x.get(s) - mean);
            }
        });
        let mut observed = Vec::new();
        for gap in &prepared.gaps {
            let at = |a: usize| a * window.pitch + gap.t;
            gap.missing.iter().for_each(|&a| residuals[at(a)].0[gap.lane] = 0.0);
            let conditional =
                (gap.missing.len() < d).then(|| self.law(state).conditional(&gap.missing));
            if let Some(conditional) = &conditional {
                observed.clear();
                observed.extend((0..d).map(|a| residuals[at(a)].0[gap.lane]));
                for (slopes, &a) in conditional.regression.row_iter().zip(&gap.missing) {
                    residuals[at(a)].0[gap.lane] =
                        slopes.iter().zip(&observed).map(|(slope, r)| slope * r).sum();
                }
            }
            visit(gap, conditional.as_deref());
        }
    }

    fn mean(&self, Given { place, state, lags }: Given, coordinate: usize) -> f64 {
        let coefficients = &self.parameters[self.emission.mean_index(state, coordinate, 0)..];
        let stride = self.emission.n_states * self.emission.dimension();
        let design = self.emission.design.as_ref();
        design.map_or(coefficients[0], |design| {
            design.predict_row(place, (coefficients, stride), lags)
        })
    }
}

/// Subtracts half the squared length of the whitened residuals from `K` steps of `logs`.
#[inline(always)]
fn subtract_distance<S: Simd, const K: usize>(
    s: S,
    (whitener, d, diagonal): (&[f64], usize, bool),
    (residuals, pitch): (&[Lanes], usize),
    logs: &mut [Lanes; K],
) {
    for (a, weights) in whitener.chunks_exact(d).enumerate() {
        let mut z = [splat(s, 0.0); K];
        for b in if diagonal { a } else { 0 }..a + 1 {
            let cells = &residuals[b * pitch..][..K];
            for k in 0..K {
                z[k] = cells[k].get(s).mul_add(weights[b], z[k]);
            }
        }
        for (log, z) in logs.iter_mut().zip(z) {
            log.set((z * -0.5).mul_add(z, log.get(s)));
        }
    }
}

impl Density for Bound<'_> {
    fn add_log_density(&self, window: &Window, panel: &mut [Lanes], scratch: &mut Vec<Lanes>) {
        let (prepared, [residuals, ..]) = self.prepare(window, scratch);
        for state in 0..self.emission.n_states {
            let (law, logs) = (self.law(state), window.row_of_mut(panel, state));
            self.residuals(window, (&prepared, state), residuals, |gap, conditional| {
                logs[gap.t].0[gap.lane] -= conditional.map_or(law.log_peak, |c| c.log_peak);
            });
            let shape = (
                law.whitener.as_slice(),
                self.emission.dimension(),
                self.emission.covariance.diagonal,
            );
            vectorized!(window.isa, s => {
                for log in logs.iter_mut() {
                    log.set(log.get(s) + law.log_peak);
                }
                let (fours, rest) = logs.as_chunks_mut::<4>();
                for (k, logs) in fours.iter_mut().enumerate() {
                    subtract_distance(s, shape, (&residuals[4 * k..], window.pitch), logs);
                }
                for (t, log) in (4 * fours.len()..).zip(rest) {
                    subtract_distance(s, shape, (&residuals[t..], window.pitch), std::array::from_mut(log));
                }
            });
        }
    }

    fn stats_len(&self) -> usize {
        self.emission.n_states * self.stats_lens().iter().sum::<usize>()
    }

    fn accumulate(
        &self,
        window: &Window,
        states: &[Lanes],
        stats: &mut [f64],
        scratch: &mut Vec<Lanes>,
    ) {
        let (prepared, [residuals, weights, weighted]) = self.prepare(window, scratch);
        let (weights, weighted) = (&mut weights[..window.len], &mut weighted[..window.len]);
        let (MvNormal { design, entries, .. }, terms) = (self.emission, self.emission.terms());
        for (state, mut stats) in stats.chunks_mut(self.stats_lens().iter().sum()).enumerate() {
            let [weight, moments, scatter, products] = self
                .stats_lens()
                .map(|len| stats.split_off_mut(..len).expect("the lengths add up"));
            weights.copy_from_slice(window.row_of(states, state));
            self.residuals(window, (&prepared, state), residuals, |gap, conditional| {
                let weight = &mut weights[gap.t].0[gap.lane];
                let Some(conditional) = conditional else { return *weight = 0.0 };
                for (k, &b) in gap.missing.iter().enumerate() {
                    for (l, &a) in gap.missing.iter().enumerate().skip(k) {
                        if let Ok(entry) = entries.binary_search_by_key(&(b, a), |&(a, b)| (b, a)) {
                            scatter[entry] += *weight * conditional.covariance[(l, k)];
                        }
                    }
                }
            });
            vectorized!(window.isa, s => {
                weight[0] += total(s, weights);
                for (sum, &(a, b)) in scatter.iter_mut().zip(entries) {
                    // Each column of entries opens on the diagonal.
                    if a == b {
                        for ((cell, weight), r) in weighted.iter_mut().zip(&*weights).zip(window.row_of(residuals, b)) {
                            cell.set(weight.get(s) * r.get(s));
                        }
                        match design {
                            Some(design) => design.add_moments(s, window, prepared.design, weighted, &mut moments[b * terms..]),
                            None => moments[b] += total(s, weighted),
                        }
                    }
                    *sum += dot(s, weighted, window.row_of(residuals, a));
                }
                match design {
                    Some(design) => design.add_products(s, window, prepared.design, (weights, weighted), products),
                    None => products[0] = weight[0],
                }
            });
        }
    }

    fn surrogate(&self, stats: &[f64], constrained: bool) -> Surrogate {
        super::surrogate::of(self, stats, constrained)
    }

    fn predictive(&self) -> Option<&dyn Predictive> {
        Some(self)
    }
}

impl Predictive for Bound<'_> {
    fn dimension(&self) -> usize {
        self.emission.dimension()
    }

    fn observed(&self, place: Place, coordinate: usize) -> f64 {
        self.emission.response[coordinate].number(place)
    }

    fn add_mean(&self, given: Given, weight: f64, sums: &mut [f64]) {
        sums.iter_mut().enumerate().for_each(|(a, sum)| *sum += weight * self.mean(given, a));
    }

    fn tails(&self, given: Given, a: usize, x: f64) -> Tails {
        normal_tails((x - self.mean(given, a)) / self.law(given.state).covariance[(a, a)].sqrt())
    }

    fn draw(&self, given: Given, random: &mut Random, value: &mut [f64]) {
        let root = &self.law(given.state).root;
        value.fill_with(|| draw_normal(random));
        for a in (0..value.len()).rev() {
            value[a] = self.mean(given, a) + (0..=a).map(|b| root[(a, b)] * value[b]).sum::<f64>();
        }
    }
}
