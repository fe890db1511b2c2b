"""Files behind fsspec and pyarrow.fs, on an S3 server that counts requests."""

import os
import pickle
import subprocess
import sys
import tarfile
import threading

import fsspec
import pyarrow as pa
import pyarrow.fs
import pytest
from fsspec.implementations.arrow import ArrowFSWrapper
from fsspec.implementations.memory import MemoryFileSystem

import libmini


@pytest.fixture(params=["fsspec", "pyarrow"])
def filesystem(request, s3):
    if request.param == "fsspec":
        return fsspec.filesystem("s3", endpoint_url=s3.endpoint, key="testing", secret="testing")
    return pyarrow.fs.S3FileSystem(
        endpoint_override=s3.endpoint, access_key="testing", secret_key="testing", region="us-east-1"
    )


@pytest.fixture(scope="module")
def store(s3, sample_path):
    """The bucket as another client sees it, with the sample in it."""
    other = fsspec.filesystem("s3", endpoint_url=s3.endpoint, use_listings_cache=False)
    other.pipe_file("bucket/sample.lance", sample_path.read_bytes())
    return other


def test_requests_are_few(s3, store, filesystem, sample):
    s3.requests.clear()
    file = libmini.open("bucket/sample.lance", filesystem=filesystem)
    methods = [method for method, *_ in s3.requests]
    assert methods in (["HEAD", "GET"], ["HEAD", "GET", "GET"])

    for read, expected, most_requests in [
        (lambda: file.take([123_456]), sample[123_456:123_457], 6),
        (lambda: file.take(range(0, len(sample), 200)), sample[::200], 6),
        (file.scan, sample, 6),
    ]:
        s3.requests.clear()
        before = file.counters
        assert pa.table(read()).equals(expected)
        assert file.counters.round_trips - before.round_trips <= 2
        assert len(s3.requests) == file.counters.reads - before.reads <= most_requests
        assert all(method == "GET" and span for method, _, span in s3.requests)


def test_a_url_with_storage_options(s3, store, sample):
    options = {"endpoint_url": s3.endpoint, "key": "testing", "secret": "testing"}
    libmini.write("s3://bucket/url.lance", sample[:9], storage_options=options)
    with libmini.open("s3://bucket/url.lance", storage_options=options) as file:
        assert pa.table(file.scan()).equals(sample[:9])


def test_a_remote_write_is_whole_or_absent(store, filesystem, sample):
    path = "bucket/written/f.lance"
    libmini.write(path, sample[:9], filesystem=filesystem)
    with (
        pytest.raises(ZeroDivisionError),
        libmini.Writer(path, sample.schema, filesystem=filesystem) as writer,
    ):
        writer.write([sample, sample, sample])
        writer.flush()
        raise ZeroDivisionError
    assert [name for name in store.find("bucket/written") if not name.endswith("/")] == [path]
    assert pa.table(libmini.open(path, filesystem=filesystem).scan()).equals(sample[:9])


@pytest.mark.parametrize("kind", ["simplecache", "filecache", "arrow", "dir"])
def test_a_failed_write_through_a_wrapper_leaves_the_older_file(kind, sample, tmp_path):
    def failing():
        yield sample[:5]
        raise ZeroDivisionError

    folder = tmp_path / "store"
    folder.mkdir()
    path, local = str(folder / "f"), fsspec.filesystem("file")
    if kind == "arrow":
        filesystem = ArrowFSWrapper(pyarrow.fs.LocalFileSystem())
    elif kind == "dir":
        filesystem, path = fsspec.filesystem("dir", path=str(folder), fs=local), "f"
    else:
        filesystem = fsspec.filesystem(kind, fs=local, cache_storage=str(tmp_path / "cache"))
    for rows in (3, 9):
        libmini.write(path, sample[:rows], filesystem=filesystem)
        with pytest.raises(ZeroDivisionError):
            libmini.write(path, failing(), filesystem=filesystem)
        assert os.listdir(folder) == ["f"]
        for file in (libmini.open(folder / "f"), libmini.open(path, filesystem=filesystem)):
            assert pa.table(file.scan()).equals(sample[:rows])


