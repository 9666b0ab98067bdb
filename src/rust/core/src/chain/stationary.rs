//! The stationary distribution, by state reduction (Grassmann, Taksar and Heyman, 1985).
//!
//! States are removed one at a time, and moves through each are added to those that remain. Nothing
//! is subtracted, so even very sticky chains get every probability to full relative accuracy.

use super::Transition;
use crate::control::Control;
use crate::error::{Error, Result};

/// A move that underflowed to zero would split the chain in two.
const NEGLIGIBLE: f64 = f64::MIN_POSITIVE;

/// The moves out of a state to other states, by target in ascending order.
type Row = Vec<(usize, f64)>;

struct Removed {
    state: usize,
    /// The chance of leaving it for a state that remained.
    leaving: f64,
    incoming: Row,
    outgoing: Row,
}

struct Reduction {
    n_states: usize,
    removed: Vec<Removed>,
    /// The one state left, which is recurrent.
    last: usize,
}

pub fn of(transition: &Transition, control: Control) -> Result<Vec<f64>> {
    Ok(Reduction::new(transition, control)?.distribution())
}

/// Adds `added` to `row`, both ascending, and tells `opened` each target that is new to it.
fn merge(row: &mut Row, added: impl Iterator<Item = (usize, f64)>, mut opened: impl FnMut(usize)) {
    let (known, mut at) = (row.len(), 0);
    for (to, probability) in added {
        at += row[at..known].iter().take_while(|entry| entry.0 < to).count();
        if at < known && row[at].0 == to {
            row[at].1 += probability;
        } else {
            row.push((to, probability));
            opened(to);
        }
    }
    if row.len() > known {
        row.sort_by_key(|entry| entry.0);
    }
}

impl Reduction {
    fn new(transition: &Transition, control: Control) -> Result<Self> {
        let n_states = transition.n_states;
        let (mut rows, mut sources) = (vec![Row::new(); n_states], vec![Vec::new(); n_states]);
        for m in transition.possible().iter().filter(|m| m.from != m.to) {
            rows[m.from as usize].push((m.to as usize, transition.values[m.slot as usize]));
            sources[m.to as usize].push(m.from as usize);
        }
        let (mut removed, mut closed) = (Vec::new(), Vec::new());
        for state in (0..n_states).rev() {
            control.check()?;
            let outgoing = std::mem::take(&mut rows[state]);
            let leaving: f64 = outgoing.iter().map(|entry| entry.1).sum();
            if leaving == 0.0 {
                closed.push(state);
                continue;
            }
            let take = |from: usize| {
                let at = rows[from].iter().rposition(|entry| entry.0 == state)?;
                Some((from, rows[from].remove(at).1))
            };
            let incoming: Row =
                std::mem::take(&mut sources[state]).into_iter().filter_map(take).collect();
            let shares: Row = outgoing.iter().map(|&(to, onward)| (to, onward / leaving)).collect();
            for &(from, entering) in &incoming {
                let onward = shares.iter().filter(|entry| entry.0 != from);
                let through = onward.map(|&(to, share)| (to, (entering * share).max(NEGLIGIBLE)));
                merge(&mut rows[from], through, |to| sources[to].push(from));
            }
            removed.push(Removed { state, leaving, incoming, outgoing });
        }
        match closed[..] {
            [last] => Ok(Self { n_states, removed, last }),
            _ => Err(Error::NoUniqueStationary),
        }
    }

    fn distribution(&self) -> Vec<f64> {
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
    fn potential(&self, mut reward: Vec<f64>) -> Vec<f64> {
        for step in &self.removed {
            let earned = reward[step.state] / step.leaving;
            step.incoming.iter().for_each(|&(from, p)| reward[from] += p * earned);
        }
        let mut h = vec![0.0; self.n_states];
        for step in self.removed.iter().rev() {
            let onward: f64 = step.outgoing.iter().map(|&(to, p)| p * h[to]).sum();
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
pub fn add_counts(
    transition: &Transition,
    first_states: &[f64],
    counts: &mut [f64],
    control: Control,
) -> Result<()> {
    let moves = transition.possible();
    let reduction = Reduction::new(transition, control)?;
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
