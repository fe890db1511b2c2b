"""An order that was never given is never reported: datasets refuse it, and files are joined rightly."""

import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import libmini
from libmini.__main__ import main


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "table.lance")


def sizes(categories, key=0):
    """One row, which uses the first of the letters in `categories`."""
    size = pa.DictionaryArray.from_arrays(pa.array([0], pa.int8()), list(categories), ordered=True)
    return pa.table({"key": [key], "size": size})


def order(source):
    column = source.scan().to_arrow().to_pandas()["size"]
    assert column.cat.ordered
    return "".join(column.cat.categories)


def refused():
    return pytest.raises(libmini.InvalidArgumentError, match='"size.*" is an ordered dictionary')


@pytest.mark.parametrize("categories", ["SML", "LS", "L", "SX", "XSL"])
def test_other_categories_are_refused(path, categories):
    dataset = libmini.write_dataset(path, sizes("SL"))
    before, other = set(Path(path).rglob("*")), sizes(categories, 1)
    for change in (
        lambda: dataset.append(other),
        lambda: dataset.upsert(other, "key"),
        lambda: libmini.write_dataset(path, other, "append"),
        lambda: libmini.write_dataset(path, [sizes("SL"), other], "overwrite"),
    ):
        with refused():
            change()
    assert set(Path(path).rglob("*")) == before
    assert order(libmini.write_dataset(path, other, "overwrite")) == categories


def test_categories_may_be_added_at_the_end(path):
    dataset = libmini.write_dataset(path, sizes("SM"))
    for categories in ("SM", "SML", "S", "SM"):
        dataset = dataset.append(sizes(categories))
    dataset = dataset.append(pa.table({"key": [1]}))
    with refused():
        dataset.append(sizes("SMX"))
    assert order(dataset) == order(dataset.compact()) == "SML"
    assert order(dataset.append(sizes("SMLX"))) == "SMLX"


def test_writers_that_do_not_see_each_other_must_agree(path):
    receipts = [libmini.write_fragments(path, sizes(c), task=n) for n, c in enumerate(["SL", "SML"])]
    with refused():
        libmini.commit_receipts(path, receipts)
    stale = libmini.write_dataset(path, sizes("S"))
    stale.append(sizes("SL"))
    with refused():
        stale.append(sizes("SML"))


def test_new_columns_must_agree(path):
    dataset = libmini.write_dataset(path, pa.table({"n": [1, 2]}), max_rows_per_file=1)
    with refused():
        dataset.add_columns([sizes("SL"), sizes("SML")])
    assert order(dataset.add_columns([sizes("SM"), sizes("SML")])) == "SML"


@pytest.mark.parametrize(
    "nest",
    [
        lambda size: pa.ListArray.from_arrays([0, 1], size),
        lambda size: pa.StructArray.from_arrays([pa.array([1]), size], ["n", "of"]),
        lambda size: pa.MapArray.from_arrays([0, 1], ["k"], size),
        lambda size: pa.MapArray.from_arrays([0, 1], size, pa.array([1])),
        lambda size: pa.FixedSizeListArray.from_arrays(size, 1),
    ],
)
def test_categories_are_checked_at_any_depth(path, nest):
    def nested(categories):
        return pa.table({"first": sizes("AB")["size"], "size": nest(sizes(categories)["size"].chunk(0))})

    dataset = libmini.write_dataset(path, nested("SL")).append(nested("SL"))
    with refused():
        dataset.append(nested("SML"))


def test_row_groups_with_some_of_the_categories_become_a_dataset(tmp_path, path):
    with pq.ParquetWriter(tmp_path / "in.parquet", sizes("S").schema) as writer:
        for categories in ("SML", "L", "ML"):
            writer.write_table(sizes(categories))
    assert main(["convert", str(tmp_path / "in.parquet"), path, "--to", "dataset"]) == 0
    dataset = libmini.dataset(path)
    assert order(dataset) == "SML" and dataset.scan().to_arrow()["size"].to_pylist() == ["S", "L", "M"]


@pytest.mark.parametrize(
    ("batches", "expected"),
    [("SL SML", "SML"), ("ML SM", "SML"), ("SM SML S", "SML"), ("SL LS", None), ("SL SM", None)],
)
def test_a_file_gives_pandas_the_order_that_follows_or_none(batches, expected):
    sink = io.BytesIO()
    libmini.write(sink, [sizes(categories) for categories in batches.split()])
    column = libmini.open(sink.getvalue()).scan().to_pandas()["size"]
    assert column.tolist() == [categories[0] for categories in batches.split()]
    assert ("".join(column.cat.categories) if column.cat.ordered else None) == expected


def test_a_file_of_frames_keeps_the_order_of_its_index(tmp_path):
    def frame(categories):
        return pd.DataFrame(
            {"n": [1]}, pd.CategoricalIndex(["L"], list(categories), ordered=True, name="size")
        )

    libmini.write(tmp_path / "file", [frame("SL"), frame("SML")])
    index = libmini.open(tmp_path / "file").scan(["n"]).to_pandas().index
    assert index.ordered and list(index.categories) == ["S", "M", "L"]
