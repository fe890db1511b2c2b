"""Format 2.0, as the installed pylance writes it."""

import io
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from lance.file import LanceFileWriter

import libmini

ROWS = 6_000


def nulls(rng, count, share=0.1):
    return rng.random(count) < share


def integers(rng, count=ROWS, kind=np.int32, share=0.1):
    return pa.array(rng.integers(0, 100, count).astype(kind), mask=nulls(rng, count, share))


def words(rng, count=ROWS, distinct=10**6, kind=None):
    picked = [f"wörd-{n}" * (n % 7) for n in rng.integers(0, distinct, count)]
    return pa.array(picked, kind or pa.string(), mask=nulls(rng, count))


def lists(rng, make_items, count=ROWS, kind=pa.ListArray):
    """The null lists hide items."""
    offsets = np.concatenate([[0], np.cumsum(rng.integers(0, 4, count))])
    return kind.from_arrays(offsets, make_items(rng, int(offsets[-1])), mask=pa.array(nulls(rng, count)))


def records(rng, count=ROWS):
    return pa.StructArray.from_arrays([words(rng, count, 20), lists(rng, integers, count)], ["name", "parts"])


def vectors(rng, share=0.1):
    return pa.FixedSizeListArray.from_arrays(
        integers(rng, 3 * ROWS, np.float32, share), 3, mask=pa.array(nulls(rng, ROWS, share))
    )


def packable(rng):
    children = [integers(rng, ROWS, kind, 0) for kind in (np.int8, np.int16, np.float32, np.int64)]
    return pa.StructArray.from_arrays([*children, vectors(rng, 0)], list("abcde"))


