"""A training loader: every row of a dataset once in each epoch, shuffled, read by worker processes.

    python training_loader.py DATASET [COLUMN ...]

Taking rows at random is cheap, so the shuffle is of the whole dataset, and needs no buffer of rows. A
dataset pickles with its version, so all workers read the same rows, whatever is committed meanwhile.
"""

import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pyarrow as pa

import libmini

_dataset: libmini.Dataset  # a worker's own, opened once


def _start_worker(dataset: libmini.Dataset) -> None:
    global _dataset
    _dataset = dataset


def _read(rows: np.ndarray, columns: list[str] | None) -> pa.Table:
    return _dataset.take(rows, columns, threads=1).to_arrow()  # the workers already fill the cores


def epoch(
    dataset: libmini.Dataset, columns: list[str] | None, *, seed: int, batch_rows: int = 256, workers: int = 2
) -> Iterator[pa.Table]:
    """The same seed gives the same batches in the same order, with any number of workers."""
    order = np.random.default_rng(seed).permutation(dataset.num_rows)
    ahead: deque[Future[pa.Table]] = deque()
    with ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (dataset,)) as pool:
        for start in range(0, len(order), batch_rows):
            ahead.append(pool.submit(_read, order[start : start + batch_rows], columns))
            if len(ahead) > 2 * workers:  # enough to keep them busy, and no more in memory
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


if __name__ == "__main__":
    source = libmini.dataset(sys.argv[1])
    for number in range(2):
        sizes = [len(batch) for batch in epoch(source, sys.argv[2:] or None, seed=number)]
        print(f"epoch {number}: {sum(sizes)} rows in {len(sizes)} batches")
