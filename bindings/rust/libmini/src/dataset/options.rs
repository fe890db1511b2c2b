use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libmini_sys as sys;

use crate::convert::{CStrings, c_bytes, c_pointer, c_string, setters};
use crate::options::{cancel_method, common_methods};
use crate::{CancelToken, Context, Error, ErrorKind, FileOptions, Result};

/// Which version of a dataset to open. One that is opened by number or tag can only be read,
/// restored and tagged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Checkout {
    version: Option<u64>,
    branch: Option<String>,
    tag: Option<String>,
    split: Option<Vec<u8>>,
}

impl Checkout {
    /// The latest version.
    pub fn latest() -> Self {
        Self::default()
    }

    /// The version with this number. The first is 1.
    pub fn version(number: u64) -> Self {
        Self { version: Some(number), ..Self::default() }
    }

    /// The version with this tag, which knows its branch.
    pub fn tag(name: impl Into<String>) -> Self {
        Self { tag: Some(name.into()), ..Self::default() }
    }

    /// The version that a [`Split`](crate::Split) with this token was made of.
    pub fn split(token: &[u8]) -> Self {
        Self { split: Some(token.to_vec()), ..Self::default() }
    }

    /// Looks on this branch, in place of the main one.
    pub fn on_branch(mut self, name: impl Into<String>) -> Self {
        self.branch = Some(name.into());
        self
    }

    /// The argument of `call` is valid during that call.
    pub(super) fn with_raw<T>(
        &self,
        call: impl FnOnce(&sys::mini_checkout) -> Result<T>,
    ) -> Result<T> {
        // C would take either of these for the latest version.
        if self.version == Some(0) {
            return Err(Error::new(ErrorKind::NotFound, "there is no version 0; the first is 1"));
        }
        if self.split.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::invalid("the split is empty"));
        }
        let branch = self.branch.as_ref().map(c_string).transpose()?;
        let tag = self.tag.as_ref().map(c_string).transpose()?;
        let mut raw = sys::mini_checkout::default();
        raw.version = self.version.unwrap_or(0);
        raw.branch = c_pointer(branch.as_ref());
        raw.tag = c_pointer(tag.as_ref());
        raw.split = self.split.as_deref().map(c_bytes).unwrap_or_default();
        call(&raw)
    }
}

/// How to open a [`Dataset`](crate::Dataset). For numbers, 0 means the default.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DatasetOptions {
    context: Option<Context>,
    pub(super) cancel: Option<CancelToken>,
    checkout: Checkout,
    files: FileOptions,
    allow_paths: Vec<PathBuf>,
    /// Each `from`, and then its `to`.
    moved_paths: Vec<PathBuf>,
    max_open_files: u64,
}

impl DatasetOptions {
    common_methods!();
    cancel_method!();
    setters! {
        /// The version to open. Default: the latest of the main branch.
        checkout: Checkout;
        /// How to open its data files. `cache_bytes` is for all of them together, the limits hold for
        /// the manifest too, and the context is not used.
        files: FileOptions;
        /// The most files kept open between reads. Default: 64 of a directory, else 1,024.
        max_open_files: u64;
    }

    /// Consents to reading a directory, file or URI outside the dataset, and all that lies below it.
    /// Clones, branches, blobs and symbolic links can name files anywhere; without consent they give
    /// [`ErrorKind::NotAllowed`].
    pub fn allow_path(mut self, path: impl AsRef<Path>) -> Self {
        self.allow_paths.push(path.as_ref().to_owned());
        self
    }

    /// Where the dataset names `from`, or anything below it, reads `to` instead. The first move
    /// that fits is used, and what it gives needs consent like any other path.
    pub fn moved_path(mut self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> Self {
        self.moved_paths.extend([from.as_ref().to_owned(), to.as_ref().to_owned()]);
        self
    }

    /// The argument of `call` is valid during that call.
    pub(super) fn with_raw<T>(
        &self,
        call: impl FnOnce(&sys::mini_dataset_options) -> Result<T>,
    ) -> Result<T> {
        let (allowed, mapped) = (c_paths(&self.allow_paths)?, c_paths(&self.moved_paths)?);
        let pairs = mapped.pointers().as_chunks().0.iter();
        let moved_paths: Vec<_> =
            pairs.map(|&[from, to]| sys::mini_moved_path { from, to }).collect();
        let files = self.files.raw();
        self.checkout.with_raw(|checkout| {
            let mut raw = sys::mini_dataset_options::default();
            raw.context = Context::raw(self.context.as_ref());
            raw.checkout = checkout;
            raw.files = &files;
            raw.cancel = CancelToken::raw(self.cancel.as_ref());
            raw.allow_paths.items = allowed.pointers().as_ptr();
            raw.allow_paths.count = allowed.pointers().len();
            raw.moved_paths = moved_paths.as_ptr();
            raw.moved_path_count = moved_paths.len();
            raw.max_open_files = self.max_open_files;
            call(&raw)
        })
    }
}

fn c_paths(paths: &[PathBuf]) -> Result<CStrings> {
    CStrings::new(paths.iter().map(|path| path.as_os_str().as_bytes()))
}
