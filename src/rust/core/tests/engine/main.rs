//! A chain of oracles: enumeration checks plain log-space code, which checks the engine.

mod cases;
mod control;
mod hard_chains;
mod learning;
mod math;
mod oracle;
mod random_models;
mod stationary;

use hmmkit_core::control::{Call, Control};
use hmmkit_core::model::{Hmm, Structure};
use hmmkit_core::simd::Isa;

pub fn with_control<T>(isa: Isa, threads: usize, work: impl FnOnce(Control) -> T) -> T {
    work(Call::new(&|_| false).control(isa, Some(threads)))
}

pub fn bind<'a>(structure: &'a Structure, parameters: &'a [f64], isa: Isa) -> Hmm<'a> {
    with_control(isa, 1, |control| structure.bind(parameters, control).unwrap())
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64, what: &str) {
    let is_close =
        found == expected || (found - expected).abs() <= tolerance * expected.abs().max(1.0);
    assert!(is_close, "{what}: found {found:e}, expected {expected:e}");
}
