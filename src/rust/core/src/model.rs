//! A model's structure, and that structure with numbers in it.

use std::ops::Range;

use crate::chain::{Initial, InitialLaw, Transition, TransitionLaw};
use crate::control::Control;
use crate::data::Span;
use crate::emission::{Density, Emission};
use crate::error::{Result, require};
use crate::parameters::Link;

/// Everything but the parameter values: the laws, and the data that they describe.
///
/// Parameters are one flat vector: the initial law's, the transitions', then each emission's.
pub struct Structure<'a> {
    pub n_states: usize,
    pub sequences: Vec<Span>,
    /// One for each sequence.
    pub weights: Option<&'a [f64]>,
    pub initial: InitialLaw<'a>,
    pub transition: TransitionLaw<'a>,
    /// Independent given the state.
    pub emissions: Vec<Box<dyn Emission + 'a>>,
}

/// Consecutive ranges with these lengths.
pub fn ranges(lengths: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    let mut end = 0;
    let next = |len| {
        end += len;
        end - len..end
    };
    lengths.into_iter().map(next).collect()
}

/// Where the laws stand among the parts of a model.
const INITIAL: usize = 0;
const TRANSITION: usize = 1;
pub const FIRST_EMISSION: usize = 2;

impl Structure<'_> {
    /// Each part's place in the parameter vector.
    pub fn parameter_ranges(&self) -> Vec<Range<usize>> {
        let n = self.n_states;
        let chain = [self.initial.n_parameters(n), self.transition.n_parameters(n)];
        ranges(chain.into_iter().chain(self.emissions.iter().map(|e| e.n_parameters())))
    }

    /// Empties the sequences that weigh nothing, so that a fit need not even find them possible.
    pub fn skip_weightless(&mut self) {
        for (span, &weight) in self.sequences.iter_mut().zip(self.weights.unwrap_or_default()) {
            span.len *= usize::from(weight > 0.0);
        }
    }

    /// Rows of probabilities are numbered apart across the parts.
    pub fn links(&self) -> Vec<Link> {
        let chain = [self.initial.links(self.n_states), self.transition.links(self.n_states)];
        let (mut links, mut rows) = (Vec::new(), 0);
        for part in chain.into_iter().chain(self.emissions.iter().map(|e| e.links())) {
            let first_row = rows;
            links.extend(part.into_iter().map(|link| match link {
                Link::Simplex(row) => {
                    rows = rows.max(first_row + row + 1);
                    Link::Simplex(first_row + row)
                }
                other => other,
            }));
        }
        links
    }

    /// Fails unless there is room for `copies` of the parameters, and for what every algorithm keeps
    /// by sequence and by state. Any of those many allocations would otherwise abort the process.
    pub fn require_memory(&self, copies: usize) -> Result<()> {
        const BYTES_PER_SEQUENCE: usize = 200;
        const BYTES_PER_STATE: usize = 400;
        let parameters = self.parameter_ranges().last().map_or(0, |last| last.end);
        let bytes = (parameters * size_of::<f64>()).saturating_mul(copies);
        let others = self.sequences.len() * BYTES_PER_SEQUENCE + self.n_states * BYTES_PER_STATE;
        crate::memory::require_room(bytes.saturating_add(others))
    }

    /// Fails on parameters that are out of range.
    pub fn bind<'b>(&'b self, parameters: &'b [f64], control: Control) -> Result<Hmm<'b>> {
        let ranges = self.parameter_ranges();
        require(ranges.last().is_some_and(|last| last.end == parameters.len()), "parameter count")?;
        let part = |index: usize| &parameters[ranges[index].clone()];
        let transition = self.transition.bind(self.n_states, part(TRANSITION))?;
        let densities = self.emissions.iter().zip(FIRST_EMISSION..);
        Ok(Hmm {
            n_states: self.n_states,
            sequences: &self.sequences,
            weights: self.weights,
            initial: self.initial.bind(part(INITIAL), &transition, control)?,
            transition,
            densities: densities
                .map(|(e, k)| e.bind(part(k), control.isa))
                .collect::<Result<_>>()?,
        })
    }
}

/// All that inference sees: an initial law, transitions and densities.
pub struct Hmm<'a> {
    pub n_states: usize,
    /// Any spans of the structure's data; each counts as a sequence.
    pub sequences: &'a [Span],
    pub weights: Option<&'a [f64]>,
    pub initial: Initial<'a>,
    pub transition: Transition<'a>,
    pub densities: Vec<Box<dyn Density + 'a>>,
}

impl Hmm<'_> {
    pub fn weight(&self, sequence: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[sequence])
    }
}
