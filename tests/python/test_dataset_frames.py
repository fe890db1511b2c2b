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


def test_a_range_in_the_metadata_labels_rows_by_where_they_were_written(path):
    dataset = libmini.write_dataset(path, pa.table(by_id(range(10, 13), list("abc"))), max_rows_per_file=2)
    assert names_by_id(dataset.scan()) == [(10, "a"), (11, "b"), (12, "c")]
    assert names_by_id(dataset.take([1, 2, 0])) == [(11, "b"), (12, "c"), (10, "a")]
    assert names_by_id(dataset.scan(filter="name > 'a'")) == [(11, "b"), (12, "c")]
    for result in (dataset.scan(), dataset.scan().read_all()):
        assert result.to_arrow().to_pandas().index.tolist() == [10, 11, 12]
    assert dataset.take([1, 2, 0]).to_arrow().to_pandas().index.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "change",
    [
        lambda dataset: dataset.upsert(pa.table({"name": ["a"]}), "name"),
        lambda dataset: dataset.upsert(pa.table({"name": ["a"]}), "name").compact(),
        lambda dataset: dataset.delete("name = 'b'").append(pa.table({"name": ["d"]})),
        lambda dataset: dataset.delete("name = 'c'").append(pa.table({"name": ["d"]})),
    ],
)
def test_a_range_labels_nothing_once_rows_have_changed(path, tmp_path, change):
    table = pa.table(by_id(range(10, 13), list("abc")))
    changed = change(libmini.write_dataset(path, table, max_rows_per_file=2))
    libmini.write(tmp_path / "copy", changed)
    for frame in (
        changed.scan().to_pandas(),
        changed.scan().to_arrow().to_pandas(),
        changed.take([0, 1, 2]).to_arrow().to_pandas(),
        changed.to_pyarrow_dataset().to_table().to_pandas(),
        libmini.open(tmp_path / "copy").scan().to_pandas(),
    ):
        assert frame.index.tolist() == [0, 1, 2] and frame.index.name is None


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


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([9, 7, 8], name="id"),
        pd.RangeIndex(10, 13, name="id"),
        pd.Index([9, 7, 8]),
        pd.Index(["c", None, "a"]),
        pd.date_range("2024", periods=3, tz="Asia/Tokyo"),
        pd.CategoricalIndex(["b", "a", "c"], name="kind"),
        pd.MultiIndex.from_arrays([[1, 1, 1], list("cab")], names=["id", None]),
    ],
)
def test_new_columns_must_have_the_stored_index(path, index):
    frame = pd.DataFrame({"score": [5, 9, 7]}, index)
    dataset = libmini.write_dataset(path, frame)
    double = (frame * 2).set_axis(["double"], axis=1)
    for misplaced in (double.sort_values("double"), [double[1:], double[:1]], [double, double]):
        with pytest.raises(libmini.InvalidArgumentError, match="reindex"):
            dataset.add_columns(misplaced)
    dataset = dataset.add_columns([double[:1], double[1:]]).add_columns(frame["score"].rename("same"))
    dataset = dataset.add_columns(pd.DataFrame({"row": range(3)}))
    expected = frame.assign(double=[10, 18, 14], same=[5, 9, 7], row=range(3))
    pd.testing.assert_frame_equal(dataset.scan().to_pandas(), expected, check_freq=False)


DESCRIBED = pd.DataFrame(
    {
        "tokyo": pd.date_range("2024", periods=2, tz="Asia/Tokyo"),
        "naïve": pd.date_range("2024", periods=2),
        'a "month"': pd.period_range("2024", periods=2, freq="M"),
        "n": [1, 2],
        "flag": pd.array([True, None], "boolean"),
    },
    index=pd.Index([5, 3], name="id"),
).rename_axis(columns="kind")


def assert_all_read(dataset, path, expected):
    libmini.write(path + ".copy", dataset)
    for frame in (
        dataset.scan().to_pandas(),
        dataset.scan().to_arrow().to_pandas(),
        libmini.open(path + ".copy").scan().to_pandas(),
        lance.dataset(path).to_table().to_pandas(),
    ):
        pd.testing.assert_frame_equal(frame, expected)


@pytest.mark.parametrize(
    "names",
    [
        {"tokyo": "naïve", "naïve": "tokyo"},
        {"n": 'a "month"', 'a "month"': "月\\"},
        {"id": "key"},
        {"id": "n", "n": "id", "flag": "other"},
    ],
    ids=str,
)
def test_a_renamed_column_keeps_its_dtype_and_its_place_in_the_index(path, names):
    dataset = libmini.write_dataset(path, DESCRIBED).rename_columns(names)
    assert_all_read(dataset, path, DESCRIBED.rename(columns=names).rename_axis(names.get("id", "id")))


def test_a_dropped_column_leaves_nothing_to_one_that_takes_its_name(path):
    new = {'a "month"': [5, 6], "id": ["x", "y"]}
    dataset = libmini.write_dataset(path, DESCRIBED).drop_columns(new).add_columns(pa.table(new))
    assert_all_read(dataset, path, DESCRIBED.drop(columns='a "month"').reset_index(drop=True).assign(**new))


def test_a_numbered_column_can_be_given_a_name(path):
    dataset = libmini.write_dataset(path, pd.DataFrame([[1, 2, 3]])).drop_columns("2")
    assert_all_read(dataset, path, pd.DataFrame([[1, 2]]))
    assert_all_read(dataset.rename_columns({"0": "x"}), path, pd.DataFrame({"x": [1], "1": [2]}))


