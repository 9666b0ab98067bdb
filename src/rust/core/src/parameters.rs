//! What a part of a model tells the optimiser about its parameters.

use ndarray::Array2;

/// A parameter's range, and the unbounded *working scale* on which steps are taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// Any number, in the data's units.
    Identity,
    /// Any number, on a log or logit scale where a step of one is already large.
    Coefficient,
    Log,
    Logit,
    /// One of the probabilities in this row, which sum to one. Its working scale is its log.
    Simplex(u32),
    /// Updated by the caller alone.
    Opaque,
}

impl Link {
    pub fn admits(self, value: f64) -> bool {
        match self {
            Self::Log => value >= 0.0 && value.is_finite(),
            Self::Logit | Self::Simplex(_) => (0.0..=1.0).contains(&value),
            _ => value.is_finite(),
        }
    }

    /// Whether a step of more than a few units is implausible.
    pub fn is_unitless(self) -> bool {
        !matches!(self, Self::Identity | Self::Opaque)
    }

    /// `value` after a step on the working scale.
    pub fn advance(self, value: f64, step: f64) -> f64 {
        match self {
            Self::Log | Self::Simplex(_) => value * step.exp(),
            Self::Logit => value / (value + (1.0 - value) * (-step).exp()),
            _ => value + step,
        }
    }

    /// The step from one value to another, kept finite at the ends of the range.
    pub fn step(self, from: f64, to: f64) -> f64 {
        const FAR: f64 = 30.0;
        match self {
            _ if from == to => 0.0,
            Self::Log | Self::Simplex(_) => (to / from).ln().clamp(-FAR, FAR),
            Self::Logit => (to * (1.0 - from) / (from * (1.0 - to))).ln().clamp(-FAR, FAR),
            _ => to - from,
        }
    }

    /// The derivative of the value along the working scale.
    pub fn slope(self, value: f64) -> f64 {
        match self {
            Self::Log | Self::Simplex(_) => value,
            Self::Logit => value * (1.0 - value),
            _ => 1.0,
        }
    }

    /// The link of the regression coefficients that stand in for a parameter with this link.
    pub fn of_coefficients(self) -> Self {
        if self == Self::Identity { self } else { Self::Coefficient }
    }

    /// Links for a column-major matrix whose rows sum to one.
    pub fn simplex_rows(rows: usize, columns: usize) -> Vec<Self> {
        (0..columns).flat_map(|_| (0..rows as u32).map(Self::Simplex)).collect()
    }
}

/// Whether a column-major matrix, or the entries of one with these rows, has rows of probabilities.
pub fn is_stochastic(rows: usize, entries: impl Iterator<Item = (usize, f64)>) -> bool {
    let (mut sums, mut negative) = (vec![0.0; rows], false);
    for (row, value) in entries {
        sums[row] += value;
        negative |= value < 0.0;
    }
    !negative && sums.iter().all(|sum| (sum - 1.0).abs() < ROW_SUM_TOLERANCE)
}

/// The same test for a dense matrix.
pub fn is_stochastic_matrix(rows: usize, values: &[f64]) -> bool {
    // Several columns of a short matrix at once, so that the inner loop is long enough to vectorise.
    let mut sums = vec![0.0; if values.len() < 256 { rows } else { rows * (64 / rows).max(1) }];
    for columns in values.chunks(sums.len().max(1)) {
        for (sum, &value) in sums.iter_mut().zip(columns) {
            *sum += if value < 0.0 { f64::NAN } else { value };
        }
    }
    is_stochastic(rows, (0..rows).cycle().zip(sums))
}

const ROW_SUM_TOLERANCE: f64 = 1e-8;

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
    /// Expected observations in the state, over the dimension of the response.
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
