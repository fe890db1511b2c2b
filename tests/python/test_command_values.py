"""How the mini command spells each type, against pyarrow's and NumPy's values."""

import datetime
import random
import unicodedata
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from command_support import failure, inspect, on_terminal, output, rows, write_with_lance

UNITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
HOSTILE = "a\x1b[2J\x07\x7f\x9b\x85\u202e\u2066\u200f\u061c\u2028\r\n\t\"\\'"


@pytest.fixture
def store(tmp_path):
    return lambda **columns: write_with_lance(tmp_path / "t.lance", pa.table(columns))


@pytest.fixture
def printed(store):
    return lambda array, **options: [row["v"] for row in rows("cat", store(v=array), **options)]


@pytest.mark.parametrize("name", [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)])
def test_integers(printed, name):
    values = [np.iinfo(name).min, np.iinfo(name).max, 0, None, 100]
    assert printed(pa.array(values, name)) == values


def sample_floats(bits):
    """Every half; else random ones, short decimals, and each power of two with its neighbours."""
    if bits == 16:
        return np.arange(1 << 16, dtype="u2").view("f2")
    whole, real = f"u{bits // 8}", f"f{bits // 8}"
    fraction = np.finfo(real).nmant
    generator = np.random.default_rng(1)
    powers = np.arange(1 << (bits - fraction), dtype=whole) << fraction
    noise = generator.integers(0, 1 << bits, 20_000, dtype=whole)
    short = generator.integers(0, 10**7, 5000) / 10.0 ** generator.integers(-12, 14, 5000)
    patterns = np.concatenate([powers, powers + 1, powers - 1, noise, np.arange(50, dtype=whole)])
    return np.concatenate([patterns.view(real), short.astype(real)])


@pytest.mark.parametrize("bits", [16, 32, 64])
def test_floats_have_the_fewest_digits_that_read_back(printed, bits):
    values = sample_floats(bits)
    special = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
    expected = [special.get(str(value)) or repr(float(str(value))) for value in values]
    assert printed(pa.array(values), parse_float=str) == expected


@pytest.mark.parametrize("scale", [0, 2, 38, 50, -3])
@pytest.mark.parametrize("kind, digits", [(pa.decimal128, 38), (pa.decimal256, 76)])
def test_decimals(printed, kind, digits, scale):
    numbers = [0, 1, -1, 1250, 1 << 64, -(1 << 64), 10**digits - 1, 1 - 10**digits]
    type_ = kind(digits, scale)
    data = b"".join(number.to_bytes(type_.byte_width, "little", signed=True) for number in numbers)
    array = pa.Array.from_buffers(type_, len(numbers), [None, pa.py_buffer(data)])
    assert printed(array) == [format(Decimal(f"{number}e{-scale}"), "f") for number in numbers]


def test_dates(printed):
    days = [*range(-719_162, 2_932_897, 367), *range(10_000, 12_000), *range(47_400, 47_600)]
    dates = pa.array(days, pa.date32())
    expected = [date.isoformat() for date in dates.to_pylist()]
    assert printed(dates) == printed(dates.cast(pa.date64())) == expected
    extremes = pa.array([-(2**31), -719_529, 2**31 - 1], pa.date32())
    assert printed(extremes) == ["-5877641-06-23", "-0001-12-31", "+5881580-07-11"]
    assert printed(pa.array([-1]).view(pa.date64())) == ["1969-12-31T23:59:59.999"]


@pytest.mark.parametrize("unit", UNITS)
def test_timestamps(printed, unit):
    generator = random.Random(1)
    ticks = [0, -1, *(generator.randrange(-(2**32), 2**32) * 10 ** UNITS[unit] + 7 for _ in range(500))]
    expected = [str(np.datetime64(tick, unit)) for tick in ticks]
    assert printed(pa.array(ticks, pa.timestamp(unit))) == expected
    assert printed(pa.array(ticks, pa.timestamp(unit, "Asia/Tokyo"))) == [text + "Z" for text in expected]


def test_extreme_times(printed):
    ends = [-(2**63), 2**63 - 1]
    assert printed(pa.array(ends, pa.timestamp("s"))) == [
        "-292277022657-01-27T08:29:52",
        "+292277026596-12-04T15:30:07",
    ]
    assert printed(pa.array(ends, pa.duration("ns"))) == [
        "-PT9223372036.854775808S",
        "PT9223372036.854775807S",
    ]


@pytest.mark.parametrize("unit, places", UNITS.items())
def test_times_and_durations(printed, unit, places):
    point = "." * bool(places)
    time = pa.array([datetime.time(13, 5, 9), None], (pa.time32 if places < 6 else pa.time64)(unit))
    assert printed(time) == [f"13:05:09{point}{'0' * places}", None]
    span = pa.array([-90 * 10**places], pa.duration(unit))
    assert printed(span) == [f"-PT90{point}{'0' * places}S"]


@pytest.mark.parametrize("type_", [pa.binary(), pa.large_binary(), pa.binary(2)])
def test_binary(printed, type_):
    assert printed(pa.array([b"\x00\xff", None, b"\x1b["], type_)) == ["00ff", None, "1b5b"]


