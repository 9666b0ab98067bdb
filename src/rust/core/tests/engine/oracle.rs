//! The recursions as the textbook has them, in logs, sharing no code with the engine.

use crate::cases::Case;

fn log_sum(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    if top.is_finite() { top + logs.map(|log| (log - top).exp()).sum::<f64>().ln() } else { top }
}

/// A sum of a million terms that keeps its last digits (Neumaier).
pub fn careful_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut lost) = (0.0f64, 0.0);
    for term in terms {
        let next = sum + term;
        lost += if sum.abs() >= term.abs() { (sum - next) + term } else { (term - next) + sum };
        sum = next;
    }
    if sum.is_finite() { sum + lost } else { sum }
}

/// Subtracts the largest, so that long sequences do not lose digits to a growing offset.
fn lower(logs: &mut [f64]) -> f64 {
    let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    logs.iter_mut().for_each(|log| *log -= top.max(f64::MIN));
    top
}

fn normalised(logs: &[f64]) -> impl Iterator<Item = f64> {
    let total = log_sum(logs.iter().copied());
    logs.iter().map(move |log| (log - total).exp())
}

pub struct Answer {
    pub log_likelihood: f64,
    pub best_score: f64,
    /// By row, then state.
    pub filtered: Vec<f64>,
    pub smoothed: Vec<f64>,
    /// Expected moves, as a matrix by columns.
    pub moves: Vec<f64>,
}

/// One sequence of `case`.
pub fn solve(case: &Case, rows: std::ops::Range<usize>) -> Answer {
    let n = case.n;
    let (mut alphas, mut taken, mut best_taken) = (Vec::new(), Vec::new(), Vec::new());
    let (mut alpha, mut delta): (Vec<f64>, Vec<f64>) = (Vec::new(), Vec::new());
    for row in rows.clone() {
        let step = |before: &[f64], maximise: bool| -> Vec<f64> {
            let reach = |j: usize| {
                let ways = (0..n).map(|i| before[i] + case.log_move(row - 1, i, j));
                if maximise { ways.fold(f64::NEG_INFINITY, f64::max) } else { log_sum(ways) }
            };
            let prior = |j: usize| if row == rows.start { case.initial[j].ln() } else { reach(j) };
            (0..n).map(|j| prior(j) + case.log_density(row, j)).collect()
        };
        (alpha, delta) = (step(&alpha, false), step(&delta, true));
        taken.push(lower(&mut alpha));
        best_taken.push(lower(&mut delta));
        alphas.extend_from_slice(&alpha);
    }
    let (mut beta, mut moves) = (vec![0.0; n], vec![0.0; n * n]);
    let mut smoothed = vec![0.0; alphas.len()];
    for (t, row) in rows.clone().enumerate().rev() {
        let alpha = &alphas[t * n..][..n];
        if row + 1 < rows.end {
            let onward = |k: usize| {
                case.log_move(row, k % n, k / n) + case.log_density(row + 1, k / n) + beta[k / n]
            };
            let onward: Vec<f64> = (0..n * n).map(onward).collect();
            let pairs: Vec<f64> =
                onward.iter().enumerate().map(|(k, log)| alpha[k % n] + log).collect();
            moves.iter_mut().zip(normalised(&pairs)).for_each(|(sum, xi)| *sum += xi);
            beta = (0..n).map(|i| log_sum(onward[i..].iter().step_by(n).copied())).collect();
            lower(&mut beta);
        }
        let both: Vec<f64> = alpha.iter().zip(&beta).map(|(a, b)| a + b).collect();
        smoothed[t * n..].iter_mut().zip(normalised(&both)).for_each(|(cell, p)| *cell = p);
    }
    Answer {
        log_likelihood: careful_sum(taken.into_iter()) + log_sum(alpha.iter().copied()),
        best_score: careful_sum(best_taken.into_iter()),
        filtered: alphas.chunks(n).flat_map(normalised).collect(),
        smoothed,
        moves,
    }
}

/// The log-probability of a path that starts at row `first`, with its observations.
pub fn path_score(case: &Case, first: usize, path: &[usize]) -> f64 {
    careful_sum(path.iter().enumerate().map(|(t, &state)| {
        let prior = if t == 0 {
            case.initial[state].ln()
        } else {
            case.log_move(first + t - 1, path[t - 1], state)
        };
        prior + case.log_density(first + t, state)
    }))
}

/// Every path through the first `len` rows, with its score.
pub fn enumerate(case: &Case, len: usize) -> Vec<(Vec<usize>, f64)> {
    let path =
        |code: usize| (0..len).map(|t| code / case.n.pow(t as u32) % case.n).collect::<Vec<_>>();
    (0..case.n.pow(len as u32))
        .map(path)
        .map(|path| (path.clone(), path_score(case, 0, &path)))
        .collect()
}

#[test]
fn enumeration_agrees_with_the_recursions() {
    for seed in 0..60 {
        let (n, len) = (1 + seed % 4, 1 + seed % 6);
        let case = Case::random(seed, n, &[len]);
        let (paths, answer) = (enumerate(&case, len), solve(&case, 0..len));
        let total = log_sum(paths.iter().map(|path| path.1));
        let share = |test: &dyn Fn(&[usize]) -> f64| {
            paths.iter().map(|(path, score)| test(path) * (score - total).exp()).sum()
        };
        crate::assert_close(answer.log_likelihood, total, 1e-13, "likelihood");
        crate::assert_close(
            answer.best_score,
            paths.iter().map(|p| p.1).fold(f64::MIN, f64::max),
            1e-13,
            "best",
        );
        for (k, &p) in answer.smoothed.iter().enumerate() {
            crate::assert_close(
                p,
                share(&|path| f64::from(path[k / n] == k % n)),
                1e-12,
                "posterior",
            );
        }
        for (k, &count) in answer.moves.iter().enumerate() {
            let made = |path: &[usize]| {
                path.windows(2).filter(|pair| **pair == [k % n, k / n]).count() as f64
            };
            crate::assert_close(count, share(&made), 1e-12, "moves");
        }
    }
}
