//! Any family of one number, with missing values, covariates and a mass at zero.
//!
//! Parameters are a matrix with a row for each state. Its columns are the family's first parameter
//! (or that parameter's regression coefficients), the family's others, and the mass at zero.

mod density;
mod predictive;

use super::counted::Counted;
use super::family::{Family, Parameters, Sample};
use super::{Density, Emission, Labelled, spread_floor};
use crate::Random;
use crate::data::{Codes, Column, Design, Place, Span};
use crate::error::{Result, require};
use crate::parameters::Link;
use crate::simd::Isa;

/// What a family is applied to.
pub struct UnivariateData<'a> {
    pub n_states: usize,
    pub response: Column<'a>,
    pub design: Option<Design<'a>>,
    /// A binomial's trials by row, where they vary. Otherwise they are `size`.
    pub sizes: Option<Column<'a>>,
    pub size: f64,
    pub zero_mass: bool,
    /// Given for counts that are few enough to be worth a table.
    pub largest_count: Option<usize>,
}

impl<'a> UnivariateData<'a> {
    /// With no covariates, sizes, zero mass or table.
    pub fn plain(n_states: usize, response: Column<'a>) -> Self {
        let (design, sizes, largest_count) = (None, None, None);
        Self { n_states, response, design, sizes, size: 1.0, zero_mass: false, largest_count }
    }
}

pub struct Univariate<'a, F> {
    family: F,
    data: UnivariateData<'a>,
    floor: f64,
    /// The response as codes, and every count up to the largest.
    counted: Option<(Codes<'a>, Vec<f64>)>,
}

impl<'a, F: Family> Univariate<'a, F> {
    pub fn new(family: F, data: UnivariateData<'a>) -> Self {
        let same_law_in_every_row = F::DISCRETE && data.design.is_none() && data.sizes.is_none();
        let counted = data.largest_count.filter(|_| same_law_in_every_row).map(|largest| {
            let counts = (0..=largest).map(|count| count as f64).collect();
            (Codes::counting(data.response.clone(), 0, largest + 1), counts)
        });
        Self { family, data, floor: 0.0, counted }
    }

    fn terms(&self) -> usize {
        self.data.design.as_ref().map_or(1, Design::terms)
    }

    /// The columns that belong to the family.
    fn family_columns(&self) -> usize {
        self.terms() + F::LINKS.len() - 1
    }

    fn size_at(&self, place: Place) -> f64 {
        self.data.sizes.as_ref().map_or(self.data.size, |sizes| sizes.number(place))
    }

    /// One state's parameters. Under a design the first is a placeholder.
    fn of_state(&self, parameters: &[f64], state: usize) -> Parameters {
        std::array::from_fn(|k| match k {
            0 if self.data.design.is_some() => 0.5,
            _ if k < F::LINKS.len() => {
                parameters[state + self.data.n_states * (self.terms() - 1 + k)]
            }
            _ => 0.0,
        })
    }

    fn set_state(&self, parameters: &mut [f64], state: usize, values: Parameters) {
        for k in usize::from(self.data.design.is_some())..F::LINKS.len() {
            parameters[state + self.data.n_states * (self.terms() - 1 + k)] = values[k];
        }
    }

    /// The response as the family's own estimates see it: a share of the trials, and NaN where it
    /// is missing or belongs to the mass at zero.
    fn proportion(&self, place: Place) -> f64 {
        let x = self.data.response.number(place);
        if self.data.zero_mass && !F::DISCRETE && x == 0.0 {
            f64::NAN
        } else {
            x / self.size_at(place)
        }
    }
}

impl<F: Family> Emission for Univariate<'_, F> {
    fn n_parameters(&self) -> usize {
        self.data.n_states * (self.family_columns() + usize::from(self.data.zero_mass))
    }

    fn links(&self) -> Vec<Link> {
        let first =
            if self.data.design.is_some() { F::LINKS[0].of_coefficients() } else { F::LINKS[0] };
        let columns = std::iter::repeat_n(first, self.terms())
            .chain(F::LINKS[1..].iter().copied())
            .chain(self.data.zero_mass.then_some(Link::Logit));
        columns.flat_map(|link| std::iter::repeat_n(link, self.data.n_states)).collect()
    }

    fn bind<'b>(&'b self, parameters: &'b [f64], isa: Isa) -> Result<Box<dyn Density + 'b>> {
        let n = self.data.n_states;
        let in_range = self.links().iter().zip(parameters).all(|(link, &value)| link.admits(value));
        let proper =
            || (0..n).all(|state| self.family.is_proper(&self.of_state(parameters, state)));
        require(in_range && proper(), "emission parameters")?;
        let bound = |response| Box::new(density::Bound::new(self, parameters, response));
        let on_rows = bound(self.data.response.clone());
        let Some((codes, counts)) = &self.counted else { return Ok(on_rows) };
        Ok(Box::new(Counted::new([bound(Column::real(counts)), on_rows], codes, n, isa)))
    }

    fn features(&self, places: &[Place], _: &mut Random) -> Vec<Vec<f64>> {
        self.family
            .features_for_starts(places.iter().map(|&place| self.proportion(place)).collect())
    }

    fn start(&self, labelled: Labelled) -> Vec<f64> {
        let n = self.data.n_states;
        let values: Vec<f64> =
            labelled.places.iter().map(|&place| self.proportion(place)).collect();
        let mut parameters = vec![0.0; self.n_parameters()];
        for state in 0..n {
            let weights: Vec<f64> = labelled.weights(state).collect();
            let estimates = self.family.start(Sample { values: &values, weights: &weights });
            self.set_state(&mut parameters, state, estimates);
            let mean_of = |value: &dyn Fn(Place) -> f64| {
                let values: Vec<f64> = labelled.places.iter().map(|&place| value(place)).collect();
                Sample { values: &values, weights: &weights }.mean(|x| x)
            };
            if let Some(design) = &self.data.design {
                let linear = predictive::linear_of(F::LINKS[0], estimates[0]);
                let level = linear - mean_of(&|place| design.offset_at(place));
                for (term, share) in design.constant.iter().enumerate() {
                    parameters[state + n * term] = share * level;
                }
            }
            if self.data.zero_mass {
                let zeros = mean_of(&|place| f64::from(self.data.response.number(place) == 0.0));
                let share = if F::DISCRETE { 0.5 } else { 1.0 };
                parameters[state + n * self.family_columns()] = (zeros * share).clamp(0.01, 0.9);
            }
        }
        parameters
    }

    fn calibrate(&mut self, spans: &[Span]) {
        if F::IN_DATA_UNITS {
            self.floor = spread_floor(self.data.response.resolution(spans), &self.data.design);
        }
    }

    fn confine(&self, parameters: &mut [f64]) {
        for state in 0..self.data.n_states {
            let confined = self.family.confine(self.of_state(parameters, state), self.floor);
            self.set_state(parameters, state, confined);
        }
    }

    fn design(&self) -> Option<&Design<'_>> {
        self.data.design.as_ref()
    }
}
