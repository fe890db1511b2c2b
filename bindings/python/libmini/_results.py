"""What reads give: a scan that has yet to run, and batches that are decoded."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol, cast

from . import _native
from ._filters import Filter
from ._info import Counters
from ._options import ReadOptions, non_negative
from ._pandas import Origin, detached, drop_range, to_frame
from ._schema import Exported, Schema, as_requested, need, summary


class _Result:
    """Rows that speak the Arrow PyCapsule protocol."""

    __slots__ = ()

    def _stream(self) -> object:
        raise NotImplementedError

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        stream = self._stream()
        return stream if requested_schema is None else as_requested(stream, requested_schema)

    def to_arrow(self) -> Any:
        """The rows as a `pyarrow.Table`."""
        return need("pyarrow", "to_arrow()").table(self)


class Batches(_Result):
    """Decoded rows, which pyarrow, Polars, pandas and DuckDB take with no copy, any number of times."""

    __slots__ = ("_batches", "_origin")

    def __init__(self, batches: _native.Batches, origin: Origin) -> None:
        self._batches = batches
        self._origin = origin

    @property
    def num_rows(self) -> int:
        """The number of rows in all."""
        return self._batches.rows()

    @property
    def schema(self) -> Schema:
        """The schema of the batches."""
        return Schema(self.__arrow_c_schema__)

    def to_pandas(self, **options: Any) -> Any:
        """The rows as a frame of pandas, with their labels in the frame that was written.

        The options are those of `pyarrow.Table.to_pandas`.
        """
        need("pandas", "to_pandas()")
        return to_frame(self.to_arrow(), self._batches, self._origin, options)

    def to_polars(self) -> Any:
        """The rows as a frame of Polars."""
        return need("polars", "to_polars()").DataFrame(Exported(self._stream()))

    def __arrow_c_schema__(self) -> object:
        return self._without_stale_range(self._batches.schema())

    def _stream(self) -> object:
        return self._without_stale_range(self._batches.stream())

    def _without_stale_range(self, capsule: object) -> object:
        origin = self._origin
        if not origin.index.can_mislabel or origin.are_in_place(self._batches.runs()):
            return capsule
        return drop_range(capsule, self._batches.schema())

    def __iter__(self) -> Iterator["Batch"]:
        return (Batch(self._batches[index], self._origin) for index in range(len(self._batches)))

    def __reduce__(self) -> tuple[type["Batches"], tuple[object, Origin]]:
        arrow = need("pyarrow", "pickling decoded rows")
        parts = [(arrow.record_batch(batch), batch._batches.runs()) for batch in self]
        copied = _ArrowBatches(arrow.schema(Schema(self._batches.schema)), parts)
        return type(self), (copied, detached(self.to_arrow(), self._batches, self._origin))

    def __repr__(self) -> str:
        return f"<libmini.{type(self).__name__}: {self.num_rows:,} rows, {summary(self.schema)}>"


class Batch(Batches):
    """One record batch, which knows where its rows lie: by row number in a file, by address in a dataset."""

    __slots__ = ()

    @property
    def row_ranges(self) -> list[tuple[int, int]]:
        """The row numbers or addresses, as (start, stop) runs in the batch's order."""
        bounds = array("Q", self._batches.runs())
        return list(zip(bounds[::2], bounds[1::2]))

    @property
    def row_numbers(self) -> list[int]:
        """The row number or address of each row."""
        return [row for start, stop in self.row_ranges for row in range(start, stop)]

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        if requested_schema is None:
            return self.__arrow_c_schema__(), self._batches.first_array()
        wanted = need("pyarrow", "requested_schema").table(
            Exported(self.__arrow_c_stream__(requested_schema))
        )
        return cast(tuple[object, object], wanted.to_batches()[0].__arrow_c_array__())

    def __len__(self) -> int:
        return self.num_rows


@dataclass(frozen=True, slots=True)
class _ArrowBatches:
    """Stands for `_native.Batches` in a pickle and after it. Each part is a pyarrow batch and its runs."""

    arrow_schema: Any
    parts: list[tuple[Any, bytes]]

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, index: int) -> "_ArrowBatches":
        return _ArrowBatches(self.arrow_schema, [self.parts[index]])

    def rows(self) -> int:
        return sum(len(batch) for batch, _ in self.parts)

    def schema(self) -> object:
        return self.arrow_schema.__arrow_c_schema__()

    def stream(self) -> object:
        import pyarrow as pa

        return pa.Table.from_batches(
            [batch for batch, _ in self.parts], self.arrow_schema
        ).__arrow_c_stream__()

    def first_array(self) -> object:
        return self.parts[0][0].__arrow_c_array__()[1]

    def runs(self) -> bytes:
        return b"".join(runs for _, runs in self.parts)


