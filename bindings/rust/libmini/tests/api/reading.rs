use std::error::Error as _;
use std::{io, thread};

use libmini::arrow_array::ffi_stream::FFI_ArrowArrayStream;
use libmini::{Column, Error, ErrorKind, Layout, Predicate, ReadOptions, Value, Version};

use super::*;

#[test]
fn selections_give_their_rows() {
    let (file, all) = (file_of(&table(100)), ReadOptions::new());
    assert_eq!(ids(file.scan_range(97..100, &all)), [97, 98, 99]);
    assert_eq!(ids(file.scan_ranges(&[1..3, 50..51], &all)), [1, 2, 50]);
    assert_eq!(ids(file.scan_bitmap(10..19, &[0b101, 1], &all)), [10, 12, 18]);
    assert_eq!(ids(file.take(&[7, 3, 3, 99], &all)), [7, 3, 3, 99]);
    assert_eq!(ids(file.take(&[], &all)), []);
    assert_eq!(ids(file.scan_ranges(&[], &all)), []);
}

#[test]
fn a_scan_tells_its_rows_and_bytes() {
    let file = file_of(&table(100));
    let mut scan = file.scan_ranges(&[1..3, 50..60], &ReadOptions::new().batch_rows(4)).unwrap();
    assert_eq!(scan.num_rows(), 12);
    let bytes = scan.byte_ranges().unwrap();
    assert!(bytes.last().unwrap().end <= file.info().bytes);
    assert_eq!(scan.next_batch().unwrap().unwrap().num_rows(), 4);
    assert_eq!(scan.batch_ranges(), [1..3, 50..52]);
}

#[test]
fn projections_choose_columns() {
    let batch = table(50);
    let file = file_of(&batch);
    let scan = |options: ReadOptions| file.scan(&options).unwrap();
    assert_yields(
        scan(ReadOptions::new().columns(["tags", "id"])),
        &batch.project(&[2, 0]).unwrap(),
    );
    assert_yields(scan(ReadOptions::new().field_ids([1])), &batch.project(&[1]).unwrap());
    assert_yields(scan(ReadOptions::new().columns([""; 0])), &batch.project(&[]).unwrap());
    let nested = scan(ReadOptions::new().columns(["point.y"])).next_batch().unwrap().unwrap();
    assert_eq!(nested["point"].as_struct().column_names(), ["y"]);
}

#[test]
fn read_flags_change_the_schema() {
    let options = ReadOptions::new().dictionaries(true).field_id_metadata(true);
    let batch = file_of(&table(5000)).scan(&options).unwrap().next_batch().unwrap().unwrap();
    assert!(matches!(batch["name"].data_type(), DataType::Dictionary(..)));
    assert_eq!(batch.schema().field(1).metadata()["lance:field_id"], "1");
}

#[test]
fn pruning_keeps_every_match_and_little_else() {
    let file = file_of(&table(200_000));
    let keeps = |predicates: &[Predicate], row| {
        let ranges = file.prune(predicates, &ReadOptions::new()).unwrap();
        assert!(ranges.iter().any(|range| range.contains(&row)), "{predicates:?}");
        ranges.iter().map(|range| range.end - range.start).sum::<u64>()
    };
    let narrow = [
        (Predicate::equal("id", 123_456), 123_456),
        (Predicate::less(Column::FieldId(0), 5_u8), 4),
        (Predicate::less_equal("id", Value::decimal(55, 1)), 5),
        (Predicate::greater("point.x", 99_999.0), 199_999),
        (Predicate::greater_equal("id", 199_999), 199_999),
        (Predicate::is_in("id", [3, 4]), 4),
    ];
    for (predicate, row) in narrow {
        assert!(keeps(&[predicate, Predicate::is_not_null("id")], row) < 100_000);
    }
    assert_eq!(
        keeps(&[Predicate::not_equal("name", "n1"), Predicate::is_null("name")], 0),
        200_000
    );
    assert_eq!(file.prune(&[Predicate::equal("name", "zebra")], &ReadOptions::new()).unwrap(), []);
    assert_eq!(file.prune(&[Predicate::is_null("id")], &ReadOptions::new()).unwrap(), []);
}

