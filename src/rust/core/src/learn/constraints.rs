//! Fixed and tied parameters, and rows of probabilities that sum to one around them.

use std::ops::Range;

use crate::parameters::{Link, partial_row_sums, stretch_of};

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
    /// The free probabilities that form large column-major matrices: their cells and their rows.
    matrices: Vec<(Range<usize>, Range<usize>)>,
    /// The other free probabilities, each with its row.
    scattered: Vec<(u32, u32)>,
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
        let (matrices, scattered) = (Vec::new(), Vec::new());
        let mut rules = Self { links, constraints, is_fixed, leader, budgets, matrices, scattered };
        rules.find_free_probabilities();
        rules
    }

    fn find_free_probabilities(&mut self) {
        const LARGE: usize = 256;
        let Self { links, is_fixed, matrices, scattered, .. } = self;
        let row_at = |index: usize| links.get(index)?.row().filter(|_| !is_fixed[index]);
        let mut start = 0;
        while start < links.len() {
            let Some(first) = row_at(start) else {
                start += 1;
                continue;
            };
            let follows = |(index, row): &(usize, usize)| row_at(*index) == Some(*row);
            let rows = first..first + (start..).zip(first..).take_while(follows).count();
            let end = start + (start..).zip(rows.clone().cycle()).take_while(follows).count();
            if end - start >= LARGE {
                matrices.push((start..end, rows));
            } else {
                scattered
                    .extend((start..end).zip(rows.cycle()).map(|(k, row)| (k as u32, row as u32)));
            }
            start = end;
        }
    }

    fn scattered(&self) -> impl Iterator<Item = (usize, usize)> {
        self.scattered.iter().map(|&(index, row)| (index as usize, row as usize))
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
        let cells =
            |(cells, rows): &(Range<usize>, Range<usize>)| cells.clone().zip(rows.clone().cycle());
        self.matrices.iter().flat_map(cells).chain(self.scattered())
    }

    /// For each row, the sum of its free `counts` over its budget: their Lagrange multiplier.
    pub fn multipliers(&self, counts: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.budgets.len()];
        for (cells, rows) in &self.matrices {
            let parts = partial_row_sums(rows.len(), &counts[cells.clone()], |count| count);
            rows.clone().cycle().zip(parts).for_each(|(row, part)| sums[row] += part);
        }
        self.scattered().for_each(|(index, row)| sums[row] += counts[index]);
        sums.iter()
            .zip(&self.budgets)
            .map(|(sum, budget)| if *budget > 0.0 { sum / budget } else { 0.0 })
            .collect()
    }

    /// Sets each free probability to its count over its row's multiplier, unless that is zero.
    fn divide(&self, counts: &[f64], multipliers: &[f64], parameters: &mut [f64]) {
        let share = |count: f64, by: f64, old: f64| if by > 0.0 { count / by } else { old };
        for (cells, rows) in &self.matrices {
            let stretch = stretch_of(rows.len(), cells.len());
            let by: Vec<f64> = multipliers[rows.clone()].repeat(stretch / rows.len());
            let stretches = parameters[cells.clone()].chunks_mut(stretch);
            for (values, counts) in stretches.zip(counts[cells.clone()].chunks(stretch)) {
                for ((value, &count), &by) in values.iter_mut().zip(counts).zip(&by) {
                    *value = share(count, by, *value);
                }
            }
        }
        for (index, row) in self.scattered() {
            parameters[index] = share(counts[index], multipliers[row], parameters[index]);
        }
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
            self.divide(&counts, &multipliers, parameters);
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
