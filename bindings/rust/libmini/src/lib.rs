//! Reads and writes Lance columnar files as Arrow record batches.
//!
//! [`write()`] and [`Writer`] make a file. [`File`] opens one, and its scans and takes are
//! [`RecordBatchReader`](arrow_array::RecordBatchReader)s. A [`Source`] or [`Sink`] of your own
//! stands in for a path, and a [`Context`] grants threads and bounds memory.
//!
//! ```
//! use std::sync::Arc;
//! use libmini::arrow_array::{Int64Array, RecordBatch};
//! use libmini::{File, FileOptions, ReadOptions, Writer, WriterOptions};
//!
//! let batch = RecordBatch::try_from_iter([("id", Arc::new(Int64Array::from(vec![4, 5, 6])) as _)])?;
//! let mut bytes = Vec::new();
//! let mut writer = Writer::new(&mut bytes, &batch.schema(), &WriterOptions::new())?;
//! writer.write(&batch)?;
//! writer.finish()?;
//!
//! let file = File::from_bytes(bytes, &FileOptions::new())?;
//! let row = file.take(&[2], &ReadOptions::new())?.next_batch()?;
//! assert_eq!(row, Some(batch.slice(2, 1)));
//! # Ok::<(), libmini::Error>(())
//! ```

#![warn(missing_docs, missing_debug_implementations)]

mod callback;
mod cancel;
mod context;
mod convert;
mod describe;
mod error;
mod file;
mod options;
mod predicate;
mod scan;
mod sink;
mod source;
mod stream;
mod value;
mod writer;

pub use arrow_array;
pub use arrow_schema;

pub use cancel::CancelToken;
pub use context::{Context, ContextBuilder, MemoryUsage, Task, cpu_count};
pub use describe::{ColumnInfo, Counters, FieldInfo, FileInfo, Layout, PageInfo};
pub use error::{Error, ErrorKind, Result};
pub use file::File;
pub use options::{Blobs, Compression, FileOptions, ReadOptions, Version, WriterOptions};
pub use predicate::{Column, Predicate};
pub use scan::Scan;
pub use sink::Sink;
pub use source::{ReadRequest, Source, SourceOptions};
pub use value::Value;
pub use writer::{ColumnStatistics, Summary, Writer, WriterInfo, write};

/// The version of the C library that is linked, such as "1.0.0".
pub fn version() -> String {
    // SAFETY: the version is a static string.
    unsafe { convert::string_from(libmini_sys::mini_version()) }
}

#[cfg(doctest)]
#[doc = include_str!("../../../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/rust.md")]
struct Manual;
