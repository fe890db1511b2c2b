"""How sparse nested columns are cut into pages, and what a row of them costs to read."""

import io

import numpy as np
import pyarrow as pa
import pytest

import libmini
from exchange import VERSIONS, assert_reads, assert_stores, pages_of, written
from tables.builders import Random, lists

both_versions = pytest.mark.parametrize("version", VERSIONS)


def column_of(lengths, item=None):
    return pa.table({"x": lists(lengths, Random("plan").values(item or pa.int32(), int(lengths.sum())))})


def around_a_huge_row(item):
    """Row 1,000 of 2,001 has 300,000 empty inner lists between two that hold values."""
    outer, inner = np.full(2_001, 2), np.full(4_000 + 300_002, 3)
    outer[1_000], inner[2_001:302_001] = 300_002, 0
    return pa.table({"x": lists(outer, column_of(inner, item)["x"].chunk(0))})


def outline(path):
    return [(page.layout, page.first_row, page.rows) for page in pages_of(path)]


@both_versions
@pytest.mark.parametrize("spacing", ["even", "random"])
def test_a_million_sparse_rows_are_one_page(lance, tmp_path, version, spacing):
    n = 1_000_000
    filled = np.arange(n) % 700 == 0 if spacing == "even" else Random("sparse").mask(n, 1 / 700)
    assert_stores(lance, tmp_path / "f", column_of(filled * 2), version=version)
    assert outline(tmp_path / "f") == [("mini-block", 0, n)]


@both_versions
def test_a_long_gap_is_an_all_null_page(lance, tmp_path, version):
    lengths = np.repeat([5, 0, 5], [50_000, 800_000, 50_000])
    assert_stores(lance, tmp_path / "f", column_of(lengths), version=version)
    layouts = [page.layout for page in pages_of(tmp_path / "f")]
    assert len(layouts) <= 4
    assert set(layouts) == {"mini-block", "all-null"}


@both_versions
@pytest.mark.parametrize("item", [pa.int32(), pa.string(), pa.list_(pa.float32(), 4)], ids=str)
def test_a_huge_row_is_a_full_zip_page_of_its_own(lance, tmp_path, version, item):
    assert_stores(lance, tmp_path / "f", around_a_huge_row(item), version=version)
    expected = [("mini-block", 0, 1_000), ("full-zip", 1_000, 1), ("mini-block", 1_001, 1_000)]
    assert outline(tmp_path / "f") == expected


@both_versions
@pytest.mark.parametrize("width", [6_000, 8_192, 9_000])
def test_wide_values_that_repeat_around_a_long_gap(lance, tmp_path, version, width):
    """They fit no chunk of format 2.1, but their indices would; the gap's levels do not."""
    rng, inner = np.random.default_rng(0), np.repeat([1, 0, 1], [32, 60_000, 32])
    outer = np.diff(np.unique([0, *rng.integers(0, len(inner), 30_000), len(inner)]))
    outer = np.insert(outer, rng.integers(100, len(outer) - 100, 3_000), 0)
    values = pa.array([bytes([i % 2]) * width for i in range(64)], pa.binary(width))
    nested = lists(outer, lists(inner, values, (inner == 0) & (rng.random(len(inner)) < 0.5)))
    assert_stores(lance, tmp_path / "f", pa.table({"x": nested}), version=version)


def test_an_all_null_page_may_hold_many_levels(lance, tmp_path):
    table = pa.table({"x": lists(np.full(1_000, 512), pa.nulls(512_000, pa.int8()))})
    assert lance.write(tmp_path / "f", table, "2.2") is None
    assert outline(tmp_path / "f") == [("all-null", 0, 1_000)]
    with libmini.open(tmp_path / "f", max_decoded_bytes=2 << 20) as file:
        assert pa.table(file.scan()).equals(table)


def test_a_huge_row_of_booleans_is_widened_in_2_2(lance, tmp_path):
    assert_stores(lance, tmp_path / "f", around_a_huge_row(pa.bool_()))
    assert [page.values for page in pages_of(tmp_path / "f")] == ["flat(1)", "flat(8)", "flat(1)"]


