"""Types that Lance lacks, and batches whose types differ from the writer's. See docs/compatibility.md."""

import ctypes
import os
import random
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from lance import dataset as lance_dataset

import libmini
from command_support import output, rows
from exchange import VERSIONS, assert_stores, written

both_versions = pytest.mark.parametrize("version", VERSIONS)
NOTE = b"libmini:arrow_format"
INTERVAL = pa.month_day_nano_interval()
PARTS = pa.struct([("months", pa.int32()), ("days", pa.int32()), ("nanoseconds", pa.int64())])
WAIT = pa.MonthDayNano([1, -2, 3_500_000_000])
EMPTY = pa.struct([])


def read(source, columns=None, **options):
    with libmini.open(source) as file:
        file.verify()
        table = pa.table(file.scan(columns, **options))
    table.validate(full=True)
    return table


def noted(dtype, note):
    return pa.schema([pa.field("x", dtype, metadata={NOTE: note})])


# The type, some values, its note, and how Lance sees the type and the values.
FORMS = [
    (pa.decimal32(5, 2), [Decimal("-999.99")], "d:5,2,32", pa.decimal128(5, 2), [Decimal("-999.99")]),
    (pa.decimal64(18, 0), [Decimal(10**18 - 1)], "d:18,0,64", pa.decimal128(18, 0), [Decimal(10**18 - 1)]),
    (INTERVAL, [WAIT], "tin", PARTS, [{"months": 1, "days": -2, "nanoseconds": 3_500_000_000}]),
    (pa.list_(pa.string(), 2), [["a", None]], "+w:2", pa.list_(pa.string()), [["a", None]]),
    (pa.list_(pa.int8(), 0), [[]], "+w:0", pa.list_(pa.int8()), [[]]),
    (pa.list_(pa.list_(pa.int8()), 1), [[[1, 2]]], "+w:1", pa.list_(pa.list_(pa.int8())), [[[1, 2]]]),
    (EMPTY, [{}], "+s", pa.struct([("_", pa.null())]), [{"_": None}]),
]


@both_versions
@pytest.mark.parametrize(("dtype", "values", "note", "stored", "seen"), FORMS, ids=[str(f[0]) for f in FORMS])
def test_stored_forms(lance, tmp_path, version, dtype, values, note, stored, seen):
    schema = pa.schema([pa.field("x", dtype, metadata={"own": "kept"})])
    table = pa.table([pa.array([*values, None, *values], dtype)], schema=schema)
    libmini.write(tmp_path / "f", table, version=version)
    assert read(tmp_path / "f").equals(table, check_metadata=True)
    theirs = lance.read(tmp_path / "f")
    assert theirs["x"].type == stored and theirs["x"].to_pylist() == [*seen, None, *seen]
    assert theirs.schema[0].metadata == {b"own": b"kept", NOTE: note.encode()}
    assert read(tmp_path / "f", stored_types=True).equals(theirs, check_metadata=True)

    assert lance.write(tmp_path / "copy", theirs, version) is None
    output("rewrite", tmp_path / "f", tmp_path / "rewritten")
    for copy in (tmp_path / "copy", tmp_path / "rewritten", written(theirs)):
        assert read(copy).equals(table, check_metadata=True)


class Reformatted:
    """A table of one column under another format string, for the types that pyarrow cannot build."""

    def __init__(self, table, form):
        self.batch, self.form = table.to_batches()[0], ctypes.create_string_buffer(form)

    def __arrow_c_array__(self, requested_schema=None):
        schema, array = self.batch.__arrow_c_array__()
        first_format(schema).value = ctypes.addressof(self.form)
        return schema, array


def first_format(capsule):
    """The format pointer of a schema's first child."""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_schema")
    children = ctypes.c_void_p.from_address(address + 40).value
    return ctypes.c_void_p.from_address(ctypes.c_void_p.from_address(children).value)


