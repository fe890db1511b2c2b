//! Looking inside a file. Names are as the file has them: escape them before printing.

use libmini_sys as sys;

use crate::convert::{string_from, string_in};
use crate::error::check;
use crate::{File, Result, Version};

/// A file as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileInfo {
    /// The version of the format.
    pub version: Version,
    /// The number of rows.
    pub rows: u64,
    /// The size of the file.
    pub bytes: u64,
    /// The size of its metadata.
    pub metadata_bytes: u64,
    /// The number of fields, at every depth.
    pub fields: u32,
    /// The number of stored columns: as a rule, one for each leaf field.
    pub columns: u32,
    /// The number of global buffers, which are numbered from 1.
    pub buffers: u32,
    /// Whether it has checksums, which files from Lance do not.
    pub has_checksums: bool,
    /// A hash of its metadata, to tell whether a path still holds the same file.
    pub fingerprint: u64,
    /// Whether checksums tie all data to the metadata. If not, files that differ only in their
    /// values may share a fingerprint.
    pub checks_content: bool,
}

/// What was asked of sources: by one scan, or by all users of a file since it was opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Calls of [`Source::read_many`](crate::Source::read_many) or
    /// [`AsyncSource::submit`](crate::AsyncSource::submit).
    pub round_trips: u64,
    /// Ranges in those calls.
    pub reads: u64,
    /// Bytes in those ranges.
    pub bytes: u64,
    /// Columns whose metadata has been parsed; 0 for a scan.
    pub columns_parsed: u64,
}

impl Counters {
    pub(crate) fn from_raw(raw: &sys::mini_counters) -> Self {
        let sys::mini_counters { round_trips, reads, bytes, columns_parsed, .. } = *raw;
        Self { round_trips, reads, bytes, columns_parsed }
    }
}

/// A field, as Lance describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldInfo {
    /// Its own name, not its path.
    pub name: String,
    /// Its type as Lance spells it, such as `timestamp:us:UTC`.
    pub logical_type: String,
    /// Its id.
    pub id: i32,
    /// The id of its parent; `None` at the top level.
    pub parent_id: Option<i32>,
    /// 0 at the top level.
    pub depth: u32,
    /// Whether it may be null.
    pub nullable: bool,
}

impl FieldInfo {
    /// `describe` must have the library fill in its first argument, with strings that outlive this
    /// call, or fail.
    pub(crate) unsafe fn receive(
        describe: impl FnOnce(*mut sys::mini_field_info, *mut sys::mini_error) -> sys::mini_status,
    ) -> Result<Self> {
        let mut raw = sys::mini_field_info::default();
        check(|err| describe(&mut raw, err))?;
        // SAFETY: the caller vouches for the strings.
        let (name, logical_type) = unsafe { (string_from(raw.name), string_from(raw.r#type)) };
        Ok(Self {
            name,
            logical_type,
            id: raw.id,
            parent_id: (raw.depth > 0).then_some(raw.parent_id),
            depth: raw.depth,
            nullable: raw.nullable != 0,
        })
    }
}

/// A stored column.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// The number of the field that it stores, as [`File::field_info`] takes it.
    pub field: u32,
    /// The number of pages.
    pub pages: u64,
    /// The size of its pages and statistics, and of its blobs where the file tells.
    pub bytes: u64,
    /// The size of its metadata.
    pub metadata_bytes: u64,
    /// Whether it has the statistics that pruning needs.
    pub has_statistics: bool,
}

/// How a page is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Small chunks, for narrow values.
    MiniBlock,
    /// Value by value, for wide ones.
    FullZip,
    /// No values.
    AllNull,
    /// One value.
    Constant,
    /// Descriptors of values that lie outside the page.
    Blob,
    /// Every page of format 2.0.
    Array,
    /// A layout from a later C library. Do not match on this: it may get a name of its own.
    Other,
}

/// A page of a column. Its codecs read like `zstd(flat(32))`, and are `None` where it has no such
/// part.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageInfo {
    /// Its first row. In format 2.0, a column inside a list counts items.
    pub first_row: u64,
    /// The number of rows.
    pub rows: u64,
    /// Its size.
    pub bytes: u64,
    /// Its layout.
    pub layout: Layout,
    /// The number of chunks of a mini-block page.
    pub chunks: u64,
    /// Whether the chunk table came with the metadata.
    pub inline_chunk_meta: bool,
    /// The size of the dictionary; 0 without one.
    pub dictionary_items: u64,
    /// The codec of the values.
    pub values: Option<String>,
    /// The codec of the dictionary.
    pub dictionary: Option<String>,
    /// The codec of the repetition levels.
    pub repetition: Option<String>,
    /// The codec of the definition levels.
    pub definition: Option<String>,
}

