//! Chains on which scaling loses states, or a guess is never forgotten, for a million steps.

use hmmkit_core::inference::log_likelihoods;
use hmmkit_core::simd::Isa;

use crate::cases::{Case, MISSING};
use crate::{assert_close, with_control};

const LONG: usize = 1_000_000;

fn square(n: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<Vec<f64>> {
    (0..n).map(|i| (0..n).map(|j| entry(i, j)).collect()).collect()
}

/// State i favours symbol i, by `strength`.
fn chain(n: usize, strength: f64, entry: impl Fn(usize, usize) -> f64) -> Case {
    Case::new(
        &vec![1.0 / n as f64; n],
        &square(n, entry),
        &square(n, |i, k| 1.0 + strength * f64::from(i == k)),
    )
}

/// Long stretches that favour each state in turn, so that states fall far behind and come back.
fn with_reversals(mut case: Case, len: usize) -> Case {
    let n = case.n;
    let stretch = |t: usize| (t * t / (len * len / (2 * n + 1))) % n;
    case.symbols =
        (0..len).map(|t| ((n - 1 - stretch(t) + usize::from(t % 5 == 0)) % n) as i32).collect();
    case.lengths = vec![len];
    case
}

/// Long with few states, which carry products, and shorter with more, which go chunk by chunk with
/// their vector in one register or in several.
fn check(name: &str, few: usize, make: impl Fn(usize) -> Case) {
    make(few).drawn(1, &[LONG], 0.01).check(name);
    with_reversals(make(few), LONG / 10).check(&format!("{name} with reversals"));
    for n in [6, 8, 14] {
        make(n).drawn(2, &[12_000, 5000], 0.01).check(&format!("{name}, {n} states"));
        with_reversals(make(n), 12_000).check(&format!("{name} with reversals, {n} states"));
    }
}

#[test]
fn a_state_that_falls_out_of_range_and_then_wins() {
    let mut case = Case::new(
        &[1.0, 0.0],
        &[vec![0.99, 0.01], vec![0.0, 1.0]],
        &[vec![0.9, 0.1], vec![0.1, 0.9]],
    );
    (case.symbols, case.lengths) = ([vec![1; 500], vec![0; 2000]].concat(), vec![2500]);
    case.check("fallen state");
    let (structure, parameters) = case.structure();
    let hmm = crate::bind(&structure, &parameters, Isa::chosen());
    let found = with_control(Isa::chosen(), 1, |control| log_likelihoods(&hmm, control)).unwrap();
    assert_close(found[0], -1387.128104, 1e-9, "the value in log space");
}

#[test]
fn left_right() {
    check("left-right", 3, |n| {
        let mut case =
            chain(n, 3.0, |i, j| if i == j { 1.0 } else { 1e-5 * f64::from(j == i + 1) });
        case.initial = (0..n).map(|i| f64::from(i == 0)).collect();
        case
    });
}

#[test]
fn identity() {
    check("identity", 2, |n| chain(n, 2.0, |i, j| f64::from(i == j)));
}

#[test]
fn periodic() {
    check("periodic", 3, |n| chain(n, 0.01, |i, j| f64::from(j == (i + 1) % n)));
}

#[test]
fn block_diagonal() {
    check("block-diagonal", 4, |n| {
        chain(n, 1.0, |i, j| if 2 * i / n == 2 * j / n { 1.0 + (i * j % 3) as f64 } else { 0.0 })
    });
}

#[test]
fn very_sticky() {
    check("sticky", 2, |n| chain(n, 0.5, |i, j| if i == j { 1.0 } else { 1e-12 }));
    check("fairly sticky", 3, |n| chain(n, 0.2, |i, j| if i == j { 1.0 } else { 5e-4 / n as f64 }));
}

#[test]
fn slow_chains_of_many_states_in_few_sequences() {
    for (seed, n) in [9, 16, 17, 33, 43].into_iter().enumerate() {
        let case = chain(n, 0.3, |i, j| if i == j { 1.0 } else { 1e-5 * (1 + i * j % 5) as f64 });
        case.drawn(seed, &[3000, 1700, 90][..1 + seed % 3], 0.01)
            .check(&format!("slow, {n} states"));
    }
}

#[test]
fn banded_and_scattered_moves_among_many_states() {
    for (seed, n) in [9, 17, 24, 41, 70].into_iter().enumerate() {
        let ring =
            |i: usize, j: usize| [5.0, 1.0, 0.5].get((j + n - i) % n).copied().unwrap_or(0.0);
        let scattered =
            |i: usize, j: usize| f64::from(j == i || j == (7 * i + 3) % n || j == n / 2);
        let lengths = &[1500, 700][..1 + seed % 2];
        chain(n, 0.2, ring).drawn(seed, lengths, 0.01).check(&format!("ring of {n}"));
        chain(n, 1e9, ring).drawn(seed, lengths, 0.01).check(&format!("sharp ring of {n}"));
        chain(n, 2.0, scattered).drawn(seed, lengths, 0.01).check(&format!("scattered, {n}"));
    }
}

#[test]
fn tiny_entries() {
    check("tiny moves", 2, |n| chain(n, 4.0, |i, j| if i == j { 1.0 } else { 1e-250 }));
    check("tiny emissions", 2, |n| chain(n, 1e250, |i, j| 1.0 + f64::from(j > i)));
}

#[test]
fn nearly_identical_emissions() {
    check("nearly identical", 2, |n| chain(n, 1e-9, |i, j| if i == j { 1.0 } else { 1e-5 }));
    check("identical to rounding", 2, |n| chain(n, 3e-13, |_, _| 1.0));
}

#[test]
fn long_runs_of_missing_values() {
    for leaving in [0.1, 1e-6] {
        let mut case =
            chain(3, 5.0, |i, j| if i == j { 1.0 } else { leaving }).drawn(3, &[LONG], 0.0);
        [0..3000, 100_000..700_000, LONG - 9000..LONG]
            .into_iter()
            .for_each(|rows| case.symbols[rows].fill(MISSING));
        case.check("missing runs");
    }
}
