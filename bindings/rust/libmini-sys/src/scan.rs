//! Scans and takes.

use super::*;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_columns {
    pub names: *const *const c_char,
    pub field_ids: *const i32,
    pub count: usize,
}

pub const MINI_READ_DICTIONARIES: u32 = 1;
pub const MINI_READ_FIELD_IDS: u32 = 2;
pub const MINI_READ_VIEWS: u32 = 4;
pub const MINI_READ_STORED_TYPES: u32 = 16;
pub const MINI_READ_JSON_TEXT: u32 = 32;

pub const MINI_BLOBS_AS_STORED: u32 = 0;
pub const MINI_BLOBS_AS_BYTES: u32 = 1;
pub const MINI_BLOBS_AS_DESCRIPTORS: u32 = 2;

opaque!(mini_filter);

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
    pub filter: *const mini_filter,
    pub offset: u64,
    pub limit: *const u64,
    pub user_data: *mut c_void,
}

opaque!(mini_scan);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_waker {
    pub wake: Option<unsafe extern "C" fn(state: *mut c_void)>,
    pub state: *mut c_void,
}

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
    pub fn mini_scan_poll(
        scan: *mut mini_scan,
        waker: *const mini_waker,
        out: *mut ArrowArray,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_scan_count(
        scan: *mut mini_scan,
        out: *mut u64,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_scan_counters(scan: *const mini_scan, out: *mut mini_counters);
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
