"""What `convert` reads: a file of Lance, Parquet or Arrow, a Lance dataset, or a folder of Parquet files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

import pyarrow as pa

from . import _file
from ._dataset import dataset
from ._errors import ColumnNotFoundError, InvalidArgumentError
from ._parquet import ParquetInput
from ._parquet_folder import ParquetFolder
from ._storage import dataset_around

_FIRST_BYTES = {"parquet": b"PAR1", "arrow": b"ARROW1", "arrows": b"\xff\xff\xff\xff"}


class Input(NamedTuple):
    schema: pa.Schema
    batches: Iterator[tuple[pa.RecordBatch, float]]  # each with the share of the input read so far
    buffers: Iterable[bytes] = ()  # a Lance file's global ones


def _by_rows(batches: Iterable[pa.RecordBatch], total: int) -> Iterator[tuple[pa.RecordBatch, float]]:
    done = 0
    for batch in batches:
        done += batch.num_rows
        yield batch, done / max(total, 1)


def _chosen(schema: pa.Schema, columns: list[str] | None) -> pa.Schema:
    if columns is None:
        return schema
    for name in columns:
        if name not in schema.names:
            raise ColumnNotFoundError(f"the input has no column {name!r}")
    return pa.schema([schema.field(name) for name in columns], schema.metadata)


def _read_lance(path: str, columns: list[str] | None, stack: ExitStack, as_stored: bool) -> Input:
    file = stack.enter_context(_file.open(path))
    _chosen(pa.schema(file.schema), columns)
    scan = file.scan(columns, blobs="bytes", with_field_ids=as_stored, json_text=not as_stored)
    buffers = map(file.read_buffer, range(1, file.info.buffers + 1))
    return Input(pa.schema(scan), _by_rows(map(pa.record_batch, scan), scan.num_rows), buffers)


def _read_parquet(path: str, columns: list[str] | None, stack: ExitStack) -> Input:
    file = ParquetInput(path, columns, stack)
    return Input(_chosen(file.schema, columns), _by_rows(file.batches(), file.rows))


def _read_arrow(path: str, columns: list[str] | None, stack: ExitStack) -> Input:
    reader = pa.ipc.open_file(stack.enter_context(pa.OSFile(path)))
    count = reader.num_record_batches
    return Input(
        _chosen(reader.schema, columns), ((reader.get_batch(i), (i + 1) / count) for i in range(count))
    )


def _read_arrow_stream(path: str, columns: list[str] | None, stack: ExitStack) -> Input:
    source = stack.enter_context(pa.OSFile(path))
    reader, size = pa.ipc.open_stream(source), source.size()
    return Input(_chosen(reader.schema, columns), ((batch, source.tell() / size) for batch in reader))


def format_of(path: str) -> str | None:
    """Of a regular file, by its content."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        head = file.read(6)
        file.seek(max(0, os.path.getsize(path) - 4))
        if file.read() == b"LANC":
            return "lance"
    return next((form for form, mark in _FIRST_BYTES.items() if head.startswith(mark)), None)


def is_dataset(path: str) -> bool:
    return os.path.isdir(os.path.join(path, "_versions"))


def _holds_tables(path: str) -> bool:
    return os.path.isdir(path) and any(is_dataset(os.path.join(path, name)) for name in os.listdir(path))


def _read_dataset(
    path: str, columns: list[str] | None, at: str | None, branch: str | None, allow: list[str]
) -> Input:
    version = int(at) if at and at.isascii() and at.isdigit() else at and at.removeprefix("tag:")
    source = dataset(path, version, branch, allow_paths=allow)
    _chosen(pa.schema(source.schema), columns)
    scan = source.scan(columns, blobs="bytes")
    return Input(pa.schema(scan), _by_rows(map(pa.record_batch, scan), scan.num_rows))


def read(
    path: str,
    columns: list[str] | None,
    stack: ExitStack,
    *,
    as_stored: bool,
    at: str | None,
    branch: str | None,
    allow: list[str],
) -> Input:
    """`as_stored` keeps a Lance file's field ids and JSONB. libmini explains an unknown format."""
    if is_dataset(path) or _holds_tables(path):
        return _read_dataset(path, columns, at, branch, allow)
    if at is not None or branch is not None:
        option = "--branch" if at is None else "--at"
        raise InvalidArgumentError(f"{option} applies only to a dataset, which {path!r} is not")
    if os.path.isdir(path):
        if owner := dataset_around(None, path):
            raise InvalidArgumentError(f"{path!r} is part of the Lance dataset {owner!r}; convert that")
        folder = ParquetFolder(path, columns)
        return Input(_chosen(folder.schema, columns), _by_rows(folder.batches(), folder.rows))
    readers = {"parquet": _read_parquet, "arrow": _read_arrow, "arrows": _read_arrow_stream}
    if reader := readers.get(format_of(path) or ""):
        return reader(path, columns, stack)
    return _read_lance(path, columns, stack, as_stored)
