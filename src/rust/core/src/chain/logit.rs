//! Multinomial logits: rows of probabilities that depend on covariates.
//!
//! They drive transitions, the initial state and categorical responses. Slots number a
//! groups-by-outcomes matrix by columns, and parameters are a matrix of free slots by terms.

use ndarray::Array2;

use crate::data::{Design, Window, scratch_rows};
use crate::error::{Result, require};
use crate::parameters::Link;
use crate::simd::math::{exp, ln};
use crate::simd::*;
use crate::surrogate::packed;
use crate::surrogate::{Block, Surrogate};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Impossible,
    /// Its linear predictor is zero. Each group has one.
    Reference,
    Free,
}

/// The outcomes of one group that can happen.
struct Group {
    reference: usize,
    /// The slot of each free outcome, and its row among the parameters.
    free: Vec<(usize, usize)>,
}

impl Group {
    fn slots(&self) -> impl Iterator<Item = usize> {
        self.free.iter().map(|&(slot, _)| slot).chain([self.reference])
    }

    /// A gradient for each free outcome, then a square for each pair of them.
    fn stats_len(&self, terms: usize) -> usize {
        self.free.len() * terms + packed(self.free.len(), 0) * terms * terms
    }
}

pub struct Logit<'a> {
    pub design: Design<'a>,
    roles: Vec<Role>,
    groups: Vec<Group>,
    n_free: usize,
}

impl<'a> Logit<'a> {
    pub fn new(n_groups: usize, roles: Vec<Role>, design: Design<'a>) -> Result<Self> {
        let unset = || Group { reference: usize::MAX, free: Vec::new() };
        let mut groups: Vec<Group> = std::iter::repeat_with(unset).take(n_groups).collect();
        let mut n_free = 0;
        for (slot, role) in roles.iter().enumerate() {
            match role {
                Role::Impossible => {}
                Role::Reference => groups[slot % n_groups].reference = slot,
                Role::Free => {
                    groups[slot % n_groups].free.push((slot, n_free));
                    n_free += 1;
                }
            }
        }
        require(groups.iter().all(|group| group.reference != usize::MAX), "logit references")?;
        Ok(Self { design, roles, groups, n_free })
    }

    pub fn n_slots(&self) -> usize {
        self.roles.len()
    }

    pub fn n_parameters(&self) -> usize {
        self.n_free * self.design.terms()
    }

    pub fn links(&self) -> Vec<Link> {
        vec![Link::Coefficient; self.n_parameters()]
    }

    pub fn allows(&self, slot: usize) -> bool {
        self.roles[slot] != Role::Impossible
    }

