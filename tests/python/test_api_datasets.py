"""Datasets as Python gives them, on a local directory. pylance checks what is written."""

import multiprocessing
import pickle
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import lance
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import libmini
from naming import describe


def rows(keys):
    return pa.table({"key": pa.array(keys, pa.int64()), "name": pa.array(map(str, keys), pa.string())})


def keys_of(result):
    return result.to_arrow()["key"].to_pylist()


def seen_by_lance(path):
    return lance.dataset(path).to_table()


@pytest.fixture
def path(tmp_path):
    """Lance's dataset: version 1 has keys 0 to 99 in four fragments, and version 2 lacks those below 10."""
    theirs = lance.write_dataset(rows(range(100)), tmp_path / "d", max_rows_per_file=25)
    theirs.tags.create("whole", 1)
    theirs.delete("key < 10")
    return tmp_path / "d"


def test_reading(path):
    ds = libmini.dataset(path)
    assert (ds.version, len(ds), ds.count(), ds.count(("key", ">=", 95))) == (2, 90, 90, 5)
    assert ds.scan().to_arrow().equals(rows(range(10, 100)))
    assert keys_of(ds.scan(start=5, stop=50, filter="key % 2 = 0", offset=1, limit=3)) == [18, 20, 22]
    assert keys_of(ds.scan(ranges=[(0, 1), (88, 90)])) == [10, 98, 99]
    assert keys_of(ds.take([-1, 0, 0])) == [99, 10, 10]
    (batch,) = ds.take([20], ["key"], with_row_id=True, with_row_address=True)
    address = (1 << 32) + 5
    assert batch.to_arrow().to_pylist() == [{"key": 30, "_rowid": address, "_rowaddr": address}]
    assert batch.row_numbers == [address]
    assert keys_of(ds.take_ids([address])) == keys_of(ds.take_addresses([address])) == [30]
    assert keys_of(ds.scan(filter=("_rowid", "in", [address]))) == [30]
    ds.verify()
    assert "version 2, 90 rows" in repr(ds)


def test_bad_reads(path):
    ds = libmini.dataset(path)
    for read, kind in [
        (lambda: ds.take([90]), libmini.RowOutOfRangeError),
        (lambda: ds.scan(stop=91), libmini.RowOutOfRangeError),
        (lambda: ds.take_ids([0]), libmini.InvalidArgumentError),
        (lambda: ds.take_ids([-1]), libmini.InvalidArgumentError),
        (lambda: ds.take_ids([2**63 + 1]), libmini.InvalidArgumentError),
        (lambda: ds.scan(["kex"]), libmini.ColumnNotFoundError),
        (lambda: ds.scan(with_row_ids=True), TypeError),
        (lambda: libmini.dataset(path, 3), libmini.NotFoundError),
        (lambda: libmini.dataset(path, 0), libmini.InvalidArgumentError),
        (lambda: libmini.dataset(path, "absent"), FileNotFoundError),
        (lambda: libmini.dataset(path / "absent"), libmini.NotFoundError),
        (lambda: libmini.dataset(""), libmini.InvalidArgumentError),
        (lambda: libmini.dataset(path, thread=1), TypeError),
    ]:
        with pytest.raises(kind):
            read()
    scan = ds.scan()
    ds.close()
    with pytest.raises(libmini.InvalidArgumentError, match="the dataset is closed"):
        ds.scan()
    assert len(keys_of(scan)) == 90


def test_versions_and_layout(path):
    lance.dataset(path).create_branch("trial", 1)
    ds = libmini.dataset(path)
    assert [(entry.version, entry.rows) for entry in ds.history()] == [(1, 100), (2, 90)]
    assert timedelta() <= datetime.now(UTC) - ds.info.timestamp < timedelta(hours=1)
    assert ds.tags() == {"whole": libmini.Reference(1, None)}
    assert ds.branches() == {"trial": libmini.Reference(1, None)}
    assert ds.indices() == [] and [field.path for field in ds.fields()] == ["key", "name"]
    assert [(each.first_row, each.rows, each.deleted_rows) for each in ds.fragments()[:2]] == [
        (0, 15, 10),
        (15, 25, 0),
    ]
    first = ds.fragments()[0].files[0]
    assert (path / "data" / first.name).stat().st_size == first.bytes
    for older in (libmini.dataset(path, 1), libmini.dataset(path, "whole"), ds.checkout("whole")):
        assert (older.version, older.num_rows, older.checkout().version) == (1, 100, 2)
    branch = pickle.loads(pickle.dumps(libmini.dataset(path, branch="trial")))
    assert (branch.info.branch, branch.checkout().info.branch, len(keys_of(branch.scan()))) == (
        "trial",
        "trial",
        100,
    )


