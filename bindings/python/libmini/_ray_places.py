"""What Ray's source and sinks share: finding data, comparing schemas, and a task's threads."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.fs
import ray

from ._errors import UnsupportedError
from ._storage import dataset_around, is_arrow, is_obstore, kind_of, locate, unwrap

Path: TypeAlias = str | os.PathLike[str]


def is_on_this_node(path: Path) -> bool:
    """`local://` is Ray's mark for a path that other nodes do not share."""
    return os.fsdecode(path).startswith("local://")


def task_resources(options: Mapping[str, Any]) -> dict[str, Any]:
    """A task's `threads`, `memory_limit` and `context`. By default it has a thread for each of its CPUs."""
    chosen = {name: options.get(name) for name in ("threads", "memory_limit", "context")}
    if chosen["threads"] is None and chosen["context"] is None and ray.is_initialized():
        runtime = ray.get_runtime_context()
        if runtime.worker.mode == ray.WORKER_MODE:
            chosen["threads"] = max(1, int(runtime.get_assigned_resources().get("CPU", 1)))
    return chosen


def schema_difference(one: pa.Schema, other: pa.Schema) -> str | None:
    """The first column that one lacks or has with another type, in words."""
    ours, theirs = dict(zip(one.names, one.types)), dict(zip(other.names, other.types))
    for name in {**ours, **theirs}:
        if name not in ours or name not in theirs:
            return f"only one has the column {name!r}"
        if ours[name] != theirs[name]:
            return f"{name!r} is {ours[name]} in one and {theirs[name]} in the other"
    return None


def browser(filesystem: Any) -> pyarrow.fs.FileSystem:
    """Any file system behind pyarrow's interface, for listing and for folders."""
    if filesystem is None:
        return pyarrow.fs.LocalFileSystem()
    return (
        filesystem if is_arrow(filesystem) else pyarrow.fs.PyFileSystem(pyarrow.fs.FSSpecHandler(filesystem))
    )


def resolve(path: Path, options: Mapping[str, Any]) -> tuple[Any, str]:
    """Workers have another working directory, so a local path is made absolute."""
    filesystem, inner = locate(path, options.get("filesystem"), options.get("storage_options"))
    return filesystem, os.path.abspath(inner) if filesystem is None else inner


def is_dataset(path: Path, options: Mapping[str, Any]) -> bool:
    if is_obstore(options.get("filesystem")):  # which only datasets are read through
        return True
    filesystem, inner = unwrap(*resolve(path, options))
    return kind_of(filesystem, inner) == "directory" and (
        kind_of(filesystem, f"{inner.rstrip('/')}/_versions") == "directory"
    )


def _files_at(filesystem: Any, path: str) -> list[str]:
    lister = browser(filesystem)
    if lister.get_file_info(path).type != pyarrow.fs.FileType.Directory:
        return [path]
    entries = lister.get_file_info(pyarrow.fs.FileSelector(path, recursive=True))
    if any(entry.path.endswith(".manifest") and "/_versions/" in entry.path for entry in entries):
        raise UnsupportedError(
            f"{path!r} holds a Lance dataset, whose files still hold deleted rows; "
            "read each dataset alone, by its own path"
        )
    return sorted(entry.path for entry in entries if entry.is_file and entry.path.endswith(".lance"))


def lance_files(paths: list[Path], options: Mapping[str, Any]) -> list[tuple[Any, str]]:
    """The file system and path of each file that is among `paths` or below them. A dataset's are refused."""
    places = [resolve(path, options) for path in paths]
    found = [(filesystem, file) for filesystem, path in places for file in _files_at(filesystem, path)]
    checked = set()
    for filesystem, file in found:
        inner, path = unwrap(filesystem, file)
        folder = os.path.dirname(os.path.realpath(path) if inner is None else path)
        if folder not in checked and (dataset := dataset_around(inner, folder)):
            raise UnsupportedError(
                f"{file!r} is part of the Lance dataset {dataset!r}, and still holds deleted rows; "
                "read the dataset by its own path"
            )
        checked.add(folder)
    return found
