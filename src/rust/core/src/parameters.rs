//! The ranges of parameters.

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

    /// The row of probabilities that it is in, if any.
    pub fn row(self) -> Option<usize> {
        if let Self::Simplex(row) = self { Some(row as usize) } else { None }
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
    let sums = partial_row_sums(rows, values, |value| if value < 0.0 { f64::NAN } else { value });
    is_stochastic(rows, (0..rows).cycle().zip(sums))
}

/// How many cells of a matrix to take at once: several columns of a short one, so that an inner
/// loop over them is long enough to vectorise.
pub fn stretch_of(rows: usize, cells: usize) -> usize {
    if cells < 256 { rows.max(1) } else { rows * (64 / rows).max(1) }
}

/// Sums of `f` over a column-major matrix, of which the kth belongs to row `k % rows`.
pub fn partial_row_sums(rows: usize, values: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; stretch_of(rows, values.len())];
    for columns in values.chunks(sums.len()) {
        sums.iter_mut().zip(columns).for_each(|(sum, &value)| *sum += f(value));
    }
    sums
}

const ROW_SUM_TOLERANCE: f64 = 1e-8;
