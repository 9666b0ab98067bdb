//! Forward, backward and Viterbi. This module sees densities, never a family.
//!
//! There is one recursion ([`sweep`]), generic over its [`arithmetic`] and direction. Sequences are
//! cut into chunks ([`plan`]) that run eight at a time in vector lanes ([`worker`]), and the chunks
//! are joined exactly at their seams ([`solver`]).

mod across;
mod arithmetic;
mod best_paths;
mod engine;
mod forward;
mod lone;
mod moves;
mod plan;
mod posterior;
mod sample;
mod seams;
mod solver;
mod sweep;
mod trellis;
mod viterbi;
mod worker;

pub use best_paths::{BestPaths, best_paths};
pub use forward::{filter, log_likelihoods, predicted_after};
pub use posterior::{Reader, expect, smooth};
pub use sample::sample_paths;
pub use trellis::{Recursion, back_pointers, trellis};
pub use viterbi::viterbi;

/// Whether the state probabilities at a step take that step's own observation into account.
#[derive(Clone, Copy, PartialEq)]
pub enum Own {
    Included,
    LeftOut,
}

/// Evaluates `$run` with `$A` as scaled arithmetic and, if that may have lost a state, as wide.
macro_rules! scaled_or_wide {
    ($A:ident => $run:expr) => {{
        let scaled = {
            type $A = $crate::inference::arithmetic::Scaled;
            $run
        };
        type $A = $crate::inference::arithmetic::Wide;
        if matches!(scaled, Err($crate::error::Error::OutOfRange)) { $run } else { scaled }
    }};
}
use scaled_or_wide;
