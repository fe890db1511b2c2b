//! Changes to an open dataset. `docs/changing-datasets.md` covers conflicts and durability.

use std::ptr;

use arrow_array::RecordBatchReader;
use arrow_array::ffi::FFI_ArrowSchema;
use arrow_schema::Schema;
use libmini_sys as sys;

use crate::convert::{CStrings, c_pointer, c_string, flag, setters};
use crate::options::{cancel_method, common_methods};
use crate::{CancelToken, Context, Dataset, DatasetOptions, Filter, Result, WriterOptions, stream};

/// How a dataset is changed. For numbers, 0 means the default.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ChangeOptions {
    context: Option<Context>,
    pub(super) cancel: Option<CancelToken>,
    pub(super) dataset: DatasetOptions,
    files: WriterOptions,
    message: Option<String>,
    max_rows_per_file: u64,
    max_attempts: u32,
    stable_row_ids: bool,
    mixed_formats: bool,
}

impl ChangeOptions {
    common_methods!();
    cancel_method!();
    setters! {
        /// How the dataset is opened, by a change that is given a [`Location`](crate::Location). Its
        /// checkout may name only a branch.
        dataset: DatasetOptions;
        /// How data files are written, but for their context and cancel token. Their format is by
        /// default the dataset's.
        files: WriterOptions;
        /// The most rows in a new fragment. Default: 1,048,576.
        max_rows_per_file: u64;
        /// The most tries at a commit, while other writers come first. Default: 100.
        max_attempts: u32;
        /// A dataset that this change creates gives each row an id that outlasts upserts and
        /// compaction.
        stable_row_ids: bool;
        /// New files may have another format than the dataset's, as they must if that is 2.0. Lance
        /// before release 12 can then no longer open it.
        mixed_formats: bool;
    }

    /// Keeps `message` with the commit.
    pub fn message(mut self, message: impl Into<String>) -> Self {
        self.message = Some(message.into());
        self
    }

    /// The argument of `call` is valid during that call.
    pub(super) fn with_raw<T>(
        &self,
        report: *mut sys::mini_change_report,
        call: impl FnOnce(&sys::mini_change_options) -> Result<T>,
    ) -> Result<T> {
        let message = self.message.as_ref().map(c_string).transpose()?;
        self.files.with_raw(|files| {
            let mut raw = sys::mini_change_options::default();
            raw.context = Context::raw(self.context.as_ref());
            raw.cancel = CancelToken::raw(self.cancel.as_ref());
            raw.files = files;
            raw.message = c_pointer(message.as_ref());
            raw.report = report;
            raw.max_rows_per_file = self.max_rows_per_file;
            raw.max_attempts = self.max_attempts;
            raw.flags = flag(self.stable_row_ids, sys::MINI_CHANGE_STABLE_ROW_IDS)
                | flag(self.mixed_formats, sys::MINI_CHANGE_MIXED_FORMATS);
            call(&raw)
        })
    }
}

/// What a change did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChangeReport {
    /// The version that was committed; `None` if the change found nothing to do.
    pub version: Option<u64>,
    /// The number of new rows.
    pub rows_added: u64,
    /// The number of rows that an upsert replaced. They count as neither added nor deleted.
    pub rows_updated: u64,
    /// The number of rows that went.
    pub rows_deleted: u64,
    /// The number of new fragments.
    pub fragments_added: u64,
    /// The number of fragments that went.
    pub fragments_removed: u64,
}

impl ChangeReport {
    pub(super) fn from_raw(raw: &sys::mini_change_report) -> Self {
        Self {
            version: (raw.version != 0).then_some(raw.version),
            rows_added: raw.rows_added,
            rows_updated: raw.rows_updated,
            rows_deleted: raw.rows_deleted,
            fragments_added: raw.fragments_added,
            fragments_removed: raw.fragments_removed,
        }
    }
}

/// Each change commits a new version, and returns it. One that loses a race is rebased and tried
/// again, or gives [`ErrorKind::Conflict`](crate::ErrorKind::Conflict). After any failure but
/// [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown), nothing was committed.
impl Dataset {
    /// What the change did that returned this dataset; `None` for one that was opened.
    pub fn report(&self) -> Option<ChangeReport> {
        self.report
    }

    /// Appends rows. Columns are matched by name, and nullable ones may be missing.
    pub fn append(
        &self,
        mut rows: impl RecordBatchReader,
        options: &ChangeOptions,
    ) -> Result<Self> {
        // SAFETY: the dataset is open, and the stream stays ours.
        stream::lend(&mut rows, |rows| unsafe {
            self.change(options, |raw, out, err| {
                sys::mini_dataset_append(self.raw, rows, raw, out, err)
            })
        })
    }

    /// Deletes the rows for which `filter` is true.
    pub fn delete(&self, filter: &Filter, options: &ChangeOptions) -> Result<Self> {
        // SAFETY: the dataset is open, and the filter outlives the call.
        unsafe {
            self.change(options, |raw, out, err| {
                sys::mini_dataset_delete(self.raw, filter.raw(), raw, out, err)
            })
        }
    }