WORDS = ["", None, "null", "é東😀", HOSTILE + "\0", "x" * 4095 + "é\n" * 50_000]
POINT = pa.struct([("x", pa.float64()), ("tags", pa.list_(pa.string()))])
PLAIN = {
    "null": pa.nulls(3),
    "bool": pa.array([True, None, False] * 7),
    "string": pa.array(WORDS),
    "large_string": pa.array(WORDS, pa.large_string()),
    "dictionary": pa.array(["a", None, "b", "a"]).dictionary_encode(),
    "unsigned_keys": pa.DictionaryArray.from_arrays(pa.array([200, 0], "uint8"), [*map(str, range(201))]),
    "list": pa.array([[1, None], [], None, [2]]),
    "large_list": pa.array([[["a"], None, []], None], pa.large_list(pa.list_(pa.string()))),
    "fixed_list": pa.array([[1.5, 2], None, [None, 4]], pa.list_(pa.float32(), 2)),
    "struct": pa.array([{"x": 1.0, "tags": ["a"]}, None, {"x": None, "tags": None}], POINT),
    "list_of_structs": pa.array([[{"x": 0.1, "tags": []}, None], None], pa.list_(POINT)),
}


@pytest.mark.parametrize("name", PLAIN)
def test_types_that_json_has(printed, name):
    assert printed(PLAIN[name]) == PLAIN[name].to_pylist()


def test_maps(printed):
    maps = pa.array([[(1, "a"), (2, None)], [], None], pa.map_(pa.int32(), pa.string()))
    assert printed(maps) == [[[1, "a"], [2, None]], [], None]


def assert_harmless(text):
    marks = "\u202e\u2066\u200f\u061c\u2028"
    assert not [c for c in text if c in marks or (c != "\n" and unicodedata.category(c) == "Cc")]
    assert "\\u202e" in text or "\\xe2\\x80\\xae" in text


def test_text_from_a_file_cannot_drive_the_terminal(tmp_path):
    inner = pa.struct([(HOSTILE, pa.timestamp("s", HOSTILE))])
    fields = [pa.field(HOSTILE, pa.string(), metadata={HOSTILE: HOSTILE}), pa.field("s", inner)]
    schema = pa.schema(fields, metadata={HOSTILE: HOSTILE})
    table = pa.table([[HOSTILE], pa.array([{HOSTILE: 0}], inner)], schema=schema)
    path = write_with_lance(tmp_path / "t.lance", table).rename(tmp_path / HOSTILE)
    for words in (["cat", "--max-width=0"], ["cat", "--json"], ["inspect", "--pages"], ["inspect", "--json"]):
        assert_harmless(on_terminal(*words, path))
    assert_harmless(output("verify", path))
    assert_harmless(output("rewrite", path, path))
    assert_harmless(failure("cat", path, "--columns", "no" + HOSTILE))
    assert rows("cat", path) == [{HOSTILE: HOSTILE, "s": {HOSTILE: "1970-01-01T00:00:00Z"}}]
    found = inspect(path)
    assert found["metadata"] == found["fields"][0]["metadata"] == {HOSTILE: HOSTILE}
    assert "\\xff\\xc0\\x80" in failure("cat", tmp_path / "\udcff\udcc0\udc80")


def test_a_table_lines_up_wide_and_combining_characters(store):
    path = store(名=["東京", "e\u0301", "😀", None, "null", ""], n=[1, 22, 333, None, -4, 5])
    assert on_terminal("cat", path).splitlines() == [
        "#  名         n",
        "─  ──────  ────",
        "0  東京       1",
        "1  e\u0301         22",
        "2  😀       333",
        "3  null    null",
        '4  "null"    -4',
        '5  ""         5',
    ]


def test_a_table_cuts_text_but_never_numbers(store):
    path = store(s=["東京東京" * 1000], items=[list(range(10_000))], n=[123456789])
    last_line = output("cat", path, "--table", "--max-width=6").splitlines()[-1]
    assert last_line.split() == ["0", "東京…", "[0,1,…", "123456789"]
    assert "東京東京" * 1000 in output("cat", path, "--table", "--max-width=0")


def test_a_table_wider_than_the_terminal_comes_in_parts(store):
    path = store(a=["x" * 10], b=["y" * 10], c=["z" * 10])
    parts = [part.splitlines() for part in on_terminal("cat", path, width=25).split("\n\n")]
    assert [part[0].split() for part in parts] == [["#", "a", "b"], ["#", "c"]]
    assert [part[2].split() for part in parts] == [["0", "x" * 10, "y" * 10], ["0", "z" * 10]]


def test_a_long_table_repeats_its_titles_only_when_it_widens(store):
    lines = output("cat", store(n=range(3500)), "--table").splitlines()
    assert [line.split() for line in lines if "#" in line] == [["#", "n"]] * 2
    assert [line.split() for line in lines if line[-1:].isdigit()] == [[str(n)] * 2 for n in range(3500)]
