//! Exact filters, from text or from expressions.

mod expr;
mod literal;

use std::str::FromStr;
use std::{fmt, ptr};

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_schema::Schema;
use libmini_sys as sys;

pub use expr::{Expr, col};
pub use literal::Literal;

use crate::convert::{c_string, flag, setters};
use crate::error::check;
use crate::options::common_methods;
use crate::{Context, Error, Result};

/// A condition that gives exactly the rows for which it is true. `docs/filters.md` has its language
/// and rules.
///
/// It belongs to no schema: names and types are checked wherever it is used. Clones are the same
/// filter. It displays as text that parses to the same meaning.
pub struct Filter(*mut sys::mini_filter);

// SAFETY: a filter is immutable and reference-counted, and may be used from many threads at once.
unsafe impl Send for Filter {}
// SAFETY: as above.
unsafe impl Sync for Filter {}

/// How a [`Filter`] is made.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct FilterOptions {
    context: Option<Context>,
    unordered_nan: bool,
    strict_quotes: bool,
}

impl FilterOptions {
    common_methods!();
    setters! {
        /// NaN is unordered, as in IEEE 754. By default it equals NaN, and is the greatest number.
        unordered_nan: bool;
        /// Text in double quotes is an error where it would be read as a string.
        strict_quotes: bool;
    }

    fn raw(&self) -> (*mut sys::mini_context, u32) {
        let flags = flag(self.unordered_nan, sys::MINI_FILTER_UNORDERED_NAN)
            | flag(self.strict_quotes, sys::MINI_FILTER_STRICT_QUOTES);
        (Context::raw(self.context.as_ref()), flags)
    }
}

impl Filter {
    /// Parses text such as `delay > 120 AND origin = 'SFO'`. An error gives its position and cause.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, &FilterOptions::new())
    }

    /// The same with options.
    pub fn parse_with(text: &str, options: &FilterOptions) -> Result<Self> {
        let (text, (context, flags)) = (c_string(text)?, options.raw());
        let mut raw = ptr::null_mut();
        // SAFETY: the arguments outlive the call.
        check(|err| unsafe {
            sys::mini_filter_parse(context, text.as_ptr(), flags, &mut raw, err)
        })?;
        Ok(Self(raw))
    }

    /// Makes a filter of an expression, such as `col("delay").greater(120)`.
    pub fn new(condition: Expr) -> Result<Self> {
        Self::new_with(condition, &FilterOptions::new())
    }

    /// The same with options.
    pub fn new_with(condition: Expr, options: &FilterOptions) -> Result<Self> {
        let (context, flags) = options.raw();
        let (mut builder, mut raw) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the builder is ours, and is ended once: by being discarded, or finished.
        unsafe {
            check(|err| sys::mini_filter_builder_create(context, flags, &mut builder, err))?;
            let built = condition.build(builder);
            let root = built.inspect_err(|_| sys::mini_filter_builder_discard(builder))?;
            check(|err| sys::mini_filter_builder_finish(builder, root, &mut raw, err))?;
        }
        Ok(Self(raw))
    }

    /// Tells, without reading, whether the filter can be applied to rows of `schema`. If so, it gives
    /// the indices of the fields that it reads; if not, the error that a scan would give.
    pub fn check(&self, schema: &Schema) -> Result<Vec<usize>> {
        let exported = FFI_ArrowSchema::try_from(schema)?;
        let exported = ptr::from_ref(&exported).cast();
        // SAFETY: the arguments outlive the call, and `used` has a byte for each field.
        used_fields(schema.fields().len(), |used, err| unsafe {
            sys::mini_filter_check(self.0, exported, used, err)
        })
    }

    /// Valid while `self` lives.
    pub(crate) fn raw(&self) -> *const sys::mini_filter {
        self.0
    }
}

/// The indices of the bytes that `call` sets, among `most` that start as 0.
pub(crate) fn used_fields(
    most: usize,
    call: impl FnOnce(*mut u8, *mut sys::mini_error) -> sys::mini_status,
) -> Result<Vec<usize>> {
    let mut used = vec![0_u8; most];
    check(|err| call(used.as_mut_ptr(), err))?;
    Ok((0..most).filter(|&field| used[field] != 0).collect())
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl TryFrom<Expr> for Filter {
    type Error = Error;

    fn try_from(condition: Expr) -> Result<Self> {
        Self::new(condition)
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the filter is alive, and each call writes at most the size that it is told.
        let text = unsafe {
            let mut text = vec![0_u8; sys::mini_filter_print(self.0, ptr::null_mut(), 0) + 1];
            sys::mini_filter_print(self.0, text.as_mut_ptr().cast(), text.len());
            text
        };
        formatter.pad(&String::from_utf8_lossy(&text[..text.len() - 1]))
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Filter").field(&self.to_string()).finish()
    }
}

impl Clone for Filter {
    fn clone(&self) -> Self {
        // SAFETY: the filter is alive.
        Self(unsafe { sys::mini_filter_retain(self.0) })
    }
}

impl Drop for Filter {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` holds.
        unsafe { sys::mini_filter_release(self.0) }
    }
}
