"""The SQLite extension of examples/sqlite, in the sqlite3 shell.

The oracle is a table of SQLite's own, which Python fills with the same rows. MINI_SQLITE_SEED chooses
other rows and queries.
"""

import datetime
import json
import os
import random
import re
import sqlite3
import subprocess
from contextlib import closing
from decimal import Decimal

import lance
import pyarrow as pa
import pytest

import libmini
from command_support import ROOT, built, write_with_lance

SEED = os.environ.get("MINI_SQLITE_SEED", "0")
ROWS = 240
NAN, INF = float("nan"), float("inf")
TEXTS = ["", " ", "!", "10", "9", "1e1", "-3", "a", "A", "a ", "ab", "AB", "a%", "a\0b", "é", "\uffee", "😀"]
DAYS = {
    -719529: "-0001-12-31",
    0: "1970-01-01",
    19782: "2024-02-29",
    19783: "2024-03-01",
    2932897: "+10000-01-01",
}
TIMES = {
    day * 86400 + second: f"{text} {datetime.timedelta(seconds=second)!s:0>8}"
    for day, text in DAYS.items()
    for second in (0, 36000, 86399)
}
SINGLES = pa.array([0.0, 0.1, 0.5, 1, -2.5, 16777216, 1e-45, 3e38, INF, NAN], "float32").to_pylist()


def same(value):
    return value


# For each column: its Arrow type, its SQLite type, its values, and what SQLite sees of one.
COLUMNS = {
    "i": ("int64", "INTEGER", [0, 1, -3, 10, 2**53, 2**53 + 1, 2**60 + 1, 2**63 - 1, -(2**63)], same),
    "tiny": ("int8", "INTEGER", [0, 1, 9, 10, -128, 127], same),
    "u": (
        "uint64",
        "INTEGER",
        [0, 10, 2**63 - 1, 2**63, 2**63 + 1, 2**64 - 1],
        lambda v: float(v) if v >> 63 else v,
    ),
    "flag": ("bool", "INTEGER", [False, True], same),
    "d": ("float64", "REAL", [0.0, -0.0, 0.1, 10.0, -2.5, 2.0**53, 2.0**63, INF, -INF, NAN], same),
    "f": ("float32", "REAL", SINGLES, same),
    "half": ("float16", "REAL", [0.0, 0.5, 0.0999755859375, INF, NAN], same),
    "price": (pa.decimal128(9, 2), "REAL", [*map(Decimal, ["0", "0.10", "0.5", "-2.5", "10"])], float),
    "wide": (pa.decimal128(38, 20), "REAL", [*map(Decimal, ["0.1", "0.10000000000000000001", "10"])], float),
    "s": ("string", "TEXT", TEXTS, same),
    "rank": (pa.dictionary(pa.int32(), pa.string(), ordered=True), "TEXT", ["b", "a", "10"], same),
    "b": ("binary", "BLOB", [b"", b"a", b"ab", b"10", b"\xff"], same),
    "pair": (pa.binary(2), "BLOB", [b"ab", b"10"], same),
    "day": ("date32", "TEXT", [*DAYS], DAYS.get),
    "at": (pa.timestamp("s"), "TEXT", [*TIMES], TIMES.get),
    "zoned": (pa.timestamp("s", "Asia/Tokyo"), "TEXT", [*TIMES], lambda v: TIMES[v] + "Z"),
    "items": (pa.list_(pa.int8()), "TEXT", [[], [1, None]], lambda v: json.dumps(v, separators=",:")),
}
INTEGERS = [0, 1, 9, 10, -3, 127, 128, 2**24 + 1, 2**53, 2**53 + 1, 2**60 + 1, 2**63 - 1, 2**63, -(2**63)]
DOUBLES = [
    -0.0,
    0.1,
    0.5,
    1.0,
    10.0,
    -2.5,
    1e-46,
    1e39,
    2.0**53,
    2.0**60,
    2.0**64,
    SINGLES[1],
    0.0999755859375,
]
NUMBERS = [*map(repr, INTEGERS + DOUBLES), "9e999", "-9e999"]
STRINGS = [*(f"'{text}'" for text in TEXTS if "\0" not in text), "('a'||char(0)||'b')", "CAST(x'ff' AS TEXT)"]
DATES = [f"'{text}'" for text in [*DAYS.values(), *TIMES.values(), "2024-02-30", "2024-02-29T05", "2024"]]
DATES += ["'2024-02-29 10:00:00Z'", "date('2024-03-01', '-1 day')"]
BLOBS = ["x''", "x'61'", "x'6162'", "x'3130'", "x'ff'"]
OPERATORS = ["=", "=", "!=", "<", "<=", ">", ">=", "IS", "IS NOT"]


