//! States that are known at some rows: a response that only the right state can emit.

use super::{Density, Emission, Labelled};
use crate::Random;
use crate::data::{Codes, MAX_STEPS, Place, Window};
use crate::error::Result;
use crate::parameters::Link;
use crate::simd::{Isa, LANES, Lanes};

/// The symbols are the states.
pub struct KnownStates<'a>(pub Codes<'a>);

impl Emission for KnownStates<'_> {
    fn n_parameters(&self) -> usize {
        0
    }

    fn links(&self) -> Vec<Link> {
        Vec::new()
    }

    fn bind<'b>(&'b self, _: &'b [f64], _: Isa) -> Result<Box<dyn Density + 'b>> {
        Ok(Box::new(self))
    }

    fn features(&self, _: &[Place], _: &mut Random) -> Vec<Vec<f64>> {
        Vec::new()
    }

    fn start(&self, _: Labelled) -> Vec<f64> {
        Vec::new()
    }

    fn known_state(&self, place: Place) -> Option<usize> {
        self.0.at(place)
    }
}

impl Density for &KnownStates<'_> {
    fn add_log_density(&self, window: &Window, panel: &mut [Lanes], _: &mut Vec<Lanes>) {
        let (mut known, unknown) = ([[0; MAX_STEPS]; LANES], self.0.symbols() as u32);
        self.0.read(window, &mut known);
        for state in 0..unknown {
            for (t, cell) in window.row_of_mut(panel, state as usize).iter_mut().enumerate() {
                for (log, known) in cell.0.iter_mut().zip(&known) {
                    *log += if known[t] == state || known[t] == unknown {
                        0.0
                    } else {
                        f64::NEG_INFINITY
                    };
                }
            }
        }
    }
}
