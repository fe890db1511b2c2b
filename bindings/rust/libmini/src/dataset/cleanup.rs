use std::ffi::{c_char, c_void};
use std::ptr;
use std::time::Duration;

use libmini_sys as sys;

use crate::convert::{flag, setters, string_from};
use crate::options::cancel_method;
use crate::{CancelToken, Dataset, Result};

/// What [`Dataset::cleanup`] removes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CleanupOptions {
    cancel: Option<CancelToken>,
    older_than: Option<Duration>,
    dry_run: bool,
}

impl CleanupOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    cancel_method!();
    setters! {
        /// A version is kept if it was the latest within this time. Default: 14 days.
        older_than: Duration;
        /// Report what would be removed, and remove nothing.
        dry_run: bool;
    }
}

/// What a cleanup did, or in a dry run would do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CleanupReport {
    /// The number of versions that stay.
    pub versions_kept: u64,
    /// The number of versions that went.
    pub versions_removed: u64,
    /// The number of `removed`.
    pub files_removed: u64,
    /// The size of all of `removed`.
    pub bytes_removed: u64,
    /// The objects that went, manifests included.
    pub removed: Vec<RemovedObject>,
}

/// An object that a cleanup removed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemovedObject {
    /// Its path in the dataset.
    pub path: String,
    /// Its size.
    pub bytes: u64,
}

unsafe extern "C" fn note_removed(state: *mut c_void, path: *const c_char, bytes: u64) {
    // SAFETY: `state` is the list of `cleanup`, on its own thread, and `path` is a string.
    unsafe { (*state.cast::<Vec<_>>()).push(RemovedObject { path: string_from(path), bytes }) }
}

impl Dataset {
    /// Removes old versions, other than the latest and the tagged ones, and the files that only they
    /// name. A file that no version names goes once it is 7 days old.
    pub fn cleanup(&self, options: &CleanupOptions) -> Result<CleanupReport> {
        let rounded_up =
            |age: Duration| age.as_secs().saturating_add((age.subsec_nanos() > 0).into());
        let seconds = options.older_than.map(rounded_up);
        let mut removed = Vec::<RemovedObject>::new();
        let mut raw = sys::mini_cleanup_options::default();
        raw.cancel = CancelToken::raw(options.cancel.as_ref());
        raw.older_than_seconds = seconds.as_ref().map_or(ptr::null(), ptr::from_ref);
        raw.removed = Some(note_removed);
        raw.state = ptr::from_mut(&mut removed).cast();
        raw.flags = flag(options.dry_run, sys::MINI_CLEANUP_DRY_RUN);
        let mut report = sys::mini_cleanup_report::default();
        // SAFETY: the dataset is open, and all that the options point to outlives the call.
        let call = |err| unsafe { sys::mini_dataset_cleanup(self.raw, &raw, &mut report, err) };
        self.failures.check(call)?;
        let sys::mini_cleanup_report {
            versions_kept,
            versions_removed,
            files_removed,
            bytes_removed,
            ..
        } = report;
        Ok(CleanupReport { versions_kept, versions_removed, files_removed, bytes_removed, removed })
    }
}