@pytest.mark.parametrize(
    ("note", "edited"),
    [
        ("", ""),
        ('["a"]', '["a"]'),
        ('{"columns": ["a"', '{"columns": ["a"'),
        ('{"columns": ["a"], "attributes": NaN}', '{"columns":["b"],"column_indexes":[], "attributes": NaN}'),
        ('{"columns": 1, "other": ["a"]}', '{"columns":1,"other":["a"],"column_indexes":[]}'),
        (
            '{"columns": [[], {}, {"field_name": 1}, "gone" , "a"]}',
            '{"columns":[[],{},{"field_name": 1},"b"],"column_indexes":[]}',
        ),
    ],
)
def test_odd_metadata_does_not_stop_a_rename(path, note, edited):
    dataset = libmini.write_dataset(path, pa.table({"a": [1]}, metadata={"pandas": note, "mine": "a"}))
    assert dataset.rename_columns({"a": "b"}).metadata == {"pandas": edited, "mine": "a"}


def test_metadata_that_lance_has_outdated_is_passed_over(path):
    libmini.write_dataset(path, DESCRIBED).drop_columns(["tokyo", "naïve", "flag"])
    lance.dataset(path).drop_columns(['a "month"'])
    lance.dataset(path).alter_columns({"path": "n", "name": 'a "month"'})
    assert libmini.dataset(path).scan().to_pandas()['a "month"'].to_dict() == {5: 1, 3: 2}


def test_a_column_that_takes_another_s_name_keeps_its_own_type(path):
    numbers = pd.array([1, None], "Int64")
    dataset = libmini.write_dataset(path, pd.DataFrame({"a": numbers, "b": ["x", "y"], "c": numbers}))
    frame = dataset.drop_columns("a").rename_columns({"b": "a"}).scan().to_pandas()
    assert frame["a"].tolist() == ["x", "y"] and frame["c"].dtype == "Int64"


@pytest.mark.parametrize("dtype, large", [("Int64", -(2**53) - 1), ("UInt64", 2**64 - 1), ("Int8", 3)])
def test_integers_with_nulls_stay_integers_when_columns_change(path, dtype, large):
    numbers = pd.array([large, None], dtype)
    dataset = libmini.write_dataset(path, pd.DataFrame({"a": numbers})).rename_columns({"a": "b"})
    frame = dataset.add_columns(pd.DataFrame({"c": numbers})).scan().to_pandas()
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"b": numbers, "c": numbers}))


def test_no_integer_is_rounded_to_a_float(path, tmp_path):
    large = 2**53 + 1
    dataset = libmini.write_dataset(
        path, pd.DataFrame({"a": pd.array([large, None], "Int64"), "b": [large, 1]})
    )
    swapped = dataset.rename_columns({"a": "b", "b": "a"})
    assert swapped.scan().to_pandas()["b"].tolist() == [large, pd.NA]
    appended = swapped.append(pa.table({"b": [1]}))
    assert appended.scan().to_pandas()["a"].tolist() == [large, 1, pd.NA]
    libmini.write(tmp_path / "f", pa.table({"large": [large, None], "small": [1, None]}))
    frame = libmini.open(tmp_path / "f").scan().to_pandas()
    assert frame["large"].tolist() == [large, pd.NA] and frame["small"].dtype == "float64"


@pytest.mark.parametrize("levels", [["id"], ["name", "id"]])
def test_no_integer_of_an_index_is_rounded_either(path, levels):
    frame = pd.DataFrame({"id": pd.array([2**53 + 1, None], "Int64"), "name": ["a", "b"], "n": [1, 2]})
    index = libmini.write_dataset(path, frame.set_index(levels)).scan(["n"]).to_pandas().index
    assert index.names == levels and index.get_level_values("id").tolist() == [2**53 + 1, pd.NA]


def sizes(*values):
    return pd.DataFrame({"size": pd.Categorical(values, ["s", "m", "l"], ordered=True)})


def test_categories_claim_no_order_once_lance_has_rewritten_them(path):
    libmini.write_dataset(path, sizes("l")).append(sizes("m")).append(sizes("s"))
    lance.dataset(path).optimize.compact_files()
    rewritten = libmini.dataset(path)
    for dataset in (rewritten, rewritten.append(sizes("m")).compact()):
        column = dataset.scan().to_pandas()["size"]
        assert column.tolist()[:3] == ["l", "m", "s"] and not column.cat.ordered


def test_categories_keep_their_order(path):
    libmini.write_dataset(path, sizes("l", "l", "m")).append(sizes("m")).append(sizes("s"))
    lance.dataset(path).delete("_rowaddr = 2")
    changed = libmini.dataset(path)
    dataset = changed.compact()
    pd.testing.assert_frame_equal(dataset.scan().to_pandas(), sizes("l", "l", "m", "s"))
    pd.testing.assert_frame_equal(changed.take([3, 0, 2]).to_pandas(), sizes("s", "l", "m"))
    assert not pa.schema(dataset.schema).field("size").metadata
    with pytest.raises(libmini.UnsupportedError, match="ordered dictionary"):
        dataset.count("size < 'm'")


def test_order_is_kept_at_any_depth(path):
    ranked = pa.dictionary(pa.int8(), pa.string(), ordered=True)
    schema = pa.schema(
        {"ranks": pa.list_(ranked), "pairs": pa.map_(pa.string(), pa.int8(), keys_sorted=True)}
    )
    table = pa.table({"ranks": [["b", "a"]], "pairs": [[("k", 1)]]}, schema)
    assert libmini.write_dataset(path, table).scan().to_arrow().equals(table, check_metadata=True)
    assert lance.dataset(path).to_table().to_pylist() == table.to_pylist()


def test_a_column_joins_others_that_are_named_by_numbers(path):
    dataset = libmini.write_dataset(path, pd.DataFrame([[1, 2]])).add_columns(pa.table({"sum": [3]}))
    assert_all_read(dataset, path, pd.DataFrame([{"0": 1, "1": 2, "sum": 3}]))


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
