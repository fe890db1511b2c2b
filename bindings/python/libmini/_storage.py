"""Where bytes lie: paths, file objects, and the file systems of fsspec and pyarrow."""

from __future__ import annotations

import io
import os
import pickle
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from ._errors import InputOutputError, InvalidArgumentError, UnsupportedError

if TYPE_CHECKING:
    from concurrent.futures import Executor

Range = tuple[int, int]

_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+._-]*::)*[a-zA-Z][a-zA-Z0-9+.-]*://")
_CONCURRENT_READS = 32
# Many of fsspec's file systems accept autocommit=False and replace the file at once all the same.
_DEFER_COMMITS = {"s3", "gs", "memory"}
_SHARE_ONE_STREAM = {"tar", "libarchive", "ftp", "sftp"}


def is_arrow(filesystem: Any) -> bool:
    """Whether a file system is pyarrow's; otherwise it is fsspec's."""
    return hasattr(filesystem, "open_input_file")


def _protocols(filesystem: Any) -> set[str]:
    """Those of fsspec's class itself, and not of one that it wraps."""
    names = type(filesystem).protocol
    return {names} if isinstance(names, str) else set(names) if isinstance(names, tuple | list) else set()


def _shares_one_stream(filesystem: Any) -> bool:
    inner = vars(filesystem).get("fs")
    return bool(_protocols(filesystem) & _SHARE_ONE_STREAM) or (
        hasattr(inner, "cat_file") and _shares_one_stream(inner)
    )


def _from_url(url: str, storage_options: Mapping[str, Any] | None) -> tuple[Any, str]:
    from importlib.util import find_spec

    if find_spec("fsspec"):
        import fsspec

        filesystem, path = fsspec.core.url_to_fs(url, **(storage_options or {}))
    elif find_spec("pyarrow") and not storage_options:
        import pyarrow.fs

        filesystem, path = pyarrow.fs.FileSystem.from_uri(url)
    else:
        raise UnsupportedError("opening a URL needs fsspec: pip install fsspec")
    return filesystem, path


def locate(path: Any, filesystem: Any, storage_options: Mapping[str, Any] | None) -> tuple[Any, str]:
    """The file system and the path within it. The file system is None for a local path."""
    path = os.fsdecode(path)
    if filesystem is None and "://" in path and _URL.match(path):
        filesystem, path = _from_url(path, storage_options)
    elif storage_options:
        raise InvalidArgumentError("storage_options go with a URL, and without filesystem=")
    if filesystem is None:
        return None, path
    if is_arrow(filesystem):
        # Unpickling a file system skips this import, which arranges S3's shutdown: exit may then crash.
        import pyarrow.fs  # noqa: F401

        return (None, path) if filesystem.type_name == "local" else (filesystem, _URL.sub("", path, count=1))
    if not hasattr(filesystem, "cat_file"):
        raise TypeError(f"filesystem must be one of fsspec or pyarrow.fs, not {type(filesystem).__name__}")
    if type(filesystem).__module__ == "fsspec.implementations.local":
        return None, filesystem._strip_protocol(path)
    if type(filesystem).__module__ == "fsspec.implementations.arrow":  # which cannot read a range from 0
        return locate(filesystem._strip_protocol(path), filesystem.fs, None)
    return filesystem, path


def _refuse_text(file: object) -> None:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file object must be opened in binary mode")


class FileObjectSource:
    """Reads a seekable binary file object, which stays the caller's."""

    coalesce_gap = 4 << 10
    max_read_bytes = 0

    def __init__(self, file: Any) -> None:
        _refuse_text(file)
        if hasattr(file, "seekable") and not file.seekable():
            raise InvalidArgumentError("the file object must be seekable; read it into bytes first")
        self._file = file
        self._locks: dict[int, threading.Lock] = {}  # by process, as a fork may copy one that is held
        file.seek(0, os.SEEK_END)
        self.size: int = file.tell()

    def read(self, ranges: list[Range]) -> list[bytes]:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            return [self._read_range(start, stop) for start, stop in ranges]

    def _read_range(self, start: int, stop: int) -> bytes:
        parts = []
        while start < stop and (part := self._read_some(start, stop - start)):
            parts.append(part)
            start += len(part)
        return b"".join(parts)

    def _read_some(self, offset: int, size: int) -> bytes | None:
        if is_system_file(self._file):  # its position is shared with forked processes, so do without
            return os.pread(self._file.fileno(), size, offset)
        self._file.seek(offset)
        part: bytes | None = self._file.read(size)
        return part


def is_system_file(file: Any) -> bool:
    """Whether `file` is just what the built-in open() gives."""
    return type(file.raw if type(file) in (io.BufferedReader, io.BufferedRandom) else file) is io.FileIO


