use std::alloc::GlobalAlloc;
use std::ptr;
use std::sync::Arc;

use libmini_sys as sys;

use crate::Result;
use crate::allocator::{self, SharedAllocator};
use crate::convert::{flag, setters};
use crate::error::check;
use crate::executor::{self, SharedExecutor, Task};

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
    allocator: Allocator,
    workers: Workers,
}

#[derive(Clone, Debug, Default)]
enum Allocator {
    #[default]
    Default,
    Static(sys::mini_allocator),
    Shared(Arc<SharedAllocator>),
}

#[derive(Clone, Debug, Default)]
enum Workers {
    #[default]
    Own,
    Static(sys::mini_executor),
    Shared(Arc<SharedExecutor>),
    Of(Context),
}

// SAFETY: its only raw pointers are `&'static` references to `Sync` values.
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
        self.allocator = Allocator::Static(allocator::export_static(allocator));
        self
    }

    /// The same with an allocator that is held until its last block is freed, which batches can put
    /// off past the end of the context.
    pub fn shared_allocator(mut self, allocator: Arc<dyn GlobalAlloc + Send + Sync>) -> Self {
        self.allocator = Allocator::Shared(Arc::new(SharedAllocator(allocator)));
        self
    }

    /// Hands work to a thread pool of yours, so that the context starts no thread. The calling
    /// thread shares the work and never waits for a task to begin, so a busy pool cannot deadlock.
    pub fn executor<F: Fn(Task) + Sync>(mut self, spawn: &'static F) -> Self {
        self.workers = Workers::Static(executor::export(spawn));
        self
    }

    /// The same with an executor that is held until the context ends, which may be in a [`Task`].
    pub fn shared_executor(mut self, spawn: Arc<dyn Fn(Task) + Send + Sync>) -> Self {
        self.workers = Workers::Shared(Arc::new(SharedExecutor(Box::new(move |task| spawn(task)))));
        self
    }

    /// Works on the threads or executor of `other`, so that many contexts, each with a memory
    /// limit, need only one set. `threads` is then at most, and by default, that of `other`.
    pub fn share_threads(mut self, other: &Context) -> Self {
        self.workers = Workers::Of(other.clone());
        self
    }

    /// Makes the context.
    pub fn build(&self) -> Result<Context> {
        let mut options = sys::mini_context_options::default();
        options.memory_limit = self.memory_limit;
        options.reuse_bytes = self.reuse_bytes;
        options.threads = self.threads;
        options.flags = flag(self.reuse == Some(false), sys::MINI_CONTEXT_NO_REUSE)
            | flag(self.portable, sys::MINI_CONTEXT_PORTABLE);
        match &self.allocator {
            Allocator::Default => {}
            Allocator::Static(raw) => options.allocator = *raw,
            Allocator::Shared(shared) => options.allocator = shared.raw(),
        }
        let owner;
        match &self.workers {
            Workers::Own => {}
            Workers::Static(raw) => options.executor = *raw,
            Workers::Of(other) => options.share_threads = other.0,
            Workers::Shared(shared) => {
                owner = self.owner_of(shared)?;
                options.share_threads = owner.0;
            }
        }
        let mut raw = ptr::null_mut();
        // SAFETY: the callbacks' states live for ever, or are kept alive by the context's blocks.
        check(|err| unsafe { sys::mini_context_create(&options, &mut raw, err) })?;
        Ok(Context(raw))
    }

    /// The context that keeps `shared` alive, as [`SharedExecutor`] explains.
    fn owner_of(&self, shared: &Arc<SharedExecutor>) -> Result<Context> {
        let workers = Workers::Static(executor::export(&shared.0));
        Self { workers, threads: self.threads, ..Self::default() }
            .shared_allocator(shared.clone())
            .build()
    }
}
