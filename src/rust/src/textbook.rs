//! The textbook's tables, built whole, since on eight steps any R code would cost more than they do.
//!
//! Only tidy input is taken here. For anything else the answer is `NULL`, and R tidies or explains.

use std::ffi::CStr;

use extendr_api::prelude::*;
use extendr_ffi::*;
use hmmkit_core::chain::{InitialLaw, TransitionLaw};
use hmmkit_core::control::Control;
use hmmkit_core::data::{Codes, Column, Span, Split};
use hmmkit_core::emission::Categorical;
use hmmkit_core::error::{Error, Result};
use hmmkit_core::inference::{Recursion, back_pointers, trellis};
use hmmkit_core::model::Structure;
use ndarray::ArrayView2;

use crate::call::run;
use crate::result::{Blank, allocating, cells_of, set_attribute};
use crate::value::Value;

/// Each observation's symbol, counted from one.
fn positions(
    observed: Value,
    symbols: Option<Value>,
    count: usize,
    are_positions: bool,
) -> Option<Vec<i32>> {
    if are_positions {
        return observed.integers().ok().map(<[i32]>::to_vec);
    }
    let position = |x: f64| (x.fract() == 0.0 && x >= 1.0 && x <= count as f64).then_some(x as i32);
    match (observed.kind(), symbols) {
        _ if observed.has_class() || observed.attribute(c"dim").given().is_some() => None,
        (SEXPTYPE::STRSXP, Some(symbols)) if symbols.are_distinct_labels() => {
            let symbols = symbols.strings().ok()?;
            let find = |label| Some(symbols.iter().position(|symbol| symbol == label)? as i32 + 1);
            observed.strings().ok()?.iter().map(find).collect()
        }
        (SEXPTYPE::REALSXP, None) => observed.reals().ok()?.iter().copied().map(position).collect(),
        (SEXPTYPE::INTSXP, None) => {
            observed.integers().ok()?.iter().map(|&x| position(x.into())).collect()
        }
        _ => None,
    }
}

/// No names for the rows, and for the columns the states' names or else their numbers.
fn state_dimnames(named: Option<Value>, n: usize) -> Result<Robj> {
    let numbers: Vec<String> = (1..=n).filter(|_| named.is_none()).map(|i| i.to_string()).collect();
    // SAFETY: R's own thread; the list is protected, and protects what is put in it.
    allocating(0.0, &|| unsafe {
        let list = Rf_protect(Rf_allocVector(SEXPTYPE::VECSXP, 2));
        let states =
            named.map_or_else(|| Rf_allocVector(SEXPTYPE::STRSXP, n as R_xlen_t), |names| names.0);
        SET_VECTOR_ELT(list, 1, states);
        for (i, number) in numbers.iter().enumerate() {
            let text =
                Rf_mkCharLenCE(number.as_ptr().cast(), number.len() as i32, cetype_t::CE_NATIVE);
            SET_STRING_ELT(states, i as R_xlen_t, text);
        }
        Rf_unprotect(1);
        list
    })
}

/// A list with a named vector for each row of `logs`, holding its exponential.
fn unlogged_rows(logs: ArrayView2<f64>, states: Value) -> Result<Robj> {
    const VECTOR_OVERHEAD: usize = 14;
    // SAFETY: R's own thread; the list protects each new vector, and nothing else refers to them.
    allocating((logs.nrows() * (logs.ncols() + VECTOR_OVERHEAD) * 8) as f64, &|| unsafe {
        let list = Rf_protect(Rf_allocVector(SEXPTYPE::VECSXP, logs.nrows() as R_xlen_t));
        for (t, row) in logs.rows().into_iter().enumerate() {
            let vector = SET_VECTOR_ELT(
                list,
                t as R_xlen_t,
                Rf_allocVector(SEXPTYPE::REALSXP, row.len() as R_xlen_t),
            );
            cells_of::<f64>(vector).iter_mut().zip(row).for_each(|(cell, log)| *cell = log.exp());
            set_attribute(vector, c"names", states.0);
        }
        Rf_unprotect(1);
        list
    })
}

