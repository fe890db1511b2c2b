//! The builders of options, and their forms in C.

use std::ffi::CString;
use std::{fmt, ptr};

use libmini_sys as sys;

use crate::convert::{CStrings, c_string, flag, setters};
use crate::{CancelToken, Context, Filter, Result};

/// A version of the Lance file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub(crate) u32);

impl Version {
    /// Can be read, but not written.
    pub const V2_0: Self = Self(sys::MINI_FORMAT_2_0);
    /// For the sake of older readers.
    pub const V2_1: Self = Self(sys::MINI_FORMAT_2_1);
    /// What is written by default.
    pub const V2_2: Self = Self(sys::MINI_FORMAT_2_2);
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0 / 100, self.0 % 100)
    }
}

/// How a writer compresses values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u32)]
pub enum Compression {
    /// Light codecs, and general compression only where it clearly pays.
    #[default]
    Auto = sys::MINI_COMPRESSION_AUTO,
    /// No compression.
    None = sys::MINI_COMPRESSION_NONE,
    /// LZ4.
    Lz4 = sys::MINI_COMPRESSION_LZ4,
    /// Zstandard, at [`WriterOptions::compression_level`].
    Zstd = sys::MINI_COMPRESSION_ZSTD,
    /// FSST, for strings.
    Fsst = sys::MINI_COMPRESSION_FSST,
}

/// The form in which blob columns are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u32)]
pub enum Blobs {
    /// As the file's schema has them.
    #[default]
    AsStored = sys::MINI_BLOBS_AS_STORED,
    /// As `LargeBinary`. A value that lies outside the file is an error, and is never fetched.
    AsBytes = sys::MINI_BLOBS_AS_BYTES,
    /// As structs with a position and a size. No value is fetched.
    AsDescriptors = sys::MINI_BLOBS_AS_DESCRIPTORS,
}

/// Declares what every builder here has.
macro_rules! common_methods {
    () => {
        /// The defaults.
        pub fn new() -> Self {
            Self::default()
        }

        /// The memory and threads to use. A read or change that names none uses that of its file or
        /// dataset.
        pub fn context(mut self, context: &Context) -> Self {
            self.context = Some(context.clone());
            self
        }
    };
}
pub(crate) use common_methods;

macro_rules! cancel_method {
    () => {
        /// Lets `token` stop the work.
        pub fn cancel(mut self, token: &CancelToken) -> Self {
            self.cancel = Some(token.clone());
            self
        }
    };
}
pub(crate) use cancel_method;

/// How to open a [`File`](crate::File). For numbers, 0 means the default. A file that is past one
/// of the limits gives [`ErrorKind::Limit`](crate::ErrorKind::Limit).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct FileOptions {
    context: Option<Context>,
    checksums: Option<bool>,
    cache_bytes: u64,
    max_metadata_bytes: u64,
    max_decoded_bytes: u64,
    max_columns: u32,
    max_schema_depth: u32,
    max_message_depth: u32,
}

impl FileOptions {
    common_methods!();
    setters! {
        /// Whether scans and takes check checksums; `verify` always does. Default: yes.
        checksums: bool;
        /// Room for the opened pages and statistics kept between reads. Default: 64 MiB.
        cache_bytes: u64;
        /// Limits the metadata. Default: 1 GiB.
        max_metadata_bytes: u64;
        /// Limits one row, chunk or dictionary. Default: 1 GiB, or 16 times the file if more.
        max_decoded_bytes: u64;
        /// Limits the columns. Default: 1,000,000.
        max_columns: u32;
        /// Limits the nesting of fields. Default: 64; at most 128.
        max_schema_depth: u32;
        /// Limits the nesting of protobuf messages. Default: 64; at most 256.
        max_message_depth: u32;
    }

    /// Valid while `self` lives.
    pub(crate) fn raw(&self) -> sys::mini_file_options {
        let mut raw = sys::mini_file_options::default();
        raw.context = Context::raw(self.context.as_ref());
        raw.cache_bytes = self.cache_bytes;
        raw.max_metadata_bytes = self.max_metadata_bytes;
        raw.max_decoded_bytes = self.max_decoded_bytes;
        raw.max_columns = self.max_columns;
        raw.max_schema_depth = self.max_schema_depth;
        raw.max_message_depth = self.max_message_depth;
        raw.flags = flag(self.checksums == Some(false), sys::MINI_FILE_NO_CHECKSUMS);
        raw
    }
}

