use hmmkit_core::chain::{TransitionLaw, stationary};
use hmmkit_core::error::{Error, Result};

use crate::assert_close;
use crate::cases::{Case, by_columns};

fn stationary_of(n: usize, matrix: &[f64]) -> Result<Vec<f64>> {
    let transition = TransitionLaw::Dense.bind(n, matrix)?;
    crate::with_control(hmmkit_core::simd::Isa::chosen(), 1, |control| {
        stationary::of(&transition, control)
    })
}

#[test]
fn it_is_unchanged_by_a_step() {
    let mut solved = 0;
    for seed in 0..100 {
        let case = Case::random(seed, 1 + seed % 9, &[1]);
        let Ok(delta) = stationary_of(case.n, &case.transition) else { continue };
        solved += 1;
        assert_close(delta.iter().sum(), 1.0, 1e-14, "total");
        for (column, &own) in case.transition.chunks(case.n).zip(&delta) {
            assert_close(
                column.iter().zip(&delta).map(|(a, d)| a * d).sum(),
                own,
                1e-14,
                "balance",
            );
        }
    }
    assert!(solved > 70);
}

#[test]
fn sticky_transient_and_reducible_chains() {
    let of = |rows: &[Vec<f64>]| stationary_of(rows.len(), &by_columns(rows));
    assert_close(of(&[vec![1.0, 1e-200], vec![3e-200, 1.0]]).unwrap()[0], 0.75, 1e-15, "sticky");
    assert_eq!(
        of(&[vec![1.0, 1.0, 0.0], vec![0.0, 1.0, 0.0], vec![1.0, 0.0, 1.0]]),
        Ok(vec![0.0, 1.0, 0.0])
    );
    assert_eq!(of(&[vec![1.0, 0.0], vec![0.0, 1.0]]), Err(Error::NoUniqueStationary));
}