def test_a_folder_of_tables_says_which_it_holds(path):
    path.rename(path.parent / "movies.lance")
    with pytest.raises(libmini.NotFoundError, match="movies"):
        libmini.dataset(path.parent)


def test_a_clone_needs_consent(path, tmp_path):
    lance.dataset(path).shallow_clone(str(tmp_path / "clone"), 2)
    with pytest.raises(libmini.NotAllowedError, match="allow_paths"):
        libmini.dataset(tmp_path / "clone").take([0])
    allowed = libmini.dataset(tmp_path / "clone", allow_paths=iter([path]))
    assert keys_of(pickle.loads(pickle.dumps(allowed)).take([0])) == [10]
    moved = path.rename(tmp_path / "moved")
    found = libmini.dataset(tmp_path / "clone", allow_paths=moved, moved_paths={str(path): moved})
    assert keys_of(found.take([0])) == [10]


def test_a_pickle_holds_its_version(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    pickled = pickle.dumps(libmini.dataset("d"))
    monkeypatch.chdir("/")
    assert pickle.loads(pickled).delete("key < 20").num_rows == 80
    stale = pickle.loads(pickled)
    assert (stale.version, stale.num_rows) == (2, 90)
    with pytest.raises(libmini.ConflictError, match="checkout"):
        stale.delete("key < 30")
    shutil.rmtree(path)
    lance.write_dataset(rows([1, 2]), path).delete("key = 1")
    with pytest.raises(libmini.InputOutputError, match="replaced"):
        pickle.loads(pickled)


def scan_split(path, split):
    return libmini.dataset(path, split).scan(["key"], split=split, filter="key >= 20").read_all()


def test_other_processes_scan_splits(path):
    splits = libmini.dataset(path).split(3, ["key"], filter="key >= 20")
    assert 2 <= len(splits) <= 3 and sum(split.estimated_rows for split in splits) >= 80
    lance.dataset(path).delete("true")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        parts = pool.starmap(scan_split, [(path, bytes(split)) for split in splits])
    assert [key for part in parts for key in keys_of(part)] == list(range(20, 100))


def test_a_pruned_split_needs_its_own_filter(path):
    ds = libmini.dataset(path)
    (pruned,), (whole,) = ds.split(1, filter="key >= 20"), ds.split(1)
    assert keys_of(ds.scan(split=pruned, filter="key>=20")) == list(range(20, 100))
    assert keys_of(ds.scan(split=whole, filter="key < 13")) == [10, 11, 12]
    for other in ("key < 13", None):
        with pytest.raises(libmini.InvalidArgumentError, match="the same one"):
            ds.scan(split=pruned, filter=other).to_arrow()


def test_modes(tmp_path):
    path = tmp_path / "new" / "d"
    ds = libmini.write_dataset(
        path, rows(range(5)), file_version="2.1", stable_row_ids=True, max_rows_per_file=2
    )
    assert (ds.info.file_version, ds.info.stable_row_ids, ds.info.fragments) == ("2.1", True, 3)
    with pytest.raises(libmini.AlreadyExistsError):
        libmini.write_dataset(path, rows([9]))
    ds = libmini.write_dataset(path, (rows([key]) for key in (5, 6)), "append", message="two more")
    assert (ds.report.version, ds.report.rows_added) == (2, 2)
    assert seen_by_lance(path).equals(rows(range(7)))
    libmini.write_dataset(path, [], "overwrite", schema=pa.schema({"other": pa.int8()}))
    assert seen_by_lance(path).equals(pa.table({"other": pa.array([], pa.int8())}))
    libmini.write_dataset(tmp_path / "copy", ds)
    assert seen_by_lance(tmp_path / "copy").equals(rows(range(7)))
    for options in ({"mode": "replace"}, {"file_version": "3"}, {"max_rows_per_file": 0}):
        with pytest.raises(libmini.InvalidArgumentError):
            libmini.write_dataset(tmp_path / "bad", rows([1]), **options)


def test_every_change(path):
    ds = libmini.dataset(path).delete([("key", ">=", 13)])
    assert ds.report.rows_deleted == 87
    ds = ds.append(pl.DataFrame(rows([13])).lazy())
    ds = ds.upsert([pa.table({"key": [10], "name": ["ten"]}), rows([14]).to_batches()[0]], on="key")
    assert (ds.report.rows_updated, ds.report.rows_added) == (1, 1)
    ds = ds.delete_addresses(ds.scan(["_rowaddr"], filter="key = 11").to_arrow()["_rowaddr"])
    ds = ds.add_columns(pa.table({"twice": [2 * key for key in keys_of(ds.scan())]}))
    ds = ds.add_columns(pa.schema({"later": pa.bool_(), "spare": pa.int8()}))
    ds = ds.drop_columns("spare").rename_columns({"name": "label"}).compact()
    assert seen_by_lance(path).sort_by("key").to_pydict() == {
        "key": [10, 12, 13, 14],
        "label": ["ten", "12", "13", "14"],
        "twice": [20, 24, 26, 28],
        "later": [None] * 4,
    }
    assert ds.tag("small") is None and lance.dataset(path, version="small").version == ds.version
    ds.remove_tag("small")
    with pytest.raises(libmini.AlreadyExistsError):
        ds.tag("whole")
    ds = libmini.dataset(path, "whole").restore()
    assert seen_by_lance(path).equals(rows(range(100)))
    assert ds.cleanup().versions_removed == 0
    planned = ds.cleanup(timedelta(0), dry_run=True)
    assert planned.paths and all((path / name).exists() for name in planned.paths)
    assert ds.cleanup(timedelta(0)) == planned and not any((path / name).exists() for name in planned.paths)


@pytest.mark.parametrize(
    "nothing", [None, "", " ", [], (), [[]], iter([]), [[("key", "==", 1)], []]], ids=describe
)
def test_delete_needs_a_filter(path, nothing):
    with pytest.raises(libmini.InvalidArgumentError):
        libmini.dataset(path).delete(nothing)
    assert lance.dataset(path).version == 2


def test_a_change_after_an_overwrite_conflicts(path):
    ds = libmini.dataset(path)
    lance.write_dataset(rows([1]), path, mode="overwrite")
    with pytest.raises(libmini.ConflictError):
        ds.delete("key = 50")


def test_an_exception_from_the_data_comes_back_and_commits_nothing(path):
    def failing():
        yield rows([100])
        raise ZeroDivisionError

    ds, files = libmini.dataset(path), sorted(path.rglob("*"))
    for change in (
        lambda data: libmini.write_dataset(path, data, "append"),
        ds.append,
        lambda data: ds.upsert(data, "key"),
    ):
        with pytest.raises(ZeroDivisionError):
            change(failing())
    with pytest.raises(libmini.InvalidArgumentError, match="key"):
        ds.upsert([rows([1]), pa.table({"key": ["1"], "name": [1]})], "key")
    assert sorted(path.rglob("*")) == files


def test_batches_of_a_change_may_differ_in_type(tmp_path):
    def parts(first):
        yield pa.table({"key": [first], "name": [None]})
        yield pa.record_batch({"key": pa.array([first + 1], pa.int8()), "name": ["b"]})
        yield pa.table({"name": pa.array(["c"], pa.large_string()), "key": [first + 2]}).to_reader()

    ds = libmini.write_dataset(tmp_path / "mixed", pa.table({"key": [0], "name": ["a"]}))
    ds = ds.append(parts(1)).upsert(parts(3), "key")
    assert (ds.version, ds.info.fragments) == (3, 3)
    ds = ds.add_columns(
        pa.table({"more": pa.array("xyz", kind)}) for kind in (pa.string(), pa.large_string())
    )
    assert seen_by_lance(tmp_path / "mixed").to_pydict() == {
        "key": list(range(6)),
        "name": ["a", None, "b", None, "b", "c"],
        "more": list("xyzxyz"),
    }
    with pytest.raises(libmini.InvalidArgumentError, match="missing"):
        ds.upsert([ds.take([0]), pa.table({"key": [1]})], "key")


def test_frames_of_pandas(path, tmp_path):
    frame = rows(range(100, 110)).to_pandas()
    libmini.write_dataset(path, frame.iloc[[0, 3, 4]], "append").upsert(frame.iloc[[4, 9, 8]], "key")
    assert sorted(seen_by_lance(path)["key"].to_pylist())[-5:] == [100, 103, 104, 108, 109]
    labelled = pd.DataFrame({"x": [1, 2, 3], "y": [4, 5, 6]}, index=pd.Index(list("abc"), name="letter"))
    ds = libmini.write_dataset(tmp_path / "labelled", labelled).delete("x = 1")
    assert_frame_equal(ds.scan(["y"]).to_pandas(), labelled[["y"]].iloc[1:])


def write_task(path, task):
    return libmini.write_fragments(path, rows([2 * task, 2 * task + 1]), task=task)


def test_workers_write_and_one_process_commits(tmp_path):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        receipts = pool.starmap(write_task, [(tmp_path / "d", task) for task in (2, 0, 1, 0)])
    with pytest.raises(libmini.NotFoundError):
        libmini.dataset(tmp_path / "d")
    for _ in range(2):
        assert libmini.commit_receipts(tmp_path / "d", receipts).version == 1
    assert seen_by_lance(tmp_path / "d").equals(rows(range(6)))


def test_the_training_loader(path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    from training_loader import epoch

    ds = libmini.dataset(path)
    lance.write_dataset(rows([500]), path, mode="append")
    first, again, second = (
        [batch["key"].to_pylist() for batch in epoch(ds, ["key"], seed=seed, batch_rows=16, workers=workers)]
        for seed, workers in [(0, 2), (0, 1), (1, 1)]
    )
    assert first == again != second and [len(batch) for batch in first] == [16] * 5 + [10]
    assert sorted(key for batch in first for key in batch) == list(range(10, 100))


@pytest.mark.parametrize("kind", ["file", "dataset"])
def test_only_an_unknown_column_is_a_key_error(tmp_path, kind):
    table = pa.table({"key": [1], "point": [{"x": 1}], "there is no column x": [2]})
    libmini.write(tmp_path / "f", table)
    source = libmini.open(tmp_path / "f") if kind == "file" else libmini.write_dataset(tmp_path / "d", table)
    assert source.check_filter("point.x > 0") == ["point"]
    for call in (
        lambda: source.scan(["kye"]),
        lambda: source.take([0], ["point.y"]),
        lambda: source.scan(field_ids=[9]),
        lambda: source.count("kye = 1"),
        lambda: source.count([("kye", "==", 1)]),
        lambda: source.check_filter("point.y = 1"),
        lambda: source.statistics("kye"),
        lambda: source.prune([("kye", "==", 1)]) if kind == "file" else source.drop_columns("kye"),
    ):
        with pytest.raises(libmini.ColumnNotFoundError):
            call()
    for wrong in ("key = 'there is no column'", "`there is no column x` = 'a'", "'key' = 'a'"):
        with pytest.raises(libmini.InvalidArgumentError) as raised:
            source.count(wrong)
        assert not isinstance(raised.value, KeyError)


def test_a_filter_is_checked_against_system_columns(path):
    assert libmini.dataset(path).check_filter("_rowid > 1 AND name = 'a'") == ["name"]


@pytest.mark.parametrize("is_remote", [False, True])
def test_statistics_cover_every_fragment(tmp_path, is_remote):
    where = f"memory://{tmp_path}/d" if is_remote else tmp_path / "d"
    table = pa.table({"n": [*range(99), None], "s": [{"t": f"{i:02}", "xs": [i]} for i in range(100)]})
    ds = libmini.write_dataset(where, table, max_rows_per_file=2).rename_columns({"n": "m"})
    ds = ds.add_columns(pa.schema({"late": pa.float64()})).append(pa.table({"late": [0.5, float("nan")]}))

    def summary(column):
        found = ds.statistics(column)
        return found.path, found.values, found.nulls, found.nans, found.min, found.max, found.exact

    assert summary("m") == ("m", 102, 3, 0, 0, 98, True)
    assert summary("s.t") == ("s.t", 102, 2, 0, "00", "99", True)
    assert summary("late") == ("late", 102, 100, 1, 0.5, 0.5, True)
    assert ds.statistics("s.xs") is None and ds.statistics("s") is None
    ds = ds.delete("m = 0")
    assert summary("m") == ("m", 102, 3, 0, 0, 98, False)
    ds = ds.append(pa.table({"m": [1000]}), statistics=False)
    assert ds.statistics("m") is None


def test_an_iterable_of_no_batches_changes_nothing(tmp_path):
    dataset = libmini.write_dataset(tmp_path / "d", pa.table({"key": [1]}))
    assert dataset.append(iter([])).version == dataset.upsert([], on="key").version == 1


@pytest.mark.parametrize("mode", ["create", "append", "overwrite"])
def test_a_file_does_not_become_a_dataset(tmp_path, mode):
    libmini.write(tmp_path / "f", pa.table({"key": [1]}))
    with pytest.raises(libmini.InputOutputError, match="is a single file"):
        libmini.write_dataset(tmp_path / "f", pa.table({"key": [2, 3]}), mode)
    assert libmini.open(tmp_path / "f").num_rows == 1
