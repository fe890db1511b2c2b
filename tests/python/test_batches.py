"""A page is encoded from its batches where they lie, and neither they nor the threads show in it."""

import numpy as np
import pyarrow as pa
import pytest

import libmini
from exchange import VERSIONS, assert_stores, written

ROWS = 60_000
# Zones, groups and chunks all span these ends. One batch is a single row.
ENDS = [9_001, 9_002, 20_480, 41_777, ROWS]


def picked(values, rng):
    """Skewed, so that the least and the greatest value are in some zones only."""
    return pa.array(values).take((rng.random(ROWS) ** 6 * len(values)).astype(int))


def texts(count, size, rng):
    return [rng.bytes(n).hex() for n in rng.integers(size // 4, size, count)]


def decimals(numbers):
    return pa.array(numbers, pa.int32()).cast(pa.decimal128(15, 2))


COLUMNS = {
    "packed": lambda rng: pa.array(rng.integers(0, 1 << 20, ROWS)),
    "flat": lambda rng: pa.array(rng.random(ROWS)),
    "runs": lambda rng: pa.array(np.sort(rng.integers(0, 900, ROWS))),
    "near numbers": lambda rng: pa.array(rng.integers(-50, 50, ROWS)),
    "far numbers": lambda rng: picked(rng.integers(0, 1 << 62, 900), rng),
    "decimals": lambda rng: decimals(rng.integers(0, 10**7, ROWS)),
    "few decimals": lambda rng: picked(decimals(rng.integers(-999, 999, 700)), rng),
    "constant": lambda rng: pa.array(["same"] * ROWS),
    "constant in each batch": lambda rng: pa.array(np.searchsorted(ENDS, np.arange(ROWS), "right")),
    "categories": lambda rng: picked(["", *texts(900, 8, rng)], rng),
    "sorted repeats": lambda rng: picked(texts(2_000, 50, rng), rng).sort(),
    "long repeats": lambda rng: picked(texts(300, 300, rng), rng),
    "noise": lambda rng: pa.array([rng.bytes(n) for n in rng.integers(0, 40, ROWS)]),
}


def in_batches(values):
    """Each batch is a copy, so that none lies behind the one before."""
    parts = [values.take(np.arange(start, stop)) for start, stop in zip([0, *ENDS], ENDS)]
    return pa.table({"x": pa.chunked_array(parts)})


@pytest.mark.parametrize("options", [{}, {"version": "2.1"}, {"compression": "zstd"}], ids=str)
@pytest.mark.parametrize("kind", COLUMNS)
def test_batches_and_threads_give_the_same_bytes(lance, tmp_path, kind, options):
    table = in_batches(COLUMNS[kind](np.random.default_rng(0)))
    assert_stores(lance, tmp_path / "f", table, threads=5, **options)
    whole = written(table.combine_chunks(), threads=1, **options)
    assert (tmp_path / "f").read_bytes() == whole


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("size", [20, 400])
def test_text_in_batches_is_coded(lance, tmp_path, version, size):
    table = in_batches(pa.array(texts(ROWS, size, np.random.default_rng(0))))
    assert_stores(lance, tmp_path / "f", table, version=version)
    assert (tmp_path / "f").stat().st_size < 0.8 * table.nbytes


@pytest.mark.parametrize("nulls", [0, 0.3])
@pytest.mark.parametrize("kind", ["categories", "few decimals", "sorted repeats"])
def test_a_dictionary_s_indices_bound_zones_as_its_values_do(kind, nulls):
    rng = np.random.default_rng(1)
    values = COLUMNS[kind](rng).take(pa.array(np.arange(ROWS), mask=rng.random(ROWS) < nulls))
    table = in_batches(values)
    indexed, plain = (
        libmini.open(written(table, compression=how, page_bytes=1 << 20)) for how in ("auto", "none")
    )
    ordered = values.drop_null().unique().sort().to_pylist()
    for bound in ordered[:20] + ordered[-20:]:
        for condition in ([("x", "<=", bound)], [("x", ">=", bound)]):
            assert indexed.prune(condition) == plain.prune(condition)


@pytest.mark.parametrize("order", ["kept", "shuffled"])
@pytest.mark.parametrize("letter", ["a", "é"])
def test_views_of_every_length_are_stored(order, letter):
    rng = np.random.default_rng(2)
    strings = [letter * n + str(n) for n in rng.integers(0, 60, ROWS)]
    parts = [pa.array(strings[i::3], pa.string_view(), mask=rng.random(ROWS // 3) < 0.1) for i in range(3)]
    views = pa.concat_arrays(parts)
    if order == "shuffled":
        validity, slots, *buffers = views.buffers()
        slots = pa.py_buffer(rng.permutation(np.frombuffer(slots, "V16", ROWS)).tobytes())
        views = pa.Array.from_buffers(views.type, ROWS, [validity, slots, *buffers])
    found = pa.table(libmini.open(written(pa.table({"x": views}))).scan())
    assert found["x"].to_pylist() == views.to_pylist()
