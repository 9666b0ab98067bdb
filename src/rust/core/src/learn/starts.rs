//! Automatic starts: label a sample of rows in many ways, and estimate a model from each.

use rand::RngExt;

use super::expect::labelled_stats;
use super::labels::{UNASSIGNED, labels};
use super::maximize::maximize;
use super::problem::{Problem, Rows};
use super::subsample::subsample;
use crate::Random;
use crate::chain::{InitialLaw, TransitionLaw};
use crate::control::Control;
use crate::data::{Place, Span, count_rows};
use crate::emission::Labelled;
use crate::error::Result;
use crate::model::{FIRST_EMISSION, Structure};
use crate::parameters::Link;

const SAMPLE_ROWS: usize = 2400;

pub struct Starts {
    pub parameters: Vec<Vec<f64>>,
    /// The sample, and each start's labels for it.
    pub places: Vec<Place>,
    pub labels: Vec<Vec<usize>>,
}

/// More starts for more states, which have more local maxima, and for small data, where they are
/// cheap and the surface is rough.
pub fn default_count(structure: &Structure) -> usize {
    let (n, rows) = (structure.n_states, count_rows(&structure.sequences));
    let for_small_data = (20_000 * (n - 1) / rows.max(1)).min(64 * (n - 1)).min(200);
    // Every start holds dozens of copies of the parameters.
    let affordable = (2_000_000 / structure.links().len().max(1)).max(2);
    if n == 1 { 1 } else { (12 * n).min(64).max(for_small_data).min(affordable) }
}

/// Transition weights by slot: the labels' own moves, blended with a sticky or an even matrix.
fn transitions(labels: &[usize], n: usize, random: &mut Random) -> Vec<f64> {
    let mut weights = vec![0.0; n * n];
    labels
        .windows(2)
        .filter(|pair| pair[0] < n && pair[1] < n)
        .for_each(|pair| weights[pair[0] + n * pair[1]] += 1.0);
    let stay = [0.0, 0.5, 0.9][random.random_range(0..3)];
    for from in 0..n {
        let total = 1.0 + (0..n).map(|to| weights[from + n * to]).sum::<f64>();
        for to in 0..n {
            let prior = (1.0 - stay) / n as f64 + if from == to { stay } else { 0.0 };
            weights[from + n * to] = 0.5 * (weights[from + n * to] + prior) / total + 0.5 * prior;
        }
    }
    weights
}

fn estimate(
    problem: &Problem,
    spans: &[Span],
    labelled: Labelled,
    random: &mut Random,
    control: Control,
) -> Result<Vec<f64>> {
    let (structure, n) = (problem.structure, problem.structure.n_states);
    let mut parameters = match &structure.initial {
        InitialLaw::Given => vec![1.0 / n as f64; n],
        law => vec![0.0; law.n_parameters(n)],
    };
    let weights = transitions(labelled.labels, n, random);
    match &structure.transition {
        TransitionLaw::Logit(logit) => parameters.extend(logit.constant(&weights)),
        law => {
            parameters.extend(law.slots(n).map(|m| weights[m.from as usize + n * m.to as usize]))
        }
    }
    structure.emissions.iter().for_each(|emission| parameters.extend(emission.start(labelled)));
    problem.rules.impose(&mut parameters);
    problem.confine(&mut parameters);

    // Slopes have no moment estimates, so they come from M-steps on the labels.
    let ranges =
        structure.parameter_ranges().into_iter().skip(FIRST_EMISSION).zip(&structure.emissions);
    let regressions: Vec<_> = ranges.filter(|(_, emission)| emission.design().is_some()).collect();
    let label =
        |place: Place| labelled.labels[labelled.places.partition_point(|p| p.row < place.row)];
    for _ in 0..if regressions.is_empty() { 0 } else { 2 } {
        let Ok(hmm) = problem.bind(&parameters, Rows::Part(spans), control) else { break };
        let surrogate =
            problem.surrogate(&hmm, &labelled_stats(&hmm, &label, control)?, false, control)?.0;
        let update = maximize(&problem.rules, &parameters, &surrogate);
        drop(hmm);
        // A zero mass keeps its moment estimate, since labels could put it at zero for good.
        let cells = regressions.iter().flat_map(|(range, _)| range.clone());
        cells
            .filter(|&k| problem.rules.links[k] != Link::Logit)
            .for_each(|k| parameters[k] = update[k]);
        problem.confine(&mut parameters);
    }
    Ok(parameters)
}

pub fn starts(problem: &Problem, count: usize, seed: u64, control: Control) -> Result<Starts> {
    let (structure, n) = (problem.structure, problem.structure.n_states);
    structure.require_memory(3 * count)?;
    let spans = subsample(structure, SAMPLE_ROWS.max(50 * n));
    let places: Vec<Place> = spans.iter().flat_map(|span| span.places()).collect();
    let known_at = |&place: &Place| structure.emissions.iter().find_map(|e| e.known_state(place));
    let known: Vec<Option<usize>> = places.iter().map(known_at).collect();
    let any_known = known.iter().any(Option::is_some);
    let start = |_: &mut (), index: usize| {
        let random = &mut crate::random(seed, index);
        let features =
            structure.emissions.iter().flat_map(|e| e.features(&places, random)).collect();
        let mut labels = labels(index, &spans, features, n, random);
        for (label, known) in labels.iter_mut().zip(&known) {
            // A third of the starts trust the known rows alone.
            *label = known.unwrap_or(if any_known && index.is_multiple_of(3) {
                UNASSIGNED
            } else {
                *label
            });
        }
        let labelled = Labelled { places: &places, labels: &labels };
        Ok((estimate(problem, &spans, labelled, random, control)?, labels))
    };
    let work = (count * places.len() * n * 100) as f64;
    let (parameters, labels) = control.map(count, work, || Ok(()), start)?.into_iter().unzip();
    Ok(Starts { parameters, places, labels })
}
