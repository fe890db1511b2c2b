"""`python -m libmini convert`."""

import os
import pty
import subprocess
import sys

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
        ((__file__, target), "Lance"),
        ((sample_path, tmp_path / "out.csv"), "--to"),
        ((sample_path, target, "--columns=\x1b[2J"), "no column"),
        ((sample_path, target, "--compression=\x1b[2J"), "\\x1b[2"),
    ]:
        assert convert(*arguments) == 1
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
