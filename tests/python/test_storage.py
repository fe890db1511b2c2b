"""Files that are replaced, shared with forked processes, or named as people type them."""

import gzip
import io
import os
import pickle
import struct
import subprocess
import sys
import tempfile
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.fs
import pytest
from fsspec.implementations.memory import MemoryFile, MemoryFileSystem

import libmini
from conftest import serving

pytestmark = pytest.mark.filterwarnings("ignore:lance is not fork-safe")

ONE = pa.table({"x": [1]})
ACL = "system.posix_acl_access"
NOBODY = 65_534


def edition(seed):
    """The same shape with other values, as when a table is computed again."""
    return pa.table({"b": np.random.default_rng(seed).random(100_000)})


def encoded(table, **options):
    sink = io.BytesIO()
    libmini.write(sink, table, **options)
    return sink.getvalue()


def read(source, **options):
    return pa.table(libmini.open(source, **options).scan())


def in_child(check):
    """Whether `check` passes in a forked process."""
    if (child := os.fork()) == 0:
        try:
            check()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


@pytest.fixture
def memory():
    """A folder of fsspec's file system in memory."""
    filesystem, folder = fsspec.filesystem("memory"), f"/{uuid.uuid4().hex}"
    filesystem.mkdir(folder)
    yield filesystem, folder
    filesystem.rm(folder, recursive=True)


# Bytes of two files are never mixed


@pytest.mark.parametrize("checksums", [True, False])
@pytest.mark.parametrize("replaced_first", [True, False])
def test_unpickling_notices_a_replaced_file(tmp_path, checksums, replaced_first):
    path, options = tmp_path / "f", {"statistics": False, "checksums": checksums}
    libmini.write(path, edition(1), **options)
    file = libmini.open(path)
    pickled = pickle.dumps(file)
    assert pickle.loads(pickled).num_rows == 100_000
    libmini.write(path, edition(2), **options)
    with pytest.raises(libmini.InputOutputError, match="changed"):
        pickle.loads(pickle.dumps(file) if replaced_first else pickled)


def test_unpickling_accepts_a_copy(tmp_path):
    libmini.write(tmp_path / "f", ONE)
    pickled = pickle.dumps(libmini.open(tmp_path / "f"))
    libmini.write(tmp_path / "f", ONE)
    assert pa.table(pickle.loads(pickled).scan()).equals(ONE)


def test_a_file_system_that_cannot_pin_a_version_is_asked_again(memory):
    filesystem, folder = memory
    filesystem.pipe_file(f"{folder}/f", encoded(edition(1), checksums=False))
    file = libmini.open(f"{folder}/f", filesystem=filesystem)
    assert pa.table(file.take([5])).equals(edition(1).take([5]))
    filesystem.pipe_file(f"{folder}/f", encoded(edition(2), checksums=False))
    with pytest.raises(libmini.InputOutputError, match="replaced"):
        file.take([5])


@pytest.mark.slow
@pytest.mark.parametrize("client", ["fsspec", "dir", "pyarrow"])
def test_an_object_that_is_replaced_on_s3(s3, client):
    other = fsspec.filesystem("s3", endpoint_url=s3.endpoint, use_listings_cache=False)
    filesystem, path = fsspec.filesystem("s3", endpoint_url=s3.endpoint), "bucket/d/f"
    other.pipe_file(path, encoded(ONE))
    filesystem.ls("bucket/d")  # which fsspec remembers, with the size
    other.pipe_file(path, encoded(edition(1), checksums=False))
    if client == "dir":
        filesystem, path = fsspec.filesystem("dir", path="bucket", fs=filesystem), "d/f"
    elif client == "pyarrow":
        filesystem = pyarrow.fs.S3FileSystem(endpoint_override=s3.endpoint, region="us-east-1")
    file = libmini.open(path, filesystem=filesystem)
    assert pa.table(file.take([5])).equals(edition(1).take([5]))
    pickled = pickle.dumps(file)
    other.pipe_file("bucket/d/f", encoded(edition(2), checksums=False))
    with pytest.raises(libmini.InputOutputError, match="replaced"):
        file.take([5])
    with pytest.raises(libmini.InputOutputError, match="changed"):
        pickle.loads(pickled)


