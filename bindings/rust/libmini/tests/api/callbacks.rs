//! Sources, sinks and readers of the user's: their errors, their panics and their ends.

use std::error::Error as _;
use std::sync::Mutex;
use std::{fmt, io, iter, thread};

use libmini::arrow_schema::ArrowError;
use libmini::{Context, Error, ErrorKind, ReadOptions, ReadRequest, Sink, Source, SourceOptions};

use super::*;

#[derive(Debug, PartialEq)]
struct Outage(thread::ThreadId);

impl fmt::Display for Outage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "outage\0{}", "é".repeat(1000))
    }
}

impl std::error::Error for Outage {}

fn outage_behind(error: &Error) -> &Outage {
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(error.to_string().contains("outage"), "{error}");
    let cause = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
    cause.get_ref().unwrap().downcast_ref().unwrap()
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mood {
    #[default]
    Works,
    Fails,
    Panics,
}

impl Mood {
    fn act(self) -> io::Result<()> {
        match self {
            Mood::Works => Ok(()),
            Mood::Fails => Err(io::Error::other(Outage(thread::current().id()))),
            Mood::Panics => panic!("on purpose"),
        }
    }

    fn check(self, error: &Error) {
        if self == Mood::Fails {
            outage_behind(error);
        } else {
            assert_eq!(error.kind(), ErrorKind::Panicked);
            assert!(error.to_string().contains("on purpose"), "{error}");
        }
    }
}

#[derive(Default)]
struct Store {
    bytes: Vec<u8>,
    options: SourceOptions,
    mood: Mutex<Mood>,
    trips: Mutex<Vec<usize>>,
}

impl Store {
    fn new(options: SourceOptions) -> Arc<Self> {
        let bytes = encode(&table(100_000), &WriterOptions::new());
        Arc::new(Self { bytes, options, ..Self::default() })
    }

    fn set(&self, mood: Mood) {
        *self.mood.lock().unwrap() = mood;
    }
}

impl Source for Store {
    fn size(&self) -> io::Result<u64> {
        Ok(self.bytes.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.copy_from_slice(&self.bytes[offset as usize..][..buffer.len()]);
        Ok(())
    }

    fn read_many(&self, requests: &mut [ReadRequest<'_>]) -> io::Result<()> {
        let mood = *self.mood.lock().unwrap();
        mood.act()?;
        self.trips.lock().unwrap().push(requests.len());
        requests.iter_mut().try_for_each(|request| self.read_at(request.offset, request.buffer))
    }

    fn options(&self) -> SourceOptions {
        self.options.clone()
    }
}

#[test]
fn a_remote_take_is_a_few_batches_of_ranges() {
    let store = Store::new(SourceOptions::new());
    let file = File::from_source(store.clone(), &FileOptions::new()).unwrap();
    assert_eq!(ids(file.take(&[50_000, 5], &ReadOptions::new())), [50_000, 5]);
    let trips = store.trips.lock().unwrap().clone();
    assert!(trips.len() <= 4 && trips.iter().any(|ranges| *ranges > 1), "{trips:?}");
    assert_eq!(file.counters().round_trips, trips.len() as u64);
    drop(file);
    assert_eq!(Arc::strong_count(&store), 1);
}

#[test]
fn a_failing_source_is_the_cause_and_the_scan_goes_on() {
    let options = FileOptions::new().context(&Context::builder().threads(3).build().unwrap());
    for local in [false, true] {
        let store = Store::new(SourceOptions::new().local(local));
        for mood in [Mood::Fails, Mood::Panics] {
            store.set(mood);
            mood.check(&File::from_source(store.clone(), &options).unwrap_err());
            assert_eq!(Arc::strong_count(&store), 1);

            store.set(Mood::Works);
            let file = File::from_source(store.clone(), &options).unwrap();
            let mut scan = file.scan(&ReadOptions::new()).unwrap();
            store.set(mood);
            mood.check(&scan.next_batch().unwrap_err());
            mood.check(&file.verify(&ReadOptions::new()).unwrap_err());
            store.set(Mood::Works);
            assert_yields(scan, &table(100_000));
        }
    }
}

#[test]
fn each_thread_gets_its_own_cause() {
    let store = Store::new(SourceOptions::new());
    let file = File::from_source(store.clone(), &FileOptions::new()).unwrap();
    store.set(Mood::Fails);
    let fail_often = || {
        for _ in 0..200 {
            let taken = file.take(&[0], &ReadOptions::new()).and_then(|mut take| take.next_batch());
            assert_eq!(outage_behind(&taken.unwrap_err()), &Outage(thread::current().id()));
        }
    };
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(fail_often);
        }
    });
}

