//! Looking inside a file.

use super::*;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_file_info {
    pub struct_size: usize,
    pub rows: u64,
    pub bytes: u64,
    pub metadata_bytes: u64,
    pub format: u32,
    pub fields: u32,
    pub columns: u32,
    pub buffers: u32,
    pub has_checksums: u32,
    pub reserved: u32,
    pub fingerprint: u64,
    pub checks_content: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_field_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub r#type: *const c_char,
    pub id: i32,
    pub parent_id: i32,
    pub depth: u32,
    pub nullable: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_column_info {
    pub struct_size: usize,
    pub pages: u64,
    pub bytes: u64,
    pub metadata_bytes: u64,
    pub field: u32,
    pub has_statistics: u32,
}

pub const MINI_LAYOUT_MINI_BLOCK: u32 = 1;
pub const MINI_LAYOUT_FULL_ZIP: u32 = 2;
pub const MINI_LAYOUT_ALL_NULL: u32 = 3;
pub const MINI_LAYOUT_CONSTANT: u32 = 4;
pub const MINI_LAYOUT_BLOB: u32 = 5;
pub const MINI_LAYOUT_ARRAY: u32 = 6;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct mini_page_info {
    pub struct_size: usize,
    pub first_row: u64,
    pub rows: u64,
    pub bytes: u64,
    pub chunks: u64,
    pub dictionary_items: u64,
    pub layout: u32,
    pub inline_chunk_meta: u32,
    pub values: [c_char; 192],
    pub dictionary: [c_char; 64],
    pub repetition: [c_char; 64],
    pub definition: [c_char; 64],
}

unsafe extern "C" {
    pub fn mini_file_describe(file: *const mini_file, out: *mut mini_file_info);
    pub fn mini_file_describe_field(
        file: *const mini_file,
        field: u32,
        out: *mut mini_field_info,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_describe_column(
        file: *mut mini_file,
        column: u32,
        out: *mut mini_column_info,
        err: *mut mini_error,
    ) -> mini_status;
    pub fn mini_file_describe_page(
        file: *mut mini_file,
        column: u32,
        page: u64,
        out: *mut mini_page_info,
        err: *mut mini_error,
    ) -> mini_status;
}
