"""`python -m libmini convert` with datasets and with folders of Parquet files."""

import lance
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import libmini
from libmini.__main__ import main


def convert(*arguments):
    return main(["convert", "-q", *map(str, arguments)])


def folder_of(path, files):
    for name, columns in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path / name)
    return path


def test_a_folder_is_one_table(tmp_path):
    folder = folder_of(
        tmp_path / "in",
        {
            "year=2024/zip=007/part-10.parquet": {"n": [2**40], "late": ["x"]},
            "year=2024/zip=007/part-2.parquet": {"n": pa.array([1], pa.int8())},
            "year=__HIVE_DEFAULT_PARTITION__/zip=a%2Fb/0": {"late": pa.nulls(1), "n": [3]},
            "_temporary/0.parquet": {"n": [99]},
        },
    )
    (folder / "_SUCCESS").touch()
    assert convert(folder, tmp_path / "all.lance") == 0
    assert libmini.open(tmp_path / "all.lance").scan().to_arrow().to_pydict() == {
        "n": [1, 2**40, 3],
        "late": [None, "x", None],
        "year": [2024, 2024, None],
        "zip": ["007", "007", "a/b"],
    }
    assert convert(folder, tmp_path / "some.parquet", "--columns", "zip,late") == 0
    assert pq.read_table(tmp_path / "some.parquet").to_pydict() == {
        "zip": ["007", "007", "a/b"],
        "late": [None, "x", None],
    }


@pytest.mark.parametrize(
    ("files", "stray", "words"),
    [
        ({"a": {"n": [1]}, "b": {"n": ["one"]}}, None, "b' does not fit"),
        ({"a": {"n": [2**60 + 1]}, "b": {"n": [0.5]}}, None, "column 'n'"),
        ({"a": {"n": [1]}}, "notes.txt", "notes.txt"),
        ({"a": {"n": [1]}}, "_delta_log", "Delta Lake"),
        ({}, "_SUCCESS", "neither"),
    ],
)
def test_a_folder_that_is_not_one_table(tmp_path, capsys, files, stray, words):
    (tmp_path / "in").mkdir()
    folder = folder_of(tmp_path / "in", files)
    if stray:
        (folder / stray).write_text("not Parquet")
    assert convert(folder, tmp_path / "out.lance") == 1
    assert words in capsys.readouterr().err and not (tmp_path / "out.lance").exists()


def test_writing_a_dataset(tmp_path, capsys):
    folder, target = folder_of(tmp_path / "in", {"a": {"n": [1]}, "b": {"n": [2]}}), tmp_path / "d.lance"
    assert convert(folder, target, "--to", "dataset") == 0
    for options in ([], ["--to", "dataset"], ["--force"]):
        assert convert(folder, target, *options) == 1 and "--mode append" in capsys.readouterr().err
    assert convert(folder / "a", target, "--mode", "append") == 0
    assert lance.dataset(target).to_table()["n"].to_pylist() == [1, 2, 1]
    assert convert(folder / "b", target, "--mode", "overwrite") == 0
    assert (lance.dataset(target).version, lance.dataset(target).count_rows()) == (3, 1)


def test_reading_a_dataset(tmp_path, capsys):
    table = pa.table({"n": [1, 2], "doc": pa.array(['{"a":1}', "[]"], pa.json_())})
    theirs, out = lance.write_dataset(table, tmp_path / "db" / "movies.lance"), tmp_path / "out.parquet"
    theirs.tags.create("whole", 1)
    theirs.delete("n = 1")
    theirs.shallow_clone(str(tmp_path / "clone"), 2)
    theirs.create_branch("early", 1)
    for source, options, expected in [
        (theirs.uri, [], table[1:]),
        (theirs.uri, ["--at", "1"], table),
        (theirs.uri, ["--at", "tag:whole"], table),
        (theirs.uri, ["--branch", "early"], table),
        (theirs.uri, ["--at", "whole", "--columns", "doc"], table.select(["doc"])),
        (tmp_path / "clone", ["--allow", theirs.uri], table[1:]),
    ]:
        assert convert(source, out, *options) == 0
        assert pq.read_table(out).to_pydict() == expected.to_pydict()
    for source, words in [("clone", "--allow"), ("db", "movies"), ("db/movies.lance/data", "part of")]:
        assert convert(tmp_path / source, out) == 1 and words in capsys.readouterr().err
