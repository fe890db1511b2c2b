use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use libmini_sys as sys;

use crate::callback::lock;
use crate::waking::WakerSlot;

/// Stops the reads, writers and changes whose options name it, from any thread. They then
/// fail with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled). Clones are the same token.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    /// Of the scans that are being polled, which see the token only at their next poll.
    watchers: Mutex<Vec<Weak<WakerSlot>>>,
}

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops the running calls and all later ones.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
        let watchers = std::mem::take(&mut *lock(&self.0.watchers));
        for waker in watchers.iter().filter_map(|slot| slot.upgrade()?.take()) {
            waker.wake();
        }
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::Relaxed)
    }

    /// Has `slot` woken by a later [`cancel`](Self::cancel).
    pub(crate) fn wake_on_cancel(&self, slot: &Arc<WakerSlot>) {
        let mut watchers = lock(&self.0.watchers);
        if watchers.len() == watchers.capacity() {
            watchers.retain(|slot| slot.strong_count() > 0);
            let live = watchers.len();
            watchers.reserve(live); // so that sweeps stay rare
        }
        watchers.push(Arc::downgrade(slot));
    }

    /// Valid while any clone lives.
    pub(crate) fn raw(token: Option<&Self>) -> sys::mini_cancel {
        token.map_or_else(Default::default, |token| sys::mini_cancel {
            requested: Some(requested),
            state: token.0.cancelled.as_ptr().cast(),
        })
    }
}

unsafe extern "C" fn requested(state: *mut c_void) -> i32 {
    // SAFETY: whatever was given `raw()` holds a clone of the token.
    unsafe { AtomicBool::from_ptr(state.cast()) }.load(Ordering::Relaxed).into()
}
