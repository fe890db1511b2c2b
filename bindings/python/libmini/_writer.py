"""Writing files."""

import os
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import IO, Any, Protocol, Self, TypeAlias, Unpack

from . import _native
from ._errors import Error, InputOutputError, InvalidArgumentError
from ._info import Bound, ColumnStatistics, WriterInfo
from ._options import WriteOptions, write_settings
from ._results import Scan
from ._schema import Schema, leaves, quote
from ._storage import FileObjectSink, locate, remote_sink


class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[object, object]: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Target: TypeAlias = str | os.PathLike[str] | os.PathLike[bytes] | IO[bytes]
Data: TypeAlias = ArrowStream | ArrowArray | Iterable["Data"]


def write(target: Target, data: Data, **options: Unpack[WriteOptions]) -> WriterInfo:
    """Writes `data` as a Lance file, in bounded memory.

    `target` is a path, a URL or a binary file object. A path is written whole or not at all. `data` is a
    table, frame, relation, batch or reader that speaks the Arrow PyCapsule protocol, or an iterable of such.
    Batches are held, not copied, so a generator must not refill the memory of one that it has yielded.
    `WriteOptions` describes the options, among them `version`, `compression` and `threads`.
    """
    schema, data = _with_schema(data)
    with Writer(target, schema, **options) as writer:
        writer.write(data)
    return writer.info


