//! The law of one response when its state is known only by probabilities.

use std::f64::consts::{PI, TAU};

use ndarray::{ArrayView2, ArrayViewMut2, Axis};
use rand::RngExt;

use crate::control::Control;
use crate::data::Place;
use crate::emission::{Given, Predictive, Tails};
use crate::error::Result;

const ROWS_PER_TASK: usize = 2048;
/// Roughly the multiply-adds in one distribution function.
const TAIL_WORK: f64 = 1000.0;

pub fn mixed_tails<'g>(
    law: &dyn Predictive,
    parts: impl Iterator<Item = (f64, Given<'g>)>,
    coordinate: usize,
    x: f64,
) -> Tails {
    parts.fold((0.0, 0.0), |sums, (weight, given)| {
        let (lower, upper) = law.tails(given, coordinate, x);
        (sums.0 + weight * lower, sums.1 + weight * upper)
    })
}

/// The least number for which `reached`, a test that holds from some point up.
fn least(reached: impl Fn(f64) -> bool) -> f64 {
    let outward =
        |sign: f64| std::iter::successors(Some(sign), |x| (x.abs() < 1e300).then_some(x * 16.0));
    let Some(low) = outward(-1.0).find(|&x| !reached(x)) else { return f64::NEG_INFINITY };
    let Some(high) = outward(1.0).find(|&x| reached(x)) else { return f64::INFINITY };
    // Bisecting the bit patterns lands exactly on an atom, in 64 steps.
    let ordered = |bits: i64| if bits < 0 { i64::MIN - bits } else { bits };
    let number = |rank: i64| f64::from_bits(ordered(rank) as u64);
    let (mut low, mut high) = (ordered(low.to_bits() as i64), ordered(high.to_bits() as i64));
    while low + 1 < high {
        let middle = low.midpoint(high);
        *if reached(number(middle)) { &mut high } else { &mut low } = middle;
    }
    number(high)
}

pub struct Mixed<'a> {
    pub law: &'a dyn Predictive,
    pub places: &'a [Place],
    /// Places by states.
    pub weights: ArrayView2<'a, f64>,
}

impl Mixed<'_> {
    fn parts(&self, index: usize) -> impl Iterator<Item = (f64, Given<'static>)> {
        let given = move |state| Given { place: self.places[index], state, lags: &[] };
        let weights = self.weights.row(index).into_iter().enumerate();
        weights
            .filter(|(_, weight)| **weight > 0.0)
            .map(move |(state, &weight)| (weight, given(state)))
    }

    /// Fills each row of `output` by `fill`, in parallel. `tails` is what a row costs.
    fn fill_rows(
        &self,
        mut output: ArrayViewMut2<f64>,
        (tails, seed): (f64, u64),
        control: Control,
        fill: impl Fn(usize, &mut crate::Random, &mut [f64]) + Sync,
    ) -> Result<()> {
        let (work, columns) = (self.weights.len() as f64 * tails * TAIL_WORK, output.ncols());
        let rows_per_task = (ROWS_PER_TASK as f64 / tails.max(1.0)).ceil() as usize;
        let blocks = output.axis_chunks_iter_mut(Axis(0), rows_per_task);
        let blocks: Vec<_> = blocks.map(std::sync::Mutex::new).collect();
        let task = |row: &mut Vec<f64>, k: usize| {
            let (mut block, mut random) =
                (blocks[k].lock().expect("each block has one writer"), crate::random(seed, k));
            for (index, cells) in (k * rows_per_task..).zip(block.rows_mut()) {
                row.fill(0.0);
                fill(index, &mut random, row);
                cells.into_iter().zip(&*row).for_each(|(cell, value)| *cell = *value);
            }
            Ok(())
        };
        control.map(blocks.len(), work, || Ok(vec![0.0; columns]), task).map(drop)
    }

    /// `output` has [`Predictive::mean_len`] columns.
    pub fn means(&self, output: ArrayViewMut2<f64>, control: Control) -> Result<()> {
        self.fill_rows(output, (0.05, 0), control, |index, _, sums| {
            self.parts(index).for_each(|(weight, given)| self.law.add_mean(given, weight, sums));
        })
    }

    /// Counted from the direction opposite the mean, so that an interval is an arc about the mean.
    fn angle_quantile(&self, index: usize, p: f64) -> f64 {
        let mut mean = [0.0; 2];
        self.parts(index).for_each(|(weight, given)| self.law.add_mean(given, weight, &mut mean));
        let wound = |x: f64| {
            let turns = (x / TAU).round();
            turns + mixed_tails(self.law, self.parts(index), 0, x - turns * TAU).0
        };
        let level = wound(mean[1].atan2(mean[0]) - PI) + p;
        least(|x| wound(x) >= level)
    }

    /// `output` has a column for each coordinate and probability, coordinates first.
    pub fn quantiles(
        &self,
        probabilities: &[f64],
        output: ArrayViewMut2<f64>,
        control: Control,
    ) -> Result<()> {
        let (d, tails) = (self.law.dimension(), 70.0 * output.ncols() as f64);
        self.fill_rows(output, (tails, 0), control, |index, _, quantiles| {
            for (k, quantile) in quantiles.iter_mut().enumerate() {
                let p = probabilities[k / d];
                *quantile = match self.law.is_angle() {
                    true => self.angle_quantile(index, p),
                    false => least(|x| mixed_tails(self.law, self.parts(index), k % d, x).0 >= p),
                };
            }
        })
    }

    /// The distribution function. `output` has a column for each coordinate and point, coordinates first.
    pub fn cdf(&self, points: &[f64], output: ArrayViewMut2<f64>, control: Control) -> Result<()> {
        let (d, tails) = (self.law.dimension(), output.ncols() as f64);
        self.fill_rows(output, (tails, 0), control, |index, _, values| {
            for (k, value) in values.iter_mut().enumerate() {
                *value = mixed_tails(self.law, self.parts(index), k % d, points[k / d]).0;
            }
        })
    }

    /// Normal pseudo-residuals, a column for each coordinate, NaN where the value is missing. At an
    /// atom, the probability is drawn evenly from the jump.
    pub fn residuals(&self, seed: u64, output: ArrayViewMut2<f64>, control: Control) -> Result<()> {
        let normal_quantile = |p: f64| {
            -std::f64::consts::SQRT_2
                * statrs::function::erf::erfc_inv(2.0 * p.max(f64::MIN_POSITIVE))
        };
        self.fill_rows(output, (1.0, seed), control, |index, random, residuals| {
            for (coordinate, residual) in residuals.iter_mut().enumerate() {
                let x = self.law.observed(self.places[index], coordinate);
                if x.is_nan() {
                    *residual = x;
                    continue;
                }
                let tails = |x| mixed_tails(self.law, self.parts(index), coordinate, x);
                let (mut lower, mut upper) = tails(x);
                if self.law.is_atom(x) {
                    let (below, share) = (tails(x.next_down()), random.random::<f64>());
                    (lower, upper) =
                        (lower + share * (below.0 - lower), upper + share * (below.1 - upper));
                }
                *residual =
                    if lower < upper { normal_quantile(lower) } else { -normal_quantile(upper) };
            }
        })
    }
}
