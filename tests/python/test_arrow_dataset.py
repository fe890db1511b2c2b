"""`to_pyarrow_dataset()`, against what pyarrow and DuckDB make of the same rows in memory."""

import datetime as dt
import pickle
import random
import subprocess
import sys

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest

import libmini
from libmini import _arrow_dataset
from libmini._arrow_filter import translate
from pushdown_support import (
    COLUMNS,
    COMPARISONS,
    MEMBER,
    TEXTS,
    awkward_sources,
    random_condition,
    random_operand,
    share_read,
    year_of_days,
)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    return awkward_sources(tmp_path_factory.mktemp("arrow"))


@pytest.fixture
def terms(monkeypatch):
    """What each filter was translated to."""
    seen = []
    monkeypatch.setattr(
        _arrow_dataset, "translate", lambda *given: seen.append(translate(*given)) or seen[-1]
    )
    return seen


def random_leaf(rng):
    name, draw = random_operand(rng)
    column, compare = pc.field(name), rng.choice(COMPARISONS)
    forms = [
        *[lambda: compare(column, pc.scalar(draw()))] * 5,
        lambda: compare(pc.scalar(draw()), column),
        lambda: pc.is_in(
            column, pa.array([draw(), draw(), *[None] * rng.randrange(2)]), skip_nulls=rng.random() < 0.5
        ),
        lambda: column.isin([draw()]),
        rng.choice([column.is_null, column.is_valid, lambda: column.is_null(True), lambda: pc.field("flag")]),
    ]
    if name in ("i8", "i64", "f32", "f64"):
        forms += [column.is_nan, lambda: compare(pc.add(column, column), pc.scalar(draw()))]
        forms.append(lambda: compare(column.cast(pa.int8(), safe=False), pc.scalar(draw())))
    if name in ("text", "a b 'c'", "raw"):
        search = rng.choice([pc.starts_with, pc.ends_with, pc.match_substring])
        forms += [lambda: search(column, rng.choice([*TEXTS, "A"]), ignore_case=rng.random() < 0.2)] * 3
    return rng.choice(forms)()


@pytest.mark.parametrize("kind", ["file", "dataset"])
def test_random_filters_give_pyarrows_own_answer(sources, kind, terms):
    ours, theirs = sources[kind].to_pyarrow_dataset(), ds.dataset(sources[kind].scan().to_arrow())
    for seed in range(700):
        try:
            condition = random_condition(random.Random(f"{kind}{seed}"), random_leaf)
            expected = theirs.to_table(["id"], condition)
        except (pa.ArrowException, TypeError, OverflowError):
            continue
        assert ours.to_table(["id"], condition).equals(expected), (seed, str(condition))
    assert sum(term.exact for term in terms) > 150
    assert sum(not term.exact and term.expression is not None for term in terms) > 5


def random_sql(rng):
    """A condition and its parameters."""
    name, draw = random_operand(rng)
    column = ".".join(name) if name == MEMBER else f"c{list(COLUMNS).index(name)}"
    form = rng.choice(["= ?", "!= ?", "< ?", "<= ?", "> ?", ">= ?", "IN (?, ?, ?)", "NOT IN (?, ?)"])
    form = rng.choice(
        [form, form, form, "BETWEEN ? AND ?", "IS NULL", "IS NOT NULL", f"{form} OR {column} = ?"]
    )
    return f"({column} {form})", [draw() for _ in range(form.count("?"))]


def test_random_queries_give_duckdbs_own_answer(sources, tmp_path, terms):
    table = sources["file"].scan().to_arrow()
    table = table.rename_columns(["id", *(f"c{number}" for number in range(len(COLUMNS))), "point"])
    libmini.write(tmp_path / "f.lance", table)
    connection = duckdb.connect(config={"threads": 1})
    connection.register("ours", libmini.open(tmp_path / "f.lance").to_pyarrow_dataset())
    connection.register("theirs", table)
    for seed in range(300):
        rng = random.Random(seed)
        parts = [random_sql(rng) for _ in range(rng.randint(1, 2))]
        where, items = " AND ".join(text for text, _ in parts), [item for _, some in parts for item in some]
        try:
            expected = connection.execute(
                f"SELECT id FROM theirs WHERE {where} ORDER BY id", items
            ).fetchall()
        except duckdb.Error:
            continue
        found = connection.execute(f"SELECT id FROM ours WHERE {where} ORDER BY id", items).fetchall()
        assert found == expected, (where, items)
    assert sum(term.exact for term in terms) > 100


