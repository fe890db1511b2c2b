"""Writing files from Python."""

import gc
import io
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import libmini


def written(data, **options):
    sink = io.BytesIO()
    libmini.write(sink, data, **options)
    return sink.getvalue()


def read(source):
    return pa.table(libmini.open(source).scan())


@pytest.mark.parametrize("empty", ["none", "of the first", "of the second"])
@pytest.mark.parametrize(
    ("keys", "entries", "ordered"),
    [(pa.uint8(), 200, False), (pa.int8(), 100, False), (pa.uint16(), 40_000, False), (pa.int8(), 2, True)],
)
def test_dictionaries_that_cannot_share_a_page(keys, entries, ordered, empty):
    def batch(prefix):
        words = [f"{prefix}{i}" for i in range(entries)]
        column = pa.DictionaryArray.from_arrays(pa.array(range(entries), keys), words, ordered=ordered)
        return pa.record_batch({"d": column})

    first, second = batch("a"), batch("b")
    between = {"none": [], "of the first": [first[:0]], "of the second": [second[:0]]}[empty]
    assert read(written([first, *between, second]))["d"].chunks == [first["d"], second["d"]]


def test_a_take_across_dictionaries_holds_only_what_it_uses():
    pages = [
        pa.table({"d": pa.array([f"{page} {n:0100}" for n in range(1_000)]).dictionary_encode()})
        for page in range(20)
    ]
    rows = [n * 7_919 % 20_000 for n in range(5_000)]
    found = pa.table(libmini.open(written(pages, buffer_bytes=1)).take(rows, batch_bytes=65_536))
    assert found["d"].to_pylist() == [f"{row // 1_000} {row % 1_000:0100}" for row in rows]
    assert found["d"].num_chunks < 50


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()], ids=str)
def test_long_strings_that_repeat_are_stored_once(kind):
    rng = np.random.default_rng(0)
    texts = [rng.bytes(2_000).hex() for _ in range(300)]
    picked = [None if n < 10 else texts[n] for n in rng.integers(0, 300, 6_000)]
    table = pa.table({"s": pa.array(picked, kind)})
    data = written(table.to_batches(100))
    assert len(data) < 300 * 4_000 * 1.1
    assert read(data)["s"].to_pylist() == picked
    assert len(libmini.open(written(table, page_bytes=4 << 20)).pages("s")) >= 5


def test_rare_long_strings_are_not_taken_for_repeats():
    rng = np.random.default_rng(0)
    table = pa.table({"s": [rng.bytes(20_000) if rng.random() < 0.1 else None for _ in range(10_000)]})
    data = written(table)
    assert len(libmini.open(data).pages("s")) >= 5  # which threads can share out
    assert read(data).equals(table)


def test_every_kind_of_data(sample, sample_file):
    table = sample[:1000]
    batches = table.to_batches(300)
    for data in (
        table,
        table.to_batches()[0],
        batches,
        iter(batches),
        table.to_reader(),
        [table[:1], table[1:]],
    ):
        assert read(written(data)).equals(table, check_metadata=True)
    for data in (sample_file.scan(stop=1000), sample_file.take(range(1000))):
        assert read(written(data)).equals(table, check_metadata=True)
    assert read(written(table[:0])).equals(table[:0])


def test_targets_and_thread_counts_give_the_same_bytes(sample, sample_path):
    class Trickle(io.RawIOBase):
        data = b""

        def write(self, data):
            self.data += data[:500_000]
            return min(len(data), 500_000)

    sink = Trickle()
    info = libmini.write(sink, sample, threads=3)
    assert sink.data == written(sample, threads=1) == sample_path.read_bytes()
    assert (info.rows, info.written_bytes) == (len(sample), len(sink.data))


def test_options_reach_the_file(sample, tmp_path):
    def opened(**options):
        file = libmini.open(written(sample, **options))
        assert pa.table(file.scan()).equals(sample)
        return file

    assert opened(version="2.1").info.version == "2.1"
    assert not opened(checksums=False).info.has_checksums
    assert not opened(statistics=False).columns()[0].has_statistics
    assert "zstd" in opened(compression="zstd", compression_level=1).pages("id")[0].values
    assert opened(hints={"structural-encoding": "fullzip"}).pages("id")[0].layout == "full-zip"
    assert len(opened(page_bytes=1 << 18).pages("id")) > len(opened().pages("id"))
    assert opened(metadata={"by": "me"}).metadata == {"origin": "tests", "by": "me"}
    libmini.write(tmp_path / "synced", sample[:5], sync=True)
    assert read(tmp_path / "synced").equals(sample[:5])


def test_a_writer_tells_its_progress(sample, tmp_path):
    path = tmp_path / "f.lance"
    with libmini.Writer(path, sample.schema) as writer:
        writer.write(sample[:5000])
        assert writer.info.rows == 5000 and writer.info.buffered_bytes > 0
        writer.flush()
        assert writer.info.buffered_bytes == 0 and writer.info.estimated_bytes > 0
        writer.set_metadata("origin", "replaced")
        number = writer.add_buffer(b"index")
        assert not path.exists() and "open, 5,000 rows" in repr(writer)
    writer.close()
    assert writer.closed and writer.info.estimated_bytes == path.stat().st_size
    with libmini.open(path) as file:
        assert (file.read_buffer(number), file.metadata) == (b"index", {"origin": "replaced"})
    with pytest.raises(libmini.InvalidArgumentError, match="closed"):
        writer.write(sample)


