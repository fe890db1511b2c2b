"""The Polars plugin, against Polars' own evaluation of the same rows."""

import datetime as dt
import pickle
import random

import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import libmini
import libmini.polars
from libmini._polars_filter import translate
from pushdown_support import (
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
    return awkward_sources(tmp_path_factory.mktemp("polars"))


def random_leaf(rng):
    name, draw = random_operand(rng)
    column = pl.col(name[0]).struct.field(name[1]) if name == MEMBER else pl.col(name)
    compare = rng.choice(COMPARISONS)
    forms = [
        *[lambda: compare(column, draw())] * 5,
        lambda: compare(pl.lit(draw()), column),
        lambda: column.is_in([draw(), draw(), *[None] * rng.randrange(2)], nulls_equal=rng.random() < 0.5),
        lambda: column.is_between(
            pl.lit(draw()), pl.lit(draw()), rng.choice(["both", "left", "right", "none"])
        ),
        rng.choice([column.is_null, column.is_not_null, lambda: pl.col("flag")]),
    ]
    if name in ("i8", "i64", "f32", "f64"):
        forms += [column.is_nan, column.is_not_nan, lambda: compare(column + column, draw())]
        forms.append(lambda: compare(column.cast(pl.Int8, strict=False), draw()))
    if name in ("text", "a b 'c'"):
        text = rng.choice(TEXTS)
        forms += [lambda: column.str.starts_with(text), lambda: column.str.ends_with(text)]
        forms += [lambda: column.str.contains(text, literal=True), lambda: column.str.contains("^a.")]
    return rng.choice(forms)()


@pytest.mark.parametrize("kind", ["file", "dataset"])
def test_random_filters_give_polars_own_answer(sources, kind, monkeypatch):
    terms = []
    monkeypatch.setattr(
        libmini.polars, "translate", lambda *given: terms.append(translate(*given)) or terms[-1]
    )
    ours, theirs = libmini.polars.scan(sources[kind]), sources[kind].scan().to_polars().lazy()
    for seed in range(500):
        try:
            condition = random_condition(random.Random(f"{kind}{seed}"), random_leaf)
            expected = theirs.filter(condition).select("id").collect()
        except (pl.exceptions.PolarsError, TypeError, OverflowError):
            continue
        assert ours.filter(condition).select("id").collect().equals(expected), (seed, str(condition))
    assert sum(term.exact for term in terms) > 150
    assert sum(not term.exact and term.expression is not None for term in terms) > 5


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
@pytest.mark.parametrize("kind", ["file", "dataset"])
def test_columns_and_limits(sources, kind, engine):
    ours, theirs = libmini.polars.scan(sources[kind]), sources[kind].scan().to_polars().lazy()
    for query in [
        lambda frame: frame,
        lambda frame: frame.select("a b 'c'", "Text", "id").head(7),
        lambda frame: frame.select(pl.len()),
        lambda frame: frame.head(0),
        lambda frame: frame.head(10**6).tail(3),
        lambda frame: frame.head(50).filter(pl.col("i8") > 0),
        lambda frame: frame.filter(pl.col("i8") > 0).head(5),
        lambda frame: frame.filter(pl.col("id") < 0),
        lambda frame: frame.with_row_index().filter(pl.col("flag")),
        lambda frame: frame.filter(pl.any_horizontal(pl.col("id") == n for n in range(0, 600, 2))),
        lambda frame: frame.select("id").join(frame.filter(pl.col("flag")), on="id").sort("id"),
    ]:
        assert_frame_equal(query(ours).collect(engine=engine), query(theirs).collect())


def test_an_enum_keeps_its_own_order(tmp_path):
    frame = pl.DataFrame({"size": pl.Series(["small", "large", None], dtype=pl.Enum(["small", "large"]))})
    libmini.write(tmp_path / "f.lance", frame)
    for condition in (pl.col("size") > "small", pl.col("size") == "small", pl.col("size").is_in(["large"])):
        found = libmini.polars.scan(tmp_path / "f.lance").filter(condition).collect()
        assert_frame_equal(found, frame.filter(condition))


def test_little_is_read(tmp_path):
    path, day = year_of_days(tmp_path / "f.lance"), pl.col("day") == dt.date(2024, 6, 1)
    for query, rows, most in [
        (lambda frame: frame.filter(day), 1000, 0.08),
        (lambda frame: frame.filter(day & (pl.col("delay").sqrt() >= 0)), 1000, 0.08),
        (lambda frame: frame.head(10), 10, 0.08),
        (lambda frame: frame.select("delay"), 365_000, 0.55),
    ]:
        found, share = share_read(path, lambda file, query=query: query(libmini.polars.scan(file)).collect())
        assert len(found) == rows and share < most


def test_sources(tmp_path):
    first = libmini.write_dataset(tmp_path / "d", pa.table({"n": [1]}))
    frame = libmini.polars.scan(tmp_path / "d")
    first.append(pa.table({"n": [2]}))
    assert frame.collect()["n"].to_list() == frame.collect()["n"].to_list() == [1]
    assert len(libmini.polars.scan(f"file://{tmp_path}/d").collect()) == 2
    assert len(libmini.polars.scan(tmp_path / "d", version=1).collect()) == 1
    with first:
        frame = libmini.polars.scan(first)
        with pytest.raises(libmini.InvalidArgumentError, match="open already"):
            libmini.polars.scan(first, threads=1)
    assert len(frame.collect()) == 1
    with pytest.raises(libmini.NotFoundError):
        libmini.polars.scan(tmp_path / "nothing")


@pytest.mark.parametrize("options", [{}, {"memory_limit": 256 << 20}])
def test_many_batches_keep_their_order(tmp_path, options):
    frame = pl.select(n=pl.int_range(1_500_000))
    libmini.write(tmp_path / "f.lance", frame)
    assert libmini.polars.scan(tmp_path / "f.lance", **options).collect().equals(frame)


def test_damage_is_an_error(damaged_bytes):
    with pytest.raises(Exception, match="checksum"):
        libmini.polars.scan(damaged_bytes).collect()


def test_what_polars_pickles(sources):
    pytest.importorskip("cloudpickle")
    frame = libmini.polars.scan(sources["file"])
    is_late = pl.col("id").map_batches(lambda ids: ids > 9, pl.Boolean, is_elementwise=True)
    assert frame.filter(is_late & (pl.col("id") < 12)).collect()["id"].to_list() == [10, 11]
    assert_frame_equal(pickle.loads(pickle.dumps(frame)).collect(), frame.collect())