def shell(script, database=":memory:", check=True):
    load = f".load '{built('examples/sqlite/lance.so', 'example_sqlite')}'\n"
    words = ["sqlite3", "-bail", "-init", os.devnull, "-batch", str(database)]
    done = subprocess.run(words, input=load + script, capture_output=True, encoding="utf-8", errors="replace")
    assert (done.returncode == 0) == check, done.stderr
    return done.stdout if check else done.stderr


def create(path, *options):
    quoted = "'" + str(path).replace("'", "''") + "'"
    return f"CREATE VIRTUAL TABLE temp.v USING lance({', '.join([quoted, *options])});\n"


def make_tables(folder, kind, encoding, rng):
    """A Lance file or dataset, and a database whose table `native` has the same rows."""
    values = {name: rng.choices([*pool, None], k=ROWS) for name, (_, _, pool, _) in COLUMNS.items()}
    table = pa.table(
        {"id": range(ROWS), **{name: pa.array(values[name], COLUMNS[name][0]) for name in values}}
    )
    path, live = folder / "t.lance", range(ROWS)
    if kind == "our file":
        libmini.write(path, table)
    elif kind == "Lance's file":
        write_with_lance(path, table)
    else:
        libmini.write_dataset(path, table, max_rows_per_file=100).delete("id % 7 = 3")
        live = [row for row in live if row % 7 != 3]
    seen = [[None if v is None else COLUMNS[name][3](v) for v in values[name]] for name in values]
    with closing(sqlite3.connect(folder / "db")) as db, db:
        db.execute(f"PRAGMA encoding = '{encoding}'")
        db.execute(f"CREATE TABLE native(id INTEGER, {', '.join(f'{n} {c[1]}' for n, c in COLUMNS.items())})")
        marks = ",".join("?" * (len(COLUMNS) + 1))
        db.executemany(f"INSERT INTO native VALUES ({marks})", [[r, *(c[r] for c in seen)] for r in live])
        db.execute("CREATE TABLE other(number NUMERIC, text TEXT, folded TEXT COLLATE NOCASE, any)")
        db.executemany(
            "INSERT INTO other VALUES (?1, ?1, ?1, ?1)", [[v] for v in ["!", "10", "a", 0.5, 1, None]]
        )
    return path


def random_value(rng, column):
    own = {"INTEGER": NUMBERS, "REAL": NUMBERS, "BLOB": BLOBS, "TEXT": STRINGS}[COLUMNS[column][1]]
    own = DATES if column in ("day", "at", "zoned") else own
    return rng.choice(
        rng.choices([own, NUMBERS + STRINGS + BLOBS, ["NULL", "@number", "@text"]], [12, 2, 1])[0]
    )


def random_condition(rng, depth=0):
    column = rng.choice([*COLUMNS, "s", "s"])
    a, b, c = (random_value(rng, column) for _ in range(3))
    op, negated = rng.choice(OPERATORS), rng.choice(["", "", "NOT "])
    collate = "COLLATE " + rng.choice(["NOCASE", "RTRIM"])
    theirs = rng.choice(["number", "text", "folded", "any"])
    pattern = rng.choice(["a", "A", "1", "2024-"]) + rng.choice("%*_")
    if depth < 2 and rng.random() < 0.3:
        word = rng.choice(["AND", "AND", "OR"])
        return f"({random_condition(rng, depth + 1)} {word} {random_condition(rng, depth + 1)})"
    column = f"t.{column}"
    return rng.choice(
        [
            *[f"{column} {op} {a}"] * 8,
            f"{a} {op} {column}",
            f"{column} {op} {a} {collate}",
            f"{column} {collate} {op} {a}",
            f"{column} IS {negated}NULL",
            f"{column} {negated}BETWEEN {a} AND {b}",
            f"{column} {negated}IN ({a}, {b}, {c})",
            f"{column} IN (SELECT {theirs} {rng.choice(['', collate])} FROM other)",
            f"({column}, t.flag) IN (SELECT {theirs} {rng.choice(['', collate])}, 1 FROM other)",
            f"{column} {op} (SELECT {theirs} FROM other LIMIT 1 OFFSET {rng.randrange(6)})",
            f"({column}, t.id) {rng.choice('<=>')} ({a} {rng.choice(['', collate])}, 100)",
            f"{column} {rng.choice(['LIKE', 'GLOB'])} '{pattern}'",
            f"{column} {op} t.{rng.choice([*COLUMNS])}",
        ]
    )