@pytest.mark.parametrize(
    ("item", "version", "remedy"),
    [
        (pa.bool_(), "2.1", 'version "2.2" can hold the row'),
        (pa.dictionary(pa.int8(), pa.string()), "2.1", "cast the dictionary"),
        (pa.dictionary(pa.int8(), pa.string()), "2.2", "cast the dictionary"),
        (pa.list_(pa.bool_(), 3), "2.2", "fewer null or empty lists"),
    ],
)
def test_a_row_that_no_layout_holds_is_named(tmp_path, item, version, remedy):
    words = r'column "x.item.item": row 1000 has 300006 levels .* budget is \d+ levels.*' + remedy
    with pytest.raises(libmini.UnsupportedError, match=words):
        libmini.write(tmp_path / "f", around_a_huge_row(item), version=version, buffer_bytes=1)
    assert list(tmp_path.iterdir()) == []


@both_versions
def test_a_huge_row_without_values_is_stored_whatever_its_type(lance, tmp_path, version):
    inner = column_of(np.zeros(300_000, int), pa.dictionary(pa.int8(), pa.string()))["x"].chunk(0)
    assert_stores(lance, tmp_path / "f", pa.table({"x": lists(np.array([300_000]), inner)}), version=version)


class Counting(io.BytesIO):
    def __init__(self, data):
        super().__init__(data)
        self.sizes = []

    def read(self, size=-1):
        data = super().read(size)
        self.sizes.append(len(data))
        return data

    def readinto(self, buffer):
        self.sizes.append(super().readinto(buffer))
        return self.sizes[-1]


@both_versions
@pytest.mark.parametrize("category", ["string", "dictionary"])
def test_one_row_costs_a_read_for_each_column(sample, version, category):
    table = sample.select(["id", "score", "kind", "tags"])
    if category == "dictionary":
        table = table.set_column(2, "kind", table["kind"].dictionary_encode())
    data = written(table, version=version)
    for row in (0, 77_777, 123_456, len(table) - 1):
        source = Counting(data)
        with libmini.open(source) as file:
            opening = len(source.sizes)
            assert pa.table(file.take([row])).to_pylist() == table.slice(row, 1).to_pylist()
        assert 1 <= opening <= 2
        assert len(source.sizes) - opening <= 4
        assert sum(source.sizes) < 400_000


# The path from a ColumnMetadata to a page's layout: pages, encoding, direct, its Any, value, any layout.
PATH_TO_LAYOUT = [{2}, {4}, {2}, {1}, {2}, {1, 2, 3, 4}]


def varint(data, at):
    value, shift = 0, 0
    while True:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
        if data[at - 1] < 128:
            return value, at


def hide_our_fields(data, start, stop, path):
    """Gives each field from 1000 up a number that nobody knows, as if a rewrite had dropped it."""
    while start < stop:
        tag, start = varint(data, start)
        if tag >> 3 >= 1000:
            data[start - 1] += 32
        size, body = varint(data, start) if tag & 7 in (0, 2) else ({1: 8, 5: 4}[tag & 7], start)
        start = body if tag & 7 == 0 else body + size
        if path and tag >> 3 in path[0]:
            hide_our_fields(data, body, start, path[1:])


@both_versions
def test_our_files_read_the_same_without_our_fields(sample, version):
    gap = column_of(np.repeat([2, 0, 2], [10_000, 180_000, 10_000]))
    table = sample.append_column("gap", gap["x"])
    data = bytearray(written(table, version=version, checksums=False))
    assert pages_of(bytes(data))[0].inline_chunk_meta
    table_at, columns = np.frombuffer(data[-32:-24], "<u8")[0], np.frombuffer(data[-12:-8], "<u4")[0]
    for position, size in np.frombuffer(data, "<u8", 2 * columns, table_at).reshape(-1, 2).tolist():
        hide_our_fields(data, position, position + size, PATH_TO_LAYOUT)
    assert not any(page.inline_chunk_meta for i in range(columns) for page in pages_of(bytes(data), i))
    assert_reads(bytes(data), table)
