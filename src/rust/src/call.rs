//! What every entry point shares: threads, interrupts, and failures as data.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use extendr_api::prelude::*;
use hmmkit_core::control::{Call, Control, available_threads};
use hmmkit_core::error::{Error, Result};
use hmmkit_core::simd::Isa;

use crate::value::Value;

unsafe extern "C" {
    fn R_ToplevelExec(function: extern "C" fn(*mut c_void), data: *mut c_void) -> i32;
    fn R_CheckUserInterrupt();
}

/// An R function that the engine calls on R's own thread only.
pub struct Callback(Function);

// SAFETY: the engine runs its poll and its remote E-step on the calling thread alone.
unsafe impl Sync for Callback {}

impl Callback {
    pub fn new(function: Value) -> Option<Self> {
        // SAFETY: a view is of a live R value.
        unsafe { Robj::from_sexp(function.given()?.0) }.as_function().map(Self)
    }

    /// `None` if R raised an error or was interrupted.
    pub fn call(&self, argument: impl Into<Robj>) -> Option<Robj> {
        self.0.call(pairlist!(argument.into())).ok()
    }
}

/// Consumes a pending interrupt. R signals it again once the engine has unwound.
fn is_interrupted() -> bool {
    extern "C" fn check(_: *mut c_void) {
        // SAFETY: R's own thread; a jump from here ends at the top level made below.
        unsafe { R_CheckUserInterrupt() }
    }
    // SAFETY: as above.
    unsafe { R_ToplevelExec(check, std::ptr::null_mut()) == 0 }
}

pub fn failure(error: &Error) -> Robj {
    let mut details: Robj = match *error {
        Error::Interrupted => list!(kind = "interrupted"),
        Error::Memory { bytes } => list!(kind = "memory", bytes = bytes),
        Error::Impossible { row } => list!(kind = "impossible", row = row as f64 + 1.0),
        Error::NoUniqueStationary => list!(kind = "stationary"),
        Error::Invalid(what) => list!(kind = "invalid", what = what),
        Error::OutOfRange => list!(kind = "invalid", what = "numbers out of range"),
    }
    .into();
    details.set_class(["hmmkit_failure"]).expect("a list takes a class");
    details
}

/// Runs `work`, telling `progress` the iterations done every so often.
pub fn run_watched(
    threads: Value,
    progress: Option<Callback>,
    work: impl FnOnce(Control) -> Result<Robj>,
) -> Robj {
    let poll = |iterations: usize| {
        is_interrupted()
            || progress.as_ref().is_some_and(|show| show.call(iterations as f64).is_none())
    };
    let call = Call::new(&poll);
    let control = call.control(Isa::chosen(), threads.count().ok().map(|threads| threads.max(1)));
    let outcome = catch_unwind(AssertUnwindSafe(|| work(control)));
    outcome
        .unwrap_or(Err(Error::Invalid("parts that do not fit together")))
        .unwrap_or_else(|e| failure(&e))
}

pub fn run(threads: Value, work: impl FnOnce(Control) -> Result<Robj>) -> Robj {
    run_watched(threads, None, work)
}

#[extendr]
fn engine_machine() -> Robj {
    let available: Vec<&str> = Isa::available().into_iter().map(Isa::name).collect();
    list!(simd = Isa::chosen().name(), available = available, threads = available_threads() as i32)
        .into()
}

extendr_module! {
    mod call;
    fn engine_machine;
}
