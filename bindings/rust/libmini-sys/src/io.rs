//! Sources and sinks.

use super::*;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_read {
    pub offset: u64,
    pub size: u64,
    pub into: *mut u8,
}

pub const MINI_SOURCE_LOCAL: u64 = 1;
pub const MINI_SOURCE_THREAD_SAFE: u64 = 2;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_request {
    pub struct_size: usize,
    pub reads: *const mini_read,
    pub count: usize,
    pub user_data: *mut c_void,
}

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
    pub submit: Option<unsafe extern "C" fn(state: *mut c_void, request: *mut mini_request)>,
    pub cancel: Option<unsafe extern "C" fn(state: *mut c_void, request: *mut mini_request)>,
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
    pub fn mini_request_done(
        request: *mut mini_request,
        index: usize,
        status: mini_status,
        err: *const mini_error,
    );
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
