"""Results as Python's users handle them: conversions, pickles, requested schemas, and lazy data to write."""

import os
import pickle
import subprocess
import sys

import lance
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import libmini

INDICES = {
    "default": pd.RangeIndex(50),
    "stepped": pd.RangeIndex(100, 0, -2, name="countdown"),
    "unnamed": pd.Index(np.arange(50) ** 2),
    "named": pd.Index([f"key {i}" for i in range(50)], name="a.key"),
    "two levels": pd.MultiIndex.from_product([list("abcde"), pd.date_range("2024", periods=10).to_numpy()]),
}


def again(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.fixture(params=INDICES)
def frame(request):
    return pd.DataFrame({"x": np.arange(50), "y": np.arange(50) / 2}, index=INDICES[request.param])


def test_conversions(sample, sample_file):
    for result, expected in [
        (sample_file.scan(start=10, stop=99), sample[10:99]),
        (sample_file.take([7, 3, 3]), sample.take([7, 3, 3])),
        (next(iter(sample_file.scan(batch_rows=5))), sample[:5]),
        (sample_file.take([]), sample[:0]),
    ]:
        assert result.to_arrow().equals(expected, check_metadata=True)
        assert result.to_polars().equals(pl.DataFrame(expected))
        assert_frame_equal(result.to_pandas(), expected.to_pandas())
    typed = sample_file.take([0], ["id"]).to_pandas(types_mapper=pd.ArrowDtype)
    assert typed["id"].dtype == pd.ArrowDtype(pa.int64())


def test_rows_keep_their_labels(frame, tmp_path):
    libmini.write(tmp_path / "f", frame)
    shuffled, mask = list(range(49, -1, -1)), np.arange(50) % 3 == 0
    with libmini.open(tmp_path / "f") as file:
        cases = [
            (file.scan(), frame),
            (file.scan(["y"]), frame[["y"]]),
            (file.scan(field_ids=[0], start=7, stop=9), frame[["x"]].iloc[7:9]),
            (file.scan(["y"], mask=mask), frame[["y"]][mask]),
            (file.take(shuffled), frame.iloc[shuffled]),
            (file.take([9, 2, 9], ["x"]), frame[["x"]].iloc[[9, 2, 9]]),
            (list(file.scan(["x"], batch_rows=20))[1], frame[["x"]].iloc[20:40]),
        ]
    for result, expected in cases:
        assert_frame_equal(result.to_pandas(), expected)
        assert_frame_equal(again(result).to_pandas(), expected)


def test_a_range_never_labels_rows_that_have_moved(tmp_path):
    frame = pd.DataFrame({"x": np.arange(50)}, index=INDICES["stepped"])
    libmini.write(tmp_path / "f", frame)
    file = libmini.open(tmp_path / "f")
    backwards = file.take(range(49, -1, -1))
    halves = [file.scan(start=25), file.scan(stop=25)]
    odd, even = file.scan(filter="x % 2 = 1"), file.scan(mask=np.arange(50) % 2 == 0)
    for moved in (backwards, again(backwards), list(backwards), backwards.to_arrow(), halves, [odd, even]):
        libmini.write(tmp_path / "copy", moved)
        dataset = libmini.write_dataset(tmp_path / "dataset", moved, "overwrite")
        for source in (libmini.open(tmp_path / "copy"), dataset):
            assert source.scan().to_pandas().index.equals(pd.RangeIndex(50))
    for unmoved in (file, file.scan(ranges=[(0, 9), (9, 50)]), file.take(range(50)), halves[::-1]):
        libmini.write(tmp_path / "copy", unmoved)
        assert_frame_equal(libmini.open(tmp_path / "copy").scan().to_pandas(), frame)
    assert odd.schema.metadata == {
        key.decode(): value.decode() for key, value in odd.to_arrow().schema.metadata.items()
    }


def test_a_take_keeps_the_file_open_only_for_an_index(tmp_path):
    libmini.write(tmp_path / "f", pd.DataFrame({"x": [1], "y": [2]}))
    before = len(os.listdir("/dev/fd"))
    kept = [libmini.open(tmp_path / "f").take([0], ["x"]) for _ in range(20)]
    assert len(os.listdir("/dev/fd")) == before and len(kept) == 20


def test_a_scan_pickles_as_its_arguments(sample, sample_path):
    with libmini.open(sample_path) as file:
        scan = file.scan(["id", "kind"], ranges=[(5, 9), (100, 150_000)], batch_rows=70_000)
    assert len(pickle.dumps(scan)) < 2000
    assert again(scan).to_arrow().equals(pa.concat_tables([sample[5:9], sample[100:150_000]]).select([0, 2]))
    assert max(map(len, again(scan))) <= 70_000


def test_decoded_rows_and_schemas_pickle_without_their_file(frame, tmp_path):
    libmini.write(tmp_path / "f", frame)
    with libmini.open(tmp_path / "f") as file:
        pickled = pickle.dumps((file.take([30, 4, 5], ["y"], batch_rows=2), file.schema))
        expected = pa.schema(file.schema)
    os.remove(tmp_path / "f")
    batches, schema = again(pickle.loads(pickled))
    assert pa.schema(schema).equals(expected, check_metadata=True) and schema.names == expected.names
    assert [batch.row_numbers for batch in batches] == [[30, 4], [5]]
    assert [pa.record_batch(batch)["y"].to_pylist() for batch in batches] == [[15, 2], [2.5]]
    assert_frame_equal(list(batches)[1].to_pandas(), frame[["y"]].iloc[[5]])


def test_a_requested_schema_is_honoured_or_refused(sample, sample_file):
    wanted = pa.schema({"id": pa.int32(), "kind": pa.large_string()})
    expected = sample.select(wanted.names)[:3].cast(wanted)
    scan = sample_file.scan(wanted.names, stop=3)
    for result in (scan, scan.read_all()):
        assert pa.RecordBatchReader.from_stream(result, wanted).read_all().equals(expected)
        for other in (wanted.remove(0), pa.schema({"kind": pa.string(), "id": pa.int64()})):
            with pytest.raises(libmini.InvalidArgumentError, match="requested schema"):
                result.__arrow_c_stream__(other.__arrow_c_schema__())
        impossible = wanted.set(0, pa.field("id", pa.list_(pa.int8())))
        assert pa.RecordBatchReader.from_stream(result, impossible).schema.field(0).type == pa.int64()
    capsules = next(iter(scan)).__arrow_c_array__(wanted.__arrow_c_schema__())
    assert pa.RecordBatch._import_from_c_capsule(*capsules).equals(expected.to_batches()[0])


def test_datasets_and_lazy_frames_are_written(sample, sample_file, tmp_path):
    table = sample[:3000]
    (tmp_path / "parts").mkdir()
    for start in range(0, 3000, 1000):
        pq.write_table(table[start : start + 1000], tmp_path / "parts" / f"{start:04}.parquet")
    parts, theirs = pyarrow.dataset.dataset(tmp_path / "parts"), lance.write_dataset(table, tmp_path / "d")
    lazy = pl.DataFrame(table).lazy()
    for data, expected in [
        (parts, table),
        (parts.scanner(["id"]), table.select(["id"])),
        (theirs, table),
        (theirs.scanner(["kind"], limit=5), table.select(["kind"])[:5]),
        (lazy, table),
        (lazy.filter(pl.col("id") < 0), table[:0]),
        ([theirs, table], pa.concat_tables([table, table])),
        (sample_file, sample),
    ]:
        libmini.write(tmp_path / "f", data)
        found = libmini.open(tmp_path / "f").scan().to_arrow()
        assert found.cast(expected.schema).equals(expected)


def test_the_blobs_of_a_lance_dataset_are_written_as_bytes(tmp_path):
    values = [b"near", b"x" * 200_000]
    table = pa.table({"b": lance.blob_array(values)})
    libmini.write(tmp_path / "f", lance.write_dataset(table, tmp_path / "d", data_storage_version="2.2"))
    assert libmini.open(tmp_path / "f").scan(blobs="bytes").to_arrow()["b"].to_pylist() == values


def test_pyarrow_is_not_needed(sample_path):
    script = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import libmini
        rows = libmini.open(sys.argv[1]).take([5], ["id"])
        assert rows.to_polars()["id"].to_list() == [5]
        rows.to_arrow()
    """
    errors = subprocess.run(
        [sys.executable, "-c", script, sample_path], capture_output=True, text=True
    ).stderr
    assert errors.endswith("to_arrow() needs pyarrow: pip install pyarrow\n")
