use std::collections::HashMap;
use std::fs;
use std::time::{Duration, SystemTime};

use libmini::arrow_array::types::UInt64Type;
use libmini::arrow_schema::Schema;
use libmini::*;

use super::*;

/// Fragments of ten rows.
fn create(name: &str, count: usize) -> (PathBuf, Dataset) {
    let folder = empty_folder(name);
    let options = ChangeOptions::new().max_rows_per_file(10).stable_row_ids(true).message("first");
    (folder.clone(), write_dataset(folder, rows(0..count), WriteMode::Create, &options).unwrap())
}

fn all(dataset: &Dataset) -> Vec<i64> {
    ids(dataset.scan(&ReadOptions::new()))
}

fn delete(dataset: &Dataset, text: &str) -> Result<Dataset> {
    dataset.delete(&text.parse()?, &ChangeOptions::new())
}

fn kind<T: std::fmt::Debug>(outcome: Result<T>) -> ErrorKind {
    outcome.unwrap_err().kind()
}

#[test]
fn a_dataset_is_read_and_described() {
    let (folder, first) = create("described", 25);
    assert_yields(first.scan(&ReadOptions::new()).unwrap(), &table(25));
    delete(&first, "id IN (0, 11)").unwrap();
    let (dataset, plain) = (Dataset::open(&folder).unwrap(), ReadOptions::new());
    dataset.verify(&plain).unwrap();
    assert_eq!((dataset.version(), dataset.num_rows(), dataset.report()), (2, 23, None));
    assert_eq!(dataset.schema().unwrap(), table(1).schema());
    assert_eq!(ids(dataset.scan(&filtered("id > 9").offset(1).limit(2))), [12, 13]);
    assert_eq!(dataset.count(&filtered("id < 12")).unwrap(), 10);
    assert_eq!(ids(dataset.scan_range(8..11, &plain)), [9, 10, 12]);
    assert_eq!(ids(dataset.take(&[10, 0], &plain)), [12, 1]);
    assert_eq!(ids(dataset.take_addresses(&[(2 << 32) + 1], &plain)), [21]);
    assert_eq!(ids(dataset.take_ids(&[24, 3], &plain)), [24, 3]);
    let deleted = dataset.take_ids(&[11], &plain).and_then(|mut scan| scan.next_batch());
    assert_eq!(kind(deleted), ErrorKind::InvalidArgument);

    assert_eq!(dataset.check_filter(&"_rowid > id".parse().unwrap()).unwrap(), [0]);
    let bounds = dataset.statistics(&ReadOptions::new().columns(["id"])).unwrap();
    assert_eq!((bounds.len(), bounds[0].values, &bounds[0].max), (1, 25, &Some(24.into())));
    assert_eq!(kind(dataset.check_filter(&"di = 1".parse().unwrap())), ErrorKind::InvalidArgument);

    let options = filtered("id = 12").with_row_id(true).with_row_address(true);
    let batch = dataset.scan(&options).unwrap().next_batch().unwrap().unwrap();
    let value = |name| batch[name].as_primitive::<UInt64Type>().value(0);
    assert_eq!((value("_rowid"), value("_rowaddr")), (12, (1 << 32) + 2));

    let (info, fragment) = (dataset.info(), dataset.fragment_info(1).unwrap());
    assert_eq!((info.fragments, info.deleted_rows, info.file_version), (3, 2, Some(Version::V2_2)));
    assert!(info.stable_row_ids && info.branch.is_none() && info.writer.contains("mini"));
    assert!(SystemTime::now().duration_since(info.timestamp).unwrap() < Duration::from_secs(3600));
    assert_eq!((fragment.first_row, fragment.rows, fragment.deleted_rows), (9, 9, 1));
    assert_eq!(dataset.field_info(1).unwrap().name, "name");
    let file = dataset.data_file_info(1, 0).unwrap();
    assert_eq!(file.bytes, Some(folder.join("data").join(file.name).metadata().unwrap().len()));
}