def temporary_copy(path):
    file = tempfile.NamedTemporaryFile()  # noqa: SIM115
    file.write(path.read_bytes())
    return file


def gzipped_copy(path):
    path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    return gzip.open(path.with_suffix(".gz"))


@pytest.mark.parametrize(
    ("opener", "is_readable"),
    [
        (lambda path: pa.OSFile(str(path)), True),
        (lambda path: pa.memory_map(str(path)), True),
        (lambda path: pyarrow.fs.LocalFileSystem().open_input_file(str(path)), True),
        (lambda path: fsspec.filesystem("file").open(str(path)), True),
        (lambda path: io.BytesIO(path.read_bytes()), True),
        (temporary_copy, True),
        (lambda path: pa.PythonFile(path.open("rb"), "r"), False),
        (gzipped_copy, False),
    ],
)
def test_a_forked_child_reads_a_file_object_rightly_or_not_at_all(tmp_path, opener, is_readable):
    table, path = edition(1), tmp_path / "f"
    libmini.write(path, table, checksums=False)
    with opener(path) as source:
        file = libmini.open(source)

        def positions():
            numbers = os.listdir("/proc/self/fd")
            return [os.lseek(int(n), 0, os.SEEK_CUR) for n in numbers if os.path.isfile(f"/proc/self/fd/{n}")]

        def check():
            if not is_readable:
                with pytest.raises(libmini.UnsupportedError, match="forked"):
                    file.take([5])
                return
            before = positions()
            assert pa.table(file.take([5, 70_000])).equals(table.take([5, 70_000]))
            assert positions() == before  # which the parent shares

        assert in_child(check)
        assert pa.table(file.scan()).equals(table)


# Replacing a file


def access_list(user):
    entries = [(1, 6, -1), (2, 6, user), (4, 0, -1), (16, 6, -1), (32, 0, -1)]  # the owner and one user
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"the temporary folder's file system has no {name}: {error}")


@pytest.mark.parametrize("wrapper", [None, "dir", "subtree"])
def test_a_replaced_file_keeps_its_access_list_and_attributes(tmp_path, wrapper):
    filesystem = {
        "dir": fsspec.filesystem("dir", path=str(tmp_path), fs=fsspec.filesystem("file")),
        "subtree": pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem()),
    }.get(wrapper)
    path, attributes = tmp_path / "f", {ACL: access_list(1234), "user.origin": b"survey"}
    path.touch()
    for name, value in attributes.items():
        set_attribute(path, name, value)
    libmini.write("f" if wrapper else path, ONE, filesystem=filesystem)
    assert read(path).equals(ONE)
    assert {name: os.getxattr(path, name) for name in attributes} == attributes


def test_a_replaced_file_gains_nothing_from_its_folder(tmp_path):
    (tmp_path / "f").touch(0o640)
    set_attribute(tmp_path, "system.posix_acl_default", access_list(1234))
    libmini.write(tmp_path / "f", ONE)
    assert ACL not in os.listxattr(tmp_path / "f")


def test_a_read_only_file_is_not_replaced(tmp_path):
    libmini.write(tmp_path / "f", ONE)
    tmp_path.chmod(0o777)
    (tmp_path / "f").chmod(0o444)

    def check():
        os.chdir(tmp_path)
        if os.geteuid() == 0:  # who may write to anything
            os.setuid(NOBODY)
        libmini.write("new", ONE)
        with pytest.raises(PermissionError, match="replace"):
            libmini.write("f", edition(1))

    assert in_child(check)
    assert read(tmp_path / "f").equals(ONE)


