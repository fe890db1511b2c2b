"""Uneven data under a memory limit or a budget for reading ahead."""

import io

import numpy as np
import pyarrow as pa
import pytest

import libmini

MIB = 1 << 20


def written(data, **options):
    sink = io.BytesIO()
    libmini.write(sink, data, **options)
    return sink.getvalue()


def assert_streams(scan, table):
    row = 0
    for batch in scan:
        assert pa.table(batch).equals(table[row : row + len(batch)])
        row += len(batch)
    assert row == len(table)


@pytest.fixture(scope="module")
def skewed():
    """40 MB lie in a few rows in the middle."""
    rng, small = np.random.default_rng(0), pa.array([b"x"] * 200_000)
    table = pa.table({"b": pa.chunked_array([small, [rng.bytes(250_000) for _ in range(160)], small])})
    return table, written(table)


@pytest.fixture(scope="module")
def dictionaries():
    """30 pages, each with a dictionary of 0.8 MB."""
    rng = np.random.default_rng(1)
    words = pa.array([rng.bytes(100) for _ in range(8000)])
    page = pa.table({"s": words.take(rng.integers(0, len(words), 40_000))})
    data = written([page] * 30, buffer_bytes=1)
    assert [info.dictionary_items > 7000 for info in libmini.open(data).pages("s")] == [True] * 30
    return pa.concat_tables([page] * 30), data


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("source", [bytes, io.BytesIO])
def test_large_rows_among_small_ones(skewed, source, threads):
    table, data = skewed
    assert_streams(libmini.open(source(data), memory_limit=32 * MIB, threads=threads).scan(), table)


def test_reading_ahead_keeps_its_budget_among_large_rows(skewed):
    table, data = skewed
    context = libmini.Context(threads=1, reuse_bytes=0)
    file = libmini.open(io.BytesIO(data), context=context)
    assert_streams(file.scan(read_ahead_bytes=2 * MIB, batch_bytes=MIB), table)
    assert context.memory.peak < 10 * MIB
    assert file.counters.bytes < 1.2 * len(data)


def test_a_dictionary_over_the_budget_is_not_fetched_for_each_row(dictionaries):
    table, data = dictionaries
    file = libmini.open(io.BytesIO(data))
    assert_streams(file.scan(stop=80_000, read_ahead_bytes=100_000), table[:80_000])
    assert file.counters.bytes < 1.2 * len(data) * 2 / 30
    assert file.counters.round_trips < 3 * file.counters.bytes / 100_000


def test_takes_leave_the_limit_to_other_reads(dictionaries):
    table, data = dictionaries
    context = libmini.Context(threads=1, memory_limit=16 * MIB)
    files = [libmini.open(data, context=context) for _ in range(10)]
    for file in files:
        for row in range(0, len(table), 40_000):
            assert pa.table(file.take([row])).equals(table[row : row + 1])
    assert context.memory.held - context.memory.reusable < 4 * MIB
    assert_streams(files[0].scan(), table)


def test_a_closed_file_gives_its_share_of_the_cache_back(dictionaries):
    context = libmini.Context(threads=1, memory_limit=16 * MIB)
    for _ in range(5):
        with libmini.open(dictionaries[1], context=context) as file:
            file.take([0])
            before = file.counters.bytes
            file.take([1])
            assert file.counters.bytes - before < 100_000


