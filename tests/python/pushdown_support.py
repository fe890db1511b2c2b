"""A table of awkward values, and the constants that random conditions compare its columns with."""

import datetime as dt
import operator
import random
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

import libmini

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
NAN, INF = float("nan"), float("inf")
FLOATS = [0.0, -0.0, 0.1, float(np.float32(0.1)), 1.0, -1.5, 2.5, 2.0**24, 1e30, NAN, INF, -INF]
TEXTS = ["", "a", "ab", "a%", "a_b", "b", "it's", "é", "a long string, past twelve bytes", "\\"]
TIMES = [dt.datetime(1969, 12, 31, 23, 59, 59), dt.datetime(2024, 3, 10), dt.datetime(2024, 3, 10, 9, 30)]
INSTANTS = [time.replace(tzinfo=zone) for time in TIMES for zone in (dt.UTC, ZoneInfo("Asia/Tokyo"))]
NUMBERS = [0, 1, -1, 2, 127, 128, 300, 0.5, 1.0, -1.5, 2**24 + 1, 2**53 + 1, 2**63 - 1, 1e40, *FLOATS]
FINER = dt.timedelta(microseconds=1)

# By name: the type, the values, and other constants to compare with.
COLUMNS = {
    "i8": (pa.int8(), [-128, -1, 0, 1, 2, 127], NUMBERS),
    "i64": (pa.int64(), [-(2**63), -1, 0, 1, 2**53, 2**53 + 1, 2**63 - 1], NUMBERS),
    "u64": (pa.uint64(), [0, 1, 300, 2**63, 2**64 - 1], NUMBERS),
    "f32": (pa.float32(), FLOATS, NUMBERS),
    "f64": (pa.float64(), FLOATS, NUMBERS),
    "money": (
        pa.decimal128(9, 2),
        [Decimal("-1.50"), Decimal("0.10"), Decimal(1)],
        [Decimal("0.105"), 1, 0.1],
    ),
    "flag": (pa.bool_(), [True, False], []),
    "text": (pa.string(), TEXTS, ["aa"]),
    "a b 'c'": (pa.large_string(), TEXTS, ["aa"]),
    "Text": (pa.dictionary(pa.int32(), pa.string()), TEXTS, ["aa"]),
    "ranked": (pa.dictionary(pa.int32(), pa.string(), ordered=True), ["b", "a", "ab"], ["aa"]),
    "raw": (pa.binary(), [b"", b"a", b"\xff", b"\x00a"], [b"b"]),
    "day": (pa.date32(), [time.date() for time in TIMES], TIMES),
    "seconds": (pa.timestamp("s"), TIMES, [TIMES[1] + FINER, TIMES[1].date(), INSTANTS[2]]),
    "nanos": (pa.timestamp("ns"), [*TIMES, 1710028800000000001], [TIMES[1].date(), dt.datetime(9999, 1, 1)]),
    "tokyo": (pa.timestamp("ms", "Asia/Tokyo"), INSTANTS, [INSTANTS[3] + FINER, TIMES[1], TIMES[1].date()]),
    "clock": (pa.time32("ms"), [dt.time(0), dt.time(9, 30)], [dt.time(9, 30, 0, 1)]),
    "span": (pa.duration("ms"), [dt.timedelta(0), dt.timedelta(-1), dt.timedelta(2)], [FINER, -FINER]),
}
MEMBER = ("point", "x")


def awkward_table(rows=300):
    rng = random.Random(0)
    columns = {"id": pa.array(range(rows))}
    for name, (kind, items, _) in COLUMNS.items():
        columns[name] = pa.array(rng.choices([*items, None], k=rows), kind)
    columns["point"] = pa.array(rng.choices([None, {"x": None}, {"x": 0}, {"x": 1}, {"x": 2}], k=rows))
    return pa.table(columns)


def awkward_sources(folder):
    """The table as a file, and as a dataset of several fragments with deleted rows."""
    table = awkward_table()
    libmini.write(folder / "awkward.lance", table)
    dataset = libmini.write_dataset(folder / "awkward", table, max_rows_per_file=110).delete("id % 7 = 0")
    return {"file": libmini.open(folder / "awkward.lance"), "dataset": dataset}


def random_operand(rng):
    """A column's name or MEMBER, and a function that draws constants for it."""
    name = rng.choice([*COLUMNS, MEMBER])
    _, items, others = COLUMNS["i8" if name == MEMBER else name]
    return name, lambda: rng.choice(others if others and rng.random() < 0.4 else items)


def random_condition(rng, leaf, depth=2):
    if depth == 0 or rng.random() < 0.35:
        return leaf(rng)
    left, right = (random_condition(rng, leaf, depth - 1) for _ in range(2))
    return rng.choice([left & right, left | right, ~left, ~(left & right)])


def year_of_days(path):
    """A file that is sorted by day, with 1,000 rows in each."""
    days = np.repeat(np.arange(365), 1000) + np.datetime64("2024-01-01")
    rng = np.random.default_rng(0)
    libmini.write(
        path, pa.table({"day": days, "delay": rng.random(len(days)), "other": rng.random(len(days))})
    )
    return path


def share_read(path, query):
    """What `query` gives for the open file, and the share of the file's bytes that it reads."""
    with open(path, "rb") as stream, libmini.open(stream) as file:
        return query(file), file.counters.bytes / file.info.bytes
