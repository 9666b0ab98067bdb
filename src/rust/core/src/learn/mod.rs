//! Fitting: expectations, the constrained M-step, an accelerated climb, and a race between starts.

mod climb;
mod constraints;
mod expect;
mod information;
mod labels;
mod maximize;
mod problem;
mod race;
mod starts;
mod subsample;

pub use climb::{Climber, Method, Settings, Soundness};
pub use constraints::Constraints;
pub use expect::{Expectation, expectation, hard_expectation, stats_ranges};
pub use information::observed_information;
pub use problem::{Local, Problem, Remote};
pub use race::{Outcome, Race, Report, race};
pub use starts::{Starts, default_count, starts};
