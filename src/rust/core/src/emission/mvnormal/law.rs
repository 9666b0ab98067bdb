//! One covariance, factored, and the law of missing coordinates given the observed ones.

use std::collections::HashMap;
use std::sync::{Arc, RwLock};

use nalgebra::DMatrix;

/// Bounds the cache where nearly every row misses different coordinates.
const CACHED_PATTERNS: usize = 1024;

pub struct Law {
    pub covariance: DMatrix<f64>,
    /// The lower Cholesky factor.
    pub root: DMatrix<f64>,
    /// The transposed inverse of that, so that each column whitens one coordinate.
    pub whitener: DMatrix<f64>,
    pub precision: DMatrix<f64>,
    pub log_peak: f64,
    conditionals: RwLock<HashMap<Vec<usize>, Arc<Conditional>>>,
}

/// With the missing residuals set to their conditional means, the full quadratic form equals that of
/// the observed ones, so only the normaliser needs mending.
pub struct Conditional {
    /// Missing by all coordinates, to be applied with the missing residuals at zero.
    pub regression: DMatrix<f64>,
    pub covariance: DMatrix<f64>,
    pub log_peak: f64,
}

impl Law {
    /// `None` unless the covariance is positive definite.
    pub fn new(covariance: DMatrix<f64>) -> Option<Self> {
        let (d, root) = (covariance.nrows(), covariance.clone().cholesky()?.unpack());
        let whitener = root.solve_lower_triangular(&DMatrix::identity(d, d))?.transpose();
        let precision = &whitener * whitener.transpose();
        let log_peak = -root
            .diagonal()
            .iter()
            .map(|pivot| (pivot * std::f64::consts::TAU.sqrt()).ln())
            .sum::<f64>();
        Some(Self {
            covariance,
            root,
            whitener,
            precision,
            log_peak,
            conditionals: RwLock::default(),
        })
    }

    pub fn conditional(&self, missing: &[usize]) -> Arc<Conditional> {
        if let Some(known) =
            self.conditionals.read().ok().and_then(|cache| cache.get(missing).cloned())
        {
            return known;
        }
        // QR gives the factor of the missing block of the precision without squaring its condition.
        let factor = self.whitener.select_rows(missing).transpose().qr().r();
        let mut spread = DMatrix::identity(missing.len(), missing.len());
        factor.solve_upper_triangular_mut(&mut spread);
        let covariance = &spread * spread.transpose();
        let log_pivots =
            factor.diagonal().map(|pivot| (pivot.abs() / std::f64::consts::TAU.sqrt()).ln());
        let regression = -&covariance * self.precision.select_rows(missing);
        let conditional =
            Arc::new(Conditional { regression, covariance, log_peak: log_pivots.sum() });
        if let Some(mut cache) =
            self.conditionals.write().ok().filter(|cache| cache.len() < CACHED_PATTERNS)
        {
            cache.insert(missing.to_vec(), conditional.clone());
        }
        conditional
    }
}
