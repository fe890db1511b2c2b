use std::cell::RefCell;
use std::fs;

use libmini::arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use libmini::arrow_schema::{Schema, UnionFields, UnionMode};
use libmini::{Compression, ErrorKind, Layout, ReadOptions, Value, Version};

use super::*;

#[test]
fn every_version_and_compression_round_trips() {
    let batch = table(3000);
    for version in [Version::V2_1, Version::V2_2] {
        use Compression::*;
        for compression in [Auto, None, Lz4, Zstd, Fsst] {
            let file = open(encode(
                &batch,
                &WriterOptions::new().version(version).compression(compression),
            ));
            assert_eq!(file.info().version, version);
            assert_yields(file.scan(&ReadOptions::new().batch_rows(700)).unwrap(), &batch);
            file.verify(&ReadOptions::new()).unwrap();
        }
    }
}

#[test]
fn slices_of_many_types_round_trip() {
    let mut map = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for valid in [true, true, false] {
        if valid {
            map.keys().append_value("k");
            map.values().append_value(1);
        }
        map.append(valid).unwrap();
    }
    let vectors = [Some([Some(1), Some(2)]), None, Some([Some(3), None])];
    let decimals = Decimal128Array::from(vec![1, -2, i64::MAX.into()]);
    let columns: [ArrayRef; 9] = [
        Arc::new(NullArray::new(3)),
        Arc::new(BooleanArray::from(vec![Some(true), None, Some(false)])),
        Arc::new(decimals.with_precision_and_scale(30, 2).unwrap()),
        Arc::new(TimestampNanosecondArray::from(vec![1, 2, 3]).with_timezone("+08:00")),
        Arc::new(LargeBinaryArray::from(vec![&b"a"[..], b"", b"\xff"])),
        Arc::new(DictionaryArray::<Int32Type>::from_iter([Some("a"), None, Some("b")])),
        Arc::new(FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(vectors, 2)),
        Arc::new(map.finish()),
        Arc::new(StructArray::from(table(3))),
    ];
    let named = columns.into_iter().enumerate().map(|(i, column)| (format!("c{i}"), column, true));
    let batch = RecordBatch::try_from_iter_with_nullable(named).unwrap();
    for slice in [batch.slice(1, 2), batch.slice(3, 0), batch] {
        assert_yields(file_of(&slice).scan(&ReadOptions::new()).unwrap(), &slice);
    }
}

#[test]
fn views_come_back_as_strings() {
    let words = ["short", "longer than the twelve bytes of a view"];
    let views = Arc::new(StringViewArray::from_iter_values(words)) as ArrayRef;
    let strings = Arc::new(StringArray::from_iter_values(words)) as ArrayRef;
    let file = file_of(&RecordBatch::try_from_iter([("s", views)]).unwrap());
    let expected = RecordBatch::try_from_iter([("s", strings)]).unwrap();
    assert_yields(file.scan(&ReadOptions::new()).unwrap(), &expected);
}

#[test]
fn a_scan_feeds_a_writer_even_of_its_own_path() {
    let (batch, path) = (table(1000), empty_folder("own_path").join("t.lance"));
    libmini::write(&path, reader_of(&batch), &WriterOptions::new().sync(true)).unwrap();
    let scan = File::open(&path).unwrap().scan(&ReadOptions::new().batch_rows(300)).unwrap();
    let summary =
        libmini::write(&path, scan, &WriterOptions::new().version(Version::V2_1)).unwrap();
    assert_eq!((summary.rows, summary.bytes), (1000, fs::metadata(&path).unwrap().len()));
    let file = File::from_source(fs::File::open(&path).unwrap(), &FileOptions::new()).unwrap();
    assert_yields(file.scan(&ReadOptions::new()).unwrap(), &batch);
}

