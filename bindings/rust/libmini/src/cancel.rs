use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use libmini_sys as sys;

/// Stops the scans, writers and verifications whose options name it, from any thread. They then
/// fail with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled). Clones are the same token.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops the running calls and all later ones.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Valid while any clone lives.
    pub(crate) fn raw(&self) -> sys::mini_cancel {
        sys::mini_cancel { requested: Some(requested), state: self.0.as_ptr().cast() }
    }
}

unsafe extern "C" fn requested(state: *mut c_void) -> i32 {
    // SAFETY: whatever was given `raw()` holds a clone of the token.
    unsafe { AtomicBool::from_ptr(state.cast()) }.load(Ordering::Relaxed).into()
}
