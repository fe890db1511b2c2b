//! The `object_store` crate and streams, each on a runtime of one thread.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use libmini::object_store::memory::InMemory;
use libmini::object_store::path::Path;
use libmini::object_store::{self as os, ObjectStore, ObjectStoreExt};
use libmini::*;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::RwLock;
use tokio::task::yield_now;

use super::*;

/// A store in memory whose reads wait while `gate` is locked.
#[derive(Debug, Default)]
struct Bucket {
    objects: InMemory,
    gate: RwLock<()>,
    /// Each read that waits holds a clone.
    waiting: Arc<()>,
    multipart_uploads: AtomicUsize,
    lacks_create: AtomicBool,
}

impl Bucket {
    fn waiting_reads(&self) -> usize {
        Arc::strong_count(&self.waiting) - 1
    }

    async fn paths(&self) -> Vec<Path> {
        self.list(None).map_ok(|meta| meta.location).try_collect().await.unwrap()
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Bucket")
    }
}

#[async_trait::async_trait]
impl ObjectStore for Bucket {
    async fn put_opts(
        &self,
        path: &Path,
        bytes: os::PutPayload,
        options: os::PutOptions,
    ) -> os::Result<os::PutResult> {
        if options.mode == os::PutMode::Create && self.lacks_create.load(SeqCst) {
            let (operation, implementer) = ("PutMode::Create".into(), self.to_string());
            return Err(os::Error::NotImplemented { operation, implementer });
        }
        // As the crate's local store does. The runtime has one such thread.
        tokio::task::spawn_blocking(|| ()).await.unwrap();
        self.objects.put_opts(path, bytes, options).await
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        options: os::PutMultipartOptions,
    ) -> os::Result<Box<dyn os::MultipartUpload>> {
        self.multipart_uploads.fetch_add(1, SeqCst);
        self.objects.put_multipart_opts(path, options).await
    }

    async fn get_opts(&self, path: &Path, options: os::GetOptions) -> os::Result<os::GetResult> {
        let _waiting = self.waiting.clone();
        drop(self.gate.read().await);
        self.objects.get_opts(path, options).await
    }

