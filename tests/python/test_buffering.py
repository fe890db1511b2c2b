"""The writer's buffer: it never depends on the caller's memory, and does not make files grow."""

import io

import numpy as np
import pyarrow as pa
import pytest

import libmini


def written(data, **options):
    libmini.write(target := io.BytesIO(), data, **options)
    return target.getvalue()


def read(data):
    return pa.table(libmini.open(data).scan())


def lend(batch):
    """Yields the batch in memory of its own, and overwrites all of that once the next is asked for."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as stream:
        stream.write(batch)
    memory = bytearray(sink.getvalue())
    yield pa.ipc.open_stream(pa.py_buffer(memory)).read_next_batch()
    memory[:] = b"\xff" * len(memory)


def every_kind(rows, seed):
    rng = np.random.default_rng(seed)
    words = pa.array(
        [f"a word of some length {i}" for i in rng.integers(0, 50, rows)], mask=rng.random(rows) < 0.2
    )
    numbers = pa.array(rng.integers(0, 99, rows))
    columns = {"n": numbers, "s": words, "v": words.cast(pa.string_view()), "d": words.dictionary_encode()}
    columns["l"] = pa.ListArray.from_arrays(np.sort(rng.integers(0, rows, rows + 1)), columns["d"])
    columns["t"] = pa.StructArray.from_arrays([numbers, words], "ab", mask=pa.array(rng.random(rows) < 0.1))
    return pa.record_batch(columns | {"b": rng.random(rows) < 0.5})


class OnlyStream:
    def __init__(self, reader):
        self.__arrow_c_stream__ = reader.__arrow_c_stream__


@pytest.mark.parametrize("rows", [1, 3_000])
@pytest.mark.parametrize("way", ["generator", "reader", "stream"])
def test_memory_may_be_used_again_after_each_batch(way, rows):
    batches = [every_kind(rows, seed) for seed in range(5)]
    data = (lent for batch in batches for lent in lend(batch))
    if way != "generator":
        data = pa.RecordBatchReader.from_batches(batches[0].schema, data)
    found = read(written(OnlyStream(data) if way == "stream" else data))
    assert found.to_pylist() == pa.Table.from_batches(batches).to_pylist()


@pytest.mark.parametrize("keys", [3, 5_000])
def test_a_dictionary_may_be_refilled_in_place(keys):
    entries, picks = np.arange(1_000), np.arange(keys, dtype=np.int32) % 1_000

    def batches():
        for step in range(4):
            entries[:] = np.arange(1_000) + step // 2
            yield pa.record_batch({"x": pa.DictionaryArray.from_arrays(picks, entries)})

    assert read(written(batches()))["x"].to_pylist() == [
        int(p) + step // 2 for step in range(4) for p in picks
    ]


@pytest.mark.parametrize("immutable", [False, True])
def test_filtered_views_do_not_keep_their_parents(immutable):
    def batches():
        for _ in range(10):
            parent = pa.repeat("x" * 80, 50_000).cast(pa.string_view())
            yield pa.record_batch({"s": parent.slice(0, 1_000)})
            assert pa.total_allocated_bytes() < before + 3 * parent.nbytes

    before = pa.total_allocated_bytes()
    assert len(read(written(batches(), immutable_batches=immutable))) == 10_000


def test_a_whole_table_is_not_copied():
    batches = pa.table({"x": np.arange(2_000_000) % 7}).to_batches(50_000)
    peaks = []
    for data in (pa.Table.from_batches(batches), iter(batches)):
        written(data, context=(context := libmini.Context(threads=1)), page_bytes=1 << 20)
        peaks.append(context.memory.peak)
    assert peaks[0] < 8e6 < 16e6 < peaks[1]


@pytest.mark.parametrize("rows", [7, 300, 5_000])
def test_the_copies_keep_within_a_memory_limit(rows):
    batch = every_kind(rows, 0)
    count = (6 << 20) // batch.nbytes // (1 if rows > 7 else 8)
    assert len(read(written((batch for _ in range(count)), memory_limit=4 << 20, threads=2))) == count * rows


def test_rows_given_one_at_a_time_make_whole_pages():
    table = pa.table({f"c{i}": pa.array([[i, row] for row in range(100)]) for i in range(1_000)})
    assert written(iter(table.to_batches(1))) == written(table)


def test_the_buffer_grows_with_the_columns():
    batch = pa.record_batch({f"c{i}": np.zeros(1_000) for i in range(1_000)})
    assert len(written([batch] * 10)) == len(written(pa.concat_batches([batch] * 10)))


NAMES = pa.array([f"user-{i * 7919 % 10**6:012}-{'x' * 30}" for i in range(200_000)])


def growing(stop, shuffled, ordered=False):
    rng = np.random.default_rng(stop)
    for size in range(10_000, stop + 1, 10_000):
        entries = NAMES[:size].sort() if shuffled else NAMES[:size]
        keys = pa.array(rng.integers(0, size, 1_000, np.int32), mask=rng.random(1_000) < 0.1)
        yield pa.record_batch({"x": pa.DictionaryArray.from_arrays(keys, entries, ordered=ordered)})


@pytest.mark.parametrize("options", [{}, {"buffer_bytes": 1}])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_growing_dictionary_is_stored_about_once(shuffled, options):
    batches = list(growing(len(NAMES), shuffled))
    data = written(iter(batches), **options)
    assert len(data) < 1.6 * len(written(batches[-1]))
    found = read(data)["x"]
    assert found.to_pylist() == pa.Table.from_batches(batches)["x"].to_pylist()
    assert len(pa.concat_arrays([chunk.dictionary for chunk in found.chunks]).unique()) == len(NAMES)


def test_a_growing_ordered_dictionary_keeps_its_order():
    batches = list(growing(50_000, shuffled=False, ordered=True))
    found = read(written(iter(batches)))["x"]
    assert [chunk.dictionary for chunk in found.chunks] == [NAMES[:50_000]]
    assert found.to_pylist() == pa.Table.from_batches(batches)["x"].to_pylist()


def test_unused_entries_outlast_pages_without_values():
    def batch(key):
        return pa.record_batch({"x": pa.DictionaryArray.from_arrays(pa.array([key], pa.int32()), NAMES)})

    found = read(written([batch(None), batch(5), batch(6)], buffer_bytes=1))["x"]
    assert found.to_pylist() == [None, NAMES[5].as_py(), NAMES[6].as_py()]
    assert len(pa.concat_arrays([chunk.dictionary for chunk in found.chunks]).unique()) == len(NAMES)
