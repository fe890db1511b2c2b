"""`filter=`, `limit=` and `count` as Python gives them. The language itself is tested against DuckDB."""

import pickle
import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import libmini
from libmini._filters import Filter, Op, call, column, is_supported, member, text, value, values
from naming import describe

NOON = datetime(2024, 5, 6, 12)
NOON_IN_THE_EAST = NOON.replace(tzinfo=timezone(timedelta(hours=2)))
KEY = uuid.UUID(int=5)
TABLE = pa.table(
    {
        "row": range(4),
        "big": pa.array([0, 1, 2**64 - 1, None], pa.uint64()),
        "single": pa.array([0.1, float("nan"), -0.0, None], pa.float32()),
        "price": pa.array([Decimal("0.10"), Decimal("-5.00"), Decimal("99.99"), None], pa.decimal128(4, 2)),
        "flag": [True, False, True, None],
        "it's `a`.b": ["x' OR 1=1 --", "\0", "", None],
        "blob": [b"\xff", b"", b"a", None],
        "key": pa.array([KEY.bytes, bytes(16), bytes(16), None], pa.uuid()),
        "day": [date(2024, 5, 6), date(1, 1, 1), date(9999, 12, 31), None],
        "second": pa.array(
            [NOON, NOON + timedelta(seconds=1), datetime(9999, 1, 1), None], pa.timestamp("s")
        ),
        "nano": pa.array([1, 2, 3, None], pa.timestamp("ns", "Asia/Tokyo")),
        "clock": [time(1, 2, 3), time(0), time(23, 59), None],
        "span": pa.array([1500, 0, -1, None], pa.duration("ms")),
        "point": [{"x": 1}, {"x": 2}, None, {"x": None}],
    }
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    libmini.write(path := tmp_path_factory.mktemp("filters") / "f", TABLE)
    return libmini.open(path)


def rows(file, condition):
    return file.scan(["row"], filter=condition).to_arrow()["row"].to_pylist()


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (("big", "==", 2**64 - 1), [2]),
        (("big", "<", 10**30), [0, 1, 2]),
        (("big", ">", -(10**400)), [0, 1, 2]),
        (("big", ">=", 0.5), [1, 2]),
        (("big", "in", np.array([1, 7])), [1]),
        (("big", "in", pa.array([0, None])), [0]),
        (("big", "in", []), []),
        (("big", "not in", {0, 1}), [2]),
        (("big", "is null"), [3]),
        ((1, "IS NOT NULL"), [0, 1, 2]),
        (("single", "==", 0.1), [0]),
        (("single", "==", np.float32(0.1)), [0]),
        (("single", "==", float("nan")), [1]),
        (("single", "==", 0), [2]),
        (("price", "==", 0.1), [0]),
        (("price", "<", Decimal("0.101")), [0, 1]),
        (("price", "<", Decimal("Infinity")), [0, 1, 2]),
        (("flag", "==", np.True_), [0, 2]),
        (("flag", "!=", 1), [1]),
        (("it's `a`.b", "==", "x' OR 1=1 --"), [0]),
        (("it's `a`.b", "in", ["\0", pa.scalar("")]), [1, 2]),
        (("blob", ">", bytearray(b"a")), [0]),
        (("key", "==", KEY), [0]),
        (("key", "in", [str(KEY)]), [0]),
        (("day", "==", date(2024, 5, 6)), [0]),
        (("day", "<", NOON), [0, 1]),
        (("day", "==", np.datetime64("9999-12-31")), [2]),
        (("day", "==", 19849), [0]),
        (("second", "==", NOON), [0]),
        (("second", ">", NOON + timedelta(microseconds=1)), [1, 2]),
        (("second", "==", NOON + timedelta(microseconds=1)), []),
        (("second", "==", NOON.replace(tzinfo=UTC)), [0]),
        (("second", "==", pa.scalar(datetime(9999, 1, 1))), [2]),
        (("second", "in", [pd.NaT, pd.Timestamp(NOON)]), [0]),
        (("nano", "==", pd.Timestamp(2, tz=UTC)), [1]),
        (("nano", ">", TABLE["nano"][1]), [2]),
        (("nano", "<=", 1), [0]),
        (("clock", ">", time(1, 2, 3)), [2]),
        (("span", "==", timedelta(seconds=1.5)), [0]),
        (("span", "<", np.timedelta64(1, "ns")), [1, 2]),
        (("point.x", ">", 1), [1]),
        ([("row", ">", 0), ["flag", "==", True]], [2]),
        ([[("row", "==", 3)], [("row", "<", 2), ("flag", "==", False)]], [1, 3]),
        ([], [0, 1, 2, 3]),
        ("row >= 1 AND flag", [2]),
    ],
    ids=describe,
)
def test_values_of_every_kind(file, condition, expected):
    assert rows(file, condition) == expected
    assert file.count(condition) == len(expected)


