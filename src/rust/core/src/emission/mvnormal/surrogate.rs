//! The multivariate normal's gradient, information and weighted maximum, from its statistics.

use nalgebra::DMatrix;
use ndarray::Array2;

use super::density::Bound;
use crate::data::Design;
use crate::surrogate::{Block, Spread, Surrogate};

pub fn of(bound: &Bound, stats: &[f64], constrained: bool) -> Surrogate {
    let emission = bound.emission;
    let (d, terms, lens) = (emission.dimension(), emission.terms(), bound.stats_lens());
    let mut surrogate = Surrogate::from_score(vec![0.0; bound.parameters.len()]);
    // For each covariance: the weight, the scatter, and the part of it that new means remove.
    let mut pooled = vec![(0.0, DMatrix::zeros(d, d), DMatrix::zeros(d, d)); bound.laws.len()];
    for (state, mut stats) in stats.chunks(lens.iter().sum()).enumerate() {
        let [weight, moments, scatter, products] =
            lens.map(|len| stats.split_off(..len).expect("the lengths add up"));
        let moments = DMatrix::from_column_slice(terms, d, moments);
        let products =
            DMatrix::from_fn(terms, terms, |p, q| Design::product(products, terms, p, q));
        let precision = &bound.law(state).precision;
        let indices: Vec<usize> =
            (0..d * terms).map(|k| emission.mean_index(state, k / terms, k % terms)).collect();
        indices
            .iter()
            .zip(&(&moments * precision))
            .for_each(|(&index, &g)| surrogate.score[index] = g);

        let shift = products.clone().cholesky().map(|factor| factor.solve(&moments));
        let size = if constrained || shift.is_none() { indices.len() } else { 0 };
        let information = Array2::from_shape_fn([size; 2], |(k, l)| {
            precision[(k / terms, l / terms)] * products[(k % terms, l % terms)]
        });
        let own = &mut pooled[state % bound.laws.len()];
        own.0 += weight[0];
        own.1 += emission.matrix(scatter.iter().copied());
        // Under constraints the means may not take that shift, so the scatter stays about the old ones.
        shift.iter().filter(|_| !constrained).for_each(|shift| own.2 += shift.tr_mul(&moments));
        let maximum = shift.map(|shift| {
            indices.iter().zip(&shift).map(|(&k, by)| bound.parameters[k] + by).collect()
        });
        surrogate.blocks.push(Block { indices, information, maximum });
    }

    let (entries, mut spreads) = (&emission.entries, Vec::new());
    for (which, ((weight, scatter, removed), law)) in
        pooled.into_iter().zip(&bound.laws).enumerate()
    {
        let p = &law.precision;
        let gradient = p * (&scatter - &law.covariance * weight) * p;
        // An entry off the diagonal stands twice in the matrix; one on it is on a log scale.
        let slope =
            |(a, b): (usize, usize)| if a == b { 0.5 * law.covariance[(a, a)] } else { 1.0 };
        let indices: Vec<usize> = emission.covariance_indices(which).collect();
        indices
            .iter()
            .zip(entries)
            .for_each(|(&index, &entry)| surrogate.score[index] = gradient[entry] * slope(entry));
        let information =
            Array2::from_shape_fn([if constrained { entries.len() } else { 0 }; 2], |(k, l)| {
                let ((a, b), (c, e)) = (entries[k], entries[l]);
                weight
                    * slope((a, b))
                    * slope((c, e))
                    * (p[(a, c)] * p[(b, e)] + p[(a, e)] * p[(b, c)])
            });
        let mut updated =
            if weight > 0.0 { (scatter - removed) / weight } else { law.covariance.clone() };
        updated.set_diagonal(&updated.diagonal().map(|variance| variance.max(0.0)));
        let maximum = Some(entries.iter().map(|&entry| updated[entry]).collect());
        surrogate.blocks.push(Block { indices, information, maximum });
        let needed = if emission.covariance.diagonal { terms } else { terms + d / 2 };
        let width = emission.width(&law.covariance, &law.root);
        spreads.push(Spread { state: which, support: weight / needed as f64, width });
    }
    surrogate.spreads.push(spreads);
    surrogate
}
