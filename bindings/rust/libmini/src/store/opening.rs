use std::sync::Arc;
use std::{io, ptr};

use libmini_sys as sys;

use crate::callback::{Failures, contain, io_failure, unanswered};
use crate::convert::{known_size, string_from};
use crate::source::{self, InMemory};
use crate::{AsyncSource, Result, Source, async_source, waking};

/// An object that a [`Store`](crate::Store) is to open. It may outlive its scan and its dataset.
/// Dropping it fails the request.
#[derive(Debug)]
#[must_use = "a request that is dropped fails"]
pub struct PendingOpen {
    request: *mut sys::mini_open_request,
    failures: Arc<Failures>,
    path: String,
    size: Option<u64>,
    whole: bool,
    /// What is reported on the drop.
    outcome: Option<Result<sys::mini_source>>,
}

// SAFETY: any thread may end the request, and the sources that it takes are `Send + Sync`.
unsafe impl Send for PendingOpen {}
// SAFETY: no pointer is used through `&self`.
unsafe impl Sync for PendingOpen {}

impl PendingOpen {
    /// `request` must be one that a store was given, and that nothing else will end.
    pub(super) unsafe fn new(
        request: *mut sys::mini_open_request,
        failures: Arc<Failures>,
    ) -> Self {
        // SAFETY: the caller vouches for it.
        let (path, raw) = unsafe { (string_from((*request).path), *request) };
        let (size, whole) = (known_size(raw.size), raw.flags & sys::MINI_OPEN_WHOLE != 0);
        Self { request, failures, path, size, whole, outcome: None }
    }

    /// Its path in the dataset.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its size, if the dataset records that. The store then need not look for the object: its reads
    /// may fail with `NotFound` instead.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// Whether it will all be read at once, so that it may as well be fetched now.
    pub fn is_read_whole(&self) -> bool {
        self.whole
    }

    /// Ends the request with a source that blocks, or with a failure.
    pub fn finish(mut self, source: io::Result<impl Source + 'static>) {
        let export = || source::export(source.map_err(io_failure)?, self.failures.clone());
        self.outcome = Some(contain(export));
    }

    /// Ends the request with a source that does not block, or with a failure.
    pub fn finish_async(mut self, source: io::Result<impl AsyncSource + 'static>) {
        let export =
            || Ok(async_source::export(source.map_err(io_failure)?, self.failures.clone()));
        self.outcome = Some(contain(export));
    }

    /// Ends the request with the whole object, or with a failure.
    pub fn finish_bytes(self, bytes: io::Result<impl AsRef<[u8]> + Send + Sync + 'static>) {
        self.finish(bytes.map(InMemory));
    }

    /// Ends the request with a failure.
    pub fn fail(mut self, error: io::Error) {
        self.outcome = Some(Err(io_failure(error)));
    }
}

impl Drop for PendingOpen {
    fn drop(&mut self) {
        let outcome = self.outcome.take().unwrap_or_else(|| Err(unanswered("an open request")));
        let outcome = outcome.map_err(|error| self.failures.export(error));
        let (status, source, err) = match &outcome {
            Ok(source) => (sys::MINI_OK, ptr::from_ref(source), ptr::null()),
            Err((status, err)) => (*status, ptr::null(), ptr::from_ref(err)),
        };
        // SAFETY: the request lives until it is ended, which is now. It takes over the source.
        waking::reporting(|| unsafe {
            sys::mini_open_request_done(self.request, status, source, err)
        });
    }
}
