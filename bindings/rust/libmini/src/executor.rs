//! A Rust thread pool, as C calls it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::{fmt, ptr};

use libmini_sys as sys;

use crate::callback::contain_silently;

type TaskFunction = Option<unsafe extern "C" fn(*mut c_void)>;

/// A share of some call's work, for [`ContextBuilder::executor`](crate::ContextBuilder::executor).
/// Dropping it runs it too.
#[derive(Debug)]
pub struct Task {
    function: TaskFunction,
    argument: *mut c_void,
}

// SAFETY: a task may run on any thread.
unsafe impl Send for Task {}

impl Task {
    /// Does the work, if any is left.
    pub fn run(self) {
        drop(self);
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if let Some(function) = self.function {
            // SAFETY: it is called once, and keeps alive all that it needs until then.
            unsafe { function(self.argument) }
        }
    }
}

/// `state` must point to an `F`.
unsafe extern "C" fn submit<F: Fn(Task)>(
    state: *mut c_void,
    function: TaskFunction,
    argument: *mut c_void,
) -> i32 {
    // SAFETY: the caller vouches for it.
    let spawn = unsafe { &*state.cast::<F>() };
    contain_silently(|| spawn(Task { function, argument }));
    0 // never declined: a panic drops the task, which runs it
}

/// Valid while `spawn` lives.
pub(crate) fn export<F: Fn(Task) + Sync>(spawn: &F) -> sys::mini_executor {
    sys::mini_executor { submit: Some(submit::<F>), state: ptr::from_ref(spawn).cast_mut().cast() }
}

/// An executor that lives as long as the contexts that use it.
///
/// The library tells of a context's end only by freeing it. So this is also the allocator of a
/// small context that owns the executor, and whose threads the real one shares. The real one keeps
/// its own allocator, and retains the small one until its own end.
pub(crate) struct SharedExecutor(pub(crate) Box<dyn Fn(Task) + Send + Sync>);

impl fmt::Debug for SharedExecutor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("SharedExecutor")
    }
}

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for SharedExecutor {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}
