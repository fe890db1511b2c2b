"""Random filters over a table of awkward values: libmini must return the rows that DuckDB does.

Each filter runs on the same table stored in several ways, by libmini and by Lance, so that it meets every
codec, with and without statistics. It is written twice: in our language, and as the SQL that has the same
meaning in DuckDB, whose division, integer widths and LIKE escape differ. Set MINI_FILTER_SEEDS and
MINI_FILTER_COUNT for a longer run.
"""

import os
import random
import uuid
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from lance.file import LanceFileWriter

import libmini
from comparison import same

SEEDS = int(os.environ.get("MINI_FILTER_SEEDS", "1"))
COUNT = int(os.environ.get("MINI_FILTER_COUNT", "120"))
ROWS = 10_000
NAN, INF = float("nan"), float("inf")
NOON = datetime(2024, 2, 29, 12)
WORDS = [
    "",
    "a",
    "A",
    "ab",
    "a_b",
    "a%b",
    "a\\b",
    "it's",
    "naïve",
    "東京",
    "😀",
    "z" * 70,
    "z" * 70 + "y",
    " a",
]
UUIDS = [uuid.UUID(int=number << 120 | number) for number in (0, 1, 127, 128, 255)]
PATTERNS = [
    "a%",
    "%b",
    "%a%",
    "a_b",
    "_",
    "%",
    "",
    "a\\_b",
    "%\\%%",
    "%\\\\%",
    "na_ve",
    "__",
    "%/東_/%1",
    "h%/a%/%7",
]
COMPARISONS = ("=", "=", "!=", "<>", "<", "<=", ">", ">=")


class Text(NamedTuple):
    ours: str
    duck: str


def fill(template, *parts, duck=None):
    """Puts parts, each a Text or the same in both languages, into a template."""
    parts = [part if isinstance(part, Text) else Text(part, part) for part in parts]
    return Text(
        template.format(*(p.ours for p in parts)), (duck or template).format(*(p.duck for p in parts))
    )


def join(separator, parts):
    return fill(separator.join(["{}"] * len(parts)), *parts)


def quoted(text):
    return "'" + str(text).replace("'", "''") + "'"


# How the values of a column are written.


def plain(r, value):
    return "0.0" if value != value or value in (INF, -INF) else str(value)


def cast_to(*types):
    return lambda r, value: r.choice(
        (plain(r, value), f"CAST({r.choice((value, quoted(value)))} AS {r.choice(types)})")
    )


def as_float(r, value):
    return plain(r, value) if np.isfinite(value) else f"CAST('{value}' AS double)"


def as_half(r, value):
    value = r.choice((value, round(r.uniform(-3, 3), 3)))
    return Text(as_float(r, value), f"CAST('{float(np.float16(value))}' AS double)")


def as_typed(name):
    return lambda r, value: r.choice(("{1}", "{0} {1}", "CAST({1} AS {0})")).format(name, quoted(value))


def as_string(r, value):
    return quoted(value)


def as_bytes(r, value):
    return Text(f"X'{value.hex()}'", f"unhex('{value.hex()}')")


def as_uuid(r, value):
    text = r.choice((str.lower, str.upper))(str(uuid.UUID(bytes=value)))
    return Text(r.choice(("'{}'", "CAST('{}' AS uuid)")).format(text), f"unhex('{value.hex()}')")


def as_vast(r, value):
    return Text(f"{value:e}", str(int(value.scaleb(-50))))


class Column(NamedTuple):
    type: pa.DataType
    draw: Callable[[random.Random], Any]
    write: Callable[[random.Random, Any], Any] = plain
    near: tuple[str, ...] = ()  # literals that the type cannot hold, or spelt another way


def among(*values):
    return lambda r: r.choice(values)


