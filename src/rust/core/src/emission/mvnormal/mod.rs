//! The multivariate normal, with partly missing rows and covariates on the mean.
//!
//! Parameters are the means, as states by coordinates by terms, and then a matrix with a row for
//! each covariance and a column for each of its entries on or below the diagonal.

mod density;
mod law;
mod surrogate;

use nalgebra::DMatrix;

use super::family::Sample;
use super::{Density, Emission, Labelled, spread_floor};
use crate::Random;
use crate::data::{Column, Design, Place, Span};
use crate::error::{Error, Result, require};
use crate::parameters::Link;
use crate::simd::Isa;

/// A coordinate's spread given the others may not fall below this share of its own.
const COLLINEAR_FLOOR: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct Covariance {
    pub diagonal: bool,
    /// One matrix for all states.
    pub tied: bool,
}

pub struct MvNormal<'a> {
    n_states: usize,
    response: Vec<Column<'a>>,
    design: Option<Design<'a>>,
    covariance: Covariance,
    /// The row and column of each free entry of a covariance, by columns.
    entries: Vec<(usize, usize)>,
    floors: Vec<f64>,
}

impl<'a> MvNormal<'a> {
    pub fn new(
        n_states: usize,
        response: Vec<Column<'a>>,
        design: Option<Design<'a>>,
        covariance: Covariance,
    ) -> Self {
        let d = response.len();
        let column = |b| (b..if covariance.diagonal { b + 1 } else { d }).map(move |a| (a, b));
        Self {
            n_states,
            response,
            design,
            covariance,
            entries: (0..d).flat_map(column).collect(),
            floors: vec![0.0; d],
        }
    }

    fn dimension(&self) -> usize {
        self.response.len()
    }

    fn terms(&self) -> usize {
        self.design.as_ref().map_or(1, Design::terms)
    }

    fn n_means(&self) -> usize {
        self.n_states * self.dimension() * self.terms()
    }

    fn n_covariances(&self) -> usize {
        if self.covariance.tied { 1 } else { self.n_states }
    }

    fn mean_index(&self, state: usize, coordinate: usize, term: usize) -> usize {
        state + self.n_states * (coordinate + self.dimension() * term)
    }

    /// Where the entries of one covariance are.
    fn covariance_indices(&self, which: usize) -> impl Iterator<Item = usize> {
        (0..self.entries.len())
            .map(move |entry| self.n_means() + which + self.n_covariances() * entry)
    }

    fn matrix(&self, values: impl Iterator<Item = f64>) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.dimension(), self.dimension());
        for (&(a, b), value) in self.entries.iter().zip(values) {
            (matrix[(a, b)], matrix[(b, a)]) = (value, value);
        }
        matrix
    }

    fn covariance_of(&self, parameters: &[f64], which: usize) -> DMatrix<f64> {
        self.matrix(self.covariance_indices(which).map(|index| parameters[index]))
    }

    /// The least spread allowed for a coordinate, given those before it.
    fn floor(&self, covariance: &DMatrix<f64>, coordinate: usize) -> f64 {
        self.floors[coordinate].max(COLLINEAR_FLOOR * covariance[(coordinate, coordinate)].sqrt())
    }

    /// The narrowest such spread over its floor, from the Cholesky factor.
    fn width(&self, covariance: &DMatrix<f64>, root: &DMatrix<f64>) -> f64 {
        (0..self.dimension())
            .map(|a| root[(a, a)] / self.floor(covariance, a))
            .fold(f64::INFINITY, f64::min)
    }
}

impl Emission for MvNormal<'_> {
    fn n_parameters(&self) -> usize {
        self.n_means() + self.n_covariances() * self.entries.len()
    }

    fn information_len(&self) -> usize {
        let by_state = self.entries.len().pow(2) + (self.dimension() * self.terms()).pow(2);
        by_state.saturating_mul(self.n_states)
    }

    fn links(&self) -> Vec<Link> {
        let mut links = vec![Link::Identity; self.n_means()];
        for (a, b) in &self.entries {
            links.resize(
                links.len() + self.n_covariances(),
                if a == b { Link::Log } else { Link::Identity },
            );
        }
        links
    }

    fn bind<'b>(&'b self, parameters: &'b [f64], _: Isa) -> Result<Box<dyn Density + 'b>> {
        require(parameters.iter().all(|value| value.is_finite()), "emission parameters")?;
        let law = |which| law::Law::new(self.covariance_of(parameters, which));
        let laws = (0..self.n_covariances()).map(law).collect::<Option<_>>();
        Ok(Box::new(density::Bound {
            emission: self,
            parameters,
            laws: laws.ok_or(Error::Invalid("covariances"))?,
        }))
    }

    fn features(&self, places: &[Place], _: &mut Random) -> Vec<Vec<f64>> {
        self.response.iter().map(|column| column.numbers(places)).collect()
    }

    /// Starts are uncorrelated, which needs the fewest rows and no complete ones.
    fn start(&self, labelled: Labelled) -> Vec<f64> {
        let columns = self.features(labelled.places, &mut crate::random(0, 0));
        let mut parameters = vec![0.0; self.n_parameters()];
        let constant = self.design.as_ref().map_or(&[1.0][..], |design| &design.constant);
        for state in 0..self.n_states {
            let weights: Vec<f64> = labelled.weights(state).collect();
            let indices = self.covariance_indices(state % self.n_covariances()).zip(&self.entries);
            for (index, &(a, _)) in indices.filter(|(_, (a, b))| a == b) {
                let (mean, variance) =
                    Sample { values: &columns[a], weights: &weights }.moments(|x| x);
                for (term, share) in constant.iter().enumerate() {
                    parameters[self.mean_index(state, a, term)] = share * mean;
                }
                parameters[index] += variance * self.n_covariances() as f64 / self.n_states as f64;
            }
        }
        parameters
    }

    fn calibrate(&mut self, spans: &[Span]) {
        self.floors =
            self.response.iter().map(|c| spread_floor(c.resolution(spans), &self.design)).collect();
    }

    /// Adds to the diagonal until no direction is narrower than its floor.
    fn confine(&self, parameters: &mut [f64]) {
        for which in 0..self.n_covariances() {
            for attempt in 0..30 {
                let covariance = self.covariance_of(parameters, which);
                if covariance
                    .clone()
                    .cholesky()
                    .is_some_and(|c| self.width(&covariance, c.l_dirty()) >= 1.0)
                {
                    break;
                }
                let indices = self.covariance_indices(which).zip(&self.entries);
                for (index, &(a, _)) in indices.filter(|(_, (a, b))| a == b) {
                    parameters[index] +=
                        1.1 * 4f64.powi(attempt) * self.floor(&covariance, a).powi(2);
                }
            }
        }
    }

    fn design(&self) -> Option<&Design<'_>> {
        self.design.as_ref()
    }
}
