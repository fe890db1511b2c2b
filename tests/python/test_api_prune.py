"""Python's values in predicates. In each file, three long runs of rows hold one value each."""

import datetime as dt
import io
import uuid
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import libmini
from naming import describe

RUN = 65_536
DAY = dt.date(2024, 3, 1)
NOON = dt.datetime(2024, 3, 1, 12)
SECOND, MICRO = dt.timedelta(seconds=1), dt.timedelta(microseconds=1)
MOMENTS = [NOON - 9 * SECOND, NOON, NOON + 9 * SECOND]
NANOS = [10**18, 10**18 + 1, 10**18 + 2]
COLUMNS = {
    "int": pa.array([-5, 0, 5]),
    "uint": pa.array([0, 2**63, 2**64 - 1], pa.uint64()),
    "bool": pa.array([False, True, None]),
    "float": pa.array([0.0, 0.1, 1e30], pa.float32()),
    "double": pa.array([0.1, 2.0**53, 1e300]),
    "decimal": pa.array([Decimal("0.10"), Decimal("2.50"), Decimal(10**30)], pa.decimal128(38, 2)),
    "text": pa.array(["a", "m", "é"]),
    "category": pa.array(["a", "m", "z"]).dictionary_encode(),
    "binary": pa.array([b"", b"\x00", b"\xff"]),
    "date": pa.array([dt.date(1960, 1, 1), DAY, dt.date(2030, 1, 1)]),
    "date64": pa.array([dt.date(1960, 1, 1), DAY, dt.date(2030, 1, 1)], pa.date64()),
    "seconds": pa.array(MOMENTS, pa.timestamp("s")),
    "zoned": pa.array(MOMENTS, pa.timestamp("ms", "Asia/Tokyo")),
    "nanos": pa.array(NANOS, pa.timestamp("ns")),
    "time": pa.array([dt.time(1), dt.time(12), dt.time(23)], pa.time32("s")),
    "span": pa.array([-9 * SECOND, 0 * SECOND, 9 * SECOND], pa.duration("ms")),
    "point": pa.array([{"at": NOON}, None, {"at": NOON + SECOND}]),
}


@pytest.fixture(scope="module")
def runs():
    sink = io.BytesIO()
    libmini.write(sink, pa.table(COLUMNS).take(np.repeat([0, 1, 2], RUN)))
    return libmini.open(sink.getvalue())


