//! Log-densities that the caller has computed.
//!
//! If the caller's family has parameters, the caller also supplies their statistics: the updated
//! values, then the gradient.

use ndarray::Array2;

use super::{Density, Emission, Labelled};
use crate::Random;
use crate::data::{Column, Place, Window, scratch_rows};
use crate::error::Result;
use crate::parameters::Link;
use crate::simd::*;
use crate::surrogate::{Block, Surrogate};

pub struct External<'a> {
    /// One for each state. NaN is missing.
    pub log_densities: Vec<Column<'a>>,
    /// Numeric columns of the response itself, for automatic starts.
    pub response: Vec<Column<'a>>,
    pub n_parameters: usize,
}

impl Emission for External<'_> {
    fn n_parameters(&self) -> usize {
        self.n_parameters
    }

    fn links(&self) -> Vec<Link> {
        vec![Link::Opaque; self.n_parameters]
    }

    fn bind<'b>(&'b self, _: &'b [f64], _: Isa) -> Result<Box<dyn Density + 'b>> {
        Ok(Box::new(self))
    }

    fn features(&self, places: &[Place], _: &mut Random) -> Vec<Vec<f64>> {
        self.response.iter().map(|column| column.numbers(places)).collect()
    }

    fn start(&self, _: Labelled) -> Vec<f64> {
        vec![0.0; self.n_parameters]
    }
}

impl Density for &External<'_> {
    fn add_log_density(&self, window: &Window, panel: &mut [Lanes], scratch: &mut Vec<Lanes>) {
        let [logs] = scratch_rows(scratch, window, [1]);
        for (state, column) in self.log_densities.iter().enumerate() {
            column.read(window, logs);
            vectorized!(window.isa, s => for (sum, log) in window.row_of_mut(panel, state).iter_mut().zip(&*logs) {
                sum.set(sum.get(s) + log.get(s).is_nan().select(splat(s, 0.0), log.get(s)));
            });
        }
    }

    fn stats_len(&self) -> usize {
        2 * self.n_parameters
    }

    fn surrogate(&self, stats: &[f64], _: bool) -> Surrogate {
        let (updated, gradient) = stats.split_at(self.n_parameters);
        let block = |(index, &value): (usize, &f64)| Block {
            indices: vec![index],
            information: Array2::zeros([1, 1]),
            maximum: Some(vec![value]),
        };
        let blocks = updated.iter().enumerate().map(block).collect();
        Surrogate { blocks, ..Surrogate::from_score(gradient.to_vec()) }
    }
}
