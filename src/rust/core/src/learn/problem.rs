//! What is being maximised, and its value, gradient and EM update at one point.

use super::constraints::{Constraints, Rules};
use super::expect::{Expectation, expectation, hard_expectation, surrogate, weighted_sum};
use super::maximize::maximize;
use crate::control::Control;
use crate::data::Span;
use crate::error::{Result, require};
use crate::inference::log_likelihoods;
use crate::model::{FIRST_EMISSION, Hmm, Structure};
use crate::surrogate::{Spread, Surrogate};

/// An E-step that the caller performs, from the parameters. It runs on the calling thread only.
pub type Remote<'a> = &'a (dyn Fn(&[f64]) -> Result<Expectation> + Sync);

pub struct Problem<'a> {
    pub structure: &'a Structure<'a>,
    pub(super) rules: Rules,
    /// What one observation weighs. Weights above one are counts, and others only shares.
    unit_weight: f64,
    /// Added to the expected counts of these probabilities.
    pub pseudocounts: Vec<(usize, f64)>,
    /// Whether the likelihood is that of the best paths alone.
    pub hard: bool,
    /// Stands in for the E-step on all the data.
    pub remote: Option<Remote<'a>>,
    pub local: Local,
}

/// The data on which the structure itself can do an E-step.
#[derive(Clone, Copy, PartialEq)]
pub enum Local {
    Everything,
    /// A sample of what the remote E-step covers.
    Sample,
    /// Its densities come from the caller.
    Nothing,
}

/// The rows that a point is judged on.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    All,
    /// Always evaluated locally.
    Part(&'a [Span]),
}

#[derive(Clone)]
pub struct Point {
    pub parameters: Vec<f64>,
    pub log_likelihood: f64,
    /// The log-likelihood plus the pseudocounts' log-prior.
    pub objective: f64,
    /// The working-scale gradient, with expected counts for probabilities.
    pub score: Vec<f64>,
    /// Where an EM step leads.
    pub update: Vec<f64>,
    pub occupancy: Vec<f64>,
    pub spreads: Vec<Vec<Spread>>,
}

impl<'a> Problem<'a> {
    pub fn new(structure: &'a Structure<'a>, constraints: Constraints) -> Result<Self> {
        let links = structure.links();
        require(constraints.indices().all(|index| index < links.len()), "constraints")?;
        let rules = Rules::new(links, constraints);
        let positive = structure.weights.unwrap_or(&[1.0]).iter().filter(|&&w| w > 0.0);
        Ok(Self {
            structure,
            rules,
            unit_weight: (positive.clone().sum::<f64>() / positive.count() as f64).min(1.0),
            pseudocounts: Vec::new(),
            hard: false,
            remote: None,
            local: Local::Everything,
        })
    }

