//! Sources that do not block.
//!
//! The library keeps a request, the memory of its reads and the source itself until the last read
//! is reported, even if the scan and the file are gone. A `PendingRead` is the one right to make one
//! of those reports, and makes it when it is dropped at the latest. So all that it points to is
//! alive for as long as it is.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ops::Range;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::task::{self, Poll};
use std::{future, io, ptr, slice};

use libmini_sys as sys;

use crate::callback::{Failures, contain_silently, drop_box, io_failure, lock, unanswered};
use crate::convert::slice_from;
use crate::waking::{self, WakerSlot};
use crate::{Result, SourceOptions};

/// Where a file's bytes come from, without blocking. It suits any async runtime, or none.
///
/// An error fails only the call that needed the bytes, and is that call's
/// [`source`](std::error::Error::source). The file stays usable.
pub trait AsyncSource: Send + Sync {
    /// The size of the file, in bytes. It is asked once.
    fn size(&self) -> u64;

    /// Starts one round trip, and returns. The reads are ascending, disjoint, inside the file and
    /// never empty. Finish them in any order, on any thread. Many round trips may be pending.
    fn submit(&self, reads: Vec<PendingRead>);

    /// How reads should be shaped for this source: only `coalesce_gap` and `max_read_bytes` count.
    /// It is asked once.
    fn options(&self) -> SourceOptions {
        SourceOptions::new()
    }
}

macro_rules! forward_async_source {
    ($($pointer:ident),*) => {$(
        impl<S: AsyncSource + ?Sized> AsyncSource for $pointer<S> {
            fn size(&self) -> u64 {
                S::size(self)
            }

            fn submit(&self, reads: Vec<PendingRead>) {
                S::submit(self, reads)
            }

            fn options(&self) -> SourceOptions {
                S::options(self)
            }
        }
    )*};
}
forward_async_source!(Arc, Box);

/// A range that an [`AsyncSource`] is to fill. It may outlive its scan and its file. Dropping it
/// fails the read.
#[derive(Debug)]
#[must_use = "a read that is dropped fails"]
pub struct PendingRead {
    trip: Arc<RoundTrip>,
    index: usize,
    read: sys::mini_read,
    initialised: bool,
    /// What is reported on the drop.
    outcome: Option<Result<()>>,
}

// SAFETY: the memory of the read is this value's alone, and any thread may report it.
unsafe impl Send for PendingRead {}
// SAFETY: that memory is reached only through `&mut self`.
unsafe impl Sync for PendingRead {}

impl PendingRead {
    /// The bytes of the file that are wanted.
    pub fn range(&self) -> Range<u64> {
        self.read.offset..self.read.offset + self.read.size
    }

    /// Where they go, for a source that reads in place and then calls [`finish`](Self::finish).
    pub fn buffer(&mut self) -> &mut [u8] {
        let size = self.read.size as usize;
        // SAFETY: the memory is ours until the report. Safe code may read a slice, so it is zeroed.
        unsafe {
            if !std::mem::replace(&mut self.initialised, true) {
                self.read.into.write_bytes(0, size);
            }
            slice::from_raw_parts_mut(self.read.into, size)
        }
    }

    /// Ends the read: its [`buffer`](Self::buffer) is filled, or it has failed.
    pub fn finish(mut self, outcome: io::Result<()>) {
        let untouched = outcome.is_ok() && !self.initialised;
        let outcome =
            if untouched { Err(io::Error::other("a read was not filled")) } else { outcome };
        self.outcome = Some(outcome.map_err(io_failure));
    }

