//! What a part of a model tells the optimiser, from the statistics of an E-step.

use ndarray::Array2;

/// The place of an entry of a symmetric matrix in its lower triangle, listed by rows.
pub const fn packed(a: usize, b: usize) -> usize {
    let (row, column) = if a > b { (a, b) } else { (b, a) };
    row * (row + 1) / 2 + column
}

/// Parameters that the expected complete-data log-likelihood couples.
pub struct Block {
    pub indices: Vec<usize>,
    /// Minus its expected curvature on the working scale. It may be left empty where `maximum` is
    /// given and no parameter is constrained.
    pub information: Array2<f64>,
    /// Its maximum, where that has a closed form.
    pub maximum: Option<Vec<f64>>,
}

/// How narrow a state's density is, for telling a regime from a spike on a few points.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub state: usize,
    /// Expected observations in the state, over the number that its location takes to estimate.
    pub support: f64,
    /// As a multiple of the narrowest allowed.
    pub width: f64,
}

/// The expected complete-data log-likelihood near the current parameters. Its gradient there is
/// that of the log-likelihood itself.
#[derive(Default)]
pub struct Surrogate {
    /// The gradient on the working scale. For a probability in a row, that is its expected count.
    pub score: Vec<f64>,
    pub blocks: Vec<Block>,
    /// One list for each response that has a spread.
    pub spreads: Vec<Vec<Spread>>,
}

impl Surrogate {
    pub fn from_score(score: Vec<f64>) -> Self {
        Self { score, ..Self::default() }
    }

    /// Adds the surrogate of the parameters that come next.
    pub fn append(&mut self, mut other: Self) {
        for block in &mut other.blocks {
            block.indices.iter_mut().for_each(|index| *index += self.score.len());
        }
        self.score.append(&mut other.score);
        self.blocks.append(&mut other.blocks);
        self.spreads.append(&mut other.spreads);
    }
}
