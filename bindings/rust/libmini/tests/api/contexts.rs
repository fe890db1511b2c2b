use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use libmini::{CancelToken, Context, ErrorKind, ReadOptions, Task};

use super::*;

struct Counting(AtomicUsize);

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn the_last_batch_frees_the_last_byte() {
    static HELD: Counting = Counting(AtomicUsize::new(0));
    let context = Context::builder().allocator(&HELD).reuse(false).build().unwrap();
    let bytes = encode(&table(1000), &WriterOptions::new().context(&context));
    let file = File::from_bytes(bytes, &FileOptions::new().context(&context)).unwrap();
    file.schema().unwrap();
    file.split(2, &ReadOptions::new()).unwrap();
    let batch = file.scan(&ReadOptions::new()).unwrap().next_batch().unwrap();
    assert_eq!(context.memory().reusable, 0);
    drop((file, context));
    assert!(HELD.0.load(Relaxed) > 8000);
    assert_eq!(batch, Some(table(1000)));
    drop(batch);
    assert_eq!(HELD.0.load(Relaxed), 0);
}

#[test]
fn any_threads_give_the_same_bytes() {
    static TASKS: AtomicUsize = AtomicUsize::new(0);
    fn spawn(task: Task) {
        TASKS.fetch_add(1, Relaxed);
        thread::spawn(|| task.run());
    }
    let batch = table(100_000);
    let expected = encode(&batch, &WriterOptions::new());
    let threads = Context::builder().threads(libmini::cpu_count() + 1);
    let builders = [
        threads.clone().portable(true),
        threads.clone().executor(&spawn),
        threads.executor(&|_| panic!("on purpose")),
    ];
    for builder in builders {
        let context = builder.build().unwrap();
        assert!(encode(&batch, &WriterOptions::new().context(&context)) == expected);
        let options = ReadOptions::new().context(&context);
        assert_yields(open(expected.clone()).scan(&options).unwrap(), &batch);
        assert!(context.memory().peak > 0);
    }
    assert!(TASKS.load(Relaxed) > 0);
}

#[test]
fn a_spent_memory_limit_leaves_the_file_usable() {
    let file = file_of(&table(100_000));
    let context = Context::builder().memory_limit(10_000).build().unwrap();
    let scan = file.scan(&ReadOptions::new().context(&context).batch_bytes(1 << 20));
    let error = scan.and_then(|mut scan| scan.next_batch()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MemoryLimit);
    context.trim();
    assert!(context.memory().peak <= 10_000 && context.memory().reusable == 0);
    assert_eq!(ids(file.take(&[9], &ReadOptions::new())), [9]);
}

#[test]
fn a_token_stops_scans_writers_and_verification() {
    let (batch, token) = (table(100), CancelToken::new());
    let file = file_of(&batch);
    let mut scan = file.scan(&ReadOptions::new().batch_rows(10).cancel(&token)).unwrap();
    let mut writer =
        Writer::new(Vec::new(), &batch.schema(), &WriterOptions::new().cancel(&token)).unwrap();
    scan.next_batch().unwrap();
    writer.write(&batch).unwrap();
    token.cancel();
    let verified = file.verify(&ReadOptions::new().cancel(&token));
    drop(token); // the scan and the writer hold their own
    assert_eq!(verified.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(scan.next_batch().unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(writer.finish().unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_shared_allocator_lives_until_its_last_block() {
    let allocator = Arc::new(Counting(AtomicUsize::new(0)));
    let watched = Arc::downgrade(&allocator);
    let context = Context::builder().shared_allocator(allocator).build().unwrap();
    let options = ReadOptions::new().context(&context);
    let batch = file_of(&table(1000)).scan(&options).unwrap().next_batch().unwrap();
    drop((options, context));
    assert!(watched.upgrade().unwrap().0.load(Relaxed) > 8000);
    assert_eq!(batch, Some(table(1000)));
    drop(batch);
    assert_eq!(watched.strong_count(), 0);
}

#[test]
fn a_shared_executor_lives_as_long_as_anything_can_call_it() {
    let (sender, queue) = std::sync::mpsc::channel();
    let spawn = Arc::new(move |task| sender.send(task).unwrap());
    let watched = Arc::downgrade(&spawn);
    let owner = Context::builder().threads(4).shared_executor(spawn).build().unwrap();
    let sharer = Context::builder().share_threads(&owner).memory_limit(1 << 30).build().unwrap();
    let batch = table(100_000);
    let scan = file_of(&batch).scan(&ReadOptions::new().context(&sharer)).unwrap();
    drop((owner, sharer));
    assert_yields(scan, &batch);
    let late: Vec<Task> = queue.try_iter().collect();
    assert!(!late.is_empty());
    late.into_iter().for_each(Task::run);
    assert_eq!(watched.strong_count(), 0);
}
