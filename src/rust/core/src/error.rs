//! Failures, as data. The caller words them for users.

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// The caller asked to stop.
    Interrupted,
    /// An allocation of this size failed.
    Memory { bytes: f64 },
    /// No path reaches this row of the data with positive probability.
    Impossible { row: usize },
    /// The chain has more than one closed class of states.
    NoUniqueStationary,
    /// Parameters or shapes that describe no model.
    Invalid(&'static str),
    /// Scaled arithmetic may have lost a state. Inference catches this and goes on in wide range.
    OutOfRange,
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn require(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(otherwise)) }
}
