"""Keeps a frame's index when only some of its rows or columns are read.

pyarrow records the index in the schema's metadata, as the names of ordinary columns or as a range. A
projection leaves those columns out, so they are read afterwards, for the same rows.

A dataset keeps that metadata as it was first written, while its rows and columns change. What no longer
describes them is passed over.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from . import _native

_LEVELS = re.compile(rb'"index_columns":\s*(\[.*)', re.DOTALL)
_FRAGMENT_ROWS = 1 << 32  # addresses in a fragment

Take = Callable[[Any, list[str]], Any]  # row numbers and names, to Arrow data


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a result's rows came from.

    `rows` counts those of the file, if row numbers are positions in the frame. `take` is there only if it
    may be needed, as it keeps the source open.
    """

    rows: int | None = None
    take: Take | None = None


def index_levels(metadata: bytes | None) -> list[Any]:
    """The levels that pandas' metadata names: columns, or ranges as dicts. Empty if it is malformed."""
    found = metadata and _LEVELS.search(metadata)  # the rest describes every column, and is slow to parse
    try:
        return list(json.JSONDecoder().raw_decode(found[1].decode())[0]) if found else []
    except ValueError:
        return []


def index_columns(metadata: bytes | None) -> list[str]:
    return [level for level in index_levels(metadata) if isinstance(level, str)]


def _row_numbers(batches: _native.Batches) -> Any:
    import numpy as np

    starts, stops = np.frombuffer(batches.runs(), np.uint64).astype(np.int64).reshape(-1, 2).T
    lengths = stops - starts
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def _missing_columns(table: Any, batches: _native.Batches, origin: Origin) -> Any:
    """The columns of the index that `table` lacks, or None."""
    import pyarrow as pa

    names = [name for name in index_columns(batches.pandas_metadata()) if name not in table.column_names]
    found = origin.take(_row_numbers(batches), names) if names and origin.take else None
    return None if found is None else pa.table(found)


def _range_labels(level: dict[str, Any], batches: _native.Batches, origin: Origin) -> Any:
    import pandas as pd

    whole = pd.RangeIndex(level["start"], level["stop"], level["step"], name=level.get("name"))
    rows = _row_numbers(batches)
    if len(whole) == origin.rows:
        return whole[rows]
    return whole if len(whole) == len(rows) and _are_undisturbed(rows) else pd.RangeIndex(len(rows))


def _are_undisturbed(addresses: Any) -> bool:
    """Whether they ascend, and skip only to the start of a fragment."""
    import numpy as np

    steps = np.diff(addresses, prepend=-1)
    return bool(np.all((steps == 1) | ((steps > 0) & (addresses % _FRAGMENT_ROWS == 0))))


def _without_stale_types(table: Any) -> Any:
    """A column may have taken the name of another, or be named unlike the frame's, which may be numbers."""
    from pyarrow.pandas_compat import get_logical_type

    metadata = table.schema.pandas_metadata
    types = {field.name: get_logical_type(field.type) for field in table.schema}
    if not types.keys() <= {column.get("field_name") for column in metadata["columns"]}:
        metadata["column_indexes"] = []
    metadata["columns"] = [
        column
        for column in metadata["columns"]
        if (name := column.get("field_name")) in metadata["index_columns"]
        or types.get(name, column["pandas_type"]) == column["pandas_type"]
    ]
    return table.replace_schema_metadata({**table.schema.metadata, b"pandas": json.dumps(metadata)})


def to_frame(table: Any, batches: _native.Batches, origin: Origin, options: dict[str, Any]) -> Any:
    """`table`, which holds the rows of `batches`, as a frame."""
    metadata = None if options.get("ignore_metadata") else batches.pandas_metadata()
    levels = index_levels(metadata)
    if levels and (more := _missing_columns(table, batches, origin)) is not None:
        for field, values in zip(more.schema, more.columns):
            table = table.append_column(field, values)
    if origin.rows is None and metadata:
        table = _without_stale_types(table)
    frame = table.to_pandas(**options)
    if len(levels) == 1 and isinstance(levels[0], dict):
        frame.index = _range_labels(levels[0], batches, origin)
    return frame


@dataclass(frozen=True, slots=True)
class _Held:
    """Takes from columns that were read in advance."""

    rows: Any
    table: Any

    def __call__(self, rows: Any, names: list[str]) -> Any:
        import pyarrow.compute as pc

        return self.table.take(pc.index_in(rows, self.rows))


def detached(table: Any, batches: _native.Batches, origin: Origin) -> Origin:
    """An origin that serves these rows without the source, to be pickled with them."""
    import pyarrow as pa

    more = _missing_columns(table, batches, origin)
    return replace(origin, take=None if more is None else _Held(pa.array(_row_numbers(batches)), more))