#[test]
fn rows_and_columns_are_changed() {
    let (options, (_, first)) = (ChangeOptions::new(), create("changed", 4));
    let dataset = first.append(rows(4..6), &options).unwrap();
    let dataset = dataset.upsert(rows(5..8), ["id"], &options).unwrap();
    let report = dataset.report().unwrap();
    assert_eq!((report.version, report.rows_added, report.rows_updated), (Some(3), 2, 1));
    let dataset = dataset.delete_addresses(&[1], &options).unwrap();
    assert_eq!(delete(&dataset, "id < 0").unwrap().report().unwrap().version, None);
    let dataset = dataset.compact(&options).unwrap();
    assert_eq!((dataset.info().fragments, all(&dataset)), (1, vec![0, 2, 3, 4, 5, 6, 7]));

    let place = RecordBatch::try_from_iter([("place", table(7)["id"].clone())]).unwrap();
    let note = Schema::new(vec![Field::new("note", DataType::Utf8, true)]);
    let dataset = dataset.add_columns(reader_of(&place), &options).unwrap();
    let dataset = dataset.add_null_columns(&note, &options).unwrap();
    let dataset = dataset.drop_columns(["tags", "point", "name"], &options).unwrap();
    let dataset = dataset.rename_columns([("id", "old"), ("place", "id")], &options).unwrap();
    assert_eq!(ids(dataset.scan(&filtered("old > 5 AND note IS NULL"))), [5, 6]);
    assert_eq!(dataset.schema().unwrap().fields().len(), 3);
    assert_eq!(all(&first), [0, 1, 2, 3]);
}

#[test]
fn old_versions_are_opened_restored_and_cleaned_up() {
    let (options, (folder, first)) = (ChangeOptions::new(), create("history", 2));
    let create_again = write_dataset(&folder, rows(0..1), WriteMode::Create, &options);
    assert_eq!(kind(create_again), ErrorKind::AlreadyExists);
    first.tag("start").unwrap();
    assert_eq!(kind(first.tag("start")), ErrorKind::AlreadyExists);
    write_dataset(&folder, rows(7..8), WriteMode::Overwrite, &options).unwrap();
    assert_eq!(kind(delete(&first, "id = 0")), ErrorKind::Conflict);
    write_dataset(&folder, rows(8..9), WriteMode::Append, &options).unwrap();
    assert_eq!(all(&first.latest().unwrap()), [7, 8]);
    assert_eq!(all(&first.checkout(&Checkout::version(2)).unwrap()), [7]);
    for absent in [Checkout::version(0), Checkout::tag("end"), Checkout::latest().on_branch("x")] {
        assert_eq!(kind(first.checkout(&absent)), ErrorKind::NotFound);
    }

    let tagged = DatasetOptions::new().checkout(Checkout::tag("start"));
    let last = Dataset::open_with(&folder, &tagged).unwrap().restore(&options).unwrap();
    assert_eq!((last.version(), all(&last)), (4, vec![0, 1]));
    let third = &last.history().unwrap()[2];
    assert_eq!(
        (third.version, third.rows, third.operation.as_deref()),
        (3, Some(2), Some("append"))
    );
    assert_eq!(third.message, None);
    assert_eq!(last.history().unwrap()[0].message.as_deref(), Some("first"));
    let tag = &last.tags().unwrap()[0];
    assert_eq!((&*tag.name, tag.version), ("start", 1));
    assert!(last.branches().unwrap().is_empty() && last.indices().unwrap().is_empty());

    assert_eq!(last.cleanup(&CleanupOptions::new()).unwrap().versions_removed, 0);
    let now = CleanupOptions::new().older_than(Duration::ZERO);
    let planned = last.cleanup(&now.clone().dry_run(true)).unwrap();
    let exists = |object: &RemovedObject| folder.join(&object.path).exists();
    assert!(planned.versions_removed == 2 && planned.removed.iter().all(exists));
    assert!(last.cleanup(&now).unwrap() == planned && !planned.removed.iter().any(exists));
    assert_eq!(last.versions().unwrap(), [1, 4]);
    last.remove_tag("start").unwrap();
    assert_eq!(kind(last.remove_tag("start")), ErrorKind::NotFound);
}

#[test]
fn a_split_names_its_version_and_follows_the_filter() {
    let (folder, dataset) = create("splits", 100);
    let options = filtered("id >= 60");
    let splits = dataset.split(4, &options).unwrap();
    assert_eq!(splits.iter().map(|split| split.estimated_rows).collect::<Vec<_>>(), [10; 4]);
    delete(&dataset, "id > 70").unwrap();
    let read = |split: &Split| {
        let opening = DatasetOptions::new().checkout(Checkout::split(&split.token));
        ids(Dataset::open_with(&folder, &opening).unwrap().scan_split(&split.token, &options))
    };
    assert!(splits.iter().flat_map(read).eq(60..100));
    assert_eq!(kind(dataset.checkout(&Checkout::split(&[]))), ErrorKind::InvalidArgument);
}

