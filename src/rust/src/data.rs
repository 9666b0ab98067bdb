//! Passes over data that would cost more in R than the recursions do.

use extendr_api::prelude::*;
use extendr_ffi::SEXPTYPE;
use hmmkit_core::data::{distinct, group, summarize};

use crate::call::run;
use crate::result::{positions_of, vector_of};
use crate::value::Value;

// The row at which each distinct value first appears; more than `limit` rows means there are more.
#[extendr]
fn engine_distinct(column: Robj, limit: Robj, threads: Robj) -> Robj {
    run(Value::of(&threads), |control| {
        positions_of(&distinct(&Value::of(&column).column()?, Value::of(&limit).count()?, control)?)
    })
}

// For each variable in turn: its least and greatest value, missing count, and whether all are whole.
#[extendr]
fn engine_summary(columns: Robj, threads: Robj) -> Robj {
    run(Value::of(&threads), |control| {
        let mut numbers = Vec::new();
        for column in Value::of(&columns).columns()? {
            let summary = summarize(&column, control)?;
            numbers.extend([
                summary.min,
                summary.max,
                summary.missing as f64,
                f64::from(summary.all_whole),
            ]);
        }
        vector_of(numbers.into_iter())
    })
}

#[extendr]
fn engine_group(ids: Robj) -> Robj {
    run(Value::null(), |control| {
        let groups = group(&Value::of(&ids).column()?, control)?;
        let order = groups
            .order
            .map(|rows| vector_of(rows.into_iter().map(|row| row as i32 + 1)))
            .transpose()?;
        let lengths = vector_of(groups.lengths.iter().map(|&len| len as i32))?;
        Ok(list!(
            first = positions_of(&groups.first_rows)?,
            lengths = lengths,
            order = order.unwrap_or_default()
        )
        .into())
    })
}

// Whether a list's elements are all vectors of one type, with no dimensions and the same levels.
#[extendr]
fn engine_is_uniform(pieces: Robj) -> bool {
    let mut pieces = Value::of(&pieces).items().peekable();
    let Some(&first) = pieces.peek() else { return false };
    let levels = first.attribute(c"levels");
    let kinds = [SEXPTYPE::INTSXP, SEXPTYPE::REALSXP, SEXPTYPE::STRSXP, SEXPTYPE::LGLSXP];
    kinds.contains(&first.kind())
        && pieces.all(|piece| {
            let is_factor =
                || levels.given().is_some() && piece.attribute(c"levels").is_identical(levels);
            let same_class = if first.has_class() { is_factor() } else { !piece.has_class() };
            piece.kind() == first.kind() && same_class && piece.attribute(c"dim").len() < 2
        })
}

// The non-zero entries of a square matrix in compressed-column form, or `NULL` if they are many.
#[extendr]
fn engine_compress(matrix: Robj) -> Robj {
    run(Value::null(), |_| {
        let matrix = Value::of(&matrix).matrix()?;
        let (mut starts, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
        for column in matrix.columns() {
            for (row, &value) in column.iter().enumerate().filter(|(_, value)| **value != 0.0) {
                rows.push(row as i32);
                values.push(value);
            }
            starts.push(rows.len() as i32);
            if rows.len() > matrix.len() / 8 {
                return Ok(Robj::default());
            }
        }
        Ok(list!(p = starts, i = rows, x = values).into())
    })
}

extendr_module! {
    mod data;
    fn engine_distinct;
    fn engine_summary;
    fn engine_group;
    fn engine_compress;
    fn engine_is_uniform;
}