@pytest.mark.parametrize(
    ("form", "raw", "seen", "text"),
    [
        (b"tiM", pa.array([-14, None], pa.int32()), -14, "P-14M"),
        (b"tiD", pa.array([1500 << 32 | 2, None]), {"days": 2, "milliseconds": 1500}, "P2DT1.500S"),
    ],
)
def test_the_other_intervals(lance, tmp_path, form, raw, seen, text):
    libmini.write(tmp_path / "f", Reformatted(pa.table({"x": raw}), form))
    assert lance.read(tmp_path / "f")["x"].to_pylist() == [seen, None]
    assert rows("cat", tmp_path / "f") == [{"x": text}, {"x": None}]
    with libmini.open(tmp_path / "f") as file:
        schema = file.schema.__arrow_c_schema__()
    assert ctypes.string_at(first_format(schema).value) == form


def test_the_command_prints_original_types(tmp_path):
    columns = {
        "wait": pa.array([WAIT, pa.MonthDayNano([0, 0, 0]), pa.MonthDayNano([0, 0, -1])], INTERVAL),
        "price": pa.array([Decimal("-1.50"), None, 0], pa.decimal32(3, 2)),
        "pair": pa.array([["a", "b"], None, [None, ""]], pa.list_(pa.string(), 2)),
        "empty": [{}, None, {}],
    }
    libmini.write(tmp_path / "f", pa.table(columns))
    assert rows("cat", tmp_path / "f") == [
        {"wait": "P1M-2DT3.500000000S", "price": "-1.50", "pair": ["a", "b"], "empty": {}},
        {"wait": "P0D", "price": None, "pair": None, "empty": None},
        {"wait": "PT-0.000000001S", "price": "0.00", "pair": [None, ""], "empty": {}},
    ]
    assert "wait.nanoseconds" in output("inspect", tmp_path / "f")


def test_members_of_an_interval_are_a_plain_struct():
    data = written(pa.table({"x": pa.array([[WAIT, None], None], pa.list_(INTERVAL, 2))}))
    found = read(data, ["x.days", "x.months"])
    assert found["x"].type == pa.list_(pa.struct([PARTS[1], PARTS[0]]), 2)
    assert found["x"].type.value_field.metadata is None
    assert found["x"].to_pylist() == [[{"days": -2, "months": 1}, None], None]
    shuffled = read(data, ["x.days", "x.months", "x.nanoseconds"])["x"][0][0].as_py()
    assert shuffled == {"days": -2, "months": 1, "nanoseconds": 3_500_000_000}


def test_duckdb_gets_its_intervals_back():
    back = read(written(duckdb.sql("select [interval 3 hour, null] as x")))
    assert duckdb.from_arrow(back).fetchall() == [([timedelta(hours=3), None],)]


def test_pandas_gets_its_bins_back():
    frame = pd.DataFrame({"x": pd.cut([1, 7, 99, 4], [0, 5.5, 10])})
    back = read(written(frame)).to_pandas()["x"]
    assert back.isna().tolist() == [False, False, True, False]
    assert back.dropna().tolist() == frame["x"].dropna().tolist()


@both_versions
@pytest.mark.parametrize("count", [1, 5, 70_000])
@pytest.mark.parametrize("categories", [["s", "m", "l"], [""], [0]], ids=str)
def test_categories_survive_in_a_column_without_values(lance, tmp_path, version, count, categories):
    table = pa.table(pd.DataFrame({"x": pd.Categorical([None] * count, categories, ordered=True)}))
    libmini.write(tmp_path / "f", table, version=version)
    assert list(read(tmp_path / "f").to_pandas()["x"].cat.categories) == categories
    assert lance.read(tmp_path / "f")["x"].null_count == count


def test_a_column_without_categories_gains_none():
    table = pa.table({"x": pa.nulls(3, pa.dictionary(pa.int8(), pa.string()))})
    assert read(written(table))["x"].chunk(0).dictionary.to_pylist() == []


@both_versions
def test_an_empty_struct_without_nulls_keeps_lances_form(lance, tmp_path, version):
    table = pa.table({"x": [{"e": {}}] * 9, "after": range(9)})
    assert_stores(lance, tmp_path / "f", table, version=version)
    with libmini.open(tmp_path / "f") as file:
        assert [(field.name, field.id) for field in file.fields()] == [("x", 0), ("e", 1), ("after", 2)]


