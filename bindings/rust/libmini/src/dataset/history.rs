//! Versions, tags, branches and indices.

use std::ptr;
use std::time::SystemTime;

use libmini_sys as sys;

use crate::convert::{c_string, known_size, optional_string, slice_from, time_from};
use crate::{Dataset, Result};

/// A version, and the change that made it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VersionInfo {
    /// Its number.
    pub version: u64,
    /// When it was committed.
    pub timestamp: SystemTime,
    /// Its rows, if the manifest tells.
    pub rows: Option<u64>,
    /// Such as `append` or `delete`, if the manifest tells.
    pub operation: Option<String>,
    /// The message that was kept with the commit. It may hold control characters.
    pub message: Option<String>,
}

/// A tag or a branch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    /// Its name.
    pub name: String,
    /// The version that a tag marks, or where a branch began.
    pub version: u64,
    /// The branch of that version; `None` for the main one.
    pub branch: Option<String>,
}

/// An index. libmini keeps indices, but does not use them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexInfo {
    /// Its name.
    pub name: String,
    /// The version that it was made of.
    pub version: u64,
}

/// `entry` must be from a list that is not yet freed.
unsafe fn copy(entry: &sys::mini_dataset_entry) -> (Reference, VersionInfo) {
    // SAFETY: the caller vouches for the strings.
    let [name, branch, operation, message] =
        [entry.name, entry.branch, entry.operation, entry.message]
            .map(|text| unsafe { optional_string(text) });
    let (version, timestamp) = (entry.version, time_from(entry.timestamp_ns));
    let reference = Reference { name: name.unwrap_or_default(), version, branch };
    (
        reference,
        VersionInfo { version, timestamp, rows: known_size(entry.rows), operation, message },
    )
}

impl Dataset {
    /// The numbers of the versions that this branch has now, oldest first.
    pub fn versions(&self) -> Result<Vec<u64>> {
        self.list(sys::MINI_DATASET_VERSIONS, |_, commit| commit.version)
    }

    /// The same versions in detail, for which it reads each manifest.
    pub fn history(&self) -> Result<Vec<VersionInfo>> {
        self.list(sys::MINI_DATASET_HISTORY, |_, commit| commit)
    }

    /// The tags that the dataset has now, by name.
    pub fn tags(&self) -> Result<Vec<Reference>> {
        self.list(sys::MINI_DATASET_TAGS, |tag, _| tag)
    }

    /// The branches that the dataset has now, by name.
    pub fn branches(&self) -> Result<Vec<Reference>> {
        self.list(sys::MINI_DATASET_BRANCHES, |branch, _| branch)
    }

    /// The indices of this version, by name.
    pub fn indices(&self) -> Result<Vec<IndexInfo>> {
        self.list(sys::MINI_DATASET_INDICES, |Reference { name, version, .. }, _| IndexInfo {
            name,
            version,
        })
    }

    /// An entry is read both as a reference and as a commit, and `pick` keeps what `what` fills in.
    fn list<T>(&self, what: u32, pick: fn(Reference, VersionInfo) -> T) -> Result<Vec<T>> {
        let mut raw = sys::mini_dataset_entries::default();
        // SAFETY: the dataset is open. The entries are freed once, after they are copied.
        unsafe {
            self.failures
                .check(|err| sys::mini_dataset_list(self.raw, what, ptr::null(), &mut raw, err))?;
            let entries = slice_from(raw.items, raw.count).iter().map(|entry| copy(&**entry));
            let picked = entries.map(|(reference, commit)| pick(reference, commit)).collect();
            sys::mini_dataset_entries_free(&mut raw);
            Ok(picked)
        }
    }

    /// Names this version, which a cleanup then keeps. A name has letters, digits and `.-_`, and
    /// must be new.
    pub fn tag(&self, name: &str) -> Result<()> {
        let name = c_string(name)?;
        // SAFETY: the dataset is open, and the name outlives the call.
        self.failures.check(|err| unsafe { sys::mini_dataset_tag(self.raw, name.as_ptr(), err) })
    }

    /// Removes a tag, which must exist.
    pub fn remove_tag(&self, name: &str) -> Result<()> {
        let name = c_string(name)?;
        // SAFETY: the dataset is open, and the name outlives the call.
        self.failures
            .check(|err| unsafe { sys::mini_dataset_remove_tag(self.raw, name.as_ptr(), err) })
    }
}