def test_duckdb_joins_sorts_and_runs_twice(sample, sample_file):
    connection = duckdb.connect()
    connection.register("ours", sample_file.to_pyarrow_dataset())
    connection.register("theirs", sample)
    connection.execute("CREATE TABLE few AS SELECT 150000 + 7 * range AS id FROM range(20)")
    for query in [
        "SELECT id, kind, tags FROM {0} JOIN few USING (id) ORDER BY id",
        "SELECT id, score FROM {0} ORDER BY score DESC LIMIT 3",
        "SELECT count(*) FROM {0} a JOIN {0} b ON a.id = b.point.x WHERE a.id < 5",
        "SELECT id FROM {0} LIMIT 2",
        "SELECT count(*) FROM {0}",
    ]:
        relation = connection.sql(query.format("ours"))
        expected = connection.sql(query.format("theirs")).fetchall()
        assert relation.fetchall() == relation.fetchall() == expected


def test_little_is_read(tmp_path):
    path, day = year_of_days(tmp_path / "f.lance"), pc.field("day") == dt.date(2024, 6, 1)

    def sql(where):
        return lambda flights: duckdb.connect().from_arrow(flights).filter(where).fetchall()

    for query, rows, most in [
        (sql("day = '2024-06-01'"), 1000, 0.08),
        (sql("day IN ('2024-06-01', '2024-09-01') AND sqrt(delay) >= 0"), 2000, 0.16),
        (lambda flights: flights.to_table(filter=day & (pc.sqrt(pc.field("delay")) >= 0)), 1000, 0.08),
        (lambda flights: flights.filter(day).sort_by("delay").to_table(), 1000, 0.08),
        (lambda flights: flights.head(10), 10, 0.08),
        (lambda flights: flights.take([5, 300_000]), 2, 0.08),
        (lambda flights: flights.to_table({"twice": pc.field("delay") * 2}), 365_000, 0.55),
    ]:
        found, share = share_read(path, lambda file, query=query: query(file.to_pyarrow_dataset()))
        assert len(found) == rows and share < most


FEW = pa.table({"id": [3, 70_000, 199_999], "label": ["a", "b", "c"]})
SOME = (pc.field("id") > 65_000) & (pc.field("kind") == "bee")
USES = {
    "to_table": lambda d: d.to_table(),
    "no_columns": lambda d: d.to_table([], SOME).num_rows,
    "repeated_columns": lambda d: d.to_table(["kind", "id", "kind"], None, 1000),
    "by_position": lambda d: d.to_table({"x": pc.field(2)}, pc.field(0) < 5),
    "to_batches": lambda d: pa.Table.from_batches(d.to_batches(["id"], SOME, batch_size=999)),
    "head": lambda d: d.head(5, ["kind"], SOME),
    "head_not_pushed": lambda d: d.head(5, ["kind"], pc.field("id") * 2 > 150_000),
    "take": lambda d: d.take([199_999, 3, 3], ["kind", "id"]),
    "take_filtered": lambda d: d.take([9, 2], filter=SOME),
    "count_rows": lambda d: (
        d.count_rows(),
        d.count_rows(SOME),
        d.filter(SOME).count_rows(pc.field("id") * 2 > 3e5),
    ),
    "filter": lambda d: (
        d.filter(SOME).filter(pc.field("score") < 0.5).to_table(["id"], pc.field("id") < 99_000)
    ),
    "scanner": lambda d: d.scanner(["id"], SOME).to_reader().read_all(),
    "scanner_twice": lambda d: [(s := d.scanner(["id"], SOME)).count_rows(), s.to_table(), s.head(2)],
    "sort_by": lambda d: d.filter(SOME).sort_by([("id", "descending")]).to_table(),
    "join": lambda d: d.join(ds.dataset(FEW), "id", join_type="inner").to_table().sort_by("id"),
    "joined": lambda d: ds.dataset(FEW).join(d.filter(SOME), "id").to_table().sort_by("id"),
    "join_asof": lambda d: ds.dataset(FEW).join_asof(d, "id", [], 0).to_table(),
    "from_dataset": lambda d: ds.Scanner.from_dataset(d.filter(SOME), columns=["id"]).to_table(),
    "union": lambda d: ds.dataset([d, d]).count_rows(SOME),
    "get_fragments": lambda d: pa.concat_tables(part.to_table() for part in d.get_fragments()),
    "replace_schema": lambda d: d.replace_schema(d.schema).to_table(),
    "schema": lambda d: (d.schema, str(d.partition_expression)),
}


