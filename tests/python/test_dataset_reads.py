"""Datasets that pylance made, by random histories and by hand, must read as they do in pylance."""

import os
import random
import resource
import shutil
import struct

import lance
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from lance.blob import Blob, blob_array, blob_field

import libmini
from comparison import pick, same

POINT = pa.struct([("x", pa.int32()), ("label", pa.string())])
TYPES = [pa.int64(), pa.string(), pa.bool_(), pa.list_(pa.float32(), 2), pa.list_(POINT), POINT]


def value(r, dtype, nulls=0.2):
    if r.random() < nulls:
        return None
    if pa.types.is_struct(dtype):
        return {field.name: value(r, field.type, nulls) for field in dtype}
    if pa.types.is_fixed_size_list(dtype):
        return [r.random() for _ in range(dtype.list_size)]
    if pa.types.is_list(dtype):
        return [value(r, dtype.value_type, 0) for _ in range(r.randrange(3))]
    if dtype in (pa.string(), pa.large_string()):
        return f"text {r.randrange(30)}"
    return r.random() < 0.5 if dtype == pa.bool_() else r.randrange(100)


class History:
    """Changes a dataset at random. Its first column is always `id`, which is unique."""

    def __init__(self, path, seed):
        self.path, self.r, self.ids, self.names = path, random.Random(seed), 0, 0
        self.format = ("2.0", "2.1", "2.2")[seed % 3]
        schema = pa.schema([("id", pa.int64()), *((self.name(), dtype) for dtype in TYPES)])
        self.dataset = lance.write_dataset(
            self.rows(schema, 90),
            path,
            max_rows_per_file=35,
            data_storage_version=self.format,
            enable_stable_row_ids=seed % 2 == 1,
        )

    def name(self):
        self.names += 1
        return f"c{self.names}"

    def rows(self, schema, count):
        self.ids += count
        columns = [self.column(field.type, count) for field in list(schema)[1:]]
        return pa.table([pa.array(range(self.ids - count, self.ids)), *columns], schema=schema)

    def column(self, dtype, count):
        nulls = 0 if self.format == "2.0" and pa.types.is_struct(dtype) else 0.2  # 2.0 has no null struct
        return pa.array([value(self.r, dtype, nulls) for _ in range(count)], dtype)

    def some_rows(self):
        return f"id % {self.r.randint(2, 9)} = 1 AND id >= {self.r.randrange(self.ids)}"

    def some_fields(self, suits=lambda dtype: True):
        fields = [field for field in list(self.dataset.schema)[1:] if suits(field.type)]
        return self.r.sample(fields, min(1, len(fields)))

    def append(self):
        fields = [field for field in self.dataset.schema if field.name == "id" or self.r.random() < 0.8]
        self.dataset.insert(self.rows(pa.schema(fields), self.r.randint(1, 50)), max_rows_per_file=30)

    def delete(self):
        self.dataset.delete(self.some_rows())

    def update(self):
        for field in self.some_fields(pa.types.is_integer):
            self.dataset.update({field.name: "7"}, where=self.some_rows())

    def add_column(self):
        self.dataset.add_columns({self.name(): "id * 2"})

    def add_nulls(self):
        self.dataset.add_columns(
            pa.field(self.name(), self.r.choice(TYPES[: 4 if self.format == "2.0" else 6]))
        )

    def add_member(self):
        for field in self.some_fields(lambda dtype: pa.types.is_struct(dtype) and self.format == "2.2"):
            self.dataset.add_columns(pa.field(field.name, pa.struct([(self.name(), pa.int32())])))

    def cast(self):
        for field in self.some_fields(lambda dtype: dtype == pa.string()):
            self.dataset.alter_columns({"path": field.name, "data_type": pa.large_string()})

    def rename(self):
        for field in self.some_fields():
            self.dataset.alter_columns({"path": field.name, "name": self.name()})

    def drop(self):
        for field in self.some_fields():
            self.dataset.drop_columns([field.name])

    def compact(self):
        self.dataset.optimize.compact_files(target_rows_per_fragment=60, num_threads=1)

    def step(self):
        changes = [self.append, self.delete] * 2 + [self.update, self.compact, self.cast, self.rename]
        self.r.choice([*changes, self.add_column, self.add_nulls, self.add_member, self.drop])()