COLUMNS = {
    "tiny": Column(
        pa.int8(), lambda r: r.randint(-128, 127), cast_to("tinyint", "bigint"), ("128", "-129", "-3.25")
    ),
    "count": Column(pa.uint32(), lambda r: r.randrange(5000), cast_to("int"), ("-1", "4294967296", "17.5")),
    "Big Id": Column(
        pa.uint64(), among(0, 1, 2**53, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1), plain, ("-1", str(2**64))
    ),
    "signed": Column(
        pa.int64(), lambda r: r.choice((-(2**63), 2**63 - 1, r.randint(-999, 999))), plain, (str(2**63),)
    ),
    "half": Column(pa.float16(), among(0.1, -2.5, 0.0, -0.0, 65504.0, 6e-8, NAN, INF), as_half),
    "single": Column(
        pa.float32(), among(0.1, 0.7, -2.5, 0.0, -0.0, 1024.0, NAN, INF, -INF), as_float, ("0", "3")
    ),
    "ratio": Column(
        pa.float64(), lambda r: r.choice((NAN, -NAN, -0.0, r.randint(-999, 999) / 10)), as_float, ("1e2",)
    ),
    "price": Column(
        pa.decimal128(15, 2),
        lambda r: Decimal(r.randint(-500, 500)) / 100,
        cast_to("decimal(5,2)"),
        ("0.055", "-0.001"),
    ),
    "vast": Column(pa.decimal256(60, 0), lambda r: Decimal(r.randint(-50, 50)).scaleb(50), as_vast),
    "flag": Column(pa.bool_(), among(True, False)),
    "day": Column(
        pa.date32(), lambda r: date(1970, 1, 1) + timedelta(r.randint(-400, 400)), as_typed("date")
    ),
    "clock": Column(
        pa.time64("us"), lambda r: time(r.randrange(24), 30, 0, r.choice((0, 5))), as_typed("time")
    ),
    "when": Column(
        pa.timestamp("ms"),
        lambda r: NOON + timedelta(milliseconds=250 * r.randint(-99, 99)),
        lambda r, value: f"timestamp '{value}'",
        ("timestamp '2024-02-29 12:00:00.2505'", "timestamp '2024-02-29 11:59:59.9999'"),
    ),
    "zoned": Column(
        pa.timestamp("us", "Asia/Tokyo"),
        lambda r: NOON.replace(tzinfo=UTC) + timedelta(hours=r.randint(-30, 30)),
        as_string,
        ("'2024-02-29 21:00:00+09:00'", "'2024-02-29 06:30:00-05:30'"),
    ),
    "word": Column(pa.string(), among(*WORDS), as_string, ("'b'",)),
    "url": Column(
        pa.large_string(), lambda r: f"https://example.org/{r.choice(WORDS)}/{r.randrange(3000)}", as_string
    ),
    "kind": Column(
        pa.dictionary(pa.int16(), pa.string()), among("red", "green", "blue"), as_string, ("'grey'",)
    ),
    "raw": Column(pa.binary(), among(b"", b"\0", b"a", b"a\0", b"\x7f", b"\x80", b"\xff\xff"), as_bytes),
    "key": Column(pa.uuid(), among(*(value.bytes for value in UUIDS)), as_uuid),
}
MEMBERS = {"point.x": COLUMNS["count"], "packed.x": COLUMNS["count"]}
PAIRS = [
    ("tiny", "count"),
    ("signed", "Big Id"),
    ("price", "tiny"),
    ("single", "ratio"),
    ("half", "single"),
    ("tiny", "ratio"),
    ("word", "kind"),
    ("day", "when"),
    ("point.x", "packed.x"),
]
INTEGERS = ("tiny", "count", "signed", "Big Id", "point.x")


def stretches(r, column, nulls=True):
    """Stretches that are random, sorted, constant or null, so that pages differ in kind and in range."""
    out = []
    while len(out) < ROWS:
        style = r.choice(("random", "sorted", "constant", "holes", "null")[: 5 if nulls else 3])
        drawn = [column.draw(r) for _ in range(r.choice((1, 50, 1024, 2000)))]
        if style == "sorted":
            drawn.sort(key=lambda value: (value != value, value))
        elif style == "holes":
            drawn = [None if r.random() < 0.3 else value for value in drawn]
        elif style != "random":
            drawn = [drawn[0] if style == "constant" else None] * len(drawn)
        out += drawn
    return out[:ROWS]


def make_table(r):
    arrays = {name: pa.array(stretches(r, column), column.type) for name, column in COLUMNS.items()}
    members = pa.struct([("x", pa.uint32()), ("y", pa.int8())])
    points = [None if i % 13 == 0 else {"x": x, "y": 1} for i, x in enumerate(stretches(r, COLUMNS["count"]))]
    tags = [None if i % 17 == 0 else r.sample(WORDS, r.randrange(4)) for i in range(ROWS)]
    pairs = [None if i % 19 == 0 else [r.randrange(5), r.randrange(5)] for i in range(ROWS)]
    nested = {
        "point": pa.array(points, members),
        "tags": pa.array(tags, pa.list_(pa.string())),
        "pair": pa.array(pairs, pa.list_(pa.int32(), 2)),
    }
    packed = pa.array([{"x": x, "y": 1} for x in stretches(r, COLUMNS["count"], nulls=False)], members)
    field = pa.field("packed", members, metadata={"packed": "true"})
    return pa.table({"row": range(ROWS), **arrays, **nested}).append_column(field, packed)


