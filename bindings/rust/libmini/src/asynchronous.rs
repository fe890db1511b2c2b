//! Scans as streams, and async forms of the calls that block.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::task::{self, Poll, ready};
use std::thread;

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use futures_util::stream::{FusedStream, Stream};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::callback::io_failure;
use crate::{
    AsyncSource, ChangeOptions, Dataset, DatasetOptions, DatasetWriter, Error, ErrorKind, File,
    FileOptions, Location, Result, Scan, WriteMode,
};

/// Runs calls of libmini that block, on a thread of their own: the async form of any of them.
///
/// Tokio's `spawn_blocking` can deadlock here: its pool is bounded, and a store may need that pool
/// for a file or a host name. The work starts at the first poll, and goes on if the future is
/// dropped; a [`CancelToken`](crate::CancelToken) stops it.
pub async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = oneshot::channel();
    spawn_thread(move || drop(sender.send(catch_unwind(AssertUnwindSafe(work)))))?;
    receiver.await.expect("the thread always answers").unwrap_or_else(|panic| resume_unwind(panic))
}

/// The thread can spawn tasks on the caller's runtime, as a source or a store may want to.
fn spawn_thread(work: impl FnOnce() + Send + 'static) -> Result<()> {
    let runtime = Handle::try_current().ok();
    let spawned = thread::Builder::new().name("libmini".into()).spawn(move || {
        let _entered = runtime.as_ref().map(Handle::enter);
        work();
    });
    spawned.map(drop).map_err(io_failure)
}

/// The batches of a [`Scan`], as a [`Stream`]. No thread waits while reads are pending, and dropping
/// it cancels them. It ends after its first error.
#[derive(Debug)]
#[must_use = "nothing is read until a batch is asked for"]
pub struct ScanStream {
    scan: Scan,
    ended: bool,
}

impl Scan {
    /// The scan as a [`Stream`].
    pub fn into_async(self) -> ScanStream {
        ScanStream { scan: self, ended: false }
    }
}

impl ScanStream {
    /// The schema of the batches.
    pub fn schema(&self) -> SchemaRef {
        self.scan.schema()
    }

    /// The scan, for its counters and the rows of its last batch.
    pub fn scan(&self) -> &Scan {
        &self.scan
    }

    /// Gives the scan back, which can go on after a failed read.
    pub fn into_scan(self) -> Scan {
        self.scan
    }
}

impl Stream for ScanStream {
    type Item = Result<RecordBatch>;

    fn poll_next(
        mut self: Pin<&mut Self>,
        task: &mut task::Context<'_>,
    ) -> Poll<Option<Self::Item>> {
        if self.ended {
            return Poll::Ready(None);
        }
        // A scan whose bytes are at hand is always ready, and must still let other tasks run.
        let turn = ready!(tokio::task::coop::poll_proceed(task));
        let item = ready!(self.scan.poll_next_batch(task)).transpose();
        turn.made_progress();
        self.ended = !matches!(item, Some(Ok(_)));
        Poll::Ready(item)
    }
}

impl FusedStream for ScanStream {
    fn is_terminated(&self) -> bool {
        self.ended
    }
}

impl File {
    /// The async form of [`from_async_source`](Self::from_async_source).
    pub async fn open_async(
        source: impl AsyncSource + 'static,
        options: &FileOptions,
    ) -> Result<Self> {
        let options = options.clone();
        unblock(move || Self::from_async_source(source, &options)).await
    }
}

impl Dataset {
    /// The async form of [`open_with`](Self::open_with).
    pub async fn open_async(
        location: impl Into<Location>,
        options: &DatasetOptions,
    ) -> Result<Self> {
        let (location, options) = (location.into(), options.clone());
        unblock(move || Self::open_with(location, &options)).await
    }

    /// The async form of [`commit_receipts`](Self::commit_receipts).
    pub async fn commit_receipts_async(
        location: impl Into<Location>,
        receipts: Vec<Vec<u8>>,
        options: &ChangeOptions,
    ) -> Result<Self> {
        let (location, options) = (location.into(), options.clone());
        unblock(move || Self::commit_receipts(location, &receipts, &options)).await
    }

    /// Runs any calls on this dataset through [`unblock`], such as
    /// `dataset.run(move |dataset| dataset.delete(&filter, &options)).await`.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let dataset = self.clone();
        unblock(move || work(&dataset)).await
    }
}

/// The async form of a [`DatasetWriter`]. It encodes, uploads and, if it is dropped unfinished,
/// removes its files away from the runtime's threads.
#[derive(Debug)]
#[must_use = "rows that are not committed are discarded"]
pub struct AsyncDatasetWriter(
    /// `None` while another thread has it.
    Option<DatasetWriter>,
);

impl AsyncDatasetWriter {
    /// As [`DatasetWriter::open`].
    pub async fn open(
        location: impl Into<Location>,
        schema: &Schema,
        mode: WriteMode,
        options: &ChangeOptions,
    ) -> Result<Self> {
        let (location, schema, options) = (location.into(), schema.clone(), options.clone());
        unblock(move || Ok(Self(Some(DatasetWriter::open(location, &schema, mode, &options)?))))
            .await
    }

    /// As [`DatasetWriter::write`]. If the future is dropped midway, every later call fails.
    pub async fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let (mut lent, batch) = (Self(self.0.take()), batch.clone());
        let work = move || {
            let outcome = lent.0.as_mut().ok_or_else(abandoned)?.write(&batch);
            Ok((lent, outcome))
        };
        let outcome;
        (*self, outcome) = unblock(work).await?;
        outcome
    }

    /// As [`DatasetWriter::commit`]. Once polled, it goes on even if the future is dropped.
    pub async fn commit(self) -> Result<Dataset> {
        unblock(move || self.into_inner()?.commit()).await
    }

    /// As [`DatasetWriter::finish`].
    pub async fn finish(self, task: u64) -> Result<Vec<u8>> {
        unblock(move || self.into_inner()?.finish(task)).await
    }

    fn into_inner(mut self) -> Result<DatasetWriter> {
        self.0.take().ok_or_else(abandoned)
    }
}

fn abandoned() -> Error {
    Error::new(ErrorKind::Cancelled, "an earlier write did not run to its end")
}

impl Drop for AsyncDatasetWriter {
    fn drop(&mut self) {
        if let Some(writer) = self.0.take() {
            // Without a thread it is dropped here, and may leave files for a cleanup to remove.
            let _ = spawn_thread(move || drop(writer));
        }
    }
}
