"""What a File and a Dataset share: rows under a schema, to scan, filter and count."""

import operator
from array import array
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from . import _native
from ._errors import ColumnNotFoundError, InvalidArgumentError, RowOutOfRangeError
from ._filters import Condition, Filter, as_filter
from ._info import FieldInfo
from ._options import read_settings
from ._pandas import Index, Origin
from ._results import Batches, Query, Scan
from ._schema import Schema, leaves, need, quote
from ._storage import Range

_NO_ORIGIN = Origin()


_Handle = TypeVar("_Handle", _native.File, _native.Dataset)


class Table(Generic[_Handle]):
    """The base of File and Dataset. Its native handle ends with the last reference to it."""

    __slots__ = ("__weakref__", "_fields", "_handle", "_origin")

    _KIND: ClassVar[str]
    _READ_OPTIONS: ClassVar[frozenset[str]]
    _handle: _Handle | None
    _fields: list[FieldInfo] | None
    _origin: Origin | None  # of any result with pandas' metadata, once there has been one

    def _open(self) -> _Handle:
        handle = self._handle
        if handle is None:
            raise InvalidArgumentError(f"the {self._KIND} is closed")
        return handle

    def _twin(self) -> Self:
        """A handle for a result to keep, which stays open when this one is closed."""
        raise NotImplementedError

    def close(self) -> None:
        """Lets go of the source. Scans and batches that were made from it stay usable."""
        self._handle = None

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
        """The number of rows. A dataset's deleted rows are not among them."""
        return self._open().rows()

    def __len__(self) -> int:
        return self.num_rows

    def __bool__(self) -> bool:
        return True

    @property
    def schema(self) -> Schema:
        """The Arrow schema, with its metadata."""
        return Schema(self._open().schema)

    @property
    def metadata(self) -> dict[str, str]:
        """The schema's metadata."""
        return self.schema.metadata

    if TYPE_CHECKING:

        def scan(self, *arguments: Any, **options: Any) -> Scan: ...
        def take(self, *arguments: Any, **options: Any) -> Batches: ...

    def count(self, filter: Condition | None = None) -> int:
        """The number of rows for which `filter` is true. It reads only what the filter needs."""
        return self.num_rows if filter is None else self.scan((), filter=filter).num_rows

    def check_filter(self, filter: Condition) -> list[str]:
        """The top-level columns that `filter` needs. It reads nothing, and raises as a scan would."""
        return as_filter(filter, self).columns(self.schema, self._open())

    def to_pyarrow_dataset(self) -> Any:
        """A `pyarrow.dataset.Dataset`, into which pyarrow and DuckDB push columns and filters.

        It stays usable when this is closed.
        """
        need("pyarrow", "to_pyarrow_dataset()")
        from ._arrow_dataset import ArrowDataset

        return ArrowDataset(self._twin())

    def fields(self) -> list[FieldInfo]:
        """The fields at every depth, parents before their children."""
        handle = self._open()
        if self._fields is None:
            fields: list[FieldInfo] = []
            parts: list[str] = []
            for number in range(self._field_count):
                field = FieldInfo("", *handle.field(number))
                parts[field.depth :] = [quote(field.name)]
                fields.append(replace(field, path=".".join(parts)))
            self._fields = fields
        return list(self._fields)

    @property
    def _field_count(self) -> int:
        raise NotImplementedError

    def _path_of(self, field_id: int) -> str:
        for field in self.fields():
            if field.id == field_id:
                return field.path
        raise ColumnNotFoundError(f"there is no field with the id {field_id}")

    def _format_of(self, column: str | int) -> str:
        by_name = isinstance(column, str)
        scan = self.scan([str(column)], stop=0) if by_name else self.scan(stop=0, field_ids=[column])
        return [form for _, form in leaves(scan.schema._description)][-1]

    def _filter(self, condition: Condition | None) -> Filter | None:
        return None if condition is None else as_filter(condition, self)

    def _settings(self, options: Any) -> tuple[object, ...] | None:
        return read_settings(options, self._READ_OPTIONS) if options else None

    def _scan(
        self,
        columns: Iterable[str] | None,
        rows: tuple[Any, ...],
        condition: Condition | None,
        offset: int,
        limit: int | None,
        options: Any,
    ) -> Scan:
        names = columns if columns is None or isinstance(columns, str) else tuple(columns)
        if options.get("field_ids") is not None:
            options["field_ids"] = tuple(options["field_ids"])
        return Scan(self._twin(), Query(names, rows, self._filter(condition), offset, limit, options))

    def _range(self, start: int, stop: int | None) -> Range:
        rows = self.num_rows
        start, stop = operator.index(start), rows if stop is None else operator.index(stop)
        if not (0 <= start <= rows and 0 <= stop <= rows):
            raise RowOutOfRangeError(
                f"rows {start} to {stop} are out of range: the {self._KIND} has {rows} rows"
            )
        if stop < start:
            raise InvalidArgumentError(f"the row range {start} to {stop} ends before it starts")
        return start, stop

    def _bounds(self, within: Range, ranges: Iterable[Range] | None) -> bytes:
        """The parts of `ranges` that lie `within`, as mini_range structs."""
        bounds = array("Q", within if ranges is None else ())
        for start, stop in ranges if ranges is not None else ():
            low, high = self._range(start, stop)
            if max(low, within[0]) < min(high, within[1]):
                bounds.extend((max(low, within[0]), min(high, within[1])))
        return bounds.tobytes()

    def _origin_of(self, batches: _native.Batches) -> Origin:
        """What `to_pandas` needs to label these rows as in the frame that was written."""
        metadata = batches.pandas_metadata()
        if metadata is None:
            return _NO_ORIGIN
        if self._origin is None:
            self._origin = self._find_origin(Index.of(metadata))
        origin = self._origin
        if origin.index.columns and not set(Schema(batches.schema).names).issuperset(origin.index.columns):
            return replace(origin, take=self._twin()._take_index)
        return origin

    def _find_origin(self, index: Index) -> Origin:
        return Origin(index, index.has_labels_for(self.num_rows))

    def _take_index(self, rows: Any, names: list[str]) -> Any:
        """Those of `names` that exist, at a batch's row numbers."""
        return self._take_numbered(rows, [name for name in names if name in self.schema.names])

    def _take_numbered(self, rows: Any, columns: list[str]) -> Any:
        raise NotImplementedError