def test_statistics():
    columns = {
        "i": [3, None, -1],
        "f": [0.5, float("nan"), 2.0],
        "b": [True, False, None],
        "a.b": [{"s": "é"}, {"s": "a"}, None],
        "l": [["y"], [], ["x"]],
        "raw": [b"\xff", b"\x00", None],
        "d": [Decimal("-1.25"), Decimal("7.50"), None],
    }
    table = pa.table(columns)
    with libmini.Writer(io.BytesIO(), table.schema) as writer:
        writer.write(table)
        with pytest.raises(libmini.InvalidArgumentError, match="finished"):
            print(writer.statistics)
    found = {column.path: column for column in writer.statistics}
    assert repr({path: (column.min, column.max) for path, column in found.items()}) == repr(
        {
            "i": (-1, 3),
            "f": (0.5, 2.0),
            "b": (False, True),
            "`a.b`.s": ("a", "é"),
            "l.item": ("x", "y"),
            "raw": (b"\x00", b"\xff"),
            "d": (Decimal("-1.25"), Decimal("7.50")),
        }
    )
    assert (found["i"].nulls, found["f"].nans) == (1, 1)


def test_an_unfinished_file_leaves_the_older_one(sample, tmp_path):
    path = tmp_path / "f.lance"
    path.write_bytes(b"older")
    with pytest.raises(ZeroDivisionError), libmini.Writer(path, sample.schema) as writer:
        writer.write(sample)
        writer.flush()
        raise ZeroDivisionError
    with pytest.warns(RuntimeWarning, match="f.lance"):
        libmini.Writer(path, sample.schema).write(sample)
        gc.collect()
    assert [(found.name, found.read_bytes()) for found in tmp_path.iterdir()] == [("f.lance", b"older")]


def test_a_failed_writer_stays_failed(sample, tmp_path):
    writer = libmini.Writer(tmp_path / "f", sample.schema)
    for call in (lambda: writer.write(sample.drop(["kind"])), lambda: writer.write(sample), writer.close):
        with pytest.raises(libmini.InvalidArgumentError):
            call()
    assert list(tmp_path.iterdir()) == []


def test_an_inputs_exception_comes_back_as_itself(sample, tmp_path):
    failure = LookupError("no more rows")

    def batches():
        yield from sample[:10].to_batches()
        raise failure

    for data in (batches(), pa.RecordBatchReader.from_batches(sample.schema, batches())):
        with pytest.raises(LookupError) as caught:
            libmini.write(tmp_path / "f", data)
        assert caught.value is failure
    writer = libmini.Writer(tmp_path / "f", sample.schema)
    with pytest.raises(LookupError):
        writer.write(batches())
    with pytest.raises(libmini.Error, match="no more rows"):
        writer.close()
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_input_is_a_corrupt_error(damaged_bytes):
    with pytest.raises(libmini.CorruptError):
        written(libmini.open(damaged_bytes).scan())


def test_a_sinks_exception_comes_back_as_itself(sample):
    class Full:
        def write(self, data):
            raise EOFError("full")

    with pytest.raises(EOFError, match="full"):
        libmini.write(Full(), sample)


def test_a_sink_cannot_reenter_its_writer(sample):
    class Meddling:
        def write(self, data):
            writer.discard()

    writer = libmini.Writer(Meddling(), sample.schema)
    writer.write(sample)
    with pytest.raises(libmini.InvalidArgumentError, match="in use"):
        writer.close()


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"version": "2.0"}, libmini.UnsupportedError),
        ({"version": "3"}, libmini.InvalidArgumentError),
        ({"compression": "gzip"}, libmini.InvalidArgumentError),
        ({"threads": 0}, libmini.InvalidArgumentError),
        ({"memory_limit": 10_000}, libmini.MemoryLimitError),
        ({"compresion": "zstd"}, TypeError),
    ],
)
def test_bad_options(sample, tmp_path, options, kind):
    with pytest.raises(kind):
        libmini.write(tmp_path / "f", sample, **options)
    assert list(tmp_path.iterdir()) == []


def test_bad_data_and_targets(sample, tmp_path):
    with pytest.raises(libmini.UnsupportedError, match="when"):
        written(pa.table({"when": pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])}))
    with pytest.raises(libmini.InvalidArgumentError, match="struct"):
        written(pa.array([1]))
    with pytest.raises(libmini.InvalidArgumentError, match="no batch"):
        written([])
    for data in ({"a": [1]}, [1], "text", None):
        with pytest.raises(TypeError, match="__arrow_c_stream__"):
            written(data)
    for target in (io.StringIO(), 3):
        with pytest.raises(TypeError):
            libmini.write(target, sample)
    with pytest.raises(libmini.NotFoundError):
        libmini.write(tmp_path / "no" / "f", sample)
