"""Open files."""

import operator
import os
import zlib
from array import array
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import IO, Any, Self, TypeAlias, Unpack

from . import _native
from ._context import Context
from ._errors import ColumnNotFoundError, InputOutputError, InvalidArgumentError, RowOutOfRangeError
from ._info import ColumnInfo, Counters, FieldInfo, FileInfo, PageInfo
from ._options import OpenOptions, ReadOptions, context_of, file_limits, read_settings
from ._predicates import Predicate, translate
from ._results import Batches, Scan
from ._schema import Schema, leaves, quote, summary
from ._storage import FileObjectSource, Range, RemoteSource, is_system_file, locate

Source: TypeAlias = str | os.PathLike[str] | os.PathLike[bytes] | bytes | bytearray | memoryview | IO[bytes]


def open(source: Source, **options: Unpack[OpenOptions]) -> "File":
    """Opens a Lance file, and reads its metadata.

    `source` is a path, a URL, the file's bytes, or a seekable binary file object. `OpenOptions` describes
    the options, among them `threads` and `filesystem`.
    """
    if not options and type(source) is str and "://" not in source:  # the common case, kept short
        return File(_native.open_path(source, Context.shared()._capsule, None), _anchored(source), options)
    limits, context = file_limits(options), context_of(options)._capsule
    reader: FileObjectSource | RemoteSource
    if isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        filesystem, path = locate(source, options.get("filesystem"), options.get("storage_options"))
        if filesystem is None:
            local: OpenOptions = {**options, "filesystem": None, "storage_options": None}
            return File(_native.open_path(path, context, limits), _anchored(path), local)
        reader = RemoteSource(filesystem, path)
    elif options.get("filesystem") is not None or options.get("storage_options"):
        raise InvalidArgumentError("filesystem and storage_options go with a path or a URL")
    elif hasattr(source, "read") and hasattr(source, "seek"):
        reader = FileObjectSource(source)
    else:
        return File(_native.open_memory(_as_view(source), context, limits), source, options)
    gap = options.get("coalesce_gap")
    gap = reader.coalesce_gap if gap is None else gap
    most = options.get("max_read_bytes") or reader.max_read_bytes
    return File(_native.open_source(reader.read, reader.size, gap, most, context, limits), source, options)


def _anchored(path: str) -> str:
    """The path as it can be found again from another working directory."""
    return path if path[0] == "/" else f"{os.getcwd()}/{path}"


def _as_view(source: Any) -> memoryview:
    try:
        return memoryview(source)
    except TypeError:
        kinds = "a path, a URL, bytes or a seekable binary file object"
        raise TypeError(f"source must be {kinds}, not {type(source).__name__}") from None


def _reopen(source: Source, options: OpenOptions, outline: tuple[FileInfo, int]) -> "File":
    file = open(source, **options)
    if file._outline != outline:
        raise InputOutputError(f"{file._name} has changed since it was pickled")
    return file