@cache
def _pool(pid: int) -> Executor:
    """One for each process, since threads do not survive a fork."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(_CONCURRENT_READS, thread_name_prefix=f"libmini-{pid}")


class RemoteSource:
    """Reads a file of fsspec or pyarrow.fs, fetching the ranges of a round trip concurrently."""

    coalesce_gap = 64 << 10
    max_read_bytes = 8 << 20

    def __init__(self, filesystem: Any, path: str) -> None:
        self._filesystem, self._path = filesystem, path
        fetch, self.size = self._connect(filesystem)
        self._fetchers = {os.getpid(): fetch}

    def _connect(self, filesystem: Any) -> tuple[Callable[[Range], bytes], int]:
        path = self._path
        if is_arrow(filesystem):
            file = filesystem.open_input_file(path)
            fetch = lambda span: file.read_at(span[1] - span[0], span[0])  # noqa: E731
            if filesystem.type_name.startswith("py::"):  # such a file seeks, then reads
                return _one_at_a_time(fetch, threading.Lock()), file.size()
            return fetch, file.size()
        info = filesystem.info(path)
        if info["type"] == "directory":
            raise UnsupportedError(
                f"{path!r} is a directory; the files of a Lance dataset lie under data/, "
                "and still hold deleted rows"
            )
        if info["size"] is None:
            raise UnsupportedError(f"the size of {path!r} is unknown, so it cannot be read in ranges")
        fetch = lambda span: filesystem.cat_file(path, start=span[0], end=span[1])  # noqa: E731
        if _shares_one_stream(filesystem):
            return _one_at_a_time(fetch, _stream_lock(os.getpid())), info["size"]
        return fetch, info["size"]

    def read(self, ranges: list[Range]) -> Sequence[bytes]:
        pid = os.getpid()
        if pid not in self._fetchers:  # the parent's connections are not ours to use, nor to close
            self._fetchers[pid], _ = self._connect(pickle.loads(pickle.dumps(self._filesystem)))
        fetch = self._fetchers[pid]
        try:
            answers = map(fetch, ranges) if len(ranges) == 1 else _pool(pid).map(fetch, ranges)
        except RuntimeError:  # pools take no work once the main thread has ended
            answers = map(fetch, ranges)
        return list(answers)


@cache
def _stream_lock(pid: int) -> threading.Lock:
    """One for all files, since several may lie behind one stream."""
    return threading.Lock()


def _one_at_a_time(fetch: Callable[[Range], bytes], lock: threading.Lock) -> Callable[[Range], bytes]:
    def locked(span: Range) -> bytes:
        with lock:
            return fetch(span)

    return locked


class FileObjectSink:
    """Appends to a binary file object, which stays the caller's."""

    def __init__(self, file: Any) -> None:
        _refuse_text(file)
        self._file = file

    def write(self, data: bytes) -> None:
        while data:
            written = self._file.write(data)
            if written is None and not isinstance(self._file, io.RawIOBase):
                return  # a plain object that takes all, and does not count
            if not written:
                raise InputOutputError("the file object took no bytes; it must not be non-blocking")
            data = data[written:]

    def commit(self) -> None:
        if hasattr(self._file, "flush"):
            self._file.flush()

    def discard(self) -> None:
        """Bytes cannot be taken back, but without their end no reader takes them for a file."""


class _UploadSink(FileObjectSink):
    """An upload of fsspec's that becomes the file only when it is committed."""

    def __init__(self, filesystem: Any, path: str) -> None:
        super().__init__(filesystem.open(path, "wb", autocommit=False))
        with suppress(ValueError):  # it is ours to end, and the list would hold it for good
            filesystem.transaction.files.remove(self._file)

    def commit(self) -> None:
        self._file.close()
        self._file.commit()

    def discard(self) -> None:
        with suppress(Exception):  # the failure that led here is the one to report
            self._file.close()
        with suppress(Exception):
            self._file.discard()


class _DraftSink(FileObjectSink):
    """Where an upload cannot be abandoned, the file has another name until it is whole."""

    def __init__(self, filesystem: Any, path: str) -> None:
        self._filesystem, self._path, self._draft = filesystem, path, f"{path}.{os.urandom(8).hex()}.tmp"
        if is_arrow(filesystem):
            super().__init__(filesystem.open_output_stream(self._draft, compression=None))
            self._move, self._delete = filesystem.move, filesystem.delete_file
        else:
            _check_target(filesystem, path)
            super().__init__(filesystem.open(self._draft, "wb"))
            self._move, self._delete = partial(_move_one, filesystem), filesystem.rm_file

    def commit(self) -> None:
        self._file.close()
        self._move(self._draft, self._path)
        if hasattr(self._filesystem, "pop_from_cache"):
            _drop_cached_copy(self._filesystem, self._path)

    def discard(self) -> None:
        with suppress(Exception):  # the failure that led here is the one to report
            self._file.close()
        with suppress(Exception):
            self._delete(self._draft)


def _check_target(filesystem: Any, path: str) -> None:
    if "zip" in _protocols(filesystem):
        raise UnsupportedError("a zip archive cannot take a file back; open its member, and write to that")
    if filesystem.isdir(path):
        raise InputOutputError(f"{path!r} is a directory")


def _move_one(filesystem: Any, source: str, target: str) -> None:
    if re.search(r"[*?[]", source):  # mv() would take it for a pattern
        filesystem.cp_file(source, target)
        filesystem.rm_file(source)
    else:
        filesystem.mv(source, target)


def _drop_cached_copy(filesystem: Any, path: str) -> None:
    filesystem.pop_from_cache(path)
    with suppress(FileNotFoundError):  # simplecache keeps no record to pop, only the file
        os.remove(
            os.path.join(filesystem.storage[-1], filesystem.hash_name(filesystem._strip_protocol(path)))
        )


def remote_sink(filesystem: Any, path: str) -> FileObjectSink:
    if is_arrow(filesystem) or _protocols(filesystem).isdisjoint(_DEFER_COMMITS):
        return _DraftSink(filesystem, path)
    return _UploadSink(filesystem, path)
