//! Reading datasets.

use super::*;

opaque!(mini_dataset);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_checkout {
    pub struct_size: usize,
    pub version: u64,
    pub branch: *const c_char,
    pub tag: *const c_char,
    pub split: mini_bytes,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_moved_path {
    pub from: *const c_char,
    pub to: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_dataset_options {
    pub struct_size: usize,
    pub context: *mut mini_context,
    pub checkout: *const mini_checkout,
    pub files: *const mini_file_options,
    pub cancel: mini_cancel,
    pub allow_paths: mini_paths,
    pub moved_paths: *const mini_moved_path,
    pub moved_path_count: usize,
    pub max_open_files: u64,
}

pub const MINI_READ_ROW_ID: u32 = 256;
pub const MINI_READ_ROW_ADDRESS: u32 = 512;

pub const MINI_TAKE_POSITIONS: u32 = 0;
pub const MINI_TAKE_ADDRESSES: u32 = 1;
pub const MINI_TAKE_IDS: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_split {
    pub struct_size: usize,
    pub token: mini_bytes,
    pub estimated_rows: u64,
    pub estimated_bytes: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_statistics_list {
    pub items: *const *const mini_column_statistics,
    pub count: usize,
    pub owner: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_splits {
    pub items: *const *const mini_split,
    pub count: usize,
    pub owner: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_key_value {
    pub key: *const c_char,
    pub value: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_dataset_info {
    pub struct_size: usize,
    pub version: u64,
    pub branch: *const c_char,
    pub timestamp_ns: i64,
    pub writer: *const c_char,
    pub fingerprint: u64,
    pub rows: u64,
    pub deleted_rows: u64,
    pub fragments: u64,
    pub data_files: u64,
    pub bytes: u64,
    pub metadata: *const mini_key_value,
    pub metadata_count: usize,
    pub config: *const mini_key_value,
    pub config_count: usize,
    pub format: u32,
    pub fields: u32,
    pub stable_row_ids: u32,
    pub reserved: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_fragment_info {
    pub struct_size: usize,
    pub id: u64,
    pub first_row: u64,
    pub rows: u64,
    pub deleted_rows: u64,
    pub data_files: u64,
    pub bytes: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_data_file_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub base: *const c_char,
    pub bytes: u64,
    pub format: u32,
    pub reserved: u32,
}

pub const MINI_DATASET_VERSIONS: u32 = 1;
pub const MINI_DATASET_HISTORY: u32 = 2;
pub const MINI_DATASET_TAGS: u32 = 3;
pub const MINI_DATASET_BRANCHES: u32 = 4;
pub const MINI_DATASET_INDICES: u32 = 5;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_dataset_entry {
    pub struct_size: usize,
    pub name: *const c_char,
    pub branch: *const c_char,
    pub version: u64,
    pub timestamp_ns: i64,
    pub rows: u64,
    pub operation: *const c_char,
    pub message: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mini_dataset_entries {
    pub items: *const *const mini_dataset_entry,
    pub count: usize,
    pub owner: *mut c_void,
}

unsafe extern "C" {
    pub fn mini_dataset_open(
        store: *const mini_store,
        options: *const mini_dataset_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_open_path(
        path: *const c_char,
        options: *const mini_dataset_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_checkout(
        dataset: *mut mini_dataset,
        checkout: *const mini_checkout,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_retain(dataset: *mut mini_dataset) -> *mut mini_dataset;
    pub fn mini_dataset_close(dataset: *mut mini_dataset);
    pub fn mini_dataset_version(dataset: *const mini_dataset) -> u64;
    pub fn mini_dataset_rows(dataset: *const mini_dataset) -> u64;
    pub fn mini_dataset_schema(
        dataset: *mut mini_dataset,
        out: *mut ArrowSchema,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_check_filter(
        dataset: *mut mini_dataset,
        filter: *const mini_filter,
        used: *mut u8,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_scan(
        dataset: *mut mini_dataset,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_scan_ranges(
        dataset: *mut mini_dataset,
        ranges: *const mini_range,
        count: usize,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_take(
        dataset: *mut mini_dataset,
        by: u32,
        rows: *const u64,
        count: usize,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_verify(
        dataset: *mut mini_dataset,
        options: *const mini_read_options,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_statistics(
        dataset: *mut mini_dataset,
        options: *const mini_read_options,
        out: *mut mini_statistics_list,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_statistics_list_free(list: *mut mini_statistics_list);
    pub fn mini_dataset_split(
        dataset: *mut mini_dataset,
        parts: usize,
        options: *const mini_read_options,
        out: *mut mini_splits,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_splits_free(splits: *mut mini_splits);
    pub fn mini_dataset_scan_split(
        dataset: *mut mini_dataset,
        token: mini_bytes,
        options: *const mini_read_options,
        out: *mut *mut mini_scan,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_describe(dataset: *const mini_dataset, out: *mut mini_dataset_info);
    pub fn mini_dataset_describe_field(
        dataset: *const mini_dataset,
        field: u32,
        out: *mut mini_field_info,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_describe_fragment(
        dataset: *const mini_dataset,
        fragment: u64,
        out: *mut mini_fragment_info,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_describe_data_file(
        dataset: *const mini_dataset,
        fragment: u64,
        file: u64,
        out: *mut mini_data_file_info,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_list(
        dataset: *mut mini_dataset,
        what: u32,
        cancel: *const mini_cancel,
        out: *mut mini_dataset_entries,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_entries_free(entries: *mut mini_dataset_entries);
}