@pytest.mark.parametrize(
    ("condition", "kind", "words"),
    [
        ("rov > 1", libmini.ColumnNotFoundError, "rov"),
        (("rov", ">", 1), libmini.ColumnNotFoundError, "rov"),
        ("point.z > 1", libmini.ColumnNotFoundError, "z"),
        (("rov", "is null"), libmini.ColumnNotFoundError, "rov"),
        ((99, ">", 1), libmini.ColumnNotFoundError, "99"),
        ("row >", libmini.InvalidArgumentError, None),
        ("", libmini.InvalidArgumentError, None),
        ("row > 1\0 OR true", libmini.InvalidArgumentError, "NUL"),
        (("row", "==", None), libmini.InvalidArgumentError, "is null"),
        (("row", "==", "one"), libmini.InvalidArgumentError, "row"),
        (("row", "==", object()), libmini.InvalidArgumentError, "object"),
        (("row", "in", 5), libmini.InvalidArgumentError, "collection"),
        (("row", "~", 5), libmini.InvalidArgumentError, "operator"),
        (("nano", "==", NOON), libmini.InvalidArgumentError, "zone|offset"),
        (("second", "==", NOON_IN_THE_EAST), libmini.InvalidArgumentError, "has no time zone"),
        (("day", "in", [pd.Timestamp(NOON_IN_THE_EAST)]), libmini.InvalidArgumentError, "has no time zone"),
        (("second", "<", TABLE["nano"][0]), libmini.InvalidArgumentError, "has no time zone"),
        (("it's `a`.b", "!=", KEY), libmini.InvalidArgumentError, "as a str"),
        (("it's `a`.b", "in", TABLE["key"]), libmini.InvalidArgumentError, "as a str"),
        (pc.field("row") > 1, TypeError, "Expression"),
    ],
    ids=describe,
)
def test_a_bad_filter_fails_where_it_is_given(file, condition, kind, words):
    with pytest.raises(kind, match=words):
        file.scan(filter=condition)


def test_a_bare_name_with_a_dot_is_told_to_take_backticks(tmp_path):
    libmini.write(tmp_path / "f", pa.table({"id": [1], "user.name": ["a"], "zip-code": [2]}))
    with libmini.open(tmp_path / "f") as flat:
        for name in ("user.name", "zip-code"):
            with pytest.raises(libmini.ColumnNotFoundError, match=f"`{name}` needs backticks"):
                flat.count(f"{name} IS NULL")


def test_a_value_may_be_the_name_of_a_column(tmp_path):
    libmini.write(tmp_path / "f", pa.table({"kind": ["kind", "other", None]}))
    with libmini.open(tmp_path / "f") as named:
        assert named.count("kind = 'kind'") == named.count("'kind' = kind") == 1
        assert named.count("kind IS DISTINCT FROM 'kind'") == named.count("'kind' IS DISTINCT FROM kind") == 2
        assert named.count("contains('kind', kind)") == named.count("'kind' BETWEEN kind AND kind") == 1


def test_limit_offset_and_exact_counts(sample, sample_file):
    bees = sample.filter(pc.field("kind") == "bee")
    for options, expected in [
        ({"filter": "kind = 'bee'"}, bees),
        ({"filter": "kind = 'bee'", "offset": 40_000, "limit": 7}, bees[40_000:40_007]),
        ({"filter": "kind = 'bee'", "limit": 10**30}, bees),
        ({"filter": "kind = 'bee'", "stop": 100}, bees.filter(pc.field("id") < 100)),
        ({"filter": "id < 9", "mask": np.arange(len(sample)) % 4 == 0}, sample.take([0, 4, 8])),
        ({"limit": 0}, sample[:0]),
        ({"start": 5, "offset": 199_990, "limit": 99}, sample[199_995:]),
    ]:
        scan = sample_file.scan(**options)
        assert scan.num_rows == len(expected)
        assert scan.to_arrow().equals(expected) and pickle.loads(pickle.dumps(scan)).to_arrow().equals(
            expected
        )
        assert [row for batch in scan for row in batch.row_numbers] == expected["id"].to_pylist()
    assert sample_file.count() == len(sample)
    with pytest.raises(libmini.InvalidArgumentError, match="limit must not be negative"):
        sample_file.scan(limit=-1)


def test_showing_a_filtered_scan_reads_nothing(sample_file):
    scan = sample_file.scan(filter="score > 0.5")
    assert "filtered" in repr(scan) and scan.counters.reads == 0


def test_statistics(file, tmp_path):
    price = file.statistics("price")
    assert (price.min, price.max, price.nulls) == (Decimal("-5.00"), Decimal("99.99"), 1)
    assert (file.statistics("single").nans, file.statistics("point.x").max) == (1, 2)
    libmini.write(tmp_path / "f", TABLE, statistics=False)
    assert libmini.open(tmp_path / "f").statistics(0) is None


def test_splits_follow_the_filter(sample_file):
    condition = "id < 100000"
    counts = [
        sample_file.scan([], *span, filter=condition).num_rows
        for span in sample_file.split(4, filter=condition)
    ]
    assert sum(counts) == 100_000 and len(counts) == 4 and min(counts) > 10_000


def test_filters_built_by_calls(file):
    is_large = call(Op.GREATER, column("single"), value(0))
    assert rows(file, Filter(is_large)) == [0, 1]
    assert rows(file, pickle.loads(pickle.dumps(Filter(is_large, unordered_nan=True)))) == [0]
    both = call(Op.AND, text("row > 0"), call(Op.IN, member(column("point"), "x"), values([1, 2])))
    assert rows(file, Filter(both)) == [1]
    assert Filter(both).columns(file.schema) == ["row", "point"]
    assert is_supported(both, TABLE.schema)
    assert not is_supported(call(Op.STARTS_WITH, column("row"), value("a")), file.schema)
