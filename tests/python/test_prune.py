"""Pruning whole files, against brute force."""

import io
import math
import operator
import random
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lance.file import LanceFileWriter

import libmini

RUNS, RUN_ROWS = 9, 5_000
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
FLOATS = [-math.inf, -2.5, -0.0, 0.0, 2.0**-24, 1.0, 65504.0, math.inf, math.nan]
LONG = "p" * 62
TEXTS = ["", "a", "a\0", LONG, LONG + "éé", LONG + "éz", LONG + "zzzz", "é" * 50, "\U0010ffff" * 20]
CASES = {
    "bool": (pa.bool_(), [False, True]),
    "int8": (pa.int8(), [-128, -1, 0, 1, 127]),
    "int64": (pa.int64(), [-(2**63), -1, 0, 2**53 + 1, 2**63 - 1]),
    "uint32": (pa.uint32(), [0, 1, 2**31, 2**32 - 1]),
    "uint64": (pa.uint64(), [0, 2**63 - 1, 2**63, 2**64 - 1]),
    "half": (pa.float16(), FLOATS),
    "float": (pa.float32(), FLOATS),
    "double": (pa.float64(), FLOATS),
    "decimal128": (pa.decimal128(38, 2), [Decimal(s) for s in ("-1e30", "-0.01", "0", "0.1", "2.5", "1e35")]),
    "decimal256": (pa.decimal256(76, 0), [Decimal(s) for s in ("-1e70", "-1", "0", "255", "1e75")]),
    "string": (pa.string(), TEXTS),
    "view": (pa.string_view(), TEXTS),
    "category": (pa.dictionary(pa.int8(), pa.string()), TEXTS),
    "binary": (pa.large_binary(), [b"", b"\0", b"\x80", b"\xff" * 64, b"\xff" * 65, b"\xff" * 70]),
    "fixed": (pa.binary(2), [b"\0\1", b"\1\0", b"\x7f\xff", b"\x80\0"]),
}


def written(table, **options):
    target = io.BytesIO()
    libmini.write(target, table, **options)
    return target.getvalue()


def as_array(values, kind):
    if kind == pa.float16():
        return pa.array(values, pa.float32()).cast(kind)
    if pa.types.is_dictionary(kind):
        return pa.array(values, kind.value_type).dictionary_encode().cast(kind)
    return pa.array(values, kind)


def holds(value, op, constant):
    """Under the rules of any host."""
    if op.startswith("is"):
        return (value is None) == (op == "is null")
    if value is None:
        return False
    if op == "in":
        return any(holds(value, "==", item) for item in constant)

    def total(number):  # NaN is greatest, and -0.0 is below 0.0
        return (1, 0, 0) if number != number else (0, number, math.copysign(1, number))

    compare = COMPARISONS[op]
    return compare(value, constant) or (isinstance(value, float) and compare(total(value), total(constant)))


def kept_rows(file, predicates):
    kept = np.zeros(file.num_rows, bool)
    for start, stop in file.prune(predicates):
        kept[start:stop] = True
    return kept


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("seed", range(3))
def test_no_matching_row_is_dropped(name, seed):
    kind, values = CASES[name]
    pool, rng = [*values, None], np.random.default_rng(seed)
    # Each run of rows draws on two neighbouring values, so that zones differ.
    picks = np.repeat(rng.integers(0, len(pool), RUNS), RUN_ROWS) + (rng.random(RUNS * RUN_ROWS) < 0.001)
    picks %= len(pool)
    hidden = np.zeros(len(picks), bool)
    hidden[rng.integers(0, len(picks)) :][: 1 + seed * 9_000] = True
    column = as_array([pool[pick] for pick in picks], kind)
    table = pa.table({"x": column})
    if name != "view":
        table = table.append_column("s", pa.StructArray.from_arrays([column], ["x"], mask=pa.array(hidden)))
    tests = [(op, value) for op in COMPARISONS for value in values]
    tests += [("in", random.Random(seed).sample(values, count)) for count in range(3)]
    tests += [("is null", None), ("is not null", None)]

    batches = pa.Table.from_batches(table.to_batches(max_chunksize=(50_000, 7_001, 999)[seed]))
    with libmini.open(written(batches, version=("2.2", "2.1")[seed % 2])) as file:
        for path, rows in [("x", picks), ("s.x", np.where(hidden, len(values), picks))][: table.num_columns]:
            pruned = 0
            for op, constant in tests:
                matching = np.array([holds(value, op, constant) for value in pool])[rows]
                kept = kept_rows(file, [(path, op, constant)])
                assert not (matching & ~kept).any(), (path, op, constant)
                pruned += not kept.all()
            assert pruned > 2
            for pair in zip(tests, reversed(tests), strict=True):  # a conjunction keeps what both keep
                first, second = ((path, *test) for test in pair)
                both = kept_rows(file, [first]) & kept_rows(file, [second])
                assert (kept_rows(file, [first, second]) == both).all(), pair


