use std::marker::PhantomData;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::Schema;
use libmini_sys as sys;

use crate::callback::Failures;
use crate::convert::{c_path, c_string, flag};
use crate::error::check;
use crate::unfinished::Unfinished;
use crate::{CancelToken, ColumnStatistics, Result, Sink, WriterOptions, sink, stream};

/// Writes every batch of `reader` to `path`. The file appears whole or not at all.
pub fn write(
    path: impl AsRef<Path>,
    reader: impl RecordBatchReader,
    options: &WriterOptions,
) -> Result<Summary> {
    let mut writer = Writer::create(path, &reader.schema(), options)?;
    writer.write_all(reader)?;
    writer.finish()
}

/// Writes a file, batch by batch, in bounded memory. `'a` is the life of what its sink borrows.
///
/// Dropping it before [`finish`](Self::finish) discards the file, with a warning through the `log`
/// crate. Once a write has failed, every later call fails too, so a partial file cannot be finished.
#[derive(Debug)]
#[must_use = "a file that is not finished is discarded"]
pub struct Writer<'a> {
    raw: *mut sys::mini_writer,
    failures: Arc<Failures>,
    /// Polled by the library until the writer is closed.
    _cancel: Option<CancelToken>,
    _sink: PhantomData<Box<dyn Sink + 'a>>,
    unfinished: Unfinished,
}

// SAFETY: any thread may use a writer, one at a time, and its sink and batches are `Send`.
unsafe impl Send for Writer<'_> {}

/// How far a [`Writer`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WriterInfo {
    /// The rows that it was given.
    pub rows: u64,
    /// The bytes handed to the sink.
    pub written_bytes: u64,
    /// The Arrow data that is held and not yet encoded.
    pub buffered_bytes: u64,
    /// The size of the file if it were finished now.
    pub estimated_bytes: u64,
    /// The number of stored columns.
    pub columns: u32,
}

/// A finished file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of rows.
    pub rows: u64,
    /// The size of the file.
    pub bytes: u64,
    /// One for each stored column.
    pub columns: Vec<ColumnStatistics>,
}

impl Writer<'static> {
    /// Starts a file at `path`. It appears whole or not at all, and until then an older file stays
    /// as it was. A type that the format cannot hold is refused here.
    pub fn create(
        path: impl AsRef<Path>,
        schema: &Schema,
        options: &WriterOptions,
    ) -> Result<Self> {
        let path = c_path(path.as_ref())?;
        Self::open(schema, options, |_| {
            let mut sink = sys::mini_sink::default();
            let (context, flags) = (options.raw_context(), flag(options.sync, sys::MINI_SINK_SYNC));
            // SAFETY: the arguments outlive the call, and `sink` has its size set.
            check(|err| unsafe {
                sys::mini_sink_to_path(context, path.as_ptr(), flags, &mut sink, err)
            })?;
            Ok(sink)
        })
    }
}

impl<'a> Writer<'a> {
    /// Starts a file in `sink`. A type that the format cannot hold is refused here.
    pub fn new(sink: impl Sink + 'a, schema: &Schema, options: &WriterOptions) -> Result<Self> {
        Self::open(schema, options, |failures| Ok(sink::export(Box::new(sink), failures)))
    }

    /// The sink is made last, as from then on only the library can close it.
    fn open(
        schema: &Schema,
        options: &WriterOptions,
        make_sink: impl FnOnce(Arc<Failures>) -> Result<sys::mini_sink>,
    ) -> Result<Self> {
        let schema = FFI_ArrowSchema::try_from(schema)?;
        let failures = Arc::<Failures>::default();
        let mut raw = ptr::null_mut();
        options.with_raw(|options| {
            let sink = make_sink(failures.clone())?;
            let schema = ptr::from_ref(&schema).cast();
            // SAFETY: the call takes over the sink, on failure too, and only reads the rest.
            failures.check(|err| unsafe {
                sys::mini_writer_open(&sink, schema, options, &mut raw, err)
            })
        })?;
        let unfinished =
            Unfinished::new("a Writer was dropped before `finish`: its file is discarded");
        Ok(Self { raw, failures, _cancel: options.cancel.clone(), _sink: PhantomData, unfinished })
    }

