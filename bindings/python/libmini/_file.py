"""Open files."""

import os
from collections.abc import Callable, Iterable
from typing import IO, Any, Self, TypeAlias, Unpack

from . import _native
from ._context import Context
from ._errors import ColumnNotFoundError, InputOutputError, InvalidArgumentError
from ._filters import Condition
from ._info import ColumnInfo, ColumnStatistics, Counters, FileInfo, PageInfo, typed_statistics
from ._options import OpenOptions, ReadOptions, context_of, file_limits
from ._predicates import Predicate, translate
from ._results import Batches, Scan
from ._schema import leaf_formats, quote, summary
from ._sources import FileObjectSource, RemoteSource, is_system_file, local_version
from ._storage import Range, locate, unwrap
from ._table import Table

Source: TypeAlias = str | os.PathLike[str] | os.PathLike[bytes] | bytes | bytearray | memoryview | IO[bytes]


def open(source: Source, **options: Unpack[OpenOptions]) -> "File":
    """Opens a Lance file, and reads its metadata.

    `source` is a path, a URL, the file's bytes, or a seekable binary file object. `OpenOptions` describes
    the options, among them `threads` and `filesystem`.
    """
    if not options and type(source) is str and ":" not in source and "~" not in source:  # kept short
        return _open_local(source, Context.shared()._capsule, None, options)
    limits, context = file_limits(options), context_of(options)._capsule
    reader: FileObjectSource | RemoteSource
    if isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        filesystem, path = unwrap(*locate(source, options.get("filesystem"), options.get("storage_options")))
        if filesystem is None:
            return _open_local(
                path, context, limits, {**options, "filesystem": None, "storage_options": None}
            )
        reader = RemoteSource(filesystem, path)
    elif options.get("filesystem") is not None or options.get("storage_options"):
        raise InvalidArgumentError("filesystem and storage_options go with a path or a URL")
    elif hasattr(source, "read") and hasattr(source, "seek"):
        reader = FileObjectSource(source)
    else:
        return File(_native.open_source(_as_view(source), context, limits), source, options)
    gap = options.get("coalesce_gap")
    gap = reader.coalesce_gap if gap is None else gap
    most = options.get("max_read_bytes") or reader.max_read_bytes
    calls = (None, reader.submit) if isinstance(reader, RemoteSource) else (reader.read, None)
    handle = _native.open_source((*calls, reader.size, gap, most), context, limits)
    file = File(handle, source, options, reader.version)
    if isinstance(reader, RemoteSource):
        reader.rechecks = not (file.info.checks_content and options.get("checksums", True))
    return file


def _open_local(path: str, context: Any, limits: Any, options: OpenOptions) -> "File":
    version = local_version(path)  # first, so that a file that is replaced just now counts as changed
    return File(_native.open_path(path, context, limits), _anchored(path), options, version)


def _anchored(path: str) -> str:
    """The path as it can be found again from another working directory."""
    return path if path[0] == "/" else f"{os.getcwd()}/{path}"


def _as_view(source: Any) -> memoryview:
    try:
        return memoryview(source)
    except TypeError:
        kinds = "a path, a URL, bytes or a seekable binary file object"
        raise TypeError(f"source must be {kinds}, not {type(source).__name__}") from None


def _reopen(source: Source, options: OpenOptions, info: FileInfo, version: object) -> "File":
    file = open(source, **options)
    # A copy has another version, so that counts only where the fingerprint does not cover the content.
    if file.info != info or (file._version != version and not info.checks_content):
        raise InputOutputError(f"{file._name} has changed since it was pickled")
    return file


