//! Small counts as symbols: the family is evaluated once for each count, not once for each row.

use super::{Density, Predictive, Table};
use crate::data::{Codes, MAX_STEPS, Span, Window};
use crate::simd::{Isa, LANES, Lanes};
use crate::surrogate::Surrogate;

pub struct Counted<'a> {
    /// The family, bound to a column that holds 0, 1, 2 and so on.
    on_counts: Box<dyn Density + 'a>,
    /// The family, bound to the data.
    on_rows: Box<dyn Density + 'a>,
    table: Table<'a>,
    grid: Grid,
}

/// The column of counts, folded into lanes.
struct Grid {
    isa: Isa,
    n_states: usize,
    counts: usize,
}

impl Grid {
    /// Calls `visit` with each window and a zeroed panel for it.
    fn for_each_window(&self, mut visit: impl FnMut(&Window, &mut [Lanes])) {
        let all = Span { sequence: 0, row: 0, len: self.counts };
        let spans: Vec<Span> = all.cut(self.counts.div_ceil(LANES)).collect();
        for window in Window::cover(self.isa, &spans, spans[0].len.min(MAX_STEPS)) {
            visit(&window, &mut vec![Lanes::splat(0.0); (self.n_states + 1) * window.pitch]);
        }
    }

    /// Each live cell of a window's panel, its lane, and its place in a states-by-counts matrix.
    fn cells(&self, window: &Window) -> impl Iterator<Item = (usize, usize, usize)> {
        let steps = crate::data::lanes_of(window.live)
            .flat_map(|lane| (0..window.len).map(move |t| (lane, t)));
        steps.flat_map(move |(lane, t)| {
            let first = (window.row[lane] + t) * self.n_states;
            (0..self.n_states).map(move |state| (state * window.pitch + t, lane, first + state))
        })
    }
}

impl<'a> Counted<'a> {
    pub fn new(
        [on_counts, on_rows]: [Box<dyn Density + 'a>; 2],
        codes: &'a Codes,
        n_states: usize,
        isa: Isa,
    ) -> Self {
        let grid = Grid { isa, n_states, counts: codes.symbols() };
        let (mut logs, scratch) = (vec![0.0; n_states * grid.counts], &mut Vec::new());
        grid.for_each_window(|window, panel| {
            on_counts.add_log_density(window, panel, scratch);
            grid.cells(window).for_each(|(cell, lane, at)| logs[at] = panel[cell].0[lane]);
        });
        Self { on_counts, on_rows, table: Table::from_logs(codes, isa, n_states, &logs), grid }
    }
}

impl Density for Counted<'_> {
    fn add_log_density(&self, window: &Window, panel: &mut [Lanes], _: &mut Vec<Lanes>) {
        self.table.add_log_density(window, panel);
    }

    fn table(&self) -> Option<&Table<'_>> {
        Some(&self.table)
    }

    fn stats_len(&self) -> usize {
        self.table.counts_len()
    }

    fn accumulate(&self, window: &Window, states: &[Lanes], stats: &mut [f64], _: &mut Vec<Lanes>) {
        self.table.scatter(window, states, stats);
    }

    fn surrogate(&self, stats: &[f64], constrained: bool) -> Surrogate {
        let weights = self.table.gathered(stats);
        let (mut own, scratch) = (vec![0.0; self.on_counts.stats_len()], &mut Vec::new());
        self.grid.for_each_window(|window, panel| {
            self.grid.cells(window).for_each(|(cell, lane, at)| panel[cell].0[lane] = weights[at]);
            self.on_counts.accumulate(window, panel, &mut own, scratch);
        });
        self.on_counts.surrogate(&own, constrained)
    }

    fn predictive(&self) -> Option<&dyn Predictive> {
        self.on_rows.predictive()
    }
}
