"""Each `lance-encoding:` key, as a field's metadata and as a writer option, in both directions."""

import re

import numpy as np
import pyarrow as pa
import pytest

import libmini
from exchange import (
    VERSIONS,
    assert_reads,
    assert_reads_lance,
    assert_stores,
    pages_of,
    without_keys,
    written,
)
from tables.builders import Random, encoded, flagged, lists

ROWS = 20_000
COLUMNS = {
    "small": lambda r: pa.array(r.ints(ROWS, 0, 4_000), pa.int32()),
    "runs": lambda r: pa.array(np.repeat(r.ints(ROWS // 20, 0, 2**60), 20)),
    "walk": lambda r: pa.array(np.cumsum(r.ints(ROWS, -50, 50)) / 7 + r.ints(ROWS, 0, 9) / 1e3),
    "text": lambda r: r.text(r.ints(ROWS, 5, 12)),
    "long_text": lambda r: r.text(r.ints(300, 200, 400)),
    "labels": lambda r: r.text(r.ints(1_000, 5, 9)).take(r.ints(ROWS, 0, 999)),
}
# A column, hints, and a pattern for the first page's "layout values dictionary".
CASES = [
    ("small", {}, r"mini-block inline_bitpack\(32\) "),
    ("small", {"compression": "none"}, r"mini-block flat\(32\) "),
    ("small", {"structural-encoding": "fullzip"}, r"full-zip flat\(32\) "),
    ("runs", {"dict-divisor": "1000"}, r"mini-block rle\(64\) "),
    ("runs", {"rle-threshold": "0.01", "dict-divisor": "1000"}, r"mini-block (flat|inline_bitpack)\(64\) "),
    ("walk", {"compression": "zstd", "bss": "on"}, r"mini-block zstd\(split\(64\)\) "),
    ("walk", {"compression": "lz4", "bss": "on"}, r"mini-block lz4\(split\(64\)\) "),
    ("walk", {"compression": "zstd", "bss": "off"}, r"mini-block zstd\(flat\(64\)\) "),
    ("text", {}, r"mini-block fsst.* "),
    ("text", {"compression": "none"}, r"mini-block variable\(32\) "),
    ("text", {"compression": "lz4"}, r"mini-block lz4\(variable\(32\)\) "),
    ("text", {"compression": "zstd", "compression-level": "7"}, r"mini-block zstd\(variable\(32\)\) "),
    ("long_text", {}, r"full-zip fsst.* "),
    ("long_text", {"compression": "none"}, r"full-zip variable\(32\) "),
    ("long_text", {"compression": "zstd"}, r"full-zip zstd.* "),
    ("long_text", {"compression": "lz4"}, r"full-zip lz4.* "),
    ("long_text", {"structural-encoding": "miniblock"}, r"mini-block .*"),
    ("labels", {}, r"mini-block inline_bitpack\(16\) .+"),
    ("labels", {"compression": "fsst"}, r"mini-block fsst.* "),
    ("labels", {"dict-divisor": "100"}, r"mini-block fsst.* "),
    ("labels", {"dict-size-ratio": "0.01"}, r"mini-block fsst.* "),
    ("labels", {"dict-values-compression": "none"}, r".* variable\(32\)"),
    ("labels", {"dict-values-compression": "lz4"}, r".* lz4\(variable\(32\)\)"),
    ("labels", {"dict-values-compression": "zstd"}, r".* zstd\(variable\(32\)\)"),
]


def table_of(name):
    return pa.table({"x": COLUMNS[name](Random(name))})


def first_page(source):
    page = pages_of(source)[0]
    return f"{page.layout} {page.values} {page.dictionary}"


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("name", "hints", "pattern"), CASES, ids=[f"{n}-{'-'.join(h.values())}" for n, h, _ in CASES]
)
def test_a_hint_is_followed(lance, tmp_path, name, hints, pattern, version):
    plain = table_of(name)
    tagged = encoded(plain, **hints)
    assert_stores(lance, tmp_path / "ours", tagged, version=version)
    assert re.fullmatch(pattern, first_page(tmp_path / "ours"))
    assert pages_of(written(plain, version=version, hints=hints)) == pages_of(tmp_path / "ours")
    assert_reads_lance(lance, tmp_path / "theirs", tagged, version)


@pytest.mark.parametrize("compression", ["none", "lz4", "zstd", "fsst"])
def test_the_compression_option_is_that_hint(compression):
    table = table_of("text")
    assert written(table, compression=compression) == written(table, hints={"compression": compression})


def test_a_fields_hint_overrides_the_option():
    table = encoded(table_of("text"), compression="lz4")
    assert "lz4" in first_page(written(table, compression="zstd"))


@pytest.mark.parametrize(("name", "key"), [("text", "compression"), ("labels", "dict-values-compression")])
def test_a_higher_level_gives_a_smaller_file(name, key):
    quick, small = (written(table_of(name), hints={key: "zstd", f"{key}-level": level}) for level in (1, 15))
    assert len(small) < len(quick)


@pytest.mark.parametrize("version", VERSIONS)
def test_chunk_size(lance, tmp_path, version):
    chunks = []
    for size in ("512", "4096", "131072"):
        table = encoded(table_of("text"), minichunk_size=size)
        assert_stores(lance, tmp_path / "ours", table, version=version)
        assert_reads_lance(lance, tmp_path / "theirs", table, version)
        chunks.append(pages_of(tmp_path / "ours")[0].chunks)
    assert chunks[0] > 2 * chunks[1] > 4 * chunks[2]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    "options",
    [{"checksums": False}, {"statistics": False}, {"page_bytes": 5_000}, {"buffer_bytes": 1}],
    ids=str,
)
def test_lance_reads_files_of_each_option(lance, sample, tmp_path, version, options):
    table = pa.Table.from_batches(sample.slice(0, 9_000).to_batches(2_000))
    assert_stores(lance, tmp_path / "f", table, version=version, **options)
    assert (tmp_path / "f").read_bytes() != written(table, version=version)


@pytest.mark.parametrize("key", ["structural-encoding", "compression"])
def test_a_bad_value_names_the_field(key):
    with pytest.raises(
        libmini.InvalidArgumentError, match=f'field "x": lance-encoding:{key} must be .*"odd"'
    ):
        written(encoded(table_of("small"), **{key: "odd"}))


@pytest.mark.parametrize(
    ("version", "child", "codec"),
    [
        ("2.1", pa.int16(), "packed(64, 16)"),
        ("2.2", pa.int16(), "packed(64, 16)"),
        ("2.2", pa.string(), "variable_packed("),
    ],
)
def test_a_packed_struct_is_one_column(lance, tmp_path, version, child, codec):
    table = flagged(
        pa.table({"x": Random("").values(pa.struct([("a", pa.int64()), ("b", child)]), 900)}), "packed"
    )
    assert_stores(lance, tmp_path / "ours", table, version=version)
    assert_reads_lance(lance, tmp_path / "theirs", table, version)
    for name in ("ours", "theirs"):
        with libmini.open(tmp_path / name) as file:
            assert file.info.columns == 1 and file.pages(0)[0].values.startswith(codec)
            assert pa.table(file.scan(["x.b"]))["x"].flatten() == table["x"].flatten()[1:]


def test_a_null_child_cannot_join_rows_that_were_packed():
    rows = pa.chunked_array([[{"a": 1}], [{"a": None}]])
    with pytest.raises(libmini.Error, match=r"x\.a.*packed"):
        written(flagged(pa.table({"x": rows}), "packed"), buffer_bytes=1)


@pytest.mark.parametrize("version", VERSIONS)
def test_hints_yield_where_they_cannot_be_followed(lance, tmp_path, version):
    r = Random("yield")
    blob = pa.field("item", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
    columns = {
        "dictionary": r.values(pa.dictionary(pa.int8(), pa.string()), 500),
        "blobs_in_lists": lists(np.full(500, 2), r.values(blob.type, 1_000), None, pa.list_(blob)),
    }
    table = pa.table(columns)
    libmini.write(tmp_path / "f", table, version=version, hints={"structural-encoding": "fullzip"})
    assert [pages_of(tmp_path / "f", i)[0].layout for i in (0, 1)] == ["mini-block", "full-zip"]
    assert_reads(tmp_path / "f", table)
    assert lance.check(tmp_path / "f", without_keys(table, "lance-encoding:blob")) is None


@pytest.mark.parametrize(
    ("dtype", "key", "value"),
    [
        (pa.struct([("a", pa.int8())]), "compression", "odd"),
        (pa.int8(), "dict-values-compression", "odd"),
        (pa.int8(), "bss", "odd"),
        (pa.list_(pa.int8()), "packed", "true"),
        (pa.struct([("a", pa.int8())]), "packed", "false"),
    ],
    ids=str,
)
def test_what_lance_passes_over_is_passed_over(lance, tmp_path, dtype, key, value):
    field = pa.field("x", dtype, metadata={f"lance-encoding:{key}": value})
    table = pa.table([Random(key).values(dtype, 50)], schema=pa.schema([field]))
    assert_stores(lance, tmp_path / "ours", table)
    assert_reads_lance(lance, tmp_path / "theirs", table, "2.2")


@pytest.mark.parametrize(
    "child", [pa.struct([("a", pa.int8()), ("b", pa.string())]), pa.list_(pa.bool_(), 8)], ids=str
)
def test_children_that_only_lance_packs(lance, tmp_path, child):
    dtype = pa.struct([("child", child), ("id", pa.int32())])
    table = flagged(pa.table({"x": Random("").values(dtype, 90)}), "packed")
    assert_reads_lance(lance, tmp_path / "theirs", table, "2.2")
    libmini.write(tmp_path / "ours", table)
    assert_reads(tmp_path / "ours", table)
    assert lance.check(tmp_path / "ours", without_keys(table, "lance-encoding:packed")) is None
