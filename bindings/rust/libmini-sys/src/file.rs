//! Open files.

use super::*;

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
