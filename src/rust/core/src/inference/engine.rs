//! A model's numbers in one arithmetic, ready for the sweep.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::OnceLock;

use super::across::{Across, Layout};
use super::arithmetic::{Arithmetic, finite_or_zero, scalars_from_logs};
use super::moves::{Dense, Moves};
use super::sweep::Direction;
use crate::chain::{Edges, TransitionLaw};
use crate::control::Control;
use crate::data::{MAX_STEPS, Span, Window};
use crate::emission::Table;
use crate::model::Hmm;
use crate::simd::*;

/// Cells that one window's panels should stay within.
pub const PANEL_CELLS: usize = 1 << 14;
/// Beyond this, a lone lane waits for the matrix to come from the second cache.
const MOST_CACHED_DENSE: usize = 56;
/// Beyond this, a lone lane would wait on memory for the matrix, as all eight do.
const MOST_LONE_DENSE: usize = 1024;
/// With fewer states, a step of all eight lanes takes no longer than a step of one.
const FEWEST_LONE_STATES: usize = 6;

pub struct Engine<'a, A> {
    pub hmm: &'a Hmm<'a>,
    pub control: Control<'a>,
    /// The length of a full window.
    pub steps: usize,
    /// Fixed transition probabilities by slot.
    pub by_slot: Cow<'a, [f64]>,
    /// Moves with positive probability.
    pub n_moves: usize,
    /// The rows of the longest sequence.
    longest: usize,
    one_way: OnceLock<bool>,
    moves: [OnceLock<Moves>; 2],
    across: [OnceLock<Across>; 2],
    /// Rows of the table in the layout of `across`, each made when it is first needed.
    laid_out: OnceLock<Vec<OnceLock<Vec<Lanes>>>>,
    /// With one tabled response, densities are looked up and need no `exp`.
    table: Option<(&'a Table<'a>, Cow<'a, [f64]>)>,
    arithmetic: PhantomData<A>,
}

impl<'a, A: Arithmetic> Engine<'a, A> {
    pub fn new(hmm: &'a Hmm<'a>, control: Control<'a>) -> Self {
        let (n, isa) = (hmm.n_states, control.isa);
        let (by_slot, n_moves) = match hmm.transition.logit() {
            Some(_) => (Cow::Borrowed(&[][..]), n * n),
            None => {
                let values = hmm.transition.values;
                (Self::numbers(isa, values), values.iter().filter(|&&a| a > 0.0).count())
            }
        };
        let table = match &hmm.densities[..] {
            [only] => only.table().and_then(|table| Some((table, Self::tabled(isa, table)?))),
            _ => None,
        };
        let longest = hmm.sequences.iter().map(|span| span.len).max().unwrap_or(1);
        let mut engine = Self {
            hmm,
            control,
            steps: MAX_STEPS,
            by_slot,
            n_moves,
            longest,
            one_way: OnceLock::new(),
            moves: Default::default(),
            across: Default::default(),
            laid_out: OnceLock::new(),
            table,
            arithmetic: PhantomData,
        };
        let rows = engine.vector_rows() + engine.varying_rows();
        // Longer windows spread their fixed cost, until their panels outgrow the first cache.
        let most = if rows <= 4 { MAX_STEPS } else { MAX_STEPS / 2 };
        engine.steps = (PANEL_CELLS / rows).clamp(3, most).min(longest.max(1));
        engine
    }

