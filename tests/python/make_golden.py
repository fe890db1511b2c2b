"""Writes one folder of tests/golden, named after the installed release of the writer.

    python tests/python/make_golden.py libmini|lance

The folder of a published release of libmini is never written again: later releases must open it as it is.
Each line of a folder's index.txt has a file's name, its rows, and a digest of the table that was written.
"""

import sys
from collections.abc import Callable
from importlib.metadata import version as release_of
from pathlib import Path

import numpy as np
import pyarrow as pa
from lance.file import LanceFileReader, LanceFileWriter

from comparison import same
from tables.builders import Random, encoded, flagged, lists, repeated, with_nulls

GOLDEN = Path(__file__).resolve().parents[1] / "golden"
PAIR = pa.struct([("a", pa.int16()), ("b", pa.string())])
VECTOR = pa.list_(pa.float32(), 3)


def _columns(r: Random, rows: int, nulls: float, *types: pa.DataType) -> pa.Table:
    return pa.table({f"c{i}": r.values(dtype, rows, nulls) for i, dtype in enumerate(types)})


def _types(r: Random) -> pa.Table:
    numbers = [pa.int8(), pa.uint16(), pa.int32(), pa.uint64(), pa.float16(), pa.float32(), pa.float64()]
    times = [pa.date32(), pa.time64("us"), pa.timestamp("ms", "UTC"), pa.duration("s")]
    others = [pa.null(), pa.bool_(), pa.decimal128(9, 2), pa.decimal256(40, 1), pa.binary(3), VECTOR]
    return _columns(r, 12, 0.2, *numbers, *times, *others, pa.string(), pa.large_binary())


def _labels(r: Random) -> pa.Table:
    picks = r.ints(1_500, 0, 19)
    keyed = r.values(pa.dictionary(pa.int8(), pa.string()), 1_500, 0.1)
    wide = r.values(pa.int64(), 20).take(picks)
    return pa.table({"text": r.text(r.ints(20, 2, 5)).take(picks), "wide": wide, "keyed": keyed})


def _compressible(r: Random) -> pa.Table:
    return pa.table({"steps": np.arange(700) / 4, "text": [f"item {i // 9} of {i}" for i in range(700)]})


def _long_texts(r: Random) -> pa.Table:
    return pa.table({"text": [f"line {i} of many. " * 200 for i in range(12)]})


def _constants(r: Random) -> pa.Table:
    seven, word = repeated(pa.array([7]), 100), repeated(pa.array(["word"]), 100)
    empty = lists(np.zeros(100, np.int64), seven.slice(0, 0), r.mask(100, 0.1))
    columns = [seven, word, with_nulls(seven, r.mask(100, 0.2)), pa.nulls(100, pa.int32()), empty]
    return pa.table(columns, names=["number", "word", "or_null", "null", "empty"])


def _sparse(r: Random) -> pa.Table:
    lengths = r.mask(4_000, 0.01) * 2
    return pa.table({"x": lists(lengths, r.values(pa.int32(), int(lengths.sum())))})


def _zipped(r: Random) -> pa.Table:
    types = [pa.int64(), pa.string(), VECTOR, pa.list_(pa.int32()), pa.list_(pa.large_string())]
    return encoded(_columns(r, 30, 0.2, *types), structural_encoding="fullzip")


def _blobs(r: Random) -> pa.Table:
    return flagged(pa.table({"x": pa.array([b"hello", None, b"xy" * 99], pa.large_binary())}), "blob")


def _packed(r: Random, last: pa.DataType) -> pa.Table:
    return flagged(_columns(r, 50, 0, pa.struct([("a", pa.uint8()), ("b", last)])), "packed")


