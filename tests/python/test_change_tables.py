"""Hard and random tables as datasets. Lance scans whatever libmini commits."""

import numpy as np
import pyarrow as pa
import pytest

import libmini
from comparison import same
from exchange import with_schema
from tables import SHAPES
from tables.generator import Generator

# A dataset cannot hold these; the words are from the refusal.
REFUSED = {"zero_width_values": "0 bytes", "packed_null_children": "packed", "schema_punctuated_names": "dot"}


def expect(lance, path, table):
    """Only values are compared: a manifest keeps less of a schema than a file does."""
    dataset = libmini.dataset(path)
    ours = pa.table(dataset.scan(blobs="bytes"))
    assert same(table, with_schema(ours, table.schema)) is None
    theirs = lance.read_dataset(path)
    assert isinstance(theirs, pa.Table), theirs
    stored = pa.table(dataset.scan(blobs="bytes", stored_types=True))
    for name in stored.column_names:
        assert same(pa.table([stored[name]], ["c"]), pa.table([theirs[name]], ["c"])) is None, name


def has_blobs(table):
    return b"lance-encoding:blob" in table.schema.serialize().to_pybytes()


def go_through_changes(lance, path, table, version):
    half = len(table) // 2
    dataset = libmini.write_dataset(path, table[:half], file_version=version).append(table[half:])
    expect(lance, path, table)
    if half < 2:
        return
    dataset = dataset.delete_addresses([0])
    if not has_blobs(table):
        dataset = dataset.compact(max_rows_per_file=2**31)
        expect(lance, path, table[1:])
    dataset = libmini.write_dataset(path, pa.table({"row number": np.arange(len(table))}), "overwrite")
    dataset.delete("`row number` = 1").add_columns(table[1:]).drop_columns(["row number"])
    expect(lance, path, table[1:].replace_schema_metadata())


@pytest.mark.slow
@pytest.mark.parametrize("name", SHAPES)
def test_hard_table(lance, tmp_path, name):
    table, version = SHAPES[name](), "2.1" if "blob" in name else "2.2"
    if name in REFUSED:
        with pytest.raises(libmini.Error, match=REFUSED[name]):
            libmini.write_dataset(tmp_path, table, file_version=version)
    else:
        go_through_changes(lance, tmp_path, table, version)


@pytest.mark.parametrize("seed", range(30))
def test_random_table(lance, tmp_path, seed):
    generator = Generator(seed, "2.1" if seed % 3 == 0 else "2.2")
    table = generator.table()
    if generator.version == "2.2" and has_blobs(table):
        with pytest.raises(libmini.UnsupportedError, match="blobs"):
            libmini.write_dataset(tmp_path, table)
    else:
        go_through_changes(lance, tmp_path, table, generator.version)