/// A copy of the list `template` with its first elements replaced, and the observations attached.
fn filled_in(
    template: Value,
    tables: &[SEXP],
    numbers: &[f64],
    attribute: (&CStr, Value),
) -> Result<Robj> {
    // SAFETY: R's own thread; the template has an element for each value, and the copy is protected.
    allocating(0.0, &|| unsafe {
        let list = Rf_protect(Rf_duplicate(template.0));
        for (k, &table) in tables.iter().enumerate() {
            SET_VECTOR_ELT(list, k as R_xlen_t, table);
        }
        for (k, &number) in (tables.len()..).zip(numbers) {
            SET_VECTOR_ELT(list, k as R_xlen_t, Rf_allocVector(SEXPTYPE::REALSXP, 1));
            cells_of(VECTOR_ELT(list, k as R_xlen_t))[0] = number;
        }
        set_attribute(list, attribute.0, attribute.1.0);
        Rf_unprotect(1);
        list
    })
}

fn tables(
    [a, b, pi, observed, template, labels]: [Value; 6],
    control: Control,
) -> Option<Result<Robj>> {
    let ((n, symbols), is_tidied) = (b.shape()?, labels.given().is_some());
    let mut names = [a.dimnames(0), a.dimnames(1), b.dimnames(0), pi.attribute(c"names").given()]
        .into_iter()
        .flatten();
    let named = names.next();
    let alike = named.is_none_or(|first| {
        first.are_distinct_labels() && names.all(|other| other.is_identical(first))
    });
    let positions = positions(observed, b.dimnames(1), symbols, is_tidied)?;
    if !alike || a.shape()? != (n, n) || pi.len() != n || n * symbols == 0 || positions.is_empty() {
        return None;
    }
    let codes = Codes::counting(Column::Integer(Split::new([&positions[..]])), 1, symbols);
    let structure = Structure {
        n_states: n,
        sequences: Span::from_lengths([positions.len()]),
        weights: None,
        initial: InitialLaw::Given,
        transition: TransitionLaw::Dense,
        emissions: vec![Box::new(Categorical { n_states: n, codes })],
    };
    if let Err(error) = structure.require_memory(5) {
        return Some(Err(error));
    }
    let parameters = [pi.reals().ok()?, a.reals().ok()?, b.reals().ok()?].concat();
    let hmm = structure.bind(&parameters, control).ok()?;
    let build = || {
        let both = state_dimnames(named, n)?;
        let states = Value::of(&both).items().nth(1).ok_or(Error::Invalid("states"))?;
        let (shape, attributes) = ([positions.len()], [(c"dimnames", Value::of(&both))]);
        let mut logs = Blank::<f64>::new(&shape, Some(n), false, &attributes)?;
        let recursion = match template.attribute(c"names").texts().next().unwrap_or_default() {
            "alpha" => Recursion::Alpha,
            "beta" => Recursion::Beta,
            _ => Recursion::Delta,
        };
        let log = trellis(&hmm, recursion, logs.view(), control)?;
        let shown = (c"observed", if is_tidied { labels } else { observed });
        if template.len() != 4 {
            return Err(Error::Invalid("template"));
        }
        let companion = if recursion == Recursion::Delta {
            let mut psi = Blank::new(&shape, Some(n), false, &attributes)?;
            back_pointers(&hmm, logs.view().view(), psi.view());
            psi.done()
        } else {
            unlogged_rows(logs.view().view(), states)?
        };
        filled_in(template, &[Value::of(&companion).0, logs.sexp()], &[log.exp(), log], shown)
    };
    Some(build())
}

// One list of A, B, pi, the observations, a template and labels, since extendr protects each
// argument at some cost. The template is the result's list, whose first name picks the recursion.
// With labels, the input has been tidied and the observations are positions.
#[extendr]
fn engine_textbook(arguments: Robj) -> Robj {
    let (arguments, nothing) = (Value::of(&arguments), Value::of(&arguments).field("threads"));
    let mut items = arguments.items();
    let values = std::array::from_fn(|_| items.next().unwrap_or(nothing));
    run(nothing, |control| tables(values, control).unwrap_or_else(|| Ok(Robj::default())))
}

extendr_module! {
    mod textbook;
    fn engine_textbook;
}