def changing_dictionaries(rng):
    return pa.chunked_array(
        [words(rng, 500, 5 + 9 * part).dictionary_encode() for part in range(ROWS // 500)]
    )


def blobs(rng):
    return pa.array(
        [rng.bytes(n) for n in rng.integers(0, 300, ROWS)], pa.large_binary(), mask=nulls(rng, ROWS)
    )


# For each: how to make the column, its lance-encoding keys, and a word that names its pages' codec.
CASES = {
    "null": (lambda rng: pa.nulls(ROWS), {}, "all-null"),
    "all_null": (lambda rng: pa.nulls(ROWS, pa.int64()), {}, "all-null"),
    "bool": (lambda rng: pa.array(nulls(rng, ROWS, 0.5), mask=nulls(rng, ROWS)), {}, "nullable(flat(1))"),
    "dense": (lambda rng: integers(rng, share=0), {}, "flat(32)"),
    "decimal": (lambda rng: pa.array([Decimal(n) / 4 for n in range(ROWS)]), {}, "flat(128)"),
    "strings": (words, {}, "binary"),
    "large_strings": (lambda rng: words(rng, kind=pa.large_string()), {}, "binary"),
    "few_strings": (lambda rng: words(rng, distinct=30), {}, "dictionary"),
    "zstd": (words, {"compression": "zstd"}, "zstd"),
    "lz4": (words, {"compression": "lz4"}, "lz4"),
    "fsst": (words, {"compression": "fsst"}, "fsst"),
    "dictionary": (changing_dictionaries, {}, "dictionary"),
    "large_dictionary": (lambda rng: words(rng).dictionary_encode(), {}, "dictionary"),
    "number_dictionary": (lambda rng: integers(rng).dictionary_encode(), {}, "dictionary"),
    "vectors": (vectors, {}, "fixed-list(3"),
    "lists": (lambda rng: lists(rng, words, kind=pa.LargeListArray), {}, "list"),
    "nested": (lambda rng: lists(rng, records), {}, "list"),
    "struct": (records, {}, "struct"),
    "packed": (packable, {"packed": "true"}, "packed(5)"),
    "blobs": (blobs, {"blob": "true"}, "packed(2)"),
}


def write(path, table, small_pages=False, page_bytes=4096):
    """Lance makes no dictionary for a page of under 100 rows, which 4096 bytes of strings soon are."""
    options = {"data_cache_bytes": 1, "max_page_bytes": page_bytes} if small_pages else {}
    with LanceFileWriter(str(path), table.schema, version="2.0", **options) as writer:
        for batch in table.to_batches(max_chunksize=500 if small_pages else None):
            writer.write_batch(batch)


def make_table(name):
    make, keys, _ = CASES[name]
    column = make(np.random.default_rng(len(name)))
    field = pa.field("x", column.type, metadata={f"lance-encoding:{key}": keys[key] for key in keys} or None)
    return pa.table([column, np.arange(ROWS)], schema=pa.schema([field, ("id", pa.int64())]))


def rows_of(batches):
    table = pa.table(batches)
    table.validate(full=True)
    return table.to_pylist()


@pytest.mark.parametrize("small_pages", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_scans_and_takes(tmp_path, name, small_pages):
    table, path = make_table(name), tmp_path / "old.lance"
    write(path, table, small_pages)
    expected = table.to_pylist()
    picked = np.random.default_rng(1).integers(0, ROWS, 200)
    for source in (path, io.BytesIO(path.read_bytes())):
        with libmini.open(source) as file:
            assert pa.schema(file.schema).types == table.schema.types
            assert any(CASES[name][2] in page.values for page in file.pages(0))
            assert rows_of(file.scan()) == expected
            ranges = [(3, 1_001), (1_001, 1_010), (5_990, ROWS)]
            assert rows_of(file.scan(ranges=ranges, batch_rows=333)) == expected[3:1_010] + expected[5_990:]
            assert rows_of(file.take(picked)) == [expected[row] for row in picked]
            assert rows_of(file.take([ROWS - 1])) == expected[-1:]
            file.verify()


@pytest.mark.parametrize("name", CASES)
def test_files_without_rows(tmp_path, name):
    table = make_table(name).slice(0, 0)
    write(tmp_path / "old.lance", table)
    with libmini.open(tmp_path / "old.lance") as file:
        assert pa.table(file.scan()).schema.types == table.schema.types
        assert file.num_rows == 0


def test_projections(tmp_path):
    nested, packed = make_table("nested"), make_table("packed")
    table = nested.append_column(packed.field("x").with_name("p"), packed["x"])
    write(tmp_path / "old.lance", table, small_pages=True)
    with libmini.open(tmp_path / "old.lance") as file:
        assert file.counters.columns_parsed <= 2  # the headers of the two structs
        assert rows_of(file.scan(["p.c", "x.name"])) == [
            {"p": {"c": row["p"]["c"]}, "x": row["x"] and [{"name": item["name"]} for item in row["x"]]}
            for row in table.to_pylist()
        ]


def test_strings_as_dictionaries_across_both_kinds_of_page(tmp_path):
    rng = np.random.default_rng(0)
    table = pa.table({"x": pa.chunked_array([words(rng, 2_000, 9), words(rng, 200), words(rng, 2_000, 40)])})
    write(tmp_path / "old.lance", table, small_pages=True, page_bytes=1 << 20)
    with libmini.open(tmp_path / "old.lance") as file:
        assert {bool(page.dictionary_items) for page in file.pages(0)} == {False, True}
        found = pa.table(file.scan(dictionaries=True))
        assert found.schema.types == [pa.dictionary(pa.int32(), pa.string())]
        assert found.to_pylist() == table.to_pylist()


def test_batches_share_a_dictionary_that_is_larger_than_they_are(tmp_path):
    entries = pa.array([f"{n:0100}" for n in range(1_000)])
    keys = pa.array(np.random.default_rng(0).integers(0, 1_000, 60_000), pa.int32())
    table = pa.table({"x": pa.chunked_array([pa.DictionaryArray.from_arrays(keys, entries)] * 3)})
    write(tmp_path / "old.lance", table, small_pages=True, page_bytes=1 << 20)
    with libmini.open(tmp_path / "old.lance") as file:
        assert len(file.pages(0)) > 1
        found = pa.table(file.scan(batch_bytes=65_536))
    assert found.equals(table) and found["x"].num_chunks < 30
    assert all(chunk.dictionary.equals(entries) for chunk in found["x"].chunks)


def test_a_batch_ends_before_merged_keys_overflow(tmp_path):
    keys = pa.array(range(100), pa.int8())
    parts = [pa.DictionaryArray.from_arrays(keys, [f"{part}-{n}" for n in range(100)]) for part in range(4)]
    table = pa.table({"x": pa.chunked_array(parts)})
    write(tmp_path / "old.lance", table, small_pages=True)
    with libmini.open(tmp_path / "old.lance") as file:
        assert rows_of(file.scan()) == table.to_pylist()
        assert rows_of(file.take(range(399, -1, -1))) == table.to_pylist()[::-1]


def test_blob_descriptors_point_at_the_bytes(tmp_path):
    table, path = make_table("blobs"), tmp_path / "old.lance"
    write(path, table)
    data = path.read_bytes()
    with libmini.open(path) as file:
        found = pa.table(file.scan(["x"], blobs="descriptors"))["x"].to_pylist()
    assert [blob and data[blob["position"] : blob["position"] + blob["size"]] for blob in found] == table[
        "x"
    ].to_pylist()


@pytest.mark.parametrize(
    ("name", "round_trips"),
    [
        ("dense", 1),
        ("vectors", 1),
        ("few_strings", 1),
        ("zstd", 1),
        ("strings", 2),
        ("blobs", 2),
        ("nested", 4),
    ],
)
def test_a_take_costs_a_round_trip_for_each_level(tmp_path, name, round_trips):
    page_bytes = 1 << 20 if name == "few_strings" else 4096
    write(tmp_path / "old.lance", make_table(name), small_pages=True, page_bytes=page_bytes)
    with libmini.open(io.BytesIO((tmp_path / "old.lance").read_bytes()), coalesce_gap=1) as file:
        opened = file.counters.round_trips
        file.take(range(7, ROWS, 450))
        assert file.counters.round_trips - opened <= round_trips
