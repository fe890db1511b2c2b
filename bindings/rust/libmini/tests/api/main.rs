//! The safe interface, used as a dependent crate would. One program, so that it links once.

mod callbacks;
mod contexts;
mod datasets;
mod filters;
#[cfg(feature = "object_store")]
mod objects;
mod polling;
mod reading;
mod stores;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use libmini::arrow_array::cast::AsArray;
use libmini::arrow_array::types::{Int32Type, Int64Type};
use libmini::arrow_array::*;
use libmini::arrow_schema::{DataType, Field};
use libmini::{File, FileOptions, Scan, Writer, WriterOptions};

/// `id` counts the rows from 0.
fn table(rows: i64) -> RecordBatch {
    let names: StringArray =
        (0..rows).map(|i| (i % 7 != 0).then(|| format!("n{}", i % 9))).collect();
    let tags = (0..rows).map(|i| (i % 5 != 0).then(|| (0..i as i32 % 3).map(Some)));
    let coordinate = |name, step: f64| {
        let values = Float64Array::from_iter_values((0..rows).map(|i| i as f64 * step));
        (Arc::new(Field::new(name, DataType::Float64, true)), Arc::new(values) as ArrayRef)
    };
    let point = StructArray::from(vec![coordinate("x", 0.5), coordinate("y", -1.0)]);
    RecordBatch::try_from_iter([
        ("id", Arc::new(Int64Array::from_iter_values(0..rows)) as ArrayRef),
        ("name", Arc::new(names)),
        ("tags", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(tags))),
        ("point", Arc::new(point)),
    ])
    .unwrap()
}

/// Rows of the same table.
fn rows(range: std::ops::Range<usize>) -> impl RecordBatchReader {
    reader_of(&table(range.end as i64).slice(range.start, range.len()))
}

fn filtered(text: &str) -> libmini::ReadOptions {
    libmini::ReadOptions::new().filter(&text.parse().unwrap())
}

fn reader_of(batch: &RecordBatch) -> impl RecordBatchReader + use<> {
    RecordBatchIterator::new([Ok(batch.clone())], batch.schema())
}

fn encode(batch: &RecordBatch, options: &WriterOptions) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, &batch.schema(), options).unwrap();
    writer.write(batch).unwrap();
    writer.finish().unwrap();
    bytes
}

fn open(bytes: Vec<u8>) -> File {
    File::from_bytes(bytes, &FileOptions::new()).unwrap()
}

fn file_of(batch: &RecordBatch) -> File {
    open(encode(batch, &WriterOptions::new()))
}

fn ids(scan: libmini::Result<Scan>) -> Vec<i64> {
    let of = |batch: RecordBatch| batch["id"].as_primitive::<Int64Type>().values().to_vec();
    scan.unwrap().flat_map(|batch| of(batch.unwrap())).collect()
}

fn assert_yields(reader: impl RecordBatchReader, expected: &RecordBatch) {
    assert_eq!(reader.schema(), expected.schema());
    let mut row = 0;
    for batch in reader {
        let batch = batch.unwrap();
        batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
        assert_eq!(batch, expected.slice(row, batch.num_rows()));
        row += batch.num_rows();
    }
    assert_eq!(row, expected.num_rows());
}

/// A dataset that pylance wrote.
fn golden(name: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    root.join("tests/golden/datasets/lance-15.0.0").join(name)
}

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        std::fs::remove_dir_all(&folder).unwrap();
    }
    std::fs::create_dir(&folder).unwrap();
    folder
}

#[test]
fn types_cross_threads_as_the_header_allows() {
    fn shared<T: Send + Sync>() {}
    fn moved<T: Send>() {}
    shared::<(File, Scan, libmini::Error, libmini::Predicate, libmini::CancelToken)>();
    shared::<(libmini::Context, libmini::ContextBuilder)>();
    shared::<(FileOptions, libmini::ReadOptions, WriterOptions)>();
    shared::<(libmini::Dataset, libmini::Location, libmini::Filter, libmini::ChangeOptions)>();
    shared::<(libmini::PendingRead, libmini::PendingOpen)>();
    moved::<(Writer, libmini::DatasetWriter, libmini::Task)>();
}
