"""Streams a table between Parquet or Arrow and Lance. pyarrow reads and writes the other formats."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from . import _file
from ._errors import ColumnNotFoundError, InvalidArgumentError
from ._writer import Writer

_SUFFIXES = {
    ".lance": "lance",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
    ".ipc": "arrow",
    ".arrows": "arrows",
}
_BATCH_BYTES = 32 << 20
_BATCH_ROWS = 65_536
_REDRAW_SECONDS = 0.1


class _Input(NamedTuple):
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


def _read_lance(path: str, columns: list[str] | None, stack: ExitStack, keep_ids: bool) -> _Input:
    file = stack.enter_context(_file.open(Path(path)))
    _chosen(pa.schema(file.schema), columns)
    scan = file.scan(columns, blobs="bytes", with_field_ids=keep_ids)
    buffers = map(file.read_buffer, range(1, file.info.buffers + 1))
    return _Input(pa.schema(scan), _by_rows(map(pa.record_batch, scan), scan.num_rows), buffers)


def _read_parquet(path: str, columns: list[str] | None, stack: ExitStack) -> _Input:
    file = stack.enter_context(pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False))
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    widest = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
    rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES // max(widest, 1)))
    # One row group at a time: pyarrow cannot make a batch of nested dictionaries that spans two.
    batches = (batch for index in range(len(groups)) for batch in file.iter_batches(rows, [index], columns))
    # pyarrow's schema lacks the keys that were added to the footer after it was stored there.
    metadata = {**(file.metadata.metadata or {}), **(file.schema_arrow.metadata or {})}
    metadata.pop(b"ARROW:schema", None)
    schema = _chosen(file.schema_arrow.with_metadata(metadata), columns)
    return _Input(schema, _by_rows(batches, file.metadata.num_rows))


def _read_arrow(path: str, columns: list[str] | None, stack: ExitStack) -> _Input:
    reader = pa.ipc.open_file(stack.enter_context(pa.OSFile(path)))
    count = reader.num_record_batches
    return _Input(
        _chosen(reader.schema, columns), ((reader.get_batch(i), (i + 1) / count) for i in range(count))
    )


def _read_arrow_stream(path: str, columns: list[str] | None, stack: ExitStack) -> _Input:
    source = stack.enter_context(pa.OSFile(path))
    reader, size = pa.ipc.open_stream(source), source.size()
    return _Input(_chosen(reader.schema, columns), ((batch, source.tell() / size) for batch in reader))


def _read(path: str, columns: list[str] | None, stack: ExitStack, keep_ids: bool) -> _Input:
    """A Lance file has no mark at its start, so anything else is left to libmini to explain."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            head = file.read(6)
            file.seek(max(0, os.path.getsize(path) - 4))
            is_lance = file.read() == b"LANC"
        marks = {b"PAR1": _read_parquet, b"ARROW1": _read_arrow, b"\xff\xff\xff\xff": _read_arrow_stream}
        for mark, reader in marks.items():
            if head.startswith(mark) and not is_lance:
                return reader(path, columns, stack)
    return _read_lance(path, columns, stack, keep_ids)


@contextmanager
def _atomic(path: str) -> Iterator[BinaryIO]:
    """Gives a file of another name, which takes the place of `path` if all goes well."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must stay one
        with open(path, "wb") as file:
            yield file
        return
    path = os.path.realpath(path)
    draft = f"{path}.{os.urandom(8).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def _writer(path: str, form: str, schema: pa.Schema, compression: str | None, stack: ExitStack) -> Any:
    sink = stack.enter_context(_atomic(path))
    if form == "parquet":
        return pq.ParquetWriter(sink, schema, compression=compression or "snappy")
    codec = None if compression == "none" else compression
    options = pa.ipc.IpcWriteOptions(compression=codec, emit_dictionary_deltas=True)
    return (pa.ipc.new_file if form == "arrow" else pa.ipc.new_stream)(sink, schema, options=options)


class _GrowingDictionaries:
    """An Arrow file may add to a dictionary but not replace it, while each batch may bring its own."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, ...], pa.Array] = {}

    def recode(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = [self._recode(column, (index,)) for index, column in enumerate(batch.columns)]
        return pa.RecordBatch.from_arrays(columns, schema=batch.schema) if columns else batch

    def _recode(self, array: pa.Array, place: tuple[int, ...]) -> pa.Array:
        kind = array.type
        if pa.types.is_dictionary(kind):
            known = self._known.setdefault(place, array.dictionary)
            if known.equals(array.dictionary):
                return array
            unused = pa.DictionaryArray.from_arrays(
                pa.array([], kind.index_type), known, ordered=kind.ordered
            )
            recoded = pa.chunked_array([unused, array]).unify_dictionaries().chunk(1)
            self._known[place] = recoded.dictionary
            return recoded
        if not _holds_dictionary(kind) or array.offset:
            return array
        is_struct = pa.types.is_struct(kind)
        children = [array.field(i) for i in range(kind.num_fields)] if is_struct else [array.values]
        children = [self._recode(child, (*place, index)) for index, child in enumerate(children)]
        return pa.Array.from_buffers(kind, len(array), array.buffers()[: kind.num_buffers], children=children)


def _holds_dictionary(kind: pa.DataType) -> bool:
    inner = (kind.field(index).type for index in range(kind.num_fields))
    return bool(pa.types.is_dictionary(kind)) or any(map(_holds_dictionary, inner))


class _Progress:
    """A bar on a terminal, and nothing elsewhere."""

    def __init__(self, quiet: bool) -> None:
        self._shown = not quiet and sys.stderr.isatty()
        self._next_draw = 0.0

    def draw(self, share: float, rows: int) -> None:
        if not self._shown or time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + _REDRAW_SECONDS
        width = max(10, min(40, shutil.get_terminal_size().columns - 32))
        bar = ("#" * round(share * width)).ljust(width, ".")
        print(f"\r[{bar}] {share:4.0%} {rows:,} rows", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def convert(
    source: str,
    target: str,
    *,
    to: str | None,
    columns: list[str] | None,
    compression: str | None,
    version: str | None,
    quiet: bool,
) -> None:
    """`target` appears whole or not at all. `to` is its format, where its suffix does not tell."""
    form = to or _SUFFIXES.get(Path(target).suffix.lower())
    if form is None:
        raise InvalidArgumentError(f"cannot tell a format from the name {target!r}; choose one with --to")
    if version and form != "lance":
        raise InvalidArgumentError("--version applies only when a Lance file is written")
    rows, progress, dictionaries = 0, _Progress(quiet), _GrowingDictionaries()
    with ExitStack() as stack:
        stack.callback(progress.clear)
        schema, batches, buffers = _read(source, columns, stack, keep_ids=form == "lance")
        writer = stack.enter_context(
            Writer(Path(target), schema, version=version or "2.2", compression=compression)
            if form == "lance"
            else _writer(target, form, schema, compression, stack)
        )
        for batch, share in batches:
            chosen = batch if columns is None else batch.select(columns)
            writer.write(dictionaries.recode(chosen) if form == "arrow" else chosen)
            rows += batch.num_rows
            progress.draw(share, rows)
        for buffer in buffers if form == "lance" else ():
            writer.add_buffer(buffer)
    if not quiet:
        print(f"wrote {rows:,} rows, {os.path.getsize(target):,} bytes, to {target!r}", file=sys.stderr)
