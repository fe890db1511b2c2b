"""Data to write: tables, frames, readers, datasets, lazy frames, and iterables of them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, Protocol, TypeAlias

from . import _native
from ._errors import InvalidArgumentError
from ._frames import is_frame
from ._results import Scan
from ._schema import Exported, Schema, class_of, need
from ._table import Table


class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[object, object]: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Lazy(Protocol):
    """A dataset or a scanner of pyarrow or Lance, or a LazyFrame of Polars."""

    def head(self, rows: int, /) -> Any: ...


Data: TypeAlias = ArrowStream | ArrowArray | Table[Any] | Lazy | Iterable["Data"]


_IN_MEMORY = [
    ("pyarrow", "Table"),
    ("pyarrow", "RecordBatch"),
    ("polars", "DataFrame"),
    ("pandas", "DataFrame"),
]


def is_arrow_data(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")


def never_changes(data: Any) -> bool:
    """Whether `data` is all in memory already, so that no code of the caller's runs to produce a batch."""
    if type(data) in (list, tuple):
        return all(map(never_changes, data))
    return any(type(data) is class_of(*kind) for kind in _IN_MEMORY)  # a subclass could export anything


def _started(data: Any) -> Any:
    """What only describes rows, as a stream of them. Blobs are read, as their descriptors would dangle."""
    if is_arrow_data(data):
        return data
    if isinstance(data, Table):
        return data.scan(blobs="bytes")
    if hasattr(data, "collect_batches"):
        return data.collect_batches()
    if hasattr(data, "scanner"):
        data = data.scanner(blob_handling="all_binary") if hasattr(data, "take_blobs") else data.scanner()
    return data.to_reader() if hasattr(data, "to_reader") else data


def _is_better_iterated(data: object) -> bool:
    """A C stream reduces an exception to its message; iterating lets it through as itself."""
    return isinstance(data, Scan) or (hasattr(data, "read_next_batch") and hasattr(data, "schema"))


def _items(data: Any) -> Iterable[Any]:
    if isinstance(data, Iterable) and not isinstance(data, str | bytes | dict):
        return data
    raise TypeError(
        f"cannot write a {type(data).__name__}: data needs __arrow_c_stream__ or __arrow_c_array__, "
        "as the tables of pyarrow, Polars, pandas and DuckDB have"
    )


def as_columns(data: Any) -> Any:
    """A series as a frame, and a field as a schema. One that is a struct would else pass for its members."""
    if isinstance(data, (class_of("pandas", "Series"), class_of("polars", "Series"))):
        if data.name in (None, ""):
            raise InvalidArgumentError("a series needs a name to become a column")
        return data.to_frame()
    return (
        need("pyarrow", "a field").schema([data]) if isinstance(data, class_of("pyarrow", "Field")) else data
    )


def map_frames(data: Any, change: Callable[[Any], Any]) -> Any:
    """`data`, with `change` applied to each frame of pandas in it, as that is reached."""
    if is_frame(data):
        return change(data)
    data = _started(data)
    if is_arrow_data(data) or _is_better_iterated(data):
        return data
    return (map_frames(item, change) for item in _items(data))


def with_schema(data: Any, if_empty: ArrowSchema | None = None) -> tuple[ArrowSchema, Data]:
    """The schema of `data`, and what to write in its place, since looking may use some of it up.

    `if_empty` is the schema of an iterable that has no batch.
    """
    data = _started(data)
    if _is_better_iterated(data):
        return data.schema, data
    if hasattr(data, "__arrow_c_array__"):
        return Schema(lambda: data.__arrow_c_array__()[0]), data
    if hasattr(data, "__arrow_c_stream__"):
        capsule = data.__arrow_c_stream__()  # some producers can export only once
        return Schema(lambda: _native.stream_schema(capsule)), Exported(capsule)
    rest = iter(_items(data))
    for item in rest:
        found, first = with_schema(item)
        return found, chain([first], rest)
    if if_empty is not None:
        return if_empty, []
    raise InvalidArgumentError("there is no batch to take a schema from; give an empty table, or a schema")


def pieces(data: Any) -> Iterator[Any]:
    """The batches and streams in `data`, in order."""
    data = _started(data)
    if is_arrow_data(data) and not _is_better_iterated(data):
        yield data
        return
    for item in _items(data):
        yield from pieces(item)


def capsules(data: Any) -> Iterator[Any]:
    """A (schema, array) pair of capsules for each batch in `data`, and a capsule for each stream."""
    for piece in pieces(data):
        yield piece.__arrow_c_array__() if hasattr(piece, "__arrow_c_array__") else piece.__arrow_c_stream__()


def streams(data: Any, if_empty: ArrowSchema | None = None) -> Iterator[object]:
    """A stream's capsule for each batch and stream in `data`, or for one empty stream if it has none."""
    schema, data = with_schema(data, if_empty)
    is_empty = True
    for piece in pieces(data):
        is_empty = False
        is_stream = hasattr(piece, "__arrow_c_stream__")
        yield (
            piece if is_stream else need("pyarrow", "a lone batch").record_batch(piece)
        ).__arrow_c_stream__()
    if is_empty:
        arrow = need("pyarrow", "data without batches")
        yield arrow.RecordBatchReader.from_batches(arrow.schema(schema), []).__arrow_c_stream__()
