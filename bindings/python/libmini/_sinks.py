"""Writing bytes to file objects and to the file systems of fsspec and pyarrow, whole or not at all."""

import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from . import _native
from ._errors import InputOutputError, InvalidArgumentError, UnsupportedError
from ._storage import (
    dataset_around,
    find_filesystem,
    is_arrow,
    kind_of,
    layers,
    locate,
    protocols,
    refuse_text,
    unwrap,
)

# Many of fsspec's file systems accept autocommit=False and replace the file at once all the same. One is
# gcsfs on a zonal bucket, which cannot be told from another bucket by any public call.
_DEFER_COMMITS = {"s3", "memory"}


class Sink(Protocol):
    def write(self, data: bytes, /) -> object: ...
    def commit(self) -> None: ...
    def discard(self) -> None: ...


class FileObjectSink:
    """Appends to a binary file object, which stays the caller's."""

    def __init__(self, file: Any) -> None:
        refuse_text(file)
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
            super().__init__(filesystem.open(self._draft, "wb", **_draft_options(filesystem)))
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


def _draft_options(filesystem: Any) -> dict[str, bool]:
    """The draft must exist once it is closed: inside a transaction too, and with its final size."""
    options = {"autocommit": True} if any(layer._intrans for layer in layers(filesystem)) else {}
    return options | ({"finalize_on_close": True} if hasattr(filesystem, "finalize_on_close") else {})


def _check_target(filesystem: Any, path: str) -> None:
    if "zip" in protocols(filesystem):
        raise UnsupportedError("a zip archive cannot take a file back; open its member, and write to that")
    if filesystem.isdir(path):
        raise InputOutputError(f"{path!r} is a directory")


def _move_one(filesystem: Any, source: str, target: str) -> None:
    if "gs" in protocols(filesystem) and hasattr(filesystem, "mv_file"):  # a zonal bucket cannot copy
        filesystem.mv_file(source, target)
    elif re.search(r"[*?[]", source):  # mv() would take it for a pattern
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


class _TransactionSink:
    """A finished file waits for the end of an fsspec transaction, which commits or discards it."""

    def __init__(self, sink: Sink, filesystem: Any) -> None:
        self._sink, self._filesystem = sink, filesystem
        self._transaction = filesystem.transaction
        self.write, self.discard = sink.write, sink.discard

    def commit(self) -> None:
        if not self._filesystem._intrans or self._filesystem.transaction is not self._transaction:
            raise InvalidArgumentError("the fsspec transaction ended before the file was finished")
        self._transaction.files.append(self._sink)


def remote_sink(filesystem: Any, path: str) -> FileObjectSink:
    if is_arrow(filesystem) or protocols(filesystem).isdisjoint(_DEFER_COMMITS):
        return _DraftSink(filesystem, path)
    return _UploadSink(filesystem, path)


def open_sink(
    target: Any, filesystem: Any, storage_options: Mapping[str, Any] | None, sync: bool
) -> Sink | str:
    """A sink for a path or a URL, or a local path that the library can write by itself."""
    given, path = find_filesystem(target, filesystem, storage_options)
    in_transaction = next((layer for layer in layers(given) if layer._intrans), None)
    filesystem, path = unwrap(*locate(path, given, None))
    sink: Sink
    if filesystem is None:
        if any(getattr(layer, "auto_mkdir", False) for layer in layers(given)):
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        if in_transaction is None:
            return path
        sink = _native.StagedFile(os.fsencode(path), sync)
    else:
        if dataset_around(filesystem, path.rpartition("/")[0]) and kind_of(filesystem, path) == "file":
            raise InvalidArgumentError(
                f"{path!r} belongs to a Lance dataset, which replacing it would break; "
                "write to another path, or change the dataset as a whole"
            )
        sink = remote_sink(filesystem, path)
    return sink if in_transaction is None else _TransactionSink(sink, in_transaction)
