//! Sources that do not block, driven by hand with no runtime.

use std::error::Error as _;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

use libmini::{AsyncSource, CancelToken, ErrorKind, PendingRead, ReadOptions, SourceOptions};

use super::*;

/// Answers at once until it is told to hold its reads.
#[derive(Default)]
struct Remote {
    bytes: Vec<u8>,
    held: Mutex<Option<Vec<PendingRead>>>,
    panics: AtomicBool,
}

impl Remote {
    fn answer(&self, mut read: PendingRead) {
        let range = read.range();
        read.buffer().copy_from_slice(&self.bytes[range.start as usize..range.end as usize]);
        read.finish(Ok(()));
    }

    fn take_held(&self) -> Vec<PendingRead> {
        self.held.lock().unwrap().replace(Vec::new()).unwrap_or_default()
    }
}

impl AsyncSource for Remote {
    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn submit(&self, reads: Vec<PendingRead>) {
        assert!(!self.panics.load(SeqCst), "on purpose");
        if let Some(held) = &mut *self.held.lock().unwrap() {
            return held.extend(reads);
        }
        reads.into_iter().for_each(|read| self.answer(read));
    }

    fn options(&self) -> SourceOptions {
        SourceOptions::new().max_read_bytes(16 << 10)
    }
}

const ROWS: i64 = 100_000;

/// An open file whose source holds every further read.
fn remote_file() -> (Arc<Remote>, File) {
    let bytes = encode(&table(ROWS), &WriterOptions::new().compression(libmini::Compression::None));
    let remote = Arc::new(Remote { bytes, ..Default::default() });
    let file = File::from_async_source(remote.clone(), &FileOptions::new()).unwrap();
    remote.take_held();
    (remote, file)
}

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

fn poll(
    scan: &mut Scan,
    waker: &Arc<impl Wake + Send + Sync + 'static>,
) -> Poll<libmini::Result<Option<RecordBatch>>> {
    scan.poll_next_batch(&mut Context::from_waker(&Waker::from(waker.clone())))
}

/// Polls to the end, answering reads in reverse order, and returns the number of rows.
fn drain(scan: &mut Scan, remote: &Remote) -> usize {
    let (expected, mut row) = (table(ROWS), 0);
    loop {
        let woken = Arc::new(Flag::default());
        match poll(scan, &woken).map(Result::unwrap) {
            Poll::Ready(None) => return row,
            Poll::Ready(Some(batch)) => {
                assert_eq!(batch, expected.slice(row, batch.num_rows()));
                row += batch.num_rows();
            }
            Poll::Pending => {
                remote.take_held().into_iter().rev().for_each(|read| remote.answer(read));
                assert!(woken.0.load(SeqCst));
            }
        }
    }
}

#[test]
fn a_polled_scan_is_woken_and_counts_its_own_reads() {
    let (remote, file) = remote_file();
    let before = file.counters();
    let [mut scan, idle] = [(); 2].map(|()| file.scan(&ReadOptions::new()).unwrap());
    assert_eq!(drain(&mut scan, &remote), ROWS as usize);
    assert!(scan.counters().bytes > 0 && idle.counters().bytes == 0);
    assert_eq!(scan.counters().bytes, file.counters().bytes - before.bytes);
}

#[test]
fn a_read_may_outlive_its_scan_and_its_file() {
    let (remote, file) = remote_file();
    let (mut scan, woken) = (file.scan(&ReadOptions::new()).unwrap(), Arc::new(Flag::default()));
    assert!(poll(&mut scan, &woken).is_pending());
    let reads = remote.take_held();
    assert!(reads.len() > 1 && !reads.iter().any(PendingRead::is_cancelled));
    drop((scan, file));
    assert!(reads.iter().all(PendingRead::is_cancelled));
    assert_eq!((Arc::strong_count(&remote), Arc::strong_count(&woken)), (2, 1));
    std::thread::scope(|scope| {
        scope.spawn(|| reads.into_iter().for_each(|read| remote.answer(read)));
    });
    assert!(Arc::strong_count(&remote) == 1 && !woken.0.load(SeqCst));
}

#[test]
fn each_way_to_fail_a_read_fails_only_that_poll() {
    let (remote, file) = remote_file();
    let (mut scan, woken) = (file.scan(&ReadOptions::new()).unwrap(), Arc::new(Flag::default()));
    let ways: [(fn(PendingRead), _); 4] = [
        (|read| read.finish(Err(io::Error::other("outage"))), "outage"),
        (|read| read.fill(&[]), "gave 0"),
        (|read| read.finish(Ok(())), "not filled"),
        (drop, "dropped"),
    ];
    for (fail, words) in ways {
        assert!(poll(&mut scan, &woken).is_pending());
        remote.take_held().into_iter().for_each(fail);
        let Poll::Ready(Err(error)) = poll(&mut scan, &woken) else { panic!("{words}") };
        assert!(error.kind() == ErrorKind::Io && error.to_string().contains(words), "{error}");
        assert_eq!(error.source().is_some(), words != "dropped");
    }
    remote.panics.store(true, SeqCst);
    assert_eq!(scan.next_batch().unwrap_err().kind(), ErrorKind::Panicked);
    remote.panics.store(false, SeqCst);
    assert_eq!(drain(&mut scan, &remote), ROWS as usize);
}

#[test]
fn a_token_wakes_a_pending_scan() {
    let ((remote, file), token) = (remote_file(), CancelToken::new());
    let mut scan = file.scan(&ReadOptions::new().cancel(&token)).unwrap();
    let woken = Arc::new(Flag::default());
    assert!(poll(&mut scan, &woken).is_pending());
    token.cancel();
    assert!(woken.0.load(SeqCst));
    let Poll::Ready(Err(error)) = poll(&mut scan, &woken) else { panic!("not cancelled") };
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert!(remote.take_held().iter().all(PendingRead::is_cancelled));
}

#[test]
fn a_waker_may_drop_the_scan_and_panic() {
    struct Task(Mutex<Option<Scan>>);
    impl Wake for Task {
        fn wake(self: Arc<Self>) {
            drop(self.0.lock().unwrap().take());
            panic!("on purpose");
        }
    }
    let (remote, file) = remote_file();
    let task = Arc::new(Task(Mutex::new(file.scan(&ReadOptions::new()).ok())));
    assert!(poll(task.0.lock().unwrap().as_mut().unwrap(), &task).is_pending());
    remote.take_held().into_iter().for_each(|read| remote.answer(read));
    assert!(task.0.lock().unwrap().is_none());
}
