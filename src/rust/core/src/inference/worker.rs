//! One thread's buffers, and the walk of eight spans through their windows.
//!
//! Vectors enter and leave as logs whose largest is zero, whatever the arithmetic.

use super::Own;
use super::arithmetic::{Arithmetic, finite_or_zero};
use super::engine::Engine;
use super::sweep::{Direction, Panels, Walker, sweep};
use crate::data::{Span, Window, lanes_of};
use crate::error::Result;
use crate::simd::*;

/// Multiply-adds between checks for an interrupt.
const WORK_PER_CHECK: f64 = 4e6;

/// What a forward walk keeps.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Nothing,
    /// Forward vectors, for the visitor of each window.
    Window(Own),
    /// Every window's panels, for a walk back.
    All(Own),
}

/// A window's panels, as a visitor sees them. Those that the walk does not fill are stale.
pub struct View<'a> {
    pub window: &'a Window,
    pub varying: &'a mut [Lanes],
    /// alpha, or p where the own observation is left out.
    pub forward: &'a mut [Lanes],
    pub beta: &'a mut [Lanes],
    /// r', the backward vector of the next step.
    pub next: &'a mut [Lanes],
    pub scratch: &'a mut Vec<Lanes>,
}

pub type Visit<'v> = &'v mut dyn FnMut(View) -> Result<()>;

/// The panels of a fixed number of windows, in one buffer.
struct Shelf {
    cells: Vec<Lanes>,
    density_len: usize,
    varying_len: usize,
    vector_len: usize,
    /// Tabled densities are looked up again, so all windows share one panel for them.
    shared_density: bool,
}

impl Shelf {
    fn slot_len(&self) -> usize {
        self.varying_len + self.vector_len + if self.shared_density { 0 } else { self.density_len }
    }

    fn common_len(&self) -> usize {
        2 * self.vector_len + if self.shared_density { self.density_len } else { 0 }
    }

    /// The density panel and the view of one slot.
    fn open<'a>(
        &'a mut self,
        slot: usize,
        window: &'a Window,
        scratch: &'a mut Vec<Lanes>,
    ) -> (&'a mut [Lanes], View<'a>) {
        let (slot_len, common_len) = (self.slot_len(), self.common_len());
        let (common, slots) = self.cells.split_at_mut(common_len);
        let (beta, common) = common.split_at_mut(self.vector_len);
        let (next, shared) = common.split_at_mut(self.vector_len);
        let (varying, own) = slots[slot * slot_len..][..slot_len].split_at_mut(self.varying_len);
        let (forward, own) = own.split_at_mut(self.vector_len);
        let density = if self.shared_density { shared } else { own };
        (density, View { window, varying, forward, beta, next, scratch })
    }
}

/// Bytes that [`Keep::All`] holds for each step.
pub fn bytes_per_step<A: Arithmetic>(engine: &Engine<A>) -> usize {
    let density = if engine.is_tabled() { 0 } else { engine.density_rows() };
    (engine.vector_rows() + engine.varying_rows() + density) * size_of::<Lanes>()
}

pub struct Worker<'a, A: Arithmetic> {
    pub engine: &'a Engine<'a, A>,
    /// By direction: the logs that the next walk starts from.
    pub entry: [Vec<Lanes>; 2],
    /// The logs that the last walk ended on.
    pub exit: Vec<Lanes>,
    /// The log of the factor by which the last walk grew its vector.
    pub gain: Lanes,
    /// The log of the sum of the last alpha, on the scale of the entry.
    pub total: Lanes,
    walker: Walker,
    /// Lanes at the ends of their spans: as they finished, or as they are to start going back.
    parked: Walker,
    windows: Vec<Window>,
    shelf: Shelf,
    scratch: Vec<Lanes>,
    unchecked_work: f64,
}

impl<A: Arithmetic> Drop for Worker<'_, A> {
    fn drop(&mut self) {
        self.engine.control.return_buffer(std::mem::take(&mut self.shelf.cells));
    }
}

