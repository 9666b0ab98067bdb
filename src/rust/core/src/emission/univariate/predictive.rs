//! One row's law under a univariate family.

use rand::RngExt;

use super::density::Bound;
use crate::Random;
use crate::data::Place;
use crate::emission::family::{Family, Parameters};
use crate::emission::{Given, Predictive, Tails};
use crate::parameters::Link;

/// The value whose linear predictor is zero.
fn origin(link: Link) -> f64 {
    match link {
        Link::Log => 1.0,
        Link::Logit => 0.5,
        _ => 0.0,
    }
}

pub fn linear_of(link: Link, value: f64) -> f64 {
    if link == Link::Log { value.ln() } else { link.step(origin(link), value) }
}

impl<F: Family> Bound<'_, F> {
    /// The family's parameters, and the number of trials.
    fn law(&self, Given { place, state, lags }: Given) -> (Parameters, f64) {
        let data = &self.emission.data;
        let mut values = self.emission.of_state(self.parameters, state);
        if let Some(design) = &data.design {
            let linear =
                design.predict_row(place, (&self.parameters[state..], data.n_states), lags);
            values[0] = F::LINKS[0].advance(origin(F::LINKS[0]), linear);
        }
        (values, self.emission.size_at(place))
    }
}

impl<F: Family> Predictive for Bound<'_, F> {
    fn mean_len(&self) -> usize {
        1 + usize::from(F::IS_ANGLE)
    }

    fn is_angle(&self) -> bool {
        F::IS_ANGLE
    }

    fn observed(&self, place: Place, _: usize) -> f64 {
        F::canonical(self.emission.data.response.number(place))
    }

    fn is_atom(&self, x: f64) -> bool {
        F::DISCRETE || self.emission.data.zero_mass && x == 0.0
    }

    fn add_mean(&self, given: Given, weight: f64, sums: &mut [f64]) {
        let (values, size) = self.law(given);
        let weight = weight * (1.0 - self.zero_mass(given.state));
        for (sum, mean) in sums.iter_mut().zip(self.emission.family.mean(&values, size)) {
            *sum += weight * mean;
        }
    }

    fn tails(&self, given: Given, _: usize, x: f64) -> Tails {
        if F::TAKES_ZERO_MASS && x < 0.0 {
            return (0.0, 1.0);
        }
        let ((values, size), zero) = (self.law(given), self.zero_mass(given.state));
        let (lower, upper) =
            self.emission.family.tails(&values, size, if F::DISCRETE { x.floor() } else { x });
        (zero + (1.0 - zero) * lower, (1.0 - zero) * upper)
    }

    fn draw(&self, given: Given, random: &mut Random, value: &mut [f64]) {
        let (values, size) = self.law(given);
        let zero =
            self.emission.data.zero_mass && random.random::<f64>() < self.zero_mass(given.state);
        // Rounding must not take a draw out of its support.
        let is_positive = F::TAKES_ZERO_MASS && !F::DISCRETE;
        let least = if is_positive { f64::MIN_POSITIVE } else { f64::MIN };
        let mut draw = || self.emission.family.draw(&values, size, random).clamp(least, f64::MAX);
        value[0] = if zero { 0.0 } else { draw() };
    }
}
