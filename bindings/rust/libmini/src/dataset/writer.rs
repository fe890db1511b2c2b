//! Creating, appending to and overwriting a dataset, alone or from workers.

use std::cell::Cell;
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::Schema;
use libmini_sys as sys;

use crate::callback::Failures;
use crate::convert::{c_bytes, slice_from};
use crate::unfinished::Unfinished;
use crate::{CancelToken, ChangeOptions, ChangeReport, Dataset, Location, Result, stream};

/// What a write does with a dataset that exists. Each creates one that does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u32)]
pub enum WriteMode {
    /// Fails with [`ErrorKind::AlreadyExists`](crate::ErrorKind::AlreadyExists).
    #[default]
    Create = sys::MINI_MODE_CREATE,
    /// Adds rows. Columns are matched by name, and nullable ones may be missing.
    Append = sys::MINI_MODE_APPEND,
    /// Replaces the rows and the schema. Older versions stay.
    Overwrite = sys::MINI_MODE_OVERWRITE,
}

/// Commits every batch of `reader` as one version of the dataset at `location`.
pub fn write_dataset(
    location: impl Into<Location>,
    reader: impl RecordBatchReader,
    mode: WriteMode,
    options: &ChangeOptions,
) -> Result<Dataset> {
    let mut writer = DatasetWriter::open(location, &reader.schema(), mode, options)?;
    writer.write_all(reader)?;
    writer.commit()
}

/// Streams rows into a new version of a dataset, in bounded memory.
///
/// Dropping it before [`commit`](Self::commit) or [`finish`](Self::finish) removes its files, with a
/// warning through the `log` crate. Once a write has failed, every later call fails too.
#[derive(Debug)]
#[must_use = "rows that are not committed are discarded"]
pub struct DatasetWriter {
    raw: *mut sys::mini_dataset_writer,
    failures: Arc<Failures>,
    /// The library keeps its address, which a `Box` would claim for itself alone. Never cloned.
    report: Rc<Cell<sys::mini_change_report>>,
    /// Polled by the library until the writer is closed.
    _cancel: [Option<CancelToken>; 2],
    unfinished: Unfinished,
}

// SAFETY: any thread may use a writer, one at a time. Its store and batches are `Send`, and its `Rc`
// has no other owner.
unsafe impl Send for DatasetWriter {}

impl DatasetWriter {
    /// Starts a version of the dataset at a path, or in a store. `schema` describes the batches.
    pub fn open(
        location: impl Into<Location>,
        schema: &Schema,
        mode: WriteMode,
        options: &ChangeOptions,
    ) -> Result<Self> {
        let schema = FFI_ArrowSchema::try_from(schema)?;
        let schema = ptr::from_ref(&schema).cast();
        let (mut raw, report) = (ptr::null_mut(), Rc::<Cell<_>>::default());
        let failures = options.with_raw(report.as_ptr(), |change| {
            // SAFETY: the call takes over the store, on failure too. The report outlives the writer.
            location.into().hand_over(&options.dataset, |store, opening, err| unsafe {
                sys::mini_dataset_writer_open(
                    store,
                    opening,
                    mode as u32,
                    schema,
                    change,
                    &mut raw,
                    err,
                )
            })
        })?;
        let _cancel = [options.cancel.clone(), options.dataset.cancel.clone()];
        let warning = "a DatasetWriter was dropped before `commit`: its rows are discarded";
        Ok(Self { raw, failures, report, _cancel, unfinished: Unfinished::new(warning) })
    }

    /// Adds a batch, whose schema may differ from the writer's as an append's may.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.write_all(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()))
    }

    /// Adds every batch of `reader`, which runs on this thread.
    pub fn write_all(&mut self, mut reader: impl RecordBatchReader) -> Result<()> {
        // SAFETY: the writer is open, and the stream stays ours.
        let call =
            |stream, err| unsafe { sys::mini_dataset_writer_write_stream(self.raw, stream, err) };
        let outcome =
            stream::lend(&mut reader, |stream| self.failures.check(|err| call(stream, err)));
        self.unfinished.watch(outcome)
    }

    /// Finishes the files, commits them, and returns the new version.
    pub fn commit(mut self) -> Result<Dataset> {
        self.unfinished.settle();
        let mut raw = ptr::null_mut();
        // SAFETY: the writer is open.
        let call = |err| unsafe { sys::mini_dataset_writer_commit(self.raw, &mut raw, err) };
        self.failures.check(call)?;
        let report = Some(ChangeReport::from_raw(&self.report.get()));
        Ok(Dataset { raw, failures: self.failures.clone(), report })
    }

    /// For a worker, in place of a commit: finishes the files, and returns a receipt for
    /// [`Dataset::commit_receipts`], a few bytes without credentials. Each task of a job has a number
    /// of its own, and has it again when it is retried. All use one mode, schema and set of options.
    pub fn finish(mut self, task: u64) -> Result<Vec<u8>> {
        self.unfinished.settle();
        let mut receipt = sys::mini_bytes::default();
        // SAFETY: the writer is open, which keeps the receipt valid.
        unsafe {
            self.failures
                .check(|err| sys::mini_dataset_writer_finish(self.raw, task, &mut receipt, err))?;
            Ok(slice_from(receipt.data, receipt.size).to_vec())
        }
    }
}

impl Drop for DatasetWriter {
    fn drop(&mut self) {
        // SAFETY: the writer is ours, and is closed once.
        unsafe { sys::mini_dataset_writer_close(self.raw) }
    }
}

impl Dataset {
    /// Commits the files of workers' [receipts](DatasetWriter::finish) as one version, in order of
    /// task, within 7 days of their writing. Of several receipts for one task the last counts. None
    /// is committed twice, so the call may be repeated after any failure.
    pub fn commit_receipts(
        location: impl Into<Location>,
        receipts: &[impl AsRef<[u8]>],
        options: &ChangeOptions,
    ) -> Result<Self> {
        let receipts: Vec<_> = receipts.iter().map(|receipt| c_bytes(receipt.as_ref())).collect();
        let (items, count) = (receipts.as_ptr(), receipts.len());
        let (mut raw, mut report) = (ptr::null_mut(), sys::mini_change_report::default());
        let failures = options.with_raw(&mut report, |change| {
            // SAFETY: the call takes over the store, on failure too, and the rest outlives it.
            location.into().hand_over(&options.dataset, |store, opening, err| unsafe {
                sys::mini_dataset_commit_receipts(
                    store, opening, items, count, change, &mut raw, err,
                )
            })
        })?;
        Ok(Self { raw, failures, report: Some(ChangeReport::from_raw(&report)) })
    }
}
