//! Symbols whose probabilities depend on covariates: a multinomial logit for each state.

use super::categorical::SymbolLaw;
use super::{Categorical, Density, Emission, Given, Labelled, Predictive};
use crate::Random;
use crate::chain::Logit;
use crate::data::{Codes, Design, MAX_STEPS, Place, Window};
use crate::error::{Result, require};
use crate::parameters::Link;
use crate::simd::{Isa, LANES, Lanes};
use crate::surrogate::Surrogate;

pub struct CategoricalLogit<'a> {
    pub plain: Categorical<'a>,
    /// Its groups are the states and its outcomes the symbols.
    pub logit: Logit<'a>,
}

impl Emission for CategoricalLogit<'_> {
    fn n_parameters(&self) -> usize {
        self.logit.n_parameters()
    }

    fn links(&self) -> Vec<Link> {
        self.logit.links()
    }

    fn bind<'b>(&'b self, coefficients: &'b [f64], isa: Isa) -> Result<Box<dyn Density + 'b>> {
        let shaped = self.logit.n_slots() == self.plain.n_parameters();
        require(shaped && coefficients.iter().all(|c| c.is_finite()), "emission coefficients")?;
        Ok(Box::new(Bound { emission: self, coefficients, isa }))
    }

    fn features(&self, places: &[Place], random: &mut Random) -> Vec<Vec<f64>> {
        self.plain.features(places, random)
    }

    fn start(&self, labelled: Labelled) -> Vec<f64> {
        self.logit.constant(&self.plain.start(labelled))
    }

    fn design(&self) -> Option<&Design<'_>> {
        Some(&self.logit.design)
    }
}

struct Bound<'a> {
    emission: &'a CategoricalLogit<'a>,
    coefficients: &'a [f64],
    isa: Isa,
}

impl Bound<'_> {
    fn blank_panel(&self, window: &Window) -> Vec<Lanes> {
        vec![Lanes::splat(0.0); self.emission.logit.n_slots() * window.pitch]
    }

    fn panel(&self, window: &Window, log: bool, scratch: &mut Vec<Lanes>) -> Vec<Lanes> {
        let mut panel = self.blank_panel(window);
        self.emission.logit.fill(window, self.coefficients, log, &mut panel, scratch);
        panel
    }

    /// Calls `visit` for each state and observed symbol, with its cell in a panel by state, its cell
    /// in a panel by slot, and its lane.
    fn for_each_observed(&self, window: &Window, mut visit: impl FnMut(usize, usize, usize)) {
        let Categorical { n_states, codes } = &self.emission.plain;
        let mut block = [[0; MAX_STEPS]; LANES];
        codes.read(window, &mut block);
        for (lane, steps) in block.iter().enumerate() {
            let steps = steps[..window.len].iter().map(|&code| code as usize).enumerate();
            for (t, code) in steps.filter(|&(_, code)| code < codes.symbols()) {
                for state in 0..*n_states {
                    visit(
                        state * window.pitch + t,
                        (state + n_states * code) * window.pitch + t,
                        lane,
                    );
                }
            }
        }
    }
}

impl SymbolLaw for Bound<'_> {
    fn codes(&self) -> &Codes<'_> {
        &self.emission.plain.codes
    }

    fn probabilities(&self, given: Given) -> impl Iterator<Item = f64> {
        let window = Window::single_step(self.isa, &[given.place.span()]);
        let slots = self.panel(&window, false, &mut Vec::new()).into_iter();
        slots.skip(given.state).step_by(self.emission.plain.n_states).map(|cell| cell.0[0])
    }
}

impl Density for Bound<'_> {
    fn add_log_density(&self, window: &Window, panel: &mut [Lanes], scratch: &mut Vec<Lanes>) {
        let logs = self.panel(window, true, scratch);
        self.for_each_observed(window, |state, slot, lane| {
            panel[state].0[lane] += logs[slot].0[lane]
        });
    }

    fn stats_len(&self) -> usize {
        self.emission.logit.stats_len()
    }

    fn accumulate(
        &self,
        window: &Window,
        states: &[Lanes],
        stats: &mut [f64],
        scratch: &mut Vec<Lanes>,
    ) {
        let (probabilities, mut counts) =
            (self.panel(window, false, scratch), self.blank_panel(window));
        self.for_each_observed(window, |state, slot, lane| {
            counts[slot].0[lane] = states[state].0[lane]
        });
        self.emission.logit.accumulate(window, &counts, &probabilities, stats, scratch);
    }

    fn surrogate(&self, stats: &[f64], _: bool) -> Surrogate {
        self.emission.logit.surrogate(stats)
    }

    fn predictive(&self) -> Option<&dyn Predictive> {
        Some(self)
    }
}
