"""Bytes that are whole but belong elsewhere: to another edition of the file, or to another column."""

import io
import shutil
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import libmini
from tables.builders import flagged


def vectors(rng, rows):
    return pa.FixedSizeListArray.from_arrays(rng.random(rows * 512, np.float32), 512)


def binaries(rng, rows, size):
    return pa.array([rng.bytes(size) for _ in range(rows)], pa.large_binary())


# Whatever the seed, each gives a file of the same shape, so that pieces of one fit into another.
COLUMNS = {
    "packed": lambda rng: rng.integers(0, 1000, 20_000),
    "flat": lambda rng: rng.random(5_000),
    "lists": lambda rng: pa.ListArray.from_arrays(np.arange(0, 6_001, 3), rng.random(6_000)),
    "dictionary": lambda rng: binaries(rng, 500, 100).take(np.arange(5_000) % 500),
    "few_blocks": lambda rng: vectors(rng, 20),
    "many_blocks": lambda rng: vectors(rng, 300),
    "wide_strings": lambda rng: binaries(rng, 1_200, 1_000),
    "constant": lambda rng: pa.repeat(pa.scalar(rng.bytes(2_000)), 10),
    "inline_constant": lambda rng: np.full(10, rng.random()),
    "blob": lambda rng: binaries(rng, 20, 1_000),
}


def edition(kind, seed):
    rng = np.random.default_rng(seed)
    table = pa.table({"a": COLUMNS[kind](rng), "b": COLUMNS[kind](rng)})
    return flagged(table, "blob") if kind == "blob" else table


def written(table):
    libmini.write(target := io.BytesIO(), table, statistics=False)
    return target.getvalue()


def assert_never_misread(data, editions):
    """Whatever columns can be read all come from one edition, and verifying refuses the file."""
    with pytest.raises(libmini.CorruptError):
        file = libmini.open(data)
        for name in "ab":
            with suppress(libmini.CorruptError):
                found = pa.table(file.scan([name]))[name]
                editions = [table for table in editions if table[name].equals(found)]
        assert editions
        file.verify()


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_copy_that_stopped_is_refused(kind):
    editions = [edition(kind, 1), edition(kind, 2)]
    old, new = map(written, editions)
    assert len(old) == len(new)
    tail = len(old) - libmini.open(old).info.metadata_bytes
    step = 64 * (tail // 4096 + 1)
    for cut in [*range(0, tail, step), *range(tail, len(old), 13)]:
        if (mixed := new[:cut] + old[cut:]) not in (old, new):
            assert_never_misread(mixed, editions)


@pytest.mark.parametrize("kind", sorted(COLUMNS.keys() - {"inline_constant"}))
def test_a_file_overwritten_while_open_is_refused(kind, tmp_path):
    for seed in (1, 2):
        libmini.write(tmp_path / str(seed), edition(kind, seed))
    file = libmini.open(tmp_path / "1")
    shutil.copyfile(tmp_path / "2", tmp_path / "1")
    with pytest.raises(libmini.CorruptError, match="fails its checksum"):
        pa.table(file.take([5]))


@pytest.mark.parametrize("kind", sorted(COLUMNS.keys() - {"inline_constant"}))
def test_swapped_columns_are_refused(kind):
    data = written(table := edition(kind, 1))
    tail = len(data) - libmini.open(data).info.metadata_bytes
    assert tail % 128 == 0
    assert_never_misread(data[tail // 2 : tail] + data[: tail // 2] + data[tail:], [table])


def test_swapped_metadata_of_columns_is_refused():
    data = written(table := edition("inline_constant", 1))
    (column_table,) = struct.unpack_from("<Q", data, len(data) - 32)
    a, size, b, _ = struct.unpack_from("<4Q", data, column_table)
    assert_never_misread(data[:a] + data[b : b + size] + data[a:b] + data[b + size :], [table])


def test_blobs_that_changed_places_are_refused():
    data = written(table := edition("blob", 1))
    assert_never_misread(data[1024:2048] + data[:1024] + data[2048:], [table])


@pytest.mark.parametrize("kind", COLUMNS)
def test_equal_input_gives_equal_bytes(kind):
    assert written(edition(kind, 1)) == written(edition(kind, 1))


@pytest.mark.parametrize("kind", COLUMNS)
def test_the_fingerprint_follows_the_content(kind):
    first, same, other = (libmini.open(written(edition(kind, seed))).info.fingerprint for seed in (1, 1, 2))
    assert first == same != other


@pytest.mark.parametrize("name", ["bitpack", "fullzip_fsst", "blob"])
def test_files_of_release_1_0_keep_their_checks(name):
    data = bytearray((Path(__file__).parents[1] / f"golden/libmini-1.0.0/2.2-{name}.lance").read_bytes())
    data[100] ^= 1
    with pytest.raises(libmini.CorruptError, match="fails its checksum"):
        pa.table(libmini.open(data).scan())
