//! Waking the task that polls a scan.
//!
//! The library calls a waker with one of its locks held, and forbids it to call back. A Rust waker
//! may do anything: waking can poll or drop the task, and the scan with it. So a wake that comes
//! from the report of a request is put off until that report has returned.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};
use std::task::Waker;

use libmini_sys as sys;

use crate::CancelToken;
use crate::callback::{contain_silently, lock};

thread_local! {
    /// Where the report that runs on this thread gathers its wakes; null if none runs.
    static PUT_OFF: Cell<*mut Vec<Waker>> = const { Cell::new(ptr::null_mut()) };
    static POLLING: Cell<bool> = const { Cell::new(false) };
}

/// The waker of a task that waits, at an address that C can keep.
#[derive(Debug, Default)]
pub(crate) struct WakerSlot(Mutex<Option<Waker>>);

impl WakerSlot {
    /// A slot that is also woken if `token` is cancelled.
    pub(crate) fn watching(token: Option<&CancelToken>) -> Arc<Self> {
        let slot = Arc::default();
        if let Some(token) = token {
            token.wake_on_cancel(&slot);
        }
        slot
    }

    pub(crate) fn set(&self, waker: &Waker) {
        let waker = waker.clone();
        let previous = lock(&self.0).replace(waker);
        drop(previous); // outside the lock, as it runs the executor's code
    }

    pub(crate) fn take(&self) -> Option<Waker> {
        lock(&self.0).take()
    }

    /// Valid while `self` lives.
    pub(crate) fn raw(&self) -> sys::mini_waker {
        sys::mini_waker { wake: Some(wake), state: ptr::from_ref(self).cast_mut().cast() }
    }
}

unsafe extern "C" fn wake(state: *mut c_void) {
    // SAFETY: a scan's slot outlives it, and the library wakes no scan that is closed.
    let Some(waker) = unsafe { &*state.cast::<WakerSlot>() }.take() else { return };
    // SAFETY: `reporting` sets the pointer only while its list lives, and leaves that alone.
    match unsafe { PUT_OFF.get().as_mut() } {
        Some(list) => list.push(waker),
        None => contain_silently(|| waker.wake()),
    }
}

/// Runs `report`, a call of C that ends a request, and then the wakes that it caused.
pub(crate) fn reporting(report: impl FnOnce()) {
    let mut wakers = Vec::new();
    let outer = PUT_OFF.replace(&raw mut wakers);
    report();
    PUT_OFF.set(outer);
    for waker in wakers {
        contain_silently(|| waker.wake());
    }
}

/// Runs `poll`, a call of C that never waits for the requests that it makes.
pub(crate) fn polling<T>(poll: impl FnOnce() -> T) -> T {
    let outer = POLLING.replace(true);
    let result = poll();
    POLLING.set(outer);
    result
}

/// Whether this thread is inside such a call.
#[cfg(feature = "object_store")]
pub(crate) fn is_polling() -> bool {
    POLLING.get()
}
