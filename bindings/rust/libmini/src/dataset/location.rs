use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libmini_sys as sys;

use super::DatasetOptions;
use crate::callback::Failures;
use crate::convert::c_path;
use crate::error::check;
use crate::{Result, Store, store};

/// Where a dataset lies. The path of a local directory converts to one.
#[derive(Clone)]
pub struct Location(Kind);

#[derive(Clone)]
enum Kind {
    Directory(PathBuf),
    Store(Arc<dyn Store>),
}

impl Location {
    /// The top of `store`.
    pub fn store(store: impl Store + 'static) -> Self {
        Self(Kind::Store(Arc::new(store)))
    }

    /// Makes a call of the C library that must take over the store, on failure too. Its other
    /// arguments are valid during the call. The result gets the store's later failures.
    pub(super) fn hand_over(
        self,
        options: &DatasetOptions,
        call: impl FnOnce(
            &sys::mini_store,
            &sys::mini_dataset_options,
            *mut sys::mini_error,
        ) -> sys::mini_status,
    ) -> Result<Arc<Failures>> {
        let failures = Arc::<Failures>::default();
        options.with_raw(|options| {
            let store = match self.0 {
                Kind::Directory(path) => local_store(&path, options)?,
                Kind::Store(store) => store::export(store, failures.clone())?,
            };
            failures.check(|err| call(&store, options, err))
        })?;
        Ok(failures)
    }
}

fn local_store(path: &Path, options: &sys::mini_dataset_options) -> Result<sys::mini_store> {
    let (path, mut store) = (c_path(path)?, sys::mini_store::default());
    // SAFETY: the arguments outlive the call, and `store` has its size set.
    check(|err| unsafe {
        sys::mini_store_from_path(
            options.context,
            path.as_ptr(),
            &options.allow_paths,
            &mut store,
            err,
        )
    })?;
    Ok(store)
}

impl<P: AsRef<Path>> From<P> for Location {
    fn from(path: P) -> Self {
        Self(Kind::Directory(path.as_ref().to_owned()))
    }
}

impl From<&Location> for Location {
    fn from(location: &Location) -> Self {
        location.clone()
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Directory(path) => formatter.debug_tuple("Directory").field(path).finish(),
            Kind::Store(store) => formatter.debug_tuple("Store").field(&store.options()).finish(),
        }
    }
}
