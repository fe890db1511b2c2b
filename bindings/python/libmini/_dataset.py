"""Open datasets: reading one version, and committing the next."""

import datetime
import errno
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from enum import IntEnum
from typing import Any, Self, Unpack

from . import _native
from ._data import Data, as_columns, is_arrow_data, map_frames, never_changes, streams
from ._errors import ConflictError, InputOutputError, InvalidArgumentError, NotFoundError
from ._filters import Condition, as_filter, is_empty
from ._frames import as_more_columns, as_more_rows
from ._info import (
    ChangeReport,
    CleanupReport,
    ColumnStatistics,
    DataFileInfo,
    DatasetInfo,
    FragmentInfo,
    IndexInfo,
    Reference,
    Split,
    VersionInfo,
    typed_statistics,
)
from ._options import ChangeOptions, DatasetReadOptions, change_settings, check_names
from ._pandas import Index, Origin
from ._results import Batches, Scan
from ._schema import leaf_formats, summary
from ._storage import Range
from ._stores import Checkout, Path, Place
from ._table import Table

_POSITIONS, _ADDRESSES, _IDS = range(3)  # MINI_TAKE_*
_VERSIONS, _HISTORY, _TAGS, _BRANCHES, _INDICES = range(1, 6)  # MINI_DATASET_*
_TABLES_SHOWN = 20
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class _Operation(IntEnum):
    """As native/changes.c numbers them."""

    APPEND, UPSERT, ADD_COLUMNS, ADD_NULL_COLUMNS, DELETE, DELETE_ADDRESSES = range(6)
    DROP_COLUMNS, RENAME_COLUMNS, COMPACT, RESTORE = range(6, 10)


def _checkout(version: int | str | Split | None, branch: str | None) -> Checkout:
    if version is None:
        return 0, branch, None, None
    if isinstance(version, str):
        return 0, branch, version, None
    if isinstance(version, Split | bytes):
        return 0, branch, None, bytes(version)
    if isinstance(version, bool) or operator.index(version) < 1:
        raise InvalidArgumentError(f"versions are numbered from 1, so there is no version {version}")
    return version, branch, None, None


def dataset(
    path: Path,
    version: int | str | Split | None = None,
    branch: str | None = None,
    filesystem: Any = None,
    **options: Any,
) -> "Dataset":
    """Opens one version of a Lance dataset: the latest, or that of a number, a tag's name or a split.

    `path` is a directory or a URL, or lies in a `filesystem` of fsspec, pyarrow.fs or obstore.
    `DatasetOptions` describes the options, among them `threads` and `allow_paths`.
    """
    given: Any = options if filesystem is None else {**options, "filesystem": filesystem}
    return _open(Place.of(path, given), _checkout(version, branch))


def _open(place: Place, checkout: Checkout) -> "Dataset":
    try:
        return Dataset(_native.open_dataset(place.arguments(checkout)), place, _is_latest(checkout))
    except NotFoundError as error:
        tables = place.tables()
        if not tables or tables[0] in str(error):
            raise
    shown = ", ".join([*map(repr, tables[:_TABLES_SHOWN]), *["..."] * (len(tables) > _TABLES_SHOWN)])
    raise NotFoundError(
        errno.ENOENT, f"{place.path!r} is no dataset, but a folder of tables; open one of {shown}"
    )


def _is_latest(checkout: Checkout) -> bool:
    return checkout[0] == 0 and checkout[2] is None and checkout[3] is None


def _reopen(place: Place, checkout: Checkout, fingerprint: int, was_latest: bool) -> "Dataset":
    found = _open(place, checkout)
    if found.info.fingerprint != fingerprint:
        raise InputOutputError(f"{place.path!r} has been replaced by another dataset since it was pickled")
    found._may_change = was_latest
    return found


