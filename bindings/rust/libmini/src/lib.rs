//! Reads and writes Lance files and datasets as Arrow record batches.
//!
//! [`write()`] and [`Writer`] make a file. [`File`] opens one, and its scans and takes are
//! [`RecordBatchReader`](arrow_array::RecordBatchReader)s. A [`Source`] or [`Sink`] of your own
//! stands in for a path, and a [`Context`] grants threads and bounds memory. A [`Filter`] picks rows.
//!
//! [`write_dataset`] and [`DatasetWriter`] make a dataset, and [`Dataset`] reads and changes one, in
//! a directory or in a [`Store`]. The feature `object_store` adds that crate's stores, scans as a
//! `Stream`, and async forms of the calls that block.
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

mod allocator;
mod async_source;
#[cfg(feature = "object_store")]
mod asynchronous;
mod callback;
mod cancel;
mod context;
mod convert;
mod dataset;
mod describe;
mod error;
mod executor;
mod file;
mod filter;
#[cfg(feature = "object_store")]
mod objects;
mod options;
mod predicate;
mod scan;
mod sink;
mod source;
mod statistics;
mod store;
mod stream;
mod unfinished;
mod value;
mod waking;
mod writer;

pub use arrow_array;
pub use arrow_schema;
#[cfg(feature = "object_store")]
pub use object_store;

pub use async_source::{AsyncSource, PendingRead};
#[cfg(feature = "object_store")]
pub use asynchronous::{AsyncDatasetWriter, ScanStream, unblock};
pub use cancel::CancelToken;
pub use context::{Context, ContextBuilder, MemoryUsage, cpu_count};
pub use dataset::*;
pub use describe::{ColumnInfo, Counters, FieldInfo, FileInfo, Layout, PageInfo};
pub use error::{Error, ErrorKind, Result};
pub use executor::Task;
pub use file::File;
pub use filter::{Expr, Filter, FilterOptions, Literal, col};
#[cfg(feature = "object_store")]
pub use objects::{ObjectFolder, ObjectSink, ObjectSource};
pub use options::{Blobs, Compression, FileOptions, ReadOptions, Version, WriterOptions};
pub use predicate::{Column, Predicate};
pub use scan::Scan;
pub use sink::Sink;
pub use source::{ReadRequest, Source, SourceOptions};
pub use statistics::ColumnStatistics;
pub use store::{Entries, Entry, NewObject, PendingOpen, Store, StoreOptions};
pub use value::Value;
pub use writer::{Summary, Writer, WriterInfo, write};

/// The version of the C library that is linked, such as "1.1.0".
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

#[cfg(all(doctest, feature = "object_store"))]
#[doc = include_str!("../../../../docs/rust-async.md")]
struct AsyncManual;
