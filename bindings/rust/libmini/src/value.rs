use libmini_sys as sys;

use crate::convert::{c_bytes, slice_from};

/// A value in a [`Predicate`](crate::Predicate), or a bound of a column. Numbers of any kind may be
/// compared with a numeric column of any type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Also a boolean (0 or 1), or a date, time or duration in the column's own unit.
    Int(i64),
    /// An unsigned integer.
    UInt(u64),
    /// A floating-point number.
    Float(f64),
    /// A string or binary value.
    Bytes(Vec<u8>),
    /// `unscaled` divided by 10 to the power of `scale`.
    Decimal {
        /// 1 to 32 bytes of little-endian two's complement.
        unscaled: Vec<u8>,
        /// The number of decimal places.
        scale: i32,
    },
}

impl Value {
    /// `unscaled` divided by 10 to the power of `scale`.
    pub fn decimal(unscaled: i128, scale: i32) -> Self {
        Self::Decimal { unscaled: unscaled.to_le_bytes().into(), scale }
    }

    /// Valid while `self` lives.
    pub(crate) fn raw(&self) -> sys::mini_value {
        let of = |kind| sys::mini_value { kind, ..Default::default() };
        let with_bytes =
            |kind, bytes: &[u8]| sys::mini_value { as_bytes: c_bytes(bytes), ..of(kind) };
        match *self {
            Self::Int(as_int) => sys::mini_value { as_int, ..of(sys::MINI_VALUE_INT) },
            Self::UInt(as_uint) => sys::mini_value { as_uint, ..of(sys::MINI_VALUE_UINT) },
            Self::Float(as_double) => sys::mini_value { as_double, ..of(sys::MINI_VALUE_DOUBLE) },
            Self::Bytes(ref bytes) => with_bytes(sys::MINI_VALUE_BYTES, bytes),
            Self::Decimal { ref unscaled, scale } => {
                sys::mini_value { scale, ..with_bytes(sys::MINI_VALUE_DECIMAL, unscaled) }
            }
        }
    }

    /// The bytes that `raw` points to, if its kind has any, must be valid.
    pub(crate) unsafe fn from_raw(raw: &sys::mini_value) -> Option<Self> {
        // SAFETY: the caller vouches for them.
        let bytes = || unsafe { slice_from(raw.as_bytes.data, raw.as_bytes.size) }.to_vec();
        match raw.kind {
            sys::MINI_VALUE_INT => Some(Self::Int(raw.as_int)),
            sys::MINI_VALUE_UINT => Some(Self::UInt(raw.as_uint)),
            sys::MINI_VALUE_DOUBLE => Some(Self::Float(raw.as_double)),
            sys::MINI_VALUE_BYTES => Some(Self::Bytes(bytes())),
            sys::MINI_VALUE_DECIMAL => Some(Self::Decimal { unscaled: bytes(), scale: raw.scale }),
            _ => None,
        }
    }
}

macro_rules! value_from {
    ($variant:ident: $($kind:ty),*) => {$(
        impl From<$kind> for Value {
            fn from(value: $kind) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(Int: bool, i8, i16, i32, i64);
value_from!(UInt: u8, u16, u32, u64);
value_from!(Float: f32, f64);
value_from!(Bytes: &str, String, &[u8], Vec<u8>);
