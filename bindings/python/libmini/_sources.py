"""Reading ranges of bytes from file objects and from the file systems of fsspec and pyarrow.

A source has a `size`, a `read` that gives the bytes of some ranges, and a `version`: whatever tells this
file from another that takes its place, or None. All that it gives comes from one version, in a
forked child too.
"""

from __future__ import annotations

import errno
import io
import mmap
import os
import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from typing import Any

from . import _native
from ._errors import InputOutputError, InvalidArgumentError, UnsupportedError
from ._requests import REENTERED, PerProcess, fill, pool, start_reads
from ._storage import Range, fresh_info, is_arrow, layers, protocols, refuse_text

Fetch = Callable[[Range], bytes]

_SHARE_ONE_STREAM = {"tar", "libarchive", "ftp", "sftp"}
_CACHE_WHOLE_FILES = {"filecache", "simplecache"}
# What fsspec's file systems call a file's version or time of change, the most telling first.
_VERSION_KEYS = ("generation", "ETag", "etag", "mtime", "LastModified", "Last-Modified", "last_modified")


def local_version(file: str | int) -> tuple[int, int] | None:
    """Of a path or a descriptor. A file that cannot be found has none."""
    try:
        found = os.stat(file)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_mtime_ns


def is_system_file(file: Any) -> bool:
    """Whether `file` is just what the built-in open() gives."""
    return type(file.raw if type(file) in (io.BufferedReader, io.BufferedRandom) else file) is io.FileIO


def _is_in_memory(file: Any) -> bool:
    """Such a file's position is copied by a fork, and not shared."""
    if type(file).__name__ == "SpooledTemporaryFile":
        file = file._file
    return isinstance(file.raw if isinstance(file, io.BufferedReader) else file, io.BytesIO | mmap.mmap)


class FileObjectSource:
    """Reads a seekable binary file object, which stays the caller's.

    Processes that come from one fork share a descriptor's position, so to seek and then read is a race.
    Reads that name their offset are used where the object is known to have them. Any other object is read
    through its own methods, and the first read shows whether a child has a way around those.
    """

    coalesce_gap = 4 << 10
    max_read_bytes = 0

    def __init__(self, file: Any) -> None:
        refuse_text(file)
        if hasattr(file, "seekable") and not file.seekable():
            raise InvalidArgumentError("the file object must be seekable; read it into bytes first")
        self._file, self._owner = file, os.getpid()
        self._locks: dict[int, threading.Lock] = {}  # by process, as a fork may copy one that is held
        self._reader: tuple[int, int] | None = None  # the process and thread that hold the lock
        end = file.seek(0, os.SEEK_END)
        self.size: int = end if isinstance(end, int) and end else file.tell()
        self.version = local_version(file.fileno()) if is_system_file(file) else None
        self._in_owner: Callable[[int, int], bytes | None] = self._first_read
        self._in_child: Callable[[int, int], bytes | None] = self._refuse_child
        if is_system_file(file):
            self._in_owner = self._in_child = self._read_descriptor
        elif _is_in_memory(file):
            self._in_owner = self._in_child = self._seek_and_read

    def read(self, ranges: list[Range]) -> list[bytes]:
        caller = os.getpid(), threading.get_ident()
        if self._reader == caller:
            raise InvalidArgumentError(REENTERED)
        with self._locks.setdefault(caller[0], threading.Lock()):
            try:
                self._reader = caller
                return [self._read_range(start, stop) for start, stop in ranges]
            finally:
                self._reader = None

    def _read_range(self, start: int, stop: int) -> bytes:
        parts, is_owner = [], os.getpid() == self._owner
        while start < stop and (
            part := (self._in_owner if is_owner else self._in_child)(stop - start, start)
        ):
            parts.append(part)
            start += len(part)
        return b"".join(parts)

    def _read_descriptor(self, size: int, offset: int) -> bytes:
        return os.pread(self._file.fileno(), size, offset)

    def _seek_and_read(self, size: int, offset: int) -> bytes | None:
        self._file.seek(offset)
        part: bytes | None = self._file.read(size)
        return part

    def _first_read(self, size: int, offset: int) -> bytes | None:
        if hasattr(self._file, "read_at") and type(self._file).__module__.startswith("pyarrow"):
            return self._first_arrow_read(size, offset)
        self._in_owner = self._seek_and_read
        part = self._seek_and_read(size, offset)
        # A descriptor may hold other bytes than its object gives: those of an archive, say.
        with suppress(AttributeError, OSError, ValueError, TypeError, NotImplementedError):
            same_size = os.fstat(self._file.fileno()).st_size == self.size
            if part and same_size and self._read_descriptor(len(part), offset) == part:
                self._in_child = self._read_descriptor
        return part

    def _first_arrow_read(self, size: int, offset: int) -> bytes:
        """Where pyarrow wraps a Python object, its `read_at` seeks and reads, which moves the position."""
        self._in_owner = self._file.read_at
        self._file.seek(0)
        part: bytes = self._file.read_at(size, offset)
        with suppress(ValueError, OSError):  # a local file has no position after such a read
            if self._file.tell() != 0:
                return part
        self._in_child = self._file.read_at
        return part

    def _refuse_child(self, size: int, offset: int) -> bytes:
        raise UnsupportedError(
            f"a {type(self._file).__name__} cannot be read in a forked process, as it may share its position "
            "with the parent; open the file object in this process, or give libmini a path or the bytes"
        )