#[inline(always)]
pub fn copy_lanes(lanes: u8, from: &[Lanes], to: &mut [Lanes]) {
    if lanes == u8::MAX {
        return to.copy_from_slice(from);
    }
    for lane in lanes_of(lanes) {
        to.iter_mut().zip(from).for_each(|(to, from)| to.0[lane] = from.0[lane]);
    }
}

impl<'a, A: Arithmetic> Worker<'a, A> {
    /// `windows` is the most that one walk will keep.
    pub fn new(engine: &'a Engine<'a, A>, windows: usize) -> Result<Self> {
        let pitch = Window::pitch_for(engine.steps);
        let mut shelf = Shelf {
            cells: Vec::new(),
            density_len: engine.density_rows() * pitch,
            varying_len: engine.varying_rows() * pitch,
            vector_len: engine.vector_rows() * pitch,
            shared_density: engine.is_tabled(),
        };
        shelf.cells =
            engine.control.borrow_buffer(shelf.common_len() + windows * shelf.slot_len())?;
        let zero = Lanes::splat(0.0);
        let (logs, walker) = (vec![zero; engine.n()], Walker::new(engine.vector_rows()));
        Ok(Self {
            engine,
            entry: [logs.clone(), logs.clone()],
            exit: logs,
            gain: zero,
            total: zero,
            parked: walker.clone(),
            walker,
            windows: Vec::new(),
            shelf,
            scratch: Vec::new(),
            unchecked_work: 0.0,
        })
    }

    /// Walks without keeping anything.
    pub fn walk(&mut self, direction: Direction, spans: &[Span]) -> Result<()> {
        match direction {
            Direction::Forward => self.forward(spans, Keep::Nothing, &mut |_| Ok(())),
            Direction::Backward => {
                self.cover(spans);
                self.backward(false, None)
            }
        }
    }

    fn cover(&mut self, spans: &[Span]) {
        self.windows.clear();
        self.windows.extend(Window::cover(
            self.engine.control.isa,
            spans,
            self.engine.walking_steps(spans),
        ));
    }

    fn begin(&mut self, direction: Direction) {
        let (entry, walker) = (&self.entry[direction as usize], &mut self.walker);
        walker.shift = Lanes::splat(0.0);
        vectorized!(self.engine.control.isa, s => for (i, log) in entry.iter().enumerate() {
            A::store(A::from_log(log.get(s)), &mut walker.carried, i, 1, 0);
        });
    }

    fn count_work(&mut self) -> Result<()> {
        self.unchecked_work += self.engine.work_per_row() * (self.engine.steps * LANES) as f64;
        if self.unchecked_work < WORK_PER_CHECK {
            return Ok(());
        }
        self.unchecked_work = 0.0;
        self.engine.control.check()
    }

    pub fn forward(&mut self, spans: &[Span], keep: Keep, visit: Visit) -> Result<()> {
        let engine = self.engine;
        self.begin(Direction::Forward);
        self.windows.clear();
        let (mut divided_out, mut parked_divided) = ([Lanes::splat(0.0)], [Lanes::splat(0.0)]);
        let steps = if keep == Keep::Nothing { engine.walking_steps(spans) } else { engine.steps };
        for window in Window::cover(engine.control.isa, spans, steps) {
            self.count_work()?;
            let slot = self.windows.len();
            if let Keep::All(_) = keep {
                self.windows.push(window);
            }
            let (density, view) = self.shelf.open(slot, &window, &mut self.scratch);
            engine.fill_density(&window, density, &mut divided_out[0], view.scratch);
            engine.fill_varying(&window, view.varying, view.scratch);
            let (before_move, before_weighing): (&mut [Lanes], &mut [Lanes]) = match keep {
                Keep::Nothing => (&mut [], &mut []),
                Keep::Window(Own::Included) | Keep::All(Own::Included) => (view.forward, &mut []),
                _ => (&mut [], view.forward),
            };
            let panels = Panels { density, varying: view.varying, before_move, before_weighing };
            sweep::<A, false>(engine, &window, panels, &mut self.walker)?;
            visit(view)?;
            if window.ending != 0 {
                let (from, to, lanes) = (&self.walker, &mut self.parked, window.ending);
                copy_lanes(lanes, &from.carried, &mut to.carried);
                copy_lanes(lanes, &from.between, &mut to.between);
                copy_lanes(lanes, &[from.shift], std::slice::from_mut(&mut to.shift));
                copy_lanes(lanes, &divided_out, &mut parked_divided);
            }
        }
        self.finish(parked_divided[0]);
        Ok(())
    }

