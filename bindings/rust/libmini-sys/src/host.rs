//! For hosts: a file or a dataset behind one handle, and single values of a batch.

use super::*;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_readable {
    pub file: *mut mini_file,
    pub dataset: *mut mini_dataset,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_cell {
    pub schema: *const ArrowSchema,
    pub array: *const ArrowArray,
    pub row: u64,
}

pub const MINI_VALUE_INTERVAL: i32 = 13;
pub const MINI_VALUE_LIST: i32 = 14;
pub const MINI_VALUE_STRUCT: i32 = 15;

pub const MINI_VALUE_TEXT_SIZE: usize = 192;

unsafe extern "C" {
    pub fn mini_readable_open_path(
        path: *const c_char,
        options: *const mini_dataset_options,
        out: *mut mini_readable,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_readable_close(readable: *mut mini_readable);
    pub fn mini_readable_rows(readable: *const mini_readable) -> u64;
    pub fn mini_readable_check_filter(
        readable: *const mini_readable,
        filter: *const mini_filter,
        used: *mut u8,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_readable_scan(
        readable: *const mini_readable,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_readable_scan_ranges(
        readable: *const mini_readable,
        ranges: *const mini_range,
        count: usize,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_readable_take(
        readable: *const mini_readable,
        rows: *const u64,
        count: usize,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_value_kind(field: *const ArrowSchema) -> i32;
    pub fn mini_cell_value(cell: *const mini_cell) -> mini_value;
    pub fn mini_cell_child(cell: *const mini_cell, index: u64) -> mini_cell;
    pub fn mini_value_print(value: *const mini_value, into: *mut c_char, size: usize) -> usize;
}
