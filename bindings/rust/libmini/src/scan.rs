use std::iter::FusedIterator;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::task::{self, Poll};

use arrow_array::ffi::{FFI_ArrowArray, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchOptions, RecordBatchReader, StructArray};
use arrow_schema::{ArrowError, DataType, SchemaRef};
use libmini_sys as sys;

use crate::callback::{Failures, contain};
use crate::convert::{ranges_from, receive_ranges, receive_schema};
use crate::error::check;
use crate::waking::{self, WakerSlot};
use crate::{CancelToken, Counters, ReadOptions, Result};

#[derive(Debug)]
struct Handle(*mut sys::mini_scan);

// SAFETY: any thread may use a scan, one at a time.
unsafe impl Send for Handle {}
// SAFETY: through `&Scan` only the counters are read, which are atomic.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the scan is ours, or null.
        unsafe { sys::mini_scan_close(self.0) }
    }
}

/// The batches of a scan or take. They are not copied on the way from C, are never empty, and may
/// outlive the scan and its file or dataset. Dropping a scan cancels its pending reads.
///
/// As an [`Iterator`] it ends after its first error, which converts back to an
/// [`Error`](crate::Error) with `From`.
#[derive(Debug)]
#[must_use = "nothing is read until a batch is asked for"]
pub struct Scan {
    handle: Handle,
    /// Polled by the library, so it is dropped after `handle`.
    cancel: Option<CancelToken>,
    /// Made by the first poll. The library may wake it until `handle` is closed.
    waker: Option<Arc<WakerSlot>>,
    failures: Arc<Failures>,
    schema: SchemaRef,
    rows: u64,
    batch_ranges: Vec<Range<u64>>,
    ended: bool,
}

impl Scan {
    /// `open` must have the library start a scan, with the arguments that it is given.
    pub(crate) unsafe fn start(
        failures: &Arc<Failures>,
        options: &ReadOptions,
        open: impl FnOnce(
            &sys::mini_read_options,
            *mut *mut sys::mini_scan,
            *mut sys::mini_error,
        ) -> sys::mini_status,
    ) -> Result<Self> {
        let mut handle = Handle(ptr::null_mut());
        options.with_raw(|raw| failures.check(|err| open(raw, &mut handle.0, err)))?;
        // SAFETY: the scan is open.
        let (schema, rows) = unsafe {
            let schema =
                receive_schema(|out| check(|err| sys::mini_scan_schema(handle.0, out, err)))?;
            (schema, sys::mini_scan_rows(handle.0))
        };
        Ok(Self {
            handle,
            cancel: options.cancel.clone(),
            waker: None,
            failures: failures.clone(),
            schema,
            rows,
            batch_ranges: Vec::new(),
            ended: false,
        })
    }

    /// The schema of the batches.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The number of rows that it yields in all; with a filter, an upper bound.
    pub fn num_rows(&self) -> u64 {
        self.rows
    }

    /// The next batch, or `None` at the end. After a failed read or a spent memory limit the scan
    /// has not moved, so the call may be tried again.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        self.batch_ranges.clear();
        let mut array = FFI_ArrowArray::empty();
        let out = ptr::from_mut(&mut array).cast();
        // SAFETY: the scan is open, and `array` has the layout of an ArrowArray.
        self.failures.check(|err| unsafe { sys::mini_scan_next(self.handle.0, out, err) })?;
        self.accept(array)
    }

    /// As [`next_batch`](Self::next_batch), but in place of waiting for an
    /// [`AsyncSource`](crate::AsyncSource) or a [`Store`](crate::Store) it has the task woken. It
    /// decodes on this thread and those of its context.
    pub fn poll_next_batch(
        &mut self,
        task: &mut task::Context<'_>,
    ) -> Poll<Result<Option<RecordBatch>>> {
        self.batch_ranges.clear();
        let slot = self.waker.get_or_insert_with(|| WakerSlot::watching(self.cancel.as_ref()));
        slot.set(task.waker());
        let mut array = FFI_ArrowArray::empty();
        let (waker, out) = (slot.raw(), ptr::from_mut(&mut array).cast());
        let mut pending = false;
        let polled = self.failures.check(|err| {
            // SAFETY: as for `next_batch`; the slot outlives the scan.
            let poll = || unsafe { sys::mini_scan_poll(self.handle.0, &waker, out, err) };
            let status = waking::polling(poll);
            pending = status == sys::MINI_NOT_READY;
            if pending { sys::MINI_OK } else { status }
        });
        if pending {
            return Poll::Pending;
        }
        slot.take();
        Poll::Ready(polled.and_then(|()| self.accept(array)))
    }

    /// Counts the rows that it has yet to give, and so ends it. It reads only what the filter needs.
    pub fn count_rows(&mut self) -> Result<u64> {
        self.batch_ranges.clear();
        let mut rows = 0;
        // SAFETY: the scan is open.
        let call = |err| unsafe { sys::mini_scan_count(self.handle.0, &mut rows, err) };
        self.failures.check(call)?;
        Ok(rows)
    }

    /// What this scan has asked of its sources so far.
    pub fn counters(&self) -> Counters {
        let mut raw = sys::mini_counters::default();
        // SAFETY: the scan is open, and `raw` has its size set.
        unsafe { sys::mini_scan_counters(self.handle.0, &mut raw) };
        Counters::from_raw(&raw)
    }

    /// Takes what the library gave as the next batch.
    fn accept(&mut self, array: FFI_ArrowArray) -> Result<Option<RecordBatch>> {
        if array.is_released() {
            return Ok(None);
        }
        let mut count = 0;
        // SAFETY: the runs are valid until the scan next moves.
        self.batch_ranges = unsafe {
            let runs = sys::mini_scan_batch_ranges(self.handle.0, &mut count);
            ranges_from(runs, count)
        };
        // The file chooses the types, and arrow-rs panics on a few that it cannot hold.
        contain(|| self.import(array)).map(Some)
    }

    fn import(&self, array: FFI_ArrowArray) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(array.len()));
        let data_type = DataType::Struct(self.schema.fields().clone());
        // SAFETY: whatever the file holds, the library gives valid Arrow of the scan's schema.
        let data = unsafe { from_ffi_and_data_type(array, data_type) }?;
        let (_, columns, _) = StructArray::from(data).into_parts();
        Ok(RecordBatch::try_new_with_options(self.schema(), columns, &options)?)
    }

    /// The file row numbers of the last batch, as runs in the batch's order. Of a dataset, they
    /// are row addresses.
    pub fn batch_ranges(&self) -> &[Range<u64>] {
        &self.batch_ranges
    }

    /// Byte ranges that cover all that the rest of the scan will read, for prefetching. Only a
    /// file has them.
    pub fn byte_ranges(&mut self) -> Result<Vec<Range<u64>>> {
        // SAFETY: the scan is open.
        unsafe {
            receive_ranges(|out| {
                self.failures.check(|err| sys::mini_scan_byte_ranges(self.handle.0, out, err))
            })
        }
    }

    /// The scan as an Arrow C stream, for another language or another version of arrow-rs.
    pub fn into_stream(self) -> FFI_ArrowArrayStream {
        FFI_ArrowArrayStream::new(Box::new(self))
    }
}

impl Iterator for Scan {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let item = self.next_batch().map_err(ArrowError::from).transpose();
        self.ended = !matches!(item, Some(Ok(_)));
        item
    }
}

impl FusedIterator for Scan {}

impl RecordBatchReader for Scan {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}