    /// Walks back through the windows that [`Keep::All`] kept, showing each to `visit`.
    pub fn backward_through_kept(&mut self, fills_next: bool, visit: Visit) -> Result<()> {
        self.backward(fills_next, Some(visit))
    }

    /// Shows the kept windows to `visit`, last first, with no sweep.
    pub fn revisit(&mut self, visit: Visit) -> Result<()> {
        for (slot, window) in self.windows.iter().enumerate().rev() {
            visit(self.shelf.open(slot, window, &mut self.scratch).1)?;
        }
        Ok(())
    }

    fn backward(&mut self, fills_next: bool, mut visit: Option<Visit>) -> Result<()> {
        let (engine, kept) = (self.engine, visit.is_some());
        self.begin(Direction::Backward);
        self.parked.carried.copy_from_slice(&self.walker.carried);
        let mut divided_out = Lanes::splat(0.0);
        for index in (0..self.windows.len()).rev() {
            self.count_work()?;
            let window = &self.windows[index];
            copy_lanes(window.ending, &self.parked.carried, &mut self.walker.carried);
            for lane in lanes_of(window.ending) {
                (self.walker.shift.0[lane], divided_out.0[lane]) = (0.0, 0.0);
            }
            let (density, view) =
                self.shelf.open(if kept { index } else { 0 }, window, &mut self.scratch);
            if !kept || engine.is_tabled() {
                engine.fill_density(window, density, &mut divided_out, view.scratch);
            }
            if !kept {
                engine.fill_varying(window, view.varying, view.scratch);
            }
            let before_move: &mut [Lanes] = if fills_next { view.next } else { &mut [] };
            let before_weighing: &mut [Lanes] = if kept { view.beta } else { &mut [] };
            let panels = Panels { density, varying: view.varying, before_move, before_weighing };
            sweep::<A, true>(engine, window, panels, &mut self.walker)?;
            if let Some(visit) = &mut visit {
                visit(view)?;
            }
        }
        std::mem::swap(&mut self.walker, &mut self.parked);
        self.finish(divided_out);
        Ok(())
    }

    /// Turns the parked lanes into `exit`, `gain` and `total`.
    fn finish(&mut self, divided_out: Lanes) {
        let Self { parked, exit, gain, total, engine, .. } = self;
        vectorized!(engine.control.isa, s => {
            let (mut top, mut sum) = (splat(s, f64::NEG_INFINITY), A::zero(s));
            for (i, log) in exit.iter_mut().enumerate() {
                log.set(A::to_log(A::load(s, &parked.carried, i, 1, 0)));
                top = top.max(log.get(s));
                sum = A::add(sum, A::load(s, &parked.between, i, 1, 0));
            }
            for log in exit.iter_mut() {
                log.set(log.get(s) - finite_or_zero(top));
            }
            let scale = parked.shift.get(s).mul_add(A::SHIFT_UNIT, divided_out.get(s));
            gain.set(scale + top);
            total.set(scale + A::to_log(sum));
        });
    }
}

/// One lane of a vector.
pub fn lane_of(vector: &[Lanes], lane: usize) -> Vec<f64> {
    vector.iter().map(|cell| cell.0[lane]).collect()
}

pub fn set_lane(vector: &mut [Lanes], lane: usize, values: impl IntoIterator<Item = f64>) {
    vector.iter_mut().zip(values).for_each(|(cell, value)| cell.0[lane] = value);
}

/// The logs of a vector that is one at `state` and zero elsewhere.
pub fn only(state: usize) -> impl Iterator<Item = f64> {
    (0..).map(move |i| if i == state { 0.0 } else { f64::NEG_INFINITY })
}
