//! Densities that are looked up by symbol code, and counts that are added up by it.

use std::sync::OnceLock;

use crate::data::{CodeBlock, Codes, MAX_STEPS, Span, Window};
use crate::simd::transpose::{Pair, from_pairs, to_pairs};
use crate::simd::*;

/// A symbol that is less likely than this in every state would soon underflow scaled arithmetic.
const LOG_TOO_RARE: f64 = -150.0;

/// A row of states for each code. The last row is for missing values.
pub struct Table<'a> {
    codes: &'a Codes<'a>,
    isa: Isa,
    n_states: usize,
    /// Without the last row. Empty if the table was given as logs.
    given: &'a [f64],
    /// `None` where they would underflow.
    probabilities: OnceLock<Option<Vec<f64>>>,
    logs: OnceLock<Vec<f64>>,
}

/// Rows are read two numbers at a time, so one spare follows the last.
fn with_missing_row(n_states: usize, by_symbol: &[f64], missing: f64) -> Vec<f64> {
    [by_symbol, &vec![missing; n_states + 1]].concat()
}

impl<'a> Table<'a> {
    /// `given` is a states-by-symbols matrix, by columns.
    pub fn from_probabilities(
        codes: &'a Codes,
        isa: Isa,
        n_states: usize,
        given: &'a [f64],
    ) -> Self {
        Self { codes, isa, n_states, given, probabilities: OnceLock::new(), logs: OnceLock::new() }
    }

    pub fn from_logs(codes: &'a Codes, isa: Isa, n_states: usize, by_symbol: &[f64]) -> Self {
        let logs = with_missing_row(n_states, by_symbol, 0.0);
        let in_range =
            by_symbol.chunks(n_states).all(|row| row.iter().any(|&log| log > LOG_TOO_RARE));
        let mut probabilities = in_range.then(|| logs.clone());
        probabilities.iter_mut().for_each(|values| exp_in_place(isa, values));
        Self {
            codes,
            isa,
            n_states,
            given: &[],
            probabilities: probabilities.into(),
            logs: logs.into(),
        }
    }

    pub fn probabilities(&self) -> Option<&[f64]> {
        let complete = || Some(with_missing_row(self.n_states, self.given, 1.0));
        self.probabilities.get_or_init(complete).as_deref()
    }

    pub fn logs(&self) -> &[f64] {
        self.logs.get_or_init(|| {
            let mut logs = with_missing_row(self.n_states, self.given, 1.0);
            ln_in_place(self.isa, &mut logs);
            logs
        })
    }

    /// Counts have rows of even length, since they are added two at a time.
    fn cells(&self) -> usize {
        self.n_rows() * self.n_states.next_multiple_of(2)
    }

    /// With few symbols, lanes would wait on each other's additions, so each gets its own counts.
    fn copies(&self) -> usize {
        if self.cells() <= 256 { LANES } else { 1 }
    }

    /// The length of the counts that [`Self::scatter`] adds to.
    pub fn counts_len(&self) -> usize {
        self.copies() * self.cells()
    }

    /// Those counts as a states-by-symbols matrix, by columns.
    pub fn gathered(&self, counts: &[f64]) -> Vec<f64> {
        let (n, len) = (self.n_states, self.n_states * self.codes.symbols());
        // Rows of even length have no padding, so they are one run.
        let (run, pitch) = if n % 2 == 0 { (len.max(1), self.cells()) } else { (n, n + 1) };
        let mut sums = vec![0.0; len];
        for copy in counts.chunks(self.cells()) {
            for (sums, row) in sums.chunks_mut(run).zip(copy.chunks(pitch)) {
                sums.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
            }
        }
        sums
    }

