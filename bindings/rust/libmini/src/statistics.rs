use libmini_sys as sys;

use crate::convert::string_from;
use crate::{ErrorKind, File, ReadOptions, Result, Value};

/// What a file or a dataset holds in one stored column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnStatistics {
    /// Its path, as [`ReadOptions::columns`](crate::ReadOptions::columns) takes it.
    pub path: String,
    /// The id of its field.
    pub field_id: i32,
    /// Its size in the file.
    pub bytes: u64,
    /// Its slots, null ones included. Inside a list they are not rows.
    pub values: u64,
    /// How many are null.
    pub nulls: u64,
    /// How many are NaN.
    pub nans: u64,
    /// A lower bound on the others; `None` without any, without an order, or without statistics.
    pub min: Option<Value>,
    /// An upper bound, likewise.
    pub max: Option<Value>,
    /// Whether both bounds are values of the column; long strings are cut short.
    pub exact: bool,
}

impl ColumnStatistics {
    /// The pointers in `raw` must be valid.
    pub(crate) unsafe fn from_raw(raw: &sys::mini_column_statistics) -> Self {
        // SAFETY: the caller vouches for them.
        let (path, min, max) = unsafe {
            (string_from(raw.path), Value::from_raw(&raw.min), Value::from_raw(&raw.max))
        };
        let sys::mini_column_statistics { field_id, bytes, values, nulls, nans, exact, .. } = *raw;
        Self { path, field_id, bytes, values, nulls, nans, min, max, exact: exact != 0 }
    }
}

impl File {
    /// The bounds and null count of a stored column, in one round trip at most. It is `None` if the
    /// file has no statistics for the column, as one from Lance has not. Of `options` it uses the
    /// context and the cancel token.
    pub fn statistics(
        &self,
        column: u32,
        options: &ReadOptions,
    ) -> Result<Option<ColumnStatistics>> {
        let mut raw = sys::mini_column_statistics::default();
        let outcome = options.with_raw(|options| {
            // SAFETY: the file is open, the options outlive the call, and `raw` has its size set.
            self.failures.check(|err| unsafe {
                sys::mini_file_statistics(self.raw, column, options, &mut raw, err)
            })
        });
        match outcome {
            // SAFETY: the open file keeps the pointers valid.
            Ok(()) => Ok(Some(unsafe { ColumnStatistics::from_raw(&raw) })),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }
}