class _Connection:
    """One process's access to a remote file. If it is `pinned`, `fetch` never gives another version."""

    fetch: Fetch
    size: int
    version: object = None
    pinned = False
    arrow_file: Any = None

    def __init__(self, filesystem: Any, path: str) -> None:
        self._filesystem, self._path = filesystem, path
        if is_arrow(filesystem):
            self._open_arrow()
        elif protocols(filesystem) & _CACHE_WHOLE_FILES:
            self._open_cached_copy()
        else:
            self._open_fsspec()

    def current_version(self) -> object:
        if is_arrow(self._filesystem):
            with self._filesystem.open_input_file(self._path) as file:
                return self._arrow_version(file)
        return _version_in(fresh_info(self._filesystem, self._path))

    def _arrow_version(self, file: Any) -> object:
        known = file.metadata()
        tag = known.get("ETag") or known.get("generation")
        return tag or (file.size(), self._filesystem.get_file_info(self._path).mtime_ns)

    def _open_arrow(self) -> None:
        file = self._filesystem.open_input_file(self._path)
        self.fetch, self.arrow_file = arrow_fetch(self._filesystem, file)
        self.size, self.version = file.size(), self._arrow_version(file)

    def _open_cached_copy(self) -> None:
        """The copy may be older than the file, so its size too must come from the copy."""
        copy = FileObjectSource(self._filesystem.open(self._path, "rb"))
        self.fetch = lambda span: copy.read([span])[0]
        self.size, self.version, self.pinned = copy.size, None, True

    def _open_fsspec(self) -> None:
        filesystem, path = self._filesystem, self._path
        info = fresh_info(filesystem, path)
        if info["type"] == "directory":
            raise UnsupportedError(f"{path!r} is a directory; open a Lance dataset with libmini.dataset()")
        if info["size"] is None:
            raise UnsupportedError(f"the size of {path!r} is unknown, so it cannot be read in ranges")
        self.size, self.version = info["size"], _version_in(info)
        pinned = _pinned_fetch(filesystem, path, info)
        self.pinned = pinned is not None
        self.fetch = in_turns(filesystem, pinned or partial(_cat, filesystem, path, {}))


def arrow_fetch(filesystem: Any, file: Any) -> tuple[Fetch, Any]:
    """How to read a file of pyarrow.fs, and the file itself if threads may read it at once."""

    def fetch(span: Range) -> bytes:
        data: bytes = file.read_at(span[1] - span[0], span[0])
        return data

    if filesystem.type_name.startswith("py::"):  # such a file seeks, then reads
        return _one_at_a_time(fetch, threading.Lock()), None
    return fetch, file


def in_turns(filesystem: Any, fetch: Fetch) -> Fetch:
    """Makes reads from a file system of fsspec take turns, if it has only one stream."""
    if any(protocols(layer) & _SHARE_ONE_STREAM for layer in layers(filesystem)):
        return _one_at_a_time(fetch, _stream_lock(os.getpid()))
    return fetch


def _version_in(info: dict[str, Any]) -> object:
    return info["size"], next((info[key] for key in (*_VERSION_KEYS, "created") if info.get(key)), None)


def _cat(filesystem: Any, path: str, options: dict[str, Any], span: Range) -> bytes:
    data: bytes = filesystem.cat_file(path, start=span[0], end=span[1], **options)
    return data


def _pinned_fetch(filesystem: Any, path: str, info: dict[str, Any]) -> Fetch | None:
    """Reads that the server itself ties to the version in `info`, if it can."""
    kinds, tag = protocols(filesystem), info.get("ETag")
    if "s3" in kinds and tag and hasattr(filesystem, "_call_s3"):
        from fsspec.asyn import sync

        return lambda span: sync(filesystem.loop, _get_s3_range, filesystem, path, info, span)
    if "gs" in kinds and info.get("generation"):
        return partial(_cat, filesystem, path, {"generation": info["generation"]})
    if "http" in kinds and tag and not tag.startswith("W/"):  # a weak tag never matches
        headers = {**filesystem.kwargs.get("headers", {}), "If-Match": tag}
        return partial(_cat, filesystem, path, {"headers": headers})
    return None


