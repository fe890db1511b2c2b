"""Where a dataset lies: a local directory, which the library serves itself, or a store over a client."""

import os
import pickle
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _native
from ._clients import Client, Entry, Opened, client_for
from ._context import positive
from ._errors import InvalidArgumentError, OutcomeUnknownError, UnsupportedError
from ._options import DatasetOptions, context_of, file_limits
from ._requests import PerProcess, fill, start_early, start_opening, start_reads
from ._sinks import Sink
from ._sources import RemoteSource
from ._storage import Range, is_obstore, locate, unwrap

Path: TypeAlias = str | os.PathLike[str] | os.PathLike[bytes]
Checkout: TypeAlias = tuple[int, str | None, str | None, bytes | None]  # version, branch, tag, split

_SORTED, _CREATES_IF_ABSENT = 4, 8  # MINI_STORE_*
_WHOLE_BYTES = 16 << 20  # the most that is fetched of an object before the library has seen its size
_TAIL_BYTES = 256 << 10  # the first read that the library makes of a file that is not local
_PUT_BYTES = 16 << 20  # a larger object is uploaded in parts as it is written


class _Object:
    """A source. It does not ask whether the object has changed, as those of a dataset never do."""

    def __init__(self, client: PerProcess, path: str, opened: Opened | None) -> None:
        self._opened = PerProcess(lambda: client().open(path), opened)
        self._tail: tuple[int, PerProcess] | None = None  # where it starts, and its bytes

    def fetch_tail(self, size: int) -> None:
        """The library reads a data file's tail first, but only once the fragment's deletion file is open."""
        start, opened = max(size - _TAIL_BYTES, 0), self._opened
        tail = PerProcess(lambda: opened().fetch((start, size)))
        self._tail = start, tail
        start_early(tail)

    def _fill(self, request: _native.Request, part: int, span: Range) -> None:
        tail, self._tail = self._tail, None
        if tail and span[0] >= tail[0]:
            request.fill(part, tail[1]()[span[0] - tail[0] : span[1] - tail[0]])
        else:
            fill(request, part, span, self._opened())

    def __call__(self, request: _native.Request) -> None:
        start_reads(request, self._fill)


class _NewObject:
    """A sink. Bytes are held for one request, unless there are many and the path may be taken."""

    def __init__(self, client: Client, path: str, if_absent: bool) -> None:
        self._client, self._path, self._if_absent = client, path, if_absent
        self._held = bytearray()
        self._upload: Sink | None = None

    def write(self, data: bytes) -> None:
        if self._upload is not None:
            self._upload.write(data)
            return
        self._held += data
        if len(self._held) > _PUT_BYTES and not self._if_absent:
            self._upload = self._client.upload(self._path)
            self._upload.write(bytes(self._held))
            self._held.clear()

    def commit(self) -> None:
        if self._upload is not None:
            self._upload.commit()
            self._upload = None
            return
        try:
            self._client.put(self._path, bytes(self._held), self._if_absent)
        except (FileExistsError, FileNotFoundError, PermissionError, UnsupportedError):
            raise
        except Exception as error:
            if self._if_absent:  # the request may have arrived, and only its answer been lost
                raise OutcomeUnknownError(repr(error)) from error
            raise

    def close(self) -> None:
        if self._upload is not None:
            self._upload.discard()


def _for_child(filesystem: Any) -> Client:
    """A copy has connections of its own. A store in memory has none, and cannot be copied."""
    is_in_memory = type(filesystem).__name__ == "MemoryStore"
    return client_for(filesystem if is_in_memory else pickle.loads(pickle.dumps(filesystem)))


class Store:
    """What native/store.c calls. Paths are relative to `root`."""

    def __init__(self, filesystem: Any, root: str, options: DatasetOptions) -> None:
        self._filesystem, self._root, self._options = filesystem, root.rstrip("/"), options
        self.client = PerProcess(lambda: _for_child(filesystem), client_for(filesystem))

    def _full(self, path: str) -> str:
        return f"{self._root}/{path}" if self._root and path else self._root or path

    def traits(self) -> tuple[int, str | None, bool]:
        """The flags and the location of a mini_store, and whether it can list."""
        client: Client = self.client()
        flags = _SORTED * client.lists_in_order | _CREATES_IF_ABSENT * client.creates_if_absent
        return flags, client.url(self._root), client.can_list

    def open(self, path: str, size: int | None, is_whole: bool) -> object:
        """Gives the object's bytes, or a source as native/callbacks.c takes it."""
        path, opened = self._full(path), None
        if size is None:
            opened = self.client().open(path)
            size = opened.size
            if is_whole and (size or 0) < _WHOLE_BYTES:
                data = opened.fetch((0, _WHOLE_BYTES if size is None else size))
                if len(data) < _WHOLE_BYTES:
                    return data
            size = self.client().size(path) if size is None else size
        gap, most = self._options.get("coalesce_gap"), self._options.get("max_read_bytes")
        gap = RemoteSource.coalesce_gap if gap is None else gap
        source = _Object(self.client, path, opened)
        if size and path.endswith(".lance"):
            source.fetch_tail(size)
        return None, source, size, gap, most or RemoteSource.max_read_bytes

    def __call__(self, request: _native.Request) -> None:
        start_opening(request, self.open)

    def list(self, folder: str) -> Iterator[Entry]:
        client: Client = self.client()
        return client.entries(self._full(folder))

    def create(self, path: str, if_absent: bool) -> _NewObject:
        return _NewObject(self.client(), self._full(path), if_absent)

    def remove(self, path: str) -> None:
        self.client().remove(self._full(path))

    def reach(self, location: str) -> "Store | bytes":
        """A store for one of `allow_paths`. The dataset's own client serves what it can name."""
        top = self.client().url("")
        if top and "://" in location and f"{location}/".startswith(top if top.endswith("/") else f"{top}/"):
            return Store(self._filesystem, location[len(top) :].lstrip("/"), self._options)
        same_scheme = top and location.startswith(top.partition("://")[0] + "://")
        storage_options = self._options.get("storage_options") if same_scheme else None
        return _store_at(*_find(location, None, storage_options), self._options)