@pytest.mark.parametrize("late", [None, {"e": None}])
def test_an_empty_struct_may_meet_its_first_null_late(tmp_path, late):
    table = pa.table({"x": [{"e": {}}, late]})
    with libmini.Writer(tmp_path / "f", table.schema) as writer:
        writer.write(table.slice(0, 1))
        writer.flush()
        writer.write(table.slice(1))
    assert read(tmp_path / "f").equals(table)


@pytest.mark.parametrize(
    ("note", "dtype", "good", "bad"),
    [
        ("+w:2", pa.list_(pa.string()), ["a", "b"], ["a"]),
        ("+w:2", pa.large_list(pa.int8()), [1, 2], []),
        ("d:5,0,32", pa.decimal128(5, 0), Decimal(99999), None),
        ("tin", PARTS, {"months": 1, "days": 2, "nanoseconds": 3}, {"months": 1}),
    ],
    ids=str,
)
def test_values_that_do_not_fit_their_note(lance, tmp_path, note, dtype, good, bad):
    column = pa.array([good, bad], dtype)
    if bad is None:
        column = pa.array([good, Decimal(2**64)], pa.decimal128(38, 0)).view(dtype)
    table = pa.table([column], schema=noted(dtype, note))
    with pytest.raises(libmini.InvalidArgumentError, match='row 1: field "x"'):
        written(table)
    assert lance.write(tmp_path / "f", table, "2.2") is None
    with libmini.open(tmp_path / "f") as file:
        with pytest.raises(libmini.CorruptError, match='"x" can only be read as its stored type'):
            list(file.scan())
        assert pa.table(file.scan(stored_types=True))["x"].chunk(0).equals(column)


@pytest.mark.parametrize(
    "note", ["tin", "tiD", "+w:1", "d:5,0,32", "+s", "+r", "+ud:0", "", "tiM\0", "later"]
)
def test_a_note_that_does_not_suit_the_type_is_passed_over(note):
    table = pa.table([pa.array([1, None], pa.int32())], schema=noted(pa.int32(), note))
    assert read(written(table)).equals(table)


def test_a_note_cannot_make_nulls_take_any_memory(lance, tmp_path):
    dtype = pa.list_(pa.int64())
    table = pa.table([pa.nulls(1000, dtype)], schema=noted(dtype, "+w:2000000000"))
    assert lance.write(tmp_path / "f", table, "2.2") is None
    with libmini.open(tmp_path / "f") as file, pytest.raises(libmini.LimitError):
        list(file.scan())


def test_a_datasets_manifest_keeps_the_notes(tmp_path):
    columns = {
        "wait": pa.array([(1, 2, 3), None], pa.month_day_nano_interval()),
        "pair": pa.array([["a", "b"], None], pa.list_(pa.string(), 2)),
        "price": pa.array([1, None], pa.decimal32(4, 1)),
        "empty": [{}, {}],
    }
    table = pa.table(columns)
    libmini.write_dataset(tmp_path / "d", table)
    both = libmini.write_dataset(tmp_path / "d", table.select([1, 0, 2]), mode="append")
    expected = pa.concat_tables([table, table.set_column(3, "empty", pa.nulls(2, pa.struct([])))])
    assert pa.table(both.scan()).equals(expected, check_metadata=True)
    theirs = lance_dataset(str(tmp_path / "d")).to_table()
    assert theirs.to_pylist() == pa.table(both.scan(stored_types=True)).to_pylist()


# Batches of other types.


def test_frames_of_three_libraries_share_a_file():
    frame = pl.DataFrame({"s": ["a", None, "a long string, not in place"], "l": [["x"], None, []]})
    parts = [frame.to_arrow(), frame, frame.to_pandas(), pa.Table.from_pylist(frame.to_dicts())]
    for first in range(len(parts)):
        assert read(written(parts[first:] + parts[:first])).to_pylist() == frame.to_dicts() * 4


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        (
            pa.array([[1]], pa.list_(pa.int64(), 1)),
            [[1], None, [1, 2]],
            'row 3: field "x": a list has 2 items',
        ),
        (pa.array([b"ab"], pa.binary(2)), [b"cd", b"e"], 'row 2: field "x": a value has 1 bytes'),
        (["a"], [b"a"], 'field "x": the batch has binary, but the schema has string'),
        ([1], pa.array([1], pa.int32()), "the batch has int32, but the schema has int64"),
        (pd.Categorical(["a"], ordered=True), ["b"], "dictionary is ordered"),
        (pd.Categorical(["a"]), [str(i) for i in range(200)], "200 distinct values, too many"),
    ],
)
def test_a_batch_that_does_not_fit(first, second, words):
    with pytest.raises(libmini.InvalidArgumentError, match=words):
        written([pa.table({"x": pa.array(first)}), pa.table({"x": second})])


