//! Looking inside one version, which reads nothing. Names are as the dataset has them: escape them
//! before printing.

use std::collections::BTreeMap;
use std::time::SystemTime;

use libmini_sys as sys;

use crate::convert::{known_size, optional_string, slice_from, string_from, time_from};
use crate::error::check;
use crate::{Dataset, FieldInfo, Result, Version};

/// A version of a dataset, as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DatasetInfo {
    /// Its number.
    pub version: u64,
    /// Its branch; `None` on the main one.
    pub branch: Option<String>,
    /// When it was committed.
    pub timestamp: SystemTime,
    /// The library that committed it, such as `lance 15.0.0`; or empty.
    pub writer: String,
    /// A hash of its manifest, which tells a dataset from one made later in its place.
    pub fingerprint: u64,
    /// The rows that are not deleted.
    pub rows: u64,
    /// The rows that are deleted, but still stored.
    pub deleted_rows: u64,
    /// The number of fragments.
    pub fragments: u64,
    /// The number of data files.
    pub data_files: u64,
    /// The size of the data files whose size the manifest records.
    pub bytes: u64,
    /// The table's own metadata. The schema has metadata too.
    pub metadata: BTreeMap<String, String>,
    /// The table's configuration.
    pub config: BTreeMap<String, String>,
    /// The format of new files, if libmini knows it.
    pub file_version: Option<Version>,
    /// The number of fields, at every depth.
    pub fields: u32,
    /// Whether rows have ids that outlast upserts and compaction.
    pub stable_row_ids: bool,
}

/// A fragment: a run of rows that lie in the same files.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FragmentInfo {
    /// Its id, which is the upper half of its rows' addresses.
    pub id: u64,
    /// The position of its first row that is not deleted.
    pub first_row: u64,
    /// The rows that are not deleted.
    pub rows: u64,
    /// The rows that are.
    pub deleted_rows: u64,
    /// The number of data files.
    pub data_files: u64,
    /// The size of those whose size the manifest records.
    pub bytes: u64,
}

/// A data file of a fragment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DataFileInfo {
    /// Its name.
    pub name: String,
    /// The path or URI that it lies under; `None` for the dataset or its branch.
    pub base: Option<String>,
    /// Its size, if the manifest records that.
    pub bytes: Option<u64>,
    /// Its format.
    pub file_version: Version,
}

/// `items` must point to `count` pairs of strings.
unsafe fn map_from(items: *const sys::mini_key_value, count: usize) -> BTreeMap<String, String> {
    // SAFETY: the caller vouches for them.
    unsafe {
        let pairs = slice_from(items, count).iter();
        pairs.map(|pair| (string_from(pair.key), string_from(pair.value))).collect()
    }
}

impl Dataset {
    /// Describes this version.
    pub fn info(&self) -> DatasetInfo {
        let mut raw = sys::mini_dataset_info::default();
        // SAFETY: the dataset is open, which keeps the strings valid, and `raw` has its size set.
        unsafe {
            sys::mini_dataset_describe(self.raw, &mut raw);
            DatasetInfo {
                version: raw.version,
                branch: optional_string(raw.branch),
                timestamp: time_from(raw.timestamp_ns),
                writer: string_from(raw.writer),
                fingerprint: raw.fingerprint,
                rows: raw.rows,
                deleted_rows: raw.deleted_rows,
                fragments: raw.fragments,
                data_files: raw.data_files,
                bytes: raw.bytes,
                metadata: map_from(raw.metadata, raw.metadata_count),
                config: map_from(raw.config, raw.config_count),
                file_version: (raw.format != 0).then_some(Version(raw.format)),
                fields: raw.fields,
                stable_row_ids: raw.stable_row_ids != 0,
            }
        }
    }

    /// Describes a field. They are numbered from 0, depth first, parents before their children.
    pub fn field_info(&self, field: u32) -> Result<FieldInfo> {
        // SAFETY: the dataset is open, which keeps the strings valid.
        unsafe {
            FieldInfo::receive(|out, err| {
                sys::mini_dataset_describe_field(self.raw, field, out, err)
            })
        }
    }

    /// Describes a fragment. They are numbered from 0, in scan order.
    pub fn fragment_info(&self, fragment: u64) -> Result<FragmentInfo> {
        let mut raw = sys::mini_fragment_info::default();
        // SAFETY: the dataset is open, and `raw` has its size set.
        check(|err| unsafe {
            sys::mini_dataset_describe_fragment(self.raw, fragment, &mut raw, err)
        })?;
        let sys::mini_fragment_info {
            id, first_row, rows, deleted_rows, data_files, bytes, ..
        } = raw;
        Ok(FragmentInfo { id, first_row, rows, deleted_rows, data_files, bytes })
    }

    /// Describes a data file of a fragment. They are numbered from 0.
    pub fn data_file_info(&self, fragment: u64, file: u64) -> Result<DataFileInfo> {
        let mut raw = sys::mini_data_file_info::default();
        // SAFETY: the dataset is open, which keeps the strings valid, and `raw` has its size set.
        let (name, base) = unsafe {
            check(|err| {
                sys::mini_dataset_describe_data_file(self.raw, fragment, file, &mut raw, err)
            })?;
            (string_from(raw.name), optional_string(raw.base))
        };
        Ok(DataFileInfo {
            name,
            base,
            bytes: known_size(raw.bytes),
            file_version: Version(raw.format),
        })
    }
}