@pytest.fixture(scope="module")
def flat(sample, tmp_path_factory):
    """pyarrow cannot join tables that have lists or structs."""
    table, path = sample.select(["id", "score", "kind"]), tmp_path_factory.mktemp("flat") / "f.lance"
    libmini.write(path, table)
    with libmini.open(path) as file:
        return file.to_pyarrow_dataset(), table


@pytest.mark.parametrize("use", USES)
def test_every_use_of_a_dataset(flat, use):
    ours, table = flat
    assert USES[use](ours) == USES[use](ds.dataset(table))


def test_names_are_no_paths(tmp_path):
    table = pa.table({"a.b": [1, 2], "a": [{"b": 2}, {"b": 1}], "`c`": [3, 4]})
    libmini.write(tmp_path / "f.lance", table)
    ours = libmini.open(tmp_path / "f.lance").to_pyarrow_dataset()
    for condition in (pc.field("a.b") == 1, pc.field("a", "b") == 1, pc.field("`c`") == 4):
        assert ours.to_table(["`c`", "a.b"], condition) == table.filter(condition).select(["`c`", "a.b"])


def test_pickling_and_writing(flat, tmp_path):
    ours, table = flat
    assert pickle.loads(pickle.dumps(ours.filter(SOME))).to_table() == table.filter(SOME)
    ds.write_dataset(ours, tmp_path / "out", format="parquet")
    assert ds.dataset(tmp_path / "out").to_table().sort_by("id") == table
    ds.write_dataset(ours.scanner(["id"], SOME), tmp_path / "some", format="parquet")
    assert ds.dataset(tmp_path / "some").count_rows() == len(table.filter(SOME))
    assert libmini.write_dataset(tmp_path / "copy", ours.filter(SOME)).num_rows == len(table.filter(SOME))


def test_wrong_arguments(flat, damaged_bytes):
    ours, _ = flat
    for error, use in [
        (pa.ArrowInvalid, lambda: ours.to_table(["nope"])),
        (pa.ArrowInvalid, lambda: ours.to_table(filter=pc.field("ID") == 1)),
        (pa.ArrowNotImplementedError, lambda: ours.to_table(filter=pc.field("kind") == 1)),
        (TypeError, lambda: ours.filter("id > 1")),
        (IndexError, lambda: ours.take([-1])),
        (IndexError, lambda: ours.take([200_000])),
        (libmini.UnsupportedError, lambda: ours.filesystem.delete_file(ours.files[0])),
    ]:
        with pytest.raises(error):
            use()
    with pytest.raises(Exception, match="checksum"):
        libmini.open(damaged_bytes).to_pyarrow_dataset().to_table()


@pytest.mark.slow
@pytest.mark.parametrize("source", ["path", "open(path, 'rb')"])
def test_a_process_may_end_with_scans_unfinished(sample_path, source):
    code = f"""import duckdb, libmini, sys
path = sys.argv[1]
rows = libmini.open({source}).to_pyarrow_dataset()
batches = rows.to_batches(batch_size=10)
next(batches)
duckdb.sql("SELECT * FROM rows LIMIT 1").fetchall()
rows.head(1)"""
    subprocess.run([sys.executable, "-c", code, sample_path], check=True, timeout=120)