class _Exported:
    """A stream that was exported to learn its schema. Some producers can export only once."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def _is_better_iterated(data: object) -> bool:
    """A C stream reduces an exception to its message; iterating lets it through as itself."""
    return isinstance(data, Scan) or (hasattr(data, "read_next_batch") and hasattr(data, "schema"))


def _parts(data: Any) -> Iterable[Any]:
    if isinstance(data, Iterable) and not isinstance(data, str | bytes | dict):
        return data
    raise TypeError(
        f"cannot write a {type(data).__name__}: data needs __arrow_c_stream__ or __arrow_c_array__, "
        "as the tables of pyarrow, Polars, pandas and DuckDB have"
    )


def _with_schema(data: Any) -> tuple[ArrowSchema, Data]:
    """The schema of `data`, and what to write in its place, since looking may use some of it up."""
    if _is_better_iterated(data):
        return data.schema, data
    if hasattr(data, "__arrow_c_array__"):
        return Schema(lambda: data.__arrow_c_array__()[0]), data
    if hasattr(data, "__arrow_c_stream__"):
        capsule = data.__arrow_c_stream__()
        schema = _native.stream_schema(capsule)
        return Schema(lambda: schema), _Exported(capsule)
    rest = iter(_parts(data))
    for part in rest:
        found, first = _with_schema(part)
        return found, chain([first], rest)
    raise InvalidArgumentError("there is no batch to take a schema from; give one to a Writer")


class Writer:
    """Writes a Lance file batch by batch. `target` and the options are as for `write`.

    Leaving a `with` block finishes the file, or discards it if an exception is raised. Without one, call
    `close` or `discard`. Once a call has failed, the file cannot be finished.
    """

    _sink: FileObjectSink | None = None

    def __init__(self, target: Target, schema: ArrowSchema, **options: Unpack[WriteOptions]) -> None:
        if not hasattr(schema, "__arrow_c_schema__"):
            raise TypeError(f"schema needs __arrow_c_schema__, which a {type(schema).__name__} lacks")
        settings = write_settings(options)
        self._schema = schema.__arrow_c_schema__()
        self._owner = os.getpid()
        self._failure: Error | None = None
        self._final: WriterInfo | None = None
        self._statistics: list[tuple[Any, ...]] | None = None
        self._handle: _native.Writer | None = None
        try:
            self._handle = _native.Writer(self._open_target(target, options), self._schema, *settings)
            for key, value in (options.get("metadata") or {}).items():
                self.set_metadata(key, value)
        except BaseException:
            self.discard()
            raise

    def _open_target(self, target: Any, options: WriteOptions) -> Any:
        if hasattr(target, "write"):
            self._sink = FileObjectSink(target)
        elif isinstance(target, str | os.PathLike):
            filesystem, path = locate(target, options.get("filesystem"), options.get("storage_options"))
            if filesystem is None:
                return os.fsencode(path)
            self._sink = remote_sink(filesystem, path)
        else:
            raise TypeError(
                f"target must be a path, a URL or a binary file object, not {type(target).__name__}"
            )
        return self._sink.write

    def _open(self) -> _native.Writer:
        if self._handle is None:
            raise InvalidArgumentError("the writer is closed")
        if self._failure:
            raise copy(self._failure)
        return self._handle

    def write(self, data: Data) -> None:
        """Appends rows. They are held, not copied, until they are encoded: leave their memory unchanged."""
        handle = self._open()
        try:
            _append(handle, data)
        except BaseException as error:  # some of the rows may be in the file, and some not
            spoilt = InputOutputError(f"the file cannot be finished: an earlier write raised {error!r}")
            self._failure = copy(error) if isinstance(error, Error) else spoilt
            raise

    def flush(self) -> None:
        """Encodes the rows that are held. It ends every column's page, so use it sparingly."""
        self._open().flush()

    def set_metadata(self, key: str, value: str) -> None:
        """Adds an entry to the schema's metadata, or replaces one."""
        self._open().set_metadata(key, value)

    def add_buffer(self, data: bytes | bytearray | memoryview) -> int:
        """Stores bytes of the caller's own, and gives the number by which `File.read_buffer` finds them."""
        return self._open().add_buffer(data)

    @property
    def info(self) -> WriterInfo:
        """The rows and bytes so far."""
        return self._final or WriterInfo(*self._open().info())

    @property
    def statistics(self) -> list[ColumnStatistics]:
        """The statistics of each stored column, once the file is finished."""
        if self._statistics is None:
            raise InvalidArgumentError("there are statistics only once the file is finished")
        described = leaves(_native.describe_schema(self._schema))
        formats = {".".join(map(quote, names)): form for names, form in described}
        found = [ColumnStatistics(*column) for column in self._statistics]
        return [
            replace(
                column,
                min=_typed(column.min, formats.get(column.path)),
                max=_typed(column.max, formats.get(column.path)),
            )
            for column in found
        ]

    @property
    def closed(self) -> bool:
        """Whether the file has been finished or discarded."""
        return self._handle is None

    def close(self) -> None:
        """Finishes the file, or discards it if that fails. It does nothing to a closed writer."""
        if self._handle is None:
            return
        try:
            handle = self._open()
            handle.finish()
            if self._sink:
                self._sink.commit()
                self._sink = None
            self._final = self.info
            self._statistics = [handle.statistics(column) for column in range(self._final.columns)]
        finally:
            self.discard()

    def discard(self) -> None:
        """Abandons the file; an older one at its path stays. It does nothing to a closed writer."""
        if self._handle is not None:
            self._handle.close()
        sink, self._sink, self._handle = self._sink, None, None
        if sink and self._owner == os.getpid():
            sink.discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if kind is None:
            self.close()
        else:
            self.discard()

    def __del__(self) -> None:
        if self._sink:
            self.discard()

    def __repr__(self) -> str:
        if self._final is None and (self.closed or self._failure):
            return f"<libmini.Writer: {'discarded' if self.closed else 'failed'}>"
        state, info = "finished" if self.closed else "open", self.info
        return f"<libmini.Writer: {state}, {info.rows:,} rows, {info.estimated_bytes:,} bytes>"


def _append(handle: _native.Writer, data: Any) -> None:
    if hasattr(data, "__arrow_c_array__"):
        handle.write_array(*data.__arrow_c_array__())
    elif hasattr(data, "__arrow_c_stream__") and not _is_better_iterated(data):
        handle.write_stream(data.__arrow_c_stream__())
    else:
        for part in _parts(data):
            _append(handle, part)


def _typed(bound: Any, form: str | None) -> Bound:
    """A bound from the extension module, as Python spells a value of Arrow format `form`."""
    if isinstance(bound, tuple):
        return Decimal(f"{int.from_bytes(bound[0], 'little', signed=True)}E{-bound[1]}")
    if isinstance(bound, bytes) and form in ("u", "U", "vu"):
        return bound.decode(errors="surrogateescape")
    return bool(bound) if bound is not None and form == "b" else bound
