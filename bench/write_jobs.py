"""Jobs that write: single columns that are hard on an encoder, and batches that come one by one."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

import libmini
from formats import Lance
from job_support import SCRATCH, Jobs, Timer, group, timers
from workloads import load

Random = np.random.Generator


def _numbers(distinct: int, rng: Random, rows: int = 2_000_000) -> pa.Array:
    return pa.array(rng.choice(rng.integers(0, 1 << 62, distinct), rows))


def _urls(count: int, rng: Random) -> pa.Array:
    sites, items = rng.integers(0, 2_000, count), rng.integers(0, 10**9, count)
    return pa.array(
        [f"https://www.site{site}.example/catalog/item?id={item}" for site, item in zip(sites, items)]
    )


def _texts(count: int, words: int, rng: Random) -> pa.Array:
    vocabulary = np.array(
        [rng.integers(97, 123, size, np.uint8).tobytes() for size in rng.integers(2, 10, 5_000)]
    )
    picks = rng.zipf(1.3, (count, words)) % len(vocabulary)
    return pa.array([b" ".join(text) for text in vocabulary[picks].tolist()], pa.string())


def _repeated(values: pa.Array, rows: int, rng: Random) -> pa.Array:
    return values.take(rng.integers(0, len(values), rows))


COLUMNS: dict[str, Callable[[Random], pa.Array]] = {
    "int64, 30k distinct": partial(_numbers, 30_000),
    "int64, 100k distinct": partial(_numbers, 100_000),
    "int64, 500k distinct": partial(_numbers, 500_000),
    "int64, 100k distinct, one page": partial(_numbers, 100_000, rows=1_000_000),
    "float64, 50k distinct": lambda rng: pa.array(rng.integers(0, 50_000, 2_000_000) / 100),
    "sorted URLs": lambda rng: _urls(300_000, rng).sort(),
    "repeated URLs": lambda rng: _repeated(_urls(20_000, rng), 500_000, rng),
    "sorted repeated URLs": lambda rng: _repeated(_urls(50_000, rng), 500_000, rng).sort(),
    "repeated 300 B texts": lambda rng: _repeated(_texts(2_000, 45, rng), 100_000, rng),
    "repeated 2 kB texts": lambda rng: _repeated(_texts(500, 300, rng), 20_000, rng),
    "sorted 300 B texts": lambda rng: _repeated(_texts(2_000, 45, rng), 100_000, rng).sort(),
    "repeated 20 kB texts": lambda rng: _repeated(_texts(50, 3_000, rng), 2_000, rng),
    "6 MB of text": lambda rng: _texts(100_000, 9, rng),
    "four 2 MB texts": lambda rng: _texts(4, 300_000, rng),
}


def _writers(table: pa.Table, write: Callable[[str], object]) -> dict[str, Timer]:
    path = os.path.join(SCRATCH.name, "written")

    def to_new_file(call: Callable[[str], object]) -> int:
        call(path)
        os.remove(path)
        return len(table)

    return timers(
        mini=partial(to_new_file, write), lance=partial(to_new_file, partial(Lance().write, table=table))
    )


@group
def hard_columns() -> Jobs:
    """One column written by itself, against Lance."""
    for label, build in COLUMNS.items():
        table = pa.table({"x": build(np.random.default_rng(0))})
        table = pa.Table.from_batches(table.to_batches(65_536))
        yield label, _writers(table, partial(libmini.write, data=table))


@group
def copied_batches() -> Jobs:
    """A workload written from batches that the writer has to copy, against Lance."""
    for name in ("flights", "lineitem", "embeddings"):
        table = load(name)
        yield name, _writers(table, partial(libmini.write, data=table, immutable_batches=False))
