"""Masks and views over pages that Lance and libmini wrote, with pyarrow as the judge."""

import lance
import numpy as np
import pyarrow as pa
import pytest
from lance.file import LanceFileWriter

import libmini

ROWS = 12_000


def with_views(dtype):
    if pa.types.is_list(dtype):
        return pa.list_(with_views(dtype.value_type))
    return {
        pa.string(): pa.string_view(),
        pa.large_string(): pa.string_view(),
        pa.binary(): pa.binary_view(),
    }.get(dtype, dtype)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    kinds = np.array(["", "short", "twelve bytes", "thirteen byte", "far too long to lie in a view, née é"])
    few = kinds[rng.integers(0, len(kinds), ROWS)].tolist()
    distinct = [f"https://example.com/{n}" for n in rng.integers(0, 1 << 40, ROWS)]
    nulls = rng.random(ROWS) < 0.1
    return pa.table(
        {
            "id": np.arange(ROWS),
            "runs": pa.array(np.arange(ROWS) // 50, pa.int32(), mask=nulls),
            "few": pa.array(few, pa.large_string(), mask=nulls),
            "distinct": pa.array(distinct, mask=nulls),
            "mixed": few[:5000] + distinct[5000:9000] + few[9000:],
            "bytes": [rng.bytes(n) for n in rng.integers(0, 30, ROWS)],
            "tags": [None if n == 4 else few[i : i + n] for i, n in enumerate(rng.integers(0, 5, ROWS))],
        }
    )


@pytest.fixture(scope="module", params=["ours", "2.0", "2.1", "2.2"])
def path(request, table, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("file") / "table.lance")
    batches = table.to_batches(max_chunksize=3000)
    if request.param == "ours":
        libmini.write(path, pa.Table.from_batches(batches), buffer_bytes=1)
        return path
    with LanceFileWriter(path, table.schema, version=request.param, data_cache_bytes=1) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return path


def assert_views(result, expected):
    found = pa.table(result)
    found.validate(full=True)
    assert found.schema.types == [with_views(dtype) for dtype in expected.schema.types]
    assert found.to_pydict() == expected.to_pydict()


@pytest.mark.parametrize("share", [0.002, 0.03, 0.5, 0.98])
def test_a_mask_gives_what_pyarrow_filters(path, table, share):
    mask = pa.array(np.random.default_rng(1).random(ROWS) < share)
    with libmini.open(path) as file:
        assert pa.table(file.scan(mask=mask)).equals(table.filter(mask))
        assert_views(file.scan(mask=mask, views=True), table.filter(mask))


def test_a_mask_may_begin_and_be_cut_anywhere(path):
    rng = np.random.default_rng(4)
    flags = rng.integers(0, 3, ROWS + 5, dtype=np.uint8) * 64
    sliced = pa.array(flags != 0, mask=rng.random(len(flags)) < 0.2)[5:]
    with libmini.open(path) as file:
        for mask in sliced, pa.chunked_array([sliced[:3], sliced[3:1001], sliced[1001:]]):
            expected = np.flatnonzero(sliced.fill_null(False))
            assert pa.table(file.scan(["id"], mask=mask))["id"].to_pylist() == expected.tolist()
        assert (
            pa.table(file.scan(["id"], mask=flags[5:].view(bool)))["id"].to_pylist()
            == np.flatnonzero(flags[5:]).tolist()
        )


def test_takes_give_views(path, table):
    rows = np.random.default_rng(2).integers(0, ROWS, 2000)
    with libmini.open(path) as file:
        for some in rows[:1], rows, np.sort(rows):
            assert_views(file.take(some, views=True), table.take(some))


def test_a_dataset_gives_views(table, tmp_path):
    theirs = lance.write_dataset(table, str(tmp_path / "table"), max_rows_per_file=5000)
    theirs.delete("id % 7 = 0")
    theirs.alter_columns({"path": "distinct", "data_type": pa.large_string()})
    expected, ours = theirs.to_table(), libmini.dataset(tmp_path / "table")
    rows = np.random.default_rng(3).integers(0, len(expected), 2000)
    assert_views(ours.scan(views=True), expected)
    assert_views(ours.take(rows, views=True), expected.take(rows))
    assert_views(ours.scan(filter="few = 'short'", views=True), theirs.to_table(filter="few = 'short'"))