    /// Coefficients that give these positive weights by slot, whatever the covariates.
    pub fn constant(&self, weights: &[f64]) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.n_parameters()];
        for group in &self.groups {
            for &(slot, row) in &group.free {
                let log_odds = (weights[slot] / weights[group.reference]).ln();
                for (term, share) in self.design.constant.iter().enumerate() {
                    coefficients[row + self.n_free * term] = share * log_odds;
                }
            }
        }
        coefficients
    }

    /// Probabilities or their logs, a row of `panel` for each slot.
    pub fn fill(
        &self,
        window: &Window,
        coefficients: &[f64],
        log: bool,
        panel: &mut [Lanes],
        scratch: &mut Vec<Lanes>,
    ) {
        let [x, tops, sums] = scratch_rows(scratch, window, [self.design.panel_rows(), 1, 1]);
        self.design.read(window, x);
        for slot in (0..self.n_slots()).filter(|&slot| !self.allows(slot)) {
            let never = if log { f64::NEG_INFINITY } else { 0.0 };
            window.row_of_mut(panel, slot).fill(Lanes::splat(never));
        }
        vectorized!(window.isa, s => for group in &self.groups {
            window.row_of_mut(panel, group.reference).fill(Lanes::splat(0.0));
            tops.fill(Lanes::splat(0.0));
            sums.fill(Lanes::splat(0.0));
            for &(slot, row) in &group.free {
                let linear = window.row_of_mut(panel, slot);
                self.design.predict(s, window, x, (&coefficients[row..], self.n_free), linear);
                for (top, cell) in tops.iter_mut().zip(linear) {
                    top.set(top.get(s).max(cell.get(s)));
                }
            }
            for slot in group.slots() {
                for ((cell, top), sum) in window.row_of_mut(panel, slot).iter_mut().zip(&*tops).zip(&mut *sums) {
                    let lowered = cell.get(s) - top.get(s);
                    let weight = exp(lowered);
                    sum.set(sum.get(s) + weight);
                    cell.set(if log { lowered } else { weight });
                }
            }
            for sum in &mut sums[..window.len] {
                sum.set(if log { ln(sum.get(s)) } else { 1.0 / sum.get(s) });
            }
            for slot in group.slots() {
                for (cell, sum) in window.row_of_mut(panel, slot).iter_mut().zip(&*sums) {
                    cell.set(if log { cell.get(s) - sum.get(s) } else { cell.get(s) * sum.get(s) });
                }
            }
        });
    }

    pub fn stats_len(&self) -> usize {
        self.groups.iter().map(|group| group.stats_len(self.design.terms())).sum()
    }

    /// Adds the gradient and information of expected `counts`, given `probabilities`, both by slot.
    pub fn accumulate(
        &self,
        window: &Window,
        counts: &[Lanes],
        probabilities: &[Lanes],
        mut stats: &mut [f64],
        scratch: &mut Vec<Lanes>,
    ) {
        let (design, terms) = (&self.design, self.design.terms());
        let [x, trials, weights, spare] =
            scratch_rows(scratch, window, [design.panel_rows(), 1, 1, 1]);
        design.read(window, x);
        vectorized!(window.isa, s => for group in &self.groups {
            let own = stats.split_off_mut(..group.stats_len(terms)).expect("room for each group");
            let (gradient, information) = own.split_at_mut(group.free.len() * terms);
            trials.fill(Lanes::splat(0.0));
            for slot in group.slots() {
                for (sum, count) in trials.iter_mut().zip(window.row_of(counts, slot)) {
                    sum.set(sum.get(s) + count.get(s));
                }
            }
            for (a, &(slot, _)) in group.free.iter().enumerate() {
                let (p, count) = (window.row_of(probabilities, slot), window.row_of(counts, slot));
                for t in 0..window.len {
                    weights[t].set(count[t].get(s) - trials[t].get(s) * p[t].get(s));
                }
                design.add_moments(s, window, x, weights, &mut gradient[a * terms..]);
                for (b, &(other, _)) in group.free[..=a].iter().enumerate() {
                    let (q, same) = (window.row_of(probabilities, other), f64::from(a == b));
                    for t in 0..window.len {
                        weights[t].set(trials[t].get(s) * p[t].get(s) * (same - q[t].get(s)));
                    }
                    let square = &mut information[packed(a, b) * terms * terms..];
                    design.add_products(s, window, x, (weights, spare), square);
                }
            }
        });
    }

    pub fn surrogate(&self, mut stats: &[f64]) -> Surrogate {
        let terms = self.design.terms();
        let mut surrogate = Surrogate::from_score(vec![0.0; self.n_parameters()]);
        for group in &self.groups {
            let own = stats.split_off(..group.stats_len(terms)).expect("room for each group");
            let (gradient, squares) = own.split_at(group.free.len() * terms);
            let index = |k: usize| group.free[k / terms].1 + self.n_free * (k % terms);
            let indices: Vec<usize> = (0..gradient.len()).map(index).collect();
            indices.iter().zip(gradient).for_each(|(&index, &g)| surrogate.score[index] = g);
            let information = Array2::from_shape_fn([indices.len(); 2], |(k, l)| {
                let square = &squares[packed(k / terms, l / terms) * terms * terms..];
                Design::product(square, terms, k % terms, l % terms)
            });
            surrogate.blocks.push(Block { indices, information, maximum: None });
        }
        surrogate
    }
}