#[derive(Clone, Debug, Default)]
enum Projection {
    #[default]
    All,
    Names(Vec<String>),
    FieldIds(Vec<i32>),
}

impl Projection {
    /// The argument of `call` is valid during that call.
    fn with_raw<T>(&self, call: impl FnOnce(*const sys::mini_columns) -> Result<T>) -> Result<T> {
        let none = sys::mini_columns::default();
        match self {
            Self::All => call(ptr::null()),
            Self::FieldIds(ids) => {
                call(&sys::mini_columns { field_ids: ids.as_ptr(), count: ids.len(), ..none })
            }
            Self::Names(names) => {
                let names = CStrings::new(names)?;
                let pointers = names.pointers();
                call(&sys::mini_columns { names: pointers.as_ptr(), count: pointers.len(), ..none })
            }
        }
    }
}

/// What a scan or take reads, and in what batches. For numbers, 0 means the default.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    context: Option<Context>,
    pub(crate) cancel: Option<CancelToken>,
    projection: Projection,
    batch_rows: u64,
    batch_bytes: u64,
    read_ahead_bytes: u64,
    blobs: Blobs,
    dictionaries: bool,
    field_id_metadata: bool,
    views: bool,
    stored_types: bool,
    json_text: bool,
    with_row_id: bool,
    with_row_address: bool,
    filter: Option<Filter>,
    offset: u64,
    limit: Option<u64>,
}

impl ReadOptions {
    common_methods!();
    setters! {
        /// The most rows in a batch. Default: 65,536 for a scan, all for a take.
        batch_rows: u64;
        /// The most bytes in a batch of more than one row. Default: by the number of columns.
        batch_bytes: u64;
        /// About the most to fetch at once from a source that is not local. Default: 64 MiB for a
        /// scan, all for a take.
        read_ahead_bytes: u64;
        /// The form of blob columns.
        blobs: Blobs;
        /// Give strings and binary that lie mostly in dictionary pages as Arrow dictionaries.
        dictionaries: bool;
        /// Put each field's id in its metadata, as `lance:field_id`, which a writer takes up again.
        field_id_metadata: bool;
        /// Give strings and binary as `Utf8View` and `BinaryView`.
        views: bool;
        /// Give a type that Lance lacks, such as an interval, as the type that it is stored as, and
        /// JSON as JSONB.
        stored_types: bool;
        /// Give a file's JSON columns as text. A dataset's are text by default.
        json_text: bool;
        /// Of a dataset, add the column `_rowid`.
        with_row_id: bool;
        /// Of a dataset, add the column `_rowaddr`.
        with_row_address: bool;
        /// The number of rows to pass over, after the filter.
        offset: u64;
        /// The most rows to give, after the offset; here 0 means none. Default: all.
        limit: u64;
    }

    /// Gives only the rows for which `filter` is true. A take refuses it.
    pub fn filter(mut self, filter: &Filter) -> Self {
        self.filter = Some(filter.clone());
        self
    }

