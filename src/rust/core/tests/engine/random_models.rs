//! Random models with zeros, missing values, outliers, covariates and sparse matrices.

use hmmkit_core::data::Output;
use hmmkit_core::error::Error;
use hmmkit_core::inference::{best_paths, log_likelihoods, sample_paths, viterbi};
use hmmkit_core::simd::Isa;
use ndarray::Array2;
use rand::RngExt;

use crate::cases::Case;
use crate::{assert_close, oracle, with_control};

#[test]
fn short_ragged_sequences() {
    for seed in 0..150 {
        let random = &mut hmmkit_core::random(3, seed);
        let lengths: Vec<usize> =
            (0..random.random_range(1..20)).map(|_| random.random_range(1..70)).collect();
        Case::random(seed, 1 + seed % 15, &lengths).check(&format!("short {seed}"));
    }
}

#[test]
fn sequences_that_are_cut() {
    for seed in 0..90 {
        let random = &mut hmmkit_core::random(4, seed);
        let lengths: Vec<usize> = (0..1 + seed % 3).map(|_| random.random_range(1..5000)).collect();
        Case::random(200 + seed, [1, 2, 2, 3, 3, 4, 5, 7, 9, 14][seed % 10], &lengths)
            .check(&format!("cut {seed}"));
    }
}

#[test]
fn many_states() {
    for (seed, n) in [31, 64, 65, 130].into_iter().enumerate() {
        Case::random(300 + seed, n, &[900, 3]).check(&format!("{n} states"));
    }
}

#[test]
fn best_and_sampled_paths_agree_with_enumeration() {
    const DRAWS: usize = 4000;
    for seed in 0..40 {
        let (len, k) = (1 + seed % 5, 1 + seed % 9);
        let case = Case::random(400 + seed, 1 + seed % 3, &[len]);
        let mut all = oracle::enumerate(&case, len);
        all.retain(|path| path.1.is_finite());
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (structure, parameters) = case.structure();
        let (hmm, mut draws) =
            (crate::bind(&structure, &parameters, Isa::chosen()), Array2::zeros([len, DRAWS]));
        let best = with_control(Isa::chosen(), 1, |control| {
            sample_paths(&hmm, 5, draws.view_mut(), control).unwrap();
            best_paths(&hmm, hmm.sequences[0], k, control).unwrap()
        });
        let states = |path: ndarray::ArrayView1<i32>| {
            path.iter().map(|&state| state as usize - 1).collect::<Vec<_>>()
        };
        let paths: std::collections::BTreeSet<_> =
            best.paths.columns().into_iter().map(states).collect();
        assert_eq!(paths.len(), k.min(all.len()));
        for ((path, &score), expected) in
            best.paths.columns().into_iter().zip(&best.log_probabilities).zip(&all)
        {
            assert_close(score, expected.1, 1e-12, "rank");
            assert_close(oracle::path_score(&case, 0, &states(path)), score, 1e-12, "own score");
        }
        let share = draws.columns().into_iter().filter(|&path| states(path) == all[0].0).count()
            as f64
            / DRAWS as f64;
        // Five standard errors at the worst.
        assert_close(
            share,
            (all[0].1 - oracle::solve(&case, 0..len).log_likelihood).exp(),
            0.04,
            "draws",
        );
    }
}

#[test]
fn the_first_impossible_row_is_named() {
    let rows = [vec![0.9, 0.1], vec![0.2, 0.8]];
    for (len, row) in [(1, 0), (3, 1), (50_000, 0), (50_000, 31_234), (50_000, 49_999)] {
        let mut case = Case::new(&[0.5, 0.5], &rows, &[vec![1.0, 1.0, 0.0], vec![1.0, 3.0, 0.0]])
            .drawn(0, &[7, len], 0.0);
        case.symbols[7 + row] = 2;
        case.symbols[6 + len] = 2;
        let (structure, parameters) = case.structure();
        let (hmm, mut path) =
            (crate::bind(&structure, &parameters, Isa::chosen()), vec![0; 7 + len]);
        with_control(Isa::chosen(), 2, |control| {
            let each = log_likelihoods(&hmm, control).unwrap();
            assert!(each[0].is_finite() && each[1] == f64::NEG_INFINITY);
            let impossible = Some(Error::Impossible { row: 7 + row });
            assert_eq!(viterbi(&hmm, &Output::new([&mut path[..]], 1), control).err(), impossible);
            assert_eq!(hmmkit_core::learn::expectation(&hmm, control).err(), impossible);
        });
    }
}

#[test]
fn viterbi_ties_go_to_the_lowest_state() {
    for (n, stay) in [(2, 1.0), (3, 5.0), (7, 1.0), (20, 1e3)] {
        let rows: Vec<Vec<f64>> =
            (0..n).map(|i| (0..n).map(|j| if i == j { stay } else { 1.0 }).collect()).collect();
        let case = Case::new(&vec![1.0 / n as f64; n], &rows, &vec![vec![0.3, 0.7]; n]).drawn(
            n,
            &[30_000],
            0.1,
        );
        let (structure, parameters) = case.structure();
        for isa in Isa::available() {
            let (hmm, mut path) = (crate::bind(&structure, &parameters, isa), vec![0; 30_000]);
            with_control(isa, 2, |control| {
                viterbi(&hmm, &Output::new([&mut path[..]], 1), control)
            })
            .unwrap();
            assert!(path.iter().all(|&state| state == 1), "{n} states on {}", isa.name());
        }
    }
}
