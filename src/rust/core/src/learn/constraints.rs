//! Fixed and tied parameters, and rows of probabilities that sum to one around them.

use std::ops::Range;

use crate::parameters::Link;

/// Ties across rows are met by iteration, to this error in the row sums.
const ROW_TOLERANCE: f64 = 1e-14;
const MOST_ROUNDS: usize = 5000;

#[derive(Default)]
pub struct Constraints {
    /// Each fixed parameter and its value.
    pub fixed: Vec<(usize, f64)>,
    /// Sets of parameters that share one value. No parameter is in two, or also fixed.
    pub ties: Vec<Vec<usize>>,
}

impl Constraints {
    /// Every parameter that is fixed or tied.
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.fixed.iter().map(|&(index, _)| index).chain(self.ties.iter().flatten().copied())
    }
}

/// Constraints, indexed for one model.
pub struct Rules {
    pub links: Vec<Link>,
    pub constraints: Constraints,
    pub is_fixed: Vec<bool>,
    /// For a tied parameter, the first of its set.
    pub leader: Vec<Option<u32>>,
    /// The probability that the fixed entries of each row leave to the others.
    budgets: Vec<f64>,
}

impl Rules {
    pub fn new(links: Vec<Link>, constraints: Constraints) -> Self {
        let (mut is_fixed, mut leader) = (vec![false; links.len()], vec![None; links.len()]);
        let rows = links.iter().filter_map(|link| link.row()).max().map_or(0, |last| last + 1);
        let mut budgets = vec![1.0f64; rows];
        for &(index, value) in &constraints.fixed {
            is_fixed[index] = true;
            if let Some(row) = links[index].row() {
                budgets[row] = (budgets[row] - value).max(0.0);
            }
        }
        for tie in &constraints.ties {
            tie.iter().for_each(|&index| leader[index] = Some(tie[0] as u32));
        }
        Self { links, constraints, is_fixed, leader, budgets }
    }

    pub fn is_constrained(&self, index: usize) -> bool {
        self.is_fixed[index] || self.leader[index].is_some()
    }

    pub fn touches(&self, range: &Range<usize>) -> bool {
        self.constraints.indices().any(|index| range.contains(&index))
    }

    /// Each probability that is free to move, and its row.
    #[inline]
    pub fn free_probabilities(&self) -> impl Iterator<Item = (usize, usize)> {
        let links = self.links.iter().zip(&self.is_fixed).enumerate();
        links.filter_map(|(index, (link, &fixed))| Some((index, link.row().filter(|_| !fixed)?)))
    }

    /// For each row, the sum of its free `counts` over its budget: their Lagrange multiplier.
    pub fn multipliers(&self, counts: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.budgets.len()];
        self.free_probabilities().for_each(|(index, row)| sums[row] += counts[index]);
        sums.iter()
            .zip(&self.budgets)
            .map(|(sum, budget)| if *budget > 0.0 { sum / budget } else { 0.0 })
            .collect()
    }

    /// Sets the probabilities that maximise `sum counts ln p`. A row with no counts stays as it is.
    pub fn maximize_rows(&self, counts: &[f64], parameters: &mut [f64]) {
        let row_of = |index: usize| self.links[index].row();
        let ties: Vec<&Vec<usize>> =
            self.constraints.ties.iter().filter(|tie| row_of(tie[0]).is_some()).collect();
        let mut counts = std::borrow::Cow::Borrowed(counts);
        if !ties.is_empty() {
            // A trace of the current values keeps every row's multiplier positive.
            self.free_probabilities()
                .for_each(|(index, _)| counts.to_mut()[index] += 1e-12 * parameters[index]);
        }
        let mut multipliers = self.multipliers(&counts);
        for _ in 0..MOST_ROUNDS {
            for (index, row) in self.free_probabilities().filter(|&(_, row)| multipliers[row] > 0.0)
            {
                parameters[index] = counts[index] / multipliers[row];
            }
            if ties.is_empty() {
                return;
            }
            for tie in &ties {
                let price: f64 =
                    tie.iter().filter_map(|&index| Some(multipliers[row_of(index)?])).sum();
                let value = tie.iter().map(|&index| counts[index]).sum::<f64>() / price;
                tie.iter().for_each(|&index| parameters[index] = value);
            }
            let sums = self.multipliers(parameters);
            if sums.iter().all(|&sum| sum == 0.0 || (sum - 1.0).abs() < ROW_TOLERANCE) {
                return;
            }
            multipliers.iter_mut().zip(sums).for_each(|(multiplier, sum)| *multiplier *= sum);
        }
    }

    /// Moves `parameters` to nearby values that obey the rules.
    pub fn impose(&self, parameters: &mut [f64]) {
        self.impose_on_values(parameters);
        let weights = parameters.to_vec();
        self.maximize_rows(&weights, parameters);
    }

    /// The same, for rows that already sum to one.
    pub fn impose_on_values(&self, parameters: &mut [f64]) {
        self.constraints.fixed.iter().for_each(|&(index, value)| parameters[index] = value);
        for tie in &self.constraints.ties {
            // As an offset from the first, so that values already equal keep every bit.
            let first = parameters[tie[0]];
            let mean =
                first + tie.iter().map(|&k| parameters[k] - first).sum::<f64>() / tie.len() as f64;
            tie.iter().for_each(|&index| parameters[index] = mean);
        }
    }
}
