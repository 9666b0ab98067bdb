//! Read-only views of R values.
//!
//! Arguments are protected by R for the whole call, so views of them need no protection of their
//! own. That makes a list of ten thousand sequences as cheap to read as one.

use std::ffi::CStr;
use std::marker::PhantomData;

use extendr_api::prelude::{GetSexp, Robj};
use extendr_ffi::*;
use hmmkit_core::data::{Column, Split};
use hmmkit_core::error::{Error, Result};
use ndarray::{ArrayView2, ShapeBuilder};

#[derive(Clone, Copy)]
pub struct Value<'a>(pub SEXP, PhantomData<&'a Robj>);

const WRONG_TYPE: Error = Error::Invalid("a value has the wrong type");

// SAFETY, for each call into R below: the value is alive for 'a, its type has been checked where the
// function requires one, and this is R's own thread.
impl<'a> Value<'a> {
    pub fn of(object: &'a Robj) -> Self {
        Self(unsafe { object.get() }, PhantomData)
    }

    pub fn null() -> Self {
        Self(unsafe { R_NilValue }, PhantomData)
    }

    pub fn kind(self) -> SEXPTYPE {
        unsafe { TYPEOF(self.0) }
    }

    pub fn len(self) -> usize {
        unsafe { Rf_xlength(self.0) as usize }
    }

    /// `None` for `NULL`.
    pub fn given(self) -> Option<Self> {
        (self.kind() != SEXPTYPE::NILSXP).then_some(self)
    }

    pub fn attribute(self, name: &CStr) -> Self {
        Self(unsafe { Rf_getAttrib(self.0, Rf_install(name.as_ptr())) }, PhantomData)
    }

    pub fn has_class(self) -> bool {
        unsafe { Rf_isObject(self.0) != Rboolean::FALSE }
    }

    pub fn inherits(self, class: &CStr) -> bool {
        self.attribute(c"class").texts().any(|own| own.as_bytes() == class.to_bytes())
    }

    /// Whether it holds integers or doubles, in at most two dimensions.
    pub fn is_numbers(self) -> bool {
        [SEXPTYPE::INTSXP, SEXPTYPE::REALSXP].contains(&self.kind())
            && self.attribute(c"dim").len() <= 2
    }

    pub fn dimnames(self, side: usize) -> Option<Self> {
        self.attribute(c"dimnames").items().nth(side)?.given()
    }

    /// Whether it holds strings, none of them missing, empty or repeated.
    pub fn are_distinct_labels(self) -> bool {
        let Ok(mut addresses) = self.strings().map(<[usize]>::to_vec) else { return false };
        addresses.extend(unsafe { [R_NaString as usize, R_BlankString as usize] });
        addresses.sort_unstable();
        self.attribute(c"dim").given().is_none()
            && addresses.windows(2).all(|pair| pair[0] != pair[1])
    }

    pub fn is_identical(self, other: Self) -> bool {
        self.0 == other.0 || unsafe { R_compute_identical(self.0, other.0, 16) != Rboolean::FALSE }
    }

    /// Rows and columns, if it is a matrix.
    pub fn shape(self) -> Option<(usize, usize)> {
        match self.attribute(c"dim").integers() {
            Ok(&[rows, columns]) => Some((rows as usize, columns as usize)),
            _ => None,
        }
    }

