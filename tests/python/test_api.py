"""Opening, scanning, taking and inspecting files."""

import array
import gc
import io
import mmap
import pickle
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.fs
import pytest

import libmini


class Counting(io.BytesIO):
    """Gives at most `most` bytes a read, and raises `failure` once that is set."""

    def __init__(self, data, most=1 << 30):
        super().__init__(data)
        self.sizes, self.most, self.failure = [], most, None

    def read(self, size=-1):
        if self.failure:
            raise self.failure
        self.sizes.append(size)
        return super().read(min(size, self.most))


def test_version_is_that_of_the_distribution():
    assert libmini.__version__ == version("libmini")


def test_every_public_name_is_documented():
    for name in libmini.__all__:
        public = getattr(libmini, name)
        assert public.__doc__, name
        for key, member in vars(public).items():
            if not key.startswith("_") and (callable(member) or isinstance(member, property)):
                assert member.__doc__, f"{name}.{key}"


def test_every_kind_of_source(sample, sample_path):
    data = sample_path.read_bytes()
    with open(sample_path, "rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        paths = [sample_path, str(sample_path), f"file://{sample_path}"]
        memory = [data, bytearray(data), memoryview(data), np.frombuffer(data, np.uint8), pa.py_buffer(data)]
        objects = [stream, mapped, io.BytesIO(data), Counting(data, most=999), pa.BufferReader(data)]
        for source in paths + memory + objects:
            with libmini.open(source) as file:
                assert pa.table(file.scan()).equals(sample, check_metadata=True), type(source)
        assert not stream.closed


def test_memory_is_pinned_while_the_file_is_open(sample_path):
    data = bytearray(sample_path.read_bytes())
    with libmini.open(data), pytest.raises(BufferError):
        data.clear()
    data.clear()


def test_schema_and_metadata(sample, sample_file):
    assert sample_file.num_rows == len(sample_file) == len(sample)
    assert pa.schema(sample_file.schema).equals(sample.schema, check_metadata=True)
    assert sample_file.schema.names == sample.column_names
    assert sample_file.metadata == {"origin": "tests"}


def test_scan_selects_columns_and_rows(sample, sample_file):
    got = pa.table(sample_file.scan(["kind", "point.y"], start=5, stop=70_000))
    assert got["kind"].equals(sample["kind"][5:70_000])
    assert got["point"].type == pa.struct({"y": pa.int64()})
    assert pa.table(sample_file.scan([])).num_rows == len(sample)
    assert pa.table(sample_file.scan(start=9, stop=9)).equals(sample[:0])
    ranges = sample_file.scan(["id"], start=2, stop=101, ranges=[(0, 4), (7, 7), (100, 103)])
    assert pa.table(ranges)["id"].to_pylist() == [2, 3, 100]


@pytest.mark.parametrize(
    "convert",
    [list, np.ndarray.tolist, np.asarray, pa.array, lambda m: pa.chunked_array([m[:3], pa.array(m)[3:]])],
)
def test_scan_with_a_mask(sample, sample_file, convert):
    mask = np.random.default_rng(1).random(1001) < 0.3
    got = pa.table(sample_file.scan(start=7, stop=1008, mask=convert(mask)))
    assert got.equals(sample[7:1008].filter(mask))


@pytest.mark.parametrize("item", [float("nan"), "False", 1, np.int64(1), pa.scalar(1), [True]])
def test_a_mask_holds_only_booleans(sample_file, item):
    with pytest.raises(TypeError, match="sequence of booleans"):
        sample_file.scan(stop=2, mask=[True, item])


def test_a_masked_row_number_is_refused(sample_file):
    with pytest.raises(TypeError):
        sample_file.take(np.ma.array([1, 2], mask=[False, True]))


@pytest.mark.parametrize(
    "mask",
    [
        pa.array([True, None, True, False]),
        list(pa.array([True, None, True, False])),
        [True, None, np.True_, np.False_],
        pd.array([True, None, True, False], "boolean"),
        np.ma.array([True, True, True, False], mask=[False, True, False, False]),
    ],
)
def test_a_null_in_a_mask_drops_its_row(sample_file, mask):
    assert pa.table(sample_file.scan(stop=4, mask=mask))["id"].to_pylist() == [0, 2]


def test_batches_are_bounded_and_know_their_rows(sample_file):
    scan = sample_file.scan(["id"], ranges=[(10, 150), (1000, 1100)], batch_rows=100)
    batches = list(scan)
    assert scan.num_rows == sum(map(len, batches)) == 240
    assert max(map(len, batches)) == 100
    for batch in [*batches, *sample_file.take([9, 3, 3, 4])]:
        assert (
            batch.row_numbers == pa.record_batch(batch)["id"].to_pylist() == pa.table(batch)["id"].to_pylist()
        )
    assert max(map(len, sample_file.scan(["id"], stop=9999, batch_bytes=8000))) <= 1000


def test_results_repeat_and_outlive_the_file(sample, sample_path):
    with libmini.open(sample_path) as file:
        scan, taken, schema = file.scan(stop=10), file.take([1]), file.schema
        eager = scan.read_all()
    assert file.closed
    del file
    gc.collect()
    for _ in range(2):
        assert pa.table(scan).equals(sample[:10])
        assert pa.table(eager).equals(sample[:10])
        assert pa.table(taken).equals(sample[1:2])
        assert pa.schema(scan) == pa.schema(taken) == pa.schema(schema) == sample.schema


def test_dictionaries_and_field_ids(sample, sample_file):
    kinds = pa.table(sample_file.scan(["kind"], dictionaries=True))["kind"]
    assert kinds.type == pa.dictionary(pa.int32(), pa.string())
    assert kinds.cast(pa.string()).equals(sample["kind"])
    number = next(field.id for field in sample_file.fields() if field.path == "kind")
    schema = pa.schema(sample_file.take([0], field_ids=[number], with_field_ids=True))
    assert schema.names == ["kind"]
    assert schema[0].metadata == {b"lance:field_id": str(number).encode()}


def test_blobs(tmp_path):
    field = pa.field("b", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
    values = [b"x" * 5000, b"yz"]
    libmini.write(tmp_path / "f", pa.table([values], schema=pa.schema([field])), version="2.1")
    with libmini.open(tmp_path / "f") as file:
        assert pa.table(file.scan(blobs="bytes"))["b"].to_pylist() == values
        place = pa.table(file.take([1], blobs="descriptors"))["b"][0].as_py()
    assert (tmp_path / "f").read_bytes()[place["position"] :][: place["size"]] == b"yz"


ROWS = [100, 3, 3, 0, 127]
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        tuple(ROWS),
        list(np.array(ROWS)),
        array.array("H", ROWS),
        np.array(ROWS, ">i4"),
        np.array(ROWS[::-1])[::-1],
        np.repeat(ROWS, 2)[::2],
        pa.array([1, *ROWS])[1:],
        pa.chunked_array([ROWS[:2], ROWS[2:]]),
        *(np.array(ROWS, kind) for kind in INTEGERS),
        *(pa.array(np.array(ROWS, kind)) for kind in INTEGERS),
    ],
)
def test_take_with_every_kind_of_index(sample, sample_file, rows):
    assert pa.table(sample_file.take(rows)).equals(sample.take(ROWS))


