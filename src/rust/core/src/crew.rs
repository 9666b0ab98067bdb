//! The helper threads of one call.
//!
//! Starting or waking a thread costs as much as a small job, so helpers stay up from one parallel
//! step to the next, and the caller never waits for one that has not yet joined in.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How long a thread with nothing to do stays awake.
const ALERT: Duration = Duration::from_micros(300);
const NAP: Duration = Duration::from_millis(20);

type Work<'a> = &'a (dyn Fn() + Sync);

#[derive(Default)]
struct Board {
    hired: usize,
    /// Whether a step is under way.
    is_taken: bool,
    /// Its work, and how many more helpers may join in.
    offer: Option<(Work<'static>, usize)>,
    panic: Option<Box<dyn Any + Send>>,
    is_closed: bool,
}

#[derive(Default)]
struct Shared {
    board: Mutex<Board>,
    changed: Condvar,
    /// Counts the offers and the closing. Like `busy`, it changes only while the board is locked.
    notices: AtomicUsize,
    busy: AtomicUsize,
}

impl Shared {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, change: impl FnOnce(&mut Board)) {
        let mut board = self.board();
        change(&mut board);
        self.notices.fetch_add(1, SeqCst);
        drop(board);
        self.changed.notify_all();
    }

    fn wait_until(&self, is_over: impl Fn() -> bool, between_naps: impl Fn()) {
        let began = Instant::now();
        while !is_over() {
            if began.elapsed() < ALERT {
                thread::yield_now();
            } else {
                drop(self.changed.wait_timeout_while(self.board(), NAP, |_| !is_over()));
                between_naps();
            }
        }
    }

    fn help(&self) {
        loop {
            let mut board = self.board();
            let seen = self.notices.load(SeqCst);
            if board.is_closed {
                return;
            }
            let Some((work, seats @ 1..)) = &mut board.offer else {
                drop(board);
                self.wait_until(|| self.notices.load(SeqCst) != seen, || ());
                continue;
            };
            let work = *work;
            *seats -= 1;
            self.busy.fetch_add(1, SeqCst);
            drop(board);
            let panic = catch_unwind(AssertUnwindSafe(work)).err();
            let mut board = self.board();
            // Whoever returns from the work has found none left.
            board.offer = None;
            board.panic = board.panic.take().or(panic);
            self.busy.fetch_sub(1, SeqCst);
            drop(board);
            self.changed.notify_all();
        }
    }
}

#[derive(Default)]
pub struct Crew(OnceLock<Arc<Shared>>);

impl Crew {
    /// Brings the crew up to this many helpers. Where the system refuses one, the others do more.
    pub fn hire(&self, helpers: usize) {
        if helpers == 0 {
            return;
        }
        let shared = self.0.get_or_init(Arc::default);
        let hired = {
            let mut board = shared.board();
            let most = board.hired.max(helpers);
            std::mem::replace(&mut board.hired, most)
        };
        for _ in hired..helpers {
            let shared = Arc::clone(shared);
            drop(thread::Builder::new().spawn(move || shared.help()));
        }
    }

    /// Runs `work` here and on up to `helpers` other threads, and calls `while_waiting` now and then
    /// until all have returned from it. Inside other shared work, it runs here alone.
    pub fn share(&self, helpers: usize, work: Work, while_waiting: impl Fn()) {
        self.hire(helpers);
        let is_free =
            |shared: &&Arc<Shared>| !std::mem::replace(&mut shared.board().is_taken, true);
        let Some(shared) = self.0.get().filter(is_free) else { return work() };
        // SAFETY: a helper holds `work` only while it counts as busy, and can take it only while it
        // is on offer. Nothing below unwinds until the offer is withdrawn and no helper is busy.
        let offer = unsafe { std::mem::transmute::<Work, Work<'static>>(work) };
        shared.post(|board| board.offer = Some((offer, helpers)));
        let panic = catch_unwind(AssertUnwindSafe(work)).err();
        shared.board().offer = None;
        let guarded = || drop(catch_unwind(AssertUnwindSafe(&while_waiting)));
        shared.wait_until(|| shared.busy.load(SeqCst) == 0, guarded);
        let mut board = shared.board();
        board.is_taken = false;
        let panic = board.panic.take().or(panic);
        drop(board);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        if let Some(shared) = self.0.get() {
            shared.post(|board| board.is_closed = true);
        }
    }
}
