//! The declarations of `mini.h`, under the same names. That header is their documentation, and
//! `tests/header.rs` holds the two against each other. The `libmini` crate is the safe interface.
//!
//! As in C, structs gain members from release to release. Start from `Default::default()`, which
//! is `MINI_INIT`, and set what you need; those that may grow cannot be made in any other way.

#![no_std]
#![allow(non_camel_case_types)]

mod defaults;

use core::ffi::{c_char, c_int, c_void};

/// A type that is only ever behind a pointer.
macro_rules! opaque {
    ($name:ident) => {
        #[repr(C)]
        pub struct $name {
            _private: core::marker::PhantomData<(*mut u8, core::marker::PhantomPinned)>,
            _bytes: [u8; 0],
        }
    };
}

// ---- The Arrow C Data and C Stream interfaces ----

pub const ARROW_FLAG_DICTIONARY_ORDERED: i64 = 1;
pub const ARROW_FLAG_NULLABLE: i64 = 2;
pub const ARROW_FLAG_MAP_KEYS_SORTED: i64 = 4;

#[repr(C)]
#[derive(Debug)]
pub struct ArrowSchema {
    pub format: *const c_char,
    pub name: *const c_char,
    pub metadata: *const c_char,
    pub flags: i64,
    pub n_children: i64,
    pub children: *mut *mut ArrowSchema,
    pub dictionary: *mut ArrowSchema,
    pub release: Option<unsafe extern "C" fn(this: *mut ArrowSchema)>,
    pub private_data: *mut c_void,
}

#[repr(C)]
#[derive(Debug)]
pub struct ArrowArray {
    pub length: i64,
    pub null_count: i64,
    pub offset: i64,
    pub n_buffers: i64,
    pub n_children: i64,
    pub buffers: *mut *const c_void,
    pub children: *mut *mut ArrowArray,
    pub dictionary: *mut ArrowArray,
    pub release: Option<unsafe extern "C" fn(this: *mut ArrowArray)>,
    pub private_data: *mut c_void,
}

#[repr(C)]
#[derive(Debug)]
pub struct ArrowArrayStream {
    pub get_schema:
        Option<unsafe extern "C" fn(this: *mut ArrowArrayStream, out: *mut ArrowSchema) -> c_int>,
    pub get_next:
        Option<unsafe extern "C" fn(this: *mut ArrowArrayStream, out: *mut ArrowArray) -> c_int>,
    pub get_last_error: Option<unsafe extern "C" fn(this: *mut ArrowArrayStream) -> *const c_char>,
    pub release: Option<unsafe extern "C" fn(this: *mut ArrowArrayStream)>,
    pub private_data: *mut c_void,
}

// ---- Version ----

pub const MINI_VERSION_MAJOR: u32 = 1;
pub const MINI_VERSION_MINOR: u32 = 0;
pub const MINI_VERSION_PATCH: u32 = 0;

pub const MINI_FORMAT_2_0: u32 = 200;
pub const MINI_FORMAT_2_1: u32 = 201;
pub const MINI_FORMAT_2_2: u32 = 202;

unsafe extern "C" {
    pub fn mini_version() -> *const c_char;
}

// ---- Errors ----

pub type mini_status = i32;

pub const MINI_OK: mini_status = 0;
pub const MINI_INVALID_ARGUMENT: mini_status = 1;
pub const MINI_CORRUPT: mini_status = 2;
pub const MINI_UNSUPPORTED: mini_status = 3;
pub const MINI_NO_MEMORY: mini_status = 4;
pub const MINI_IO: mini_status = 5;
pub const MINI_LIMIT: mini_status = 6;
pub const MINI_CANCELLED: mini_status = 7;
pub const MINI_MEMORY_LIMIT: mini_status = 8;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_error {
    pub system_error: i32,
    pub message: [c_char; 1020],
}

unsafe extern "C" {
    pub fn mini_status_name(status: mini_status) -> *const c_char;
}