def test_a_few_runs_may_stand_for_more_than_the_memory_limit():
    runs = pa.RunEndEncodedArray.from_arrays([400_000, 1_000_000], ["a" * 100, "b" * 100])
    with libmini.open(written(pa.table({"x": runs}), memory_limit=48 << 20)) as file:
        assert pa.table(file.take([399_999, 400_000, 999_999]))["x"].to_pylist() == [c * 100 for c in "abb"]


# Random types, with each batch in encodings of its own.

LEAVES = {
    pa.int16(): [0, -7, 300],
    pa.bool_(): [True, False],
    pa.null(): [None],
    pa.string(): ["", "é", "longer than twelve bytes"],
    pa.binary(): [b"", b"\xff" * 13],
    pa.binary(3): [b"abc", b"\0\0\0"],
    pa.date32(): [date(1, 1, 1), date(2024, 2, 29)],
    pa.decimal32(9, 2): [Decimal("-9999999.99"), Decimal("0.01")],
    pa.decimal64(12, 0): [Decimal(-1), Decimal(10**12 - 1)],
    INTERVAL: [WAIT, pa.MonthDayNano([-(2**31), 0, 2**63 - 1])],
    EMPTY: [{}],
}
KINDS = {
    pa.string(): [pa.string(), pa.large_string(), pa.string_view()],
    pa.binary(): [pa.binary(), pa.large_binary(), pa.binary_view()],
}