def _time(nanoseconds: int) -> datetime.datetime | None:
    return _EPOCH + datetime.timedelta(microseconds=nanoseconds // 1000) if nanoseconds else None


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


class Dataset(Table[_native.Dataset]):
    """One version of a Lance dataset, as `dataset` gives it. It never changes: a change gives a new one.

    Threads may share it, it survives fork, and it pickles with its version.
    """

    __slots__ = ("_is_latest", "_may_change", "_place", "report")

    _KIND = "dataset"
    _READ_OPTIONS = DatasetReadOptions.__optional_keys__

    def __init__(
        self, handle: _native.Dataset, place: Place, is_latest: bool, report: ChangeReport | None = None
    ) -> None:
        self._handle, self._place = handle, place
        self._is_latest = self._may_change = is_latest  # they differ only after unpickling
        self._fields = self._origin = None
        self.report = report
        """What the change that gave this dataset did. None if it was opened."""

    def _twin(self) -> Self:
        return type(self)(self._open(), self._place, self._is_latest)

    # ---- Reading ----

    def scan(
        self,
        columns: Iterable[str] | None = None,
        start: int = 0,
        stop: int | None = None,
        *,
        filter: Condition | None = None,
        limit: int | None = None,
        offset: int = 0,
        ranges: Iterable[Range] | None = None,
        split: Split | bytes | None = None,
        **options: Unpack[DatasetReadOptions],
    ) -> Scan:
        """The rows at the positions from `start` up to `stop`, as for `File.scan`, or those of a `split`.

        `DatasetReadOptions` describes the options, among them `with_row_id` and `with_row_address`.
        """
        if split is not None and (start or stop is not None or ranges is not None):
            raise InvalidArgumentError("give a split or positions, not both")
        rows = self._bounds(self._range(start, stop), ranges), None if split is None else bytes(split)
        return self._scan(columns, rows, filter, offset, limit, options)

    def _take(self, by: int, rows: Any, columns: Iterable[str] | None, options: Any) -> Batches:
        batches = self._open().take(by, rows, columns, self._settings(options))
        return Batches(batches, self._origin_of(batches))

    def take(
        self, rows: Any, columns: Iterable[str] | None = None, **options: Unpack[DatasetReadOptions]
    ) -> Batches:
        """Reads the rows at the given positions now, as `File.take` does."""
        return self._take(_POSITIONS, rows, columns, options)

    def take_ids(
        self, ids: Any, columns: Iterable[str] | None = None, **options: Unpack[DatasetReadOptions]
    ) -> Batches:
        """The same by `_rowid`. An id that is unknown or deleted is an error."""
        return self._take(_IDS, ids, columns, options)

    def take_addresses(
        self, addresses: Any, columns: Iterable[str] | None = None, **options: Unpack[DatasetReadOptions]
    ) -> Batches:
        """The same by `_rowaddr`."""
        return self._take(_ADDRESSES, addresses, columns, options)

    def _take_numbered(self, rows: Any, columns: list[str]) -> Batches:
        return self.take_addresses(rows, columns)

    def _find_origin(self, index: Index) -> Origin:
        """No fragment's id is used twice, so a change to the rows leaves a gap, or another number of rows."""
        origin = super()._find_origin(index)
        if index.can_mislabel and origin.is_as_written and not self.info.deleted_rows:
            fragments = self.fragments()
            if all(fragment.id == number for number, fragment in enumerate(fragments)):
                return replace(origin, first_rows=tuple(fragment.first_row for fragment in fragments))
        return Origin(index, first_rows=())

    def split(
        self, parts: int, columns: Iterable[str] | None = None, *, filter: Condition | None = None
    ) -> list[Split]:
        """Cuts the rows that `filter` may match into at most `parts` splits of similar cost, in order.

        A split holds neither the columns nor the filter, so give them to `scan` again.
        """
        condition = self._filter(filter)
        return [
            Split(*found) for found in self._open().split(columns, parts, condition and condition._capsule)
        ]

    def verify(self, columns: Iterable[str] | None = None, **options: Unpack[DatasetReadOptions]) -> None:
        """Reads and checks everything, or all of `columns`. Raises CorruptError at the first fault."""
        self._open().verify(columns, self._settings(options))

    # ---- Versions and layout ----

    @property
    def version(self) -> int:
        """The number of this version."""
        return self._open().version()

    @property
    def info(self) -> DatasetInfo:
        """This version's time, sizes, counts and settings."""
        nanoseconds, *rest = self._open().info()
        return DatasetInfo(_time(nanoseconds), *rest)

    @property
    def _field_count(self) -> int:
        return self.info.fields

    def fragments(self) -> list[FragmentInfo]:
        """The fragments in scan order, with their data files. It reads nothing."""
        return [self._fragment(number) for number in range(self.info.fragments)]

    def _fragment(self, number: int) -> FragmentInfo:
        found = self._open().fragment(number)
        return FragmentInfo(tuple(DataFileInfo(*file) for file in found[-1]), *found[:-1])

    def statistics(self, column: str) -> ColumnStatistics | None:
        """The bounds and null count of a column, or of a struct's member. None if a data file has none.

        Deleted rows count until a compaction drops them.
        """
        found = self._open().statistics([column])
        formats = leaf_formats(self.scan([column], stop=0).schema)
        return typed_statistics(found[0], formats) if len(found) == len(formats) == 1 else None

    def versions(self) -> list[int]:
        """The numbers of the versions that this branch has now, oldest first."""
        return [number for _, number, *_ in self._open().entries(_VERSIONS)]

    def history(self) -> list[VersionInfo]:
        """The same versions in detail, for which it reads each one's manifest."""
        entries = self._open().entries(_HISTORY)
        return [VersionInfo(number, _time(moment), *rest) for _, number, _, moment, *rest in entries]

    def tags(self) -> dict[str, Reference]:
        """The version that each tag marks."""
        return {name: Reference(*rest[:2]) for name, *rest in self._open().entries(_TAGS)}

    def branches(self) -> dict[str, Reference]:
        """The version at which each branch began."""
        return {name: Reference(*rest[:2]) for name, *rest in self._open().entries(_BRANCHES)}

    def indices(self) -> list[IndexInfo]:
        """This version's indices. Changes keep them right, but reads do not use them."""
        return [IndexInfo(name, version) for name, version, *_ in self._open().entries(_INDICES)]

    def checkout(self, version: int | str | Split | None = None, branch: str | None = None) -> "Dataset":
        """Opens another version, by default the latest of this branch, with the same store and options."""
        if branch is None and not isinstance(version, str | Split | bytes):
            branch = self.info.branch
        checkout = _checkout(version, branch)
        return Dataset(self._open().checkout(checkout), self._place, _is_latest(checkout))

    # ---- Changing ----

    def _changeable(self) -> _native.Dataset:
        """Unpickling opens a version by its number, which the library takes for a wish to stay there."""
        if self._is_latest or not self._may_change:
            return self._open()
        latest = self.checkout()
        if latest.version != self.version:
            raise ConflictError(
                f"the dataset was pickled at version {self.version}, and is now at {latest.version}; "
                "call checkout() to change the latest version"
            )
        return latest._changeable()

    def _commit(self, op: _Operation, operand: object, names: tuple[str, ...], options: Any) -> "Dataset":
        self._place.check_commits()
        check_names(options, ChangeOptions.__optional_keys__)
        settings = change_settings(options)
        handle = self._open() if op == _Operation.RESTORE else self._changeable()
        changed, report = handle.change(op, operand, names, settings)
        return Dataset(changed, self._place, True, ChangeReport(*report))

    def _commit_rows(self, op: _Operation, data: Data, names: tuple[str, ...], options: Any) -> "Dataset":
        if never_changes(data):
            options.setdefault("immutable_batches", True)
        if op == _Operation.ADD_COLUMNS:
            rows = streams(map_frames(data, as_more_columns(self.schema.names, self._read_rows)))
        else:
            frames = map_frames(data, lambda frame: as_more_rows(frame, self.schema.names))
            rows = streams(frames, if_empty=self.schema)
        return self._commit(op, rows, names, options)

    def _read_rows(self, columns: list[str], start: int, stop: int) -> Any:
        return self.scan(columns, min(start, self.num_rows), min(stop, self.num_rows)).to_arrow()

    def append(self, data: Data, **options: Unpack[ChangeOptions]) -> "Dataset":
        """Adds rows, matching columns by name. `ChangeOptions` describes the options of every change."""
        return self._commit_rows(_Operation.APPEND, data, (), options)

    def upsert(self, data: Data, on: str | Iterable[str], **options: Unpack[ChangeOptions]) -> "Dataset":
        """Each row replaces the one that has the same values in the columns `on`, or is added."""
        return self._commit_rows(_Operation.UPSERT, data, _names(on), options)

    def delete(self, filter: Condition, **options: Unpack[ChangeOptions]) -> "Dataset":
        """Deletes the rows for which `filter` is true. To delete all of them, say "true"."""
        condition: Any = filter
        if isinstance(condition, Iterable) and not isinstance(condition, str | bytes | dict):
            condition = list(condition)
        if is_empty(condition):
            raise InvalidArgumentError('delete needs a filter; to delete every row, give "true"')
        return self._commit(_Operation.DELETE, as_filter(condition, self)._capsule, (), options)

    def delete_addresses(self, addresses: Any, **options: Unpack[ChangeOptions]) -> "Dataset":
        """Deletes rows by their `_rowaddr` in this version. It conflicts if one has moved since."""
        return self._commit(_Operation.DELETE_ADDRESSES, addresses, (), options)

    def add_columns(self, data: Any, **options: Unpack[ChangeOptions]) -> "Dataset":
        """Adds columns: data with a row for each row in scan order, or a schema of columns that are null."""
        data = as_columns(data)
        if hasattr(data, "__arrow_c_schema__") and not is_arrow_data(data):
            return self._commit(_Operation.ADD_NULL_COLUMNS, data.__arrow_c_schema__(), (), options)
        return self._commit_rows(_Operation.ADD_COLUMNS, data, (), options)

    def drop_columns(self, names: str | Iterable[str], **options: Unpack[ChangeOptions]) -> "Dataset":
        """Drops columns, or members of structs by their paths. No data is rewritten."""
        return self._commit(_Operation.DROP_COLUMNS, None, _names(names), options)

    def rename_columns(self, names: Mapping[str, str], **options: Unpack[ChangeOptions]) -> "Dataset":
        """Gives each column or member of a struct its new name, all at once."""
        return self._commit(_Operation.RENAME_COLUMNS, None, (*names.keys(), *names.values()), options)

    def compact(self, **options: Unpack[ChangeOptions]) -> "Dataset":
        """Joins small fragments, and rewrites those with many deleted rows."""
        return self._commit(_Operation.COMPACT, None, (), options)

    def restore(self, **options: Unpack[ChangeOptions]) -> "Dataset":
        """Commits this version again, as the latest."""
        return self._commit(_Operation.RESTORE, None, (), options)

    def tag(self, name: str) -> None:
        """Names this version, which `cleanup` then keeps."""
        self._place.check_commits()
        self._open().tag(name, False)

    def remove_tag(self, name: str) -> None:
        """Removes a tag, whichever version it marks."""
        self._open().tag(name, True)

    def cleanup(
        self, older_than: datetime.timedelta = datetime.timedelta(days=14), *, dry_run: bool = False
    ) -> CleanupReport:
        """Removes the untagged versions that were not the latest within `older_than`, and their files."""
        if not isinstance(older_than, datetime.timedelta):
            raise TypeError(f"older_than must be a timedelta, not {type(older_than).__name__}")
        if older_than < datetime.timedelta():
            raise InvalidArgumentError(f"older_than must not be negative, but is {older_than}")
        seconds = -(-older_than // datetime.timedelta(seconds=1))  # rounded up, so as to keep more
        handle = self.checkout()._open() if self._may_change and not self._is_latest else self._open()
        return CleanupReport(*handle.cleanup(seconds, dry_run))

    def __reduce__(self) -> tuple[Callable[..., "Dataset"], tuple[object, ...]]:
        info = self.info
        return _reopen, (
            self._place,
            _checkout(info.version, info.branch),
            info.fingerprint,
            self._may_change,
        )

    def __repr__(self) -> str:
        if self.closed:
            return "<libmini.Dataset: closed>"
        counts = f"version {self.version}, {self.num_rows:,} rows"
        return f"<libmini.Dataset {self._place.path!r}: {counts}, {summary(self.schema)}>"