impl File {
    /// Describes the file.
    pub fn info(&self) -> FileInfo {
        let mut raw = sys::mini_file_info::default();
        // SAFETY: the file is open, and `raw` has its size set.
        unsafe { sys::mini_file_describe(self.raw, &mut raw) };
        FileInfo {
            version: Version(raw.format),
            rows: raw.rows,
            bytes: raw.bytes,
            metadata_bytes: raw.metadata_bytes,
            fields: raw.fields,
            columns: raw.columns,
            buffers: raw.buffers,
            has_checksums: raw.has_checksums != 0,
            fingerprint: raw.fingerprint,
            checks_content: raw.checks_content != 0,
        }
    }

    /// What was read so far.
    pub fn counters(&self) -> Counters {
        let mut raw = sys::mini_counters::default();
        // SAFETY: the file is open, and `raw` has its size set.
        unsafe { sys::mini_file_counters(self.raw, &mut raw) };
        Counters::from_raw(&raw)
    }

    /// Describes a field. They are numbered from 0, depth first, parents before their children.
    pub fn field_info(&self, field: u32) -> Result<FieldInfo> {
        // SAFETY: the file is open, which keeps the strings valid.
        unsafe {
            FieldInfo::receive(|out, err| sys::mini_file_describe_field(self.raw, field, out, err))
        }
    }

    /// Describes a stored column. They are numbered from 0.
    pub fn column_info(&self, column: u32) -> Result<ColumnInfo> {
        let mut raw = sys::mini_column_info::default();
        // SAFETY: the file is open, and `raw` has its size set.
        self.failures.check(|err| unsafe {
            sys::mini_file_describe_column(self.raw, column, &mut raw, err)
        })?;
        let sys::mini_column_info { field, pages, bytes, metadata_bytes, .. } = raw;
        Ok(ColumnInfo {
            field,
            pages,
            bytes,
            metadata_bytes,
            has_statistics: raw.has_statistics != 0,
        })
    }

    /// Describes a page of a stored column. They are numbered from 0.
    pub fn page_info(&self, column: u32, page: u64) -> Result<PageInfo> {
        let mut raw = sys::mini_page_info::default();
        // SAFETY: the file is open, and `raw` has its size set.
        self.failures.check(|err| unsafe {
            sys::mini_file_describe_page(self.raw, column, page, &mut raw, err)
        })?;
        let codec = |name| Some(string_in(name)).filter(|name| !name.is_empty());
        Ok(PageInfo {
            first_row: raw.first_row,
            rows: raw.rows,
            bytes: raw.bytes,
            layout: layout_from(raw.layout),
            chunks: raw.chunks,
            inline_chunk_meta: raw.inline_chunk_meta != 0,
            dictionary_items: raw.dictionary_items,
            values: codec(&raw.values),
            dictionary: codec(&raw.dictionary),
            repetition: codec(&raw.repetition),
            definition: codec(&raw.definition),
        })
    }
}

fn layout_from(raw: u32) -> Layout {
    match raw {
        sys::MINI_LAYOUT_MINI_BLOCK => Layout::MiniBlock,
        sys::MINI_LAYOUT_FULL_ZIP => Layout::FullZip,
        sys::MINI_LAYOUT_ALL_NULL => Layout::AllNull,
        sys::MINI_LAYOUT_CONSTANT => Layout::Constant,
        sys::MINI_LAYOUT_BLOB => Layout::Blob,
        sys::MINI_LAYOUT_ARRAY => Layout::Array,
        _ => Layout::Other,
    }
}