def random_query(rng):
    """Its text, with TABLE for the table's name. Every query fixes the order of its rows."""
    where, column = random_condition(rng), rng.choice([*COLUMNS])
    limit = f"LIMIT {rng.choice([0, 1, 3, 40, -1])} OFFSET {rng.choice([0, 0, 2, 99, 230, -1])}"
    join = f"t.{column} {rng.choice(OPERATORS)} other.{rng.choice(['number', 'text', 'folded', 'any'])}"
    queries = [
        *[f"SELECT id, {column} FROM TABLE t WHERE {where} ORDER BY id"] * 5,
        f"SELECT id FROM TABLE t WHERE {where} ORDER BY {column} DESC, id {limit}",
        f"SELECT count(*), count(t.{column}), sum(id) FROM other CROSS JOIN TABLE t ON {join}",
        f"SELECT count(*), sum(id) FROM other LEFT JOIN TABLE t ON {join} AND {where}",
        f"SELECT id, {column} FROM TABLE {limit}",
    ]
    if " OR " not in where and ") IN" not in where:  # else SQLite may scan once for each alternative
        queries += [f"SELECT id FROM TABLE t WHERE {where} {limit}"] * 3
        queries += [f"SELECT id FROM TABLE t WHERE {where} UNION ALL SELECT id FROM TABLE {limit}"]
    return rng.choice(queries)


@pytest.mark.parametrize(
    "kind, encoding, count",
    [("our file", "UTF-8", 3000), ("dataset", "UTF-8", 2000), ("Lance's file", "UTF-16le", 1000)],
)
def test_random_queries_answer_as_on_a_native_table(tmp_path, kind, encoding, count):
    rng = random.Random(f"{SEED} {kind}")
    script = create(make_tables(tmp_path, kind, encoding, rng))
    script += (
        ".mode quote\n.parameter set @number 10\n.parameter set @text \"'10'\"\nPRAGMA automatic_index = 0;\n"
    )
    queries = ["SELECT * FROM TABLE", *(random_query(rng) for _ in range(count))]
    for index, query in enumerate(queries):
        if index == count // 2:
            script += "PRAGMA case_sensitive_like = 1;\n"
        script += "".join(f"{query.replace('TABLE', name)};\n.print ====\n" for name in ("v", "native"))
    # A native REAL column stores -0.0 as 0.
    *answers, _ = (
        shell(script, tmp_path / "db").replace("-0.0,", "0.0,").replace("-0.0\n", "0.0\n").split("====\n")
    )
    pairs = zip(queries, answers[::2], answers[1::2], strict=True)
    wrong = [query for query, ours, theirs in pairs if ours != theirs]
    assert not wrong, "\n".join(wrong)
    assert sum(map(bool, answers)) > len(answers) / 2


@pytest.fixture(scope="module", params=["file", "dataset"])
def damaged(request, tmp_path_factory):
    """100,000 rows, in which `text` cannot be read around row 50,000."""
    numbers = pa.array(range(100_000))
    table = pa.table(
        {
            "id": numbers,
            "f": numbers.cast("float32"),
            "day": numbers.cast("int32").cast("date32"),
            "name": [f"n{i:06}" for i in range(100_000)],
            "text": numbers.cast("string"),
        }
    )
    path = file = tmp_path_factory.mktemp("damaged") / "t.lance"
    if request.param == "file":
        libmini.write(path, table, compression="none")
    else:
        libmini.write_dataset(path, table, compression="none")
        (file,) = (path / "data").iterdir()
    assert b"500005000150002" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"500005000150002", b"5000x5000150002"))
    return path


