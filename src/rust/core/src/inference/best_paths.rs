//! The k most probable paths, by keeping the k best ways into each state (list Viterbi).
//!
//! Memory is T x N x k pointers.

use ndarray::Array2;

use super::arithmetic::MaxPlus;
use super::engine::PANEL_CELLS;
use super::viterbi::lowest_best;
use crate::chain::{Edges, MoveReader};
use crate::control::Control;
use crate::data::{MAX_STEPS, Span, Window};
use crate::error::{Error, Result, require};
use crate::memory;
use crate::model::Hmm;
use crate::simd::Lanes;

pub struct BestPaths {
    /// Steps by paths, with states counted from one. There are fewer than k if no more are possible.
    pub paths: Array2<i32>,
    pub log_probabilities: Vec<f64>,
}

/// Merges descending lists: `lists` gives each one's start in `scores` and the log added to it.
/// Fills `best` and `sources` (places in `scores`), and leaves minus infinity where the lists run out.
fn merge(
    (scores, k): (&[f64], usize),
    lists: impl Iterator<Item = (usize, f64)>,
    heads: &mut Vec<(f64, usize, f64)>,
    (best, sources): (&mut [f64], &mut [u32]),
) {
    heads.clear();
    heads.extend(lists.map(|(start, added)| (scores[start] + added, start, added)));
    best.fill(f64::NEG_INFINITY);
    for (best, source) in best.iter_mut().zip(sources) {
        let winner = lowest_best(heads.iter().map(|head| head.0));
        let Some((score, at, added)) = heads.get_mut(winner).filter(|head| head.0.is_finite())
        else {
            return;
        };
        (*best, *source) = (*score, *at as u32);
        *at += 1;
        *score = if *at % k == 0 { f64::NEG_INFINITY } else { scores[*at] + *added };
    }
}

pub fn best_paths(hmm: &Hmm, sequence: Span, k: usize, control: Control) -> Result<BestPaths> {
    let n = hmm.n_states;
    require(n * k <= u32::MAX as usize, "too many paths")?;
    let mut sources = control.filled_interruptibly((sequence.len * n).saturating_mul(k), 0u32)?;
    let (mut scores, mut before) =
        (memory::filled(n * k, f64::NEG_INFINITY)?, memory::filled(n * k, 0.0)?);
    for (i, log) in hmm.initial.logs_for(control.isa, sequence.sequence).into_iter().enumerate() {
        scores[i * k] = log;
    }
    let steps = (PANEL_CELLS / n).clamp(1, MAX_STEPS);
    // The lists of moves, and a few panels.
    memory::require_room(48 * hmm.transition.values.len() + 4 * n * steps * size_of::<Lanes>())?;
    let edges = Edges::by_target(n, &hmm.transition.possible());
    let mut reader = MoveReader::new(hmm.transition, control.isa, true);
    let mut density = vec![Lanes::splat(0.0); (n + 1) * Window::pitch_for(steps)];
    let (heads, scratch, mut taken_off) = (&mut Vec::new(), &mut Vec::new(), 0.0);

    for window in Window::cover(control.isa, &[sequence], steps) {
        control.check()?;
        density.fill(Lanes::splat(0.0));
        hmm.densities.iter().for_each(|d| d.add_log_density(&window, &mut density, scratch));
        for (t, place) in window.span(0).places().enumerate() {
            let step = window.offset + t;
            if step > 0 {
                std::mem::swap(&mut scores, &mut before);
                let log_moves = reader.leaving(crate::data::Place { row: place.row - 1, ..place });
                let targets = scores.chunks_mut(k).zip(sources[step * n * k..].chunks_mut(k));
                for (j, target) in targets.enumerate() {
                    let lists = edges
                        .of(j)
                        .iter()
                        .map(|m| (m.from as usize * k, log_moves[m.slot as usize]));
                    merge((&before, k), lists, heads, target);
                }
            }
            // Scores stay near zero, where ties within `MaxPlus::TIE` can be seen.
            let log_density = |j: usize| density[j * window.pitch + t].0[0];
            let top =
                (0..n).map(|j| scores[j * k] + log_density(j)).fold(f64::NEG_INFINITY, f64::max);
            if top == f64::NEG_INFINITY {
                return Err(Error::Impossible { row: place.row });
            }
            for (j, scores) in scores.chunks_mut(k).enumerate() {
                scores.iter_mut().for_each(|score| *score += log_density(j) - top);
            }
            taken_off += top;
        }
    }

    let (mut best, mut ends) = (vec![0.0; k], vec![0; k]);
    merge((&scores, k), (0..n).map(|i| (i * k, 0.0)), heads, (&mut best, &mut ends));
    best.retain(|score| score.is_finite());
    let cells = control.filled_interruptibly(sequence.len * best.len(), 0)?;
    let mut paths =
        Array2::from_shape_vec((best.len(), sequence.len), cells).expect("the shape fits");
    for (mut path, mut at) in paths.rows_mut().into_iter().zip(ends) {
        for (step, state) in path.iter_mut().enumerate().rev() {
            *state = (at as usize / k) as i32 + 1;
            at = sources[step * n * k + at as usize];
        }
    }
    // Tied paths come lowest state first, so their scores may rise by a rounding error.
    let mut ceiling = f64::INFINITY;
    let descending = |score: f64| {
        debug_assert!(score <= ceiling + MaxPlus::TIE);
        ceiling = ceiling.min(score);
        ceiling + taken_off
    };
    Ok(BestPaths {
        paths: paths.reversed_axes(),
        log_probabilities: best.into_iter().map(descending).collect(),
    })
}