@pytest.mark.parametrize("kind", [pa.string(), pa.int32(), pa.uint64(), pa.large_string(), pa.float64()])
@pytest.mark.parametrize("entries", [127, 128, 3000, 32_768, 32_769])
def test_a_dictionary_is_bounded_by_the_entries_that_its_rows_use(kind, entries):
    rows, rng = 40_000, np.random.default_rng(entries)
    values = rng.permutation(entries)
    near = np.clip(np.arange(rows) * entries // rows + rng.integers(-9, 9, rows), 5, entries - 5)
    keys = pa.array(np.argsort(values)[near], pa.int32(), mask=rng.random(rows) < 0.1)
    coded = pa.DictionaryArray.from_arrays(keys, pa.array(values).cast(kind))
    plain = coded.dictionary_decode()
    with (
        libmini.open(written(pa.table({"x": coded}))) as file,
        libmini.open(written(pa.table({"x": plain}))) as truth,
    ):
        probes = [[("x", op, value.as_py())] for op in "<>" for value in plain.drop_null()[::997]]
        kept = [file.prune(probe) for probe in probes]
        assert kept == [truth.prune(probe) for probe in probes]
        assert any(ranges != [(0, rows)] for ranges in kept)


def test_an_ordered_dictionary_is_not_ranked_by_its_text():
    levels = ["low", "high"]
    for frame in (
        pd.DataFrame({"x": pd.Categorical(["low"] * 3, levels, ordered=True)}),
        pl.DataFrame({"x": pl.Series(["low"] * 3, dtype=pl.Enum(levels))}),
    ):
        file = libmini.open(written(frame))
        assert (frame["x"] < "high").all()
        assert file.prune([("x", "<", "high")]) == file.prune([("x", "<=", "high")]) == [(0, 3)]
        assert file.prune([("x", "==", "high")]) == []


@pytest.mark.parametrize("null", [None, pa.scalar(None, pa.int64()), pd.NA, pd.NaT])
def test_a_null_among_the_values_keeps_every_row(null):
    assert libmini.open(written(pa.table({"x": [1, None]}))).prune([("x", "in", [9, null])]) == [(0, 2)]


def test_a_narrow_filter_on_a_sorted_file_reads_little():
    rows, rng = 3_000_000, np.random.default_rng(0)
    table = pa.table({"key": np.arange(rows), "value": rng.random(rows), "code": rng.integers(0, 99, rows)})
    data = written(table)
    with libmini.open(io.BytesIO(data)) as file:
        opened = file.counters.round_trips
        ranges = file.prune([("key", ">=", 1_500_000), ("key", "<", 1_509_000), ("value", "<", 2)])
        assert file.counters.round_trips == opened + 1
        ((start, stop),) = ranges
        assert start <= 1_500_000
        assert stop >= 1_509_000
        assert pa.table(file.scan(ranges=ranges)) == table.slice(start, stop - start)
        print(f"read {file.counters.bytes:,} of {len(data):,} bytes: {file.counters.bytes / len(data):.2%}")
        assert file.counters.bytes <= 0.05 * len(data)


def test_every_row_is_kept_where_the_file_cannot_tell():
    point = pa.struct([("x", pa.int32()), ("y", pa.int32())])
    packed = pa.field("packed", point, metadata={"lance-encoding:packed": "true"})
    schema = pa.schema([("list", pa.list_(pa.int32())), ("struct", point), packed])
    table = pa.table([[[1], [2]], [{"x": 1, "y": 1}] * 2, [{"x": 1, "y": 1}] * 2], schema=schema)
    with libmini.open(written(table)) as file:
        for predicate in [
            ("list.item", ">", 9),
            ("list", "is null"),
            ("struct", "is null"),
            ("packed.x", ">", 9),
        ]:
            assert file.prune([predicate]) == [(0, 2)]
        assert file.prune([("struct.x", ">", 9)]) == []
        assert file.prune([("packed", "is null")]) == []
        assert file.prune([]) == [(0, 2)]
    with libmini.open(written(table, statistics=False)) as file:
        assert file.prune([("struct.x", ">", 9)]) == [(0, 2)]
    with libmini.open(written(table.slice(0, 0))) as file:
        assert file.prune([("struct.x", ">", 0)]) == []


@pytest.mark.parametrize("version", ["2.0", "2.1"])
def test_files_from_lance_keep_every_row(tmp_path, version):
    path = str(tmp_path / "theirs.lance")
    with LanceFileWriter(path, version=version) as writer:
        writer.write_batch(pa.table({"x": [1, 2, 3]}))
    with libmini.open(path) as file:
        assert file.prune([("x", ">", 9)]) == [(0, 3)]
        with pytest.raises(libmini.InvalidArgumentError, match="holds numbers"):
            file.prune([("x", ">", "nine")])


def test_damaged_statistics_are_noticed():
    data = bytearray(written(pa.table({"x": pa.array([7, None, -2, 300], pa.int16())})))
    data[data.index(bytes.fromhex("130401feff2c01")) + 6] = 0
    with libmini.open(bytes(data)) as file:
        with pytest.raises(libmini.CorruptError, match="checksum"):
            file.prune([("x", "==", 300)])
        with pytest.raises(libmini.CorruptError):
            file.verify()
