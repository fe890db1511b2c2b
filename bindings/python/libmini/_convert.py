"""Streams a table between Parquet or Arrow and Lance. pyarrow reads and writes the other formats."""

import io
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from . import _native
from ._convert_inputs import Input, format_of, is_dataset, read
from ._dataset_writer import Mode, write_dataset
from ._errors import InvalidArgumentError
from ._leaves import Change, Place, map_batch
from ._orders import with_whole_orders
from ._parquet import ThinnedDictionaries
from ._storage import locate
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
_REDRAW_SECONDS = 0.1


def _local(typed: str) -> str:
    filesystem, path = locate(typed, None, None)
    if filesystem is not None:
        raise InvalidArgumentError(f"convert takes local files, not {typed!r}")
    return path


def _check_target(path: str, form: str) -> None:
    """A shell pattern that matches two files makes the second one the target."""
    if os.path.isfile(path) and os.path.getsize(path) and format_of(path) != form:
        raise InvalidArgumentError(f"{path!r} exists and is not in the format {form!r}; --force replaces it")


class _StagedStream(io.RawIOBase):
    """The library's path sink as a file for pyarrow, so that all formats replace by the same rules."""

    def __init__(self, file: _native.StagedFile) -> None:
        self._file, self._position = file, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        written = self._file.write(data)
        self._position += written
        return written


@contextmanager
def _atomic(path: str) -> Iterator[_StagedStream]:
    file = _native.StagedFile(os.fsencode(path), False)
    try:
        yield _StagedStream(file)
        file.commit()
    finally:
        file.discard()


def _writer(sink: _StagedStream, form: str, schema: pa.Schema, compression: str | None) -> Any:
    if form == "parquet":
        return pq.ParquetWriter(sink, schema, compression=compression or "snappy")
    codec = None if compression == "none" else compression
    options = pa.ipc.IpcWriteOptions(compression=codec, emit_dictionary_deltas=True)
    return (pa.ipc.new_file if form == "arrow" else pa.ipc.new_stream)(sink, schema, options=options)


def _write_other(
    path: str, form: str, schema: pa.Schema, batches: Iterator[pa.RecordBatch], compression: str | None
) -> None:
    recoders: dict[str, Change] = {"arrow": _GrowingDictionaries(), "parquet": ThinnedDictionaries()}
    recode = recoders.get(form)
    with _atomic(path) as sink, _writer(sink, form, schema, compression) as writer:
        for batch in batches:
            writer.write(map_batch(batch, recode) if recode else batch)


class _GrowingDictionaries:
    """An Arrow file may add to a dictionary but not replace it, while each batch may bring its own."""

    def __init__(self) -> None:
        self._known: dict[Place, pa.Array] = {}

    def __call__(self, array: pa.Array, place: Place) -> pa.Array:
        kind = array.type
        if not pa.types.is_dictionary(kind):
            return array
        known = self._known.setdefault(place, array.dictionary)
        if known.equals(array.dictionary):
            return array
        unused = pa.DictionaryArray.from_arrays(pa.array([], kind.index_type), known, ordered=kind.ordered)
        recoded = pa.chunked_array([unused, array]).unify_dictionaries().chunk(1)
        self._known[place] = recoded.dictionary
        return recoded


class _Progress:
    """A bar on a terminal, and nothing elsewhere."""

    def __init__(self, quiet: bool) -> None:
        self._shown = not quiet and sys.stderr.isatty()
        self._next_draw = 0.0
        self.rows = 0

    def advance(self, share: float, rows: int) -> None:
        self.rows += rows
        if not self._shown or time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + _REDRAW_SECONDS
        width = max(10, min(40, shutil.get_terminal_size().columns - 32))
        bar = ("#" * round(share * width)).ljust(width, ".")
        print(f"\r[{bar}] {share:4.0%} {self.rows:,} rows", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _choose_format(target: str, to: str | None, mode: Mode | None) -> str:
    if mode and to not in (None, "dataset"):
        raise InvalidArgumentError("--mode applies only when a dataset is written")
    if is_dataset(target) and mode is None:
        raise InvalidArgumentError(f"{target!r} is a dataset; choose --mode append or --mode overwrite")
    form = "dataset" if mode else to or _SUFFIXES.get(Path(target).suffix.lower())
    if form is None:
        raise InvalidArgumentError(f"cannot tell a format from the name {target!r}; choose one with --to")
    return form


def _shown(source: Input, columns: list[str] | None, progress: _Progress) -> Iterator[pa.RecordBatch]:
    for batch, share in source.batches:
        yield batch if columns is None else batch.select(columns)
        progress.advance(share, batch.num_rows)


def convert(
    source: str,
    target: str,
    *,
    to: str | None,
    mode: Mode | None,
    at: str | None,
    branch: str | None,
    allow: list[str],
    columns: list[str] | None,
    compression: str | None,
    version: str | None,
    force: bool,
    quiet: bool,
) -> None:
    """`target` appears whole or not at all. `to` is its format, where its suffix does not tell."""
    source, target = _local(source), _local(target)
    form = _choose_format(target, to, mode)
    if version and form not in ("lance", "dataset"):
        raise InvalidArgumentError("--version applies only when a Lance file or dataset is written")
    if not force and form != "dataset":
        _check_target(target, form)
    progress = _Progress(quiet)
    with ExitStack() as stack:
        stack.callback(progress.clear)
        found = read(source, columns, stack, as_stored=form == "lance", at=at, branch=branch, allow=allow)
        batches = _shown(found, columns, progress)
        if form == "dataset":
            written = write_dataset(
                target,
                with_whole_orders(found.schema, batches),
                mode or "create",
                schema=found.schema,
                file_version=version,
                compression=compression,
                allow_paths=allow,
            )
        elif form == "lance":
            with Writer(target, found.schema, version=version or "2.2", compression=compression) as writer:
                for batch in batches:
                    writer.write(batch)
                for buffer in found.buffers:
                    writer.add_buffer(buffer)
        else:
            _write_other(target, form, found.schema, batches, compression)
    if not quiet:
        result = (
            f"as version {written.version} of"
            if form == "dataset"
            else f"{os.path.getsize(target):,} bytes, to"
        )
        print(f"wrote {progress.rows:,} rows, {result} {target!r}", file=sys.stderr)