@pytest.mark.parametrize(
    "query, answer",
    [
        ("sum(id) FROM v", "4999950000"),
        ("text FROM v LIMIT 1", "0"),
        ("text FROM v LIMIT 1 OFFSET 40000", "40000"),
        ("text FROM v LIMIT 1 OFFSET 60000", "60000"),
        ("text FROM v WHERE id > 40000 LIMIT 1 OFFSET 2", "40003"),
        ("text, rowid FROM v WHERE id = 99999", "99999|99999"),
        ("group_concat(text) FROM v WHERE id IN (7, 99999.0)", "7,99999"),
        ("max(text) FROM v WHERE f > 99998.1", "99999"),
        ("max(text) FROM v WHERE name >= 'n099999'", "99999"),
        ("max(text) FROM v WHERE name = @name", "99999"),
        ("max(text) FROM v WHERE name GLOB 'n09999*'", "99999"),
        ("max(text) FROM v WHERE day < '1970-01-03'", "1"),
        ("count(text) FROM v WHERE f IS NULL", "0"),
    ],
)
def test_only_what_a_query_needs_is_read(damaged, query, answer):
    assert shell(f"{create(damaged)}.parameter set @name n099999\nSELECT {query};") == answer + "\n"


def test_damage_that_is_read_is_an_error(damaged):
    assert "checksum" in shell(f"{create(damaged)}SELECT max(text) FROM v;", check=False)


def test_nested_values_are_json(tmp_path):
    row = {'a"\n': [0.1, INF, NAN], "b": b"\xff", "c": Decimal("1.50"), "d": datetime.date(2024, 2, 29)}
    documents = pa.array(['{"k":[7]}'], pa.json_())
    lance.write_dataset(pa.table({'x "y': [row], "doc": documents}), str(tmp_path / "set"))
    for path in (tmp_path / "set", *(tmp_path / "set/data").iterdir()):
        nested, item = shell(create(path) + """SELECT "x ""y", doc ->> '$.k[0]' FROM v;""").split("|")
        assert json.loads(nested) == {'a"\n': [0.1, INF, None], "b": "ff", "c": 1.5, "d": "2024-02-29"}
        assert item == "7\n"


def test_more_columns_than_sqlites_mask_has_bits(tmp_path):
    libmini.write(tmp_path / "t", pa.table({f"c.{i}": [i, -i] for i in range(70)}))
    assert shell(create(tmp_path / "t") + 'SELECT "c.69", "c.2" FROM v WHERE "c.64" < 0;') == "-69|-2\n"


def test_options_choose_a_version_and_give_consent(tmp_path):
    path, clone = tmp_path / "it's, here", tmp_path / "clone"
    lance.write_dataset(pa.table({"n": [1, 2]}), str(path)).tags.create("first", 1)
    lance.write_dataset(pa.table({"n": [4]}), str(path), mode="append")
    total = "SELECT sum(n) FROM v;"
    assert [shell(create(path, *o) + total) for o in ([], ["version=1"], ["TAG = 'first'"])] == [
        "7\n",
        "3\n",
        "3\n",
    ]
    lance.dataset(str(path)).shallow_clone(str(clone), 2)
    assert "allow_paths" in shell(create(clone) + total, check=False)
    assert shell(create(clone, f"allow_paths = '{tmp_path}'") + total) == "7\n"
    for option, word in [("version=9", "no version 9"), ("version=0", "NUMBER"), ("colour=1", "NUMBER")]:
        assert word in shell(create(path, option), check=False)
    assert "No such file" in shell(create(tmp_path / "none"), check=False)
    assert "may not be modified" in shell(create(path) + "DELETE FROM v;", check=False)


def test_the_example_of_the_manual(tmp_path, monkeypatch):
    manual = (ROOT / "docs/sqlite.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    session = re.findall(r"^sqlite> ([^.].*)\n((?:(?!sqlite>|```).*\n)*)", manual, re.MULTILINE)
    assert shell("\n".join(line for line, _ in session)) == "".join(shown for _, shown in session) != ""