def test_take_negative_empty_and_lazy_rows(sample, sample_file):
    def ids(rows):
        return pa.table(sample_file.take(rows, ["id"]))["id"].to_pylist()

    last = len(sample) - 1
    assert ids([-1, -len(sample)]) == [last, 0]
    assert ids(np.array([-1, -128], np.int8)) == ids(pa.array([-1, -128], pa.int16())) == [last, last - 127]
    assert ids(range(9, 0, -4)) == ids(iter([9, 5, 1])) == [9, 5, 1]
    assert ids([]) == ids(np.array([])) == ids(pa.array([])) == []


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda f: f.take([200_000]), IndexError, "row 200000 .* 200000 rows"),
        (lambda f: f.take([-200_001]), libmini.RowOutOfRangeError, "row -200001"),
        (lambda f: f.take([1 << 70]), libmini.RowOutOfRangeError, str(1 << 70)),
        (lambda f: f.take(np.array([2**64 - 1], "u8")), libmini.RowOutOfRangeError, str(2**64 - 1)),
        (lambda f: f.take(pa.array([1, None])), ValueError, "null"),
        (lambda f: f.take([0], ["nope"]), KeyError, "nope"),
        (lambda f: f.scan(["point.z"]), libmini.ColumnNotFoundError, "point.z"),
        (lambda f: f.scan(field_ids=[99]), libmini.ColumnNotFoundError, "99"),
        (lambda f: f.pages("nope"), libmini.ColumnNotFoundError, "nope"),
        (lambda f: f.scan(["id\0"]), ValueError, "NUL"),
        (lambda f: f.scan(["id"], field_ids=[0]), ValueError, "not both"),
        (lambda f: f.scan(stop=200_001), IndexError, "out of range"),
        (lambda f: f.scan(start=-1), IndexError, "out of range"),
        (lambda f: f.scan(start=5, stop=4), ValueError, "ends before"),
        (lambda f: f.scan(ranges=[(5, 9), (0, 6)]), ValueError, "range"),
        (lambda f: f.scan(mask=[True]), ValueError, "1 entries for 200000 rows"),
        (lambda f: f.scan(stop=1, mask=[True] * 99), ValueError, "99 entries for 1 rows"),
        (lambda f: f.scan(batch_rows=0), ValueError, "batch_rows"),
        (lambda f: f.scan(blobs="x"), ValueError, "descriptors"),
        (lambda f: f.read_buffer(1), ValueError, "buffer"),
        (lambda f: (f.close(), f.take([0])), ValueError, "closed"),
    ],
)
def test_wrong_values_are_our_errors(sample_file, call, kind, words):
    with pytest.raises(kind, match=words) as caught:
        call(sample_file)
    assert isinstance(caught.value, libmini.Error)