def kept(file, *predicates):
    """The runs whose middle row survives."""
    ranges = file.prune(predicates)
    return [run for run in range(3) if any(start <= run * RUN + RUN // 2 < stop for start, stop in ranges)]


@pytest.mark.parametrize(
    ("predicate", "expected"),
    [
        (("int", "==", 0), [1]),
        (("int", "!=", 0), [0, 2]),
        (("int", "<", 0), [0]),
        (("int", "<=", np.int8(0)), [0, 1]),
        (("int", ">", 0.5), [2]),
        (("int", ">=", pa.scalar(0)), [1, 2]),
        (("int", "in", {5, -5, 1 << 99}), [0, 2]),
        (("int", "in", np.array([0])), [1]),
        (("int", "in", pa.array([5])), [2]),
        (("int", "in", []), []),
        (("int", "in", [0, None]), [0, 1, 2]),
        (("int", "<", 10**400 + 1), [0, 1, 2]),
        (("int", "<", -(10**400) - 1), []),
        (("int", ">", Decimal("1E-500")), [2]),
        (("int", "<", Decimal("Infinity")), [0, 1, 2]),
        ((0, "==", 5), [2]),
        (("uint", ">", 2**63), [2]),
        (("uint", ">=", 2**64), []),
        (("uint", ">", -1), [0, 1, 2]),
        (("bool", "==", True), [1]),
        (("bool", "==", np.False_), [0]),
        (("bool", "is null"), [2]),
        (("bool", "is not null", None), [0, 1]),
        (("float", "==", 0.1), [1]),
        (("float", "<=", 0.1), [0, 1]),
        (("float", "<", 1e300), [0, 1, 2]),
        (("double", "==", Decimal("0.1")), [0]),
        (("double", "==", 2**53 + 1), [1]),
        (("double", "==", int(1e300)), [2]),
        (("decimal", "==", Decimal("2.5")), [1]),
        (("decimal", ">", Decimal("2.499")), [1, 2]),
        (("decimal", "==", 0.1), [0]),
        (("decimal", ">=", 10**30), [2]),
        (("decimal", ">", 10**30), []),
        (("text", ">", "z"), [2]),
        (("text", "in", ["a", "b"]), [0]),
        (("category", "==", "m"), [1]),
        (("binary", "==", b""), [0]),
        (("binary", ">", bytearray(1)), [2]),
        (("date", "==", DAY), [1]),
        (("date", "<", NOON), [0, 1]),
        (("date", "<", dt.date(1961, 1, 1)), [0]),
        (("date", "==", np.datetime64("2030")), [2]),
        (("date64", ">=", DAY), [1, 2]),
        (("seconds", "==", NOON), [1]),
        (("seconds", "<", NOON), [0]),
        (("seconds", "<", NOON + MICRO), [0, 1]),
        (("seconds", ">", NOON - MICRO), [1, 2]),
        (("seconds", "!=", NOON + MICRO), [0, 1, 2]),
        (("seconds", ">", DAY), [0, 1, 2]),
        (("seconds", "<", np.datetime64("9999-01-01")), [0, 1, 2]),
        (("zoned", "==", dt.datetime(2024, 3, 1, 21, tzinfo=ZoneInfo("Asia/Tokyo"))), [1]),
        (("nanos", "==", pd.Timestamp(NANOS[1])), [1]),
        (("nanos", ">", np.datetime64(NANOS[1], "ns")), [2]),
        (("nanos", "<", pa.scalar(NANOS[1], pa.timestamp("ns"))), [0]),
        (("nanos", "<", dt.datetime.max), [0, 1, 2]),
        (("time", "<", dt.time(12, 0, 0, 1)), [0, 1]),
        (("span", ">", -MICRO), [1, 2]),
        (("span", "==", pd.Timedelta(seconds=-9)), [0]),
        (("span", "==", np.timedelta64(9, "s")), [2]),
        (("point.at", ">", NOON), [2]),
        (("point.at", "is null"), [1]),
    ],
    ids=describe,
)
def test_a_predicate_keeps_its_runs(runs, predicate, expected):
    assert kept(runs, predicate) == expected


def test_predicates_are_a_conjunction(runs):
    assert runs.prune([]) == [(0, 3 * RUN)]
    assert kept(runs, ("int", ">=", 0), ("text", "<", "n")) == [1]


@pytest.mark.parametrize(
    ("predicate", "words"),
    [
        (("int", "~", 1), "operator"),
        (("int", "==", None), "is null"),
        (("seconds", "==", pd.NaT), "is null"),
        (("int", "is null", 1), "no value"),
        (("int", "==", "1"), "string"),
        (("int", "==", DAY), "column 'int'"),
        (("int", "==", [1]), "list"),
        (("text", "in", "abc"), "collection"),
        (("zoned", "==", NOON), "time zone"),
        (("nope", "==", 1), "nope"),
        ("int", "a predicate is"),
    ],
)
def test_bad_predicates(runs, predicate, words):
    with pytest.raises(libmini.InvalidArgumentError, match=words):
        runs.prune([predicate])


def file_of(column):
    sink = io.BytesIO()
    libmini.write(sink, pa.table({"x": column}))
    return libmini.open(sink.getvalue())


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16)])
def test_a_uuid_in_any_spelling(kind):
    ours, other = uuid.UUID(int=0xABCDEF << 100), uuid.UUID(int=7)
    file = file_of(pa.array([ours.bytes], kind))
    for spell in (
        lambda u: u,
        str,
        lambda u: u.bytes,
        lambda u: u.hex.upper(),
        lambda u: u.urn,
        "{{{}}}".format,
    ):
        for op in ("==", "<=", ">="):
            assert file.prune([("x", op, spell(ours))]) == [(0, 1)]
        assert file.prune([("x", "in", [spell(other), spell(ours)])]) == [(0, 1)]
        assert file.prune([("x", "==", spell(other))]) == []
    if kind == pa.uuid():
        with pytest.raises(libmini.InvalidArgumentError, match="UUID"):
            file.prune([("x", "==", str(ours)[:-1])])


@pytest.mark.parametrize(
    "column",
    [
        pa.array([1_700_000_000_000_000_001]),
        pa.array([-(2**63) + 1]),
        pa.array([2**64 - 1], pa.uint64()),
        pa.array([Decimal("0.30000000000000000001")]),
        pa.array([Decimal("-123456789012345678901234.5")]),
    ],
    ids=str,
)
def test_a_float_keeps_the_rows_that_round_to_it(column):
    file, exact = file_of(column), column[0].as_py()
    for op in ("==", "<=", ">="):
        assert file.prune([("x", op, float(exact))]) == [(0, 1)]
    neighbours = [exact + 1, exact - 1]
    assert file.prune([("x", "in", [*neighbours, float(exact), 0.0])]) == [(0, 1)]
    assert file.prune([("x", "in", [*neighbours, float(exact) * 1.000001])]) == []
