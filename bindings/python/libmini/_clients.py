"""One way to call the clients of fsspec, pyarrow.fs and obstore, for the objects of a dataset.

Paths are the client's own. What is missing raises FileNotFoundError, and what had to be new and is not
raises FileExistsError. Nothing is answered from a cached listing, as others commit to the same dataset.
"""

import datetime
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from inspect import signature
from typing import Any, ClassVar, NamedTuple

from ._errors import UnsupportedError
from ._sinks import Sink, remote_sink
from ._sources import arrow_fetch, in_turns
from ._storage import Range, forget_listings, fresh_info, is_arrow, is_obstore, protocols


class Entry(NamedTuple):
    name: str
    size: int | None
    modified_ns: int
    is_folder: bool


class Opened(NamedTuple):
    """An object that is ready to read. Its size is there if opening had to ask for it."""

    fetch: Callable[[Range], bytes]
    size: int | None = None
    arrow_file: Any = None


def _last_part(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def _nanoseconds(moment: object) -> int:
    """0 for what is not known to be a time. A cleanup spares such files."""
    if isinstance(moment, str):
        with suppress(ValueError):
            moment = datetime.datetime.fromisoformat(moment)
    if isinstance(moment, datetime.datetime):
        moment = moment.timestamp()
    return int(moment * 1e9) if isinstance(moment, int | float) else 0


class Client:
    """As it stands, it writes nothing: only one that `creates_if_absent` is ever asked to."""

    can_list = True
    lists_in_order = False
    creates_if_absent = False

    def __init__(self, filesystem: Any) -> None:
        self._filesystem = filesystem

    def url(self, path: str) -> str | None:
        """How Lance would name the path, if that is known."""
        raise NotImplementedError

    def open(self, path: str) -> Opened:
        raise NotImplementedError

    def size(self, path: str) -> int:
        raise NotImplementedError

    def entries(self, folder: str) -> Iterator[Entry]:
        raise NotImplementedError

    def remove(self, path: str) -> None:
        raise NotImplementedError

    def put(self, path: str, data: bytes, if_absent: bool) -> None:
        raise self.refusal()

    def upload(self, path: str) -> Sink:
        raise self.refusal()

    def refusal(self) -> UnsupportedError:
        return UnsupportedError(
            f"{type(self._filesystem).__name__} of {type(self._filesystem).__module__.partition('.')[0]} "
            "cannot create an object only if it is absent, so two writers could lose each other's rows; "
            "change the dataset through s3fs or a store of obstore"
        )


class _ArrowClient(Client):
    def url(self, path: str) -> str | None:
        scheme = {"s3": "s3", "gcs": "gs", "abfs": "az"}.get(self._filesystem.type_name)
        return scheme and f"{scheme}://{path}"

    def open(self, path: str) -> Opened:
        file = self._filesystem.open_input_file(path)  # asks for the size, and has no way to be told it
        fetch, arrow_file = arrow_fetch(self._filesystem, file)
        return Opened(fetch, file.size(), arrow_file)

    def entries(self, folder: str) -> Iterator[Entry]:
        from pyarrow.fs import FileSelector

        if (inner := getattr(getattr(self._filesystem, "handler", None), "fs", None)) is not None:
            forget_listings(inner, folder)
        for info in self._filesystem.get_file_info(FileSelector(folder, allow_not_found=True)):
            yield Entry(info.base_name, info.size, info.mtime_ns or 0, info.type.name == "Directory")

    def remove(self, path: str) -> None:
        if self._filesystem.get_file_info(path).is_file:  # deleting a folder would take its contents too
            self._filesystem.delete_file(path)


class _FsspecClient(Client):
    _TIME_KEYS = ("LastModified", "last_modified", "updated", "mtime", "created")

    def __init__(self, filesystem: Any) -> None:
        super().__init__(filesystem)
        kinds = protocols(filesystem)
        self.can_list = "http" not in kinds
        # Others accept mode="create" too, but look first and write afterwards.
        is_s3fs = "s3" in kinds and hasattr(filesystem, "_call_s3")
        self._is_memory = "memory" in kinds
        self.creates_if_absent = self._is_memory or (
            is_s3fs and "mode" in signature(filesystem._pipe_file).parameters
        )

    def url(self, path: str) -> str | None:
        return str(self._filesystem.unstrip_protocol(path))

    def open(self, path: str) -> Opened:
        cat = self._filesystem.cat_file
        return Opened(in_turns(self._filesystem, lambda span: cat(path, start=span[0], end=span[1])))

    def size(self, path: str) -> int:
        size: int | None = fresh_info(self._filesystem, path)["size"]
        if size is None:
            raise UnsupportedError(f"the size of {path!r} is unknown, so it cannot be read in ranges")
        return size

    def entries(self, folder: str) -> Iterator[Entry]:
        forget_listings(self._filesystem, folder)
        own = self._filesystem._strip_protocol(folder).strip("/")
        for info in self._filesystem.ls(folder, detail=True):
            if info["name"].strip("/") != own:
                moment = next((info[key] for key in self._TIME_KEYS if info.get(key)), None)
                is_folder = info["type"] == "directory"
                yield Entry(_last_part(info["name"]), info.get("size"), _nanoseconds(moment), is_folder)

    def remove(self, path: str) -> None:
        with suppress(IsADirectoryError):
            self._filesystem.rm_file(path)

    def put(self, path: str, data: bytes, if_absent: bool) -> None:
        if not self.creates_if_absent:
            raise self.refusal()
        mode = "create" if if_absent else "overwrite"
        if not self._is_memory:
            # Sent whole, since a condition on an upload in parts is not known to every server.
            self._filesystem.pipe_file(path, data, mode=mode, chunksize=max(len(data), 5 << 20))
            return
        with _memory_locks.setdefault(os.getpid(), threading.Lock()):
            self._filesystem.pipe_file(path, data, mode=mode)

    def upload(self, path: str) -> Sink:
        return remote_sink(self._filesystem, path)


# fsspec's memory is one process's own, so a lock makes looking and writing one step.
_memory_locks: dict[int, threading.Lock] = {}


class _ObstoreUpload:
    """The object appears when its writer is closed, and never if it is only dropped."""

    def __init__(self, writer: Any) -> None:
        self._writer = writer

    def write(self, data: bytes) -> None:
        self._writer.write(data)

    def commit(self) -> None:
        self._writer.close()

    def discard(self) -> None:
        self._writer = None


class _ObstoreClient(Client):
    # obstore has one event loop, which a forked child would share with its parent. A request from the child
    # then crashes the parent, even through a new store.
    _loop_owner: ClassVar[int | None] = None

    def __init__(self, filesystem: Any) -> None:
        super().__init__(filesystem)
        self._kind = type(filesystem).__name__
        if self._kind != "MemoryStore":
            _ObstoreClient._loop_owner = _ObstoreClient._loop_owner or os.getpid()
            if _ObstoreClient._loop_owner != os.getpid():
                raise UnsupportedError(
                    "obstore cannot be used in a process that was forked after it had been used; start "
                    'workers with "spawn" or "forkserver", or open the dataset through fsspec or pyarrow.fs'
                )
        self._config = getattr(filesystem, "config", {})
        self.can_list = self.creates_if_absent = self._kind != "HTTPStore"
        if str(self._config.get("conditional_put")).lower() == "disabled":
            self.creates_if_absent = False
        # S3's directory buckets list in no order.
        self.lists_in_order = self._kind == "S3Store" and not self._config["bucket"].endswith("-s3")

    def url(self, path: str) -> str | None:
        scheme = {"S3Store": "s3", "GCSStore": "gs", "AzureStore": "az"}.get(self._kind)
        if scheme is None:
            return None
        bucket = self._config.get("bucket") or self._config.get("container_name")
        return f"{scheme}://{'/'.join(filter(None, (bucket, self._filesystem.prefix, path)))}"

    def _fetch(self, path: str, span: Range) -> bytes:
        data: bytes = self._filesystem.get_range(path, start=span[0], end=span[1])
        return data

    def open(self, path: str) -> Opened:
        return Opened(partial(self._fetch, path))

    def size(self, path: str) -> int:
        return int(self._filesystem.head(path)["size"])

    def entries(self, folder: str) -> Iterator[Entry]:
        objects: Any
        if _last_part(folder) == "_versions":  # it has no folders, and a reader may want only its start
            objects = (meta for page in self._filesystem.list(folder) for meta in page)
        else:
            found = self._filesystem.list_with_delimiter(folder or None)
            yield from (Entry(_last_part(prefix), None, 0, True) for prefix in found["common_prefixes"])
            objects = found["objects"]
        for meta in objects:
            parent, _, name = meta["path"].rpartition("/")
            if parent == folder:
                yield Entry(name, meta["size"], _nanoseconds(meta["last_modified"]), False)

    def remove(self, path: str) -> None:
        self._filesystem.delete(path)

    def put(self, path: str, data: bytes, if_absent: bool) -> None:
        from obstore import exceptions

        try:
            self._filesystem.put(path, data, mode="create" if if_absent else "overwrite", use_multipart=False)
        except (exceptions.AlreadyExistsError, exceptions.PreconditionError) as error:
            raise FileExistsError(path) from error
        except exceptions.PermissionDeniedError as error:
            raise PermissionError(str(error)) from error
        except (exceptions.NotSupportedError, NotImplementedError) as error:
            raise self.refusal() from error

    def upload(self, path: str) -> Sink:
        import obstore

        return _ObstoreUpload(obstore.open_writer(self._filesystem, path))


def client_for(filesystem: Any) -> Client:
    kind = (
        _ObstoreClient if is_obstore(filesystem) else _ArrowClient if is_arrow(filesystem) else _FsspecClient
    )
    return kind(filesystem)