@pytest.mark.parametrize("inner", ["data/f.lance", "_versions/1.manifest", "_indices/a/index.idx"])
def test_a_file_of_a_dataset_is_not_replaced(tmp_path, memory, inner):
    for filesystem, root in [(fsspec.filesystem("file", auto_mkdir=True), str(tmp_path)), memory]:
        libmini.write(f"{root}/{inner}", ONE, filesystem=filesystem)
        filesystem.pipe_file(f"{root}/_versions/2.manifest", b"")
        with pytest.raises(libmini.InvalidArgumentError, match="dataset"):
            libmini.write(f"{root}/{inner}", edition(1), filesystem=filesystem)
        assert read(f"{root}/{inner}", filesystem=filesystem).equals(ONE)
        for _ in range(2):
            libmini.write(f"{root}/exports/f.lance", ONE, filesystem=filesystem)
    (tmp_path / "link").symlink_to(tmp_path / inner)
    with pytest.raises(libmini.InvalidArgumentError, match="dataset"):
        libmini.write(tmp_path / "link", ONE)


def test_a_failed_write_to_a_bucket_that_cannot_discard(memory):
    class Zonal(MemoryFileSystem):
        """As gcsfs is on a zonal bucket: opening for writing replaces the object at once."""

        protocol = ("gs", "gcs")

        def _open(self, path, mode="rb", **options):
            if mode != "wb":
                return super()._open(path, mode)
            file = MemoryFile(self, path)
            file.commit()
            return file

    filesystem, path = Zonal(), f"{memory[1]}/f"
    libmini.write(path, ONE, filesystem=filesystem)
    with pytest.raises(ZeroDivisionError):
        libmini.write(path, (edition(1 // n) for n in (1, 0)), filesystem=filesystem)
    assert filesystem.find(memory[1]) == [path] and read(path, filesystem=filesystem).equals(ONE)


@pytest.mark.parametrize("kind", ["memory", "file", "url"])
def test_a_write_takes_part_in_a_transaction(tmp_path, memory, kind):
    filesystem, folder = memory if kind == "memory" else (fsspec.filesystem("file"), str(tmp_path))
    path = f"{folder}/f"

    def write(table):
        if kind == "url":
            libmini.write(f"file://{path}", table)
        else:
            libmini.write(path, table, filesystem=filesystem)

    with filesystem.transaction:
        write(ONE)
        assert not filesystem.exists(path)
    with pytest.raises(ZeroDivisionError), filesystem.transaction:
        write(edition(1))
        raise ZeroDivisionError
    assert filesystem.find(folder) == [path] and read(path, filesystem=filesystem).equals(ONE)


def test_a_writer_that_is_dropped_says_so(tmp_path, sample_path):
    script = "import libmini, sys; w = libmini.Writer('lost.lance', libmini.open(sys.argv[1]).schema)"
    done = subprocess.run([sys.executable, "-c", script, sample_path], cwd=tmp_path, capture_output=True)
    assert b"lost.lance" in done.stderr and not os.listdir(tmp_path)


# Paths


def test_paths_as_people_type_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "my 100% é#.lance"
    url = path.as_uri()
    for typed in [
        url,
        url.replace("file://", "file:"),
        url.replace("file://", "FILE://localhost"),
        f"~/{path.name}",
        type(path)("~") / path.name,
        f"file://{path.name}",
    ]:
        libmini.write(typed, ONE)
        assert os.listdir(tmp_path) == [path.name] and read(typed).equals(ONE)
        path.unlink()
    with pytest.raises(libmini.InvalidArgumentError, match="host"):
        libmini.write("file://elsewhere/f.lance", ONE)


@pytest.mark.slow
def test_an_http_server_is_asked_for_one_version(loopback_only):
    served, conditions = [encoded(edition(1), checksums=False)], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            data, tag = served[-1], f'"{len(served)}"'
            status = 200
            if span := self.headers["Range"]:
                conditions.append(self.headers["If-Match"])
                first, last = map(int, span.removeprefix("bytes=").split("-"))
                data, status = data[first : last + 1], 206 if self.headers["If-Match"] == tag else 412
            self.send_response(status)
            self.send_header("ETag", tag)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(data)

        do_HEAD = do_GET

    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as url:
        file = libmini.open(f"{url}/f")
        assert pa.table(file.take([5])).equals(edition(1).take([5]))
        served.append(encoded(edition(2), checksums=False))
        with pytest.raises(libmini.InputOutputError, match="replaced"):
            file.take([5])
    assert set(conditions) == {'"1"'}