    /// Deletes rows by their values of `_rowaddr`; any order, and repeats, will do. It conflicts if
    /// another writer has moved or deleted one of them.
    pub fn delete_addresses(&self, addresses: &[u64], options: &ChangeOptions) -> Result<Self> {
        let (items, count) = (addresses.as_ptr(), addresses.len());
        // SAFETY: the dataset is open, and the addresses outlive the call.
        unsafe {
            self.change(options, |raw, out, err| {
                sys::mini_dataset_delete_addresses(self.raw, items, count, raw, out, err)
            })
        }
    }

    /// Each of `rows` replaces the row that has the same values in the top-level columns `keys`, or
    /// is added. A key that is null, is given twice or matches several rows is refused.
    pub fn upsert(
        &self,
        mut rows: impl RecordBatchReader,
        keys: impl IntoIterator<Item = impl AsRef<str>>,
        options: &ChangeOptions,
    ) -> Result<Self> {
        let keys = CStrings::of_names(keys)?;
        let keys = keys.pointers();
        // SAFETY: the dataset is open, the keys outlive the call, and the stream stays ours.
        stream::lend(&mut rows, |rows| unsafe {
            self.change(options, |raw, out, err| {
                sys::mini_dataset_upsert(self.raw, rows, keys.as_ptr(), keys.len(), raw, out, err)
            })
        })
    }

    /// Adds top-level columns. `columns` has one row for each row of this version, in scan order.
    pub fn add_columns(
        &self,
        mut columns: impl RecordBatchReader,
        options: &ChangeOptions,
    ) -> Result<Self> {
        // SAFETY: the dataset is open, and the stream stays ours.
        stream::lend(&mut columns, |columns| unsafe {
            self.change(options, |raw, out, err| {
                sys::mini_dataset_add_columns(self.raw, columns, raw, out, err)
            })
        })
    }

    /// Adds the fields of `schema`, which are nullable, as null in every row. It writes no data.
    pub fn add_null_columns(&self, schema: &Schema, options: &ChangeOptions) -> Result<Self> {
        let schema = FFI_ArrowSchema::try_from(schema)?;
        let schema = ptr::from_ref(&schema).cast();
        // SAFETY: the dataset is open, and the schema outlives the call.
        unsafe {
            self.change(options, |raw, out, err| {
                sys::mini_dataset_add_null_columns(self.raw, schema, raw, out, err)
            })
        }
    }

    /// Drops columns, or members of structs such as `point.x`, with their indices.
    pub fn drop_columns(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        options: &ChangeOptions,
    ) -> Result<Self> {
        let names = CStrings::of_names(names)?;
        let names = names.pointers();
        // SAFETY: the dataset is open, and the names outlive the call.
        unsafe {
            self.change(options, |raw, out, err| {
                sys::mini_dataset_drop_columns(self.raw, names.as_ptr(), names.len(), raw, out, err)
            })
        }
    }

    /// Renames fields, all at once. Each pair has a name or path, and a new name that is no path.
    pub fn rename_columns(
        &self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
        options: &ChangeOptions,
    ) -> Result<Self> {
        let (old, new): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let (count, old, new) = (old.len(), CStrings::of_names(old)?, CStrings::of_names(new)?);
        let (old, new) = (old.pointers().as_ptr(), new.pointers().as_ptr());
        // SAFETY: the dataset is open, and the names outlive the call.
        unsafe {
            self.change(options, |raw, out, err| {
                sys::mini_dataset_rename_columns(self.raw, old, new, count, raw, out, err)
            })
        }
    }

    /// Joins small fragments, and rewrites those of which over a tenth is deleted. Their rows move
    /// to the end of the scan order.
    pub fn compact(&self, options: &ChangeOptions) -> Result<Self> {
        // SAFETY: the dataset is open.
        unsafe {
            self.change(options, |raw, out, err| sys::mini_dataset_compact(self.raw, raw, out, err))
        }
    }

    /// Commits this version's rows, schema and indices again, as the latest version.
    pub fn restore(&self, options: &ChangeOptions) -> Result<Self> {
        // SAFETY: the dataset is open.
        unsafe {
            self.change(options, |raw, out, err| sys::mini_dataset_restore(self.raw, raw, out, err))
        }
    }

    /// `call` must have the library change this dataset, with the arguments that it is given.
    unsafe fn change(
        &self,
        options: &ChangeOptions,
        call: impl FnOnce(
            &sys::mini_change_options,
            *mut *mut sys::mini_dataset,
            *mut sys::mini_error,
        ) -> sys::mini_status,
    ) -> Result<Self> {
        let (mut raw, mut report) = (ptr::null_mut(), sys::mini_change_report::default());
        options.with_raw(&mut report, |options| {
            self.failures.check(|err| call(options, &mut raw, err))
        })?;
        let report = Some(ChangeReport::from_raw(&report));
        Ok(Self { raw, failures: self.failures.clone(), report })
    }
}
