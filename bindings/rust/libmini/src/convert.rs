//! Strings, ranges and schemas, to and from C.

use std::ffi::{CStr, CString, c_char};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{ptr, slice};

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_schema::{Schema, SchemaRef};
use libmini_sys as sys;

use crate::{Error, Result};

pub(crate) fn c_string(text: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(text.as_ref()).map_err(|_| {
        let shown = String::from_utf8_lossy(text.as_ref());
        Error::invalid(format!("{shown:?} holds a NUL character"))
    })
}

pub(crate) fn c_path(path: &Path) -> Result<CString> {
    c_string(path.as_os_str().as_bytes())
}

/// An array of C strings.
pub(crate) struct CStrings {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

impl CStrings {
    pub(crate) fn new(texts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Self> {
        let strings = texts.into_iter().map(c_string).collect::<Result<Vec<_>>>()?;
        Ok(Self { pointers: strings.iter().map(|text| text.as_ptr()).collect(), _strings: strings })
    }

    pub(crate) fn of_names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Self::new(names.into_iter().map(|name| name.as_ref().to_owned()))
    }

    /// Valid while `self` lives.
    pub(crate) fn pointers(&self) -> &[*const c_char] {
        &self.pointers
    }
}

/// Null for none. Valid while the string lives.
pub(crate) fn c_pointer(text: Option<&CString>) -> *const c_char {
    text.map_or(ptr::null(), |text| text.as_ptr())
}

/// Valid while `bytes` lives.
pub(crate) fn c_bytes(bytes: &[u8]) -> sys::mini_bytes {
    sys::mini_bytes { data: bytes.as_ptr(), size: bytes.len() }
}

pub(crate) fn known_size(size: u64) -> Option<u64> {
    (size != sys::MINI_SIZE_UNKNOWN).then_some(size)
}

pub(crate) fn time_from(nanoseconds: i64) -> SystemTime {
    let distance = Duration::from_nanos(nanoseconds.unsigned_abs());
    if nanoseconds < 0 {
        SystemTime::UNIX_EPOCH - distance
    } else {
        SystemTime::UNIX_EPOCH + distance
    }
}

/// `text` must be null, or end in a NUL.
pub(crate) unsafe fn optional_string(text: *const c_char) -> Option<String> {
    // SAFETY: the caller vouches for it.
    (!text.is_null()).then(|| unsafe { string_from(text) })
}

/// `text` must end in a NUL.
pub(crate) unsafe fn string_from(text: *const c_char) -> String {
    // SAFETY: the caller vouches for it.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

pub(crate) fn string_in(array: &[c_char]) -> String {
    let bytes: Vec<u8> =
        array.iter().map(|byte| byte.to_ne_bytes()[0]).take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// As [`slice::from_raw_parts`], but with no items the pointer may be null.
pub(crate) unsafe fn slice_from<'a, T>(items: *const T, count: usize) -> &'a [T] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the caller vouches for it.
    unsafe { slice::from_raw_parts(items, count) }
}

pub(crate) fn c_range(range: &Range<u64>) -> sys::mini_range {
    sys::mini_range { start: range.start, stop: range.end }
}

/// `items` must point to `count` ranges.
pub(crate) unsafe fn ranges_from(items: *const sys::mini_range, count: usize) -> Vec<Range<u64>> {
    // SAFETY: the caller vouches for it.
    unsafe { slice_from(items, count) }.iter().map(|range| range.start..range.stop).collect()
}

/// `fill` must have the library write its argument, or fail.
pub(crate) unsafe fn receive_ranges(
    fill: impl FnOnce(*mut sys::mini_ranges) -> Result<()>,
) -> Result<Vec<Range<u64>>> {
    let mut raw = sys::mini_ranges::default();
    fill(&mut raw)?;
    // SAFETY: the ranges are the library's, and are freed once, after they are copied.
    unsafe {
        let ranges = ranges_from(raw.items, raw.count);
        sys::mini_ranges_free(&mut raw);
        Ok(ranges)
    }
}

/// `fill` must have the library write its argument, or fail.
pub(crate) unsafe fn receive_schema(
    fill: impl FnOnce(*mut sys::ArrowSchema) -> Result<()>,
) -> Result<SchemaRef> {
    let mut raw = FFI_ArrowSchema::empty();
    fill(ptr::from_mut(&mut raw).cast())?;
    let mut mended = Vec::new();
    // SAFETY: the library has filled it, and does not look at `metadata` when it releases it.
    unsafe { mend_metadata(ptr::from_mut(&mut raw).cast(), &mut mended) };
    Ok(Arc::new(Schema::try_from(&raw)?))
}

/// Arrow's metadata is bytes, but arrow-rs refuses a schema whose metadata is not UTF-8. This points
/// each node at a copy in `store` that has U+FFFD for such bytes. `schema` must be valid.
unsafe fn mend_metadata(schema: *mut sys::ArrowSchema, store: &mut Vec<Vec<u8>>) {
    // SAFETY: the caller vouches for it, and so for its metadata and its children.
    unsafe {
        let Some(schema) = schema.as_mut() else { return };
        if !schema.metadata.is_null() {
            store.push(lossy_metadata(schema.metadata.cast()));
            schema.metadata = store[store.len() - 1].as_ptr().cast();
        }
        for child in slice_from(schema.children, schema.n_children as usize) {
            mend_metadata(*child, store);
        }
        mend_metadata(schema.dictionary, store);
    }
}

/// `at` must point to a count of entries, and then each key and value behind its length.
unsafe fn lossy_metadata(mut at: *const u8) -> Vec<u8> {
    // SAFETY: the caller vouches for each part.
    let mut next = |size| unsafe {
        let part = slice::from_raw_parts(at, size);
        at = at.add(size);
        part
    };
    let number =
        |bytes: &[u8]| u32::from_ne_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) as usize;
    let mut copy = next(4).to_vec();
    for _ in 0..2 * number(&copy) {
        let size = number(next(4));
        let text = String::from_utf8_lossy(next(size));
        copy.extend(u32::try_from(text.len()).unwrap_or(u32::MAX).to_ne_bytes());
        copy.extend(text.as_bytes());
    }
    copy
}

/// `bit` if `on`, or else 0.
pub(crate) fn flag<T: Default>(on: bool, bit: T) -> T {
    if on { bit } else { T::default() }
}

/// Declares builder methods, each of which sets the member of its own name.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $kind:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $name: $kind) -> Self {
            self.$name = $name.into();
            self
        }
    )*};
}
pub(crate) use setters;
