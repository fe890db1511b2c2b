//! Changing datasets.

use super::*;

pub const MINI_CHANGE_STABLE_ROW_IDS: u32 = 1;
pub const MINI_CHANGE_MIXED_FORMATS: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_change_report {
    pub struct_size: usize,
    pub version: u64,
    pub rows_added: u64,
    pub rows_updated: u64,
    pub rows_deleted: u64,
    pub fragments_added: u64,
    pub fragments_removed: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_change_options {
    pub struct_size: usize,
    pub context: *mut mini_context,
    pub cancel: mini_cancel,
    pub files: *const mini_writer_options,
    pub message: *const c_char,
    pub report: *mut mini_change_report,
    pub max_rows_per_file: u64,
    pub max_attempts: u32,
    pub flags: u32,
    pub next_stream: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            out: *mut *mut ArrowArrayStream,
            err: *mut mini_error,
        ) -> mini_status,
    >,
    pub next_stream_state: *mut c_void,
}

pub const MINI_MODE_CREATE: u32 = 0;
pub const MINI_MODE_APPEND: u32 = 1;
pub const MINI_MODE_OVERWRITE: u32 = 2;

opaque!(mini_dataset_writer);

pub const MINI_CLEANUP_DRY_RUN: u64 = 1;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_cleanup_options {
    pub struct_size: usize,
    pub cancel: mini_cancel,
    pub older_than_seconds: *const u64,
    pub removed: Option<unsafe extern "C" fn(state: *mut c_void, path: *const c_char, bytes: u64)>,
    pub state: *mut c_void,
    pub flags: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_cleanup_report {
    pub struct_size: usize,
    pub versions_kept: u64,
    pub versions_removed: u64,
    pub files_removed: u64,
    pub bytes_removed: u64,
}

unsafe extern "C" {
    pub fn mini_dataset_writer_open(
        store: *const mini_store,
        open_options: *const mini_dataset_options,
        mode: u32,
        schema: *const ArrowSchema,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset_writer,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_writer_open_path(
        path: *const c_char,
        open_options: *const mini_dataset_options,
        mode: u32,
        schema: *const ArrowSchema,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset_writer,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_writer_write(
        writer: *mut mini_dataset_writer,
        batch: *mut ArrowArray,
        schema: *const ArrowSchema,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_writer_write_stream(
        writer: *mut mini_dataset_writer,
        stream: *mut ArrowArrayStream,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_writer_commit(
        writer: *mut mini_dataset_writer,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_writer_finish(
        writer: *mut mini_dataset_writer,
        task: u64,
        receipt: *mut mini_bytes,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_writer_close(writer: *mut mini_dataset_writer);
    pub fn mini_dataset_commit_receipts(
        store: *const mini_store,
        open_options: *const mini_dataset_options,
        receipts: *const mini_bytes,
        count: usize,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_append(
        dataset: *mut mini_dataset,
        rows: *mut ArrowArrayStream,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_delete(
        dataset: *mut mini_dataset,
        filter: *const mini_filter,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_delete_addresses(
        dataset: *mut mini_dataset,
        addresses: *const u64,
        count: usize,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_upsert(
        dataset: *mut mini_dataset,
        rows: *mut ArrowArrayStream,
        keys: *const *const c_char,
        key_count: usize,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_add_columns(
        dataset: *mut mini_dataset,
        columns: *mut ArrowArrayStream,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_add_null_columns(
        dataset: *mut mini_dataset,
        schema: *const ArrowSchema,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_drop_columns(
        dataset: *mut mini_dataset,
        names: *const *const c_char,
        count: usize,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_rename_columns(
        dataset: *mut mini_dataset,
        names: *const *const c_char,
        new_names: *const *const c_char,
        count: usize,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_compact(
        dataset: *mut mini_dataset,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_restore(
        dataset: *mut mini_dataset,
        options: *const mini_change_options,
        out: *mut *mut mini_dataset,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_tag(
        dataset: *mut mini_dataset,
        name: *const c_char,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_remove_tag(
        dataset: *mut mini_dataset,
        name: *const c_char,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_dataset_cleanup(
        dataset: *mut mini_dataset,
        options: *const mini_cleanup_options,
        report: *mut mini_cleanup_report,
        err: *mut mini_error,
    ) -> mini_status;
}
