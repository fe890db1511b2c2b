"""Where bytes lie: paths, URLs, and the file systems of fsspec and pyarrow."""

import io
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ._errors import InvalidArgumentError, UnsupportedError

Range = tuple[int, int]

_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+._-]*::)*[a-zA-Z][a-zA-Z0-9+.-]*://")
_FILE_URL = re.compile(r"file:(//(?P<host>[^/]*))?(?P<path>/.*)", re.IGNORECASE | re.DOTALL)
_DATASET_FOLDERS = {"data", "_versions", "_deletions", "_indices", "_transactions", "_refs"}


def is_arrow(filesystem: Any) -> bool:
    """Whether a file system is pyarrow's; otherwise it is fsspec's."""
    return hasattr(filesystem, "open_input_file")


def is_obstore(filesystem: Any) -> bool:
    return hasattr(filesystem, "list_with_delimiter")


def protocols(filesystem: Any) -> set[str]:
    """Those of fsspec's class itself, and not of one that it wraps."""
    names = type(filesystem).protocol
    return {names} if isinstance(names, str) else set(names) if isinstance(names, tuple | list) else set()


def layers(filesystem: Any) -> Iterator[Any]:
    """A file system of fsspec, and then those that it wraps."""
    while hasattr(filesystem, "cat_file"):
        yield filesystem
        filesystem = vars(filesystem).get("fs")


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


def local_path(path: str) -> str:
    """A path as people type it, with `~` or as a `file:` URL, as the system takes it."""
    if url := _FILE_URL.fullmatch(path):
        from urllib.parse import unquote

        host = url["host"] or "localhost"
        if host.lower() == "localhost":
            return unquote(url["path"], errors="surrogateescape")
        if host != "." and not host.startswith("~"):
            raise InvalidArgumentError(
                f"{path!r} names the host {host!r}; a local file is file:///folder/name, or a plain path"
            )
        path = host + unquote(url["path"], errors="surrogateescape")
    return os.path.expanduser(path)


def _is_local(filesystem: Any) -> bool:
    if is_arrow(filesystem):
        return bool(filesystem.type_name == "local")
    return type(filesystem).__module__ == "fsspec.implementations.local"


def find_filesystem(path: Any, filesystem: Any, storage_options: Mapping[str, Any] | None) -> tuple[Any, str]:
    """The file system that was given or that a URL names, or else None, and the path within it."""
    path = os.fsdecode(path)
    if filesystem is None and "://" in path and _URL.match(path):
        if not path.lower().startswith("file://"):
            return _from_url(path, storage_options)
        # Unless fsspec is in use, there is no transaction of its local file system to take part in.
        uses_fsspec = storage_options or "fsspec" in sys.modules
        return _from_url("file://", storage_options)[0] if uses_fsspec else None, path
    if storage_options:
        raise InvalidArgumentError("storage_options go with a URL, and without filesystem=")
    if filesystem is not None and not is_arrow(filesystem) and not hasattr(filesystem, "cat_file"):
        raise TypeError(f"filesystem must be one of fsspec or pyarrow.fs, not {type(filesystem).__name__}")
    return filesystem, path


def locate(path: Any, filesystem: Any, storage_options: Mapping[str, Any] | None) -> tuple[Any, str]:
    """The file system and the path within it. The file system is None for a local path."""
    filesystem, path = find_filesystem(path, filesystem, storage_options)
    if filesystem is None or _is_local(filesystem):
        return None, local_path(re.sub(r"^(local://|file://(?=[^/]+$))", "", path))
    if is_arrow(filesystem):
        # Unpickling a file system skips this import, which arranges S3's shutdown: exit may then crash.
        import pyarrow.fs  # noqa: F401

        return filesystem, _URL.sub("", path, count=1)
    if type(filesystem).__module__ == "fsspec.implementations.arrow":  # which cannot read a range from 0
        return locate(filesystem._strip_protocol(path), filesystem.fs, None)
    return filesystem, path


def unwrap(filesystem: Any, path: str) -> tuple[Any, str]:
    """Sees through file systems that only add a prefix, since the one inside may be able to do more."""
    kind = type(filesystem).__name__
    if kind == "DirFileSystem":
        return unwrap(*locate(filesystem._join(path), filesystem.fs, None))
    if kind == "SubTreeFileSystem":
        if ".." in path.split("/"):
            raise InvalidArgumentError(f"{path!r} must not leave the subtree by '..'")
        return unwrap(*locate(filesystem.base_path + path.lstrip("/"), filesystem.base_fs, None))
    return filesystem, path


def kind_of(filesystem: Any, path: str) -> str | None:
    """What is at a path now: "file", "directory" or nothing."""
    if filesystem is None:
        return "directory" if os.path.isdir(path) else "file" if os.path.exists(path) else None
    if is_arrow(filesystem):
        return {"File": "file", "Directory": "directory"}.get(filesystem.get_file_info(path).type.name)
    try:
        return str(fresh_info(filesystem, path)["type"])
    except FileNotFoundError:
        return None


def forget_listings(filesystem: Any, path: str) -> None:
    """fsspec would answer from an earlier listing of the path or its folder, however old."""
    for layer in layers(filesystem):
        layer.invalidate_cache(path)
        layer.invalidate_cache(layer._parent(path))


def fresh_info(filesystem: Any, path: str) -> dict[str, Any]:
    forget_listings(filesystem, path)
    return dict(filesystem.info(path))


def dataset_around(filesystem: Any, folder: str) -> str | None:
    """The dataset that has `folder` as one of its own, such as `data`, or just below one. Else None."""
    parts = (os.path.realpath(folder) if filesystem is None else folder).rstrip("/").split("/")
    for depth in (len(parts) - 1, len(parts) - 2):
        if depth >= 0 and parts[depth] in _DATASET_FOLDERS:
            with suppress(PermissionError):  # a writer may have rights to its own folder only
                if kind_of(filesystem, "/".join([*parts[:depth], "_versions"])) == "directory":
                    return "/".join(parts[:depth]) or "/"
    return None


def refuse_text(file: object) -> None:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file object must be opened in binary mode")
