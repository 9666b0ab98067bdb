//! Fits, checked by differences of the likelihood alone.

use hmmkit_core::chain::InitialLaw;
use hmmkit_core::control::Control;
use hmmkit_core::inference::log_likelihoods;
use hmmkit_core::learn::*;
use hmmkit_core::model::Structure;
use hmmkit_core::parameters::Link;
use hmmkit_core::simd::Isa;

use crate::cases::Case;
use crate::{assert_close, with_control};

fn log_likelihood(structure: &Structure, parameters: &[f64], control: Control) -> f64 {
    log_likelihoods(&structure.bind(parameters, control).unwrap(), control).unwrap().iter().sum()
}

/// Each parameter alone, or against the first of its row.
fn directions(links: &[Link]) -> Vec<Vec<(usize, f64)>> {
    let direction = |(k, link): (usize, &Link)| match links.iter().position(|other| other == link) {
        Some(first) if matches!(link, Link::Simplex(_)) => {
            (first != k).then(|| vec![(k, 1.0), (first, -1.0)])
        }
        _ => Some(vec![(k, 1.0)]),
    };
    links.iter().enumerate().filter_map(direction).collect()
}

fn moved(parameters: &[f64], steps: &[(&Vec<(usize, f64)>, f64)]) -> Vec<f64> {
    let mut moved = parameters.to_vec();
    steps
        .iter()
        .for_each(|(direction, size)| direction.iter().for_each(|&(k, by)| moved[k] += size * by));
    moved
}

/// Three well-separated states with symbols and values, under each kind of chain.
fn for_each_chain(test: impl Fn(&Structure, &[f64], Control)) {
    let rows = [vec![8.0, 1.0, 1.0], vec![2.0, 6.0, 2.0], vec![1.0, 2.0, 7.0]];
    for kind in ["given", "stationary", "logit"] {
        let mut case = Case { spacing: 2.5, ..Case::new(&[0.3, 0.3, 0.4], &rows, &rows) };
        if kind == "logit" {
            case.design =
                (0..4000).map(|k| if k < 2000 { 1.0 } else { f64::from(k).sin() }).collect();
        }
        let case = case.drawn(7, &[[20; 50].as_slice(), &[1000]].concat(), 0.05);
        let (mut structure, mut parameters) = case.structure();
        if kind == "stationary" {
            structure.initial = InitialLaw::Stationary;
            parameters.drain(..3);
        }
        let Structure { emissions, sequences, .. } = &mut structure;
        emissions.iter_mut().for_each(|emission| emission.calibrate(sequences));
        with_control(Isa::chosen(), 2, |control| test(&structure, &parameters, control));
    }
}

#[test]
fn both_methods_climb_from_automatic_starts_to_one_flat_top() {
    for_each_chain(|structure, truth, control| {
        let problem = Problem::new(structure, Constraints::default()).unwrap();
        let fit = |method| {
            let starts = starts(&problem, 6, 1, control).unwrap().parameters;
            race(
                &problem,
                starts,
                Settings { method, max_iterations: 2000, tolerance: 1e-10 },
                control,
            )
            .unwrap()
            .best
        };
        let (fast, plain) = (fit(Method::Fast), fit(Method::Plain));
        assert!(fast.converged && fast.iterations() < plain.iterations());
        assert!(
            fast.trace[0] < log_likelihood(structure, truth, control) - 10.0,
            "the start was already close"
        );
        assert!(fast.log_likelihood() > log_likelihood(structure, truth, control));
        assert!(
            [&fast, &plain]
                .iter()
                .all(|fit| fit.trace.windows(2).all(|pair| pair[1] > pair[0] - 1e-10))
        );
        assert_close(fast.log_likelihood(), plain.log_likelihood(), 1e-11, "the two maxima");
        for direction in directions(&structure.links()) {
            let at = |size| {
                log_likelihood(structure, &moved(fast.parameters(), &[(&direction, size)]), control)
            };
            assert_close((at(1e-6) - at(-1e-6)) / 2e-6, 0.0, 1e-3, "slope");
        }
    });
}

/// The information is the exact gradient's own slope, so this checks that gradient away from the top.
#[test]
fn the_information_is_the_curvature_of_the_likelihood() {
    const STEP: f64 = 1e-4;
    for_each_chain(|structure, parameters, control| {
        let (problem, directions) = (
            Problem::new(structure, Constraints::default()).unwrap(),
            directions(&structure.links()),
        );
        let information = observed_information(&problem, parameters, &directions, control).unwrap();
        for ((k, l), &found) in information.indexed_iter() {
            let at = |a: f64, b: f64| {
                log_likelihood(
                    structure,
                    &moved(parameters, &[(&directions[k], a * STEP), (&directions[l], b * STEP)]),
                    control,
                )
            };
            let expected = (at(1.0, -1.0) + at(-1.0, 1.0) - at(1.0, 1.0) - at(-1.0, -1.0))
                / (4.0 * STEP * STEP);
            let scale = (information[[k, k]] * information[[l, l]]).abs().sqrt();
            assert_close(found / scale, expected / scale, 1e-4, "curvature");
        }
    });
}
