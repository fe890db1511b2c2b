//! Contexts: memory and threads.

use super::*;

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
    pub share_threads: *mut mini_context,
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
