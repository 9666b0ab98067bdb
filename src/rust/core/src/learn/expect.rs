//! The E-step: statistics that add up over sequences, and so over machines.
//!
//! They are one flat vector: the transitions', each state's occupancy, the initial law's, and each
//! emission's.

use std::ops::Range;

use crate::chain::InitialLaw;
use crate::chain::stationary;
use crate::control::Control;
use crate::data::{Output, Place, Span, Window, lanes_of};
use crate::error::Result;
use crate::inference::{self, Reader};
use crate::memory;
use crate::model::{Hmm, ranges};
use crate::simd::*;
use crate::surrogate::Surrogate;

const MOVES: usize = 0;
const OCCUPANCY: usize = 1;
const FIRST_STATES: usize = 2;
const EMISSIONS: usize = 3;

pub struct Expectation {
    /// Under the sequences' weights.
    pub log_likelihood: f64,
    pub stats: Vec<f64>,
}

pub fn stats_ranges(hmm: &Hmm) -> Vec<Range<usize>> {
    let chain = [hmm.transition.stats_len(), hmm.n_states, hmm.initial.stats_len()];
    ranges(chain.into_iter().chain(hmm.densities.iter().map(|density| density.stats_len())))
}

/// Reads everything but the transitions, which inference counts itself.
struct Gatherer<'a> {
    hmm: &'a Hmm<'a>,
    lens: Vec<usize>,
}

impl<'a> Gatherer<'a> {
    fn new(hmm: &'a Hmm<'a>) -> Self {
        Self { hmm, lens: stats_ranges(hmm)[OCCUPANCY..].iter().map(Range::len).collect() }
    }
}

impl Reader for Gatherer<'_> {
    fn totals_len(&self) -> usize {
        self.lens.iter().sum()
    }

    fn read(
        &self,
        window: &Window,
        starting: u8,
        states: &[Lanes],
        mut totals: &mut [f64],
        scratch: &mut Vec<Lanes>,
    ) {
        let mut parts =
            self.lens.iter().map(|&len| totals.split_off_mut(..len).expect("the lengths add up"));
        let (Some(occupancy), Some(first_states)) = (parts.next(), parts.next()) else { return };
        vectorized!(window.isa, s => for (state, sum) in occupancy.iter_mut().enumerate() {
            *sum += total(s, window.row_of(states, state));
        });
        if starting != 0 {
            self.hmm.initial.accumulate(window, starting, states, first_states);
        }
        for (density, stats) in self.hmm.densities.iter().zip(parts) {
            density.accumulate(window, states, stats, scratch);
        }
    }
}

pub fn weighted_sum(hmm: &Hmm, by_sequence: &[f64]) -> f64 {
    hmm.sequences
        .iter()
        .zip(by_sequence)
        .map(|(span, value)| hmm.weight(span.sequence) * value)
        .sum()
}

pub fn expectation(hmm: &Hmm, control: Control) -> Result<Expectation> {
    let (by_sequence, stats) = inference::expect(hmm, &Gatherer::new(hmm), control)?;
    Ok(Expectation { log_likelihood: weighted_sum(hmm, &by_sequence), stats })
}

/// The statistics of the Viterbi paths, with their log-probability for a likelihood.
pub fn hard_expectation(hmm: &Hmm, control: Control) -> Result<Expectation> {
    let mut path =
        control.filled_interruptibly(hmm.sequences.last().map_or(0, |span| span.end()), 0)?;
    let scores = inference::viterbi(hmm, &Output::new([&mut path[..]], 1), control)?;
    let stats = labelled_stats(hmm, &|place| path[place.row] as usize - 1, control)?;
    Ok(Expectation { log_likelihood: weighted_sum(hmm, &scores), stats })
}

/// The statistics of known states. A label past the last state leaves its row out.
pub fn labelled_stats(
    hmm: &Hmm,
    label: &dyn Fn(Place) -> usize,
    control: Control,
) -> Result<Vec<f64>> {
    const STEPS: usize = 16;
    let (n, gatherer, logit) = (hmm.n_states, Gatherer::new(hmm), hmm.transition.logit());
    let mut stats = memory::filled(hmm.transition.stats_len() + gatherer.totals_len(), 0.0)?;
    let (counts, totals) = stats.split_at_mut(hmm.transition.stats_len());
    let panel = |rows: usize| memory::filled(rows * Window::pitch_for(STEPS), Lanes::splat(0.0));
    let slots = logit.map_or(0, |logit| logit.n_slots());
    let (mut states, mut moves, mut probabilities, scratch) =
        (panel(n)?, panel(slots)?, panel(slots)?, &mut Vec::new());
    let pieces = hmm
        .sequences
        .iter()
        .flat_map(|&whole| whole.cut(4 * STEPS).map(move |piece| (piece, whole)));
    let (pieces, wholes): (Vec<Span>, Vec<Span>) = pieces.unzip();
    for (pieces, wholes) in pieces.chunks(LANES).zip(wholes.chunks(LANES)) {
        control.check()?;
        for window in Window::cover(control.isa, pieces, STEPS) {
            states.iter_mut().chain(&mut moves).for_each(|cell| *cell = Lanes::splat(0.0));
            let mut starting = 0;
            for lane in lanes_of(window.live) {
                starting |= u8::from(window.row[lane] == wholes[lane].row) << lane;
                let weight = hmm.weight(window.sequence[lane]);
                for (t, place) in
                    window.span(lane).places().enumerate().filter(|&(_, p)| label(p) < n)
                {
                    states[label(place) * window.pitch + t].0[lane] = weight;
                    let next = Some(Place { row: place.row + 1, ..place })
                        .filter(|p| p.row < wholes[lane].end());
                    match next
                        .map(label)
                        .filter(|&to| to < n)
                        .and_then(|to| hmm.transition.slot_of(label(place), to))
                    {
                        Some(slot) if logit.is_some() => {
                            moves[slot * window.pitch + t].0[lane] = weight
                        }
                        Some(slot) => counts[slot] += weight,
                        None => {}
                    }
                }
            }
            if let Some(logit) = logit {
                logit.fill(&window, hmm.transition.values, false, &mut probabilities, scratch);
                logit.accumulate(&window, &moves, &probabilities, counts, scratch);
            }
            gatherer.read(&window, starting, &states, totals, scratch);
        }
    }
    Ok(stats)
}

/// The surrogate of all parameters, and each state's occupancy. `constrained` is asked of each
/// emission, by its number.
pub fn surrogate(
    hmm: &Hmm,
    stats: &[f64],
    constrained: impl Fn(usize) -> bool,
    control: Control,
) -> Result<(Surrogate, Vec<f64>)> {
    let ranges = stats_ranges(hmm);
    crate::error::require(ranges.last().is_some_and(|last| last.end == stats.len()), "statistics")?;
    memory::require_room(4 * size_of_val(stats))?;
    let part = |index: usize| &stats[ranges[index].clone()];
    let (mut all, mut moves) =
        (hmm.initial.surrogate(part(FIRST_STATES)), hmm.transition.surrogate(part(MOVES)));
    if matches!(hmm.initial.law, InitialLaw::Stationary) {
        stationary::add_counts(&hmm.transition, part(FIRST_STATES), &mut moves.score, control)?;
    }
    all.append(moves);
    for (k, density) in hmm.densities.iter().enumerate() {
        all.append(density.surrogate(part(EMISSIONS + k), constrained(k)));
    }
    Ok((all, part(OCCUPANCY).to_vec()))
}