    fn delete_stream(
        &self,
        paths: BoxStream<'static, os::Result<Path>>,
    ) -> BoxStream<'static, os::Result<Path>> {
        self.objects.delete_stream(paths)
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, os::Result<os::ObjectMeta>> {
        self.objects.list(prefix)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> os::Result<os::ListResult> {
        self.objects.list_with_delimiter(prefix).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: os::CopyOptions) -> os::Result<()> {
        self.objects.copy_opts(from, to, options).await
    }
}

fn runtime() -> Runtime {
    Builder::new_current_thread().max_blocking_threads(1).build().unwrap()
}

fn folder_in(bucket: &Arc<Bucket>) -> ObjectFolder {
    ObjectFolder::new(bucket.clone(), Path::parse("db/50% off.lance").unwrap(), Handle::current())
}

async fn append(
    folder: ObjectFolder,
    batch: &RecordBatch,
    options: &ChangeOptions,
) -> Result<Dataset> {
    let mut writer =
        AsyncDatasetWriter::open(folder, &batch.schema(), WriteMode::Append, options).await?;
    writer.write(batch).await?;
    writer.commit().await
}

async fn streamed_ids(scan: Result<Scan>) -> Result<Vec<i64>> {
    let of = |batch: RecordBatch| batch["id"].as_primitive::<Int64Type>().values().to_vec();
    scan?.into_async().map_ok(of).try_concat().await
}

async fn let_others_run() {
    for _ in 0..100 {
        yield_now().await;
    }
}

#[test]
fn one_thread_drives_64_scans_whose_reads_are_pending_together() {
    runtime().block_on(async {
        let bucket = Arc::<Bucket>::default();
        let options = ChangeOptions::new().max_rows_per_file(100);
        append(folder_in(&bucket), &table(6400), &options).await.unwrap();
        let dataset = Dataset::open_async(folder_in(&bucket), &Default::default()).await.unwrap();

        let closed = bucket.gate.write().await;
        let scan =
            |part: u64| dataset.scan_range(part * 100..part * 100 + 100, &filtered("id % 2 = 0"));
        let tasks: Vec<_> = (0..64).map(|part| tokio::spawn(streamed_ids(scan(part)))).collect();
        let_others_run().await;
        assert_eq!(bucket.waiting_reads(), 64);
        drop(closed);
        for (start, task) in (0..).step_by(100).zip(tasks) {
            assert!(task.await.unwrap().unwrap().into_iter().eq((start..start + 100).step_by(2)));
        }
    });
}

#[test]
fn dropping_a_stream_cancels_its_reads() {
    runtime().block_on(async {
        let bucket = Arc::<Bucket>::default();
        let options = ChangeOptions::new().max_rows_per_file(100);
        let dataset = append(folder_in(&bucket).with_max_requests(1), &table(1000), &options).await;
        let _closed = bucket.gate.write().await;
        let task = tokio::spawn(streamed_ids(dataset.unwrap().scan(&ReadOptions::new())));
        let_others_run().await;
        assert_eq!(bucket.waiting_reads(), 1);
        task.abort();
        let_others_run().await;
        assert_eq!((bucket.waiting_reads(), Arc::strong_count(&bucket)), (0, 1));
    });
}

#[test]
fn changes_race_without_stalling_the_runtime() {
    runtime().block_on(async {
        let (bucket, options) = (Arc::<Bucket>::default(), ChangeOptions::new());
        let spawn = |id| {
            let (folder, batch) = (folder_in(&bucket), table(6).slice(id, 1));
            tokio::spawn(async move { append(folder, &batch, &Default::default()).await })
        };
        for task in [0, 1, 2, 3, 4].map(spawn) {
            task.await.unwrap().unwrap();
        }
        let batch = table(6).slice(5, 1);
        let schema = batch.schema();
        let worker =
            AsyncDatasetWriter::open(folder_in(&bucket), &schema, WriteMode::Append, &options);
        let mut worker = worker.await.unwrap();
        worker.write(&batch).await.unwrap();
        let receipts = vec![worker.finish(0).await.unwrap()];
        let dataset = Dataset::commit_receipts_async(folder_in(&bucket), receipts, &options).await;

        let change = move |dataset: &Dataset| {
            let dataset = dataset.delete(&"id = 2".parse()?, &options)?.compact(&options)?;
            dataset.cleanup(&CleanupOptions::new().older_than(Default::default()))?;
            Ok((dataset.versions()?.len(), dataset))
        };
        let (versions, dataset) = dataset.unwrap().run(change).await.unwrap();
        let mut found = streamed_ids(dataset.scan(&ReadOptions::new())).await.unwrap();
        found.sort();
        assert_eq!((versions, found), (1, vec![0, 1, 3, 4, 5]));
        assert!(
            bucket.paths().await.iter().all(|path| path.as_ref().starts_with("db/50% off.lance/"))
        );
    });
}

#[test]
fn a_store_without_create_is_refused_and_left_as_it_was() {
    runtime().block_on(async {
        let bucket = Arc::new(Bucket { lacks_create: true.into(), ..Default::default() });
        let error = append(folder_in(&bucket), &table(3), &Default::default()).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
        assert_eq!(bucket.paths().await, []);
    });
}

#[test]
fn a_writer_that_is_dropped_in_async_code_removes_its_files() {
    runtime().block_on(async {
        let (bucket, batch) = (Arc::<Bucket>::default(), table(30));
        let (schema, options) = (batch.schema(), ChangeOptions::new().max_rows_per_file(10));
        let writer =
            AsyncDatasetWriter::open(folder_in(&bucket), &schema, WriteMode::Create, &options);
        let mut writer = writer.await.unwrap();
        writer.write(&batch).await.unwrap();
        assert!(bucket.paths().await.len() >= 2);
        drop(writer);
        while Arc::strong_count(&bucket) > 1 {
            yield_now().await;
        }
        assert_eq!(bucket.paths().await, []);
    });
}

#[test]
fn a_blocking_call_from_async_code_fails_in_place_of_a_deadlock() {
    runtime().block_on(async {
        let bucket = Arc::<Bucket>::default();
        let dataset = append(folder_in(&bucket), &table(3), &Default::default()).await.unwrap();
        let mut scan = dataset.scan(&ReadOptions::new()).unwrap();
        for error in
            [Dataset::open(folder_in(&bucket)).unwrap_err(), scan.next_batch().unwrap_err()]
        {
            assert!(error.to_string().contains("async form"), "{error}");
        }
        assert_eq!(tokio::task::spawn_blocking(|| ids(Ok(scan))).await.unwrap(), [0, 1, 2]);
    });
}

#[test]
fn a_runtime_that_ends_fails_the_reads() {
    let (runtime, bucket) = (runtime(), Arc::<Bucket>::default());
    let made = async { append(folder_in(&bucket), &table(3), &Default::default()).await };
    let dataset = runtime.block_on(made).unwrap();
    drop(runtime);
    let error = dataset.scan(&ReadOptions::new()).unwrap().next_batch().unwrap_err();
    assert_eq!([error.kind(), dataset.versions().unwrap_err().kind()], [ErrorKind::Io; 2]);
}

#[test]
fn a_large_file_is_uploaded_in_parts_and_pinned_once_open() {
    runtime().block_on(async {
        let (bucket, path) = (Arc::<Bucket>::default(), Path::from("large.lance"));
        let buffer: Vec<u8> = (0..251).collect::<Vec<_>>().repeat(140_000);
        let sink = ObjectSink::new(bucket.clone(), path.clone(), Handle::current());
        let write = move || {
            let mut writer = Writer::new(sink, &table(1).schema(), &WriterOptions::new())?;
            writer.write_all(rows(0..1000))?;
            writer.add_buffer(&buffer)?;
            writer.finish().map(|_| buffer)
        };
        let buffer = unblock(write).await.unwrap();
        assert_eq!(bucket.multipart_uploads.load(SeqCst), 1);

        let source = ObjectSource::open(bucket.clone(), &path).await.unwrap();
        let file = File::open_async(source, &FileOptions::new()).await.unwrap();
        let take = || streamed_ids(file.take(&[700, 3], &ReadOptions::new()));
        assert_eq!(take().await.unwrap(), [700, 3]);
        let read_buffer = |file: File| unblock(move || file.read_buffer(1));
        assert!(read_buffer(file.clone()).await.unwrap() == buffer);

        let same_bytes = bucket.get(&path).await.unwrap().bytes().await.unwrap();
        bucket.put(&path, same_bytes.into()).await.unwrap();
        let error = read_buffer(file).await.unwrap_err();
        assert!(error.to_string().contains("precondition"), "{error}");
    });
}

async fn upload(bucket: &Bucket, local: PathBuf, prefix: &str) {
    let mut pending = vec![(local, prefix.to_owned())];
    while let Some((local, name)) = pending.pop() {
        if let Ok(entries) = local.read_dir() {
            let entries = entries.map(|entry| entry.unwrap());
            pending
                .extend(entries.map(|entry| {
                    (entry.path(), format!("{name}/{}", entry.file_name().display()))
                }));
        } else {
            let bytes = std::fs::read(local).unwrap();
            bucket.put(&Path::parse(name).unwrap(), bytes.into()).await.unwrap();
        }
    }
}

#[test]
fn a_branch_of_lance_reaches_another_bucket_only_with_consent() {
    runtime().block_on(async {
        let (bucket, other) = (Arc::<Bucket>::default(), Arc::<Bucket>::default());
        upload(&bucket, golden("history"), "db/50% off.lance").await;
        upload(&other, golden("history"), "moved").await;
        let folder =
            folder_in(&bucket).with_url("s3://ours").with_other_store("s3://other/", other);
        let count = async |options: &DatasetOptions| {
            let dataset = Dataset::open_async(folder.clone(), options).await?;
            Ok::<_, Error>(streamed_ids(dataset.scan(&ReadOptions::new())).await?.len())
        };
        let branch = DatasetOptions::new().checkout(Checkout::latest().on_branch("team/idea"));
        let opened = Dataset::open_async(folder.clone(), &branch).await.unwrap();
        let base = opened.data_file_info(0, 0).unwrap().base.unwrap();

        let moved = branch.moved_path(base, "s3://other/moved");
        assert_eq!(count(&moved).await.unwrap_err().kind(), ErrorKind::NotAllowed);
        assert_eq!(count(&moved.allow_path("s3://other/moved")).await.unwrap(), 51);
    });
}