    /// Reads only these top-level names or paths, such as `point.x`, in this order. Backticks quote
    /// a part that holds a dot. With no names, batches have rows but no columns.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().to_owned());
        self.projection = Projection::Names(names.collect());
        self
    }

    /// Reads only the fields with these ids. It replaces [`columns`](Self::columns).
    pub fn field_ids(mut self, ids: impl IntoIterator<Item = i32>) -> Self {
        self.projection = Projection::FieldIds(ids.into_iter().collect());
        self
    }

    cancel_method!();

    /// The argument of `call` is valid during that call.
    pub(crate) fn with_raw<T>(
        &self,
        call: impl FnOnce(&sys::mini_read_options) -> Result<T>,
    ) -> Result<T> {
        self.projection.with_raw(|columns| {
            let mut raw = sys::mini_read_options::default();
            raw.context = Context::raw(self.context.as_ref());
            raw.columns = columns;
            raw.cancel = CancelToken::raw(self.cancel.as_ref());
            raw.batch_rows = self.batch_rows;
            raw.batch_bytes = self.batch_bytes;
            raw.read_ahead_bytes = self.read_ahead_bytes;
            raw.blobs = self.blobs as u32;
            raw.flags = flag(self.dictionaries, sys::MINI_READ_DICTIONARIES)
                | flag(self.field_id_metadata, sys::MINI_READ_FIELD_IDS)
                | flag(self.views, sys::MINI_READ_VIEWS)
                | flag(self.stored_types, sys::MINI_READ_STORED_TYPES)
                | flag(self.json_text, sys::MINI_READ_JSON_TEXT)
                | flag(self.with_row_id, sys::MINI_READ_ROW_ID)
                | flag(self.with_row_address, sys::MINI_READ_ROW_ADDRESS);
            raw.filter = self.filter.as_ref().map_or(ptr::null(), Filter::raw);
            raw.offset = self.offset;
            raw.limit = self.limit.as_ref().map_or(ptr::null(), ptr::from_ref);
            call(&raw)
        })
    }
}

/// How a [`Writer`](crate::Writer) encodes. For numbers, 0 means the default.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WriterOptions {
    context: Option<Context>,
    pub(crate) cancel: Option<CancelToken>,
    hints: Vec<(String, String)>,
    version: Option<Version>,
    compression: Compression,
    compression_level: i32,
    buffer_bytes: u64,
    page_bytes: u64,
    checksums: Option<bool>,
    statistics: Option<bool>,
    pub(crate) sync: bool,
}

impl WriterOptions {
    common_methods!();
    setters! {
        /// The version of the format. Default: 2.2.
        version: Version;
        /// How to compress values.
        compression: Compression;
        /// The level of zstd.
        compression_level: i32;
        /// Batches are held until they pass this size, and then encoded. Default: 32 MiB, and more
        /// for a wide table.
        buffer_bytes: u64;
        /// About the most Arrow data in a page. Default: 8 MiB.
        page_bytes: u64;
        /// Whether to store checksums. Default: yes.
        checksums: bool;
        /// Whether to store the statistics that pruning needs. Default: yes.
        statistics: bool;
        /// Make a new file at a path durable too; one that replaces another always is.
        sync: bool;
    }

    /// Adds a `lance-encoding:` key, without that prefix, for every column. A field's own metadata
    /// overrides it.
    pub fn hint(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.hints.push((key.into(), value.into()));
        self
    }

    cancel_method!();

    pub(crate) fn raw_context(&self) -> *mut sys::mini_context {
        Context::raw(self.context.as_ref())
    }

    /// The argument of `call` is valid during that call.
    pub(crate) fn with_raw<T>(
        &self,
        call: impl FnOnce(&sys::mini_writer_options) -> Result<T>,
    ) -> Result<T> {
        let strings = self.hints.iter().map(|(key, value)| Ok((c_string(key)?, c_string(value)?)));
        let strings: Vec<(CString, CString)> = strings.collect::<Result<_>>()?;
        let hints: Vec<_> = strings
            .iter()
            .map(|(key, value)| sys::mini_hint { key: key.as_ptr(), value: value.as_ptr() })
            .collect();
        let mut raw = sys::mini_writer_options::default();
        raw.context = self.raw_context();
        raw.cancel = CancelToken::raw(self.cancel.as_ref());
        raw.hints = hints.as_ptr();
        raw.hint_count = hints.len();
        raw.buffer_bytes = self.buffer_bytes;
        raw.page_bytes = self.page_bytes;
        raw.format = self.version.map_or(0, |version| version.0);
        raw.compression = self.compression as u32;
        raw.compression_level = self.compression_level;
        // The buffers of a `RecordBatch` cannot change while they are shared.
        raw.flags = sys::MINI_WRITE_IMMUTABLE_BATCHES
            | flag(self.checksums == Some(false), sys::MINI_WRITE_NO_CHECKSUMS)
            | flag(self.statistics == Some(false), sys::MINI_WRITE_NO_STATISTICS);
        call(&raw)
    }
}