@dataclass(frozen=True, slots=True)
class Query:
    """What a scan reads. `rows` are the last arguments of its source's native `scan`."""

    columns: tuple[str, ...] | str | None
    rows: tuple[Any, ...]
    filter: Filter | None
    offset: int
    limit: int | None
    options: ReadOptions

    @property
    def keeps_positions(self) -> bool:
        """Whether each row that it gives is sure to have the position that it has in the source."""
        bounds, mask_or_split = self.rows
        if self.filter or self.offset or mask_or_split is not None:
            return False
        edges = [0, *array("Q", bounds)]
        return edges[:-1:2] == edges[1::2]  # each range starts where the one before it stops


class Scannable(Protocol):
    """A File or a Dataset."""

    def _open(self) -> Any: ...
    def _settings(self, options: Any) -> tuple[object, ...] | None: ...
    def _origin_of(self, batches: _native.Batches) -> Origin: ...


class Scan(_Result):
    """Rows and columns of a file or a dataset, read a batch at a time when they are consumed.

    Hand it to pyarrow, Polars, pandas or DuckDB, or iterate over it. Each use reads from the start, and
    works after its source is closed. It pickles as its source and its arguments.
    """

    __slots__ = ("_arguments", "_num_rows", "_query", "_source", "_tally", "_unused")

    def __init__(self, source: Scannable, query: Query, tally: object = None) -> None:
        self._source, self._query, self._tally = source, query, tally or _native.create_tally()
        limit = None if query.limit is None else non_negative("limit", query.limit)
        condition = query.filter and query.filter._capsule
        selection = condition, non_negative("offset", query.offset), limit, self._tally
        settings = source._settings(query.options)
        self._arguments = query.columns, settings, selection, *query.rows
        self._unused = [self._begin()]  # begun now, so that wrong arguments fail where they were given
        self._num_rows = None if query.filter else self._unused[0].rows()

    def _begin(self) -> _native.Cursor:
        cursor: _native.Cursor = self._source._open().scan(*self._arguments)
        return cursor

    def _cursor(self) -> _native.Cursor:
        try:
            return self._unused.pop()
        except IndexError:
            pass
        return self._begin()

    @property
    def num_rows(self) -> int:
        """The number of rows that the scan yields. With a filter, the first use reads to count them."""
        if self._num_rows is None:
            self._num_rows = self._cursor().count()
        return self._num_rows

    @property
    def schema(self) -> Schema:
        """The schema of the batches."""
        cursor = self._cursor()
        nothing = cursor.decode(0)
        self._unused = [cursor]
        if self._has_stale_range(nothing):
            return Schema(lambda: drop_range(nothing.schema(), nothing.schema()))
        return Schema(nothing.schema)

    def _has_stale_range(self, nothing: _native.Batches) -> bool:
        origin = self._source._origin_of(nothing)
        return origin.index.can_mislabel and not (origin.is_as_written and self._query.keeps_positions)

    @property
    def counters(self) -> Counters:
        """What all uses of this scan have asked of the source. `columns_parsed` is 0."""
        return Counters(*_native.read_tally(self._tally), 0)

    def read_all(self) -> Batches:
        """Decodes every batch now. Errors are then libmini's own, whatever consumes the result."""
        batches = self._cursor().decode(None)
        return Batches(batches, self._source._origin_of(batches))

    def to_pandas(self, **options: Any) -> Any:
        """As `Batches.to_pandas`."""
        return self.read_all().to_pandas(**options)

    def to_polars(self) -> Any:
        """The rows as a frame of Polars. Strings are read as views, which is how Polars keeps them."""
        query = replace(self._query, options={"views": True, **self._query.options})
        return Scan(self._source, query, self._tally).read_all().to_polars()

    def byte_ranges(self) -> list[tuple[int, int]]:
        """(start, stop) ranges of a file that cover all that the scan will read."""
        return self._cursor().byte_ranges()

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def _stream(self) -> object:
        cursor = self._cursor()
        nothing, stream = cursor.decode(0), cursor.stream()
        return drop_range(stream, nothing.schema()) if self._has_stale_range(nothing) else stream

    def __iter__(self) -> Iterator[Batch]:
        cursor = self._cursor()
        while batch := cursor.decode(1):
            yield Batch(batch, self._source._origin_of(batch))
            del batch  # or it would count against a memory limit while the next is decoded

    def _groups(self, counts: Iterable[int]) -> Iterator[Batches]:
        """The batches, several at a time. `counts` gives the most in each group, and is endless."""
        cursor = self._cursor()
        for count in counts:
            if not (batches := cursor.decode(count)):
                return
            yield Batches(batches, self._source._origin_of(batches))
            del batches

    def __reduce__(self) -> tuple[Callable[..., "Scan"], tuple[Scannable, Query]]:
        return Scan, (self._source, self._query)

    def __repr__(self) -> str:
        rows = "filtered" if self._num_rows is None else f"{self._num_rows:,} rows"
        return f"<libmini.Scan: {rows}, {summary(self.schema)}>"