    /// Ends the read with a copy of `bytes`. It fails unless they are as many as were wanted.
    pub fn fill(mut self, bytes: &[u8]) {
        if bytes.len() as u64 != self.read.size {
            let message = format!("a read of {} bytes gave {}", self.read.size, bytes.len());
            return self.finish(Err(io::Error::new(io::ErrorKind::UnexpectedEof, message)));
        }
        // SAFETY: the memory is ours, has that size, and cannot be borrowed by `bytes`.
        unsafe { self.read.into.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.initialised = true;
        self.finish(Ok(()));
    }

    /// Ends the read with what `fetch` gives. If the read is cancelled first, `fetch` is dropped.
    pub async fn fill_from<B: AsRef<[u8]>>(self, fetch: impl Future<Output = io::Result<B>>) {
        let mut fetch = pin!(fetch);
        let race = future::poll_fn(|task| match self.poll_cancelled(task) {
            Poll::Ready(()) => Poll::Ready(None),
            Poll::Pending => fetch.as_mut().poll(task).map(Some),
        });
        match race.await {
            Some(Ok(bytes)) => self.fill(bytes.as_ref()),
            Some(Err(error)) => self.finish(Err(error)),
            None => {}
        }
    }

    /// Whether the bytes are no longer wanted, so that the read may as well be dropped.
    pub fn is_cancelled(&self) -> bool {
        self.trip.cancelled.load(Ordering::SeqCst)
    }

    /// Ready once the read [is cancelled](Self::is_cancelled). Only the last task to ask is woken.
    pub fn poll_cancelled(&self, task: &mut task::Context<'_>) -> Poll<()> {
        self.trip.wakers[self.index].set(task.waker());
        if self.is_cancelled() { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Drop for PendingRead {
    fn drop(&mut self) {
        let outcome = self.outcome.take().unwrap_or_else(|| Err(unanswered("a read")));
        let RoundTrip { request, shared, unreported, failure, .. } = &*self.trip;
        // Once all are reported, another request may have the same address.
        if unreported.fetch_sub(1, Ordering::AcqRel) == 1 {
            lock(&shared.pending).remove(&request.addr());
        }
        let (status, err) = match outcome {
            Ok(()) => (sys::MINI_OK, ptr::null()),
            Err(_) if self.is_cancelled() => (sys::MINI_CANCELLED, ptr::null()),
            Err(error) => {
                let (status, err) = failure.get_or_init(|| shared.failures.export(error));
                (*status, ptr::from_ref(err))
            }
        };
        // SAFETY: the request lives until its reads are reported, and this one is reported once.
        waking::reporting(|| unsafe { sys::mini_request_done(*request, self.index, status, err) });
    }
}

#[derive(Debug)]
struct RoundTrip {
    request: *mut sys::mini_request,
    shared: Arc<Shared>,
    unreported: AtomicUsize,
    cancelled: AtomicBool,
    /// The first, which every failed read reports: the library keeps only one.
    failure: OnceLock<(sys::mini_status, sys::mini_error)>,
    /// One for each read.
    wakers: Vec<WakerSlot>,
}

// SAFETY: any thread may report a read of the request, which is used for nothing else.
unsafe impl Send for RoundTrip {}
// SAFETY: as above.
unsafe impl Sync for RoundTrip {}

#[derive(Debug)]
struct Shared {
    /// By the address of the request, which is all that `cancel` is told.
    pending: Mutex<HashMap<usize, Weak<RoundTrip>>>,
    failures: Arc<Failures>,
}

struct State<S> {
    source: S,
    shared: Arc<Shared>,
}

/// The result owns `source` until its `close` is called.
pub(crate) fn export<S: AsyncSource + 'static>(
    source: S,
    failures: Arc<Failures>,
) -> sys::mini_source {
    let mut raw = source.options().local(false).concurrent(false).raw(source.size());
    raw.submit = Some(submit::<S>);
    raw.cancel = Some(cancel::<S>);
    raw.close = Some(drop_box::<Arc<State<S>>>);
    let shared = Arc::new(Shared { pending: Mutex::default(), failures });
    raw.state = Box::into_raw(Box::new(Arc::new(State { source, shared }))).cast();
    raw
}

unsafe extern "C" fn submit<S: AsyncSource>(state: *mut c_void, request: *mut sys::mini_request) {
    // SAFETY: `state` is from `export`, and nothing is reported yet. It is cloned, as the last
    // report may close the source before `submit` has returned.
    let (state, reads) = unsafe {
        let state = (*state.cast::<Arc<State<S>>>()).clone();
        (state, slice_from((*request).reads, (*request).count))
    };
    let trip = Arc::new(RoundTrip {
        request,
        shared: state.shared.clone(),
        unreported: reads.len().into(),
        cancelled: false.into(),
        failure: OnceLock::new(),
        wakers: reads.iter().map(|_| WakerSlot::default()).collect(),
    });
    lock(&state.shared.pending).insert(request.addr(), Arc::downgrade(&trip));
    let pending = reads.iter().enumerate().map(|(index, &read)| PendingRead {
        trip: trip.clone(),
        index,
        read,
        initialised: false,
        outcome: None,
    });
    let pending = pending.collect();
    contain_silently(move || {
        drop(trip);
        state.source.submit(pending);
    });
}

unsafe extern "C" fn cancel<S: AsyncSource>(state: *mut c_void, request: *mut sys::mini_request) {
    // SAFETY: `state` is from `export`, and the request keeps it open until this returns.
    let shared = unsafe { &*state.cast::<Arc<State<S>>>() }.shared.clone();
    let found = lock(&shared.pending).get(&request.addr()).and_then(|trip| trip.upgrade());
    let Some(trip) = found else { return };
    trip.cancelled.store(true, Ordering::SeqCst);
    contain_silently(move || {
        trip.wakers.iter().filter_map(WakerSlot::take).for_each(task::Waker::wake)
    });
}
