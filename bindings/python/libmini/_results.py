"""What reads give: a scan that has yet to run, and batches that are decoded."""

from collections.abc import Callable, Iterator

from . import _native
from ._schema import Schema, summary


class Batches:
    """Decoded rows, which pyarrow, Polars, pandas and DuckDB take with no copy, any number of times."""

    __slots__ = ("_batches",)

    def __init__(self, batches: _native.Batches) -> None:
        self._batches = batches

    @property
    def num_rows(self) -> int:
        """The number of rows in all."""
        return self._batches.rows()

    @property
    def schema(self) -> Schema:
        """The schema of the batches."""
        return Schema(self._batches.schema)

    def __arrow_c_schema__(self) -> object:
        return self._batches.schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._batches.stream()

    def __iter__(self) -> Iterator["Batch"]:
        return (Batch(self._batches[index]) for index in range(len(self._batches)))

    def __repr__(self) -> str:
        return f"<libmini.{type(self).__name__}: {self.num_rows:,} rows, {summary(self.schema)}>"


class Batch(Batches):
    """One record batch, which knows where in the file its rows lie."""

    __slots__ = ()

    @property
    def row_ranges(self) -> list[tuple[int, int]]:
        """The file row numbers, as (start, stop) runs in the batch's order."""
        return self._batches.first_runs()

    @property
    def row_numbers(self) -> list[int]:
        """The file row number of each row."""
        return [row for start, stop in self.row_ranges for row in range(start, stop)]

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._batches.schema(), self._batches.first_array()

    def __len__(self) -> int:
        return self.num_rows


class Scan:
    """Rows and columns of a file, read a batch at a time when they are consumed.

    Hand it to pyarrow, Polars, pandas or DuckDB, or iterate over it. Each use reads from the start, and
    works after the file is closed.
    """

    __slots__ = ("_begin", "_num_rows", "_unused")

    def __init__(self, begin: Callable[[], _native.Cursor]) -> None:
        self._begin = begin
        self._unused = [begin()]  # begun now, so that wrong arguments fail where they were given
        self._num_rows = self._unused[0].rows()

    def _cursor(self) -> _native.Cursor:
        try:
            return self._unused.pop()
        except IndexError:
            pass
        return self._begin()

    @property
    def num_rows(self) -> int:
        """The number of rows that the scan yields."""
        return self._num_rows

    @property
    def schema(self) -> Schema:
        """The schema of the batches."""
        cursor = self._cursor()
        nothing = cursor.decode(0)
        self._unused = [cursor]
        return Schema(nothing.schema)

    def read_all(self) -> Batches:
        """Decodes every batch now. Errors are then libmini's own, whatever consumes the result."""
        return Batches(self._cursor().decode(None))

    def byte_ranges(self) -> list[tuple[int, int]]:
        """(start, stop) ranges of the file that cover all that the scan will read."""
        return self._cursor().byte_ranges()

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._cursor().stream()

    def __iter__(self) -> Iterator[Batch]:
        cursor = self._cursor()
        while batch := cursor.decode(1):
            yield Batch(batch)
            del batch  # or it would count against a memory limit while the next is decoded

    def __repr__(self) -> str:
        return f"<libmini.Scan: {self.num_rows:,} rows, {summary(self.schema)}>"
