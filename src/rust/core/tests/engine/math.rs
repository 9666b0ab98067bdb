//! The vector functions against scalar ones: `exp` and `ln` on every instruction set.

use hmmkit_core::simd::special::scalar;
use hmmkit_core::simd::{Isa, exp_in_place, ln_in_place, math, portable, splat};
use statrs::function::gamma::{digamma, ln_gamma};

use crate::assert_close;

fn grid(from: f64, to: f64) -> Vec<f64> {
    (0..=10_000).map(|k| from + (to - from) * f64::from(k) / 10_000.0).collect()
}

#[test]
fn exp_and_ln_are_good_to_a_few_units_in_the_last_place() {
    for isa in Isa::available() {
        for logs in [grid(-708.0, 708.0), grid(-1e-3, 1e-3)] {
            let mut values = logs.clone();
            exp_in_place(isa, &mut values);
            logs.iter()
                .zip(&values)
                .for_each(|(log, value)| assert_close(value / log.exp(), 1.0, 7e-16, "exp"));
            let mut back = values.clone();
            ln_in_place(isa, &mut back);
            let pairs = values.iter().zip(back).filter(|(value, _)| **value != 1.0);
            pairs.for_each(|(value, log)| assert_close(log / value.ln(), 1.0, 7e-16, "ln"));
        }
        let mut ends = [0.0, 1.0, f64::INFINITY, 5e-324];
        ln_in_place(isa, &mut ends);
        assert_eq!(ends, [f64::NEG_INFINITY, 0.0, f64::INFINITY, 5e-324f64.ln()]);
        let mut ends = [f64::NEG_INFINITY, -800.0, 0.0];
        exp_in_place(isa, &mut ends);
        assert_eq!(ends, [0.0, 0.0, 1.0]);
    }
}

#[test]
fn sin_and_ln_1p() {
    for x in grid(-30.0, 30.0) {
        assert_close(math::sin(splat(portable(), x))[0], x.sin(), 1e-15, "sin");
        assert_close(
            math::ln_1p(splat(portable(), x.exp()))[0] / x.exp().ln_1p(),
            1.0,
            1e-15,
            "ln_1p",
        );
    }
}

#[test]
fn gamma_functions() {
    // The reference loses digits to cancellation above this range.
    for x in grid(-12.0, 3.5).into_iter().map(f64::exp) {
        assert_close(
            scalar::factorial_rest(x),
            ln_gamma(x + 1.0) - x * x.ln() + x,
            1e-12,
            "log-factorial",
        );
        assert_close(scalar::digamma_gap(x), digamma(x) - x.ln(), 1e-9, "digamma");
        let slope =
            (scalar::digamma_gap(x * 1.00001) - scalar::digamma_gap(x * 0.99999)) / (2e-5 * x);
        assert_close(scalar::trigamma_gap(x) / slope, 1.0, 1e-7, "trigamma");
    }
}
