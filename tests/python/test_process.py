"""Pickling, fork, signals and exit. What could upset the test run has an interpreter of its own."""

import io
import pickle
import subprocess
import sys
import textwrap

import pyarrow as pa
import pytest

import libmini


def run(script, *arguments):
    prelude = (
        "import io, os, signal, sys, time, libmini, pyarrow as pa\n"
        "path = sys.argv[1]\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a background job ignores it
    )
    command = [sys.executable, "-c", prelude + textwrap.dedent(script), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()


def test_files_pickle(sample, sample_path, monkeypatch):
    data = sample_path.read_bytes()
    monkeypatch.chdir(sample_path.parent)
    with open(sample_path.name, "rb") as stream:
        sources = [sample_path.name, sample_path, stream, data, memoryview(data), io.BytesIO(data)]
        files = [libmini.open(source, context=libmini.Context(threads=2)) for source in sources]
        pickles = [pickle.dumps(file) for file in [*files, libmini.open(sample_path.name)]]
    monkeypatch.chdir("/")
    assert max(map(len, pickles[:3])) < 1000
    for pickled in pickles:
        assert pa.table(pickle.loads(pickled).take([7])).equals(sample[7:8])


def test_a_pickle_notices_another_schema_of_the_same_size(tmp_path):
    libmini.write(tmp_path / "f", pa.table({"a": [1.5]}))
    pickled = pickle.dumps(libmini.open(tmp_path / "f"))
    libmini.write(tmp_path / "f", pa.table({"b": [1.5]}))
    with pytest.raises(libmini.InputOutputError, match="changed"):
        pickle.loads(pickled)


def test_a_pickle_notices_another_file_at_its_path(sample, tmp_path):
    libmini.write(tmp_path / "f", sample[:5])
    pickled = pickle.dumps(libmini.open(tmp_path / "f"))
    libmini.write(tmp_path / "f", sample[:6])
    with pytest.raises(libmini.InputOutputError, match="changed"):
        pickle.loads(pickled)


def test_files_and_threads_survive_fork(sample_path, tmp_path):
    script = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # of fork() beside threads
        files = [libmini.open(path, threads=4), libmini.open(open(path, "rb"), threads=4)]
        table = pa.table(files[0].scan())
        writer = libmini.Writer(sys.argv[2], table.schema)
        writer.write(table)

        def works():
            libmini.write(io.BytesIO(), table, threads=4)
            return all(pa.table(file.scan()).equals(table) for file in files * 3)

        assert works()
        for _ in range(3):
            if os.fork() == 0:
                del writer  # must leave the parent's file alone
                os._exit(not works())
        assert works() and [os.wait()[1] for _ in range(3)] == [0, 0, 0]
        writer.close()
        print(libmini.open(sys.argv[2]).num_rows)
    """
    assert run(script, sample_path, tmp_path / "f") == "200000"


@pytest.mark.parametrize(
    "call",
    [
        "file.take(rows)",
        "file.verify()",
        "file.scan().read_all()",
        "pa.table(file.scan())",
        "pa.RecordBatchReader.from_stream(file.scan()).read_all()",
    ],
)
def test_ctrl_c_stops_a_read(sample_path, call):
    """A timer fires all the time. Its handler acts as Ctrl-C does, but only in the middle of a read."""
    script = f"""
        file = libmini.open(path, threads=1)
        rows = pa.array(range(len(file)))
        for _ in range(2):  # the first time fills the caches
            before = file.counters.bytes
            {call}
        whole = file.counters.bytes - before

        def handler(number, frame):
            if 0 < file.counters.bytes - before < whole:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        try:
            while True:
                before = file.counters.bytes
                try:
                    {call}
                except OSError:  # what pyarrow makes of it, which must not swallow the interrupt
                    pass
        except KeyboardInterrupt:
            time.sleep(0.01)  # a second interrupt would show here
            print(file.counters.bytes - before < whole, file.take([1]).num_rows)
    """
    assert run(script, sample_path) == "True 1"


def test_ctrl_c_stops_a_write(sample_path, tmp_path):
    """The input is a stream that runs no Python code, and has rows left if the write was cut short."""
    script = """
        reader = pa.concat_tables([pa.table(libmini.open(path).scan())] * 500).to_reader()

        class Stream:
            def __arrow_c_stream__(self):
                signal.setitimer(signal.ITIMER_REAL, 0.2)
                return reader.__arrow_c_stream__()

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            libmini.write(sys.argv[2], Stream(), compression="zstd")
        except KeyboardInterrupt:
            print(reader.read_all().num_rows > 0)
    """
    assert run(script, sample_path, tmp_path / "f") == "True"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("value_bytes", [100, 32 << 20])
def test_ctrl_c_stops_a_page_that_is_being_compressed(tmp_path, value_bytes):
    """The page would take half a minute. Whichever thread has it, the main one hears the signal."""
    script = f"""
        import numpy as np

        data = np.random.default_rng(0).integers(97, 101, 32 << 20, np.uint8)
        values = pa.array(data[: len(data) - len(data) % {value_bytes}].view("S{value_bytes}"), pa.binary())
        table = pa.table({{"small": np.arange(len(values)), "slow": values}})
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        options = dict(compression="zstd", compression_level=19, page_bytes=1 << 30, threads=2)
        try:
            libmini.write(sys.argv[1], table, **options)
        except KeyboardInterrupt:
            print(sum(os.times()[:2]) < 10)
    """
    assert run(script, tmp_path / "f") == "True"


@pytest.mark.parametrize("pool_has_started", [False, True])
def test_a_thread_reads_on_after_the_main_one_ends(sample_path, pool_has_started):
    script = f"""
        import threading, fsspec
        store = fsspec.filesystem("memory")
        store.put_file(path, "/f")
        file = libmini.open("/f", filesystem=store, coalesce_gap=1)

        def read():
            before = file.counters
            ids = pa.table(file.take([5, 150_000]))["id"].to_pylist()
            after = file.counters
            return ids, after.reads - before.reads > after.round_trips - before.round_trips

        if {pool_has_started}:
            read()
        threading.Thread(target=lambda: (threading.main_thread().join(), print(*read()))).start()
    """
    assert run(script, sample_path) == "[5, 150000] True"


def test_exit_with_everything_still_open(sample_path, tmp_path):
    script = """
        file = libmini.open(io.BytesIO(open(path, "rb").read()))
        reader = pa.RecordBatchReader.from_stream(file.scan())
        batch, taken = reader.read_next_batch(), file.take([1])
        writer = libmini.Writer(sys.argv[2], batch.schema)
        writer.write(batch)
        import warnings; warnings.filterwarnings("ignore", "a libmini.Writer was dropped")
    """
    run(script, sample_path, tmp_path / "f")
    assert list(tmp_path.iterdir()) == []


def test_files_with_memory_limits_share_their_threads(sample_path):
    script = """
        count = lambda: len(os.listdir("/proc/self/task"))
        files = [libmini.open(path, threads=3, memory_limit=256 << 20) for _ in range(10)]
        before = count()
        for file in files:
            file.verify()
        print(count() - before)
    """
    assert 1 <= int(run(script, sample_path)) <= 2


def test_trimming_gives_memory_to_the_system(sample_path):
    script = """
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        file = libmini.open(path, threads=2)
        before = resident()
        tables, others = zip(*[(file.scan().read_all(), bytearray(100_000)) for _ in range(20)])
        taken = resident() - before
        del tables
        libmini.trim_memory()
        print(taken >> 20, (resident() - before) >> 20)
    """
    taken, kept = map(int, run(script, sample_path).split())
    assert taken > 100 and kept < 20
