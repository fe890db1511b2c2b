//! Datasets: opening and reading here, changes in `change` and `writer`.

mod change;
mod cleanup;
mod describe;
mod history;
mod location;
mod options;
mod writer;

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, ptr};

use arrow_schema::SchemaRef;
use libmini_sys as sys;

pub use change::{ChangeOptions, ChangeReport};
pub use cleanup::{CleanupOptions, CleanupReport, RemovedObject};
pub use describe::{DataFileInfo, DatasetInfo, FragmentInfo};
pub use history::{IndexInfo, Reference, VersionInfo};
pub use location::Location;
pub use options::{Checkout, DatasetOptions};
pub use writer::{DatasetWriter, WriteMode, write_dataset};

use crate::callback::Failures;
use crate::convert::{c_bytes, c_range, receive_schema, slice_from};
use crate::filter::used_fields;
use crate::{ColumnStatistics, Filter, ReadOptions, Result, Scan};

/// One version of a Lance dataset. It is immutable: each change gives a new `Dataset`. Many threads
/// may use it at once, and no failed call harms it. Clones are the same one, and scans keep it open.
///
/// Beside the schema's columns, a read may name `_rowoffset`, `_rowaddr` and `_rowid`.
pub struct Dataset {
    raw: *mut sys::mini_dataset,
    failures: Arc<Failures>,
    report: Option<ChangeReport>,
}

// SAFETY: a mini_dataset may be used from many threads at once, and its store is `Send + Sync`.
unsafe impl Send for Dataset {}
// SAFETY: as above.
unsafe impl Sync for Dataset {}

/// A share of a scan, for another thread, process or machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Split {
    /// What to send. It names a version and some of its rows, but no path or credential.
    pub token: Vec<u8>,
    /// Its rows, before the filter is tested on each.
    pub estimated_rows: u64,
    /// The bytes that are stored for them, in the chosen columns.
    pub estimated_bytes: u64,
}

