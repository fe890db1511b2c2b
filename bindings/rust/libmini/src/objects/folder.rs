use std::io;
use std::sync::Arc;

use object_store::path::Path;
use object_store::{ListResult, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use super::source::default_options;
use super::{Client, ObjectSink, ObjectSource, check_may_submit, io_error};
use crate::{
    Entries, Entry, Location, NewObject, PendingOpen, Sink, SourceOptions, Store, StoreOptions,
};

/// A larger object is read by ranges, so that the library can hold its size against its limits first.
const MOST_FETCHED_WHOLE: u64 = 8 << 20;

/// A folder of an [`ObjectStore`], as the [`Store`] of a dataset. It converts to a [`Location`].
///
/// A commit uses [`PutMode::Create`]. If the store lacks that, it fails with
/// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported), and commits nothing.
#[derive(Clone, Debug)]
#[must_use]
pub struct ObjectFolder {
    client: Client,
    prefix: Path,
    lists: bool,
    sources: SourceOptions,
    /// That of the store's top.
    url: Option<String>,
    others: Vec<(String, Arc<dyn ObjectStore>)>,
}

impl ObjectFolder {
    /// The objects of `store` below `prefix`. Requests run on `runtime`, such as `Handle::current()`.
    pub fn new(store: Arc<dyn ObjectStore>, prefix: Path, runtime: Handle) -> Self {
        let (client, sources) = (Client::new(store, runtime), default_options());
        Self { client, prefix, lists: true, sources, url: None, others: Vec::new() }
    }

    /// The URL of the store's top, such as `s3://bucket`. Branches and clones name files by URL, so
    /// they can be read only if this is known.
    pub fn with_url(mut self, url: &str) -> Self {
        self.url = Some(url.strip_suffix('/').unwrap_or(url).to_owned());
        self
    }

    /// Another store in which the dataset may name files, such as the bucket that it was cloned from.
    /// Reading there still needs [consent](crate::DatasetOptions::allow_path).
    pub fn with_other_store(mut self, url: &str, store: Arc<dyn ObjectStore>) -> Self {
        self.others.push((url.to_owned(), store));
        self
    }

    /// Whether the store can list, as a plain web server cannot. Default: yes.
    pub fn with_listing(mut self, lists: bool) -> Self {
        self.lists = lists;
        self
    }

    /// Shapes its reads, as [`ObjectSource::with_options`] does.
    pub fn with_source_options(mut self, options: SourceOptions) -> Self {
        self.sources = options;
        self
    }

    /// The most reads in flight at once, over all scans. Default: 128.
    pub fn with_max_requests(mut self, most: usize) -> Self {
        self.client.requests = Arc::new(Semaphore::new(most.clamp(1, Semaphore::MAX_PERMITS)));
        self
    }

    /// `Path::from` would escape some characters, and so name another object.
    fn path(&self, relative: &str) -> io::Result<Path> {
        Path::parse(format!("{}/{relative}", self.prefix)).map_err(|cause| io_error(cause.into()))
    }

    fn source(&self, path: Path, size: u64, e_tag: Option<String>) -> ObjectSource {
        ObjectSource::of(self.client.clone(), path, size, e_tag).with_options(self.sources.clone())
    }

    async fn open_by_asking(self, path: Path, request: PendingOpen) {
        let _permit = self.client.requests.acquire().await;
        let meta = if request.is_read_whole() {
            match self.client.store.get(&path).await {
                Ok(reply) if reply.meta.size <= MOST_FETCHED_WHOLE => {
                    return request.finish_bytes(reply.bytes().await.map_err(io_error));
                }
                reply => reply.map(|reply| reply.meta),
            }
        } else {
            self.client.store.head(&path).await
        };
        let source = meta.map(|meta| self.source(path, meta.size, meta.e_tag));
        request.finish_async(source.map_err(io_error));
    }

    /// The folder or object at `location`, if that lies in the store whose top is at `url`.
    fn at(&self, location: &str, url: &str, store: &Arc<dyn ObjectStore>) -> Option<Self> {
        let rest = location.strip_prefix(url.strip_suffix('/').unwrap_or(url))?;
        let prefix = Path::parse(rest).ok().filter(|_| rest.is_empty() || rest.starts_with('/'))?;
        let client = Client { store: store.clone(), ..self.client.clone() };
        Some(Self { client, prefix, ..self.clone() }.with_url(url))
    }
}

fn entries(listed: ListResult) -> impl Iterator<Item = Entry> {
    let name = |path: &Path| path.filename().unwrap_or_default().to_owned();
    let object = move |meta: ObjectMeta| {
        Entry::object(name(&meta.location), meta.size, meta.last_modified.into())
    };
    let folders = listed.common_prefixes.into_iter().map(move |path| Entry::folder(name(&path)));
    listed.objects.into_iter().map(object).chain(folders)
}

impl Store for ObjectFolder {
    fn open(&self, request: PendingOpen) {
        match (check_may_submit().and_then(|()| self.path(request.path())), request.size()) {
            (Err(error), _) => request.fail(error),
            (Ok(path), Some(size)) => request.finish_async(Ok(self.source(path, size, None))),
            (Ok(path), None) => {
                drop(self.client.runtime.spawn(self.clone().open_by_asking(path, request)))
            }
        }
    }

    fn list(&self, folder: &str) -> io::Result<Entries<'_>> {
        let (store, folder) = (self.client.store.clone(), self.path(folder)?);
        let list = async move { store.list_with_delimiter(Some(&folder)).await };
        Ok(Box::new(entries(self.client.start(list)?.wait()?).map(Ok)))
    }

    fn create(&self, object: &NewObject<'_>) -> io::Result<Box<dyn Sink>> {
        let mode = if object.if_absent { PutMode::Create } else { PutMode::Overwrite };
        Ok(Box::new(ObjectSink::of(self.client.clone(), self.path(object.path)?, mode)))
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        let (store, path) = (self.client.store.clone(), self.path(path)?);
        self.client.start(async move { store.delete(&path).await })?.wait()
    }

    fn reach(&self, location: &str) -> io::Result<Option<Arc<dyn Store>>> {
        let own = self.url.iter().map(|url| (url, &self.client.store));
        let mut stores = own.chain(self.others.iter().map(|(url, store)| (url, store)));
        let found = stores.find_map(|(url, store)| self.at(location, url, store));
        Ok(found.map(|folder| Arc::new(folder) as _))
    }

    fn options(&self) -> StoreOptions {
        let options = StoreOptions::new().lists(self.lists).creates_if_absent(true);
        match &self.url {
            Some(url) => options.location(format!("{url}/{}", self.prefix)),
            None => options,
        }
    }
}

impl From<ObjectFolder> for Location {
    fn from(folder: ObjectFolder) -> Self {
        Self::store(folder)
    }
}
