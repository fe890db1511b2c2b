use std::ffi::CString;

use libmini_sys as sys;

use crate::convert::{c_pointer, c_string};
use crate::{Result, Value};

/// The field that a [`Predicate`] tests. A string converts to one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Column {
    /// A top-level name, or a path such as `point.x`.
    Name(String),
    /// A field's id.
    FieldId(i32),
}

impl From<&str> for Column {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<String> for Column {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

/// A test of one column, for [`File::prune`](crate::File::prune).
#[derive(Clone, Debug, PartialEq)]
pub struct Predicate {
    column: Column,
    op: i32,
    values: Vec<Value>,
}

macro_rules! comparisons {
    ($($name:ident, $symbol:literal, $op:ident;)*) => {$(
        #[doc = concat!("`column ", $symbol, " value`")]
        pub fn $name(column: impl Into<Column>, value: impl Into<Value>) -> Self {
            Self { column: column.into(), op: sys::$op, values: vec![value.into()] }
        }
    )*};
}

impl Predicate {
    comparisons! {
        equal, "=", MINI_EQUAL;
        not_equal, "<>", MINI_NOT_EQUAL;
        less, "<", MINI_LESS;
        less_equal, "<=", MINI_LESS_EQUAL;
        greater, ">", MINI_GREATER;
        greater_equal, ">=", MINI_GREATER_EQUAL;
    }

    /// `column IN (values)`
    pub fn is_in(
        column: impl Into<Column>,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        let values = values.into_iter().map(Into::into).collect();
        Self { column: column.into(), op: sys::MINI_IN, values }
    }

    /// `column IS NULL`. A field is null wherever a struct around it is.
    pub fn is_null(column: impl Into<Column>) -> Self {
        Self { column: column.into(), op: sys::MINI_IS_NULL, values: Vec::new() }
    }

    /// `column IS NOT NULL`
    pub fn is_not_null(column: impl Into<Column>) -> Self {
        Self { column: column.into(), op: sys::MINI_IS_NOT_NULL, values: Vec::new() }
    }
}

/// What the C form of a predicate points to.
pub(crate) struct Lowered<'a> {
    of: &'a Predicate,
    name: Option<CString>,
    field_id: i32,
    values: Vec<sys::mini_value>,
}

impl<'a> Lowered<'a> {
    pub(crate) fn new(of: &'a Predicate) -> Result<Self> {
        let (name, field_id) = match &of.column {
            Column::Name(name) => (Some(c_string(name)?), 0),
            Column::FieldId(id) => (None, *id),
        };
        Ok(Self { of, name, field_id, values: of.values.iter().map(Value::raw).collect() })
    }

    /// Valid while `self` lives.
    pub(crate) fn raw(&self) -> sys::mini_predicate {
        sys::mini_predicate {
            column: c_pointer(self.name.as_ref()),
            field_id: self.field_id,
            op: self.of.op,
            values: self.values.as_ptr(),
            value_count: self.values.len(),
        }
    }
}
