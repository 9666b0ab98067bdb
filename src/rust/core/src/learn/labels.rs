//! Ways to assign sample rows to states, from which starts are estimated.
//!
//! Regimes may differ in level, in spread, or only over stretches of time, so the ways take turns.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::Random;
use crate::data::Span;
use crate::emission::draw_index;

pub const UNASSIGNED: usize = usize::MAX;

/// Standardised, with missing values at the mean.
fn standardize(values: &mut [f64]) {
    let observed = || values.iter().filter(|x| x.is_finite());
    let count = observed().count().max(1) as f64;
    let mean = observed().sum::<f64>() / count;
    let sd = (observed().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt();
    // Single precision drops the rounding that a change of units leaves, so that ties stay ties.
    let standard = |x: f64| f64::from(((x - mean) / sd) as f32);
    values.iter_mut().for_each(|x| *x = if x.is_finite() && sd > 0.0 { standard(*x) } else { 0.0 });
}

fn moving_average(values: &[f64], reach: usize) -> Vec<f64> {
    let mut sums = vec![0.0; values.len() + 1];
    values.iter().enumerate().for_each(|(k, x)| sums[k + 1] = sums[k] + x);
    let around = |k: usize| (k.saturating_sub(reach), (k + reach + 1).min(values.len()));
    (0..values.len())
        .map(around)
        .map(|(from, to)| (sums[to] - sums[from]) / (to - from) as f64)
        .collect()
}

/// Splits the rows by rank, at these shares of them.
fn by_rank(values: &[f64], cuts: &[f64]) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..values.len()).collect();
    let mut labels = vec![cuts.len(); values.len()];
    let mut done = 0;
    for (label, cut) in cuts.iter().enumerate() {
        let end = ((cut * values.len() as f64) as usize).clamp(done, values.len() - 1);
        rows[done..].select_nth_unstable_by(end - done, |&a, &b| {
            values[a].total_cmp(&values[b]).then(a.cmp(&b))
        });
        rows[done..end].iter().for_each(|&row| labels[row] = label);
        done = end;
    }
    labels
}

/// A few rounds of k-means, from centres drawn apart from each other (k-means++).
fn by_clusters(features: &[Vec<f64>], n_states: usize, random: &mut Random) -> Vec<usize> {
    let rows = features[0].len();
    let (mut labels, mut nearest, mut distances) =
        (vec![0; rows], vec![f64::INFINITY; rows], vec![0.0; rows]);
    let mut claim = |state: usize, centre: &[f64], labels: &mut [usize], nearest: &mut [f64]| {
        distances.fill(0.0);
        for (feature, centre) in features.iter().zip(centre) {
            distances.iter_mut().zip(feature).for_each(|(sum, x)| *sum += (x - centre).powi(2));
        }
        for ((label, nearest), &distance) in labels.iter_mut().zip(nearest).zip(&distances) {
            *label = if distance < *nearest - 1e-9 { state } else { *label };
            *nearest = nearest.min(distance);
        }
    };
    for state in 0..n_states {
        let total: f64 = nearest.iter().sum();
        let row = match total.is_finite() && total > 0.0 {
            true => draw_index(nearest.iter().map(|distance| distance / total), random),
            false => random.random_range(0..rows),
        };
        claim(
            state,
            &features.iter().map(|feature| feature[row]).collect::<Vec<_>>(),
            &mut labels,
            &mut nearest,
        );
    }
    for _ in 0..random.random_range(0..4) {
        let (mut sums, mut sizes) =
            (vec![vec![0.0; features.len()]; n_states], vec![0.0; n_states]);
        for (row, &label) in labels.iter().enumerate() {
            sizes[label] += 1.0;
            sums[label].iter_mut().zip(features).for_each(|(sum, feature)| *sum += feature[row]);
        }
        nearest.fill(f64::INFINITY);
        for (state, (sums, size)) in
            sums.iter().zip(sizes).enumerate().filter(|(_, (_, size))| *size > 0.0)
        {
            claim(
                state,
                &sums.iter().map(|sum| sum / size).collect::<Vec<_>>(),
                &mut labels,
                &mut nearest,
            );
        }
    }
    labels
}

/// Each state takes one random stretch of rows.
fn by_stretches(rows: usize, n_states: usize, random: &mut Random) -> Vec<usize> {
    let mut labels = vec![UNASSIGNED; rows];
    let longest = (rows / n_states).max(1) as f64;
    let shortest = longest.min(8.0);
    for state in 0..n_states {
        let len = (shortest * (longest / shortest).powf(random.random())) as usize;
        let start = random.random_range(0..=rows - len);
        labels[start..start + len].fill(state);
    }
    labels
}

/// States follow each other in time, within each span.
fn by_time(spans: &[Span], cuts: &[f64]) -> Vec<usize> {
    let label =
        |t: usize, len: usize| cuts.partition_point(|&cut| cut * len as f64 <= t as f64 + 0.5);
    spans.iter().flat_map(|span| (0..span.len).map(move |t| label(t, span.len))).collect()
}

/// Labels for start number `index`. `features` have a value for each row of `spans`.
pub fn labels(
    index: usize,
    spans: &[Span],
    mut features: Vec<Vec<f64>>,
    n_states: usize,
    random: &mut Random,
) -> Vec<usize> {
    const WAYS: usize = 8;
    let rows = crate::data::count_rows(spans);
    let mut cuts: Vec<f64> = (1..n_states).map(|k| k as f64 / n_states as f64).collect();
    if index >= WAYS {
        cuts.fill_with(|| random.random_range(0.02..0.98));
        cuts.sort_by(f64::total_cmp);
    }
    if features.is_empty() || index % (2 * WAYS) == 7 {
        return by_time(spans, &cuts);
    }
    features.iter_mut().for_each(|feature| standardize(feature));
    let chosen = if index == 0 { 0 } else { random.random_range(0..features.len()) };
    let reach = (rows as f64 / 20.0).clamp(2.0, 100.0).powf(random.random()) as usize;
    let smooth = |values: &Vec<f64>| {
        let mut smoothed = moving_average(values, reach);
        standardize(&mut smoothed);
        smoothed
    };
    let mut labels = match index % WAYS {
        0 | 6 => by_rank(&features[chosen], &cuts),
        1 | 5 => by_clusters(&features, n_states, random),
        2 => by_clusters(&features.iter().map(smooth).collect::<Vec<_>>(), n_states, random),
        3 => by_rank(&smooth(&features[chosen].iter().map(|x| x.abs()).collect()), &cuts),
        _ => by_stretches(rows, n_states, random),
    };
    // Constraints may tell states apart, so which cluster is which state varies too.
    if index > 0 {
        let mut order: Vec<usize> = (0..n_states).collect();
        order.shuffle(random);
        labels
            .iter_mut()
            .for_each(|label| *label = order.get(*label).copied().unwrap_or(UNASSIGNED));
    }
    labels
}
