//! Threads, interrupts and scratch memory for one call.
//!
//! Threads end with the call, so a forked child inherits none. Work is cut into items
//! without regard to the thread count and results come back in item order, so that count changes
//! no bit.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::crew::Crew;
use crate::error::{Error, Result};
use crate::memory;
use crate::simd::{Isa, Lanes};

/// Multiply-adds that repay starting one more thread.
const WORK_PER_THREAD: f64 = 6e5;
const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// Told the iterations done so far, it answers whether to stop. Runs on the calling thread only.
pub type Poll<'a> = &'a (dyn Fn(usize) -> bool + Sync);

/// The state that all threads of one call share.
pub struct Call<'a> {
    poll: Poll<'a>,
    caller: ThreadId,
    began: Instant,
    polled_at_ms: AtomicU64,
    stopped: AtomicBool,
    iterations: AtomicUsize,
    spare_buffers: Mutex<Vec<Vec<Lanes>>>,
    crew: Crew,
}

impl<'a> Call<'a> {
    pub fn new(poll: Poll<'a>) -> Self {
        Self {
            poll,
            caller: thread::current().id(),
            began: Instant::now(),
            polled_at_ms: AtomicU64::new(0),
            stopped: AtomicBool::new(false),
            iterations: AtomicUsize::new(0),
            spare_buffers: Mutex::default(),
            crew: Crew::default(),
        }
    }

    /// `threads` of `None` means all that the process may use.
    pub fn control(&'a self, isa: Isa, threads: Option<usize>) -> Control<'a> {
        Control { isa, threads, call: self }
    }
}

#[derive(Clone, Copy)]
pub struct Control<'a> {
    pub isa: Isa,
    threads: Option<usize>,
    call: &'a Call<'a>,
}

impl Control<'_> {
    /// The control for work that already runs beside other work.
    pub fn serial(self) -> Self {
        Self { threads: Some(1), ..self }
    }

    pub fn count_iteration(self) {
        self.call.iterations.fetch_add(1, Relaxed);
    }

    /// Fails once the caller has asked to stop.
    pub fn check(self) -> Result<()> {
        let call = self.call;
        if !call.stopped.load(Relaxed) && thread::current().id() == call.caller {
            let now = call.began.elapsed().as_millis() as u64;
            if now >= call.polled_at_ms.load(Relaxed) + POLL_INTERVAL.as_millis() as u64 {
                call.polled_at_ms.store(now, Relaxed);
                call.stopped.store((call.poll)(call.iterations.load(Relaxed)), Relaxed);
            }
        }
        if call.stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Like [`memory::filled`], for sizes at which first touching the pages takes seconds.
    pub(crate) fn filled_interruptibly<T: Clone>(self, len: usize, value: T) -> Result<Vec<T>> {
        let mut values = memory::reserved(len)?;
        while values.len() < len {
            self.check()?;
            values.resize(
                len.min(values.len() + memory::TOUCHED_AT_ONCE / size_of::<T>()),
                value.clone(),
            );
        }
        Ok(values)
    }

    /// Scratch of at least `len` cells with any contents. Reuse spares the page faults.
    pub(crate) fn borrow_buffer(self, len: usize) -> Result<Vec<Lanes>> {
        let spare = self.call.spare_buffers.lock().ok().and_then(|mut spares| spares.pop());
        match spare.filter(|buffer| buffer.len() >= len) {
            Some(buffer) => Ok(buffer),
            None => self.filled_interruptibly(len, Lanes::splat(0.0)),
        }
    }

    pub(crate) fn return_buffer(self, buffer: Vec<Lanes>) {
        if let Ok(mut spares) = self.call.spare_buffers.lock() {
            spares.push(buffer);
        }
    }

    /// How many threads `items` pieces, of `work` multiply-adds in all, are worth.
    fn threads_for(self, items: usize, work: f64) -> usize {
        let useful = items.min((work / WORK_PER_THREAD) as usize);
        if useful < 2 { 1 } else { useful.min(self.most_threads()) }
    }

    pub fn most_threads(self) -> usize {
        self.threads.unwrap_or_else(available_threads)
    }

    /// Starts the threads that this much work will use, so that they are up by the time it comes.
    pub fn anticipate(self, items: usize, work: f64) {
        self.call.crew.hire(self.threads_for(items, work) - 1);
    }

    /// Runs `task` on `0..items`, giving each thread its own `state()`.
    pub fn map<State, T: Send>(
        self,
        items: usize,
        work: f64,
        state: impl Fn() -> Result<State> + Sync,
        task: impl Fn(&mut State, usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let results: Vec<Mutex<Option<T>>> = (0..items).map(|_| Mutex::new(None)).collect();
        let (next, threads) = (AtomicUsize::new(0), self.threads_for(items, work));
        // Items that run together are far apart, so that threads do not fault in the same pages.
        let share = items.div_ceil(threads);
        let turns = share * threads;
        let drain = || -> Result<()> {
            let mut state = state()?;
            let turns = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|&turn| turn < turns);
            for item in turns
                .map(|turn| turn % threads * share + turn / threads)
                .filter(|&item| item < items)
            {
                self.check()?;
                let result = task(&mut state, item)?;
                *results[item].lock().expect("each item has one writer") = Some(result);
            }
            Ok(())
        };
        self.on_threads(threads, &|| drain().inspect_err(|_| next.store(turns, Relaxed)))?;
        Ok(results.into_iter().filter_map(|result| result.into_inner().ok().flatten()).collect())
    }

    fn on_threads(self, threads: usize, work: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
        if threads <= 1 {
            return work();
        }
        let first_error = OnceLock::new();
        let note = |outcome: Result<()>| drop(outcome.map_err(|error| first_error.set(error)));
        self.call.crew.share(threads - 1, &|| note(work()), || note(self.check()));
        first_error.into_inner().map_or(Ok(()), Err)
    }
}

/// The cores that affinity, container quotas, a batch scheduler and `R CMD check` all allow.
pub fn available_threads() -> usize {
    const LIMITS: [&str; 6] = [
        "SLURM_CPUS_PER_TASK",
        "NSLOTS",
        "PBS_NUM_PPN",
        "NCPUS",
        "LSB_DJOB_NUMPROC",
        "OMP_THREAD_LIMIT",
    ];
    static CORES: OnceLock<usize> = OnceLock::new();
    let cores = *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from));
    let under_check = std::env::var_os("_R_CHECK_PACKAGE_NAME_").is_some();
    LIMITS
        .iter()
        .filter_map(|name| std::env::var(name).ok()?.parse::<usize>().ok())
        .chain(under_check.then_some(2))
        .filter(|&limit| limit > 0)
        .fold(cores, usize::min)
}
