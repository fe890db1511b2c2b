"""Shows how time and peak memory grow with ten times the rows, and ten times the columns.

All settings are the defaults, on one thread. Time is CPU time, the best of five runs, and memory is what
libmini holds, with the batches that a writer has not yet encoded.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

import libmini

BATCH_ROWS = 10_000
MEASURES = ("write s", "write MB", "scan s", "scan MB")


def make_batch(groups: int, seed: int) -> pa.RecordBatch:
    """`groups` times four columns: integers, nullable doubles, a category and a list."""
    random = np.random.default_rng(seed)
    offsets = np.cumsum(random.integers(0, 4, BATCH_ROWS + 1), dtype=np.int32)
    columns = [
        pa.array(random.integers(0, 1 << 40, BATCH_ROWS)),
        pa.array(random.random(BATCH_ROWS), mask=random.random(BATCH_ROWS) < 0.1),
        pa.array([f"kind {n}" for n in random.integers(0, 100, BATCH_ROWS)]),
        pa.ListArray.from_arrays(offsets, random.integers(0, 1000, offsets[-1], dtype=np.int32)),
    ]
    return pa.record_batch(columns * groups, names=[f"c{i}" for i in range(4 * groups)])


def measure(path: Path, groups: int, rows: int) -> list[float]:
    batches = [make_batch(groups, seed) for seed in range(20)]
    writing, scanning = libmini.Context(threads=1), libmini.Context(threads=1)
    held = 0
    started = time.process_time()
    with libmini.Writer(path, batches[0].schema, context=writing) as writer:
        for i in range(rows // BATCH_ROWS):
            writer.write(batches[i % len(batches)])
            held = max(held, writer.info.buffered_bytes)
    written = time.process_time()
    with libmini.open(path, context=scanning) as file:
        assert sum(len(batch) for batch in file.scan()) == rows
    scanned = time.process_time()
    path.unlink()
    peaks = writing.memory.peak + held, scanning.memory.peak
    return [written - started, peaks[0] / 1e6, scanned - written, peaks[1] / 1e6]


def best_of_five(path: Path, groups: int, rows: int) -> list[float]:
    return [min(figures) for figures in zip(*(measure(path, groups, rows) for _ in range(5)), strict=True)]


def main() -> None:
    print(f"{'':28}" + "".join(f"{name:>10}" for name in MEASURES))
    with tempfile.TemporaryDirectory() as folder:
        for shapes in ([(1, 4_000_000), (1, 40_000_000)], [(10, 400_000), (100, 400_000)]):
            small, large = (best_of_five(Path(folder) / "table.lance", *shape) for shape in shapes)
            labels = [f"{4 * groups} columns, {rows:,} rows" for groups, rows in shapes]
            ratios = [after / before for before, after in zip(small, large, strict=True)]
            for label, figures in zip([*labels, "ratio"], (small, large, ratios), strict=True):
                print(f"{label:28}" + "".join(f"{figure:10.2f}" for figure in figures))


if __name__ == "__main__":
    main()