    /// Writes or adds each step's row of `numbers` down the panel. `numbers` is laid out as the
    /// table is, though a number may take two cells.
    pub fn gather<const ADD: bool>(&self, numbers: &[f64], window: &Window, panel: &mut [Lanes]) {
        #[inline(always)]
        fn kernel<S: Simd, const ADD: bool>(
            s: S,
            (numbers, stride): (&[f64], usize),
            codes: &CodeBlock,
            window: Window,
            panel: &mut [Lanes],
        ) {
            let width = stride.div_ceil(2);
            let panel = &mut panel[..2 * width * window.pitch];
            // `t` indexes the inner arrays of `codes`, which the lint misreads.
            #[allow(clippy::needless_range_loop)]
            for t in 0..window.len.min(MAX_STEPS) {
                let rows: [usize; LANES] =
                    std::array::from_fn(|lane| codes[lane][t] as usize * stride);
                for k in 0..width {
                    // SAFETY: no code exceeds `symbols`, and there are `symbols + 1` rows and a spare.
                    let pair =
                        |row: usize| unsafe { &*numbers.as_ptr().add(row + 2 * k).cast::<Pair>() };
                    let (a, b) = from_pairs(s, rows.map(pair));
                    for (at, value) in
                        [(2 * k * window.pitch + t, a), ((2 * k + 1) * window.pitch + t, b)]
                    {
                        let sum = if ADD { panel[at].get(s) + value } else { value };
                        panel[at].set(sum);
                    }
                }
            }
        }
        let mut codes = [[0; MAX_STEPS]; LANES];
        self.codes.read(window, &mut codes);
        let stride = self.stride_of(numbers);
        vectorized!(window.isa, s => match stride {
            2 => kernel::<_, ADD>(s, (numbers, 2), &codes, *window, panel),
            3 => kernel::<_, ADD>(s, (numbers, 3), &codes, *window, panel),
            4 => kernel::<_, ADD>(s, (numbers, 4), &codes, *window, panel),
            8 => kernel::<_, ADD>(s, (numbers, 8), &codes, *window, panel),
            _ => kernel::<_, ADD>(s, (numbers, stride), &codes, *window, panel),
        });
    }

    /// The missing value's included.
    pub fn n_rows(&self) -> usize {
        self.codes.symbols() + 1
    }

    pub fn row<'n>(&self, numbers: &'n [f64], code: usize) -> &'n [f64] {
        let stride = self.stride_of(numbers);
        &numbers[code * stride..][..stride]
    }

    /// The code at each step of a span that fits in a window.
    pub fn codes_in(&self, span: Span) -> impl Iterator<Item = usize> {
        let mut codes = [[0; MAX_STEPS]];
        self.codes.read_one(span, &mut codes);
        (0..span.len).map(move |t| codes[0][t] as usize)
    }

    fn stride_of(&self, numbers: &[f64]) -> usize {
        let cells = self.n_rows() * self.n_states;
        let parts = if numbers.len() > cells + 1 { 2 } else { 1 };
        assert!(numbers.len() > cells * parts);
        self.n_states * parts
    }

    pub fn add_log_density(&self, window: &Window, panel: &mut [Lanes]) {
        self.gather::<true>(self.logs(), window, panel);
    }

    /// Adds each step's `states` to the row of `counts` for its code.
    pub fn scatter(&self, window: &Window, states: &[Lanes], counts: &mut [f64]) {
        #[inline(always)]
        fn kernel<S: Simd>(
            s: S,
            n: usize,
            codes: &CodeBlock,
            window: Window,
            states: &[Lanes],
            (counts, stride): (&mut [Pair], usize),
        ) {
            let width = n.div_ceil(2);
            for t in 0..window.len.min(MAX_STEPS) {
                let rows: [usize; LANES] =
                    std::array::from_fn(|lane| lane * stride + codes[lane][t] as usize * width);
                for k in 0..width {
                    let state = |i: usize| &states[i.min(n - 1) * window.pitch + t];
                    let pairs = to_pairs(state(2 * k).get(s), state(2 * k + 1).get(s));
                    for (row, pair) in rows.into_iter().zip(pairs) {
                        // SAFETY: no code exceeds `symbols`, and `counts` holds every lane's table.
                        let count = unsafe { counts.get_unchecked_mut(row + k) };
                        (pair + fearless_simd::f64x2::load_array_ref(s, count)).store_array(count);
                    }
                }
            }
        }
        let mut codes = [[0; MAX_STEPS]; LANES];
        self.codes.read(window, &mut codes);
        let stride = if self.copies() == 1 { 0 } else { self.cells() / 2 };
        let counts = (counts[..self.counts_len()].as_chunks_mut().0, stride);
        vectorized!(window.isa, s => match self.n_states {
            2 => kernel(s, 2, &codes, *window, states, counts),
            4 => kernel(s, 4, &codes, *window, states, counts),
            n => kernel(s, n, &codes, *window, states, counts),
        });
    }
}