class File(Table[_native.File]):
    """An open Lance file, as `open` gives it. Threads may share it, it survives fork, and it pickles."""

    __slots__ = ("_options", "_source", "_version")

    _KIND = "file"
    _READ_OPTIONS = ReadOptions.__optional_keys__

    def __init__(
        self, handle: _native.File, source: Any, options: OpenOptions, version: object = None
    ) -> None:
        self._handle = handle
        self._source = source
        self._options = options
        self._version = version  # as the storage tells it
        self._fields = self._origin = None

    def _twin(self) -> Self:
        return type(self)(self._open(), self._source, self._options, self._version)

    def close(self) -> None:
        """Lets go of the source. Scans and batches from the file stay usable."""
        self._handle = self._source = None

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
        mask: Any = None,
        **options: Unpack[ReadOptions],
    ) -> Scan:
        """The rows from `start` up to `stop`, in file order. Nothing is read until they are consumed.

        `columns` are names, or paths such as "point.x". `filter` is text such as "day > 3 AND name = 'a'",
        or predicates as `prune` takes them; `offset` and then `limit` apply to the rows that match it.
        Either `ranges`, ascending (start, stop) pairs of file rows, or `mask`, a boolean for each row from
        `start` to `stop`, narrows the scan. `ReadOptions` describes the options.
        """
        start, stop = self._range(start, stop)
        if ranges is not None and mask is not None:
            raise InvalidArgumentError("give ranges or mask, not both")
        bitmap = None if mask is None else _native.pack_mask(mask, stop - start)
        return self._scan(
            columns, (self._bounds((start, stop), ranges), bitmap), filter, offset, limit, options
        )

    def take(
        self, rows: Any, columns: Iterable[str] | None = None, **options: Unpack[ReadOptions]
    ) -> Batches:
        """Reads the given rows now, in the given order, which may repeat some.

        `rows` is a sequence of integers, or an integer array of NumPy or Arrow. Negative ones count from
        the end. `columns` and the options are as for `scan`.
        """
        handle = self._handle or self._open()
        batches = handle.take(rows, columns, self._settings(options) if options else None)
        return Batches(batches, self._origin_of(batches))

    def _take_numbered(self, rows: Any, columns: list[str]) -> Batches:
        return self.take(rows, columns)

    def prune(self, predicates: Iterable[Predicate]) -> list[Range]:
        """The (start, stop) row ranges that may hold a row for which every predicate is true.

        A predicate is (column, operator, value), with "==", "!=", "<", "<=", ">", ">=" or "in", or else
        (column, "is null") or (column, "is not null"). A column is a name, a path or a field id. No matching
        row is dropped, but others are kept: filter what the scan gives.
        """
        return self._open().prune(translate(predicates, self._format_of))

    def verify(self, columns: Iterable[str] | None = None, **options: Unpack[ReadOptions]) -> None:
        """Reads and checks everything, or all of `columns`. Raises CorruptError at the first fault."""
        self._open().verify(columns, self._settings(options))

    def split(
        self, parts: int, columns: Iterable[str] | None = None, *, filter: Condition | None = None
    ) -> list[Range]:
        """Cuts the rows into at most `parts` ranges, in which `columns` take a similar number of bytes.

        Rows that the statistics rule out for `filter` count for nothing.
        """
        condition = self._filter(filter)
        return self._open().split(columns, parts, condition and condition._capsule)

    def rows_for_bytes(self, start: int, stop: int) -> Range:
        """The rows that belong to a byte range. Byte ranges that tile the file give rows that tile it."""
        return self._open().rows_for_bytes(start, stop)

    def read_buffer(self, index: int) -> bytes:
        """A global buffer, by the number that `Writer.add_buffer` gave."""
        return self._open().read_buffer(index)

    @property
    def counters(self) -> Counters:
        """What has been asked of the source since the file was opened."""
        return Counters(*self._open().counters())

    @property
    def info(self) -> FileInfo:
        """The format version, and sizes and counts."""
        return FileInfo(*self._open().info())

    @property
    def _field_count(self) -> int:
        return self.info.fields

    def columns(self) -> list[ColumnInfo]:
        """The stored columns, with their sizes."""
        fields = self.fields()
        described = map(self._open().column, range(self.info.columns))
        return [ColumnInfo(fields[column[0]], *column[1:]) for column in described]

    def _position_of(self, column: int | str) -> int:
        if not isinstance(column, str):
            return column
        paths = [described.field.path for described in self.columns()]
        path = column if column in paths else quote(column)
        if path not in paths:
            raise ColumnNotFoundError(f"no stored column has the path {column!r}")
        return paths.index(path)

    def pages(self, column: int | str) -> list[PageInfo]:
        """The layouts and codecs of a stored column, given by its path or its position in `columns()`."""
        handle, column = self._open(), self._position_of(column)
        return [PageInfo(*handle.page(column, page)) for page in range(handle.column(column)[1])]

    def statistics(self, column: int | str) -> ColumnStatistics | None:
        """The bounds and null count of a stored column, given as for `pages`. None if the file has none."""
        found = self._open().statistics(self._position_of(column))
        return found and typed_statistics(found, leaf_formats(self.schema))

    def __reduce__(self) -> tuple[Callable[..., "File"], tuple[object, ...]]:
        info, source = self.info, self._source
        if isinstance(source, memoryview):
            source = source.tobytes()
        elif is_system_file(source) and not isinstance(source.name, int):
            source = _anchored(os.fsdecode(source.name))
        return _reopen, (source, self._options, info, self._version)

    @property
    def _name(self) -> str:
        source = self._source
        return repr(os.fspath(source)) if isinstance(source, str | os.PathLike) else type(source).__name__

    def __repr__(self) -> str:
        if self.closed:
            return "<libmini.File: closed>"
        info = self.info
        return (
            f"<libmini.File {self._name}: Lance {info.version}, {info.rows:,} rows, {summary(self.schema)}>"
        )