@pytest.mark.parametrize(
    "call",
    [
        lambda f: f.take(3),
        lambda f: f.take([1.0]),
        lambda f: f.take([True]),
        lambda f: f.take(b"\x01"),
        lambda f: f.take(np.array([True])),
        lambda f: f.take(np.zeros((2, 2), int)),
        lambda f: f.take(pa.array([1.0])),
        lambda f: f.take([0], "id"),
        lambda f: f.scan([0]),
        lambda f: f.scan(stop=1, mask=np.array([1])),
        lambda f: f.scan(batchrows=1),
        lambda f: libmini.open(3),
        lambda f: libmini.open(io.StringIO()),
    ],
)
def test_wrong_types_are_type_errors(sample_file, call):
    with pytest.raises(TypeError):
        call(sample_file)


def test_files_that_cannot_be_opened(sample_path, tmp_path):
    with pytest.raises(FileNotFoundError, match="missing") as caught:
        libmini.open(tmp_path / "missing")
    again = pickle.loads(pickle.dumps(caught.value))
    assert (type(again), again.errno, str(again)) == (libmini.NotFoundError, 2, str(caught.value))
    for data in (b"", b"no Lance file" * 9, sample_path.read_bytes()[:-1]):
        with pytest.raises(libmini.CorruptError):
            libmini.open(data)
    with pytest.raises(libmini.Error, match="directory"):
        libmini.open(tmp_path)
    with pytest.raises(libmini.LimitError):
        libmini.open(sample_path, max_columns=2)


def test_damage_is_a_corrupt_error(sample, damaged_bytes):
    file = libmini.open(damaged_bytes)
    scan = file.scan()
    for read in (file.verify, scan.read_all, lambda: list(scan), lambda: pa.table(scan)):
        with pytest.raises(libmini.CorruptError, match="score"):
            read()
    with pytest.raises(libmini.CorruptError, match="score"):
        file.take(range(190_000, 190_100))
    with pytest.raises(pa.ArrowInvalid, match="score"):
        pa.RecordBatchReader.from_stream(scan).read_all()
    file.verify(["id"])
    unchecked = pa.table(libmini.open(damaged_bytes, checksums=False).scan())
    assert unchecked["id"].equals(sample["id"]) and not unchecked["score"].equals(sample["score"])


def test_an_unrelated_exception_is_not_replaced(damaged_bytes):
    def failed_capsule():
        capsule = libmini.open(damaged_bytes).scan().__arrow_c_stream__()
        with pytest.raises(pa.ArrowInvalid):
            pa.RecordBatchReader._import_from_c_capsule(capsule).read_all()
        return capsule

    with pytest.raises(ZeroDivisionError):
        print(failed_capsule(), 1 / 0)


def test_a_sources_exception_comes_back_as_itself(sample, sample_path):
    source = Counting(sample_path.read_bytes())
    file = libmini.open(source)
    source.failure = LookupError("the disk is elsewhere")
    reads = [lambda: file.take([5]), lambda: pa.table(file.scan()), file.verify, lambda: libmini.open(source)]
    for read in reads:
        with pytest.raises(LookupError) as caught:
            read()
        assert caught.value is source.failure
    with pytest.raises(OSError, match="the disk is elsewhere"):
        pa.RecordBatchReader.from_stream(file.scan()).read_all()
    source.failure = None
    assert pa.table(file.take([5])).equals(sample[5:6])
    source.truncate(10)
    with pytest.raises(libmini.InputOutputError, match="gave 0 bytes"):
        file.take([100_000])


