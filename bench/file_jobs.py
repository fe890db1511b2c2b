"""Jobs on single files: filters, masks, first scans, reads from the disk, and Polars frames."""

import operator
import os
import subprocess
import sys
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial, reduce
from pathlib import Path
from typing import Any

import duckdb
import lance
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import vortex

import libmini
from job_support import Jobs, Timer, group, stored, timers
from workloads import load

Condition = tuple[str, str, Any]
Query = tuple[str, list[str] | None, list[Condition]]  # table, columns, conditions joined by AND

OPERATORS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SCANNED = ["flights", "packages", "lineitem", "embeddings"]
QUERIES: dict[str, Query] = {
    "tpch-6": (
        "lineitem",
        ["l_extendedprice", "l_discount"],
        [
            ("l_shipdate", ">=", date(1994, 1, 1)),
            ("l_shipdate", "<", date(1995, 1, 1)),
            ("l_discount", ">=", Decimal("0.05")),
            ("l_discount", "<=", Decimal("0.07")),
            ("l_quantity", "<", Decimal("24.00")),
        ],
    ),
    "sorted key": ("lineitem", None, [("l_orderkey", "=", 700_001)]),
    "unsorted key": ("lineitem", None, [("l_partkey", "=", 12_345)]),
    "two categories": ("lineitem", None, [("l_shipmode", "=", "AIR"), ("l_returnflag", "=", "R")]),
    "late from SFO": ("flights", None, [("origin", "=", "SFO"), ("delay", ">", 120)]),
    "half the rows": ("flights", None, [("delay", ">=", 0)]),
    "one section": ("packages", None, [("Section", "=", "games")]),
    "one label": ("embeddings", None, [("label", "=", "7")]),
}


def sql(conditions: list[Condition], quote: str = "`") -> str:
    def literal(value: Any) -> str:
        return (
            f"date '{value}'"
            if isinstance(value, date)
            else f"'{value}'"
            if isinstance(value, str)
            else str(value)
        )

    return " AND ".join(f"{quote}{column}{quote} {op} {literal(value)}" for column, op, value in conditions)


def expression(
    conditions: list[Condition], field: Callable[[str], Any], value: Callable[[str, Any], Any]
) -> Any:
    return reduce(
        operator.and_, (OPERATORS[op](field(column), value(column, v)) for column, op, v in conditions)
    )


def query(name: str, columns: list[str] | None, conditions: list[Condition]) -> dict[str, Timer]:
    ours, theirs, parquet, other = (stored(name, form) for form in ("mini", "lance", "parquet", "vortex"))
    schema, connection = pq.read_schema(parquet), duckdb.connect()
    shown = columns or schema.names

    def vortex_value(column: str, value: Any) -> Any:
        typed = isinstance(value, date | Decimal)
        return (
            vortex.expr.literal(vortex.DType.from_arrow(schema.field(column).type), value) if typed else value
        )

    for_vortex = expression(conditions, vortex.expr.column, vortex_value)
    for_polars = expression(conditions, pl.col, lambda _, value: value)
    for_duckdb = f"""SELECT "{'", "'.join(shown)}" FROM '{parquet}' WHERE {sql(conditions, '"')}"""
    return timers(
        mini=lambda: pa.table(libmini.open(ours).scan(columns, filter=sql(conditions))),
        lance=lambda: lance.dataset(theirs).to_table(
            columns=columns, filter=sql(conditions), batch_size=65_536
        ),
        polars=lambda: pl.scan_parquet(parquet).filter(for_polars).select(shown).collect(),
        duckdb=lambda: pa.table(connection.sql(for_duckdb)),
        vortex=lambda: vortex.open(other).scan(shown, expr=for_vortex).to_arrow().read_all(),
    )


@group
def filters() -> Jobs:
    """The rows that match a condition; Polars and DuckDB read Parquet."""
    for label, parts in QUERIES.items():
        yield label, query(*parts)


@group
def masks() -> Jobs:
    """Rows chosen by the host, beside scanning them all and filtering with pyarrow."""

    def job(name: str, share: float) -> dict[str, Timer]:
        file = libmini.open(stored(name, "mini"))
        mask = pa.array(np.random.default_rng(0).random(file.num_rows) < share)
        return timers(
            mini=lambda: pa.table(file.scan(mask=mask)), pyarrow=lambda: pa.table(file.scan()).filter(mask)
        )

    for name in ("flights", "packages", "lineitem"):
        for share in (0.01, 0.1, 0.5, 0.95):
            yield f"{name}: {share:.0%}", job(name, share)


@group
def first_scan() -> Jobs:
    """A whole table in a process that has read nothing yet. Imports are not timed."""
    calls = {
        "mini": ("mini", "libmini", "pa.table(libmini.open(path).scan())"),
        "lance": ("lance", "lance", "lance.dataset(path).to_table(batch_size=65_536)"),
        "polars": ("parquet", "polars", "polars.read_parquet(path)"),
        "vortex": ("vortex", "vortex", "vortex.open(path).to_arrow().read_all()"),
    }

    def child(name: str, form: str, module: str, call: str) -> tuple[float, int]:
        code = (
            f"import sys, time, pyarrow as pa, {module}; pa.table({{'a': [1]}}); path = sys.argv[1]\n"
            f"start = time.perf_counter(); table = {call}; print(time.perf_counter() - start, len(table))"
        )
        seconds, rows = subprocess.check_output([sys.executable, "-c", code, stored(name, form)]).split()
        return float(seconds) * 1000, int(rows)

    for name in SCANNED:
        yield name, {who: partial(child, name, *parts) for who, parts in calls.items()}


@group
def uncached() -> Jobs:
    """From the disk: the file leaves the page cache before each call."""

    def evicted(path: str, timer: Timer) -> tuple[float, int]:
        for file in [Path(path), *Path(path).rglob("*")]:
            descriptor = os.open(file, os.O_RDONLY)
            os.fsync(descriptor)
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
            os.close(descriptor)
        return timer()

    def job(name: str, rows: list[int] | None) -> dict[str, Timer]:
        paths = {form: stored(name, form) for form in ("mini", "lance", "vortex")}
        ours, theirs = partial(libmini.open, paths["mini"]), partial(lance.dataset, paths["lance"])
        indices = rows and vortex.array(pa.array(rows, pa.uint64()))
        calls = timers(
            mini=lambda: pa.table(ours().take(rows) if rows else ours().scan()),
            lance=lambda: theirs().take(rows) if rows else theirs().to_table(batch_size=65_536),
            vortex=lambda: vortex.open(paths["vortex"]).scan(indices=indices).to_arrow().read_all(),
        )
        return {form: partial(evicted, paths[form], timer) for form, timer in calls.items()}

    for name in ("packages", "lineitem", "embeddings"):
        rows = np.random.default_rng(0).choice(len(load(name)), 1000, replace=False).tolist()
        yield f"{name}: one row", job(name, rows[:1])
        yield f"{name}: 1000 rows", job(name, sorted(rows))
        yield f"{name}: scan", job(name, None)


@group
def into_polars() -> Jobs:
    """A whole table as a Polars frame, beside Polars' own Parquet reader."""

    def ours(path: str) -> pl.DataFrame:
        import libmini.polars

        return libmini.polars.scan(path).collect()

    for name in SCANNED:
        yield (
            name,
            timers(
                mini=partial(ours, stored(name, "mini")),
                polars=partial(pl.read_parquet, stored(name, "parquet")),
            ),
        )