#[derive(Default)]
struct Upload {
    on_append: Mood,
    on_commit: Mood,
    on_drop: Mood,
    events: Arc<Mutex<Vec<&'static str>>>,
}

impl Upload {
    fn note(&self, event: &'static str, mood: Mood) -> io::Result<()> {
        self.events.lock().unwrap().push(event);
        mood.act()
    }

    /// Writes a file, and gives what happened to the sink, without repeats.
    fn run(self) -> (libmini::Result<libmini::Summary>, Vec<&'static str>) {
        let (batch, events) = (table(100), self.events.clone());
        let result = Writer::new(self, &batch.schema(), &WriterOptions::new())
            .and_then(|mut writer| writer.write(&batch).and_then(|()| writer.finish()));
        let mut events = events.lock().unwrap().clone();
        events.dedup();
        (result, events)
    }
}

impl Sink for Upload {
    fn append(&mut self, _: &[&[u8]]) -> io::Result<()> {
        self.note("append", self.on_append)
    }

    fn commit(&mut self) -> io::Result<()> {
        self.note("commit", self.on_commit)
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.note("drop", self.on_drop).unwrap();
    }
}

#[test]
fn a_failing_sink_is_the_cause_and_is_dropped() {
    for mood in [Mood::Fails, Mood::Panics] {
        let mut upload = Upload::default();
        upload.on_append = mood;
        let (result, events) = upload.run();
        mood.check(&result.unwrap_err());
        assert_eq!(events, ["append", "drop"]);

        let mut upload = Upload::default();
        upload.on_commit = mood;
        mood.check(&upload.run().0.unwrap_err());
    }
}

#[test]
fn a_panic_in_a_drop_stays_out_of_c() {
    let mut upload = Upload::default();
    upload.on_drop = Mood::Panics;
    let (result, events) = upload.run();
    assert_eq!(result.unwrap().rows, 100);
    assert_eq!(events, ["append", "commit", "drop"]);
}

#[test]
fn a_failing_reader_is_the_cause_and_nothing_is_written() {
    let (batch, folder) = (table(10), empty_folder("failing_reader"));
    let write = |second: fn() -> Result<RecordBatch, ArrowError>| {
        let batches = iter::once(Ok(batch.clone())).chain(iter::once_with(second));
        let reader = RecordBatchIterator::new(batches, batch.schema());
        libmini::write(folder.join("t"), reader, &WriterOptions::new()).unwrap_err()
    };
    let error = write(|| Err(ArrowError::CsvError("line\0 7".into())));
    assert!(error.kind() == ErrorKind::Io && error.to_string().contains("line"), "{error}");
    let cause = error.into_source().unwrap().downcast().unwrap();
    assert!(matches!(*cause, ArrowError::CsvError(_)));
    Mood::Panics.check(&write(|| panic!("on purpose")));
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn the_kinds_that_a_store_may_give_stay_io_for_a_file() {
    struct Broken(io::ErrorKind);
    impl Source for Broken {
        fn size(&self) -> io::Result<u64> {
            Ok(1000)
        }

        fn read_at(&self, _: u64, _: &mut [u8]) -> io::Result<()> {
            Err(self.0.into())
        }
    }
    impl Sink for Broken {
        fn append(&mut self, _: &[&[u8]]) -> io::Result<()> {
            Ok(())
        }

        fn commit(&mut self) -> io::Result<()> {
            Err(self.0.into())
        }
    }
    for kind in [io::ErrorKind::NotFound, io::ErrorKind::AlreadyExists, io::ErrorKind::Unsupported]
    {
        let read = File::from_source(Broken(kind), &FileOptions::new()).unwrap_err();
        let writer = Writer::new(Broken(kind), &table(1).schema(), &WriterOptions::new());
        for error in [read, writer.unwrap().finish().unwrap_err()] {
            assert_eq!((error.kind(), io::Error::from(error).kind()), (ErrorKind::Io, kind));
        }
    }
}
