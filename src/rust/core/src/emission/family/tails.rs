//! Distribution functions that several families share.

use statrs::function::{beta, erf, gamma};

use crate::emission::Tails;

/// Above this shape the library's expansions are slow or stop early, and the limits below are good
/// to about six digits.
const LARGE_SHAPE: f64 = 1e5;
/// Above this, the library's beta function cancels to fewer digits than its limit has.
const ONE_HUGE_SHAPE: f64 = 1e8;

pub fn from_lower(lower: f64) -> Tails {
    (lower, 1.0 - lower)
}

pub fn swapped((lower, upper): Tails) -> Tails {
    (upper, lower)
}

pub fn normal_tails(z: f64) -> Tails {
    let small = 0.5 * erf::erfc(z.abs() * std::f64::consts::FRAC_1_SQRT_2);
    if z < 0.0 { (small, 1.0 - small) } else { (1.0 - small, small) }
}

/// Of a gamma variable with rate one.
pub fn gamma_tails(shape: f64, x: f64) -> Tails {
    if x <= 0.0 || x.is_infinite() {
        return (f64::from(x > 0.0), f64::from(x <= 0.0));
    }
    if shape > LARGE_SHAPE {
        // Wilson and Hilferty: the cube root is nearly normal.
        let variance = 1.0 / (9.0 * shape);
        return normal_tails(((x / shape).cbrt() - 1.0 + variance) / variance.sqrt());
    }
    if x < 1e-10 {
        // The library rounds tiny arguments to zero, though a small shape has much mass there.
        return from_lower((shape * x.ln() - gamma::ln_gamma(shape + 1.0)).exp());
    }
    if x < shape {
        from_lower(gamma::gamma_lr(shape, x))
    } else {
        swapped(from_lower(gamma::gamma_ur(shape, x)))
    }
}

/// Of a beta variable at `x`, whose complement is `rest`.
pub fn beta_tails(a: f64, b: f64, x: f64, rest: f64) -> Tails {
    if x <= 0.0 || rest <= 0.0 {
        return (f64::from(x > 0.0), f64::from(x <= 0.0));
    }
    if a.min(b) > LARGE_SHAPE / 10.0 {
        // The same cube roots, for the ratio of two gamma variables.
        let (ratio, u, v) = ((x * b / (rest * a)).cbrt(), 1.0 / (9.0 * a), 1.0 / (9.0 * b));
        return normal_tails(((1.0 - v) * ratio - (1.0 - u)) / (v * ratio * ratio + u).sqrt());
    }
    if a > ONE_HUGE_SHAPE {
        return swapped(beta_tails(b, a, rest, x));
    }
    if b > ONE_HUGE_SHAPE {
        // Minus the log of the complement is nearly a gamma variable.
        return gamma_tails(a, -(b + (a - 1.0) / 2.0) * (-x).ln_1p());
    }
    if x * (a + b + 2.0) > a + 1.0 {
        swapped(from_lower(beta::beta_reg(b, a, rest)))
    } else {
        from_lower(beta::beta_reg(a, b, x))
    }
}
