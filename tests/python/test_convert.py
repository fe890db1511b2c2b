"""`python -m libmini convert`."""

import os
import pty
import subprocess
import sys
from datetime import datetime

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import libmini
from libmini.__main__ import main

READERS = {
    "parquet": pq.read_table,
    "arrow": lambda path: pa.ipc.open_file(path).read_all(),
    "arrows": lambda path: pa.ipc.open_stream(path).read_all(),
    "lance": lambda path: pa.table(libmini.open(path).scan()),
}


def convert(*arguments):
    return main(["convert", *map(str, arguments)])


@pytest.mark.parametrize("form", READERS)
@pytest.mark.parametrize("rows", [0, 70_000])
def test_there_and_back(sample, tmp_path, form, rows, capsys):
    table = sample[:rows]
    libmini.write(tmp_path / "in", table)
    assert convert(tmp_path / "in", tmp_path / f"other.{form}") == 0
    assert f"{rows:,} rows" in capsys.readouterr().err
    assert READERS[form](tmp_path / f"other.{form}").equals(table)
    assert convert("-q", tmp_path / f"other.{form}", tmp_path / "back.lance") == 0
    assert capsys.readouterr().err == ""
    assert READERS["lance"](tmp_path / "back.lance").equals(table)


@pytest.mark.parametrize("form", READERS)
def test_dictionaries_that_differ_between_batches(tmp_path, form):
    def part(words):
        column = pa.array(words * 35_000).dictionary_encode()
        inside = pa.ListArray.from_arrays(range(len(column) + 1), pa.StructArray.from_arrays([column], ["w"]))
        return pa.table({"flat": column, "nested": inside})

    table = pa.concat_tables([part(["a", "b"]), part(["c", "a"])])
    with pa.ipc.new_stream(tmp_path / "in", table.schema) as writer:
        writer.write_table(table)
    assert convert(tmp_path / "in", tmp_path / f"out.{form}") == 0
    assert convert(tmp_path / f"out.{form}", tmp_path / "again.arrow") == 0
    plain = pa.schema({"flat": pa.string(), "nested": pa.list_(pa.struct({"w": pa.string()}))})
    assert READERS["arrow"](tmp_path / "again.arrow").cast(plain).equals(table.cast(plain))


@pytest.mark.parametrize("form", READERS)
def test_a_replaced_file_keeps_its_mode(sample_path, tmp_path, form):
    target = tmp_path / f"private.{form}"
    target.touch(0o600)
    assert convert(sample_path, target) == 0
    assert target.stat().st_mode & 0o777 == 0o600


def test_global_buffers_and_footer_keys_are_carried_over(tmp_path):
    table = pa.table({"x": [1]}, metadata={"early": "1"})
    with pq.ParquetWriter(tmp_path / "f.parquet", table.schema) as writer:
        writer.write(table)
        writer.add_key_value_metadata({"late": "2"})
    assert convert(tmp_path / "f.parquet", tmp_path / "f.lance") == 0
    assert libmini.open(tmp_path / "f.lance").metadata == {"early": "1", "late": "2"}

    with libmini.Writer(tmp_path / "f.lance", table.schema) as writer:
        numbers = [writer.add_buffer(b"one"), writer.add_buffer(b"two")]
    assert convert(tmp_path / "f.lance", tmp_path / "f.lance") == 0
    assert list(map(libmini.open(tmp_path / "f.lance").read_buffer, numbers)) == [b"one", b"two"]


def test_field_ids_are_carried_over(tmp_path):
    schema = pa.schema([pa.field("x", pa.int64(), metadata={"lance:field_id": "7"})])
    libmini.write(tmp_path / "in", pa.table([[1]], schema))
    assert convert(tmp_path / "in", tmp_path / "out.lance") == 0
    assert [field.id for field in libmini.open(tmp_path / "out.lance").fields()] == [7]
    assert READERS["lance"](tmp_path / "out.lance").equals(READERS["lance"](tmp_path / "in"), True)


def test_options(sample, sample_path, tmp_path):
    assert convert(sample_path, tmp_path / "p", "--to=parquet", "--compression=zstd") == 0
    assert pq.read_metadata(tmp_path / "p").row_group(0).column(0).compression == "ZSTD"
    assert convert(tmp_path / "p", tmp_path / "l.lance", "--columns=kind,id", "--version=2.1") == 0
    assert libmini.open(tmp_path / "l.lance").info.version == "2.1"
    assert READERS["lance"](tmp_path / "l.lance").equals(sample.select(["kind", "id"]))


def test_failures_are_one_line_and_leave_the_target(sample_path, damaged_bytes, tmp_path, capsys):
    damaged, target = tmp_path / "damaged", tmp_path / "out.parquet"
    damaged.write_bytes(damaged_bytes)
    target.write_bytes(b"older")
    for arguments, words in [
        ((damaged, target), "checksum"),
        ((tmp_path / "missing", target), "missing"),
        ((__file__, target), "text, such as CSV"),
        ((sample_path, tmp_path / "out.csv"), "--to"),
        ((sample_path, target, "--columns=\x1b[2J"), "no column"),
        ((sample_path, target, "--compression=\x1b[2J"), "\\x1b[2"),
    ]:
        assert convert(*arguments, "--force") == 1
        message = capsys.readouterr().err
        assert words in message and message[:-1].isprintable()
    assert sorted(tmp_path.iterdir()) == [damaged, target] and target.read_bytes() == b"older"


