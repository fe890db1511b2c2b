#!/usr/bin/env python3
"""What reads cost a source that is not local: bytes, round trips, and time spent waiting."""

import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import libmini
from timing import take_turns, timed
from workloads import load


class SlowFile(io.FileIO):
    """A file that gives `rate` bytes a second, to one reader at a time."""

    rate = float("inf")

    def fileno(self) -> int:
        raise io.UnsupportedOperation("it is to be read through its methods")

    def readinto(self, buffer: Any) -> int:
        due = time.perf_counter() + len(buffer) / self.rate
        size = super().readinto(buffer) or 0
        time.sleep(max(due - time.perf_counter(), 0))
        return size


def cost(path: Path, work: Callable[[libmini.File], object]) -> tuple[int, int]:
    """The round trips and bytes of some work on a file object that has just been opened."""
    with libmini.open(SlowFile(path)) as file:
        before = file.counters
        work(file)
        return file.counters.round_trips - before.round_trips, file.counters.bytes - before.bytes


def overlap(path: Path) -> float:
    """A scan whose fetching is slowed to take as long as its decoding, over either alone."""

    def scan(rate: float) -> None:
        source = SlowFile(path)
        source.rate = rate
        with libmini.open(source, threads=1) as file:
            for batch in pa.RecordBatchReader.from_stream(file.scan()):
                del batch

    alone = min(timed(lambda: scan(float("inf"))) for _ in range(3))
    rate = path.stat().st_size / alone * 1000
    times = take_turns({"both": lambda: timed(lambda: scan(rate))}, 5)
    return times["both"] / alone


def main() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lineitem.lance")
        rows = libmini.write(path, load("lineitem")).rows
        size = path.stat().st_size
        some = rng.integers(0, rows, 200).tolist()
        _, scans = cost(path, lambda f: [pa.table(f.scan(start=row, stop=row + 1)) for row in some])
        _, takes = cost(path, lambda f: [pa.table(f.take([row])) for row in some])
        _, first = cost(path, lambda f: next(iter(f.scan(batch_rows=10))))
        prunes, _ = cost(path, lambda f: [f.prune([("l_orderkey", "<", row)]) for row in some])
        with libmini.open(path) as file:
            pa.table(file.take(rng.permutation(rows)))
            shuffled = file.counters.bytes
        print(f"lineitem, {size / 1e6:.0f} MB")
        print(f"  bytes for 200 one-row scans ÷ the same as takes   {scans / takes:6.2f}")
        print(f"  MB for a first batch of 10 rows                   {first / 1e6:6.2f}")
        print(f"  round trips for 200 prunes of one column          {prunes:6}")
        print(f"  times that a shuffled take of all reads the file  {shuffled / size:6.2f}")
        print(f"  fetching and decoding at once ÷ either alone      {overlap(path):6.2f}")


if __name__ == "__main__":
    main()