    fn numbers(isa: Isa, probabilities: &[f64]) -> Cow<'_, [f64]> {
        if A::PLAIN {
            return Cow::Borrowed(probabilities);
        }
        let mut logs = probabilities.to_vec();
        ln_in_place(isa, &mut logs);
        Cow::Owned(if A::MAXIMISES { logs } else { scalars_from_logs::<A>(isa, &logs) })
    }

    fn tabled(isa: Isa, table: &'a Table) -> Option<Cow<'a, [f64]>> {
        match (A::PLAIN, A::MAXIMISES) {
            (true, _) => table.probabilities().map(Cow::Borrowed),
            (_, true) => Some(Cow::Borrowed(table.logs())),
            _ => Some(Cow::Owned(scalars_from_logs::<A>(isa, table.logs()))),
        }
    }

    pub fn n(&self) -> usize {
        self.hmm.n_states
    }

    pub fn vector_rows(&self) -> usize {
        self.n() * A::PARTS
    }

    /// Tables are read two states at a time.
    pub fn density_rows(&self) -> usize {
        self.n().next_multiple_of(2) * A::PARTS
    }

    pub fn varying_rows(&self) -> usize {
        self.hmm.transition.logit().map_or(0, |logit| logit.n_slots() * A::PARTS)
    }

    /// Whether a window's densities are so cheap that a later sweep should look them up again.
    pub fn is_tabled(&self) -> bool {
        self.table.is_some()
    }

    /// Roughly the multiply-adds that one row costs in one sweep.
    pub fn work_per_row(&self) -> f64 {
        let densities = if self.is_tabled() { 4 } else { 20 * self.hmm.densities.len() };
        let per_move = if A::PARTS == 1 { 1 } else { 10 };
        (self.n_moves * per_move + self.varying_rows() * 30 + self.n() * densities + 8) as f64
    }

    pub fn is_dense(&self) -> bool {
        let crowded = self.n() <= 4 || 3 * self.n_moves >= self.n() * self.n();
        A::PARTS == 1 && crowded && matches!(self.hmm.transition.law, TransitionLaw::Dense)
    }

    /// Whether the chain moves only to later states and can linger in two, so that it never forgets.
    pub fn is_one_way(&self) -> bool {
        let (n, transition) = (self.n(), &self.hmm.transition);
        if 2 * self.n_moves > n * (n + 1) {
            return false;
        }
        *self.one_way.get_or_init(|| {
            let moves = transition.possible();
            let stays = moves.iter().filter(|m| m.to == m.from).count();
            stays > 1 && moves.iter().all(|m| m.to >= m.from)
        })
    }

    /// The number that takes an input to an output.
    fn dense_entry(&self, direction: Direction) -> impl Fn(usize, usize) -> f64 {
        let (n, by_slot) = (self.n(), &self.by_slot[..]);
        let (input_stride, output_stride) =
            if direction == Direction::Forward { (1, n) } else { (n, 1) };
        move |i, j| by_slot[i * input_stride + j * output_stride]
    }

    /// The possible moves, listed by output.
    fn edges(&self, direction: Direction) -> Edges {
        let list =
            if direction == Direction::Forward { Edges::by_target } else { Edges::by_source };
        list(self.n(), &self.hmm.transition.possible())
    }

    pub fn moves(&self, direction: Direction) -> &Moves {
        self.moves[direction as usize].get_or_init(|| match self.hmm.transition.logit() {
            _ if self.is_dense() => {
                Moves::Dense(Dense::new::<A>(self.n(), self.dense_entry(direction)))
            }
            Some(_) => Moves::Varying(self.edges(direction)),
            None => Moves::Sparse(self.edges(direction), self.by_slot.to_vec()),
        })
    }

    /// Whether a lone lane keeps its vector in one register, which pays even if most moves are zero.
    pub fn is_held(&self) -> bool {
        let is_matrix = matches!(self.hmm.transition.law, TransitionLaw::Dense);
        A::PARTS == 1 && is_matrix && (FEWEST_LONE_STATES..=LANES).contains(&self.n())
    }

    /// Up to this many states, carrying each chunk's N x N product beats walking the chunks in turn.
    /// Products cost more than a held vector, but a long job can spread them over many threads.
    pub fn product_states(&self) -> usize {
        if self.is_held() && self.longest < 1 << 20 { FEWEST_LONE_STATES - 1 } else { LANES }
    }

    /// Whether walking this many live lanes one by one beats walking all eight together.
    pub fn goes_lone(&self, live: usize) -> bool {
        // Rough cycles a step. A sum of few vectors waits on its own latency.
        let n = self.n();
        let alone = match self.is_dense() {
            _ if self.is_held() => 3 * n + 10,
            _ if n <= LANES || self.hmm.transition.logit().is_some() => return false,
            true if n > MOST_LONE_DENSE => return false,
            true if n > MOST_CACHED_DENSE => n * n / 3,
            true => n * (n.div_ceil(LANES).max(4) * 3 / 2) + 30,
            false => self.n_moves + 3 * n + 30,
        };
        live * alone < 8 * n + if self.is_dense() { n * n } else { 3 * self.n_moves }
    }

    /// The length of a full window in a walk of these spans that keeps nothing. A lone lane with
    /// tabled densities uses no panel of eight lanes, so it can take more steps at a time.
    pub fn walking_steps(&self, spans: &[Span]) -> usize {
        let live = spans.iter().filter(|span| span.len > 0).count();
        if self.is_tabled() && self.goes_lone(live) {
            (self.steps * LANES).min(MAX_STEPS)
        } else {
            self.steps
        }
    }

    pub fn across(&self, direction: Direction) -> &Across {
        self.across[direction as usize].get_or_init(|| {
            let zero = Self::numbers(self.control.isa, &[0.0]);
            if self.is_dense() || self.is_held() {
                return Across::dense(self.n(), zero[0], self.dense_entry(direction));
            }
            let (edges, backward) = (self.edges(direction), direction == Direction::Backward);
            Across::listed::<A>(self.n(), &edges, backward, &zero, &self.by_slot)
        })
    }

    /// The densities at each step of a span that fits in a window, if they are tabled.
    pub fn laid_out_densities<'e>(
        &'e self,
        layout: &'e Layout,
        span: Span,
    ) -> Option<impl Iterator<Item = &'e [Lanes]>> {
        let (table, numbers) = self.table.as_ref()?;
        let rows =
            self.laid_out.get_or_init(|| (0..table.n_rows()).map(|_| OnceLock::new()).collect());
        let lay_out = move |code| layout.arrange(A::PARTS, table.row(numbers, code));
        Some(table.codes_in(span).map(move |code| &rows[code].get_or_init(|| lay_out(code))[..]))
    }

    /// Fills a window's densities. Each step's are divided by their largest, so that an outlier
    /// underflows nothing, and the logs of the divisors are added to `divided_out`.
    pub fn fill_density(
        &self,
        window: &Window,
        panel: &mut [Lanes],
        divided_out: &mut Lanes,
        scratch: &mut Vec<Lanes>,
    ) {
        if let Some((table, numbers)) = &self.table {
            if !self.goes_lone(window.live.count_ones() as usize) {
                table.gather::<false>(numbers, window, panel);
            }
            return;
        }
        let n = self.n();
        vectorized!(window.isa, s => for cell in &mut panel[..n * window.pitch] {
            cell.set(splat(s, 0.0));
        });
        for density in &self.hmm.densities {
            density.add_log_density(window, panel, scratch);
        }
        let [tops] = crate::data::scratch_rows(scratch, window, [1]);
        vectorized!(window.isa, s => {
            let sum = from_lowered_logs::<A, _>(s, n, *window, panel, tops);
            divided_out.set(divided_out.get(s) + sum);
        });
    }

    /// Fills a window's transitions, where they vary.
    pub fn fill_varying(&self, window: &Window, panel: &mut [Lanes], scratch: &mut Vec<Lanes>) {
        let Some(logit) = self.hmm.transition.logit() else { return };
        logit.fill(window, self.hmm.transition.values, !A::PLAIN, panel, scratch);
        if A::PARTS == 2 {
            vectorized!(window.isa, s => for slot in (0..logit.n_slots()).rev() {
                for t in 0..window.len {
                    let log = panel[slot * window.pitch + t].get(s);
                    A::store(A::from_log(log), panel, slot, window.pitch, t);
                }
            });
        }
    }
}

/// Turns a panel of logs into numbers, less each step's largest log, and returns the sum of those.
#[inline(always)]
fn from_lowered_logs<A: Arithmetic, S: Simd>(
    s: S,
    n: usize,
    window: Window,
    panel: &mut [Lanes],
    tops: &mut [Lanes],
) -> V<S> {
    let (tops, mut sum) = (&mut tops[..window.len], splat(s, 0.0));
    for (t, cell) in tops.iter_mut().enumerate() {
        let mut top = panel[t].get(s);
        for i in 1..n {
            top = top.max(panel[i * window.pitch + t].get(s));
        }
        cell.set(finite_or_zero(top));
        sum += cell.get(s);
    }
    // Last row first, since a number may take more rows than its log. Two steps at a time keep
    // enough of `exp` in flight to hide its latency.
    for i in (0..n).rev() {
        let logs = i * window.pitch;
        for t in (0..window.len).step_by(2) {
            let next = (t + 1).min(window.len - 1);
            let first = A::from_log(panel[logs + t].get(s) - tops[t].get(s));
            let second = A::from_log(panel[logs + next].get(s) - tops[next].get(s));
            A::store(first, panel, i, window.pitch, t);
            A::store(second, panel, i, window.pitch, next);
        }
    }
    sum
}