#[test]
fn a_dropped_writer_leaves_nothing() {
    let (batch, folder) = (table(10), empty_folder("dropped"));
    let mut writer =
        Writer::create(folder.join("t"), &batch.schema(), &WriterOptions::new()).unwrap();
    writer.write(&batch).unwrap();
    writer.flush().unwrap();
    drop(writer);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn statistics_metadata_and_buffers_are_kept() {
    let (batch, mut bytes) = (table(70), Vec::new());
    let mut writer = Writer::new(&mut bytes, &batch.schema(), &WriterOptions::new()).unwrap();
    writer.write(&batch).unwrap();
    assert_eq!(writer.info().rows, 70);
    writer.set_metadata("origin", "test").unwrap();
    assert_eq!(writer.add_buffer(b"index").unwrap(), 1);
    assert_eq!(writer.add_buffer(b"").unwrap(), 2);
    let columns = writer.finish().unwrap().columns;
    assert_eq!((&columns[0].min, &columns[0].max), (&Some(0.into()), &Some(69.into())));
    assert_eq!((columns[1].nulls, &columns[1].max), (10, &Some("n8".into())));
    assert_eq!((&*columns[4].path, &columns[4].min), ("point.y", &Some(Value::Float(-69.0))));

    let file = open(bytes);
    assert_eq!(file.schema().unwrap().metadata()["origin"], "test");
    assert_eq!(file.read_buffer(1).unwrap(), b"index");
    assert_eq!(file.read_buffer(2).unwrap(), b"");
    assert_eq!(file.read_buffer(3).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn options_reach_the_file() {
    let bare = WriterOptions::new().checksums(false).statistics(false).page_bytes(16 << 10);
    let file = open(encode(&table(10_000), &bare.hint("structural-encoding", "fullzip")));
    let column = file.column_info(0).unwrap();
    assert!(!file.info().has_checksums && !column.has_statistics && column.pages > 1);
    assert_eq!(file.page_info(0, 0).unwrap().layout, Layout::FullZip);
}

#[test]
fn an_unsupported_type_is_refused_by_name() {
    let union = DataType::Union(UnionFields::empty(), UnionMode::Dense);
    let schema = Schema::new(vec![Field::new("gap", union, true)]);
    let error = Writer::new(Vec::new(), &schema, &WriterOptions::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("gap"), "{error}");
}

#[test]
fn a_reader_cannot_swap_the_children_of_a_struct() {
    let batch = table(10).project(&[3]).unwrap();
    let (fields, columns, _) = batch["point"].as_struct().clone().into_parts();
    let swapped: Vec<_> = fields.iter().cloned().zip(columns).rev().collect();
    let swapped = Arc::new(StructArray::from(swapped)) as ArrayRef;
    let swapped = RecordBatch::try_from_iter([("point", swapped)]).unwrap();
    let mut writer = Writer::new(Vec::new(), &batch.schema(), &WriterOptions::new()).unwrap();
    let error = writer.write_all(RecordBatchIterator::new([Ok(swapped)], batch.schema()));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn metadata_that_is_not_text_leaves_a_file_readable() {
    let entry =
        |value: &str| std::collections::HashMap::from([("key".to_owned(), value.to_owned())]);
    let with = |value| {
        let field = Field::new("id", DataType::Int64, false).with_metadata(entry(value));
        let schema = Schema::new(vec![field]).with_metadata(entry(value));
        RecordBatch::try_new(Arc::new(schema), vec![table(3).column(0).clone()]).unwrap()
    };
    let mut bytes = encode(&with("mark?"), &WriterOptions::new().checksums(false));
    while let Some(at) = bytes.windows(5).position(|window| window == b"mark?") {
        bytes[at + 4] = 0xff;
    }
    assert_yields(open(bytes).scan(&ReadOptions::new()).unwrap(), &with("mark\u{fffd}"));
}

#[test]
fn a_batch_of_another_type_fails_the_writer() {
    let wide = table(100).project(&[0]).unwrap();
    let bytes = Arc::new(Int8Array::from(vec![1; 100])) as ArrayRef;
    let narrow = RecordBatch::try_from_iter([("id", bytes)]).unwrap();
    // The second reader claims the writer's schema, which its batch does not have.
    for claimed in [narrow.schema(), wide.schema()] {
        let mut writer = Writer::new(Vec::new(), &wide.schema(), &WriterOptions::new()).unwrap();
        let error =
            writer.write_all(RecordBatchIterator::new([Ok(narrow.clone())], claimed)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains("id"), "{error}");
        assert!(writer.write(&wide).is_err() && writer.finish().is_err());
    }
}

#[test]
fn a_batch_is_kept_in_place_of_a_copy() {
    let batch = table(10_000).project(&[0]).unwrap();
    let owners = || batch["id"].as_primitive::<Int64Type>().values().inner().strong_count();
    let mut writer = Writer::new(Vec::new(), &batch.schema(), &WriterOptions::new()).unwrap();
    writer.write(&batch).unwrap();
    assert!(owners() > 1);
    writer.finish().unwrap();
    assert_eq!(owners(), 1);
}

#[test]
fn read_flags_choose_the_types() {
    let months = Arc::new(IntervalYearMonthArray::from(vec![1, 14])) as ArrayRef;
    let names = Arc::new(StringArray::from(vec!["a", "longer than a view holds"])) as ArrayRef;
    let batch = RecordBatch::try_from_iter([("gap", months), ("name", names)]).unwrap();
    let file = file_of(&batch);
    assert_yields(file.scan(&ReadOptions::new()).unwrap(), &batch);
    let options = ReadOptions::new().views(true).stored_types(true);
    let read = file.scan(&options).unwrap().next_batch().unwrap().unwrap();
    assert_eq!(read["gap"].as_primitive::<Int32Type>().values(), &[1, 14]);
    assert_eq!(read["name"].as_string_view().value(1), "longer than a view holds");
    read["name"].to_data().validate_full().unwrap();
}

thread_local!(static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        WARNINGS.with_borrow_mut(|warnings| warnings.push(record.args().to_string()));
    }

    fn flush(&self) {}
}

#[test]
fn only_a_writer_that_is_dropped_unawares_warns() {
    log::set_logger(&Logger).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    let batch = table(10);
    let start = || Writer::new(Vec::new(), &batch.schema(), &WriterOptions::new()).unwrap();
    start().finish().unwrap();
    start().write(&batch.project(&[0]).unwrap()).unwrap_err();
    assert!(WARNINGS.take().is_empty());

    start().write(&batch).unwrap();
    let (folder, options) = (empty_folder("dropped"), Default::default());
    let writer =
        libmini::DatasetWriter::open(&folder, &batch.schema(), Default::default(), &options);
    writer.unwrap().write(&batch).unwrap();
    let warnings = WARNINGS.take();
    assert!(warnings.len() == 2 && warnings.iter().all(|text| text.contains("discarded")));
    assert_eq!(libmini::Dataset::open(&folder).unwrap_err().kind(), ErrorKind::NotFound);
}
