//! Test models with their data, and the comparison of every algorithm with the oracle.

use hmmkit_core::Random;
use hmmkit_core::chain::{InitialLaw, Logit, Role, TransitionLaw};
use hmmkit_core::control::Control;
use hmmkit_core::data::{Codes, Column, Design, Output, Span, Split};
use hmmkit_core::emission::family::{Normal, draw_normal};
use hmmkit_core::emission::{Categorical, Emission, Univariate, UnivariateData, draw_index};
use hmmkit_core::inference::{self, Own};
use hmmkit_core::learn::expectation;
use hmmkit_core::model::Structure;
use hmmkit_core::simd::Isa;
use ndarray::{ArrayView2, ShapeBuilder};
use rand::RngExt;

use crate::{assert_close, oracle, with_control};

pub const MISSING: i32 = i32::MIN;

/// Matrices are by columns. Symbols are always emitted, and normal `values` too unless empty.
#[derive(Clone, Default)]
pub struct Case {
    pub n: usize,
    pub initial: Vec<f64>,
    pub transition: Vec<f64>,
    pub emission: Vec<f64>,
    pub lengths: Vec<usize>,
    pub symbols: Vec<i32>,
    /// State i emits them with mean `spacing * i` and unit variance.
    pub values: Vec<f64>,
    pub spacing: f64,
    /// If not empty: a column of ones, then a covariate that adds to the log-odds of every move.
    pub design: Vec<f64>,
    /// If not empty, the matrix is passed as sparse, with these column starts and rows.
    pub pattern: (Vec<i32>, Vec<i32>),
}

/// Rows, each rescaled to sum to one, as a matrix by columns.
pub fn by_columns(rows: &[Vec<f64>]) -> Vec<f64> {
    (0..rows[0].len())
        .flat_map(|j| rows.iter().map(move |row| row[j] / row.iter().sum::<f64>()))
        .collect()
}

fn random_rows(random: &mut Random, rows: usize, columns: usize, zeros: f64) -> Vec<f64> {
    let mut entry = |kept: bool| {
        if kept || random.random::<f64>() > zeros { random.random::<f64>() + 1e-3 } else { 0.0 }
    };
    by_columns(
        &(0..rows)
            .map(|i| (0..columns).map(|j| entry(j == i % columns)).collect())
            .collect::<Vec<_>>(),
    )
}

impl Case {
    pub fn new(initial: &[f64], transition: &[Vec<f64>], emission: &[Vec<f64>]) -> Self {
        let (transition, emission) = (by_columns(transition), by_columns(emission));
        Self {
            n: initial.len(),
            initial: initial.to_vec(),
            transition,
            emission,
            ..Self::default()
        }
    }

    /// The seed also picks whether there are zeros, a normal response, covariates or a sparse form.
    pub fn random(seed: usize, n: usize, lengths: &[usize]) -> Self {
        let random = &mut hmmkit_core::random(1, seed);
        let (zeros, symbols) =
            ([0.0, 0.0, 0.3, 0.8][random.random_range(0..4)], random.random_range(1..9));
        let mut case = Self {
            n,
            initial: random_rows(random, 1, n, zeros),
            transition: random_rows(random, n, n, zeros),
            emission: random_rows(random, n, symbols, zeros / 2.0),
            spacing: [0.0, 0.0, 1.0, 60.0][random.random_range(0..4)],
            ..Self::default()
        };
        let rows: usize = lengths.iter().sum();
        match random.random_range(0..5) {
            0 if n < 12 => {
                let spread = [1.0, 400.0][seed % 2];
                case.design = (0..2 * rows)
                    .map(|k| if k < rows { 1.0 } else { spread * draw_normal(random) })
                    .collect();
            }
            1 => {
                let stored = |j: usize| {
                    (0..n as i32).filter(|&i| case.transition[i as usize + n * j] > 0.0).collect()
                };
                let columns: Vec<Vec<i32>> = (0..n).map(stored).collect();
                case.pattern = (
                    (0..=n).map(|j| columns[..j].concat().len() as i32).collect(),
                    columns.concat(),
                );
            }
            _ => {}
        }
        case.drawn(seed, lengths, 0.05)
    }

