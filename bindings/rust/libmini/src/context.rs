use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;
use std::ptr;

use libmini_sys as sys;

use crate::Result;
use crate::callback::contain_silently;
use crate::convert::{flag, setters};
use crate::error::check;

/// The number of CPUs that this process may run on: a natural count of threads.
pub fn cpu_count() -> u32 {
    // SAFETY: it has no precondition.
    unsafe { sys::mini_cpu_count() }
}

/// The memory and threads that calls may use. Without one, a call runs on its own thread alone.
///
/// Clones are the same context. Files, scans, writers and batches each keep theirs alive.
#[derive(Debug)]
pub struct Context(*mut sys::mini_context);

// SAFETY: a context is reference-counted, and may be used from many threads at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// The memory of a [`Context`], in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// Now held from the allocator, `reusable` included.
    pub held: u64,
    /// Freed, and kept for reuse.
    pub reusable: u64,
    /// The most that `held` has been.
    pub peak: u64,
}

impl Context {
    /// Starts from one thread and no limit.
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }

    /// How much memory it holds.
    pub fn memory(&self) -> MemoryUsage {
        let mut raw = sys::mini_memory_usage::default();
        // SAFETY: the context is alive, and `raw` has its size set.
        unsafe { sys::mini_context_memory(self.0, &mut raw) };
        MemoryUsage { held: raw.held, reusable: raw.reusable, peak: raw.peak }
    }

    /// Hands the blocks kept for reuse back to the allocator.
    pub fn trim(&self) {
        // SAFETY: the context is alive.
        unsafe { sys::mini_context_trim(self.0) }
    }

    pub(crate) fn raw(context: Option<&Self>) -> *mut sys::mini_context {
        context.map_or(ptr::null_mut(), |context| context.0)
    }
}

impl Clone for Context {
    fn clone(&self) -> Self {
        // SAFETY: the context is alive.
        Self(unsafe { sys::mini_context_retain(self.0) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` holds.
        unsafe { sys::mini_context_release(self.0) }
    }
}

/// The settings of a [`Context`]. For numbers, 0 means the default.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ContextBuilder {
    threads: u32,
    memory_limit: u64,
    reuse_bytes: u64,
    reuse: Option<bool>,
    portable: bool,
    allocator: sys::mini_allocator,
    executor: sys::mini_executor,
}

// SAFETY: its only pointers are `&'static` references to `Sync` values.
unsafe impl Send for ContextBuilder {}
// SAFETY: as above.
unsafe impl Sync for ContextBuilder {}

impl ContextBuilder {
    setters! {
        /// The most threads in one call, the caller's included. Default: 1, or with an executor
        /// the number of CPUs.
        threads: u32;
        /// The most bytes held from the allocator at once. Default: no limit.
        memory_limit: u64;
        /// The most freed bytes kept for reuse. Default: 64 MiB.
        reuse_bytes: u64;
        /// Whether to keep freed blocks for reuse at all. Default: yes.
        reuse: bool;
        /// Use no instruction beyond the platform's baseline.
        portable: bool;
    }

    /// Takes all memory from `allocator`, in place of the C library's.
    pub fn allocator<A: GlobalAlloc + Sync>(mut self, allocator: &'static A) -> Self {
        self.allocator.allocate = Some(allocate::<A>);
        self.allocator.release = Some(release::<A>);
        self.allocator.state = ptr::from_ref(allocator).cast_mut().cast();
        self
    }

    /// Hands work to a thread pool of yours, so that the context starts no thread. The calling
    /// thread shares the work and never waits for a task to begin, so a busy pool cannot deadlock.
    pub fn executor<F: Fn(Task) + Sync>(mut self, spawn: &'static F) -> Self {
        self.executor.submit = Some(submit::<F>);
        self.executor.state = ptr::from_ref(spawn).cast_mut().cast();
        self
    }

    /// Makes the context.
    pub fn build(&self) -> Result<Context> {
        let mut options = sys::mini_context_options::default();
        options.allocator = self.allocator;
        options.executor = self.executor;
        options.memory_limit = self.memory_limit;
        options.reuse_bytes = self.reuse_bytes;
        options.threads = self.threads;
        options.flags = flag(self.reuse == Some(false), sys::MINI_CONTEXT_NO_REUSE)
            | flag(self.portable, sys::MINI_CONTEXT_PORTABLE);
        let mut raw = ptr::null_mut();
        // SAFETY: the callbacks' states live for ever.
        check(|err| unsafe { sys::mini_context_create(&options, &mut raw, err) })?;
        Ok(Context(raw))
    }
}

/// A Rust allocator may not be asked for no bytes.
fn layout(size: usize, align: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), align).ok()
}

unsafe extern "C" fn allocate<A: GlobalAlloc>(
    state: *mut c_void,
    size: usize,
    align: usize,
) -> *mut c_void {
    let Some(layout) = layout(size, align) else { return ptr::null_mut() };
    // SAFETY: `state` is a `&'static A`, and the contract of `GlobalAlloc` forbids unwinding.
    unsafe { (*state.cast::<A>()).alloc(layout).cast() }
}

unsafe extern "C" fn release<A: GlobalAlloc>(
    state: *mut c_void,
    block: *mut c_void,
    size: usize,
    align: usize,
) {
    let Some(layout) = layout(size, align) else { return };
    // SAFETY: as above; the library gives back a block with the size and alignment it asked for.
    unsafe { (*state.cast::<A>()).dealloc(block.cast(), layout) }
}

type TaskFunction = Option<unsafe extern "C" fn(*mut c_void)>;

/// A share of some call's work, for [`ContextBuilder::executor`]. Dropping it runs it too.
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

unsafe extern "C" fn submit<F: Fn(Task)>(
    state: *mut c_void,
    function: TaskFunction,
    argument: *mut c_void,
) -> i32 {
    // SAFETY: `state` is a `&'static F`.
    let spawn = unsafe { &*state.cast::<F>() };
    contain_silently(|| spawn(Task { function, argument }));
    0 // never declined: a panic drops the task, which runs it
}
