//! The covariates of one formula.

use ndarray::ArrayView2;

use super::{Column, Place, Window};
use crate::error::{Error, Result, require};
use crate::simd::*;

#[derive(Clone)]
pub struct Design<'a> {
    columns: Vec<Column<'a>>,
    offset: Option<Column<'a>>,
    /// The coefficients whose predictor is 1 in every row, or as near to that as the terms allow.
    pub constant: Vec<f64>,
    /// The last terms are this many earlier values of the response: lag 1 of each of its
    /// dimensions, then lag 2, and so on.
    lagged_terms: usize,
}

impl<'a> Design<'a> {
    /// `matrix` is rows by terms, in column-major order.
    pub fn new(
        matrix: ArrayView2<'a, f64>,
        offset: Option<&'a [f64]>,
        constant: Vec<f64>,
        lagged_terms: usize,
    ) -> Result<Self> {
        let (rows, terms) = matrix.dim();
        require(constant.len() == terms, "design layout")?;
        let values = matrix.reversed_axes().to_slice().ok_or(Error::Invalid("design layout"))?;
        let columns = (0..terms).map(|term| Column::real(&values[term * rows..][..rows])).collect();
        Ok(Self { columns, offset: offset.map(Column::real), constant, lagged_terms })
    }

    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    pub fn terms(&self) -> usize {
        self.columns.len()
    }

    /// Rows that [`Self::read`] fills: the terms, then the offset.
    pub fn panel_rows(&self) -> usize {
        self.terms() + 1
    }

    pub fn read(&self, window: &Window, panel: &mut [Lanes]) {
        for (term, column) in self.columns.iter().enumerate() {
            column.read(window, window.row_of_mut(panel, term));
        }
        let offsets = window.row_of_mut(panel, self.terms());
        match &self.offset {
            Some(offset) => offset.read(window, offsets),
            None => offsets.fill(Lanes::splat(0.0)),
        }
    }

    /// The linear predictor at each step. Its coefficient for term p is `coefficients[p * stride]`.
    #[inline(always)]
    pub fn predict<S: Simd>(
        &self,
        s: S,
        window: &Window,
        panel: &[Lanes],
        (coefficients, stride): (&[f64], usize),
        linear: &mut [Lanes],
    ) {
        let linear = &mut linear[..window.len];
        linear.copy_from_slice(window.row_of(panel, self.terms()));
        for term in 0..self.terms() {
            let coefficient = splat(s, coefficients[term * stride]);
            for (sum, x) in linear.iter_mut().zip(window.row_of(panel, term)) {
                sum.set(x.get(s).mul_add(coefficient, sum.get(s)));
            }
        }
    }

    /// Adds the sum of `weights` times each term to `sums`.
    #[inline(always)]
    pub fn add_moments<S: Simd>(
        &self,
        s: S,
        window: &Window,
        panel: &[Lanes],
        weights: &[Lanes],
        sums: &mut [f64],
    ) {
        for (term, sum) in sums[..self.terms()].iter_mut().enumerate() {
            *sum += dot(s, window.row_of(panel, term), weights);
        }
    }

    /// Adds the sum of `weights` times each product of two terms to the lower triangle of the
    /// square matrix `sums`.
    #[inline(always)]
    pub fn add_products<S: Simd>(
        &self,
        s: S,
        window: &Window,
        panel: &[Lanes],
        (weights, spare): (&[Lanes], &mut [Lanes]),
        sums: &mut [f64],
    ) {
        let spare = &mut spare[..window.len];
        for p in 0..self.terms() {
            for ((product, x), weight) in spare.iter_mut().zip(window.row_of(panel, p)).zip(weights)
            {
                product.set(x.get(s) * weight.get(s));
            }
            for q in 0..=p {
                sums[p * self.terms() + q] += dot(s, spare, window.row_of(panel, q));
            }
        }
    }

    /// An entry of the symmetric matrix that [`Self::add_products`] builds.
    pub fn product(sums: &[f64], terms: usize, p: usize, q: usize) -> f64 {
        sums[p.max(q) * terms + p.min(q)]
    }

    pub fn offset_at(&self, place: Place) -> f64 {
        self.offset.as_ref().map_or(0.0, |offset| offset.number(place))
    }

    pub fn lags_at(&self, place: Place) -> Vec<f64> {
        self.columns[self.terms() - self.lagged_terms..].iter().map(|c| c.number(place)).collect()
    }

    /// The linear predictor at one row. `lags`, unless empty, stand in for the lagged terms.
    pub fn predict_row(
        &self,
        place: Place,
        (coefficients, stride): (&[f64], usize),
        lags: &[f64],
    ) -> f64 {
        let observed = self.columns[..self.terms() - lags.len()].iter().map(|c| c.number(place));
        let terms = observed.chain(lags.iter().copied()).enumerate();
        self.offset_at(place) + terms.map(|(term, x)| x * coefficients[term * stride]).sum::<f64>()
    }
}
