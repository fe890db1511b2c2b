use std::io;
use std::ops::Range;
use std::sync::Arc;

use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::runtime::Handle;

use super::{Client, check_may_submit, io_error};
use crate::callback::io_failure;
use crate::{AsyncSource, PendingRead, Result, SourceOptions};

/// An object, as the source of a [`File`](crate::File). If the store gives entity tags, a read fails
/// once the object has been replaced.
#[derive(Clone, Debug)]
pub struct ObjectSource {
    object: Arc<Object>,
    options: SourceOptions,
}

#[derive(Debug)]
struct Object {
    client: Client,
    path: Path,
    size: u64,
    e_tag: Option<String>,
}

/// A request takes as long as some megabytes do, so it is worth bridging small gaps. Cutting large
/// reads spreads them over connections, each of which is slower than the network.
pub(super) fn default_options() -> SourceOptions {
    SourceOptions::new().coalesce_gap(64 << 10).max_read_bytes(8 << 20)
}

impl ObjectSource {
    /// Asks for the object's size and entity tag. Reads will run on the current Tokio runtime.
    pub async fn open(store: Arc<dyn ObjectStore>, path: &Path) -> Result<Self> {
        let runtime = Handle::try_current().map_err(|cause| io_failure(io::Error::other(cause)))?;
        let meta = store.head(path).await.map_err(|cause| io_failure(io_error(cause)))?;
        Ok(Self::new(store, meta, runtime))
    }

    /// An object that was just listed, which saves asking. Reads will run on `runtime`.
    pub fn new(store: Arc<dyn ObjectStore>, meta: ObjectMeta, runtime: Handle) -> Self {
        Self::of(Client::new(store, runtime), meta.location, meta.size, meta.e_tag)
    }

    pub(super) fn of(client: Client, path: Path, size: u64, e_tag: Option<String>) -> Self {
        let e_tag = e_tag.filter(|tag| !tag.starts_with("W/")); // a weak one never matches
        Self { object: Arc::new(Object { client, path, size, e_tag }), options: default_options() }
    }

    /// Shapes its reads. By default gaps of 64 KiB are bridged, and reads are cut at 8 MiB.
    #[must_use]
    pub fn with_options(mut self, options: SourceOptions) -> Self {
        self.options = options;
        self
    }
}

impl Object {
    async fn fetch(self: Arc<Self>, range: Range<u64>) -> io::Result<impl AsRef<[u8]>> {
        let _permit = self.client.requests.acquire().await;
        let options = GetOptions::new().with_range(Some(range)).with_if_match(self.e_tag.clone());
        let reply = self.client.store.get_opts(&self.path, options).await.map_err(io_error)?;
        if reply.meta.size != self.size {
            let (path, found, wanted) = (&self.path, reply.meta.size, self.size);
            let message = format!("{path} has {found} bytes, not {wanted}: it was replaced or cut");
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        reply.bytes().await.map_err(io_error)
    }
}

impl AsyncSource for ObjectSource {
    fn size(&self) -> u64 {
        self.object.size
    }

    fn submit(&self, reads: Vec<PendingRead>) {
        if let Err(refusal) = check_may_submit() {
            let copy = || io::Error::new(refusal.kind(), refusal.to_string());
            return reads.into_iter().for_each(|read| read.finish(Err(copy())));
        }
        for read in reads {
            let fetch = self.object.clone().fetch(read.range());
            self.object.client.runtime.spawn(read.fill_from(fetch));
        }
    }

    fn options(&self) -> SourceOptions {
        self.options.clone()
    }
}
