//! Where a dataset's objects lie.

mod export;
mod opening;

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

pub(crate) use export::export;
pub use opening::PendingOpen;

use crate::Sink;
use crate::convert::setters;

/// Where a dataset's objects lie, if not in a local directory. Give it as
/// [`Location::store`](crate::Location::store).
///
/// Paths are relative to the dataset, with `/` between their parts, none of which is empty, `.` or
/// `..`. Three kinds of [`io::Error`] have a meaning: `NotFound`, `AlreadyExists` and
/// `Unsupported`. Scans call only [`open`](Self::open), so the rest may block.
pub trait Store: Send + Sync {
    /// Opens an object. Finish the request before returning, or later on any thread.
    fn open(&self, request: PendingOpen);

    /// Lists what lies directly in `folder`, which has no `/` at its end; `""` is the top. One that
    /// is not there is empty, or `NotFound`.
    fn list(&self, folder: &str) -> io::Result<Entries<'_>> {
        Err(unsupported("list", folder))
    }

    /// Starts an object, making any folder that it needs. It must appear whole, and be durable, when
    /// the sink's `commit` succeeds. After any other failure of `commit` than the three with a
    /// meaning, libmini reads the object back to learn whether it took effect.
    fn create(&self, object: &NewObject<'_>) -> io::Result<Box<dyn Sink>> {
        Err(unsupported("create", object.path))
    }

    /// Removes an object or an empty folder. One that is not there is `Ok`, or `NotFound`.
    fn remove(&self, path: &str) -> io::Result<()> {
        Err(unsupported("remove", path))
    }

    /// A store for `location`, which is one that
    /// [`DatasetOptions::allow_path`](crate::DatasetOptions::allow_path) names. That store is asked
    /// to open `""` if the location is itself an object. This should do no I/O. With `None`, a local
    /// path is served from the disk, and any other cannot be read.
    fn reach(&self, location: &str) -> io::Result<Option<Arc<dyn Store>>> {
        let _ = location;
        Ok(None)
    }

    /// What this store can do. It is asked each time a dataset is opened.
    fn options(&self) -> StoreOptions {
        StoreOptions::new()
    }
}

fn unsupported(verb: &str, path: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("this store cannot {verb} {path:?}"))
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn open(&self, request: PendingOpen) {
        S::open(self, request)
    }

    fn list(&self, folder: &str) -> io::Result<Entries<'_>> {
        S::list(self, folder)
    }

    fn create(&self, object: &NewObject<'_>) -> io::Result<Box<dyn Sink>> {
        S::create(self, object)
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        S::remove(self, path)
    }

    fn reach(&self, location: &str) -> io::Result<Option<Arc<dyn Store>>> {
        S::reach(self, location)
    }

    fn options(&self) -> StoreOptions {
        S::options(self)
    }
}

/// What a [`Store`] can do.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct StoreOptions {
    lists: Option<bool>,
    sorted: bool,
    creates_if_absent: bool,
    location: Option<String>,
}

impl StoreOptions {
    /// A store that lists in any order, and is only read.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Whether it can list, as a web server cannot. If not, the latest version is found from
        /// the dataset's hint. Default: yes.
        lists: bool;
        /// It lists in ascending order of the names' bytes, so a search can stop early.
        sorted: bool;
        /// It honours [`NewObject::if_absent`]. Without this, nothing is committed to it.
        creates_if_absent: bool;
    }

    /// The dataset's absolute path or URI, such as `s3://bucket/table`, without credentials.
    /// Branches name their dataset's files that way, and need no consent if it is known.
    pub fn location(mut self, location: impl Into<String>) -> Self {
        self.location = Some(location.into());
        self
    }
}

/// What [`Store::list`] gives. libmini stops reading it once it has what it needs.
pub type Entries<'a> = Box<dyn Iterator<Item = io::Result<Entry>> + 'a>;

/// An object or a folder, as a [`Store`] lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The last part of its path.
    pub name: String,
    /// Whether it is a folder.
    pub is_folder: bool,
    /// The size of an object.
    pub size: Option<u64>,
    /// When an object was written. A cleanup goes by this.
    pub modified: Option<SystemTime>,
}

impl Entry {
    /// An object.
    pub fn object(name: impl Into<String>, size: u64, modified: SystemTime) -> Self {
        Self { name: name.into(), is_folder: false, size: Some(size), modified: Some(modified) }
    }

    /// A folder.
    pub fn folder(name: impl Into<String>) -> Self {
        Self { name: name.into(), is_folder: true, size: None, modified: None }
    }
}

/// An object that a [`Store`] is asked to create.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewObject<'a> {
    /// Its path in the dataset.
    pub path: &'a str,
    /// The size of all that will be written, if that is known.
    pub size: Option<u64>,
    /// If the path is taken, change nothing and fail with `AlreadyExists`, at the latest in the
    /// sink's `commit`. Of writers that race, exactly one must succeed. Otherwise the object
    /// replaces any other.
    pub if_absent: bool,
    /// Whether it must survive a crash of the machine.
    pub durable: bool,
}
