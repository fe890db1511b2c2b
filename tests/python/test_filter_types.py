"""Filters on types that are stored as others, or whose stored form is not their value: right or refused."""

from datetime import date, timedelta
from decimal import Decimal

import lance
import pyarrow as pa
import pytest

import libmini

DAYS = [date(2024, 1, 2), None, date(2024, 1, 1), date(2024, 1, 2)]
BLOB = {"lance-encoding:blob": "true"}
PACKED = {"lance-encoding:packed": "true"}
TABLE = pa.table(
    {
        "row": range(4),
        "small": pa.array([Decimal("1.5"), None, Decimal("-2"), Decimal("0")], pa.decimal32(5, 2)),
        "days": pa.array(DAYS).dictionary_encode(),
        "millis": pa.array(DAYS, pa.date64()),
        "took": [timedelta(seconds=90), None, timedelta(0), timedelta(days=2)],
        "holes": pa.DictionaryArray.from_arrays(pa.array([0, 1, 2, None], pa.int8()), ["a", None, "b"]),
        "ranked": pa.DictionaryArray.from_arrays([0, None, 1, 0], ["low", "high"], ordered=True),
        "words": pa.array([["a", "b"], None, ["b", "c"], ["c", None]], pa.list_(pa.string(), 2)),
        "kinds": pa.array([["a"], None, [], ["b", "a"]], pa.list_(pa.dictionary(pa.int8(), pa.string()))),
        "view": pa.array(["a" * 20, None, "b", ""], pa.string_view()),
        "span": pa.array([(1, 2, 3), None, (0, 0, 0), (0, 30, 0)], pa.month_day_nano_interval()),
        "empty": pa.array([{}, None, {}, {}], pa.struct([])),
        "pairs": pa.array([[("a", 1)], None, [], []], pa.map_(pa.string(), pa.int8())),
        "nothing": pa.nulls(4),
    }
)
TABLE = TABLE.append_column(
    pa.field("blob", pa.large_binary(), metadata=BLOB), pa.array([b"a", None, b"", b"b"], pa.large_binary())
)
MEMBERS = pa.struct([("x", pa.int64()), ("y", pa.float64())])
TABLE = TABLE.append_column(
    pa.field("packed", MEMBERS, metadata=PACKED), pa.array([(1, 0.5), None, (2, 1.5), (3, 2.5)], MEMBERS)
)


@pytest.fixture(scope="module", params=[{}, {"statistics": False}], ids=["statistics", "none"])
def file(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("filter") / "types.lance"
    libmini.write(path, TABLE, **request.param)
    with libmini.open(path) as opened:
        yield opened


def rows_of(source, condition, **options):
    return pa.table(source.scan(filter=condition, **options))["row"].to_pylist()


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("small >= 1.5", [0]),
        ("days > '2024-01-01'", [0, 3]),
        ("millis = days", [0, 2, 3]),
        ("took > interval '1 minute'", [0, 3]),
        ("took > interval '1' minute AND took < INTERVAL 2 DAYS", [0]),
        ("took IN (interval 1.5 minutes, interval '48' hour) OR took < interval '-1' second", [0, 3]),
        ("holes IS NULL", [1, 3]),
        ("holes != 'a'", [2]),
        ("ranked IN ('high')", [2]),
        ("array_has(words, 'c') AND array_length(words) = 2", [2, 3]),
        ("array_has_all(kinds, ['a', 'b'])", [3]),
        ("view LIKE '%aa%' OR view = ''", [0, 3]),
        ("packed.x > packed.y AND packed.x < 3", [0, 2]),
        ("nothing = 1 OR nothing IS NOT NULL", []),
    ],
)
def test_what_can_be_compared(file, condition, rows):
    assert rows_of(file, condition) == rows
    assert rows_of(file, condition, dictionaries=True) == rows


@pytest.mark.parametrize("name", ["words", "kinds", "span", "empty", "pairs", "blob", "packed", "packed.x"])
def test_anything_can_be_tested_for_null(file, name):
    assert rows_of(file, f"{name} IS NULL") == [1]
    assert rows_of(file, f"{name} IS NOT NULL") == [0, 2, 3]


@pytest.mark.parametrize(
    "condition",
    ["span = 1", "span.days = 2", "blob = X'61'", "blob LIKE 'a'", "pairs.key = 'a'", "ranked < 'm'"],
)
def test_what_would_mislead_is_refused(file, condition):
    with pytest.raises(libmini.UnsupportedError, match="position"):
        file.count(condition)


def test_jsonb_is_only_tested_for_null(tmp_path):
    documents = pa.array(['"a"', None, "[2]"], pa.json_())
    lance.write_dataset(pa.table({"row": range(3), "doc": documents}), str(tmp_path / "lance"))
    with libmini.open(next((tmp_path / "lance" / "data").iterdir())) as file:
        assert rows_of(file, "doc IS NULL") == [1]
        with pytest.raises(libmini.UnsupportedError, match="only be tested for NULL"):
            file.count("doc = '[2]'")
