//! A Rust allocator, as C calls it.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

use libmini_sys as sys;

use crate::callback::contain_silently;

pub(crate) fn export_static<A: GlobalAlloc + Sync>(allocator: &'static A) -> sys::mini_allocator {
    sys::mini_allocator {
        allocate: Some(allocate::<A>),
        release: Some(release::<A>),
        state: ptr::from_ref(allocator).cast_mut().cast(),
    }
}

/// An allocator that each of its blocks keeps alive, since a batch may outlive its context.
pub(crate) struct SharedAllocator(pub(crate) Arc<dyn GlobalAlloc + Send + Sync>);

impl SharedAllocator {
    /// Valid while `self` or any block from it lives.
    pub(crate) fn raw(self: &Arc<Self>) -> sys::mini_allocator {
        sys::mini_allocator {
            allocate: Some(allocate_shared),
            release: Some(release_shared),
            state: Arc::as_ptr(self).cast_mut().cast(),
        }
    }
}

impl fmt::Debug for SharedAllocator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("SharedAllocator")
    }
}

// SAFETY: it passes everything on.
unsafe impl GlobalAlloc for SharedAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { self.0.dealloc(block, layout) }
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
    // SAFETY: `state` is a live `A`, and the contract of `GlobalAlloc` forbids unwinding.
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

unsafe extern "C" fn allocate_shared(state: *mut c_void, size: usize, align: usize) -> *mut c_void {
    // SAFETY: `state` is from an `Arc`, which the builder or the context's own block holds.
    unsafe {
        let block = allocate::<SharedAllocator>(state, size, align);
        if !block.is_null() {
            Arc::increment_strong_count(state.cast::<SharedAllocator>());
        }
        block
    }
}

unsafe extern "C" fn release_shared(
    state: *mut c_void,
    block: *mut c_void,
    size: usize,
    align: usize,
) {
    // SAFETY: the block holds one count of the `Arc`, which it gives up once it is freed.
    unsafe {
        release::<SharedAllocator>(state, block, size, align);
        contain_silently(|| Arc::decrement_strong_count(state.cast::<SharedAllocator>()));
    }
}
