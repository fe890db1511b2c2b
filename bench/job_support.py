"""What the groups of jobs share: their registry, timers, and the workloads stored in each format."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import lance
import pyarrow.parquet as pq
import vortex

import libmini
from formats import Vortex
from workloads import load

Timer = Callable[[], tuple[float, int]]  # milliseconds, rows
Jobs = Iterator[tuple[str, dict[str, Timer]]]

GROUPS: dict[str, Callable[[], Jobs]] = {}
SCRATCH = tempfile.TemporaryDirectory()
BUCKET = Path(SCRATCH.name, "bucket")


def group(jobs: Callable[[], Jobs]) -> Callable[[], Jobs]:
    GROUPS[jobs.__name__] = jobs
    return jobs


def timers(**calls: Callable[[], Any]) -> dict[str, Timer]:
    def timed(call: Callable[[], Any]) -> tuple[float, int]:
        start = time.perf_counter()
        result = call()
        return (time.perf_counter() - start) * 1000, result if isinstance(result, int) else len(result)

    return {name: partial(timed, call) for name, call in calls.items()}


@cache
def stored(name: str, form: str) -> str:
    """The path of a workload in one form: mini (a file), lance (Lance's dataset), parquet or vortex."""
    BUCKET.mkdir(exist_ok=True)
    table, path = load(name), str(BUCKET / f"{name}.{form}")
    if form == "mini":
        libmini.write(path, table)
    elif form == "lance":
        lance.write_dataset(table, path, data_storage_version="2.2")
    elif form == "parquet":
        pq.write_table(table, path, row_group_size=122_880)
    else:
        vortex.io.write(Vortex().prepare(table), path)
    return path
