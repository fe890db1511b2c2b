//! Stores.

use super::*;

pub const MINI_SIZE_UNKNOWN: u64 = u64::MAX;

pub const MINI_OPEN_WHOLE: u64 = 1;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_open_request {
    pub struct_size: usize,
    pub path: *const c_char,
    pub size: u64,
    pub flags: u64,
    pub user_data: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_store_entry {
    pub struct_size: usize,
    pub name: *const c_char,
    pub size: u64,
    pub modified_ns: i64,
    pub is_folder: u64,
}

pub const MINI_LIST_DETAILS: u64 = 1;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_list_request {
    pub struct_size: usize,
    pub folder: *const c_char,
    pub flags: u64,
    pub visit:
        Option<unsafe extern "C" fn(visitor: *mut c_void, entry: *const mini_store_entry) -> i32>,
    pub visitor: *mut c_void,
}

pub const MINI_CREATE_IF_ABSENT: u64 = 1;
pub const MINI_CREATE_NO_SYNC: u64 = 2;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_create_request {
    pub struct_size: usize,
    pub path: *const c_char,
    pub size: u64,
    pub flags: u64,
}

pub const MINI_STORE_LOCAL: u64 = 1;
pub const MINI_STORE_THREAD_SAFE: u64 = 2;
pub const MINI_STORE_SORTED: u64 = 4;
pub const MINI_STORE_CREATES_IF_ABSENT: u64 = 8;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_store {
    pub struct_size: usize,
    pub state: *mut c_void,
    pub flags: u64,
    pub open: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            request: *const mini_open_request,
            out: *mut mini_source,
            err: *mut mini_error,
        ) -> mini_status,
    >,
    pub submit_open:
        Option<unsafe extern "C" fn(state: *mut c_void, request: *mut mini_open_request)>,
    pub close: Option<unsafe extern "C" fn(state: *mut c_void)>,
    pub list: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            request: *const mini_list_request,
            err: *mut mini_error,
        ) -> mini_status,
    >,
    pub create: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            request: *const mini_create_request,
            out: *mut mini_sink,
            err: *mut mini_error,
        ) -> mini_status,
    >,
    pub remove: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            path: *const c_char,
            err: *mut mini_error,
        ) -> mini_status,
    >,
    pub location: *const c_char,
    pub reach: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            location: *const c_char,
            out: *mut mini_store,
            err: *mut mini_error,
        ) -> mini_status,
    >,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_paths {
    pub items: *const *const c_char,
    pub count: usize,
}

unsafe extern "C" {
    pub fn mini_open_request_done(
        request: *mut mini_open_request,
        status: mini_status,
        source: *const mini_source,
        err: *const mini_error,
    );
    pub fn mini_store_from_path(
        context: *mut mini_context,
        path: *const c_char,
        allow_paths: *const mini_paths,
        out: *mut mini_store,
        err: *mut mini_error,
    ) -> mini_status;
}
