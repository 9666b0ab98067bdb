use std::sync::Mutex;

use hmmkit_core::control::Call;
use hmmkit_core::error::Error;
use hmmkit_core::memory;
use hmmkit_core::simd::Isa;

use crate::with_control;

#[test]
fn small_jobs_start_no_threads_and_results_keep_their_order() {
    let threads_used = |work: f64| {
        let seen = Mutex::new(std::collections::HashSet::new());
        let note = || Ok(seen.lock().unwrap().insert(std::thread::current().id()));
        let squares = with_control(Isa::chosen(), 4, |control| {
            control.map(100, work, note, |_, k| Ok(k * k))
        });
        assert_eq!(squares, Ok((0..100).map(|k| k * k).collect()));
        seen.into_inner().unwrap().len()
    };
    assert_eq!((threads_used(1e4), threads_used(1e9)), (1, 4));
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
