//! The stores of the `object_store` crate, as a dataset's store and as a file's source and sink.
//!
//! Every request is a task on a Tokio runtime. Opens and reads report to the library when their task
//! ends, so a scan needs no thread while it waits. Listing, writing and removing block in C, so
//! their caller waits for the task.

mod folder;
mod sink;
mod source;

use std::io;
use std::panic::catch_unwind;
use std::sync::{Arc, mpsc};

use object_store::ObjectStore;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

pub use folder::ObjectFolder;
pub use sink::ObjectSink;
pub use source::ObjectSource;

use crate::waking;

/// A take of scattered rows can ask for thousands of ranges, and each request needs a connection.
const DEFAULT_MAX_REQUESTS: usize = 128;

/// A store, and the runtime that makes its requests.
#[derive(Clone, Debug)]
struct Client {
    store: Arc<dyn ObjectStore>,
    runtime: Handle,
    /// A permit for each open or read in flight.
    requests: Arc<Semaphore>,
}

impl Client {
    fn new(store: Arc<dyn ObjectStore>, runtime: Handle) -> Self {
        Self { store, runtime, requests: Arc::new(Semaphore::new(DEFAULT_MAX_REQUESTS)) }
    }

    /// Starts `request`, for a caller that will wait for it.
    fn start<T: Send + 'static>(
        &self,
        request: impl Future<Output = object_store::Result<T>> + Send + 'static,
    ) -> io::Result<Reply<T>> {
        check_may_block()?;
        let (sender, receiver) = mpsc::sync_channel(1);
        self.runtime.spawn(async move { drop(sender.send(request.await)) });
        Ok(Reply(receiver))
    }
}

#[derive(Debug)]
struct Reply<T>(mpsc::Receiver<object_store::Result<T>>);

impl<T> Reply<T> {
    fn wait(self) -> io::Result<T> {
        check_may_block()?;
        let lost = |_| io::Error::other("a request panicked, or its runtime was shut down");
        self.0.recv().map_err(lost)?.map_err(io_error)
    }
}

/// Keeps the kinds that have a meaning to the library.
fn io_error(error: object_store::Error) -> io::Error {
    use object_store::Error::*;
    let kind = match error {
        NotFound { .. } => io::ErrorKind::NotFound,
        AlreadyExists { .. } => io::ErrorKind::AlreadyExists,
        NotImplemented { .. } | NotSupported { .. } => io::ErrorKind::Unsupported,
        PermissionDenied { .. } | Unauthenticated { .. } => io::ErrorKind::PermissionDenied,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, error)
}

/// Fails on a thread that runs async tasks, where waiting for one of them could last for ever.
fn check_may_block() -> io::Result<()> {
    // Tokio tells such a thread from one of `spawn_blocking` only by refusing to block on it.
    let probe = || {
        let (_, closed) = oneshot::channel::<()>();
        closed.blocking_recv()
    };
    if Handle::try_current().is_err() || catch_unwind(probe).is_ok() {
        return Ok(());
    }
    let advice = "this call blocks, and was made from async code: use its async form, or `unblock`";
    Err(io::Error::new(io::ErrorKind::Deadlock, advice))
}

/// The same for an open or a read, which the library waits for unless it is being polled.
fn check_may_submit() -> io::Result<()> {
    if waking::is_polling() { Ok(()) } else { check_may_block() }
}
