use arrow_schema::TimeUnit;
use libmini_sys as sys;

use crate::Value;

/// A value in an [`Expr`](crate::Expr). Numbers, booleans, strings, bytes and `Option`s of them
/// convert to one. A string is parsed where it meets a date, time or UUID.
#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    kind: i32,
    scale: i32,
    /// Holds the bits, which `kind` and `scale` give their meaning.
    value: Value,
}

impl Literal {
    /// `NULL`.
    pub const NULL: Self = Self::of(sys::MINI_VALUE_NONE, Value::Int(0));

    const fn of(kind: i32, value: Value) -> Self {
        Self { kind, scale: 0, value }
    }

    fn seconds(kind: i32, count: i64, unit: TimeUnit) -> Self {
        let scale = match unit {
            TimeUnit::Second => 0,
            TimeUnit::Millisecond => 3,
            TimeUnit::Microsecond => 6,
            TimeUnit::Nanosecond => 9,
        };
        Self { kind, scale, value: Value::Int(count) }
    }

    /// `unscaled` divided by 10 to the power of `scale`.
    pub fn decimal(unscaled: i128, scale: i32) -> Self {
        Self { kind: sys::MINI_VALUE_DECIMAL, scale, value: Value::decimal(unscaled, scale) }
    }

    /// A date, as days since 1970-01-01.
    pub fn date(days: i32) -> Self {
        Self::of(sys::MINI_VALUE_DATE, days.into())
    }

    /// A time since 1970-01-01 00:00 on a clock without a zone. `unit` need not be the column's.
    pub fn timestamp(count: i64, unit: TimeUnit) -> Self {
        Self::seconds(sys::MINI_VALUE_TIMESTAMP, count, unit)
    }

    /// A time since 1970-01-01 00:00 UTC, for a column that has a zone.
    pub fn instant(count: i64, unit: TimeUnit) -> Self {
        Self::seconds(sys::MINI_VALUE_INSTANT, count, unit)
    }

    /// A time since midnight.
    pub fn time(count: i64, unit: TimeUnit) -> Self {
        Self::seconds(sys::MINI_VALUE_TIME, count, unit)
    }

    /// A duration.
    pub fn duration(count: i64, unit: TimeUnit) -> Self {
        Self::seconds(sys::MINI_VALUE_DURATION, count, unit)
    }

    /// Valid while `self` lives.
    pub(super) fn raw(&self) -> sys::mini_value {
        sys::mini_value { kind: self.kind, scale: self.scale, ..self.value.raw() }
    }
}

macro_rules! literal_from {
    ($kind:ident: $($from:ty),*) => {$(
        impl From<$from> for Literal {
            fn from(value: $from) -> Self {
                Self::of(sys::$kind, value.into())
            }
        }
    )*};
}
literal_from!(MINI_VALUE_BOOL: bool);
literal_from!(MINI_VALUE_INT: i8, i16, i32, i64);
literal_from!(MINI_VALUE_UINT: u8, u16, u32, u64);
literal_from!(MINI_VALUE_DOUBLE: f32, f64);
literal_from!(MINI_VALUE_STRING: &str, String);
literal_from!(MINI_VALUE_BYTES: &[u8], Vec<u8>);

impl From<&String> for Literal {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl<T: Into<Literal>> From<Option<T>> for Literal {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}