#[test]
fn threads_share_a_file_by_splits() {
    let file = file_of(&table(10_000));
    let options = ReadOptions::new().columns(["id"]);
    let parts = file.split(4, &options).unwrap();
    assert_eq!(parts.len(), 4);
    let found: Vec<i64> = thread::scope(|scope| {
        let spawn = |part| scope.spawn(|| ids(file.scan_range(part, &options)));
        let threads: Vec<_> = parts.into_iter().map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(found, Vec::from_iter(0..10_000));
    assert_eq!(file.rows_for_bytes(0..file.info().bytes).unwrap(), 0..10_000);
}

#[test]
fn scans_and_batches_outlive_their_file() {
    let batch = table(10);
    let mut scan = file_of(&batch).clone().scan(&ReadOptions::new()).unwrap();
    let read = thread::spawn(move || scan.next_batch()).join().unwrap();
    assert_eq!(read.unwrap(), Some(batch));
}

#[test]
fn a_scan_is_a_c_stream() {
    let batch = table(10);
    let mut stream: FFI_ArrowArrayStream =
        file_of(&batch).scan(&ReadOptions::new()).unwrap().into_stream();
    let raw = std::ptr::from_mut(&mut stream).cast::<libmini_sys::ArrowArrayStream>();
    let mut array = libmini_sys::ArrowArray::default();
    // SAFETY: this is how the C stream interface is used.
    unsafe {
        assert_eq!((*raw).get_next.unwrap()(raw, &mut array), 0);
        assert_eq!((array.length, array.n_children), (10, 4));
        array.release.unwrap()(&mut array);
    }
}

#[test]
fn a_file_describes_itself() {
    let file = file_of(&table(1000));
    let info = file.info();
    assert_eq!((info.version, info.rows, info.fields, info.columns), (Version::V2_2, 1000, 7, 5));
    assert!(info.has_checksums);
    let column = file.column_info(4).unwrap();
    let field = file.field_info(column.field).unwrap();
    assert_eq!((&*field.name, &*field.logical_type, field.parent_id), ("y", "double", Some(4)));
    let page = file.page_info(2, 0).unwrap();
    assert_eq!((page.layout, page.rows), (Layout::MiniBlock, 1000));
    assert!(page.repetition.is_some() && file.page_info(0, 0).unwrap().repetition.is_none());
    assert_eq!(file.column_info(5).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert!(file.counters().bytes > 0);
}

#[test]
fn wrong_calls_are_named() {
    let (file, all) = (file_of(&table(10)), ReadOptions::new());
    let failures = [
        (file.take(&[10], &all), "10"),
        (file.scan_range(5..11, &all), "11"),
        (file.scan_bitmap(0..9, &[1], &all), "too short"),
        (file.scan(&all.clone().columns(["nope"])), "nope"),
        (file.scan(&all.clone().columns(["a\0b"])), "NUL"),
    ];
    for (result, word) in failures {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains(word), "{error}");
    }
}

#[test]
fn a_missing_file_keeps_its_system_error() {
    let error = File::open(empty_folder("missing").join("none.lance")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(error.source().unwrap().is::<io::Error>());
    assert_eq!(io::Error::from(error).kind(), io::ErrorKind::NotFound);
}

#[test]
fn damage_and_limits_have_their_kinds() {
    let mut bytes = encode(&table(1000), &WriterOptions::new());
    let limited = File::from_bytes(bytes.clone(), &FileOptions::new().max_columns(2));
    assert_eq!(limited.unwrap_err().kind(), ErrorKind::Limit);
    let truncated = File::from_bytes(bytes[..500].to_vec(), &FileOptions::new());
    assert_eq!(truncated.unwrap_err().kind(), ErrorKind::Corrupt);

    bytes[300] ^= 1;
    let file = open(bytes);
    assert_eq!(file.verify(&ReadOptions::new()).unwrap_err().kind(), ErrorKind::Corrupt);
    let mut scan = file.scan(&ReadOptions::new()).unwrap();
    assert_eq!(Error::from(scan.next().unwrap().unwrap_err()).kind(), ErrorKind::Corrupt);
    assert!(scan.next().is_none());
}