@pytest.mark.parametrize("name", ["q?.lance", "a*.lance", "b[1].lance"])
def test_a_name_is_no_pattern(name, sample, tmp_path):
    filesystem = fsspec.filesystem("dir", path=str(tmp_path), fs=fsspec.filesystem("memory"))
    libmini.write(name, sample[:3], filesystem=filesystem)
    assert filesystem.find("") == [name]
    assert pa.table(libmini.open(name, filesystem=filesystem).scan()).equals(sample[:3])


def test_targets_that_cannot_be_replaced(sample, tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(libmini.InputOutputError, match="directory"):
        libmini.write(
            "folder",
            sample[:3],
            filesystem=fsspec.filesystem("dir", path=str(tmp_path), fs=fsspec.filesystem("file")),
        )
    archive = fsspec.filesystem("zip", fo=str(tmp_path / "all.zip"), mode="w")
    with pytest.raises(libmini.UnsupportedError, match="zip"):
        libmini.write("f.lance", sample[:3], filesystem=archive)
    archive.close()


def test_files_in_a_tar_archive(sample, sample_path, tmp_path):
    with tarfile.open(tmp_path / "all.tar", "w") as archive:
        archive.add(sample_path, "f.lance")
    file = libmini.open(f"tar://f.lance::file://{tmp_path}/all.tar", coalesce_gap=0)
    rows = list(range(0, len(sample), 20_000))
    for _ in range(10):
        assert pa.table(file.take(rows)).equals(sample.take(rows))


def test_a_missing_file(filesystem):
    with pytest.raises(FileNotFoundError):
        libmini.open("bucket/missing.lance", filesystem=filesystem)


def test_a_remote_file_pickles_and_survives_fork(store, filesystem):
    script = """if True:
        import os, pickle, sys, pyarrow as pa
        file = pickle.loads(sys.stdin.buffer.read())
        works = lambda: pa.table(file.take([5, 150_000]))["id"].to_pylist() == [5, 150_000]
        assert works()
        if os.fork() == 0:
            os._exit(not works())
        assert os.wait()[1] == 0 and works()
    """
    pickled = pickle.dumps(libmini.open("bucket/sample.lance", filesystem=filesystem))
    worker = subprocess.run([sys.executable, "-c", script], input=pickled, capture_output=True, timeout=120)
    assert worker.returncode == 0, worker.stderr.decode()
    assert b"FinalizeS3" not in worker.stderr  # pyarrow's warning of a crash at exit, which is rare


def test_the_ranges_of_a_round_trip_are_fetched_at_once(sample, sample_path):
    class Meeting(MemoryFileSystem):
        barrier = None

        def cat_file(self, *args, **kwargs):
            if self.barrier:
                self.barrier.wait(timeout=60)
            return super().cat_file(*args, **kwargs)

    filesystem = Meeting(skip_instance_cache=True)
    filesystem.pipe_file("/meeting.lance", sample_path.read_bytes())
    file = libmini.open("/meeting.lance", filesystem=filesystem, coalesce_gap=0)
    filesystem.barrier = threading.Barrier(3)
    rows = [0, 50_000, 100_000]
    assert pa.table(file.take(rows, ["score"])).equals(sample.select(["score"]).take(rows))


def test_other_file_systems(sample, tmp_path):
    memory = fsspec.filesystem("memory")
    for filesystem, path in [
        (None, "memory://url.lance"),
        (pyarrow.fs.PyFileSystem(pyarrow.fs.FSSpecHandler(memory)), "/wrapped.lance"),
        (pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem()), "subtree.lance"),
        (pyarrow.fs.LocalFileSystem(), tmp_path / "arrow.lance"),
        (fsspec.filesystem("file"), tmp_path / "fsspec.lance"),
    ]:
        libmini.write(path, sample, filesystem=filesystem)
        file = libmini.open(path, filesystem=filesystem, max_read_bytes=50_000)
        assert pa.table(file.scan()).equals(sample)
    assert sorted(os.listdir(tmp_path)) == ["arrow.lance", "fsspec.lance", "subtree.lance"]