    /// With data drawn from the model, and this share of the symbols missing.
    pub fn drawn(mut self, seed: usize, lengths: &[usize], missing: f64) -> Self {
        let random = &mut hmmkit_core::random(2, seed);
        self.lengths = lengths.to_vec();
        for span in Span::from_lengths(lengths.iter().copied()) {
            let mut state = draw_index(self.initial.iter().copied(), random);
            for row in span.row..span.end() {
                let symbol =
                    draw_index(self.emission[state..].iter().step_by(self.n).copied(), random);
                self.symbols.push(if random.random::<f64>() < missing {
                    MISSING
                } else {
                    symbol as i32
                });
                if self.spacing > 0.0 {
                    // Now and then the value belongs to another state, which may be out of reach.
                    let source = if random.random::<f64>() < 0.01 {
                        random.random_range(0..self.n)
                    } else {
                        state
                    };
                    self.values.push(self.spacing * source as f64 + draw_normal(random));
                }
                state =
                    draw_index((0..self.n).map(|to| self.log_move(row, state, to).exp()), random);
            }
        }
        self
    }

    pub fn log_move(&self, row: usize, from: usize, to: usize) -> f64 {
        let log = |to: usize| self.transition[from + self.n * to].ln();
        let Some(x) = self.design.get(self.design.len() / 2 + row) else { return log(to) };
        let odds = |to: usize| log(to) + if to == from { 0.0 } else { *x };
        let top = (0..self.n).map(odds).fold(f64::MIN, f64::max);
        odds(to) - top - (0..self.n).map(|k| (odds(k) - top).exp()).sum::<f64>().ln()
    }

    pub fn log_density(&self, row: usize, state: usize) -> f64 {
        let normal = |x: &f64| {
            -0.5 * ((x - self.spacing * state as f64).powi(2) + std::f64::consts::TAU.ln())
        };
        let symbol = usize::try_from(self.symbols[row])
            .map_or(0.0, |k| self.emission[state + self.n * k].ln());
        symbol + self.values.get(row).map_or(0.0, normal)
    }

    fn transition_law(&self) -> (TransitionLaw<'_>, Vec<f64>) {
        let (n, stored) = (self.n, self.transition.iter().copied().filter(|&p| p > 0.0));
        if !self.pattern.0.is_empty() {
            return (
                TransitionLaw::Sparse { column_starts: &self.pattern.0, rows: &self.pattern.1 },
                stored.collect(),
            );
        }
        if self.design.is_empty() {
            return (TransitionLaw::Dense, self.transition.clone());
        }
        let role = |k: usize| match self.transition[k] {
            _ if k % n == k / n => Role::Reference,
            0.0 => Role::Impossible,
            _ => Role::Free,
        };
        let matrix = ArrayView2::from_shape((self.design.len() / 2, 2).f(), &self.design).unwrap();
        let logit = Logit::new(
            n,
            (0..n * n).map(role).collect(),
            Design::new(matrix, None, vec![1.0, 0.0], 0).unwrap(),
        )
        .unwrap();
        let mut coefficients = logit.constant(&self.transition);
        coefficients[logit.n_parameters() / 2..].fill(1.0);
        (TransitionLaw::Logit(logit), coefficients)
    }

