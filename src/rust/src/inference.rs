//! Likelihoods, state probabilities and paths.

use extendr_api::prelude::*;
use hmmkit_core::chain::{MoveReader, Transition, TransitionLaw, stationary};
use hmmkit_core::data::{Output, count_rows};
use hmmkit_core::error::Result;
use hmmkit_core::inference::{self, Own};

use crate::result::{Blank, matrix_of, set_attribute, vector_of};
use crate::spec::{lengths, with_model};
use crate::value::Value;

#[extendr]
fn engine_loglik(spec: Robj) -> Robj {
    with_model(&spec, |_, hmm, control| {
        vector_of(inference::log_likelihoods(hmm, control)?.into_iter())
    })
}

#[extendr]
fn engine_states(spec: Robj, smooth: bool, leave_out: bool, as_list: bool, dimnames: Robj) -> Robj {
    with_model(&spec, |_, hmm, control| {
        let attributes = [(c"dimnames", Value::of(&dimnames))];
        let mut result = Blank::new(&lengths(hmm), Some(hmm.n_states), as_list, &attributes)?;
        let own = if leave_out { Own::LeftOut } else { Own::Included };
        let fill = if smooth { inference::smooth } else { inference::filter };
        fill(hmm, own, &Output::new(result.pieces(), hmm.n_states), control)?;
        Ok(result.done())
    })
}

// A factor or a list of them, each with the attribute `log_prob`.
#[extendr]
fn engine_viterbi(spec: Robj, as_list: bool, levels: Robj) -> Robj {
    with_model(&spec, |_, hmm, control| {
        let class = Robj::from("factor");
        let attributes = [(c"levels", Value::of(&levels)), (c"class", Value::of(&class))];
        let mut result = Blank::new(&lengths(hmm), None, as_list, &attributes)?;
        let scores = inference::viterbi(hmm, &Output::new(result.pieces(), 1), control)?;
        let result = result.done();
        let set_score = |path: Value, score: f64| {
            set_attribute(path.0, c"log_prob", Value::of(&score.into()).0)
        };
        match as_list {
            true => Value::of(&result)
                .items()
                .zip(scores)
                .for_each(|(path, score)| set_score(path, score)),
            false => set_score(Value::of(&result), scores.iter().sum()),
        }
        Ok(result)
    })
}

// For each sequence, its paths and their log-probabilities.
#[extendr]
fn engine_best_paths(spec: Robj, k: f64) -> Robj {
    with_model(&spec, |_, hmm, control| {
        let of_sequence = |&sequence| {
            let best = inference::best_paths(hmm, sequence, k as usize, control)?;
            Ok(list!(paths = matrix_of(best.paths.view())?, log_prob = best.log_probabilities))
        };
        Ok(List::from_values(hmm.sequences.iter().map(of_sequence).collect::<Result<Vec<_>>>()?)
            .into())
    })
}

#[extendr]
fn engine_sample_paths(spec: Robj, n: f64, seed: f64) -> Robj {
    with_model(&spec, |_, hmm, control| {
        let mut paths = Blank::matrix(count_rows(hmm.sequences), n as usize)?;
        inference::sample_paths(hmm, seed as u64, paths.view(), control)?;
        Ok(paths.done())
    })
}

// The first sequence's log-likelihood, and the log-probabilities of the state that follows it.
#[extendr]
fn engine_carry(spec: Robj) -> Robj {
    with_model(&spec, |_, hmm, control| {
        let (loglik, logs) = inference::predicted_after(hmm, control)?.swap_remove(0);
        Ok(list!(loglik = loglik, logs = logs).into())
    })
}

// Where transitions vary, one distribution after another, for each row of the data.
#[extendr]
fn engine_stationary(spec: Robj) -> Robj {
    with_model(&spec, |_, hmm, control| {
        if hmm.transition.logit().is_none() {
            return vector_of(stationary::of(&hmm.transition, control)?.into_iter());
        }
        let (n_states, mut reader) =
            (hmm.n_states, MoveReader::new(hmm.transition, control.isa, false));
        let mut result = Blank::vector(count_rows(hmm.sequences) * n_states)?;
        let places = hmm.sequences.iter().flat_map(|sequence| sequence.places());
        for (place, cells) in places.zip(result.cells().chunks_mut(n_states)) {
            control.check()?;
            let fixed =
                Transition { n_states, law: &TransitionLaw::Dense, values: reader.leaving(place) };
            cells.copy_from_slice(&stationary::of(&fixed, control)?);
        }
        Ok(result.done())
    })
}

// A row for each row of the data, and a column for each entry of its transition matrix.
#[extendr]
fn engine_transitions(spec: Robj) -> Robj {
    with_model(&spec, |_, hmm, control| {
        let mut result = Blank::matrix(count_rows(hmm.sequences), hmm.n_states.pow(2))?;
        let (mut reader, mut view) =
            (MoveReader::new(hmm.transition, control.isa, false), result.view());
        for place in hmm.sequences.iter().flat_map(|sequence| sequence.places()) {
            view.row_mut(place.row).assign(&ndarray::aview1(reader.leaving(place)));
        }
        Ok(result.done())
    })
}

extendr_module! {
    mod inference;
    fn engine_loglik;
    fn engine_states;
    fn engine_viterbi;
    fn engine_best_paths;
    fn engine_sample_paths;
    fn engine_carry;
    fn engine_stationary;
    fn engine_transitions;
}
