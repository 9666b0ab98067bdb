//! The stationary distribution, by state reduction (Grassmann, Taksar and Heyman, 1985).
//!
//! States are removed one at a time, and moves through each are added to those that remain. Nothing
//! is subtracted, so even very sticky chains get every probability to full relative accuracy.

use std::collections::BTreeMap;

use super::{Move, Transition};
use crate::error::{Error, Result};

/// Moves below this would only fill a sparse matrix with numbers that change nothing.
const NEGLIGIBLE: f64 = f64::MIN_POSITIVE;

struct Removed {
    state: usize,
    /// The chance of leaving it for a state that remained.
    leaving: f64,
    incoming: Vec<(usize, f64)>,
    outgoing: BTreeMap<usize, f64>,
}

pub struct Reduction {
    n_states: usize,
    removed: Vec<Removed>,
    /// The one state left, which is recurrent.
    last: usize,
}

/// `check` is called now and then, and stops the work by failing.
pub fn of(transition: &Transition, check: &dyn Fn() -> Result<()>) -> Result<Vec<f64>> {
    let moves = transition.possible();
    Ok(Reduction::new(transition.n_states, &moves, transition.values, check)?.distribution())
}

impl Reduction {
    pub fn new(
        n_states: usize,
        moves: &[Move],
        by_slot: &[f64],
        check: &dyn Fn() -> Result<()>,
    ) -> Result<Self> {
        let mut rows = vec![BTreeMap::new(); n_states];
        let mut sources = vec![Vec::new(); n_states];
        for m in moves.iter().filter(|m| m.from != m.to && by_slot[m.slot as usize] > 0.0) {
            rows[m.from as usize].insert(m.to as usize, by_slot[m.slot as usize]);
            sources[m.to as usize].push(m.from as usize);
        }
        let (mut removed, mut closed) = (Vec::new(), Vec::new());
        for state in (0..n_states).rev() {
            check()?;
            let outgoing = std::mem::take(&mut rows[state]);
            let leaving: f64 = outgoing.values().sum();
            if leaving == 0.0 {
                closed.push(state);
                continue;
            }
            let take = |from: usize| Some((from, rows[from].remove(&state)?));
            let incoming: Vec<_> =
                std::mem::take(&mut sources[state]).into_iter().filter_map(take).collect();
            for &(from, entering) in &incoming {
                for (&to, &onward) in outgoing.iter().filter(|(to, _)| **to != from) {
                    let through = (entering * (onward / leaving)).max(NEGLIGIBLE);
                    *rows[from].entry(to).or_insert_with(|| {
                        sources[to].push(from);
                        0.0
                    }) += through;
                }
            }
            removed.push(Removed { state, leaving, incoming, outgoing });
        }
        match closed[..] {
            [last] => Ok(Self { n_states, removed, last }),
            _ => Err(Error::NoUniqueStationary),
        }
    }

    pub fn distribution(&self) -> Vec<f64> {
        const LARGE: f64 = 1e100;
        let mut mass = vec![0.0; self.n_states];
        mass[self.last] = 1.0;
        for step in self.removed.iter().rev() {
            let inflow: f64 = step.incoming.iter().map(|&(from, p)| mass[from] * p).sum();
            if inflow > LARGE * step.leaving {
                mass.iter_mut().for_each(|m| *m = *m / inflow * step.leaving);
                mass[step.state] = 1.0;
            } else {
                mass[step.state] = inflow / step.leaving;
            }
        }
        let total: f64 = mass.iter().sum();
        mass.iter().map(|m| m / total).collect()
    }

    /// A solution h of `(I - A) h = reward`, for a reward whose stationary mean is zero.
    pub fn potential(&self, mut reward: Vec<f64>) -> Vec<f64> {
        for step in &self.removed {
            let earned = reward[step.state] / step.leaving;
            step.incoming.iter().for_each(|&(from, p)| reward[from] += p * earned);
        }
        let mut h = vec![0.0; self.n_states];
        for step in self.removed.iter().rev() {
            let onward: f64 = step.outgoing.iter().map(|(&to, p)| p * h[to]).sum();
            h[step.state] = (reward[step.state] + onward) / step.leaving;
        }
        h
    }
}

/// Adds to the expected transition `counts` the pull of first states drawn from the stationary law.
///
/// With u the expected first states, the slope of `sum u ln(delta)` in `a[i, j]` is `delta[i] h[j]`,
/// where h is the potential of `u / delta`. A constant in h leaves the gradient along rows that sum
/// to one unchanged, and is chosen to keep the counts positive.
pub fn add_counts(transition: &Transition, first_states: &[f64], counts: &mut [f64]) -> Result<()> {
    let moves = transition.possible();
    let reduction = Reduction::new(transition.n_states, &moves, transition.values, &|| Ok(()))?;
    let delta = reduction.distribution();
    let sequences: f64 = first_states.iter().sum();
    let reward = |(u, d): (&f64, &f64)| if *u > 0.0 { u / d - sequences } else { -sequences };
    let h = reduction.potential(first_states.iter().zip(&delta).map(reward).collect());
    let mut lowest = vec![f64::INFINITY; transition.n_states];
    for m in &moves {
        lowest[m.from as usize] = lowest[m.from as usize].min(h[m.to as usize]);
    }
    for m in &moves {
        let (from, slot) = (m.from as usize, m.slot as usize);
        counts[slot] += transition.values[slot] * delta[from] * (h[m.to as usize] - lowest[from]);
    }
    Ok(())
}
