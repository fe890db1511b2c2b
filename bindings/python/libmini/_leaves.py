"""Changing the leaves of nested pyarrow arrays, for `convert`."""

from collections.abc import Callable
from typing import TypeAlias

import pyarrow as pa

Place: TypeAlias = tuple[int, ...]  # a column's position, then that of each child on the way down
Change: TypeAlias = Callable[[pa.Array, Place], pa.Array]


def map_batch(batch: pa.RecordBatch, change: Change) -> pa.RecordBatch:
    """Calls `change` on each array that has no children, in depth-first order. It may change the type."""
    columns = [_map_array(column, change, (index,)) for index, column in enumerate(batch.columns)]
    fields = [field.with_type(column.type) for field, column in zip(batch.schema, columns)]
    return pa.record_batch(columns, schema=pa.schema(fields, batch.schema.metadata)) if columns else batch


def leaves_of(batch: pa.RecordBatch) -> dict[Place, pa.Array]:
    found: dict[Place, pa.Array] = {}
    map_batch(batch, lambda array, place: found.setdefault(place, array))
    return found


def empty_batch(schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)


def _map_array(array: pa.Array, change: Change, place: Place) -> pa.Array:
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        storage = _map_array(array.storage, change, place)
        return kind.wrap_array(storage) if storage.type == kind.storage_type else storage
    is_struct = pa.types.is_struct(kind)
    if not is_struct and not (kind.num_fields == 1 and hasattr(array, "values")):
        return change(array, place)
    if is_struct and array.offset:  # its fields are given as slices, which its own bitmap must match
        array = pa.concat_arrays([array])
    old = [array.field(index) for index in range(kind.num_fields)] if is_struct else [array.values]
    new = [_map_array(child, change, (*place, index)) for index, child in enumerate(old)]
    if all(ours is theirs for ours, theirs in zip(new, old)):
        return array
    fields = [kind.field(index).with_type(child.type) for index, child in enumerate(new)]
    buffers = array.buffers()[: kind.num_buffers]
    return pa.Array.from_buffers(_with_fields(kind, fields), len(array), buffers, -1, array.offset, new)


def _with_fields(kind: pa.DataType, fields: list[pa.Field]) -> pa.DataType:
    if all(field.equals(kind.field(index)) for index, field in enumerate(fields)):
        return kind
    if pa.types.is_struct(kind):
        return pa.struct(fields)
    if pa.types.is_map(kind):
        return pa.map_(*fields[0].type, keys_sorted=kind.keys_sorted)
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(fields[0], kind.list_size)
    makers = (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    return next(made for make in makers if (made := make(fields[0])).id == kind.id)
