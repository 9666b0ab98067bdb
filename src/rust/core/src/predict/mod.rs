//! What a model says about observations: draws, means, quantiles and residuals.

mod autoregression;
mod mixture;
mod simulate;

pub use autoregression::forecast_lagged;
pub use mixture::{Mixed, mixed_tails};
pub use simulate::{simulate, simulate_response};