#[test]
fn receipts_make_one_version_however_often_a_task_ran() {
    let (folder, options) = (empty_folder("receipts"), ChangeOptions::new());
    let work = |task: usize| {
        let schema = table(1).schema();
        let mut writer =
            DatasetWriter::open(&folder, &schema, WriteMode::Create, &options).unwrap();
        writer.write_all(rows(task * 3..task * 3 + 3)).unwrap();
        writer.finish(task as u64).unwrap()
    };
    let receipts = [1, 0, 1].map(work);
    for _ in 0..2 {
        let dataset = Dataset::commit_receipts(&folder, &receipts, &options).unwrap();
        assert_eq!((dataset.version(), all(&dataset)), (1, (0..6).collect()));
    }
}

#[test]
fn a_link_out_of_the_dataset_needs_consent() {
    let ((folder, _), outside) = (create("linked", 3), empty_folder("outside"));
    fs::rename(folder.join("data"), outside.join("data")).unwrap();
    std::os::unix::fs::symlink(outside.join("data"), folder.join("data")).unwrap();
    let read =
        |options| Dataset::open_with(&folder, &options)?.scan(&ReadOptions::new())?.next_batch();
    assert_eq!(kind(read(DatasetOptions::new())), ErrorKind::NotAllowed);
    assert_eq!(read(DatasetOptions::new().allow_path(&outside)).unwrap(), Some(table(3)));
}

#[test]
fn a_failed_or_cancelled_change_commits_nothing() {
    let (_, dataset) = create("failed", 3);
    let panics = std::iter::from_fn(|| panic!("on purpose"));
    let panics = RecordBatchIterator::new(panics, table(1).schema());
    assert_eq!(kind(dataset.upsert(panics, ["id"], &ChangeOptions::new())), ErrorKind::Panicked);
    let token = CancelToken::new();
    token.cancel();
    let cancelled = ChangeOptions::new().cancel(&token);
    assert_eq!(kind(dataset.append(rows(0..3), &cancelled)), ErrorKind::Cancelled);
    assert_eq!(dataset.versions().unwrap(), [1]);
}

#[test]
fn every_version_that_lance_wrote_is_valid_arrow() {
    for line in fs::read_to_string(golden("snapshots.txt")).unwrap().lines() {
        let [name, branch, version, count, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let checkout = Checkout::version(version.parse().unwrap()).on_branch(branch);
        let dataset = Dataset::open(golden(name)).unwrap().checkout(&checkout).unwrap();
        let mut found = 0;
        for batch in dataset.scan(&ReadOptions::new()).unwrap() {
            let batch = StructArray::from(batch.unwrap());
            batch.to_data().validate_full().unwrap();
            found += batch.len();
        }
        assert_eq!(found.to_string(), count, "{line}");
    }
}

#[test]
fn the_branches_config_and_indices_of_lance_are_listed() {
    let dataset = Dataset::open(golden("history")).unwrap();
    let branch = &dataset.branches().unwrap()[0];
    assert_eq!((&*branch.name, branch.version, &branch.branch), ("team/idea", 8, &None));
    assert_eq!(dataset.tags().unwrap()[1].branch.as_deref(), Some("team/idea"));
    assert_eq!(dataset.info().config["example"], "1");
    let info = dataset.checkout(&Checkout::tag("on-branch")).unwrap().info();
    assert_eq!((info.branch.as_deref(), info.version), (Some("team/idea"), 9));
    assert_eq!(Dataset::open(golden("deletions")).unwrap().indices().unwrap()[0].name, "by_id");
}

#[test]
fn json_is_text_from_a_dataset_and_on_request_from_its_files() {
    let json = [("ARROW:extension:name".to_owned(), "arrow.json".to_owned())];
    let field = Field::new("doc", DataType::Utf8, true).with_metadata(HashMap::from(json));
    let texts = Arc::new(StringArray::from(vec![r#"{"a":1}"#])) as ArrayRef;
    let batch = RecordBatch::try_new(Arc::new(Schema::new(vec![field])), vec![texts.clone()]);
    let (folder, rows) = (empty_folder("json"), reader_of(&batch.unwrap()));
    let dataset = write_dataset(&folder, rows, WriteMode::Create, &Default::default()).unwrap();
    let file =
        File::open(folder.join("data").join(dataset.data_file_info(0, 0).unwrap().name)).unwrap();
    let column = |scan: Result<Scan>| scan.unwrap().next_batch().unwrap().unwrap()["doc"].clone();
    assert_eq!(&column(dataset.scan(&ReadOptions::new())), &texts);
    assert_eq!(&column(file.scan(&ReadOptions::new().json_text(true))), &texts);
    assert_eq!(column(file.scan(&ReadOptions::new())).data_type(), &DataType::LargeBinary);
}
