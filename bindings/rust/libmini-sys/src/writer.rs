//! Writing files.

use super::*;

pub const MINI_COMPRESSION_AUTO: u32 = 0;
pub const MINI_COMPRESSION_NONE: u32 = 1;
pub const MINI_COMPRESSION_LZ4: u32 = 2;
pub const MINI_COMPRESSION_ZSTD: u32 = 3;
pub const MINI_COMPRESSION_FSST: u32 = 4;

pub const MINI_WRITE_NO_CHECKSUMS: u32 = 1;
pub const MINI_WRITE_NO_STATISTICS: u32 = 2;
pub const MINI_WRITE_IMMUTABLE_BATCHES: u32 = 4;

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
    pub fn mini_file_statistics(
        file: *mut mini_file,
        column: u32,
        options: *const mini_read_options,
        out: *mut mini_column_statistics,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_writer_close(writer: *mut mini_writer);
}