async def _get_s3_range(filesystem: Any, path: str, info: dict[str, Any], span: Range) -> bytes:
    """s3fs's `cat_file` takes no condition. Its file objects send one, but would ask for the size again."""
    from s3fs.core import _error_wrapper

    bucket, key, _ = filesystem.split_path(path)
    request = {"Bucket": bucket, "Key": key, "Range": f"bytes={span[0]}-{span[1] - 1}", **filesystem.req_kw}
    if filesystem.version_aware and info.get("VersionId"):
        request["VersionId"] = info["VersionId"]
    if not getattr(filesystem, "local_expiry_check", False):  # set for servers that refuse the header
        request["IfMatch"] = info["ETag"]

    async def get() -> bytes:
        response = await filesystem._call_s3("get_object", **request)
        with closing(response["Body"]) as body:
            if response.get("ETag", info["ETag"]) != info["ETag"]:
                raise _replaced(path)
            return bytes(await body.read())

    data: bytes = await _error_wrapper(get, retries=filesystem.retries)
    return data


def _replaced(path: str) -> InputOutputError:
    return InputOutputError(errno.ESTALE, f"{path!r} has been replaced since it was opened; open it again")


class RemoteSource:
    """Reads a file of fsspec or pyarrow.fs without blocking the library. It has `submit` for `read`."""

    # A store takes as long to answer as to send a few megabytes, so requests cost more than spare bytes. But
    # one connection is slow, and a batch is decoded as soon as its own reads are there.
    coalesce_gap = 512 << 10
    max_read_bytes = 2 << 20

    def __init__(self, filesystem: Any, path: str) -> None:
        self._path = path
        connection = _Connection(filesystem, path)
        self._connection = PerProcess(partial(_connect_again, filesystem, path, connection), connection)
        self.size, self.version, self._is_pinned = connection.size, connection.version, connection.pinned
        # For a file whose checksums would not notice another file's bytes. Where the version cannot be
        # pinned, it is then asked for again after each round trip.
        self.rechecks = False

    def submit(self, request: _native.Request) -> None:
        if request.is_watched():
            start_reads(request, self._fill, self._confirm if self.rechecks and not self._is_pinned else None)
            return
        # The library would wait for this one without looking for Ctrl-C, so the waiting is done here.
        parts = [part for part in range(len(request)) if request.span(part)]
        with self._noticing_replacement() as connection:
            answers = _fetch_all(connection.fetch, list(filter(None, map(request.span, parts))))
        if self.rechecks:
            self._confirm()
        for part, answer in zip(parts, answers):
            request.fill(part, answer)
            request.done(part)

    def _fill(self, request: _native.Request, part: int, span: Range) -> None:
        with self._noticing_replacement() as connection:
            fill(request, part, span, connection)

    @contextmanager
    def _noticing_replacement(self) -> Iterator[_Connection]:
        """Each server and client has its own way to say that a condition failed."""
        connection = self._connection()
        try:
            yield connection
        except Exception as error:
            is_replaced = False
            with suppress(Exception):
                is_replaced = self.version is not None and connection.current_version() != self.version
            if is_replaced:
                raise _replaced(self._path) from error
            raise

    def _confirm(self) -> None:
        connection = self._connection()
        if not connection.pinned and connection.current_version() != self.version:
            raise _replaced(self._path)


def _connect_again(filesystem: Any, path: str, first: _Connection) -> _Connection:
    connection = _Connection(pickle.loads(pickle.dumps(filesystem)), path)
    if (connection.size, connection.version) != (first.size, first.version):
        raise _replaced(path)
    return connection


def _fetch_all(fetch: Fetch, ranges: list[Range]) -> list[bytes]:
    try:
        answers = map(fetch, ranges) if len(ranges) == 1 else pool(os.getpid()).map(fetch, ranges)
    except RuntimeError:  # pools take no work once the main thread has ended
        answers = map(fetch, ranges)
    return list(answers)


@cache
def _stream_lock(pid: int) -> threading.Lock:
    """One for all files, since several may lie behind one stream."""
    return threading.Lock()


def _one_at_a_time(fetch: Fetch, lock: threading.Lock) -> Fetch:
    def locked(span: Range) -> bytes:
        with lock:
            return fetch(span)

    return locked