class File:
    """An open Lance file, as `open` gives it. Threads may share it, it survives fork, and it pickles."""

    __slots__ = ("__weakref__", "_fields", "_handle", "_options", "_source")

    def __init__(self, handle: _native.File, source: Any, options: OpenOptions) -> None:
        self._handle: _native.File | None = handle
        self._source = source
        self._options = options
        self._fields: list[FieldInfo] | None = None

    def _open(self) -> _native.File:
        handle = self._handle
        if handle is None:
            raise InvalidArgumentError("the file is closed")
        return handle

    def close(self) -> None:
        """Lets go of the source. Scans and batches from the file stay usable."""
        self._handle = self._source = None

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._handle is None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def num_rows(self) -> int:
        """The number of rows."""
        return self._open().rows()

    def __len__(self) -> int:
        return self.num_rows

    def __bool__(self) -> bool:
        return True

    @property
    def schema(self) -> Schema:
        """The Arrow schema, with the file's metadata."""
        return Schema(self._open().schema)

    @property
    def metadata(self) -> dict[str, str]:
        """The schema's metadata."""
        return self.schema.metadata

    def scan(
        self,
        columns: Iterable[str] | None = None,
        start: int = 0,
        stop: int | None = None,
        *,
        ranges: Iterable[Range] | None = None,
        mask: Any = None,
        **options: Unpack[ReadOptions],
    ) -> Scan:
        """The rows from `start` up to `stop`, in file order. Nothing is read until they are consumed.

        `columns` are names, or paths such as "point.x". Either `ranges`, ascending (start, stop) pairs of
        file rows as `prune` gives them, or `mask`, a boolean for each row from `start` to `stop`, narrows
        the scan. `ReadOptions` describes the options.
        """
        handle = self._open()
        rows = handle.rows()
        start, stop = _checked_range(start, rows if stop is None else stop, rows)
        if ranges is not None and mask is not None:
            raise InvalidArgumentError("give ranges or mask, not both")
        bounds = array("Q", [start, stop]) if ranges is None else _clipped(ranges, start, stop, rows)
        bitmap = None if mask is None else _native.pack_mask(mask, stop - start)
        if columns is not None and not isinstance(columns, str):
            columns = tuple(columns)
        settings = read_settings(options) if options else None
        return Scan(partial(handle.scan, columns, settings, bounds.tobytes(), bitmap))

    def take(
        self, rows: Any, columns: Iterable[str] | None = None, **options: Unpack[ReadOptions]
    ) -> Batches:
        """Reads the given rows now, in the given order, which may repeat some.

        `rows` is a sequence of integers, or an integer array of NumPy or Arrow. Negative ones count from
        the end. `columns` and the options are as for `scan`.
        """
        handle = self._handle or self._open()
        return Batches(handle.take(rows, columns, read_settings(options) if options else None))

    def prune(self, predicates: Iterable[Predicate]) -> list[Range]:
        """The (start, stop) row ranges that may hold a row for which every predicate is true.

        A predicate is (column, operator, value), with "==", "!=", "<", "<=", ">", ">=" or "in", or else
        (column, "is null") or (column, "is not null"). A column is a name, a path or a field id. No matching
        row is dropped, but others are kept: filter what the scan gives.
        """
        return self._open().prune(translate(predicates, self._format_of))

    def _format_of(self, column: str | int) -> str:
        scan = (
            self.scan([column], stop=0) if isinstance(column, str) else self.scan(stop=0, field_ids=[column])
        )
        return [form for _, form in leaves(scan.schema._description)][-1]

    def verify(self, columns: Iterable[str] | None = None, **options: Unpack[ReadOptions]) -> None:
        """Reads and checks everything, or all of `columns`. Raises CorruptError at the first fault."""
        self._open().verify(columns, read_settings(options))

    def split(self, parts: int, columns: Iterable[str] | None = None) -> list[Range]:
        """Cuts the rows into at most `parts` ranges, in which `columns` take a similar number of bytes."""
        return self._open().split(columns, parts)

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

    def fields(self) -> list[FieldInfo]:
        """The fields at every depth, parents before their children."""
        handle = self._open()
        if self._fields is None:
            fields: list[FieldInfo] = []
            parts: list[str] = []
            for number in range(self.info.fields):
                field = FieldInfo("", *handle.field(number))
                parts[field.depth :] = [quote(field.name)]
                fields.append(replace(field, path=".".join(parts)))
            self._fields = fields
        return list(self._fields)

    def columns(self) -> list[ColumnInfo]:
        """The stored columns, with their sizes."""
        fields = self.fields()
        described = map(self._open().column, range(self.info.columns))
        return [ColumnInfo(fields[column[0]], *column[1:]) for column in described]

    def pages(self, column: int | str) -> list[PageInfo]:
        """The layouts and codecs of a stored column, given by its path or its position in `columns()`."""
        handle = self._open()
        if isinstance(column, str):
            paths = [described.field.path for described in self.columns()]
            path = column if column in paths else quote(column)
            if path not in paths:
                raise ColumnNotFoundError(f"no stored column has the path {column!r}")
            column = paths.index(path)
        return [PageInfo(*handle.page(column, page)) for page in range(handle.column(column)[1])]

    @property
    def _outline(self) -> tuple[FileInfo, int]:
        """What a copy elsewhere would share, and another file would hardly."""
        return self.info, zlib.crc32(ascii(self.schema._description).encode())

    def __reduce__(self) -> tuple[Callable[..., "File"], tuple[object, ...]]:
        outline, source = self._outline, self._source
        if isinstance(source, memoryview):
            source = source.tobytes()
        elif is_system_file(source) and not isinstance(source.name, int):
            source = _anchored(os.fsdecode(source.name))
        return _reopen, (source, self._options, outline)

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


def _checked_range(start: int, stop: int, rows: int) -> Range:
    start, stop = operator.index(start), operator.index(stop)
    if not (0 <= start <= rows and 0 <= stop <= rows):
        raise RowOutOfRangeError(f"rows {start} to {stop} are out of range: the file has {rows} rows")
    if stop < start:
        raise InvalidArgumentError(f"the row range {start} to {stop} ends before it starts")
    return start, stop


def _clipped(ranges: Iterable[Range], start: int, stop: int, rows: int) -> "array[int]":
    bounds = array("Q")
    for given_start, given_stop in ranges:
        low, high = _checked_range(given_start, given_stop, rows)
        if max(low, start) < min(high, stop):
            bounds.extend((max(low, start), min(high, stop)))
    return bounds