@pytest.mark.parametrize("limit", range(3 * MIB, 9 * MIB, MIB // 2))
@pytest.mark.parametrize("source", [bytes, io.BytesIO])
def test_a_take_needs_more_dictionaries_than_fit(dictionaries, source, limit):
    table, data = dictionaries
    rows = np.arange(0, len(table), 40_000)
    file = libmini.open(source(data), memory_limit=limit, threads=1)
    assert pa.table(file.take(rows)).equals(pa.concat_tables(table[row : row + 1] for row in rows))


def test_a_budget_that_leaves_no_room_to_decode(skewed):
    table, data = skewed
    file = libmini.open(io.BytesIO(data), memory_limit=8 * MIB, threads=1)
    assert_streams(file.scan(read_ahead_bytes=7 * MIB), table)


@pytest.fixture(scope="module")
def small_pages():
    """Arrow dictionaries that change, beside text of uneven size."""
    rng = np.random.default_rng(2)

    def keys():
        parts = ([f"{part}-{i:020}" for i in rng.integers(0, 3000, 2000)] for part in range(4))
        return pa.chunked_array([pa.array(part).dictionary_encode() for part in parts])

    texts = [rng.bytes(500).hex() for _ in range(100)]
    text = [texts[rng.integers(100)] if i // 2000 % 2 else "s" for i in range(8000)]
    return written(pa.table({"id": range(8000), "a": keys(), "b": keys(), "text": text}), page_bytes=20_000)


def needed_by_row(source, row):
    context = libmini.Context(threads=1)
    libmini.open(source).scan(start=row, stop=row + 1, context=context).read_all()
    return context.memory.peak


@pytest.mark.parametrize("source", [bytes, io.BytesIO])
def test_any_limit_that_holds_one_row_will_do(small_pages, source):
    least = max(needed_by_row(source(small_pages), row) for row in range(0, 8000, 100))
    for limit in range(least + 20_000, 2 * least, 4999):
        scan = libmini.open(source(small_pages)).scan(context=libmini.Context(threads=1, memory_limit=limit))
        assert sum(map(len, scan)) == 8000


@pytest.mark.parametrize("kind", [pa.int16(), pa.int64(), pa.string()], ids=str)
def test_merging_dictionaries_takes_memory_for_their_distinct_entries(lance, tmp_path, kind):
    rng = np.random.default_rng(3)

    def part(index):
        entries = pa.array(rng.permutation(5000) + index, mask=np.arange(5000) < index % 2).cast(kind)
        keys = pa.array(rng.integers(1, 5000, 100), pa.int32(), mask=rng.random(100) < 0.1)
        return pa.DictionaryArray.from_arrays(keys, entries)

    table = pa.table({"c": pa.chunked_array([part(index) for index in range(600)])})
    context = libmini.Context(threads=1)
    libmini.write(tmp_path / "f", table, context=context)
    assert context.memory.peak < table.nbytes + 8 * MIB  # the buffer has a copy of each dictionary
    for back in pa.table(libmini.open(tmp_path / "f").scan()), lance.read(tmp_path / "f"):
        assert back["c"].cast(kind).equals(table["c"].cast(kind))


def test_many_small_batches_are_written():
    batch = pa.record_batch({"x": [1], "y": [2]})
    assert len(libmini.open(written([batch] * 50_000, memory_limit=8 * MIB))) == 50_000


def test_gaps_between_reads_give_way_to_the_limit():
    rng = np.random.default_rng(2)
    table = pa.table({f"c{i}": rng.random(40_000) for i in range(30)})
    file = libmini.open(io.BytesIO(written(table)), coalesce_gap=MIB // 2)
    assert_streams(file.scan(memory_limit=4 * MIB), table)
    assert pa.table(file.take([7], memory_limit=4 * MIB)).equals(table[7:8])


def test_batches_shrink_until_their_row_ranges_fit_too():
    table = pa.table({"x": np.random.default_rng(4).integers(0, 100, 150_000, np.int8)})
    mask = np.arange(len(table)) % 2 == 0  # a range for each row, which is larger than the row
    scan = libmini.open(written(table)).scan(mask=mask, memory_limit=MIB, threads=1)
    assert_streams(scan, table.filter(mask))


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_compaction_leaves_its_writer_room(tmp_path, threads):
    """Text of uneven length that compresses well takes more memory than a scan expects."""
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(6, 1.3, 3000).clip(1, 20_000).astype(int)
    table = pa.table({"text": [f"{row:019} " * length for row, length in enumerate(lengths)]})
    dataset = libmini.write_dataset(tmp_path, table, max_rows_per_file=1000, compression="zstd")
    assert_streams(dataset.compact(threads=threads, memory_limit=16 * MIB).scan(), table)


@pytest.mark.parametrize("threads", [2, 8])
def test_a_scan_leaves_room_for_a_writer_that_shares_its_limit(threads):
    lengths = np.random.default_rng(0).lognormal(6, 1.3, 3000).clip(1, 20_000).astype(int)
    table = pa.table({"text": [f"{row:019} " * length for row, length in enumerate(lengths)]})
    context = libmini.Context(threads=threads, memory_limit=16 * MIB)
    source = libmini.open(written(table, compression="zstd"), context=context)
    assert libmini.open(written(source, context=context)).scan().to_arrow().equals(table)