    /// Appends a batch, whose names and types must be the writer's, but for the kind of a string,
    /// binary or list. Its buffers are shared, not copied, until its rows are encoded.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.write_all(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()))
    }

    /// Appends every batch of `reader`, which runs on this thread. If it fails, its `ArrowError`
    /// is the [`source`](std::error::Error::source) of the result.
    pub fn write_all(&mut self, mut reader: impl RecordBatchReader) -> Result<()> {
        let outcome = stream::lend(&mut reader, |stream| {
            // SAFETY: the writer is open, and the stream stays ours.
            self.failures
                .check(|err| unsafe { sys::mini_writer_write_stream(self.raw, stream, err) })
        });
        self.unfinished.watch(outcome)
    }

    /// Encodes the batches held so far. It ends every column's page, so use it sparingly.
    pub fn flush(&mut self) -> Result<()> {
        // SAFETY: the writer is open.
        let outcome = self.failures.check(|err| unsafe { sys::mini_writer_flush(self.raw, err) });
        self.unfinished.watch(outcome)
    }

    /// Adds an entry to the schema's metadata, or replaces one.
    pub fn set_metadata(&mut self, key: &str, value: &str) -> Result<()> {
        let (key, value) = (c_string(key)?, c_string(value)?);
        // SAFETY: the writer is open, and the strings outlive the call.
        check(|err| unsafe {
            sys::mini_writer_set_metadata(self.raw, key.as_ptr(), value.as_ptr(), err)
        })
    }

    /// Writes a global buffer, and returns its number for [`File::read_buffer`](crate::File::read_buffer).
    pub fn add_buffer(&mut self, bytes: &[u8]) -> Result<u32> {
        let mut index = 0;
        // SAFETY: the writer is open, and the bytes outlive the call.
        let outcome = self.failures.check(|err| unsafe {
            sys::mini_writer_add_buffer(
                self.raw,
                bytes.as_ptr().cast(),
                bytes.len(),
                &mut index,
                err,
            )
        });
        self.unfinished.watch(outcome).map(|()| index)
    }

    /// How far it is.
    pub fn info(&self) -> WriterInfo {
        let mut raw = sys::mini_writer_info::default();
        // SAFETY: the writer is open, and `raw` has its size set.
        unsafe { sys::mini_writer_describe(self.raw, &mut raw) };
        WriterInfo {
            rows: raw.rows,
            written_bytes: raw.written_bytes,
            buffered_bytes: raw.buffered_bytes,
            estimated_bytes: raw.estimated_bytes,
            columns: raw.columns,
        }
    }

    /// Writes what is held and the metadata, and commits the sink.
    pub fn finish(mut self) -> Result<Summary> {
        self.unfinished.settle();
        // SAFETY: the writer is open.
        self.failures.check(|err| unsafe { sys::mini_writer_finish(self.raw, err) })?;
        let info = self.info();
        let columns = (0..info.columns).map(|column| self.statistics(column));
        let columns = columns.collect::<Result<_>>()?;
        Ok(Summary { rows: info.rows, bytes: info.written_bytes, columns })
    }

    fn statistics(&self, column: u32) -> Result<ColumnStatistics> {
        let mut raw = sys::mini_column_statistics::default();
        // SAFETY: the writer is open, which keeps the pointers valid, and `raw` has its size set.
        unsafe {
            check(|err| sys::mini_writer_statistics(self.raw, column, &mut raw, err))?;
            Ok(ColumnStatistics::from_raw(&raw))
        }
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        // SAFETY: the writer is ours, and is closed once.
        unsafe { sys::mini_writer_close(self.raw) }
    }
}