def test_a_terminal_gets_a_progress_bar(sample_path, tmp_path):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "libmini", "convert", sample_path, tmp_path / "out.arrow"]
    subprocess.run(command, stderr=theirs, check=True, timeout=120)
    shown = os.read(ours, 65_536).decode()
    os.close(ours)
    os.close(theirs)
    assert shown.startswith("\r[###") and "% " in shown


@pytest.mark.parametrize("form", ["lance", "arrow"])
def test_another_format_is_replaced_only_by_force(tmp_path, capsys, form):
    first, second = tmp_path / "a.parquet", tmp_path / "b.parquet"
    pq.write_table(pa.table({"x": [1]}), first)
    pq.write_table(pa.table({"x": [2]}), second)
    assert convert(first, second, "--to", form) == 1 and "--force" in capsys.readouterr().err
    assert pq.read_table(second)["x"].to_pylist() == [2]
    assert convert(first, second, "--to", form, "--force") == 0
    assert convert(first, second, "--to", form) == 0
    assert READERS[form](second)["x"].to_pylist() == [1]


def test_paths_as_people_type_them(sample_path, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert convert(sample_path.as_uri(), (tmp_path / "my data.parquet").as_uri(), "--columns=id") == 0
    assert convert("~/my data.parquet", "~/copy.lance") == 0
    assert sorted(os.listdir(tmp_path)) == ["copy.lance", "my data.parquet"]


def converted(tmp_path, table, **options):
    pq.write_table(table, tmp_path / "in.parquet", store_schema=False, **options)
    assert convert(tmp_path / "in.parquet", tmp_path / "out.lance") == 0
    return libmini.open(tmp_path / "out.lance")


def test_int96_times_keep_their_year_and_their_nanoseconds(tmp_path, capsys):
    moments = [datetime(2019, 5, 6, 7, 8, 9, 10), None, datetime(9999, 12, 31), datetime(1, 1, 1)]
    fine = pa.array([1, None, -1, 10**18 + 1], pa.timestamp("ns"))
    options = {"use_deprecated_int96_timestamps": True, "row_group_size": 2}
    for column in (pa.array(moments), pa.array([[{"at": moment}] for moment in moments]), fine):
        table = pa.table({"x": column})
        assert pa.table(converted(tmp_path, table, **options).scan()).equals(table)
    pq.write_table(pa.table({"far": moments, "fine": fine}), tmp_path / "both.parquet", **options)
    assert convert(tmp_path / "both.parquet", tmp_path / "out.lance") == 1
    assert "'far'" in capsys.readouterr().err
    assert convert(tmp_path / "both.parquet", tmp_path / "out.lance", "--columns=far") == 0


@pytest.mark.parametrize("form", ["lance", "arrow"])
def test_parquet_intervals_stay_intervals(tmp_path, form):
    query = """select uuid '00000000-0000-0000-0000-000000000001'::varchar as text, wait, [wait] as list,
        map {'k': wait} as map, {'n': 1, 'wait': wait} as struct
        from (values (interval '14 months 2 days 3 hours 4 milliseconds'), (null)) given(wait)"""
    duckdb.sql(query).write_parquet(str(tmp_path / "in.parquet"))
    assert convert(tmp_path / "in.parquet", tmp_path / f"out.{form}") == 0
    assert READERS[form](tmp_path / f"out.{form}").to_pylist() == pa.table(duckdb.sql(query)).to_pylist()


@pytest.mark.parametrize("encoding", [None, "DELTA_BYTE_ARRAY"])
def test_text_that_expands_comes_in_small_batches(tmp_path, monkeypatch, encoding):
    items = pa.array(["q" * 200_000] * 600)
    table = pa.table({"x": pa.ListArray.from_arrays(np.arange(601, dtype="i4"), items)})
    sizes, write = [], libmini.Writer.write
    monkeypatch.setattr(libmini.Writer, "write", lambda self, b: (sizes.append(b.nbytes), write(self, b)))
    file = converted(tmp_path, table, use_dictionary=not encoding, column_encoding=encoding)
    assert file.num_rows == 600 and pa.table(file.take([599])).to_pylist() == table[599:].to_pylist()
    assert max(sizes) < 40 << 20 and len(sizes) < 10


def test_a_large_dictionary_is_stored_once_in_parquet(tmp_path):
    rng = np.random.default_rng(0)
    names = pa.array([rng.bytes(20).hex() for _ in range(20_000)])
    keys = [pa.array(rng.integers(0, 20_000, 100, "i4"), mask=rng.random(100) < 0.1) for _ in range(30)]
    table = pa.table(
        {"x": pa.chunked_array(pa.DictionaryArray.from_arrays(k, names, ordered=True) for k in keys)}
    )
    with pa.ipc.new_stream(tmp_path / "in", table.schema) as writer:
        writer.write_table(table)
    assert convert(tmp_path / "in", tmp_path / "out.parquet") == 0
    assert (tmp_path / "out.parquet").stat().st_size < 1.5 * names.nbytes
    back = pq.read_table(tmp_path / "out.parquet")
    assert back["x"].to_pylist() == table["x"].to_pylist()
    assert list(back["x"].to_pandas().cat.categories) == names.to_pylist()
