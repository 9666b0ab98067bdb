//! The bridge between R and the engine: it converts values and polls for interrupts, nothing more.
//!
//! Failures return as data and are raised in R, because an R error would jump over Rust destructors.

mod call;
mod data;
mod inference;
mod learn;
mod predict;
mod result;
mod spec;
mod textbook;
mod tidy;
mod value;

use extendr_api::prelude::*;

extendr_module! {
    mod hmmkit;
    use call;
    use data;
    use inference;
    use learn;
    use predict;
    use textbook;
}
