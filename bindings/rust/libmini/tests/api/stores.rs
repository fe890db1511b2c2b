//! A store of the user's: its errors, its panics and its end.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::SystemTime;

use libmini::*;

use super::*;

type Fault = Box<dyn Fn(&str, &str) -> io::Result<()> + Send + Sync>;

/// Objects in memory. `fault` is asked before each step, with its name and its path.
#[derive(Clone)]
struct Memory {
    objects: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    options: StoreOptions,
    fault: Arc<Fault>,
}

impl Memory {
    /// A dataset of three rows.
    fn new() -> Self {
        let options = StoreOptions::new().sorted(true).creates_if_absent(true);
        let store =
            Self { objects: Arc::default(), options, fault: Arc::new(Box::new(|_, _| Ok(()))) };
        store.append().unwrap();
        store
    }

    fn with(&self, fault: impl Fn(&str, &str) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { fault: Arc::new(Box::new(fault)), ..self.clone() }
    }

    fn append(&self) -> Result<Dataset> {
        write_dataset(
            Location::store(self.clone()),
            rows(0..3),
            WriteMode::Append,
            &Default::default(),
        )
    }

    fn dataset(&self) -> Result<Dataset> {
        Dataset::open(Location::store(self.clone()))
    }
}

impl Store for Memory {
    fn open(&self, request: PendingOpen) {
        let allowed = (self.fault)("open", request.path());
        let bytes = self.objects.lock().unwrap().get(request.path()).cloned();
        request.finish_bytes(allowed.and(bytes.ok_or(io::ErrorKind::NotFound.into())));
    }

    fn list(&self, folder: &str) -> io::Result<Entries<'_>> {
        (self.fault)("list", folder)?;
        let entry = |(path, bytes): (&String, &Vec<u8>)| {
            let name = path.strip_prefix(folder)?.strip_prefix('/')?;
            Some(Entry::object(name, bytes.len() as u64, SystemTime::now()))
        };
        let entries: Vec<_> = self.objects.lock().unwrap().iter().filter_map(entry).collect();
        Ok(Box::new(entries.into_iter().map(Ok)))
    }

    fn create(&self, object: &NewObject<'_>) -> io::Result<Box<dyn Sink>> {
        (self.fault)("create", object.path)?;
        let (path, if_absent) = (object.path.to_owned(), object.if_absent);
        Ok(Box::new(Upload { store: self.clone(), path, if_absent, bytes: Vec::new() }))
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        (self.fault)("remove", path)?;
        self.objects.lock().unwrap().remove(path);
        Ok(())
    }

    fn options(&self) -> StoreOptions {
        self.options.clone()
    }
}

struct Upload {
    store: Memory,
    path: String,
    if_absent: bool,
    bytes: Vec<u8>,
}

impl Sink for Upload {
    fn append(&mut self, pieces: &[&[u8]]) -> io::Result<()> {
        self.bytes.extend(pieces.concat());
        Ok(())
    }

    fn commit(&mut self) -> io::Result<()> {
        (self.store.fault)("commit", &self.path)?;
        let mut objects = self.store.objects.lock().unwrap();
        if self.if_absent && objects.contains_key(&self.path) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        objects.insert(self.path.clone(), self.bytes.clone());
        drop(objects);
        (self.store.fault)("reply", &self.path)
    }
}

fn io_kind(error: &Error) -> Option<io::ErrorKind> {
    Some(error.source()?.downcast_ref::<io::Error>()?.kind())
}

#[test]
fn racing_writers_all_commit_and_the_last_scan_closes_the_store() {
    let store = Memory::new();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| store.append().unwrap());
        }
    });
    let scan = store.dataset().unwrap().scan(&ReadOptions::new());
    assert!(Arc::strong_count(&store.objects) > 1);
    assert_eq!(ids(scan), [0, 1, 2].repeat(5));
    assert_eq!(Arc::strong_count(&store.objects), 1);
}

#[test]
fn a_failure_or_panic_at_any_step_leaves_the_old_version_or_the_new() {
    for panics in [false, true] {
        for step in 0.. {
            let (store, steps) = (Memory::new(), Arc::new(AtomicUsize::new(0)));
            let counter = steps.clone();
            let faulty = store.with(move |_, _| match counter.fetch_add(1, Relaxed) == step {
                true if panics => panic!("on purpose"),
                true => Err(io::ErrorKind::TimedOut.into()),
                false => Ok(()),
            });
            let outcome = faulty.append();
            assert_eq!(store.dataset().unwrap().num_rows(), if outcome.is_ok() { 6 } else { 3 });
            match outcome {
                Err(error) if panics => assert_eq!(error.kind(), ErrorKind::Panicked, "{error}"),
                Err(error) => assert_eq!(io_kind(&error), Some(io::ErrorKind::TimedOut), "{error}"),
                Ok(_) if steps.load(Relaxed) <= step => break,
                Ok(_) => assert!(step > 1),
            }
        }
    }
}

#[test]
fn a_commit_that_never_answers_has_an_unknown_outcome() {
    let silent = Memory::new().with(|step, path| match step {
        "commit" if path.ends_with(".manifest") => Err(io::ErrorKind::TimedOut.into()),
        _ => Ok(()),
    });
    assert_eq!(silent.append().unwrap_err().kind(), ErrorKind::OutcomeUnknown);
}

#[test]
fn a_store_is_asked_only_for_what_it_can_do() {
    let store = Memory::new().with(|step, _| {
        assert_eq!(step, "open");
        Ok(())
    });
    let served = Memory { options: StoreOptions::new().lists(false), ..store };
    assert_eq!(ids(served.dataset().unwrap().scan(&ReadOptions::new())), [0, 1, 2]);
    assert_eq!(served.append().unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_missing_data_file_is_named() {
    let store = Memory::new();
    store.objects.lock().unwrap().retain(|path, _| !path.starts_with("data/"));
    let dataset = store.dataset().unwrap();
    let error = dataset.scan(&ReadOptions::new()).unwrap().next_batch().unwrap_err();
    assert!(error.to_string().contains(&dataset.data_file_info(0, 0).unwrap().name), "{error}");
}