impl Dataset {
    /// Opens the latest version of the dataset at a path, or in a store.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        Self::open_with(location, &DatasetOptions::new())
    }

    /// Lists the versions and reads one manifest. Fragments are opened when they are first read.
    pub fn open_with(location: impl Into<Location>, options: &DatasetOptions) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the call takes over the store, on failure too, and only reads the options.
        let failures = location.into().hand_over(options, |store, options, err| unsafe {
            sys::mini_dataset_open(store, options, &mut raw, err)
        })?;
        Ok(Self { raw, failures, report: None })
    }

    /// Opens another version, with the same store and options.
    pub fn checkout(&self, checkout: &Checkout) -> Result<Self> {
        checkout.with_raw(|raw| self.reopen(Some(raw)))
    }

    /// Opens the latest version of the branch that this one is on.
    pub fn latest(&self) -> Result<Self> {
        self.reopen(None)
    }

    fn reopen(&self, checkout: Option<&sys::mini_checkout>) -> Result<Self> {
        let (checkout, mut raw) = (checkout.map_or(ptr::null(), ptr::from_ref), ptr::null_mut());
        // SAFETY: the dataset is open, and the checkout outlives the call.
        self.failures.check(|err| unsafe {
            sys::mini_dataset_checkout(self.raw, checkout, &mut raw, err)
        })?;
        Ok(Self { raw, failures: self.failures.clone(), report: None })
    }

    /// The number of this version.
    pub fn version(&self) -> u64 {
        // SAFETY: the dataset is open.
        unsafe { sys::mini_dataset_version(self.raw) }
    }

    /// The number of rows that are not deleted. It reads nothing.
    pub fn num_rows(&self) -> u64 {
        // SAFETY: the dataset is open.
        unsafe { sys::mini_dataset_rows(self.raw) }
    }

    /// The schema, with its metadata.
    pub fn schema(&self) -> Result<SchemaRef> {
        // SAFETY: the dataset is open.
        unsafe {
            receive_schema(|out| {
                self.failures.check(|err| sys::mini_dataset_schema(self.raw, out, err))
            })
        }
    }

    /// As [`Filter::check`] with this schema, but the filter may name `_rowid` and its kin too.
    pub fn check_filter(&self, filter: &Filter) -> Result<Vec<usize>> {
        // SAFETY: the dataset is open, and there is a byte for each top-level field.
        used_fields(self.info().fields as usize, |used, err| unsafe {
            sys::mini_dataset_check_filter(self.raw, filter.raw(), used, err)
        })
    }

    /// The bounds and null counts of those chosen columns that have statistics in every data file.
    /// Deleted rows count until a compaction drops them. It opens every fragment.
    pub fn statistics(&self, options: &ReadOptions) -> Result<Vec<ColumnStatistics>> {
        let mut raw = sys::mini_statistics_list::default();
        options.with_raw(|options| {
            // SAFETY: the dataset is open, and the options outlive the call.
            self.failures.check(|err| unsafe {
                sys::mini_dataset_statistics(self.raw, options, &mut raw, err)
            })
        })?;
        // SAFETY: the list is the library's, and is freed once, after it is copied.
        unsafe {
            let items = slice_from(raw.items, raw.count).iter();
            let copies = items.map(|column| ColumnStatistics::from_raw(&**column)).collect();
            sys::mini_statistics_list_free(&mut raw);
            Ok(copies)
        }
    }

    /// Reads every row that is not deleted.
    pub fn scan(&self, options: &ReadOptions) -> Result<Scan> {
        // SAFETY: the dataset is open.
        unsafe {
            Scan::start(&self.failures, options, |raw, out, err| {
                sys::mini_dataset_scan(self.raw, raw, out, err)
            })
        }
    }

    /// The number of rows that a scan would give. It reads only what the filter needs.
    pub fn count(&self, options: &ReadOptions) -> Result<u64> {
        self.scan(options)?.count_rows()
    }

    /// Reads the rows at one range of positions.
    pub fn scan_range(&self, rows: Range<u64>, options: &ReadOptions) -> Result<Scan> {
        self.scan_ranges(&[rows], options)
    }

    /// Reads the rows at ranges of positions, which must be ascending, disjoint and in the dataset.
    pub fn scan_ranges(&self, rows: &[Range<u64>], options: &ReadOptions) -> Result<Scan> {
        let rows: Vec<_> = rows.iter().map(c_range).collect();
        // SAFETY: the dataset is open, and the ranges are read during the call only.
        unsafe {
            Scan::start(&self.failures, options, |raw, out, err| {
                sys::mini_dataset_scan_ranges(self.raw, rows.as_ptr(), rows.len(), raw, out, err)
            })
        }
    }

    /// Reads the rows at these positions, in this order; any order, and repeats, will do.
    pub fn take(&self, positions: &[u64], options: &ReadOptions) -> Result<Scan> {
        self.take_by(sys::MINI_TAKE_POSITIONS, positions, options)
    }

    /// The same by values of `_rowaddr`. One that is unknown or deleted is an error.
    pub fn take_addresses(&self, addresses: &[u64], options: &ReadOptions) -> Result<Scan> {
        self.take_by(sys::MINI_TAKE_ADDRESSES, addresses, options)
    }

    /// The same by values of `_rowid`. Finding stable ids may read, and so block.
    pub fn take_ids(&self, ids: &[u64], options: &ReadOptions) -> Result<Scan> {
        self.take_by(sys::MINI_TAKE_IDS, ids, options)
    }

    fn take_by(&self, by: u32, rows: &[u64], options: &ReadOptions) -> Result<Scan> {
        // SAFETY: the dataset is open, and the rows are read during the call only.
        unsafe {
            Scan::start(&self.failures, options, |raw, out, err| {
                sys::mini_dataset_take(self.raw, by, rows.as_ptr(), rows.len(), raw, out, err)
            })
        }
    }

    /// Cuts the rows that the statistics leave possible for the filter into at most `parts` splits of
    /// similar cost; into none if there are no such rows. Only with a filter does it read.
    pub fn split(&self, parts: usize, options: &ReadOptions) -> Result<Vec<Split>> {
        let mut raw = sys::mini_splits::default();
        options.with_raw(|options| {
            // SAFETY: the dataset is open, and the options outlive the call.
            self.failures.check(|err| unsafe {
                sys::mini_dataset_split(self.raw, parts, options, &mut raw, err)
            })
        })?;
        // SAFETY: the splits are the library's, and are freed once, after they are copied.
        unsafe {
            let copy = |split: &sys::mini_split| Split {
                token: slice_from(split.token.data, split.token.size).to_vec(),
                estimated_rows: split.estimated_rows,
                estimated_bytes: split.estimated_bytes,
            };
            let splits =
                slice_from(raw.items, raw.count).iter().map(|split| copy(&**split)).collect();
            sys::mini_splits_free(&mut raw);
            Ok(splits)
        }
    }

    /// Reads the rows of a split of this version, which [`Checkout::split`] opens. A split holds
    /// neither the columns nor the filter, so `options` give them again.
    pub fn scan_split(&self, token: &[u8], options: &ReadOptions) -> Result<Scan> {
        // SAFETY: the dataset is open, and the split is read during the call only.
        unsafe {
            Scan::start(&self.failures, options, |raw, out, err| {
                sys::mini_dataset_scan_split(self.raw, c_bytes(token), raw, out, err)
            })
        }
    }

    /// Reads and decodes every row, and checks each data file, the deleted rows and the row ids.
    pub fn verify(&self, options: &ReadOptions) -> Result<()> {
        options.with_raw(|raw| {
            // SAFETY: the dataset is open, and the options outlive the call.
            self.failures.check(|err| unsafe { sys::mini_dataset_verify(self.raw, raw, err) })
        })
    }
}

impl Clone for Dataset {
    fn clone(&self) -> Self {
        // SAFETY: the dataset is open.
        let raw = unsafe { sys::mini_dataset_retain(self.raw) };
        Self { raw, failures: self.failures.clone(), report: self.report }
    }
}

impl Drop for Dataset {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` holds.
        unsafe { sys::mini_dataset_close(self.raw) }
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Dataset").field(&self.info()).finish()
    }
}
