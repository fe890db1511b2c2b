"""Sizes past 32 bits. Batches share one buffer and are checked as they come, so memory stays modest."""

import numpy as np
import pyarrow as pa
import pytest
from lance.file import LanceFileReader

import libmini
from exchange import VERSIONS
from tables.builders import Random, flagged

pytestmark = pytest.mark.slow

GIB = 1 << 30


@pytest.fixture
def path(tmp_path):
    yield tmp_path / "large.lance"
    (tmp_path / "large.lance").unlink(missing_ok=True)
    libmini.trim_memory()


def assert_repeats(batches, block, rows):
    """The first column of the batches is `block` over and over."""
    row = 0
    for batch in batches:
        column = pa.record_batch(batch).column(0)
        while len(column):
            expected = block.slice(row % len(block), len(column))
            assert column.slice(0, len(expected)).equals(expected)
            column, row = column.slice(len(expected)), row + len(expected)
    assert row == rows


def test_a_file_past_4_gib_with_a_column_of_strings(path):
    block, count = Random("large").binary(np.full(16_384, 1_024), pa.string()), 260
    rows = count * len(block)
    batches = (
        pa.record_batch({"text": block, "id": np.arange(start, start + len(block))})
        for start in range(0, rows, len(block))
    )
    libmini.write(path, batches, compression="none", memory_limit=256 << 20)
    assert path.stat().st_size > 4 * GIB
    picked = [0, rows // 2 + 5, rows - 1]
    expected = pa.table({"text": block.take([row % len(block) for row in picked]), "id": picked})
    with libmini.open(path, memory_limit=256 << 20) as file:
        assert_repeats(file.scan(["text"]), block, rows)
        assert pa.table(file.take(picked)).equals(expected)
    assert LanceFileReader(str(path)).take_rows(picked).to_table().equals(expected)


@pytest.mark.parametrize("in_list", [False, True])
def test_a_batch_ends_before_its_offsets_overflow(path, in_list):
    """Two long strings in turn make a small file. The one batch that is asked for would be 2.2 GiB."""
    block = pa.array(["a" * 65_536, "b" * 65_536] * 128)
    if in_list:
        block = pa.ListArray.from_arrays(range(0, 257, 4), block)
    rows = 140 * len(block)
    libmini.write(path, (pa.record_batch({"text": block}) for _ in range(140)))
    with libmini.open(path) as file:
        assert_repeats(file.scan(batch_rows=rows, batch_bytes=8 * GIB), block, rows)


@pytest.mark.parametrize(
    ("version", "blob"), [(VERSIONS[0], False), (VERSIONS[1], False), (VERSIONS[0], True)]
)
def test_a_value_of_300_megabytes(path, version, blob):
    huge = Random("huge").state.bytes(3_000_000) * 100
    table = pa.table({"x": pa.array([b"before", huge, None], pa.large_binary() if blob else pa.binary())})
    del huge
    table = flagged(table, "blob") if blob else table
    libmini.write(path, table, version=version)
    with libmini.open(path) as file:
        assert pa.table(file.scan()).equals(table)
        assert pa.table(file.take([2, 0]))["x"].to_pylist() == [None, b"before"]
    assert LanceFileReader(str(path)).read_all().to_table().equals(table)
