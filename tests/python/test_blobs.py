"""The blob layout, and the descriptors that a dataset of format 2.2 stores."""

import pyarrow as pa
import pytest
from lance import write_dataset

import libmini
from exchange import VERSIONS, assert_reads_lance, assert_stores, pages_of
from tables.builders import flagged

VALUES = [b"hello", None, b"", b"x" * 20_000, b"yz"]


def blobs(values):
    return flagged(pa.table({"b": pa.array(values, pa.large_binary())}), "blob")


def described_bytes(path):
    data = path.read_bytes()
    with libmini.open(path) as file:
        places = pa.table(file.scan(blobs="descriptors"))["b"].to_pylist()
    return [place and data[place["position"] :][: place["size"]] for place in places]


def dataset_file(folder, values):
    write_dataset(blobs(values), str(folder), data_storage_version="2.2")
    (path,) = folder.glob("data/*.lance")
    return path


@pytest.mark.parametrize("version", VERSIONS)
def test_both_directions(lance, tmp_path, version):
    assert_stores(lance, tmp_path / "ours", blobs(VALUES), version=version)
    assert_reads_lance(lance, tmp_path / "theirs", blobs(VALUES), version)
    for path in (tmp_path / "ours", tmp_path / "theirs"):
        assert [page.layout for page in pages_of(path)] == ["blob"]
        assert described_bytes(path) == VALUES


@pytest.mark.parametrize("version", VERSIONS)
def test_under_a_null_struct(lance, tmp_path, version):
    dtype = pa.struct([blobs([]).field(0)])
    table = pa.table({"s": pa.array([None, *({"b": value} for value in VALUES)], dtype)})
    assert_stores(lance, tmp_path / "f", table, version=version)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_in_a_fixed_size_list_of_structs(lance, tmp_path, size):
    records = pa.array([{"b": value} for value in VALUES * 4], pa.struct([blobs([]).field(0)]))
    table = pa.table({"x": pa.FixedSizeListArray.from_arrays(records, size)})
    assert_stores(lance, tmp_path / "f", table)
    assert_stores(lance, tmp_path / "f", pa.concat_tables([table] * 3), buffer_bytes=1)


def test_a_datasets_values_inside_the_file(tmp_path):
    path = dataset_file(tmp_path, VALUES)
    assert described_bytes(path) == VALUES
    with libmini.open(path) as file:
        assert pa.schema(file.schema)[0].type.names == ["kind", "position", "size", "blob_id", "blob_uri"]
        assert pa.table(file.scan(blobs="bytes"))["b"].to_pylist() == VALUES
        assert pa.table(file.take([4, 1, 0], blobs="bytes"))["b"].to_pylist() == [b"yz", None, b"hello"]


def test_a_value_outside_the_file_is_described_and_not_fetched(tmp_path):
    with libmini.open(dataset_file(tmp_path, [b"near", b"x" * 100_000, b"y" * 5_000_000])) as file:
        places = pa.table(file.scan(blobs="descriptors"))["b"].to_pylist()
        assert [(place["kind"], place["size"]) for place in places] == [(0, 4), (1, 100_000), (2, 5_000_000)]
        assert pa.table(file.take([0], blobs="bytes"))["b"].to_pylist() == [b"near"]
        with pytest.raises(libmini.UnsupportedError, match="100000"):
            file.take([1], blobs="bytes")
