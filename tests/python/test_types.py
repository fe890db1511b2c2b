"""Types and metadata that come back changed, or are refused. tables/families.py has the ordinary ones,
and test_stored_types.py those that Lance lacks."""

import pyarrow as pa
import pytest
from lance.file import LanceFileReader

import libmini
from exchange import VERSIONS, assert_reads, assert_reads_lance, assert_stores, written
from tables.builders import Random

both_versions = pytest.mark.parametrize("version", VERSIONS)
RECORD = pa.struct([("a", pa.int8())])


@both_versions
def test_views_are_stored_as_plain_strings(lance, tmp_path, version):
    texts = ["", None, "twelve bytes", "thirteen byte", "long " * 99] * 40

    def table(text, binary):
        columns = {
            "text": pa.array(texts, text),
            "binary": pa.array([t and t.encode() for t in texts], binary),
            "list": pa.array([[t, t] for t in texts], pa.list_(text)),
            "struct": pa.array([{"t": t} for t in texts], pa.struct([("t", text)])),
            "dictionary": pa.DictionaryArray.from_arrays([0, 3] * 100, pa.array(texts[:5], text)),
        }
        return pa.concat_tables([pa.table(columns).slice(3), pa.table(columns)])

    libmini.write(tmp_path / "f", table(pa.string_view(), pa.binary_view()), version=version)
    assert_reads(tmp_path / "f", table(pa.string(), pa.binary()))
    assert lance.check(tmp_path / "f", table(pa.string(), pa.binary())) is None


@pytest.mark.parametrize(
    ("dtype", "cast"),
    [
        (pa.dense_union([pa.field("a", pa.int8())]), "a struct"),
        (pa.sparse_union([pa.field("a", pa.int8())]), "a struct"),
    ],
    ids=str,
)
def test_a_refusal_names_the_field_and_a_cast(tmp_path, dtype, cast):
    schema = pa.schema([("fine", pa.int8()), ("outer", pa.struct([("inner", dtype)]))])
    with pytest.raises(libmini.UnsupportedError, match=f'field "outer.inner.*; cast it to {cast}'):
        libmini.Writer(tmp_path / "f", schema)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("dtype", [pa.map_(pa.string(), pa.int8()), pa.list_(RECORD, 2)], ids=str)
def test_2_1_points_to_2_2(tmp_path, dtype):
    with pytest.raises(libmini.UnsupportedError, match='field "x".*write version "2.2"'):
        libmini.Writer(tmp_path / "f", pa.schema([("x", dtype)]), version="2.1")


@both_versions
@pytest.mark.parametrize(
    "column",
    [
        pa.nulls(9, pa.list_(pa.string(), 2)),
        pa.array([[None, None], None], pa.list_(pa.string(), 2)),
        pa.array([[], None], pa.list_(pa.list_(pa.large_binary(), 2))),
        pa.nulls(9, pa.dictionary(pa.int8(), pa.null())),
        pa.array([[], None, []], pa.list_(pa.struct([]))),
    ],
    ids=lambda column: str(column.type),
)
def test_types_that_lance_stores_only_without_values(lance, tmp_path, column, version):
    assert_reads_lance(lance, tmp_path / "f", pa.table({"x": column, "id": range(len(column))}), version)


@both_versions
def test_a_struct_without_fields_leaves_its_neighbours_alone(lance, tmp_path, version):
    assert_stores(lance, tmp_path / "f", pa.table({"x": [{}] * 9, "after": range(9)}), version=version)


@both_versions
def test_lance_does_not_lose_rows_of_no_bytes_silently(lance, tmp_path, version):
    table = pa.table({"x": pa.array([b""] * 100, pa.binary(0))})
    libmini.write(tmp_path / "f", table, version=version)
    assert_reads(tmp_path / "f", table)
    assert (lance.check(tmp_path / "f", table) or "raised").startswith("raised")


def test_what_lances_schema_loses_comes_back(tmp_path):
    item = pa.field("element", pa.float32(), False, {"unit": "m"})
    ordered = pa.dictionary(pa.int8(), pa.string(), ordered=True)
    columns = {
        "vector": pa.array([[1, 2], [3, 4]], pa.list_(item, 2)),
        "grade": pa.DictionaryArray.from_arrays(pa.array([1, 0], pa.int8()), ["low", "high"], ordered=True),
        "sorted": pa.array([[(1, 2)], []], pa.map_(pa.int8(), pa.int8(), keys_sorted=True)),
    }
    table = pa.table(columns, metadata={b"raw": b"\xff"})
    libmini.write(tmp_path / "f", table)
    with libmini.open(tmp_path / "f") as file:
        found = pa.table(file.scan())
    assert found.equals(table, check_metadata=True) and found["grade"].type == ordered
    assert LanceFileReader(str(tmp_path / "f")).read_all().to_table().to_pylist() == table.to_pylist()


def test_a_repeated_metadata_key_is_kept_and_lance_sees_the_last(tmp_path):
    twice = pa.KeyValueMetadata([("k", "1"), ("k", "2")])
    schema = pa.schema([pa.field("x", pa.int8(), metadata=twice)], twice)
    libmini.write(tmp_path / "f", pa.table([[1]], schema=schema))
    with libmini.open(tmp_path / "f") as file:
        assert pa.schema(file.schema).serialize() == schema.serialize()
    theirs = LanceFileReader(str(tmp_path / "f")).metadata().schema
    assert theirs.metadata == theirs[0].metadata == {b"k": b"2"}


@pytest.mark.parametrize("writer", ["libmini", "lance"])
def test_field_ids(lance, tmp_path, writer):
    def numbered(name, dtype, number):
        return pa.field(name, dtype, metadata={"lance:field_id": str(number)})

    schema = pa.schema(
        [numbered("a", pa.int8(), 40), numbered("s", pa.struct([numbered("b", pa.int16(), 3)]), 7)]
    )
    table = pa.table([Random("ids").values(field.type, 20) for field in schema], schema=schema)
    if writer == "libmini":
        libmini.write(tmp_path / "f", table)
    else:
        assert lance.write(tmp_path / "f", table, "2.2") is None
    assert_reads(tmp_path / "f", table, with_field_ids=True)
    with libmini.open(tmp_path / "f") as file:
        assert [(field.id, field.parent_id) for field in file.fields()] == [(40, -1), (7, -1), (3, 7)]
        assert pa.table(file.scan(field_ids=[3])).to_pylist() == table.select(["s"]).to_pylist()


def test_rows_without_columns():
    with libmini.open(written(pa.table({"x": range(5)}).select([]))) as file:
        assert file.num_rows == file.scan().num_rows == sum(batch.num_rows for batch in file.scan()) == 5


def test_the_draft_of_2_2_is_unsupported():
    """pylance 1.0 wrote the chunks of 2.1 under the footer of 2.2."""
    data = bytearray(written(pa.table({"x": range(5)}), version="2.1", checksums=False))
    data[-6] = 2
    with libmini.open(bytes(data)) as file, pytest.raises(libmini.UnsupportedError, match="pylance 1.0"):
        file.verify()
