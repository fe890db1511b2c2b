"""Writing datasets: in one call, or by workers whose fragments one process commits."""

import errno
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Literal, TypeAlias, Unpack

from . import _native
from ._data import ArrowSchema, Data, capsules, map_frames, never_changes, with_schema
from ._dataset import Dataset
from ._errors import AlreadyExistsError, NotFoundError
from ._frames import as_first_rows, as_more_rows
from ._info import ChangeReport
from ._options import (
    DatasetOptions,
    DatasetWriteOptions,
    change_settings,
    check_names,
    choose,
    non_negative,
)
from ._stores import Path, Place

Mode: TypeAlias = Literal["create", "append", "overwrite"]

_MODES = {"create": 0, "append": 1, "overwrite": 2}  # MINI_MODE_*


def _prepare(
    path: Path, options: DatasetWriteOptions
) -> tuple[Place, tuple[object, ...], tuple[object, ...]]:
    """The place, and the native arguments for it and for the change."""
    check_names(options, DatasetWriteOptions.__optional_keys__)
    to_open: Any = {
        name: value for name, value in options.items() if name in DatasetOptions.__optional_keys__
    }
    to_open.pop("checksums", None)  # here it is about the files that are written
    place = Place.of(path, to_open)
    place.check_commits()
    settings = change_settings({**options, "threads": None, "memory_limit": None, "context": None})
    return place, place.arguments((0, options.get("branch"), None, None)), settings


def _as_appended(place: Place, where: tuple[object, ...]) -> Callable[[Any], Any]:
    """Prepares frames for a dataset that may not exist yet, and opens it only if there is a frame."""

    @cache
    def names() -> list[str] | None:
        try:
            return Dataset(_native.open_dataset(where), place, True).schema.names
        except NotFoundError:
            return None

    return lambda frame: as_first_rows(frame) if (found := names()) is None else as_more_rows(frame, found)


def _write(
    path: Path,
    data: Data,
    mode: Mode,
    schema: ArrowSchema | None,
    task: int | None,
    options: DatasetWriteOptions,
) -> tuple[Place, Any]:
    number = choose("mode", mode, _MODES)
    if never_changes(data):
        options.setdefault("immutable_batches", True)
    place, where, settings = _prepare(path, options)
    data = map_frames(data, _as_appended(place, where) if mode == "append" else as_first_rows)
    if schema is None:
        schema, data = with_schema(data)
    return place, _native.write_dataset(
        where, number, schema.__arrow_c_schema__(), capsules(data), task, settings
    )


def write_dataset(
    path: Path,
    data: Data,
    mode: Mode = "create",
    *,
    schema: ArrowSchema | None = None,
    **options: Unpack[DatasetWriteOptions],
) -> Dataset:
    """Writes `data`, which is as for `write`, as a new version of a dataset, in bounded memory.

    "create" fails if there is a dataset at `path`; "append" and "overwrite" create one if there is none.
    `schema` is by default that of the first batch. `DatasetWriteOptions` describes the options, among them
    `file_version`, `stable_row_ids` and `max_rows_per_file`.
    """
    place, (handle, report) = _write(path, data, mode, schema, None, options)
    return Dataset(handle, place, True, ChangeReport(*report))


def write_fragments(
    path: Path,
    data: Data,
    mode: Mode = "create",
    *,
    task: int,
    schema: ArrowSchema | None = None,
    **options: Unpack[DatasetWriteOptions],
) -> bytes:
    """A worker's share of `write_dataset`. It commits nothing, and gives a receipt for `commit_receipts`.

    Each task of a job has a number of its own, and has it again if it is retried. All tasks use one mode,
    one schema and one set of options.
    """
    receipt: bytes = _write(path, data, mode, schema, non_negative("task", task), options)[1]
    return receipt


def commit_receipts(path: Path, receipts: Iterable[bytes], **options: Unpack[DatasetWriteOptions]) -> Dataset:
    """Commits the workers' fragments as one version, in order of task. It may be repeated after a failure."""
    if isinstance(receipts, bytes):
        raise TypeError("receipts must be a list, even of one")
    place, where, settings = _prepare(path, options)
    handle, report = _native.commit_receipts(where, tuple(receipts), settings)
    return Dataset(handle, place, True, ChangeReport(*report))


def check_job(path: Path, mode: Mode, options: DatasetWriteOptions) -> tuple[Place, Dataset | None]:
    """Raises at once what every worker would. Gives the place, and the dataset if one is there already."""
    choose("mode", mode, _MODES)
    place, where, _ = _prepare(path, options)
    try:
        existing = Dataset(_native.open_dataset(where), place, True)
    except NotFoundError:
        return place, None
    if mode == "create":
        raise AlreadyExistsError(
            errno.EEXIST, f"{place.path!r} is a dataset already; append to it or overwrite it"
        )
    return place, existing