def check(ours, theirs, r):
    numbered = ["_rowoffset", "_rowaddr", "_rowid"]
    if ours.info.stable_row_ids:
        numbered += ["_row_created_at_version", "_row_last_updated_at_version"]
    table, numbers = theirs.to_table(), theirs.to_table(columns=numbered)
    rows = r.choices(range(len(table)), k=20)
    start, stop = sorted(r.choices(range(len(table)), k=2))
    names = r.sample(table.column_names, min(2, table.num_columns))
    late = table.filter(pc.field("id") > start)
    reads = {
        "scan": (table, ours.scan(batch_rows=r.randint(5, 99))),
        "numbers": (numbers, ours.scan(numbered)),
        "range": (table.select(names).slice(start, stop - start), ours.scan(names, start, stop)),
        "filter": (late.slice(3, 20), ours.scan(filter=f"id > {start}", offset=3, limit=20)),
        "take": (pick(table, rows), ours.take(rows)),
        "addresses": (pick(table, rows), ours.take_addresses(numbers["_rowaddr"].take(rows).to_pylist())),
        "ids": (pick(table, rows), ours.take_ids(numbers["_rowid"].take(rows).to_pylist())),
        "splits": (table, pa.concat_tables(pa.table(ours.scan(split=split)) for split in ours.split(3))),
    }
    for what, (expected, actual) in reads.items():
        assert (difference := same(expected, pa.table(actual))) is None, f"{what}: {difference}"
    assert pa.schema(ours.schema) == theirs.schema
    for name in table.column_names:
        assert ours.count(f"{name} IS NULL") == table[name].null_count, name


@pytest.mark.parametrize("seed", range(int(os.environ.get("MINI_HISTORIES", "6"))))
def test_a_random_history(tmp_path, seed):
    history = History(tmp_path / "t.lance", seed)
    for _ in range(12):
        history.step()
        check(libmini.dataset(history.path), history.dataset, history.r)
    libmini.dataset(history.path).verify()


def numbers(path, rows=30, per_file=10):
    return lance.write_dataset(pa.table({"id": range(rows)}), path, max_rows_per_file=per_file)


def ids(dataset, **options):
    return pa.table(dataset.scan(["id"], **options))["id"].to_pylist()


def test_members_of_a_struct_in_several_files(tmp_path):
    first = [None if i % 2 else {"x": i} for i in range(12)]
    second = [None if i % 3 else {"z": -i} for i in range(12)]
    theirs = lance.write_dataset(pa.table({"p": first}), tmp_path)
    theirs.add_columns(pa.table({"p": second}))
    theirs.add_columns(pa.field("p", pa.struct([("unset", pa.string())])))
    whole, ours = theirs.to_table()["p"].to_pylist(), libmini.dataset(tmp_path)
    for member in ("x", "z", "unset"):
        expected = [row and {member: row[member]} for row in whole]
        assert pa.table(ours.scan([f"p.{member}"]))["p"].to_pylist() == expected
        assert ours.count(f"p.{member} IS NULL") == sum(not row or row[member] is None for row in whole)
    assert ours.count("p IS NULL") == whole.count(None) == 4