    /// `T` must be the element type of each of `kinds`.
    fn slice<T>(self, kinds: &[SEXPTYPE]) -> Result<&'a [T]> {
        match self.len() {
            _ if !kinds.contains(&self.kind()) => Err(WRONG_TYPE),
            0 => Ok(&[]),
            len => Ok(unsafe { std::slice::from_raw_parts(DATAPTR_RO(self.0).cast(), len) }),
        }
    }

    pub fn reals(self) -> Result<&'a [f64]> {
        self.slice(&[SEXPTYPE::REALSXP])
    }

    pub fn integers(self) -> Result<&'a [i32]> {
        self.slice(&[SEXPTYPE::INTSXP, SEXPTYPE::LGLSXP])
    }

    /// The addresses of a character vector's interned strings.
    pub fn strings(self) -> Result<&'a [usize]> {
        self.slice(&[SEXPTYPE::STRSXP])
    }

    pub fn matrix(self) -> Result<ArrayView2<'a, f64>> {
        ArrayView2::from_shape(self.shape().ok_or(WRONG_TYPE)?.f(), self.reals()?)
            .map_err(|_| WRONG_TYPE)
    }

    /// The elements of a list, and none of anything else.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        let len = if self.kind() == SEXPTYPE::VECSXP { self.len() } else { 0 };
        (0..len).map(move |k| Self(unsafe { VECTOR_ELT(self.0, k as R_xlen_t) }, PhantomData))
    }

    fn string(self, index: usize) -> &'a [u8] {
        match self.strings().ok().and_then(|strings| strings.get(index)) {
            Some(&address) => unsafe { CStr::from_ptr(R_CHAR(address as SEXP)).to_bytes() },
            None => &[],
        }
    }

    /// Its strings, with nothing in place of any that is not UTF-8.
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        let len = self.strings().map_or(0, <[usize]>::len);
        (0..len).map(move |k| std::str::from_utf8(self.string(k)).unwrap_or_default())
    }

    /// Its one string, or nothing.
    pub fn text(self) -> &'a str {
        self.texts().next().filter(|_| self.len() == 1).unwrap_or_default()
    }

    /// A list's element by name, or `NULL`.
    pub fn field(self, name: &str) -> Self {
        let names = self.attribute(c"names");
        let found = self.items().enumerate().find(|(k, _)| names.string(*k) == name.as_bytes());
        found.map_or(Self::null(), |(_, item)| item)
    }

    pub fn number(self) -> Result<f64> {
        match (self.reals(), self.integers()) {
            (Ok(&[number]), _) => Ok(number),
            (_, Ok(&[number])) => Ok(f64::from(number)),
            _ => Err(WRONG_TYPE),
        }
    }

    pub fn count(self) -> Result<usize> {
        self.number().map(|number| number as usize)
    }

    pub fn flag(self) -> Option<bool> {
        match self.slice::<i32>(&[SEXPTYPE::LGLSXP]) {
            Ok(&[flag @ (0 | 1)]) => Some(flag == 1),
            _ => None,
        }
    }

    pub fn is_true(self) -> bool {
        self.number() == Ok(1.0)
    }

    /// Positions that R counts from one, counted from zero.
    pub fn indices(self) -> Result<Vec<usize>> {
        Ok(self.integers()?.iter().map(|&position| (position as usize).wrapping_sub(1)).collect())
    }

    /// The variables in a vector or matrix, or in a list of them with one for each sequence.
    pub fn columns(self) -> Result<Vec<Column<'a>>> {
        fn split<'a, T>(
            pieces: &[Value<'a>],
            read: fn(Value<'a>) -> Result<&'a [T]>,
            column: usize,
            of: usize,
        ) -> Result<Split<'a, T>> {
            let part =
                |&piece| read(piece).map(|all| &all[all.len() / of * column..][..all.len() / of]);
            Ok(Split::new(pieces.iter().map(part).collect::<Result<Vec<_>>>()?))
        }
        let pieces: Vec<Self> =
            if self.kind() == SEXPTYPE::VECSXP { self.items().collect() } else { vec![self] };
        let first = pieces.first().ok_or(WRONG_TYPE)?;
        let width = first.shape().map_or(1, |(_, columns)| columns);
        let column = |k| match first.kind() {
            SEXPTYPE::REALSXP => split(&pieces, Self::reals, k, width).map(Column::Real),
            SEXPTYPE::STRSXP => split(&pieces, Self::strings, k, width).map(Column::Text),
            _ => split(&pieces, Self::integers, k, width).map(Column::Integer),
        };
        (0..width).map(column).collect()
    }

    pub fn column(self) -> Result<Column<'a>> {
        self.columns()?.pop().ok_or(WRONG_TYPE)
    }
}
