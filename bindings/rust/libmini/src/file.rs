use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, ptr};

use arrow_schema::SchemaRef;
use libmini_sys as sys;

use crate::callback::Failures;
use crate::convert::{c_path, c_range, receive_ranges, receive_schema};
use crate::error::check;
use crate::filter::used_fields;
use crate::predicate::Lowered;
use crate::source::{self, InMemory};
use crate::{
    AsyncSource, Error, ErrorKind, FileOptions, Filter, Predicate, ReadOptions, Result, Scan,
    Source, async_source,
};

/// An open Lance file. It is immutable, many threads may use it at once, and no failed call harms
/// it. Clones are the same file, and scans keep it open.
pub struct File {
    pub(crate) raw: *mut sys::mini_file,
    pub(crate) failures: Arc<Failures>,
}

// SAFETY: a mini_file may be used from many threads at once, and its source is `Send + Sync`.
unsafe impl Send for File {}
// SAFETY: as above.
unsafe impl Sync for File {}

impl File {
    /// Opens the file at `path`, with the default options.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &FileOptions::new())
    }

    /// Opens the file at `path`.
    pub fn open_with(path: impl AsRef<Path>, options: &FileOptions) -> Result<Self> {
        let path = c_path(path.as_ref())?;
        let mut raw = ptr::null_mut();
        // SAFETY: the arguments outlive the call.
        check(|err| unsafe {
            sys::mini_file_open_path(path.as_ptr(), &options.raw(), &mut raw, err)
        })?;
        Ok(Self { raw, failures: Arc::default() })
    }

    /// Opens a file that is in memory.
    pub fn from_bytes(
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        options: &FileOptions,
    ) -> Result<Self> {
        Self::from_source(InMemory(bytes), options)
    }

    /// Opens the file behind `source`, in at most two round trips.
    pub fn from_source(source: impl Source + 'static, options: &FileOptions) -> Result<Self> {
        let failures = Arc::<Failures>::default();
        let source = source::export(source, failures.clone())?;
        Self::take_over(source, failures, options)
    }

    /// Opens the file behind a source that does not block. This call still waits for its reads, but
    /// [`Scan::poll_next_batch`] does not.
    pub fn from_async_source(
        source: impl AsyncSource + 'static,
        options: &FileOptions,
    ) -> Result<Self> {
        let failures = Arc::<Failures>::default();
        let source = async_source::export(source, failures.clone());
        Self::take_over(source, failures, options)
    }

    fn take_over(
        source: sys::mini_source,
        failures: Arc<Failures>,
        options: &FileOptions,
    ) -> Result<Self> {
        let mut raw = ptr::null_mut();
        let options = options.raw();
        // SAFETY: the call takes over the source, on failure too.
        failures.check(|err| unsafe { sys::mini_file_open(&source, &options, &mut raw, err) })?;
        Ok(Self { raw, failures })
    }

    /// The number of rows.
    pub fn num_rows(&self) -> u64 {
        // SAFETY: the file is open.
        unsafe { sys::mini_file_rows(self.raw) }
    }

    /// The schema, with the file's metadata.
    pub fn schema(&self) -> Result<SchemaRef> {
        // SAFETY: the file is open.
        unsafe {
            receive_schema(|out| {
                self.failures.check(|err| sys::mini_file_schema(self.raw, out, err))
            })
        }
    }

    /// Reads every row.
    pub fn scan(&self, options: &ReadOptions) -> Result<Scan> {
        // SAFETY: the file is open.
        unsafe {
            Scan::start(&self.failures, options, |raw, out, err| {
                sys::mini_file_scan(self.raw, raw, out, err)
            })
        }
    }

    /// The number of rows that a scan would give. It reads only what the filter needs.
    pub fn count(&self, options: &ReadOptions) -> Result<u64> {
        self.scan(options)?.count_rows()
    }

    /// Reads one range of rows, which must be inside the file.
    pub fn scan_range(&self, rows: Range<u64>, options: &ReadOptions) -> Result<Scan> {
        self.scan_ranges(&[rows], options)
    }

    /// Reads ranges of rows, which must be ascending, disjoint and inside the file.
    pub fn scan_ranges(&self, rows: &[Range<u64>], options: &ReadOptions) -> Result<Scan> {
        let rows: Vec<_> = rows.iter().map(c_range).collect();
        // SAFETY: the file is open, and the ranges are read during the call only.
        unsafe {
            Scan::start(&self.failures, options, |raw, out, err| {
                sys::mini_file_scan_ranges(self.raw, rows.as_ptr(), rows.len(), raw, out, err)
            })
        }
    }

    /// Reads row `rows.start + i` for each set bit `i` of `bitmap`, least significant bit first.
    pub fn scan_bitmap(
        &self,
        rows: Range<u64>,
        bitmap: &[u8],
        options: &ReadOptions,
    ) -> Result<Scan> {
        let count = rows.end.saturating_sub(rows.start);
        if (bitmap.len() as u64) < count.div_ceil(8) {
            let message =
                format!("a bitmap of {} bytes is too short for {count} rows", bitmap.len());
            return Err(Error::invalid(message));
        }
        // SAFETY: the file is open, and the bitmap has a bit for each row.
        unsafe {
            Scan::start(&self.failures, options, |raw, out, err| {
                sys::mini_file_scan_bitmap(self.raw, c_range(&rows), bitmap.as_ptr(), raw, out, err)
            })
        }
    }

    /// Reads the given rows in the given order; any order, and repeats, will do.
    pub fn take(&self, rows: &[u64], options: &ReadOptions) -> Result<Scan> {
        // SAFETY: the file is open, and the rows are read during the call only.
        unsafe {
            Scan::start(&self.failures, options, |raw, out, err| {
                sys::mini_file_take(self.raw, rows.as_ptr(), rows.len(), raw, out, err)
            })
        }
    }

    /// The ranges that may hold a row for which every predicate is true. A matching row is never
    /// dropped; the caller still filters exactly. Without statistics, every row is kept. Of
    /// `options` it uses the context and the cancel token.
    pub fn prune(
        &self,
        predicates: &[Predicate],
        options: &ReadOptions,
    ) -> Result<Vec<Range<u64>>> {
        let lowered = predicates.iter().map(Lowered::new).collect::<Result<Vec<_>>>()?;
        let raw: Vec<_> = lowered.iter().map(Lowered::raw).collect();
        // SAFETY: the file is open, and `lowered` and the options outlive the call.
        options.with_raw(|options| unsafe {
            receive_ranges(|out| {
                self.failures.check(|err| {
                    sys::mini_file_prune(self.raw, raw.as_ptr(), raw.len(), options, out, err)
                })
            })
        })
    }

    /// As [`Filter::check`] with this file's schema.
    pub fn check_filter(&self, filter: &Filter) -> Result<Vec<usize>> {
        // SAFETY: the file is open, and there is a byte for each top-level field.
        used_fields(self.info().fields as usize, |used, err| unsafe {
            sys::mini_file_check_filter(self.raw, filter.raw(), used, err)
        })
    }

    /// Cuts the rows into `parts` ranges, or one for each row if there are fewer, in which the
    /// columns of `options` take a similar number of bytes. With a filter it shares out only the
    /// rows that the statistics leave possible.
    pub fn split(&self, parts: usize, options: &ReadOptions) -> Result<Vec<Range<u64>>> {
        // SAFETY: the file is open, and the options outlive the call.
        options.with_raw(|raw| unsafe {
            receive_ranges(|out| {
                self.failures.check(|err| sys::mini_file_split(self.raw, parts, raw, out, err))
            })
        })
    }

    /// The rows that belong to a byte range. Byte ranges that tile the file give row ranges that
    /// tile its rows.
    pub fn rows_for_bytes(&self, bytes: Range<u64>) -> Result<Range<u64>> {
        let mut rows = sys::mini_range::default();
        // SAFETY: the file is open.
        self.failures.check(|err| unsafe {
            sys::mini_file_rows_for_bytes(self.raw, c_range(&bytes), &mut rows, err)
        })?;
        Ok(rows.start..rows.stop)
    }

    /// Reads and decodes the columns of `options`, and checks every checksum.
    pub fn verify(&self, options: &ReadOptions) -> Result<()> {
        options.with_raw(|raw| {
            // SAFETY: the file is open, and the options outlive the call.
            self.failures.check(|err| unsafe { sys::mini_file_verify(self.raw, raw, err) })
        })
    }

    /// The size of a global buffer. They are numbered from 1.
    pub fn buffer_size(&self, index: u32) -> Result<u64> {
        let mut size = 0;
        // SAFETY: the file is open.
        check(|err| unsafe { sys::mini_file_buffer_size(self.raw, index, &mut size, err) })?;
        Ok(size)
    }

    /// Reads a whole global buffer. They are numbered from 1.
    pub fn read_buffer(&self, index: u32) -> Result<Vec<u8>> {
        let size = self.buffer_size(index)?;
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(size as usize)
            .map_err(|cause| Error::caused_by(ErrorKind::OutOfMemory, cause.into()))?;
        bytes.resize(size as usize, 0_u8);
        // SAFETY: the file is open, and `bytes` has room for `size`.
        self.failures.check(|err| unsafe {
            sys::mini_file_read_buffer(self.raw, index, bytes.as_mut_ptr().cast(), size, err)
        })?;
        Ok(bytes)
    }
}

impl Clone for File {
    fn clone(&self) -> Self {
        // SAFETY: the file is open.
        Self { raw: unsafe { sys::mini_file_retain(self.raw) }, failures: self.failures.clone() }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` holds.
        unsafe { sys::mini_file_close(self.raw) }
    }
}

impl fmt::Debug for File {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("File").field(&self.info()).finish()
    }
}