// ---- Small shared types ----

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_bytes {
    pub data: *const u8,
    pub size: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_range {
    pub start: u64,
    pub stop: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_ranges {
    pub items: *const mini_range,
    pub count: usize,
    pub owner: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_cancel {
    pub requested: Option<unsafe extern "C" fn(state: *mut c_void) -> i32>,
    pub state: *mut c_void,
}

unsafe extern "C" {
    pub fn mini_ranges_free(ranges: *mut mini_ranges);
}

// ---- Contexts: memory and threads ----

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_allocator {
    pub allocate:
        Option<unsafe extern "C" fn(state: *mut c_void, size: usize, align: usize) -> *mut c_void>,
    pub release: Option<
        unsafe extern "C" fn(state: *mut c_void, block: *mut c_void, size: usize, align: usize),
    >,
    pub state: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_executor {
    pub submit: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            task: Option<unsafe extern "C" fn(argument: *mut c_void)>,
            argument: *mut c_void,
        ) -> i32,
    >,
    pub state: *mut c_void,
}

pub const MINI_CONTEXT_NO_REUSE: u32 = 1;
pub const MINI_CONTEXT_PORTABLE: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_context_options {
    pub struct_size: usize,
    pub allocator: mini_allocator,
    pub executor: mini_executor,
    pub memory_limit: u64,
    pub reuse_bytes: u64,
    pub threads: u32,
    pub flags: u32,
}

opaque!(mini_context);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_memory_usage {
    pub struct_size: usize,
    pub held: u64,
    pub reusable: u64,
    pub peak: u64,
}

unsafe extern "C" {
    pub fn mini_context_create(
        options: *const mini_context_options,
        out: *mut *mut mini_context,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_context_retain(context: *mut mini_context) -> *mut mini_context;
    pub fn mini_context_release(context: *mut mini_context);
    pub fn mini_context_memory(context: *const mini_context, out: *mut mini_memory_usage);
    pub fn mini_context_trim(context: *mut mini_context);
    pub fn mini_cpu_count() -> u32;
}

// ---- Sources and sinks ----

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_read {
    pub offset: u64,
    pub size: u64,
    pub into: *mut u8,
}

pub const MINI_SOURCE_LOCAL: u64 = 1;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_source {
    pub struct_size: usize,
    pub state: *mut c_void,
    pub read: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            reads: *const mini_read,
            count: usize,
            err: *mut mini_error,
        ) -> mini_status,
    >,
    pub close: Option<unsafe extern "C" fn(state: *mut c_void)>,
    pub size: u64,
    pub coalesce_gap: u64,
    pub max_read_bytes: u64,
    pub flags: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_sink {
    pub struct_size: usize,
    pub state: *mut c_void,
    pub write: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            pieces: *const mini_bytes,
            count: usize,
            err: *mut mini_error,
        ) -> mini_status,
    >,
    pub commit:
        Option<unsafe extern "C" fn(state: *mut c_void, err: *mut mini_error) -> mini_status>,
    pub close: Option<unsafe extern "C" fn(state: *mut c_void)>,
}

pub const MINI_SINK_SYNC: u32 = 1;

unsafe extern "C" {
    pub fn mini_source_from_path(
        context: *mut mini_context,
        path: *const c_char,
        out: *mut mini_source,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_source_from_fd(
        context: *mut mini_context,
        fd: c_int,
        out: *mut mini_source,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_source_from_memory(
        context: *mut mini_context,
        data: *const c_void,
        size: usize,
        out: *mut mini_source,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_sink_to_path(
        context: *mut mini_context,
        path: *const c_char,
        flags: u32,
        out: *mut mini_sink,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_sink_to_fd(
        context: *mut mini_context,
        fd: c_int,
        out: *mut mini_sink,
        err: *mut mini_error,
    ) -> mini_status;
}

// ---- Open files ----

pub const MINI_FILE_NO_CHECKSUMS: u32 = 1;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_file_options {
    pub struct_size: usize,
    pub context: *mut mini_context,
    pub cache_bytes: u64,
    pub max_metadata_bytes: u64,
    pub max_decoded_bytes: u64,
    pub max_columns: u32,
    pub max_schema_depth: u32,
    pub max_message_depth: u32,
    pub flags: u32,
}

opaque!(mini_file);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_counters {
    pub struct_size: usize,
    pub round_trips: u64,
    pub reads: u64,
    pub bytes: u64,
    pub columns_parsed: u64,
}

unsafe extern "C" {
    pub fn mini_file_open(
        source: *const mini_source,
        options: *const mini_file_options,
        out: *mut *mut mini_file,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_open_path(
        path: *const c_char,
        options: *const mini_file_options,
        out: *mut *mut mini_file,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_retain(file: *mut mini_file) -> *mut mini_file;
    pub fn mini_file_close(file: *mut mini_file);
    pub fn mini_file_rows(file: *const mini_file) -> u64;
    pub fn mini_file_schema(
        file: *mut mini_file,
        out: *mut ArrowSchema,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_counters(file: *const mini_file, out: *mut mini_counters);
    pub fn mini_file_buffer_size(
        file: *const mini_file,
        index: u32,
        out: *mut u64,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_read_buffer(
        file: *mut mini_file,
        index: u32,
        into: *mut c_void,
        size: u64,
        err: *mut mini_error,
    ) -> mini_status;
}

// ---- Scans and takes ----

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_columns {
    pub names: *const *const c_char,
    pub field_ids: *const i32,
    pub count: usize,
}

pub const MINI_READ_DICTIONARIES: u32 = 1;
pub const MINI_READ_FIELD_IDS: u32 = 2;

pub const MINI_BLOBS_AS_STORED: u32 = 0;
pub const MINI_BLOBS_AS_BYTES: u32 = 1;
pub const MINI_BLOBS_AS_DESCRIPTORS: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_read_options {
    pub struct_size: usize,
    pub context: *mut mini_context,
    pub columns: *const mini_columns,
    pub cancel: mini_cancel,
    pub batch_rows: u64,
    pub batch_bytes: u64,
    pub read_ahead_bytes: u64,
    pub blobs: u32,
    pub flags: u32,
}

opaque!(mini_scan);

unsafe extern "C" {
    pub fn mini_file_scan(
        file: *mut mini_file,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_scan_ranges(
        file: *mut mini_file,
        ranges: *const mini_range,
        count: usize,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_scan_bitmap(
        file: *mut mini_file,
        rows: mini_range,
        bitmap: *const u8,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_take(
        file: *mut mini_file,
        rows: *const u64,
        count: usize,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_scan_schema(
        scan: *mut mini_scan,
        out: *mut ArrowSchema,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_scan_rows(scan: *const mini_scan) -> u64;
    pub fn mini_scan_next(
        scan: *mut mini_scan,
        out: *mut ArrowArray,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_scan_batch_ranges(scan: *const mini_scan, count: *mut usize) -> *const mini_range;
    pub fn mini_scan_byte_ranges(
        scan: *mut mini_scan,
        out: *mut mini_ranges,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_scan_cancel(scan: *mut mini_scan);
    pub fn mini_scan_to_stream(scan: *mut mini_scan, out: *mut ArrowArrayStream);
    pub fn mini_scan_close(scan: *mut mini_scan);
    pub fn mini_file_split(
        file: *mut mini_file,
        parts: usize,
        options: *const mini_read_options,
        out: *mut mini_ranges,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_rows_for_bytes(
        file: *mut mini_file,
        bytes: mini_range,
        out: *mut mini_range,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_verify(
        file: *mut mini_file,
        options: *const mini_read_options,
        err: *mut mini_error,
    ) -> mini_status;
}

// ---- Pruning ----

pub const MINI_VALUE_NONE: i32 = 0;
pub const MINI_VALUE_INT: i32 = 1;
pub const MINI_VALUE_UINT: i32 = 2;
pub const MINI_VALUE_DOUBLE: i32 = 3;
pub const MINI_VALUE_BYTES: i32 = 4;
pub const MINI_VALUE_DECIMAL: i32 = 5;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_value {
    pub kind: i32,
    pub scale: i32,
    pub as_int: i64,
    pub as_uint: u64,
    pub as_double: f64,
    pub as_bytes: mini_bytes,
}

pub const MINI_EQUAL: i32 = 1;
pub const MINI_NOT_EQUAL: i32 = 2;
pub const MINI_LESS: i32 = 3;
pub const MINI_LESS_EQUAL: i32 = 4;
pub const MINI_GREATER: i32 = 5;
pub const MINI_GREATER_EQUAL: i32 = 6;
pub const MINI_IN: i32 = 7;
pub const MINI_IS_NULL: i32 = 8;
pub const MINI_IS_NOT_NULL: i32 = 9;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_predicate {
    pub column: *const c_char,
    pub field_id: i32,
    pub op: i32,
    pub values: *const mini_value,
    pub value_count: usize,
}

unsafe extern "C" {
    pub fn mini_file_prune(
        file: *mut mini_file,
        predicates: *const mini_predicate,
        count: usize,
        options: *const mini_read_options,
        out: *mut mini_ranges,
        err: *mut mini_error,
    ) -> mini_status;
}

// ---- Looking inside a file ----

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_file_info {
    pub struct_size: usize,
    pub rows: u64,
    pub bytes: u64,
    pub metadata_bytes: u64,
    pub format: u32,
    pub fields: u32,
    pub columns: u32,
    pub buffers: u32,
    pub has_checksums: u32,
    pub reserved: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_field_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub r#type: *const c_char,
    pub id: i32,
    pub parent_id: i32,
    pub depth: u32,
    pub nullable: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_column_info {
    pub struct_size: usize,
    pub pages: u64,
    pub bytes: u64,
    pub metadata_bytes: u64,
    pub field: u32,
    pub has_statistics: u32,
}

pub const MINI_LAYOUT_MINI_BLOCK: u32 = 1;
pub const MINI_LAYOUT_FULL_ZIP: u32 = 2;
pub const MINI_LAYOUT_ALL_NULL: u32 = 3;
pub const MINI_LAYOUT_CONSTANT: u32 = 4;
pub const MINI_LAYOUT_BLOB: u32 = 5;
pub const MINI_LAYOUT_ARRAY: u32 = 6;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_page_info {
    pub struct_size: usize,
    pub first_row: u64,
    pub rows: u64,
    pub bytes: u64,
    pub chunks: u64,
    pub dictionary_items: u64,
    pub layout: u32,
    pub inline_chunk_meta: u32,
    pub values: [c_char; 192],
    pub dictionary: [c_char; 64],
    pub repetition: [c_char; 64],
    pub definition: [c_char; 64],
}

unsafe extern "C" {
    pub fn mini_file_describe(file: *const mini_file, out: *mut mini_file_info);
    pub fn mini_file_describe_field(
        file: *const mini_file,
        field: u32,
        out: *mut mini_field_info,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_describe_column(
        file: *mut mini_file,
        column: u32,
        out: *mut mini_column_info,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_describe_page(
        file: *mut mini_file,
        column: u32,
        page: u64,
        out: *mut mini_page_info,
        err: *mut mini_error,
    ) -> mini_status;
}

// ---- Writing ----

pub const MINI_COMPRESSION_AUTO: u32 = 0;
pub const MINI_COMPRESSION_NONE: u32 = 1;
pub const MINI_COMPRESSION_LZ4: u32 = 2;
pub const MINI_COMPRESSION_ZSTD: u32 = 3;
pub const MINI_COMPRESSION_FSST: u32 = 4;

pub const MINI_WRITE_NO_CHECKSUMS: u32 = 1;
pub const MINI_WRITE_NO_STATISTICS: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_hint {
    pub key: *const c_char,
    pub value: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_writer_options {
    pub struct_size: usize,
    pub context: *mut mini_context,
    pub cancel: mini_cancel,
    pub hints: *const mini_hint,
    pub hint_count: usize,
    pub buffer_bytes: u64,
    pub page_bytes: u64,
    pub format: u32,
    pub compression: u32,
    pub compression_level: i32,
    pub flags: u32,
}

opaque!(mini_writer);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_writer_info {
    pub struct_size: usize,
    pub rows: u64,
    pub written_bytes: u64,
    pub buffered_bytes: u64,
    pub estimated_bytes: u64,
    pub columns: u32,
    pub reserved: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_column_statistics {
    pub struct_size: usize,
    pub path: *const c_char,
    pub bytes: u64,
    pub values: u64,
    pub nulls: u64,
    pub nans: u64,
    pub min: mini_value,
    pub max: mini_value,
    pub field_id: i32,
    pub exact: u32,
}

unsafe extern "C" {
    pub fn mini_writer_open(
        sink: *const mini_sink,
        schema: *const ArrowSchema,
        options: *const mini_writer_options,
        out: *mut *mut mini_writer,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_writer_open_path(
        path: *const c_char,
        schema: *const ArrowSchema,
        options: *const mini_writer_options,
        out: *mut *mut mini_writer,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_writer_write(
        writer: *mut mini_writer,
        batch: *mut ArrowArray,
        schema: *const ArrowSchema,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_writer_write_stream(
        writer: *mut mini_writer,
        stream: *mut ArrowArrayStream,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_writer_flush(writer: *mut mini_writer, err: *mut mini_error) -> mini_status;
    pub fn mini_writer_set_metadata(
        writer: *mut mini_writer,
        key: *const c_char,
        value: *const c_char,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_writer_add_buffer(
        writer: *mut mini_writer,
        data: *const c_void,
        size: usize,
        index: *mut u32,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_writer_describe(writer: *const mini_writer, out: *mut mini_writer_info);
    pub fn mini_writer_finish(writer: *mut mini_writer, err: *mut mini_error) -> mini_status;
    pub fn mini_writer_statistics(
        writer: *const mini_writer,
        column: u32,
        out: *mut mini_column_statistics,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_writer_close(writer: *mut mini_writer);
}