class Conditions:
    def __init__(self, r):
        self.r = r

    def name(self, path, double_quotes=True):
        r, (top, _, member) = self.r, path.partition(".")
        spellings = [f"`{top}`"] + [top, top, top.upper()] * (" " not in top) + [f'"{top}"'] * double_quotes
        ours = r.choice(spellings) + (r.choice((".{}", "['{}']", ".`{}`")).format(member) if member else "")
        return Text(ours, f'"{top}"' + (f".{member}" if member else ""))

    def value(self, column):
        r = self.r
        return r.choice(column.near) if column.near and r.random() < 0.25 else column.write(r, column.draw(r))

    def operator(self):
        return self.r.choice(COMPARISONS)

    def negated(self):
        return self.r.choice(("", "", "NOT "))

    def of_column(self):
        r = self.r
        path, column = r.choice([*(COLUMNS | MEMBERS).items()])
        name, values = self.name(path), [self.value(column) for _ in range(r.choice((2, 3, 40)))]
        return r.choice(
            (
                fill("{} {} {}", name, self.operator(), values[0]),
                fill("{} {} {}", name, self.operator(), values[0]),
                fill("{} {} {}", values[0], self.operator(), name),
                fill("{} IS {}NULL", name, self.negated()),
                fill("{} IS {}DISTINCT FROM {}", name, self.negated(), r.choice((*values, "NULL"))),
                fill("{} {}BETWEEN {} AND {}", name, self.negated(), *values[:2]),
                self.membership(name, values + r.choice(([], [], ["NULL"]))),
            )
        )

    def membership(self, name, values):
        """DuckDB gives a whole list one type, where we meet each value by itself."""
        negated, each = self.negated(), join(" OR ", [fill("{} = {}", name, value) for value in values])
        return Text(fill("{} {}IN ({})", name, negated, join(", ", values)).ours, f"({negated}({each.duck}))")

    def of_pair(self):
        operator = self.r.choice((self.operator(), f"IS {self.negated()}DISTINCT FROM"))
        left, right = (self.name(path, double_quotes=False) for path in self.r.choice(PAIRS))
        return fill("{} {} {}", left, operator, right)

    def integer(self, depth):
        r = self.r
        if depth == 0:
            return fill("{}", self.name(r.choice(INTEGERS), double_quotes=False), duck="{}::HUGEINT")
        inner, number = self.integer(depth - 1), str(r.choice((1, 2, 7, 1000, -3)))
        return r.choice(
            (
                fill("({} {} {})", inner, r.choice("+-"), self.integer(0)),
                fill("({} {} {})", inner, r.choice("+-*%"), number),
                fill("({} / {})", inner, number, duck="({} // {})"),
                fill("(- {})", inner),
            )
        )

    def of_arithmetic(self):
        r, operator = self.r, self.operator()
        small, sign = str(r.randint(-9, 9)), r.choice("+-*")
        return r.choice(
            (
                fill("{} {} {}", self.integer(r.randint(1, 3)), operator, r.choice((small, self.integer(1)))),
                fill("{} % 5 {}IN (0, 3, -1)", self.integer(1), self.negated()),
                fill(  # it fails where the guard decides, whichever comes first
                    "(count / tiny {} {} AND tiny != 0)",
                    operator,
                    small,
                    duck="(count::BIGINT // nullif(tiny, 0) {} {} AND tiny != 0)",
                ),
                fill("price {} 1.5 {} {}", sign, operator, r.choice((small, "tiny", "price * price"))),
                fill(
                    "ratio {} {} {} {}", r.choice("+-*/"), r.choice(("0.1", "3", "single")), operator, small
                ),
                fill("single {} 0.1 {} {}", sign, operator, r.choice((small, "0.2", "0.6"))),
                fill("tiny / 4.0 {} {}", operator, small),
                fill("array_length({}) + 1 {} {}", r.choice(("tags", "pair")), operator, str(r.randrange(5))),
            )
        )

    def of_strings(self):
        r = self.r
        path, pattern, word = r.choice(("word", "url", "kind")), r.choice(PATTERNS), r.choice(WORDS)
        name, function = self.name(path), r.choice(("starts_with", "ends_with", "contains"))
        lances = Text(f'"{word}"', quoted(word))  # a string, as Lance's users write it
        return r.choice(
            (
                fill("{} {}LIKE '{}'", name, self.negated(), pattern, duck="{} {}LIKE '{}' ESCAPE '\\'"),
                fill("{} {}LIKE '{}' ESCAPE '!'", name, self.negated(), pattern.replace("\\", "!")),
                fill("{}({}, {})", function, name, r.choice((quoted(word), lances, "word"))),
                fill("{} {} {}", self.name(path, double_quotes=False), self.operator(), lances),
            )
        )

    def of_others(self):
        r = self.r
        words = ", ".join(map(quoted, r.sample(WORDS, r.randint(1, 3))))
        return r.choice(
            (
                fill(
                    r.choice(
                        (
                            "flag",
                            "isnan(ratio)",
                            "isnan(half)",
                            "point IS NULL",
                            "tags IS NULL",
                            "pair IS NULL",
                        )
                    )
                ),
                fill("({}) IS {}{}", self.of_column(), self.negated(), r.choice(("TRUE", "FALSE", "NULL"))),
                fill("({}) {} flag", self.of_column(), self.operator()),
                fill(
                    "{}(tags, {})",
                    r.choice(("array_has", "array_contains", "list_contains")),
                    quoted(r.choice(WORDS)),
                ),
                fill("array_has_{}(tags, [{}])", r.choice(("any", "all")), words),
                fill("array_has_{}(pair, [1, {}])", r.choice(("any", "all")), str(r.randrange(6))),
            )
        )

    def expression(self, depth):
        r = self.r
        if depth == 0 or r.random() < 0.3:
            kinds = (self.of_column, self.of_pair, self.of_arithmetic, self.of_strings, self.of_others)
            return r.choices(kinds, (6, 1, 2, 2, 1))[0]()
        parts = [self.expression(depth - 1) for _ in range(r.randint(2, 3))]
        joined = join(f" {r.choice(('AND', 'and', 'OR', 'or'))} ", parts)
        return fill(r.choice(("({})", "({})", "NOT ({})", "{}")), joined)


