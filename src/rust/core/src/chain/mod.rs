//! The laws of the hidden chain: where it starts and how it moves.

mod edges;
mod initial;
mod logit;
pub mod stationary;
mod transition;

pub use edges::{Edges, Move};
pub use initial::{Initial, InitialLaw};
pub use logit::{Logit, Role};
pub use transition::{MoveReader, Transition, TransitionLaw};
