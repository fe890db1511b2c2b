"""Keeps a frame's index and its integers when only some of its rows or columns are read.

pyarrow records the index in the schema's metadata, as the names of ordinary columns or as a range. A
projection leaves those columns out, so they are read afterwards, for the same rows.

A range labels rows by their positions, so it is true only of rows that have not left them. `to_frame` labels
each row by where it lies in its source, if that is where it was written. Everyone else sees only the
metadata, so the range is taken out of any schema that is given for rows that have moved.

That metadata does not describe the columns that a dataset gains, and Lance leaves it as it is when it
drops or renames one. What no longer describes them is passed over.
"""

import json
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from . import _native

_LEVELS = re.compile(rb'"index_columns":\s*(\[.*)', re.DOTALL)
_EXACT_IN_A_FLOAT = 1 << 53

Take = Callable[[Any, list[str]], Any]  # row numbers and names, to Arrow data


@dataclass(frozen=True, slots=True)
class Index:
    """What pandas' metadata says of the index: its columns, or else its labels and their name."""

    columns: tuple[str, ...] = ()
    labels: range | None = None
    name: Any = None

    @staticmethod
    def of(metadata: bytes | None) -> "Index":
        """Empty if the metadata is malformed."""
        found = metadata and _LEVELS.search(metadata)  # the rest describes every column, and is slow to parse
        try:
            levels = json.JSONDecoder().raw_decode(found[1].decode())[0] if found else []
            if len(levels) == 1 and isinstance(level := levels[0], dict):
                return Index((), range(level["start"], level["stop"], level["step"]), level.get("name"))
        except (ValueError, KeyError, TypeError):
            return Index()
        return Index(tuple(level for level in levels if isinstance(level, str)))

    def has_labels_for(self, rows: int) -> bool:
        """Whether it is a range of that length, which may be too great for `len`."""
        return self.labels is not None and len(self.labels[: rows + 1]) == rows

    @property
    def can_mislabel(self) -> bool:
        """Whether it is a range, other than the one that pandas gives to any rows."""
        labels = self.labels
        return labels is not None and (labels.start, labels.step, self.name) != (0, 1, None)


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a result's rows came from.

    `is_as_written`: the source's rows lie where the index's range has them.
    `first_rows`: None for a file. For such a dataset, the position at which each fragment begins.
    `take`: there only if it may be needed, as it keeps the source open.
    """

    index: Index = Index()
    is_as_written: bool = False
    first_rows: tuple[int, ...] | None = None
    take: Take | None = None

    def position(self, row: int) -> int:
        """Of a row number or an address."""
        return row if self.first_rows is None else self.first_rows[row >> 32] + (row & 0xFFFFFFFF)

    def are_in_place(self, runs: bytes) -> bool:
        """Whether the rows of a result are the first ones of the frame that was written, in order."""
        if not self.is_as_written:
            return False
        position = 0
        for start, stop in struct.iter_unpack("QQ", runs):
            if self.position(start) != position:
                return False
            position += stop - start
        return True


def drop_range(capsule: object, schema: object) -> object:
    """Takes the range out of `capsule`, a schema or a stream, and gives that. `schema` is its own."""
    entries = _native.describe_schema(schema)[2]
    packed = [struct.pack("i", len(entries))]
    for key, value in entries:
        kept = _without_index(value) if key == b"pandas" else value
        packed += struct.pack("i", len(key)), key, struct.pack("i", len(kept)), kept
    _native.replace_metadata(capsule, b"".join(packed))
    return capsule


def _without_index(metadata: bytes) -> bytes:
    try:
        return json.dumps({**json.loads(metadata), "index_columns": []}).encode()
    except (ValueError, TypeError):  # pandas cannot read it either
        return metadata


def _row_numbers(batches: _native.Batches) -> Any:
    import numpy as np

    starts, stops = np.frombuffer(batches.runs(), np.uint64).astype(np.int64).reshape(-1, 2).T
    lengths = stops - starts
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def _missing_columns(table: Any, batches: _native.Batches, origin: Origin) -> Any:
    """The columns of the index that `table` lacks, or None."""
    import pyarrow as pa

    names = [name for name in origin.index.columns if name not in table.column_names]
    found = origin.take(_row_numbers(batches), names) if names and origin.take else None
    return None if found is None else pa.table(found)


def _labels(labels: range, batches: _native.Batches, origin: Origin) -> Any:
    import numpy as np
    import pandas as pd

    rows = _row_numbers(batches)
    if origin.first_rows is not None:
        rows = np.array(origin.first_rows, np.int64)[rows >> 32] + (rows & 0xFFFFFFFF)
    return pd.RangeIndex.from_range(labels, name=origin.index.name)[rows]


def _drop_stale_types(metadata: dict[str, Any], table: Any) -> None:
    """A column may have taken the name of another, or be named unlike the frame's, which may be numbers."""
    from pyarrow.pandas_compat import get_logical_type

    types = {field.name: get_logical_type(field.type) for field in table.schema}
    are_strings = [level.get("pandas_type") for level in metadata.get("column_indexes", [])] == ["unicode"]
    if not (are_strings or types.keys() <= {column.get("field_name") for column in metadata["columns"]}):
        metadata["column_indexes"] = []
    metadata["columns"] = [
        column
        for column in metadata["columns"]
        if (name := column.get("field_name")) in metadata["index_columns"]
        or types.get(name, column["pandas_type"]) == column["pandas_type"]
    ]