    pub fn structure(&self) -> (Structure<'_>, Vec<f64>) {
        let (n_states, (transition, moves)) = (self.n, self.transition_law());
        let codes = Codes::counting(
            Column::Integer(Split::new([&self.symbols[..]])),
            0,
            self.emission.len() / n_states,
        );
        let mut emissions: Vec<Box<dyn Emission>> = vec![Box::new(Categorical { n_states, codes })];
        let mut parameters = [&self.initial[..], &moves, &self.emission].concat();
        if !self.values.is_empty() {
            let data = UnivariateData::plain(n_states, Column::real(&self.values));
            emissions.push(Box::new(Univariate::new(Normal, data)));
            parameters
                .extend((0..n_states).map(|i| self.spacing * i as f64).chain(vec![1.0; n_states]));
        }
        let sequences = Span::from_lengths(self.lengths.iter().copied());
        (
            Structure {
                n_states,
                sequences,
                weights: None,
                initial: InitialLaw::Given,
                transition,
                emissions,
            },
            parameters,
        )
    }

    fn run(&self, control: Control) -> Found {
        let (structure, parameters) = self.structure();
        let (hmm, rows) = (structure.bind(&parameters, control).unwrap(), self.symbols.len());
        let (mut filtered, mut smoothed, mut path) =
            (vec![0.0; rows * self.n], vec![0.0; rows * self.n], vec![0; rows]);
        inference::filter(&hmm, Own::Included, &Output::new([&mut filtered[..]], self.n), control)
            .unwrap();
        inference::smooth(&hmm, Own::Included, &Output::new([&mut smoothed[..]], self.n), control)
            .unwrap();
        Found {
            scores: inference::viterbi(&hmm, &Output::new([&mut path[..]], 1), control).unwrap(),
            log_likelihoods: inference::log_likelihoods(&hmm, control).unwrap(),
            stats: expectation(&hmm, control).unwrap().stats,
            filtered,
            smoothed,
            path,
        }
    }

    /// Compares every algorithm with the oracle, on every instruction set that this machine has.
    pub fn check(&self, name: &str) {
        let spans = Span::from_lengths(self.lengths.iter().copied());
        let answers: Vec<_> =
            spans.iter().map(|span| oracle::solve(self, span.row..span.end())).collect();
        for isa in Isa::available() {
            let what = |part: &str| format!("{name} on {}: {part}", isa.name());
            let found = with_control(isa, 1, |control| self.run(control));
            assert!(
                found == with_control(isa, 3, |control| self.run(control)),
                "{}",
                what("threads changed a bit")
            );
            for (span, answer) in spans.iter().zip(&answers) {
                assert_close(
                    found.log_likelihoods[span.sequence],
                    answer.log_likelihood,
                    1e-11,
                    &what("likelihood"),
                );
                assert_close(
                    found.scores[span.sequence],
                    answer.best_score,
                    1e-11,
                    &what("best score"),
                );
                let path: Vec<usize> = found.path[span.row..span.end()]
                    .iter()
                    .map(|&state| state as usize - 1)
                    .collect();
                assert_close(
                    oracle::path_score(self, span.row, &path),
                    answer.best_score,
                    1e-11,
                    &what("path"),
                );
                for (found, expected, part) in [
                    (&found.filtered, &answer.filtered, what("filter")),
                    (&found.smoothed, &answer.smoothed, what("smooth")),
                ] {
                    for (k, &p) in expected.iter().enumerate() {
                        assert_close(
                            found[k % self.n * self.symbols.len() + span.row + k / self.n],
                            p,
                            1e-7,
                            &part,
                        );
                    }
                }
            }
            let is_stored = |&k: &usize| {
                self.design.is_empty() && (self.pattern.0.is_empty() || self.transition[k] > 0.0)
            };
            for (k, &count) in (0..self.n * self.n).filter(is_stored).zip(&found.stats) {
                assert_close(
                    count,
                    answers.iter().map(|answer| answer.moves[k]).sum(),
                    1e-7,
                    &what("moves"),
                );
            }
        }
    }
}

#[derive(PartialEq)]
struct Found {
    log_likelihoods: Vec<f64>,
    scores: Vec<f64>,
    filtered: Vec<f64>,
    smoothed: Vec<f64>,
    path: Vec<i32>,
    stats: Vec<f64>,
}