# Each table, and the first version that can hold it.
TABLES: dict[str, tuple[str, Callable[[Random], pa.Table]]] = {
    "types": ("2.0", _types),
    "no_rows": ("2.0", lambda r: _columns(r, 0, 0, pa.int32(), pa.list_(PAIR))),
    "lists": (
        "2.0",
        lambda r: _columns(r, 60, 0.2, pa.list_(pa.large_list(pa.int32())), pa.list_(pa.string())),
    ),
    "structs": ("2.0", lambda r: _columns(r, 60, 0, PAIR, pa.list_(PAIR))),
    "null_structs": ("2.1", lambda r: _columns(r, 60, 0.2, PAIR, pa.list_(PAIR))),
    "maps": ("2.2", lambda r: _columns(r, 40, 0.2, pa.map_(pa.string(), pa.int32()), pa.list_(PAIR, 2))),
    "bitpack": (
        "2.0",
        lambda r: pa.table({"x": pa.array(r.ints(2_100, 0, 500), pa.int16(), mask=r.mask(2_100, 0.1))}),
    ),
    "runs": ("2.0", lambda r: pa.table({"x": np.repeat(r.ints(12, 0, 2**30), 100).astype(np.int32)})),
    "dictionary": ("2.0", _labels),
    "fsst": ("2.0", lambda r: encoded(pa.table({"x": r.text(r.ints(700, 6, 9))}), compression="fsst")),
    "lz4": ("2.0", lambda r: encoded(_compressible(r), compression="lz4", bss="off")),
    "zstd": ("2.0", lambda r: encoded(_compressible(r), compression="zstd", bss="off")),
    "split": ("2.1", lambda r: encoded(_compressible(r).select([0]), compression="zstd", bss="on")),
    "fullzip": ("2.1", _zipped),
    "fullzip_fsst": ("2.1", lambda r: encoded(_long_texts(r), compression="fsst")),
    "fullzip_lz4": ("2.1", lambda r: encoded(_long_texts(r), compression="lz4")),
    "fullzip_zstd": ("2.1", lambda r: encoded(_long_texts(r), compression="zstd")),
    "constant": ("2.0", _constants),
    "sparse": ("2.1", _sparse),
    "packed": ("2.0", lambda r: _packed(r, pa.float64())),
    "packed_variable": ("2.2", lambda r: _packed(r, pa.string())),
    "blob": ("2.0", _blobs),
}


def fold(*words: int) -> int:
    state = 1
    for word in words:
        state = (state + word + 1) * 0x9E3779B97F4A7C15 % 2**64
        state ^= state >> 32
    return state


def digest(array: pa.Array, slot: int) -> int:
    """What table_digest() in tests/c/support gives for the same value."""
    value, dtype = array[slot], array.type
    if not value.is_valid:
        return 0
    if pa.types.is_dictionary(dtype):
        return digest(array.dictionary, value.index.as_py())
    if pa.types.is_struct(dtype):
        return fold(*(digest(array.field(i), slot) for i in range(dtype.num_fields)))
    if pa.types.is_nested(dtype):
        return fold(*(digest(value.values, item) for item in range(len(value.values))))
    if pa.types.is_boolean(dtype):
        return fold(value.as_py())
    if dtype in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return fold(*value.as_buffer().to_pybytes())
    return fold(*array.view(pa.binary(dtype.byte_width))[slot].as_py())


def table_digest(table: pa.Table) -> int:
    """A sum over the rows, each weighted by its number, so that they can be read in any order."""
    columns = [column.combine_chunks() for column in table.columns]
    rows = (fold(*(digest(column, row) for column in columns)) for row in range(len(table)))
    return sum((2 * row + 1) * value for row, value in enumerate(rows)) % 2**64


def write_with_lance(path: Path, table: pa.Table, version: str) -> None:
    with LanceFileWriter(str(path), table.schema, version=version) as writer:
        for batch in table.to_batches():
            writer.write_batch(batch)


def write_with_libmini(path: Path, table: pa.Table, version: str) -> None:
    import libmini  # an older pylance's environment does not have it

    libmini.write(path, table, version=version)


def write_folder(folder: Path, write: Callable[[Path, pa.Table, str], None], versions: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    index = []
    for name, (since, build) in TABLES.items():
        table = build(Random(name))
        for version in (version for version in versions if version >= since):
            path = folder / f"{version}-{name}.lance"
            write(path, table, version)
            if problem := same(table, LanceFileReader(str(path)).read_all().to_table()):
                sys.exit(f"Lance misreads {path}: {problem}")
            index.append(f"{path.name} {len(table)} {table_digest(table):016x}\n")
    (folder / "index.txt").write_text("".join(sorted(index)))


def main() -> None:
    if sys.argv[1:] == ["libmini"]:
        from libmini import __version__

        write_folder(GOLDEN / f"libmini-{__version__}", write_with_libmini, ["2.1", "2.2"])
    elif sys.argv[1:] == ["lance"]:
        release = release_of("pylance")
        versions = ["2.0", "2.1"] if release.startswith("0.") else ["2.0", "2.1", "2.2"]
        write_folder(GOLDEN / f"lance-{release}", write_with_lance, versions)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