def _is_beyond_floats(column: Any) -> bool:
    import pyarrow.compute as pc

    return any(abs(bound or 0) > _EXACT_IN_A_FLOAT for bound in pc.min_max(column).as_py().values())


def _nullable_dtype(integers: Any) -> str:
    return str(integers.type).capitalize().replace("Ui", "UI")


def _keep_integers(metadata: dict[str, Any], table: Any, is_outdated: bool) -> None:
    """pyarrow makes floats of integers with nulls, unless the metadata names a dtype that can hold both.

    So one is named where floats would change a value, and for a column that has been renamed or added since
    the metadata was written.
    """
    import pyarrow as pa

    described = {column.get("field_name"): column for column in metadata["columns"]}
    for name, column in zip(table.column_names, table.columns):
        if not (column.null_count and pa.types.is_integer(column.type)):
            continue
        known, kind = described.get(name), str(column.type)
        nullable = {"numpy_type": _nullable_dtype(column)}
        if known is None and (is_outdated or _is_beyond_floats(column)):
            metadata["columns"].append({"name": name, "field_name": name, "pandas_type": kind, **nullable})
        elif known is not None and known["numpy_type"] in (kind, "object") and _is_beyond_floats(column):
            known.update(nullable)


def _with_true_types(table: Any, origin: Origin, keeps_integers: bool) -> Any:
    written = table.schema.pandas_metadata
    metadata = written or {"index_columns": [], "column_indexes": [], "columns": []}
    is_outdated = written is not None and origin.first_rows is not None
    if is_outdated:
        _drop_stale_types(metadata, table)
    if keeps_integers:
        _keep_integers(metadata, table, is_outdated)
    if not (written or metadata["columns"]):
        return table
    return table.replace_schema_metadata({**(table.schema.metadata or {}), b"pandas": json.dumps(metadata)})


def _with_exact_levels(index: Any, table: Any, names: tuple[str, ...]) -> Any:
    """`_keep_integers` for the index, whose dtypes pyarrow takes from no metadata."""
    import pandas as pd
    import pyarrow as pa

    columns = [table[name] for name in names if name in table.column_names]
    exact = {
        level: pd.array(column.to_pandas(integer_object_nulls=True), _nullable_dtype(column))
        for level, column in enumerate(columns)
        if column.null_count and pa.types.is_integer(column.type) and _is_beyond_floats(column)
    }
    if not exact:
        return index
    levels = [exact.get(level, index.get_level_values(level)) for level in range(index.nlevels)]
    if len(levels) == 1:
        return pd.Index(levels[0], name=index.name)
    return pd.MultiIndex.from_arrays(levels, names=index.names)


def _with_true_orders(table: Any) -> Any:
    for number, kind in enumerate(table.schema.types):
        if getattr(kind, "ordered", False) and table.column(number).num_chunks > 1:
            from ._orders import in_true_order

            column = in_true_order(table.column(number))
            table = table.set_column(number, table.field(number).with_type(column.type), column)
    return table


def to_frame(table: Any, batches: _native.Batches, origin: Origin, options: dict[str, Any]) -> Any:
    """`table`, which holds the rows of `batches`, as a frame."""
    if options.get("ignore_metadata"):
        return _with_true_orders(table).to_pandas(**options)
    if (more := _missing_columns(table, batches, origin)) is not None:
        for field, values in zip(more.schema, more.columns):
            table = table.append_column(field, values)
    table = _with_true_orders(table)
    frame = _with_true_types(table, origin, not options.get("integer_object_nulls")).to_pandas(**options)
    if origin.is_as_written and origin.index.labels is not None:
        frame.index = _labels(origin.index.labels, batches, origin)
    elif "types_mapper" not in options:
        frame.index = _with_exact_levels(frame.index, table, origin.index.columns)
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
