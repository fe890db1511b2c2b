"""Reads in which one column outweighs the rest, which threads share by rows."""

import numpy as np
import pyarrow as pa
import pytest

import libmini

ROWS = 3000


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    lengths = rng.integers(0, 600, ROWS)
    return pa.table(
        {
            "id": np.arange(ROWS),
            "kind": pa.array(rng.choice(["memo", "letter", "report"], ROWS)).dictionary_encode(),
            "text": [None if n < 30 else f"línea {i} " * n for i, n in enumerate(lengths)],
            "tags": [list(range(n % 4)) for n in lengths],
        }
    )


@pytest.fixture(scope="module")
def path(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("heavy") / "table.lance"
    libmini.write(path, table)
    return path


@pytest.mark.parametrize("views", [False, True])
@pytest.mark.parametrize("threads", [1, 2, 8])
def test_an_ascending_take_is_one_batch(table, path, threads, views):
    rows = np.sort(np.random.default_rng(1).choice(ROWS, 1500, replace=False)).tolist()
    (batch,) = libmini.open(path, threads=threads).take(rows, views=views)
    assert batch.row_numbers == rows
    assert pa.table(batch).to_pylist() == table.take(rows).to_pylist()


@pytest.mark.parametrize("threads", [2, 8])
def test_a_scan_has_batches_for_many_threads_and_the_same_for_one(table, path, threads):
    batches = list(libmini.open(path, threads=threads).scan())
    assert len(batches) >= 8
    assert list(map(len, batches)) == list(map(len, libmini.open(path, threads=1).scan()))
    assert [row for batch in batches for row in pa.table(batch).to_pylist()] == table.to_pylist()


def test_light_columns_need_no_more_batches(path):
    assert len(list(libmini.open(path, threads=8).scan(["id", "kind", "tags"]))) == 1