def test_blobs_of_both_forms_in_one_column(tmp_path):
    field = pa.field("b", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
    table = pa.table([pa.array([b"one", None, b""], pa.large_binary())], schema=pa.schema([field]))
    lance.write_dataset(table, tmp_path, data_storage_version="2.1")
    lance.write_dataset(table, tmp_path, mode="append", data_storage_version="2.2")
    assert pa.table(libmini.dataset(tmp_path).scan(blobs="bytes"))["b"].to_pylist() == [b"one", None, b""] * 2


@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
def test_deletion_files_of_other_writers(tmp_path, codec):
    numbers(tmp_path, 3000, 3000).delete("id % 3 = 0")
    (file,) = (tmp_path / "_deletions").iterdir()

    def replace(offsets, dtype="uint32"):
        table = pa.table({"row_id": pa.array(offsets, pa.type_for_alias(dtype))})
        with pa.ipc.new_file(file, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
            writer.write_table(table)

    replace(range(999, -1, -1))
    assert ids(libmini.dataset(tmp_path)) == list(range(1000, 3000))
    for wrong in ([range(999)], [range(2001, 3001)], [range(1000), "int32"], [[None, *range(999)]]):
        replace(*wrong)
        with pytest.raises(libmini.CorruptError, match=file.name):
            ids(libmini.dataset(tmp_path))


def edit_manifest(path, change):
    """Puts the latest manifest's message through `change`."""
    file = min((path / "_versions").glob("*.manifest"))
    data = file.read_bytes()
    (position,) = struct.unpack_from("<Q", data, len(data) - 16)
    message = change(data[position + 4 : -16])
    file.write_bytes(data[:position] + struct.pack("<I", len(message)) + message + data[-16:])


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


@pytest.mark.parametrize("bit", [6, 9, 12, 15, 17, 18, 20, 22, 63])
def test_an_unknown_flag_is_refused_by_name(tmp_path, bit):
    numbers(tmp_path).delete("id = 1")
    edit_manifest(tmp_path, lambda message: message + bytes([9 << 3]) + varint(1 << bit))
    with pytest.raises(libmini.UnsupportedError, match=f"reader flag {bit}\\b"):
        libmini.dataset(tmp_path)
    assert libmini.dataset(tmp_path, 1).num_rows == 30


def test_counts_that_the_manifest_leaves_out_are_read(tmp_path):
    def hide(message):  # by giving them a field number that is unknown
        rows, deleted = bytes([4 << 3, 101]), bytes([4 << 3, 51, 4 << 3, 101])
        assert message.count(deleted) == 1
        return message.replace(deleted, bytes([10 << 3, 51]) + rows).replace(rows, bytes([10 << 3, 101]))

    numbers(tmp_path, 101, 101).delete("id % 2 = 0")
    edit_manifest(tmp_path, hide)
    ours = libmini.dataset(tmp_path)
    assert (ours.num_rows, ids(ours)) == (50, list(range(1, 101, 2)))


@pytest.mark.parametrize(("version", "words"), [("legacy", "legacy format 0.1"), ("2.3", "format 2.3")])
def test_other_file_formats_are_refused(tmp_path, version, words):
    lance.write_dataset(pa.table({"id": [1]}), tmp_path, data_storage_version=version)
    with pytest.raises(libmini.UnsupportedError, match=words):
        libmini.dataset(tmp_path)


def test_both_naming_schemes_at_once_are_refused(tmp_path):
    numbers(tmp_path)
    shutil.copy(next((tmp_path / "_versions").glob("*.manifest")), tmp_path / "_versions" / "2.manifest")
    with pytest.raises(libmini.CorruptError, match="both naming schemes"):
        libmini.dataset(tmp_path)


def test_a_cleanup_during_a_scan_names_the_file(tmp_path):
    theirs = numbers(tmp_path, 200, 1)
    batches = pa.RecordBatchReader.from_stream(libmini.dataset(tmp_path).scan())
    batches.read_next_batch()
    theirs.optimize.compact_files()
    theirs.cleanup_old_versions(retain_versions=1)
    with pytest.raises(OSError, match=r"data/\w+\.lance"):
        batches.read_all()


def test_a_file_name_cannot_lead_upwards(tmp_path):
    name = numbers(tmp_path).get_fragment(0).data_files()[0].path.encode()
    edit_manifest(tmp_path, lambda message: message.replace(name, b"../../" + name[6:]))
    with pytest.raises(libmini.CorruptError, match="not a plain name"):
        libmini.dataset(tmp_path)


def test_a_symbolic_link_needs_consent(tmp_path):
    numbers(path := tmp_path / "t.lance")
    (path / "data").rename(tmp_path / "elsewhere")
    (path / "data").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(libmini.NotAllowedError, match="allow_paths"):
        ids(libmini.dataset(path))
    assert ids(libmini.dataset(path, allow_paths=[tmp_path / "elsewhere"])) == list(range(30))


@pytest.mark.parametrize("detour", ["", "t.lance/../", "t.lance/%2e%2e/"])
def test_a_blob_elsewhere_needs_consent(tmp_path, detour):
    (outside := tmp_path / "t.lance-secret").write_bytes(b"secret")
    blobs = blob_array([Blob.from_uri(f"{tmp_path.as_uri()}/{detour}{outside.name}")])
    table = pa.table([blobs], schema=pa.schema([blob_field("b")]))
    lance.write_dataset(table, path := tmp_path / "t.lance", allow_external_blob_outside_bases=True)
    assert pa.table(libmini.dataset(path).scan())["b"][0]["kind"].as_py() == 3
    with pytest.raises(libmini.NotAllowedError, match=r"t\.lance-secret.*allow_paths"):
        libmini.dataset(path).take([0], blobs="bytes")
    for allowed in (outside, tmp_path, tmp_path.as_uri()):
        found = libmini.dataset(path, allow_paths=[allowed]).take([0], blobs="bytes")
        assert pa.table(found)["b"].to_pylist() == [b"secret"]


def test_a_branch_is_read_by_any_name_of_its_dataset(tmp_path):
    numbers(tmp_path / "real").create_branch("b")
    (tmp_path / "link").symlink_to(tmp_path / "real")
    assert ids(libmini.dataset(tmp_path / "link", branch="b")) == list(range(30))
    shutil.copytree(tmp_path / "real", tmp_path / "copy")
    with pytest.raises(libmini.NotAllowedError, match="real"):
        ids(libmini.dataset(tmp_path / "copy", branch="b"))


def test_splits_are_planned_after_pruning(tmp_path):
    ours = libmini.write_dataset(tmp_path, pa.table({"id": range(4000)}), max_rows_per_file=100)
    text = "id >= 1000 AND id < 1400"
    splits = ours.split(4, filter=text)
    assert [ids(ours, split=split, filter=text) for split in splits] == [
        list(range(start, start + 100)) for start in range(1000, 1400, 100)
    ]
    assert ours.split(4, filter="id < 0") == []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_reads_many_fragments_with_few_descriptors(tmp_path):
    numbers(tmp_path, 600, 2).delete("id % 100 = 0")
    ours, expected = libmini.dataset(tmp_path), [i for i in range(600) if i % 100]
    assert ids(ours) == expected
    if (child := os.fork()) == 0:
        try:
            held = len(os.listdir("/dev/fd"))
            resource.setrlimit(resource.RLIMIT_NOFILE, (held + 40, held + 40))
            os._exit(ids(ours) != expected or pa.table(ours.take(range(594)))["id"].to_pylist() != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
