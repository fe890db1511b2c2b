"""Data comes from pyarrow, Polars, pandas and DuckDB, and results go straight into each."""

import io

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import libmini

COLUMNS = {"n": [1, None, 3], "s": ["a string too long to lie in a view", "b", None], "l": [[1.5], [], None]}


def round_trip(data):
    sink = io.BytesIO()
    libmini.write(sink, data)
    return libmini.open(sink)


def test_polars():
    frame = pl.DataFrame(COLUMNS).with_columns(kind=pl.Series(["x", "y", "x"], dtype=pl.Categorical))
    file = round_trip(frame)
    assert_frame_equal(pl.DataFrame(file.scan()), frame)
    assert_frame_equal(pl.DataFrame(file.take(pl.Series([2, 0]))), frame[[2, 0]])
    assert_frame_equal(pl.DataFrame(file.scan(mask=frame["n"] > 1)), frame[2:])
    assert_frame_equal(pl.concat(map(pl.DataFrame, file.scan(batch_rows=2))), frame)
    assert pl.Schema(file.schema) == frame.schema


def test_pandas():
    frame = pd.DataFrame({"n": [1.5, None], "s": ["a", None], "kind": pd.Categorical(["x", "y"])})
    file = round_trip(frame)
    pd.testing.assert_frame_equal(pd.DataFrame.from_arrow(file.scan()), frame)
    assert pd.DataFrame.from_arrow(file.take(pd.Series([1, 0]), ["kind"]))["kind"].tolist() == ["y", "x"]


def test_duckdb_data_goes_in():
    relation = duckdb.sql(
        "select i, 'row ' || i as s, [i, null] as l, {'x': i / 2} as p from range(5000) t(i)"
    )
    assert pa.table(round_trip(relation).scan()).equals(pa.table(relation))


@pytest.mark.parametrize("wrap", [bytes, io.BytesIO])
def test_duckdb_queries_a_scan_repeatedly(sample, sample_path, wrap):
    with libmini.open(wrap(sample_path.read_bytes())) as file, duckdb.connect() as connection:
        connection.register("everything", file.scan())
        connection.register("chosen", file.take([7, 9]))
        for _ in range(2):
            assert connection.sql("select count(*) from everything").fetchall() == [(len(sample),)]
            joined = "select e.kind from everything e join chosen using (id) order by id"
            assert [kind for (kind,) in connection.sql(joined).fetchall()] == sample["kind"].take(
                [7, 9]
            ).to_pylist()
        assert connection.sql("select id from everything limit 1").fetchall() == [(0,)]


def test_pyarrow_streams_and_casts(sample, sample_file):
    reader = pa.RecordBatchReader.from_stream(sample_file.scan(batch_rows=10))
    assert reader.read_next_batch().equals(sample[:10].to_batches()[0])
    wanted = pa.schema({"id": pa.int32()})
    assert pa.table(sample_file.scan(["id"]), schema=wanted).schema == wanted


@pytest.mark.parametrize(
    "consume", [pl.DataFrame, pd.DataFrame.from_arrow, lambda scan: duckdb.from_arrow(scan).fetchall()]
)
def test_consumers_pass_our_message_on(damaged_bytes, consume):
    with pytest.raises(Exception, match="score.*checksum"):
        consume(libmini.open(damaged_bytes).scan(["score"]))