class Tables(random.Random):
    def dtype(self, depth, version):
        if depth == 0:
            return self.choice(list(LEAVES))
        inner = self.dtype(depth - 1, version)
        choices = [pa.list_(inner), pa.struct([("a", inner), ("b", self.dtype(depth - 1, version))])]
        if version == "2.2":
            choices.append(pa.map_(pa.int16(), inner))
        if version == "2.2" or not pa.types.is_struct(inner):
            choices += [pa.list_(inner, self.choice([0, 1, 2, 3]))] * 2
        return self.choice(choices)

    def value(self, dtype, nulls):
        if self.random() < nulls:
            return None
        if dtype in LEAVES:
            return self.choice(LEAVES[dtype])
        if pa.types.is_struct(dtype):
            return {field.name: self.value(field.type, nulls) for field in dtype}
        count = dtype.list_size if pa.types.is_fixed_size_list(dtype) else self.randrange(4)
        if pa.types.is_map(dtype):
            return [(key, self.value(dtype.item_type, nulls)) for key in range(count)]
        return [self.value(dtype.value_type, nulls) for _ in range(count)]

    def array(self, dtype, values):
        """A slice, perhaps of a dictionary or of runs."""
        skipped = self.randrange(3)
        values = [self.value(dtype, 0.2) for _ in range(skipped)] + values
        encoding = self.choice(["dictionary", "runs", *["plain"] * 5])
        if encoding == "plain":
            return self.plain(dtype, values)[skipped:]
        if encoding == "runs":
            ends = [i + 1 for i in range(len(values)) if values[i + 1 : i + 2] != [values[i]]]
            firsts = self.plain(dtype, [values[end - 1] for end in ends])
            width = self.choice([pa.int16(), pa.int32(), pa.int64()])
            return pa.RunEndEncodedArray.from_arrays(pa.array(ends, width), firsts)[skipped:]
        entries = list({repr(value): value for value in values if value is not None}.values())
        keys = [None if value is None else entries.index(value) for value in values]
        keys = pa.array(keys, self.choice([pa.int16(), pa.uint32(), pa.int64()]))
        return pa.DictionaryArray.from_arrays(keys, self.plain(dtype, entries))[skipped:]

    def plain(self, dtype, values):
        if dtype in LEAVES:
            return pa.array(values, self.choice(KINDS.get(dtype, [dtype])))
        mask = pa.array([value is None for value in values], pa.bool_())
        values = [self.value(dtype, 0) if value is None else value for value in values]  # hidden under nulls
        if pa.types.is_struct(dtype):
            members = [self.array(field.type, [value[field.name] for value in values]) for field in dtype]
            return pa.StructArray.from_arrays(members, ["a", "b"], mask=mask)
        return self.lists(dtype, values, pc.invert(mask).buffers()[1])

    def lists(self, dtype, values, validity):
        items = [item for value in values for item in value]
        sizes = [len(value) for value in values]
        offsets = [sum(sizes[:i]) for i in range(len(sizes) + 1)]
        if pa.types.is_map(dtype):
            parts = [
                pa.array([k for k, _ in items], pa.int16()),
                self.array(dtype.item_type, [v for _, v in items]),
            ]
            kind, numbers = pa.map_(pa.int16(), parts[1].type), [offsets]
            child = pa.StructArray.from_arrays(parts, fields=[kind.key_field, kind.item_field])
        elif pa.types.is_fixed_size_list(dtype):
            child = self.array(dtype.value_type, items)
            kind, numbers = pa.list_(child.type, dtype.list_size), []
        elif self.random() < 0.5:
            child = self.array(dtype.value_type, items)
            field = pa.field(self.choice(["item", "element"]), child.type)
            kind, numbers = self.choice([pa.list_, pa.large_list])(field), [offsets]
        else:  # with the lists in reverse order
            child = self.array(dtype.value_type, [item for value in values[::-1] for item in value])
            kind = self.choice([pa.list_view, pa.large_list_view])(child.type)
            numbers = [[len(items) - end for end in offsets[1:]], sizes]
        width = pa.int64() if str(kind).startswith("large") else pa.int32()
        buffers = [validity, *(pa.array(some, width).buffers()[1] for some in numbers)]
        return pa.Array.from_buffers(kind, len(values), buffers, children=[child])


def bare(dtype):
    """The type without its encodings and kinds."""
    if pa.types.is_dictionary(dtype):
        return bare(dtype.value_type)
    if pa.types.is_struct(dtype):
        return pa.struct([(field.name, bare(field.type)) for field in dtype])
    if pa.types.is_map(dtype):
        return pa.map_(dtype.key_type, bare(dtype.item_type))
    if dtype.num_fields:
        return pa.list_(bare(dtype.value_type), getattr(dtype, "list_size", -1))
    return next((plain for plain, kinds in KINDS.items() if dtype in kinds), dtype)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MINI_SEEDS", "150"))))
def test_random_types(lance, tmp_path, seed):
    tables, version = Tables(seed), VERSIONS[seed % 2]
    dtype, nulls = tables.dtype(tables.randrange(4), version), tables.choice([0, 0.1, 0.5])
    parts = [[tables.value(dtype, nulls) for _ in range(tables.choice([0, 1, 9, 40]))] for _ in range(3)]
    batches = [pa.record_batch({"x": tables.array(dtype, part)}) for part in parts]
    values = [value for part in parts for value in part]
    libmini.write(tmp_path / "f", batches, version=version, buffer_bytes=tables.choice([1, None]))

    found = read(
        tmp_path / "f", batch_rows=tables.choice([7, None]), dictionaries=seed % 3 == 0, views=seed % 5 < 2
    )
    assert bare(found["x"].type) == dtype and found["x"].to_pylist() == values
    picks = tables.choices(range(len(values)), k=5) if values else []
    with libmini.open(tmp_path / "f") as file:
        assert pa.table(file.take(picks))["x"].to_pylist() == [values[row] for row in picks]
    theirs = lance.read(tmp_path / "f")
    assert not isinstance(theirs, str), theirs
    assert theirs.to_pylist() == read(tmp_path / "f", stored_types=True).to_pylist()
