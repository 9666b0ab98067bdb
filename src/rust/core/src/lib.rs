//! The mathematics of hmmkit. Nothing here knows of R.
//!
//! A [`model::Structure`] ties a chain and its emissions to data. Binding it to a flat parameter
//! vector gives a [`model::Hmm`], on which [`inference`], [`learn`] and [`predict`] work.

pub mod chain;
pub mod control;
mod crew;
pub mod data;
pub mod emission;
pub mod error;
pub mod inference;
pub mod learn;
pub mod memory;
pub mod model;
pub mod parameters;
pub mod predict;
pub mod simd;
pub mod surrogate;

/// The generator behind every random result. Its stream is the same on all platforms.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// An independent generator for each `stream` of one `seed`, so that threads cannot reorder draws.
pub fn random(seed: u64, stream: usize) -> Random {
    rand::SeedableRng::seed_from_u64(seed ^ (stream as u64).wrapping_mul(0xD134_2543_DE82_EF95))
}
