//! The version, errors, and small shared types.

use super::*;

pub const MINI_VERSION_MAJOR: u32 = 1;
pub const MINI_VERSION_MINOR: u32 = 1;
pub const MINI_VERSION_PATCH: u32 = 0;

pub const MINI_FORMAT_2_0: u32 = 200;
pub const MINI_FORMAT_2_1: u32 = 201;
pub const MINI_FORMAT_2_2: u32 = 202;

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
pub const MINI_NOT_READY: mini_status = 9;
pub const MINI_NOT_FOUND: mini_status = 10;
pub const MINI_ALREADY_EXISTS: mini_status = 11;
pub const MINI_CONFLICT: mini_status = 12;
pub const MINI_OUTCOME_UNKNOWN: mini_status = 13;
pub const MINI_NOT_ALLOWED: mini_status = 14;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_error {
    pub system_error: i32,
    pub message: [c_char; 1020],
}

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
    pub fn mini_version() -> *const c_char;
    pub fn mini_status_name(status: mini_status) -> *const c_char;
    pub fn mini_ranges_free(ranges: *mut mini_ranges);
}