def _find(path: Path, filesystem: Any, storage_options: Any) -> tuple[Any, str]:
    """The file system and the path within it, or None and an absolute local path."""
    if not is_obstore(filesystem):
        filesystem, path = unwrap(*locate(path, filesystem, storage_options))
        if filesystem is None and not path:
            raise InvalidArgumentError("the path is empty")
        return filesystem, os.path.join(os.getcwd(), path) if filesystem is None and path[0] != "/" else path
    if storage_options:
        raise InvalidArgumentError("storage_options go with a URL, and without filesystem=")
    path = os.fsdecode(path)
    if type(filesystem).__name__ == "LocalStore":  # ours syncs, and follows no link out of the dataset
        return None, os.path.join(os.path.abspath(filesystem.prefix or "/"), path.lstrip("/"))
    if "://" in path:
        top = f"{client_for(filesystem).url('')}/"
        if not f"{path}/".startswith(top):
            raise InvalidArgumentError(f"{path!r} is not in the store; give a path below its prefix")
        path = path[len(top) :]
    return filesystem, path.strip("/")


def _store_at(filesystem: Any, path: str, options: DatasetOptions) -> Store | bytes:
    return os.fsencode(path) if filesystem is None else Store(filesystem, path, options)


def store_for(location: str) -> Store | bytes:
    """A store for one of a local dataset's `allow_paths`. native/store.c calls it."""
    return _store_at(*_find(location, None, None), {})


def _as_location(path: Path) -> str:
    """One of `allow_paths` as the library compares it: a URL, or an absolute path."""
    path = os.fsdecode(path)
    return path if re.match(r"(?!file:)[\w+.-]+://", path) else _find(path, None, None)[1]


@dataclass(frozen=True, slots=True)
class Place:
    """A dataset's path and options, as they can be used again in another directory or process."""

    path: str
    options: DatasetOptions
    store: Store | bytes

    @staticmethod
    def of(path: Path, options: DatasetOptions) -> "Place":
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"a dataset is opened by a path or a URL, not by {type(path).__name__}")
        filesystem, inner = _find(path, options.get("filesystem"), options.get("storage_options"))
        kept = options.copy()
        if allowed := options.get("allow_paths"):
            several = [allowed] if isinstance(allowed, str | os.PathLike) else allowed
            kept["allow_paths"] = [_as_location(each) for each in several]
        if moved := options.get("moved_paths"):
            kept["moved_paths"] = {os.fsdecode(old): _as_location(new) for old, new in moved.items()}
        if filesystem is None:
            kept.pop("filesystem", None)
            kept.pop("storage_options", None)
        shown = inner if filesystem is None else os.fsdecode(path)
        return Place(shown, kept, _store_at(filesystem, inner, kept))

    def arguments(self, checkout: Checkout) -> tuple[object, ...]:
        """For native/place.c."""
        options: Any = self.options
        limits = file_limits(options, DatasetOptions.__optional_keys__) if options else None
        allowed = tuple(map(os.fsencode, options.get("allow_paths") or ()))
        moved = tuple(
            os.fsencode(path) for pair in (options.get("moved_paths") or {}).items() for path in pair
        )
        most_open = positive("max_open_files", options.get("max_open_files"))
        return self.store, context_of(options)._capsule, limits, allowed, moved, most_open, checkout

    def check_commits(self) -> None:
        """Refuses a store that cannot commit safely, before any data is written to it."""
        if isinstance(self.store, Store) and not self.store.client().creates_if_absent:
            raise self.store.client().refusal()

    def tables(self) -> list[str]:
        """The names of the tables, if this is a LanceDB folder."""
        with suppress(Exception):  # it only improves a message
            if isinstance(self.store, Store):
                names = [entry.name for entry in self.store.list("") if entry.is_folder]
            else:
                names = [entry.name for entry in os.scandir(self.path) if entry.is_dir()]
            return sorted(name for name in names if name.endswith(".lance"))
        return []

    def __reduce__(self) -> tuple[Any, tuple[str, DatasetOptions]]:
        return Place.of, (self.path, self.options)
