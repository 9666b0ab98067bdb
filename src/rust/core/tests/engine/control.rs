use std::sync::{Barrier, Mutex};

use hmmkit_core::control::Call;
use hmmkit_core::error::Error;
use hmmkit_core::memory;
use hmmkit_core::simd::Isa;

use crate::with_control;

#[test]
fn small_jobs_start_no_threads_and_results_keep_their_order() {
    let threads_used = |work: f64, expected: usize| {
        // The caller would otherwise finish such light work before any helper is up.
        let all_up = Barrier::new(expected);
        let seen = Mutex::new(std::collections::HashSet::new());
        let note = || {
            seen.lock().unwrap().insert(std::thread::current().id());
            Ok(all_up.wait())
        };
        let squares = with_control(Isa::chosen(), 4, |control| {
            control.map(100, work, note, |_, k| Ok(k * k))
        });
        assert_eq!(squares, Ok((0..100).map(|k| k * k).collect()));
        seen.into_inner().unwrap().len()
    };
    assert_eq!((threads_used(1e4, 1), threads_used(1e9, 4)), (1, 4));
}

#[test]
fn one_call_runs_many_steps_and_nested_ones() {
    with_control(Isa::chosen(), 3, |control| {
        for items in (0..3000).map(|round| round % 7) {
            let inner = |k| control.map(k, 1e9, || Ok(()), |_, j| Ok(j)).map(|found| found.len());
            let lengths = control.map(items, 1e9, || Ok(()), |_, k| inner(k));
            assert_eq!(lengths, Ok((0..items).collect()));
        }
    });
}

#[test]
#[should_panic(expected = "on a helper")]
fn a_panic_on_a_helper_reaches_the_caller() {
    let (caller, both_up) = (std::thread::current().id(), Barrier::new(2));
    let state = || {
        both_up.wait();
        assert_eq!(std::thread::current().id(), caller, "on a helper");
        Ok(())
    };
    with_control(Isa::chosen(), 2, |control| control.map(2, 1e9, state, |_, _| Ok(()))).unwrap();
}

#[test]
fn an_interrupt_stops_every_thread() {
    let call = Call::new(&|_| true);
    let control = call.control(Isa::chosen(), Some(3));
    let endless = |_: &mut (), _| loop {
        control.check()?;
    };
    assert_eq!(control.map::<(), ()>(3, 1e9, || Ok(()), endless), Err(Error::Interrupted));
}

#[test]
fn a_failed_allocation_is_an_error_with_its_size() {
    assert_eq!(memory::filled(1 << 58, 0.0f64), Err(Error::Memory { bytes: 2f64.powi(61) }));
}
