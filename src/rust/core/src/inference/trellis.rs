//! The textbook's tables, unscaled: the same sweep, a step at a time, with every vector written down.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::arithmetic::{Arithmetic, MaxPlus, Wide};
use super::engine::Engine;
use super::sweep::{Panels, Walker, sweep};
use super::viterbi::lowest_best;
use crate::control::Control;
use crate::data::Window;
use crate::error::Result;
use crate::model::Hmm;
use crate::simd::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Recursion {
    Alpha,
    Beta,
    Delta,
}

/// Fills `logs` (steps by states) for the first sequence, and returns the log of its probability:
/// in all, or with its best path for delta.
pub fn trellis(
    hmm: &Hmm,
    recursion: Recursion,
    logs: ArrayViewMut2<f64>,
    control: Control,
) -> Result<f64> {
    match recursion {
        Recursion::Alpha => fill::<Wide, false>(hmm, logs, control),
        Recursion::Beta => fill::<Wide, true>(hmm, logs, control),
        Recursion::Delta => fill::<MaxPlus, false>(hmm, logs, control),
    }
}

fn fill<A: Arithmetic, const BACKWARD: bool>(
    hmm: &Hmm,
    mut logs: ArrayViewMut2<f64>,
    control: Control,
) -> Result<f64> {
    let (engine, isa, zero) = (Engine::<A>::new(hmm, control), control.isa, Lanes::splat(0.0));
    super::plan::require_memory(&engine, 1, 0, 0)?;
    let (mut density, mut varying) =
        (vec![zero; engine.density_rows()], vec![zero; engine.varying_rows()]);
    let mut walker = Walker::new(engine.vector_rows());
    let (mut divided_out, scratch) = (zero, &mut Vec::new());
    let (sequence, n) = (hmm.sequences[0], hmm.n_states);
    let steps_per_check = (1usize << 16).div_ceil(n * n);
    let initial = hmm.initial.logs_for(isa, sequence.sequence);
    vectorized!(isa, s => {
        for (i, &log) in initial.iter().enumerate() {
            A::store(A::from_log(splat(s, if BACKWARD { 0.0 } else { log })), &mut walker.carried, i, 1, 0);
        }
        for step in 0..sequence.len {
            if (step + 1) % steps_per_check == 0 {
                control.check()?;
            }
            let t = if BACKWARD { sequence.len - 1 - step } else { step };
            let (window, earlier) = (Window::single_step(isa, &[sequence.part(t, 1)]), divided_out);
            engine.fill_density(&window, &mut density, &mut divided_out, scratch);
            engine.fill_varying(&window, &mut varying, scratch);
            let panels = Panels { density: &density, varying: &varying, before_move: &mut [], before_weighing: &mut [] };
            sweep::<A, BACKWARD>(&engine, &window, panels, &mut walker)?;
            // Beta leaves out its own step's density.
            let scale = walker.shift.0[0] * A::SHIFT_UNIT + if BACKWARD { earlier } else { divided_out }.0[0];
            for i in 0..n {
                logs[[t, i]] = A::to_log(A::load(s, &walker.between, i, 1, 0))[0] + scale;
            }
        }
        let mut sum = A::zero(s);
        for (i, &log) in initial.iter().enumerate() {
            sum = A::add(sum, match BACKWARD {
                true => A::mul(A::load(s, &walker.carried, i, 1, 0), A::from_log(splat(s, log))),
                false => A::load(s, &walker.between, i, 1, 0),
            });
        }
        if BACKWARD {
            // Rows of the transition matrix sum to one only up to rounding.
            logs.row_mut(sequence.len - 1).fill(0.0);
        }
        Ok(A::to_log(sum)[0] + walker.shift.0[0] * A::SHIFT_UNIT + divided_out.0[0])
    })
}

/// The textbook's psi under a dense matrix: each state's best predecessor, counted from one, and
/// zero at the first step.
pub fn back_pointers(hmm: &Hmm, log_delta: ArrayView2<f64>, mut psi: ArrayViewMut2<i32>) {
    let log_moves: Vec<f64> = hmm.transition.values.iter().map(|a| a.ln()).collect();
    psi.row_mut(0).fill(0);
    for t in 1..psi.nrows() {
        for (j, into) in log_moves.chunks(hmm.n_states).enumerate() {
            let scores = into.iter().enumerate().map(|(i, log)| log_delta[[t - 1, i]] + log);
            psi[[t, j]] = lowest_best(scores) as i32 + 1;
        }
    }
}
