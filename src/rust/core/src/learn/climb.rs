//! Climbs from one start. No step that lowers the objective by more than rounding is kept.
//!
//! The fast method is limited-memory BFGS with the EM step in place of a scaled gradient (after
//! Jamshidian and Jennrich, 1997). It therefore inherits EM's indifference to units and its respect
//! for constraints, and each step costs one E-step.

use std::collections::VecDeque;

use super::maximize::LONGEST_STEP;
use super::problem::{Point, Problem, Rows};
use crate::control::Control;
use crate::data::count_rows;
use crate::error::{Error, Result};
use crate::parameters::Link;

const REMEMBERED_STEPS: usize = 12;
/// EM's first steps are long and safe, and say little about curvature near the top.
const PLAIN_STEPS: usize = 3;
/// The fast method keeps a probability that the data support from falling below this, from where it
/// can still come back, and where it does not yet force the slower wide arithmetic.
const LEAST_PROBABILITY: f64 = 1e-50;
/// A density within this factor of its floor has collapsed.
const COLLAPSED_WIDTH: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Fast,
    /// One M-step an iteration.
    Plain,
}

impl Method {
    /// About how many vectors of the parameters' length a climb holds.
    pub(super) fn copies_kept(self) -> usize {
        16 + if self == Self::Fast { 3 * REMEMBERED_STEPS } else { 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub method: Method,
    pub max_iterations: usize,
    /// The least gain in the objective that counts. Zero never stops.
    pub tolerance: f64,
}

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Soundness {
    /// A spread has shrunk to its floor.
    Collapsed,
    /// A state is a narrow spike on a handful of observations.
    Spiky,
    Sound,
}

/// One step, with the fall in the gradient and in the EM step over it.
struct Secant {
    step: Vec<f64>,
    gradient_fall: Vec<f64>,
    update_fall: Vec<f64>,
    curvature: f64,
}

/// The gradient and the EM step at a point.
struct Slope {
    gradient: Vec<f64>,
    update: Vec<f64>,
    /// What that step gains in the surrogate, and so at least in the objective.
    sure_gain: f64,
}

pub struct Climber {
    pub(super) point: Point,
    /// The objective at the start and after each iteration.
    pub trace: Vec<f64>,
    pub converged: bool,
    slope: Option<Slope>,
    secants: VecDeque<Secant>,
    /// Lengthens EM steps where the surface curves upward, as it does on leaving a saddle.
    stretch: f64,
    small_gains: usize,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(sum: &mut [f64], factor: f64, values: &[f64]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// A trial that describes no model, or makes the data impossible, is only a bad step.
pub(super) fn unless_rejected<T>(trial: Result<T>) -> Result<Option<T>> {
    match trial {
        Err(Error::Invalid(_) | Error::Impossible { .. } | Error::NoUniqueStationary) => Ok(None),
        other => other.map(Some),
    }
}

impl Climber {
    pub(super) fn new(
        problem: &Problem,
        start: Vec<f64>,
        rows: Rows,
        control: Control,
    ) -> Result<Self> {
        let point = problem.evaluate(start, rows, control)?;
        let (trace, secants) = (vec![point.objective], VecDeque::new());
        Ok(Self {
            point,
            trace,
            converged: false,
            slope: None,
            secants,
            stretch: 1.0,
            small_gains: 0,
        })
    }

    pub fn parameters(&self) -> &[f64] {
        &self.point.parameters
    }

    pub fn log_likelihood(&self) -> f64 {
        self.point.log_likelihood
    }

    /// The expected number of rows in each state.
    pub fn occupancy(&self) -> &[f64] {
        &self.point.occupancy
    }

    pub fn iterations(&self) -> usize {
        self.trace.len() - 1
    }

    /// The worst verdict on any state, and that state.
    pub fn soundness(&self) -> (Soundness, usize) {
        let mut worst = (Soundness::Sound, 0);
        for spreads in &self.point.spreads {
            let widest = spreads.iter().map(|spread| spread.width).fold(0.0, f64::max);
            for spread in spreads.iter().filter(|spread| spread.support > 0.0) {
                let verdict = match spread {
                    _ if spread.width < COLLAPSED_WIDTH => Soundness::Collapsed,
                    _ if spread.support < 5.0 && spread.width < 0.05 * widest => Soundness::Spiky,
                    _ => Soundness::Sound,
                };
                worst = if verdict < worst.0 { (verdict, spread.state) } else { worst };
            }
        }
        worst
    }

    /// Iterates until it converges or has done `until` iterations in all.
    pub(super) fn climb(
        &mut self,
        problem: &Problem,
        rows: Rows,
        settings: Settings,
        until: usize,
        control: Control,
    ) -> Result<()> {
        let size = count_rows(problem.spans(rows)) as f64;
        while !self.converged && self.iterations() < until.min(settings.max_iterations) {
            let before = self.point.objective;
            let noise = 4.0 * f64::EPSILON * (before.abs() + size);
            let moved = match settings.method {
                Method::Fast => self.fast_step(problem, rows, noise, control)?,
                Method::Plain => {
                    let forward_is_enough =
                        !problem.hard && !problem.is_remote(rows) && matches!(rows, Rows::All);
                    let last =
                        forward_is_enough && self.iterations() + 1 == settings.max_iterations;
                    let next = self.em_step(problem, (rows, last), noise, control)?;
                    next.map(|next| self.point = next).is_some()
                }
            };
            let small = self.point.objective - before < settings.tolerance.max(noise);
            self.small_gains = if small { self.small_gains + 1 } else { 0 };
            // One small gain may be a poor quasi-Newton step, not the top.
            let flat =
                !moved || self.small_gains > if settings.method == Method::Fast { 2 } else { 0 };
            if flat && settings.tolerance > 0.0 {
                self.converged = settings.method == Method::Plain
                    || !self.revive(problem, rows, settings, control)?;
            }
            self.trace.push(self.point.objective);
            control.count_iteration();
        }
        Ok(())
    }

    /// The EM update, cut to a third until it does not fall, since scoring steps can overshoot.
    fn em_step(
        &self,
        problem: &Problem,
        (rows, last): (Rows, bool),
        noise: f64,
        control: Control,
    ) -> Result<Option<Point>> {
        let Point { parameters, update, objective, .. } = &self.point;
        for cuts in 0..12 {
            let trial = if cuts == 0 {
                update.clone()
            } else {
                let step = problem.step_between(parameters, update).into_iter();
                problem.advance(parameters, step.map(|step| step / 3f64.powi(cuts)))
            };
            let next = if last {
                problem.evaluate_last(trial, &self.point, control)
            } else {
                problem.evaluate(trial, rows, control)
            };
            if let Some(next) =
                unless_rejected(next)?.filter(|next| next.objective >= objective - noise)
            {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    fn slope_at(problem: &Problem, point: &mut Point) -> Slope {
        for (index, _) in
            problem.rules.free_probabilities().filter(|&(index, _)| point.score[index] > 0.0)
        {
            point.update[index] = point.update[index].max(LEAST_PROBABILITY);
        }
        let update = problem.step_between(&point.parameters, &point.update);
        // The surrogate is linear in the log of a probability, and about a parabola in the rest.
        let gains = problem.rules.links.iter().zip(&point.score).zip(&update);
        let gain = |((link, score), step): ((&Link, &f64), &f64)| {
            score * step * if matches!(link, Link::Simplex(_)) { 1.0 } else { 0.5 }
        };
        Slope { sure_gain: gains.map(gain).sum(), gradient: problem.gradient(point), update }
    }

    /// The two-loop recursion. Its first guess at the inverse curvature maps each gradient to the EM
    /// step that was seen with it.
    fn direction(&self, slope: &Slope) -> Vec<f64> {
        let (mut gradient, mut direction) = (slope.gradient.clone(), slope.update.clone());
        let mut weights = Vec::new();
        for secant in self.secants.iter().rev() {
            let weight = dot(&secant.step, &gradient) / secant.curvature;
            add_scaled(&mut gradient, -weight, &secant.gradient_fall);
            add_scaled(&mut direction, -weight, &secant.update_fall);
            weights.push(weight);
        }
        direction.iter_mut().for_each(|value| *value *= self.stretch);
        for (secant, weight) in self.secants.iter().zip(weights.into_iter().rev()) {
            let correction = weight - dot(&secant.gradient_fall, &direction) / secant.curvature;
            add_scaled(&mut direction, correction, &secant.step);
        }
        direction
    }

    /// Goes beyond the EM step, if that pays.
    fn leap(
        &self,
        problem: &Problem,
        rows: Rows,
        slope: &Slope,
        noise: f64,
        control: Control,
    ) -> Result<Option<Point>> {
        let direction = self.direction(slope);
        if self.secants.is_empty() && self.stretch == 1.0 || dot(&slope.gradient, &direction) <= 0.0
        {
            return Ok(None);
        }
        let worthwhile = self.point.objective + 0.5 * slope.sure_gain.max(0.0) - noise;
        for share in [1.0, 0.25] {
            // Probabilities near zero carry no weight in the secants, so their steps must be bounded.
            let step = problem.rules.links.iter().zip(&slope.update).zip(&direction).map(
                |((link, em), far)| {
                    let reach = if link.is_unitless() { LONGEST_STEP } else { f64::INFINITY };
                    em + share * (far - em).clamp(-reach, reach)
                },
            );
            let trial =
                problem.evaluate(problem.advance(&self.point.parameters, step), rows, control);
            if let Some(next) = unless_rejected(trial)?.filter(|next| next.objective > worthwhile) {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    fn fast_step(
        &mut self,
        problem: &Problem,
        rows: Rows,
        noise: f64,
        control: Control,
    ) -> Result<bool> {
        let slope = self.slope.take().unwrap_or_else(|| Self::slope_at(problem, &mut self.point));
        let visible = dot(&slope.gradient, &slope.update) > noise / 16.0;
        let may_leap = visible
            && self.iterations() >= PLAIN_STEPS
            && !problem.rules.links.contains(&Link::Opaque);
        let mut next =
            if may_leap { self.leap(problem, rows, &slope, noise, control)? } else { None };
        if next.is_none() {
            self.secants.clear();
            self.stretch = 1.0;
            next = self.em_step(problem, (rows, false), noise, control)?;
        }
        let Some(mut next) = next else { return Ok(false) };
        let next_slope = Self::slope_at(problem, &mut next);
        let step = problem.step_between(&self.point.parameters, &next.parameters);
        let gradient_fall = difference(&slope.gradient, &next_slope.gradient);
        let curvature = dot(&step, &gradient_fall);
        if curvature > 1e-3 * dot(&step, &slope.gradient).abs() {
            let update_fall = difference(&slope.update, &next_slope.update);
            self.secants.push_back(Secant { step, gradient_fall, update_fall, curvature });
            self.secants.drain(..self.secants.len().saturating_sub(REMEMBERED_STEPS));
            self.stretch = 1.0;
        } else {
            self.secants.clear();
            self.stretch = (self.stretch * 2.0).min(1e3);
        }
        (self.point, self.slope) = (next, Some(next_slope));
        Ok(true)
    }

    /// A probability or rate at the edge of its range, which EM would draw inwards, gains too little
    /// a step to be noticed, yet the point is no maximum. Lifts all such, and says whether that helped.
    fn revive(
        &mut self,
        problem: &Problem,
        rows: Rows,
        settings: Settings,
        control: Control,
    ) -> Result<bool> {
        let Point { parameters, update, objective, .. } = &self.point;
        let gradient = problem.gradient(&self.point);
        for level in [1e-2, 1e-4, 1e-6] {
            let leaves = |gap: f64, next: f64| gap < level / 10.0 && next > 1.001 * gap;
            let lifted = |k: usize| match (problem.rules.links[k], parameters[k], update[k]) {
                // That update is only the floor.
                (Link::Simplex(_), _, LEAST_PROBABILITY) if gradient[k] <= 0.0 => parameters[k],
                (Link::Simplex(_) | Link::Logit | Link::Log, now, next) if leaves(now, next) => {
                    level
                }
                (Link::Logit, now, next) if leaves(1.0 - now, 1.0 - next) => 1.0 - level,
                _ => parameters[k],
            };
            let mut trial: Vec<f64> = (0..parameters.len()).map(lifted).collect();
            if trial == *parameters {
                break;
            }
            problem.rules.impose(&mut trial);
            let next = unless_rejected(problem.evaluate(trial, rows, control))?;
            if let Some(next) = next.filter(|next| next.objective > objective + settings.tolerance)
            {
                (self.point, self.slope, self.small_gains) = (next, None, 0);
                self.secants.clear();
                return Ok(true);
            }
        }
        Ok(false)
    }
}