def without_null_structs(table):
    """Format 2.0 has none."""
    points = pa.StructArray.from_arrays(table["point"].combine_chunks().flatten(), ["x", "y"])
    return table.set_column(table.column_names.index("point"), "point", points)


def stored_forms(table, folder):
    options = {
        "default": {},
        "small-pages": {"page_bytes": 8192},
        "2.1-zstd": {"version": "2.1", "compression": "zstd"},
        "full-zip": {"hints": {"structural-encoding": "fullzip"}, "page_bytes": 65_536},
    }
    for name, option in options.items():
        libmini.write(folder / name, table, **option)
    for version in ("2.0", "2.1", "2.2"):
        with LanceFileWriter(
            str(folder / version), table.schema, version=version, data_cache_bytes=65_536
        ) as writer:
            for batch in (without_null_structs(table) if version == "2.0" else table).to_batches(2500):
                writer.write_batch(batch)
    return {name: libmini.open(folder / name) for name in (*options, "2.0", "2.1", "2.2")}


class Oracle:
    def __init__(self, table):
        self.table, self.database = table, duckdb.connect()
        vast = [None if value is None else int(value.scaleb(-50)) for value in table["vast"].to_pylist()]
        lacking = {
            "half": table["half"].cast(pa.float32()),
            "vast": vast,
            "key": table["key"].cast(pa.binary(16)),
        }
        known = pa.table({name: lacking.get(name, table[name]) for name in table.column_names})
        self.database.from_arrow(known).create("t")  # a copy: filters pushed into pyarrow treat NaN otherwise
        self.database.execute("PRAGMA disable_optimizer")  # its rewrites can change an answer

    def rows(self, condition):
        return self.database.sql(f'SELECT "row" FROM t WHERE {condition} ORDER BY 1').fetchnumpy()["row"]


def fault(file, table, text, rows, r):
    columns, limit = ["row", *r.sample(table.column_names[1:], 2)], r.choice((0, 1, 700))
    expected = table.select(columns).take(rows)
    if found := same(expected, pa.table(file.scan(columns, filter=text, batch_rows=r.choice((333, 65_536))))):
        return found
    if found := same(expected.slice(0, limit), pa.table(file.scan(columns, filter=text, limit=limit))):
        return f"limit {limit}: {found}"
    return None if (count := file.count(text)) == len(rows) else f"count: expected {len(rows)}, got {count}"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_filters_give_the_rows_that_duckdb_does(seed, tmp_path):
    r = random.Random(seed)
    table = make_table(r)
    files = stored_forms(table, tmp_path)
    usual, old = Oracle(table), Oracle(without_null_structs(table))
    selective = 0
    for text in [Conditions(r).expression(r.randrange(4)) for _ in range(COUNT)]:
        rows = {usual: usual.rows(text.duck), old: old.rows(text.duck)}
        selective += 0 < len(rows[usual]) < ROWS
        for name, file in files.items():
            oracle = old if name == "2.0" else usual
            assert fault(file, oracle.table, text.ours, rows[oracle], r) is None, f"{name}: {text.ours}"
    assert selective > COUNT / 2
