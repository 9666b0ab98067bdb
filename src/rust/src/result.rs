//! New R values that the engine fills in place.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

use extendr_api::prelude::{GetSexp, Robj};
use extendr_ffi::*;
use hmmkit_core::error::{Error, Result};
use hmmkit_core::memory::prefer_huge_pages;
use ndarray::{ArrayViewMut2, ShapeBuilder};

use crate::value::Value;

/// Catching an allocation failure costs microseconds, so only requests from this size up do.
const GUARDED_BYTES: f64 = (8 << 20) as f64;

// The lint takes R's opaque pointer type for a Rust struct.
#[allow(improper_ctypes)]
unsafe extern "C" {
    fn R_tryCatchError(
        body: extern "C" fn(*mut c_void) -> SEXP,
        body_data: *mut c_void,
        handler: extern "C" fn(SEXP, *mut c_void) -> SEXP,
        handler_data: *mut c_void,
    ) -> SEXP;
}

/// Runs `allocate`, which makes R objects of `bytes` in all and must own nothing that needs dropping.
pub fn allocating(bytes: f64, mut allocate: &dyn Fn() -> SEXP) -> Result<Robj> {
    extern "C" fn body(allocate: *mut c_void) -> SEXP {
        // SAFETY: this is the pointer to `allocate` that is passed below.
        unsafe { (*allocate.cast::<&dyn Fn() -> SEXP>())() }
    }
    extern "C" fn refuse(_: SEXP, _: *mut c_void) -> SEXP {
        // SAFETY: a constant of R's.
        unsafe { R_NilValue }
    }
    // SAFETY: R's own thread; an R error unwinds only through `body` and `allocate`.
    let object = unsafe {
        Robj::from_sexp(match bytes < GUARDED_BYTES {
            true => allocate(),
            false => {
                R_tryCatchError(body, (&raw mut allocate).cast(), refuse, std::ptr::null_mut())
            }
        })
    };
    if Value::of(&object).given().is_some() { Ok(object) } else { Err(Error::Memory { bytes }) }
}

/// The element type of an R vector.
pub trait Element: Copy + 'static {
    const KIND: SEXPTYPE;
}

impl Element for f64 {
    const KIND: SEXPTYPE = SEXPTYPE::REALSXP;
}

impl Element for i32 {
    const KIND: SEXPTYPE = SEXPTYPE::INTSXP;
}

/// # Safety
/// `vector` must be a vector of `T` that nothing else refers to, alive for `'a`.
pub unsafe fn cells_of<'a, T: Element>(vector: SEXP) -> &'a mut [T] {
    // SAFETY: as the caller promises.
    unsafe {
        let start: *mut T =
            if T::KIND == SEXPTYPE::REALSXP { REAL(vector).cast() } else { INTEGER(vector).cast() };
        match Rf_xlength(vector) as usize {
            0 => &mut [],
            len => std::slice::from_raw_parts_mut(start, len),
        }
    }
}

pub fn set_attribute(object: SEXP, name: &CStr, value: SEXP) {
    // SAFETY: R's own thread; R protects the arguments while it sets the attribute.
    unsafe { Rf_setAttrib(object, Rf_install(name.as_ptr()), value) };
}

/// Vectors or matrices whose contents are not yet set: one, or a list of them.
pub struct Blank<T> {
    object: Robj,
    element: PhantomData<T>,
}

impl<T: Element> Blank<T> {
    /// Matrices with these numbers of rows, or vectors if `columns` is `None`. Without `as_list`
    /// they are one, with all the rows. Each gets the `attributes`.
    pub fn new(
        rows: &[usize],
        columns: Option<usize>,
        as_list: bool,
        attributes: &[(&CStr, Value)],
    ) -> Result<Self> {
        let total: usize = rows.iter().sum();
        let bytes = total as f64 * columns.unwrap_or(1) as f64 * size_of::<T>() as f64;
        if total.max(columns.unwrap_or(1)) > i32::MAX as usize {
            return Err(Error::Memory { bytes });
        }
        // SAFETY: R's own thread, and each new object is protected while others are made.
        let one = |rows: usize| unsafe {
            let object = Rf_protect(match columns {
                Some(columns) => Rf_allocMatrix(T::KIND, rows as i32, columns as i32),
                None => Rf_allocVector(T::KIND, rows as R_xlen_t),
            });
            attributes.iter().for_each(|(name, value)| set_attribute(object, name, value.0));
            Rf_unprotect(1);
            object
        };
        // SAFETY: as above.
        let many = || unsafe {
            let list = Rf_protect(Rf_allocVector(SEXPTYPE::VECSXP, rows.len() as R_xlen_t));
            for (k, &rows) in rows.iter().enumerate() {
                SET_VECTOR_ELT(list, k as R_xlen_t, one(rows));
            }
            Rf_unprotect(1);
            list
        };
        let object = allocating(bytes, &|| if as_list { many() } else { one(total) })?;
        Ok(Self { object, element: PhantomData })
    }

    pub fn matrix(rows: usize, columns: usize) -> Result<Self> {
        Self::new(&[rows], Some(columns), false, &[])
    }

    pub fn vector(len: usize) -> Result<Self> {
        Self::new(&[len], None, false, &[])
    }

    pub fn pieces(&mut self) -> Vec<&mut [T]> {
        let value = Value::of(&self.object);
        let whole = (value.kind() == T::KIND).then_some(value);
        // SAFETY: each piece is a new vector of `T`, borrowed from `self` alone.
        let mut pieces: Vec<&mut [T]> =
            value.items().chain(whole).map(|v| unsafe { cells_of(v.0) }).collect();
        pieces.iter_mut().for_each(|piece| prefer_huge_pages(piece));
        pieces
    }

    pub fn cells(&mut self) -> &mut [T] {
        self.pieces().swap_remove(0)
    }

    pub fn view(&mut self) -> ArrayViewMut2<'_, T> {
        let shape = Value::of(&self.object).shape().expect("it was made a matrix");
        ArrayViewMut2::from_shape(shape.f(), self.cells()).expect("the shape is its own")
    }

    pub fn sexp(&self) -> SEXP {
        // SAFETY: `self` keeps it protected.
        unsafe { self.object.get() }
    }

    pub fn done(self) -> Robj {
        self.object
    }
}

pub fn vector_of<T: Element>(values: impl ExactSizeIterator<Item = T>) -> Result<Robj> {
    let mut vector = Blank::vector(values.len())?;
    vector.cells().iter_mut().zip(values).for_each(|(cell, value)| *cell = value);
    Ok(vector.done())
}

pub fn matrix_of<T: Element>(values: ndarray::ArrayView2<T>) -> Result<Robj> {
    let mut matrix = Blank::matrix(values.nrows(), values.ncols())?;
    matrix.view().assign(&values);
    Ok(matrix.done())
}

/// Counted from one.
pub fn positions_of(indices: &[usize]) -> Result<Robj> {
    vector_of(indices.iter().map(|&index| index as i32 + 1))
}