def test_reads_of_one_row_are_few_and_counted(sample_path):
    source = Counting(sample_path.read_bytes())
    with libmini.open(source) as file:
        assert len(source.sizes) <= 2
        file.take([123_456], ["id", "score", "kind", "tags"])
        assert len(source.sizes) <= 6 and sum(source.sizes) < 400_000
        counters = file.counters
        assert (counters.reads, counters.bytes) == (len(source.sizes), sum(source.sizes))
        assert counters.columns_parsed == 4


def test_memory_limit_and_reuse(sample, sample_path):
    with libmini.open(sample_path, memory_limit=1 << 20) as file:
        with pytest.raises(libmini.MemoryLimitError):
            pa.table(file.scan())
        assert pa.table(file.scan(threads=1)).equals(sample)
    context = libmini.Context(threads=2)
    table = pa.table(libmini.open(sample_path, context=context).scan())
    assert context.memory.held >= table.nbytes
    del table
    assert context.memory.reusable > 0
    context.trim()
    assert context.memory.reusable == 0 and context.memory.held < 100_000


def test_contexts_are_shared(sample_file):
    shared = libmini.Context.shared()
    assert shared is libmini.Context.shared(shared.threads)
    sample_file.verify()
    assert shared.memory.reusable > 0
    libmini.trim_memory()
    assert shared.memory.reusable == 0


@pytest.mark.parametrize("wrap", [bytes, io.BytesIO])
def test_threads_share_a_file(sample, sample_path, wrap):
    file = libmini.open(wrap(sample_path.read_bytes()))
    rows = np.random.default_rng(2).integers(0, len(sample), (64, 20))
    with ThreadPoolExecutor(4) as pool:
        assert pa.concat_tables(pool.map(lambda some: pa.table(file.take(some)), rows)).equals(
            sample.take(rows.ravel())
        )


def test_splits_and_byte_ranges(sample_file):
    rows, size = sample_file.num_rows, sample_file.info.bytes
    by_bytes = [sample_file.rows_for_bytes(0, size // 2), sample_file.rows_for_bytes(size // 2, size)]
    for parts in (sample_file.split(4), sample_file.split(3, ["tags"]), by_bytes):
        assert [0, *(stop for _, stop in parts)] == [*(start for start, _ in parts), rows]
    assert 0 < sum(stop - start for start, stop in sample_file.scan(["kind"]).byte_ranges()) < size / 4


def test_inspection(sample_path, sample_file):
    info = sample_file.info
    assert (info.version, info.bytes, info.has_checksums) == ("2.2", sample_path.stat().st_size, True)
    paths = [column.field.path for column in sample_file.columns()]
    assert paths == ["id", "score", "kind", "tags.item", "point.x", "point.y"]
    pages = sample_file.pages("kind")
    assert pages == sample_file.pages(2)
    assert sum(page.rows for page in pages) == info.rows
    assert (pages[0].layout, pages[0].dictionary_items, pages[0].inline_chunk_meta) == ("mini-block", 3, True)


def test_reprs(sample_file):
    assert "sample.lance': Lance 2.2, 200,000 rows, 5 columns ['id', " in repr(sample_file)
    assert repr(sample_file.scan(["id"], stop=3)) == "<libmini.Scan: 3 rows, 1 column ['id']>"
    assert repr(sample_file.take([1, 2], ["id"])) == "<libmini.Batches: 2 rows, 1 column ['id']>"
    sample_file.close()
    assert repr(sample_file) == "<libmini.File: closed>"


@pytest.mark.parametrize("is_in_file_system", [False, True])
def test_a_file_object_that_reads_its_own_file_gets_an_error(sample, sample_path, is_in_file_system):
    armed = []

    class Reentrant(io.BytesIO):
        def read(self, size=-1):
            for file in armed:
                file.take([0])
            return super().read(size)

    class Handler(pyarrow.fs.FSSpecHandler):
        def open_input_file(self, path):
            return pa.PythonFile(Reentrant(sample_path.read_bytes()), "r")

        def get_type_name(self):
            return "reentrant"

        def get_file_info(self, paths):
            return pyarrow.fs.LocalFileSystem().get_file_info(paths)

    if is_in_file_system:
        file = libmini.open(sample_path, filesystem=pyarrow.fs.PyFileSystem(Handler(None)))
    else:
        file = libmini.open(Reentrant(sample_path.read_bytes()))
    armed.append(file)
    with pytest.raises(libmini.InvalidArgumentError, match="inside a read of its own file object"):
        file.take([5])
    armed.clear()
    assert file.take([5]).to_arrow().equals(sample.take([5]))