    pub(super) fn bind<'b>(
        &'b self,
        parameters: &'b [f64],
        rows: Rows<'b>,
        control: Control,
    ) -> Result<Hmm<'b>> {
        Ok(Hmm { sequences: self.spans(rows), ..self.structure.bind(parameters, control)? })
    }

    pub(super) fn spans<'b>(&'b self, rows: Rows<'b>) -> &'b [Span] {
        if let Rows::Part(spans) = rows { spans } else { &self.structure.sequences }
    }

    pub(super) fn is_remote(&self, rows: Rows) -> bool {
        self.remote.is_some() && matches!(rows, Rows::All)
    }

    pub(super) fn expect(
        &self,
        hmm: &Hmm,
        parameters: &[f64],
        rows: Rows,
        control: Control,
    ) -> Result<Expectation> {
        match self.remote {
            Some(remote) if self.is_remote(rows) => {
                control.check().and_then(|()| remote(parameters))
            }
            _ if self.hard => hard_expectation(hmm, control),
            _ => expectation(hmm, control),
        }
    }

    /// `all_information` asks for information matrices even where the M-step has no use for them.
    pub(super) fn surrogate(
        &self,
        hmm: &Hmm,
        stats: &[f64],
        all_information: bool,
        control: Control,
    ) -> Result<(Surrogate, Vec<f64>)> {
        let ranges = self.structure.parameter_ranges();
        let constrained =
            |emission| all_information || self.rules.touches(&ranges[FIRST_EMISSION + emission]);
        for (_, emission) in
            self.structure.emissions.iter().enumerate().filter(|(k, _)| constrained(*k))
        {
            crate::memory::require_room(
                emission.information_len().saturating_mul(3 * size_of::<f64>()),
            )?;
        }
        let (mut surrogate, occupancy) = surrogate(hmm, stats, constrained, control)?;
        self.pseudocounts.iter().for_each(|&(index, count)| surrogate.score[index] += count);
        Ok((surrogate, occupancy))
    }

    fn log_prior(&self, parameters: &[f64]) -> f64 {
        self.pseudocounts.iter().map(|&(index, count)| count * parameters[index].ln()).sum()
    }

    /// Keeps emissions off their spikes, without disturbing what is fixed or tied.
    pub(super) fn confine(&self, parameters: &mut [f64]) {
        let ranges = self.structure.parameter_ranges();
        for (emission, range) in self.structure.emissions.iter().zip(&ranges[FIRST_EMISSION..]) {
            emission.confine(&mut parameters[range.clone()]);
        }
        self.rules.impose_on_values(parameters);
    }

    pub(super) fn evaluate(
        &self,
        parameters: Vec<f64>,
        rows: Rows,
        control: Control,
    ) -> Result<Point> {
        let hmm = self.bind(&parameters, rows, control)?;
        let Expectation { log_likelihood, stats } =
            self.expect(&hmm, &parameters, rows, control)?;
        require(log_likelihood.is_finite(), "the log-likelihood is not finite")?;
        let (surrogate, occupancy) = self.surrogate(&hmm, &stats, false, control)?;
        drop(hmm);
        let mut update = maximize(&self.rules, &parameters, &surrogate);
        self.confine(&mut update);
        let objective = log_likelihood + self.log_prior(&parameters);
        let Surrogate { score, mut spreads, .. } = surrogate;
        spreads.iter_mut().flatten().for_each(|spread| spread.support /= self.unit_weight);
        Ok(Point { parameters, log_likelihood, objective, score, update, occupancy, spreads })
    }

    /// A point from which no step will be taken, at the cost of a forward pass. It keeps the
    /// diagnostics of the point `before` it.
    pub(super) fn evaluate_last(
        &self,
        parameters: Vec<f64>,
        before: &Point,
        control: Control,
    ) -> Result<Point> {
        let hmm = self.bind(&parameters, Rows::All, control)?;
        let log_likelihood = weighted_sum(&hmm, &log_likelihoods(&hmm, control)?);
        drop(hmm);
        let objective = log_likelihood + self.log_prior(&parameters);
        let (occupancy, spreads) = (before.occupancy.clone(), before.spreads.clone());
        Ok(Point {
            parameters,
            log_likelihood,
            objective,
            score: Vec::new(),
            update: Vec::new(),
            occupancy,
            spreads,
        })
    }

    /// The gradient along the rows of probabilities, which vanishes at an inner maximum.
    pub(super) fn gradient(&self, point: &Point) -> Vec<f64> {
        let (mut gradient, multipliers) =
            (point.score.clone(), self.rules.multipliers(&point.score));
        for (index, row) in self.rules.free_probabilities() {
            gradient[index] -= point.parameters[index] * multipliers[row];
        }
        gradient
    }

    /// The working-scale step between two parameter vectors.
    pub(super) fn step_between(&self, from: &[f64], to: &[f64]) -> Vec<f64> {
        self.rules
            .links
            .iter()
            .zip(from.iter().zip(to))
            .map(|(link, (&from, &to))| link.step(from, to))
            .collect()
    }

    /// Takes a working-scale step, and comes back within the rules.
    pub(super) fn advance(&self, from: &[f64], step: impl Iterator<Item = f64>) -> Vec<f64> {
        let moves = self.rules.links.iter().zip(from).zip(step);
        let mut parameters: Vec<f64> =
            moves.map(|((link, &value), step)| link.advance(value, step)).collect();
        self.rules.impose(&mut parameters);
        self.confine(&mut parameters);
        parameters
    }
}
