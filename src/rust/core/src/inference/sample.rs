//! Paths drawn from the posterior: filter forward, then draw each state given the next.
//!
//! Memory is one T x N table of log filtered probabilities.

use ndarray::ArrayViewMut2;
use rand::RngExt;

use super::forward::log_filter;
use crate::Random;
use crate::chain::{Edges, MoveReader};
use crate::control::Control;
use crate::data::{Output, count_rows};
use crate::error::Result;
use crate::model::Hmm;

/// Running sums of the weights whose logs are given.
fn accumulate(logs: impl Iterator<Item = f64>, sums: &mut Vec<f64>) {
    sums.clear();
    sums.extend(logs);
    let (top, mut total) = (sums.iter().copied().fold(f64::MIN, f64::max), 0.0);
    for sum in sums {
        total += (*sum - top).exp();
        *sum = total;
    }
}

fn draw(sums: &[f64], random: &mut Random) -> usize {
    let target = random.random::<f64>() * sums[sums.len() - 1];
    sums.partition_point(|&sum| sum <= target).min(sums.len() - 1)
}

/// Fills each column of `paths` with a draw of the states, counted from one.
pub fn sample_paths(
    hmm: &Hmm,
    seed: u64,
    mut paths: ArrayViewMut2<i32>,
    control: Control,
) -> Result<()> {
    let (n, rows) = (hmm.n_states, count_rows(hmm.sequences));
    let mut logs = control.filled_interruptibly(rows * n, 0.0)?;
    log_filter(hmm, &Output::new([&mut logs[..]], n), control)?;
    let edges = Edges::by_target(n, &hmm.transition.possible());
    let mut reader = MoveReader::new(hmm.transition, control.isa, true);
    let mut random = crate::random(seed, 0);
    // By next state: the row for which its sums were last built, and those sums.
    let mut cache = vec![(usize::MAX, Vec::new()); n + 1];
    let mut following = vec![n; paths.ncols()];
    let rows_per_check = (1usize << 16).div_ceil(paths.ncols() + n);
    for sequence in hmm.sequences {
        following.fill(n);
        for place in sequence.places().rev() {
            if place.row % rows_per_check == 0 {
                control.check()?;
            }
            let (log_moves, filtered) =
                (reader.leaving(place), |i: usize| logs[i * rows + place.row]);
            for (next, state) in following.iter_mut().zip(paths.row_mut(place.row)) {
                let (built_for, sums) = &mut cache[*next];
                let into = (*next < n).then(|| edges.of(*next));
                if std::mem::replace(built_for, place.row) != place.row {
                    match into {
                        None => accumulate((0..n).map(filtered), sums),
                        Some(into) => {
                            let both = into
                                .iter()
                                .map(|m| filtered(m.from as usize) + log_moves[m.slot as usize]);
                            accumulate(both, sums);
                        }
                    }
                }
                let drawn = draw(sums, &mut random);
                *next = into.map_or(drawn, |into| into[drawn].from as usize);
                *state = *next as i32 + 1;
            }
        }
    }
    Ok(())
}
