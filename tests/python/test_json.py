"""JSONB, against Lance's datasets. tests/c/test_json.c has the limits and the refusals."""

import json
import math
import os
import random
import shutil
import struct
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lance import dataset as lance_dataset
from lance import write_dataset as lance_write

import libmini
from command_support import rows


def random_double(dice):
    kinds = [
        struct.unpack("d", dice.randbytes(8))[0],
        math.ldexp(1, dice.randrange(-1074, 1024)),
        round(dice.uniform(-1000, 1000), dice.randrange(8)),
        float(f"{dice.randrange(100)}e{dice.randrange(-30, 30)}"),
    ]
    return dice.choice([number for number in kinds if math.isfinite(number)])


def random_text(dice):
    return "".join(dice.choices('ab/"\\\n\t\0\x1f\x7fé€\uffff🙂', k=dice.randrange(4)))


def random_value(dice, depth):
    kind = dice.randrange(6 if depth else 4)
    if kind == 4:
        return [random_value(dice, depth - 1) for _ in range(dice.randrange(5))]
    if kind == 5:
        return {random_text(dice): random_value(dice, depth - 1) for _ in range(dice.randrange(7))}
    whole = dice.choice([2 ** dice.randrange(65) - 1, 2 ** dice.randrange(64), -(2 ** dice.randrange(64))])
    return [dice.choice([None, True, False]), whole, random_double(dice), random_text(dice)][kind]


@pytest.fixture(scope="module")
def table():
    dice = random.Random(0)
    texts = [
        json.dumps(random_value(dice, 3), ensure_ascii=row % 2, indent=row % 3 or None) if row % 50 else None
        for row in range(3000)
    ]
    column = pa.array(texts, pa.json_())
    return pa.table({"j": column, "s": pa.StructArray.from_arrays([column], ["inner"])})


@pytest.fixture(scope="module")
def theirs(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("json") / "theirs"
    lance_write(table, str(path))
    return path


def data_file(path):
    (found,) = (path / "data").iterdir()
    return found


def read(path, **options):
    with libmini.open(data_file(path)) as file:
        return pa.table(file.scan(**options))


@pytest.mark.parametrize(
    "options", [{}, {"views": True}, {"dictionaries": True, "batch_bytes": 5000}], ids=str
)
def test_text_is_lances(theirs, options):
    found = read(theirs, json_text=True, **options)
    assert found["j"].type == found["s"].type[0].type == pa.json_()
    assert found.to_pylist() == lance_dataset(str(theirs)).to_table().to_pylist()


def test_a_file_gives_jsonb_unless_it_is_asked_for_text(theirs):
    field = read(theirs).schema.field("j")
    assert field.type == pa.large_binary() and field.metadata[b"ARROW:extension:name"] == b"lance.json"


def test_the_commands_give_text(theirs, tmp_path):
    expected = lance_dataset(str(theirs)).to_table().to_pylist()
    assert rows("cat", data_file(theirs)) == expected
    for name in ("out.parquet", "out.lance"):
        convert = [sys.executable, "-m", "libmini", "convert", data_file(theirs), tmp_path / name]
        subprocess.run(convert, check=True)
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == expected
    with libmini.open(tmp_path / "out.lance") as file:
        assert pa.table(file.scan()).equals(read(theirs))


def test_bytes_that_are_not_jsonb_name_their_column(tmp_path):
    field = pa.field("j", pa.large_binary(), metadata={"ARROW:extension:name": "lance.json"})
    libmini.write(tmp_path / "f", pa.table([[b"\x80\0\0\1"]], schema=pa.schema([field])))
    with (
        libmini.open(tmp_path / "f") as file,
        pytest.raises(libmini.CorruptError, match='"j".*neither JSONB'),
    ):
        list(file.scan(json_text=True))


def test_jsonb_is_lances(table, theirs, tmp_path):
    ours = libmini.write_dataset(tmp_path / "ours", table)
    assert read(tmp_path / "ours").to_pylist() == read(theirs).to_pylist()
    expected = lance_dataset(str(theirs)).to_table()
    assert lance_dataset(str(tmp_path / "ours")).to_table().equals(expected)
    assert pa.table(ours.scan()).equals(expected)


def test_a_number_that_would_change_is_refused_by_column_and_row(tmp_path):
    table = pa.table({"j": pa.array(["1", None, f"[{2**64}]"], pa.json_())})
    with pytest.raises(libmini.InvalidArgumentError, match=f'row 2: field "j".*{2**64}'):
        libmini.write_dataset(tmp_path / "ours", table)


IN_GERMAN = """
import locale, sys, libmini, pyarrow as pa
locale.setlocale(locale.LC_ALL, "de_DE")
assert locale.localeconv()["decimal_point"] == ","
table = pa.table({"j": pa.array(["[0.30000000000000004,1.5e+300]"], pa.json_())})
assert pa.table(libmini.write_dataset(sys.argv[1], table).scan()).equals(table)
floats = libmini.write_dataset(sys.argv[1] + "-floats", pa.table({"x": [0.5, 1.0, 1.5]}))
assert floats.count("x = CAST(1.5 AS float) OR x = 0.50000000000000000001") == 2
"""


def test_numbers_do_not_follow_the_locale(tmp_path):
    make = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"]
    if not shutil.which("localedef") or subprocess.run(make, check=False).returncode:
        pytest.skip("localedef cannot make a German locale: install the package `locales`")
    environment = {**os.environ, "LOCPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", IN_GERMAN, tmp_path / "ours"], env=environment, check=True)
