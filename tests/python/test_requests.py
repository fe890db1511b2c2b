"""Remote reads that do not block the library: overlap, failure, cancellation, fork and exit."""

import os
import signal
import subprocess
import sys
import threading
import time

import pyarrow as pa
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import libmini


class Hooked(MemoryFileSystem):
    """Calls `hook(start, end)` before each read."""

    cachable = False
    hook = None

    def cat_file(self, path, start=None, end=None, **options):
        if self.hook:
            self.hook(start, end)
        return super().cat_file(path, start, end, **options)


@pytest.fixture
def remote(sample_path, tmp_path):
    filesystem, path = Hooked(), str(tmp_path / "f")
    filesystem.pipe_file(path, sample_path.read_bytes())
    yield filesystem, path
    filesystem.rm_file(path)


def test_a_batch_is_decoded_while_later_reads_are_pending(sample, remote):
    filesystem, path = remote
    file = libmini.open(path, filesystem=filesystem, coalesce_gap=0, max_read_bytes=32 << 10)
    late = file.scan(["score"], start=190_000, stop=190_001)
    late.read_all()
    middle = sum(late.byte_ranges()[-1]) // 2
    first_batch_seen = threading.Event()

    def hook(start, end):
        assert not start <= middle < end or first_batch_seen.wait(30)

    filesystem.hook = hook
    batches = []
    for batch in file.scan(["score"], batch_rows=20_000):
        batches.append(pa.record_batch(batch))
        first_batch_seen.set()
    assert pa.Table.from_batches(batches).equals(sample.select(["score"]))


def test_a_scan_counts_its_own_requests(remote):
    filesystem, path = remote
    file, sizes = libmini.open(path, filesystem=filesystem), []
    filesystem.hook = lambda start, end: sizes.append(end - start)
    scan, idle = file.scan(["score"]), file.scan()
    pa.table(scan)
    list(scan)
    assert (scan.counters.reads, scan.counters.bytes) == (len(sizes), sum(sizes))
    assert idle.counters == libmini.Counters(0, 0, 0, 0)


def test_the_original_exception_comes_back_and_the_file_stays_usable(sample, remote):
    filesystem, path = remote
    file = libmini.open(path, filesystem=filesystem, max_read_bytes=100_000)
    failure = ConnectionResetError("the server said \n\x1b[2J and \N{SNOWMAN}" * 100)

    def hook(start, end):
        raise failure

    filesystem.hook = hook
    for read in (
        lambda: libmini.open(path, filesystem=filesystem),
        lambda: file.take([5, 150_000]),
        lambda: pa.table(file.scan()),
        lambda: list(file.scan()),
        file.verify,
    ):
        with pytest.raises(ConnectionResetError) as raised:
            read()
        assert raised.value is failure
    filesystem.hook = None
    assert pa.table(file.scan()).equals(sample)


def test_a_short_answer_is_an_error(remote):
    filesystem, path = remote
    file = libmini.open(path, filesystem=filesystem)
    filesystem.cat_file = lambda *arguments, **options: b"short"
    with pytest.raises(libmini.InputOutputError, match="gave 5 bytes"):
        file.take([5])


@pytest.mark.parametrize("call", ["open", "take", "scan"])
def test_ctrl_c_ends_a_wait_and_cancels_what_has_not_begun(sample, remote, call):
    filesystem, path = remote
    file = libmini.open(path, filesystem=filesystem, coalesce_gap=0, max_read_bytes=4096)
    file.take([0])
    begun, over = [], threading.Event()

    def interrupt_once_waiting():
        """A pool that is interrupted while it starts a thread loses count of that one."""
        seen = 0
        while seen != (seen := len(begun)):
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGINT)

    def hook(start, end):
        begun.append(start)
        if begun[0] == start:
            threading.Thread(target=interrupt_once_waiting).start()
        over.wait(30)

    filesystem.hook, started = hook, time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        if call == "open":
            libmini.open(path, filesystem=filesystem)
        else:
            file.take(range(0, 200_000, 100)) if call == "take" else file.scan().read_all()
    assert time.monotonic() - started < 20
    over.set()
    time.sleep(0.2)
    assert len(begun) <= 64
    filesystem.hook = None
    assert pa.table(file.take([5, 150_000])).equals(sample.take([5, 150_000]))


def test_a_large_read_of_pyarrow_goes_straight_into_place(sample, sample_path):
    import pyarrow.fs

    filesystem = pyarrow.fs._MockFileSystem()
    with filesystem.open_output_stream("f") as stream:
        stream.write(sample_path.read_bytes())
    assert pa.table(libmini.open("f", filesystem=filesystem).scan()).equals(sample)


SLOW_SCAN = """if True:
    import os, sys, time, libmini
    from fsspec.implementations.memory import MemoryFileSystem

    class Slow(MemoryFileSystem):
        def cat_file(self, path, start, end):
            time.sleep(0.1)
            return super().cat_file(path, start, end)

    Slow().pipe_file("/f", open(sys.argv[1], "rb").read())
    file = libmini.open("/f", filesystem=Slow(), max_read_bytes=8192)
    batches = iter(file.scan(batch_rows=20_000))
    rows = len(next(batches)) + len(next(batches))
"""


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "del batches",
        "import threading; threading.Timer(0.3, lambda: os._exit(sum(map(len, batches)) != 160_000)).start()",
        "child = os.fork(); assert sum(map(len, batches)) == 160_000; assert not child or not os.wait()[1]",
    ],
    ids=["exit", "close", "after the main thread", "fork"],
)
def test_reads_that_are_pending(sample_path, ending):
    command = [sys.executable, "-c", f"{SLOW_SCAN}    {ending}", sample_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
