"""The index and the dtypes of pandas frames, in a dataset whose rows and columns change."""

import lance
import pandas as pd
import pyarrow as pa
import pytest

import libmini


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "table.lance")


def by_id(ids, name):
    """`ids` is a range, as `set_index` makes of evenly spaced integers."""
    return pd.DataFrame({"name": name}, index=pd.Index(ids, name="id"))


def names_by_id(result):
    return list(result.to_pandas()["name"].items())


@pytest.mark.parametrize("mode", ["create", "append", "overwrite"])
@pytest.mark.parametrize("wrap", [lambda frame: frame, lambda frame: iter([frame[:1], frame[1:]])])
def test_a_named_range_becomes_a_column(path, mode, wrap):
    dataset = libmini.write_dataset(path, wrap(by_id(range(10, 13), "a")), mode).delete("id = 11")
    dataset.append(wrap(by_id(range(20, 22), "b"))).upsert(wrap(by_id(range(10, 40, 20), "c")), "id")
    dataset = libmini.write_dataset(path, wrap(by_id(range(40, 42), "d")), "append")
    assert names_by_id(dataset.scan()) == list(zip([12, 20, 21, 10, 30, 40, 41], "abbccdd"))
    assert lance.dataset(path).to_table()["id"].to_pylist() == [12, 20, 21, 10, 30, 40, 41]


def test_a_range_in_the_metadata_labels_only_rows_that_have_not_moved(path):
    frame = by_id(range(10, 13), list("abc"))
    dataset = libmini.write_dataset(path, pa.table(frame), max_rows_per_file=2)
    assert names_by_id(dataset.scan()) == [(10, "a"), (11, "b"), (12, "c")]
    moved = dataset.upsert(pa.table({"name": ["a"]}), "name")
    for result in (dataset.take([1, 2, 0]), moved.scan()):
        assert names_by_id(result) == [(0, "b"), (1, "c"), (2, "a")]
        assert result.to_pandas().index.name is None


def test_labels_are_kept_only_where_there_is_a_column_for_them(path, tmp_path):
    frame = pd.DataFrame({"key": range(5), "name": list("abcde")})
    filtered = frame.iloc[[1, 2, 4]]
    labelled = libmini.write_dataset(path, filtered).upsert(frame[:2], "key")
    assert names_by_id(labelled.scan()) == [(2, "c"), (4, "e"), (0, "a"), (1, "b")]
    plain = libmini.write_dataset(tmp_path / "plain", frame[:1])
    plain = plain.append([filtered, frame[3:4].set_index("key", drop=False)])
    assert names_by_id(plain.scan()) == list(enumerate("abced"))


def test_new_columns_from_a_sorted_frame_are_not_misplaced(path):
    dataset = libmini.write_dataset(path, pd.DataFrame({"score": [5, 9, 7]}))
    ranked = dataset.scan().to_pandas().sort_values("score").assign(rank=range(3))[["rank"]]
    with pytest.raises(libmini.InvalidArgumentError, match="sort_index"):
        dataset.add_columns(ranked)
    assert dataset.add_columns(ranked.sort_index()).scan().to_pandas()["rank"].tolist() == [0, 2, 1]


def test_a_column_that_takes_another_s_name_keeps_its_own_type(path):
    numbers = pd.array([1, None], "Int64")
    dataset = libmini.write_dataset(path, pd.DataFrame({"a": numbers, "b": ["x", "y"], "c": numbers}))
    frame = dataset.drop_columns("a").rename_columns({"b": "a"}).scan().to_pandas()
    assert frame["a"].tolist() == ["x", "y"] and frame["c"].dtype == "Int64"


def test_a_column_joins_others_that_are_named_by_numbers(path):
    dataset = libmini.write_dataset(path, pd.DataFrame([[1, 2]])).add_columns(pa.table({"sum": [3]}))
    assert dataset.scan().to_pandas().to_dict("records") == [{"0": 1, "1": 2, "sum": 3}]


def test_an_unnamed_index_of_dates_is_never_dropped(path):
    dataset = libmini.write_dataset(path, pd.DataFrame({"n": [1]}))
    with pytest.raises(libmini.InvalidArgumentError, match="__index_level_0__"):
        dataset.append(pd.DataFrame({"n": [2]}, index=pd.to_datetime(["2024-01-01"])))


def test_a_series_or_a_field_is_one_column(path):
    import polars as pl

    dataset = libmini.write_dataset(path, pa.table({"n": [1]}))
    with pytest.raises(libmini.InvalidArgumentError, match="needs a name"):
        dataset.add_columns(pd.Series([2]))
    for column in (
        pd.Series([2], name="a"),
        pl.Series("b", [{"x": 3}]),
        pa.field("c", pa.struct({"y": pa.int8()})),
    ):
        dataset = dataset.add_columns(column)
    assert dataset.scan().to_arrow().to_pylist() == [{"n": 1, "a": 2, "b": {"x": 3}, "c": None}]
