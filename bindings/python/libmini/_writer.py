"""Writing files."""

import os
import warnings
from copy import copy
from typing import IO, Any, Self, TypeAlias, Unpack

from . import _native
from ._data import ArrowSchema, Data, capsules, never_changes, with_schema
from ._errors import Error, InputOutputError, InvalidArgumentError
from ._info import ColumnStatistics, WriterInfo, typed_statistics
from ._options import WriteOptions, write_settings
from ._schema import Schema, leaf_formats
from ._sinks import FileObjectSink, Sink, open_sink

Target: TypeAlias = str | os.PathLike[str] | os.PathLike[bytes] | IO[bytes]


def write(target: Target, data: Data, **options: Unpack[WriteOptions]) -> WriterInfo:
    """Writes `data` as a Lance file, in bounded memory.

    `target` is a path, a URL or a binary file object. A path is written whole or not at all. `data` is a
    table, frame, relation, batch or reader that speaks the Arrow PyCapsule protocol, a dataset of libmini,
    pyarrow or Lance, a LazyFrame, or an iterable of such.
    `WriteOptions` describes the options, among them `version`, `compression` and `threads`.
    """
    if never_changes(data):
        options.setdefault("immutable_batches", True)
    schema, data = with_schema(data)
    with Writer(target, schema, **options) as writer:
        writer.write(data)
    return writer.info


class Writer:
    """Writes a Lance file batch by batch. `target` and the options are as for `write`.

    Leaving a `with` block finishes the file, or discards it if an exception is raised. Without one, call
    `close` or `discard`. Once a call has failed, the file cannot be finished.
    """

    _sink: Sink | None = None
    _handle: _native.Writer | None = None

    def __init__(self, target: Target, schema: ArrowSchema, **options: Unpack[WriteOptions]) -> None:
        if not hasattr(schema, "__arrow_c_schema__"):
            raise TypeError(f"schema needs __arrow_c_schema__, which a {type(schema).__name__} lacks")
        settings = write_settings(options)
        self._schema = schema.__arrow_c_schema__()
        self._owner = os.getpid()
        self._failure: Error | None = None
        self._final: WriterInfo | None = None
        self._statistics: list[tuple[Any, ...]] | None = None
        self._name = repr(os.fsdecode(target)) if isinstance(target, str | os.PathLike) else "its file object"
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
            filesystem, storage_options = options.get("filesystem"), options.get("storage_options")
            sink = open_sink(target, filesystem, storage_options, options.get("sync", False))
            if isinstance(sink, str):
                return os.fsencode(sink)
            self._sink = sink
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
        """Appends rows. They are encoded or copied before it returns, unless `immutable_batches` is set."""
        handle = self._open()
        try:
            _append(handle, data)
        except BaseException as error:  # some of the rows may be in the file, and some not
            spoilt = InputOutputError(f"the file cannot be finished: an earlier write raised {error!r}")
            self._failure = copy(error) if isinstance(error, Error) else spoilt
            raise

    def flush(self) -> None:
        """Encodes the buffered rows. It ends every column's page, so use it sparingly."""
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
        formats = leaf_formats(Schema(lambda: self._schema))
        return [typed_statistics(column, formats) for column in self._statistics]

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
        if self._handle is None or self._owner != os.getpid():
            return
        self.discard()
        if not self._failure:  # a RuntimeWarning, since Python hides a ResourceWarning by default
            message = f"a libmini.Writer was dropped without close(), so {self._name} was not written"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def __repr__(self) -> str:
        if self._final is None and (self.closed or self._failure):
            return f"<libmini.Writer: {'discarded' if self.closed else 'failed'}>"
        state, info = "finished" if self.closed else "open", self.info
        return f"<libmini.Writer: {state}, {info.rows:,} rows, {info.estimated_bytes:,} bytes>"


def _append(handle: _native.Writer, data: Data) -> None:
    for part in capsules(data):
        if isinstance(part, tuple):
            handle.write_array(part)
        else:
            handle.write_stream(part)
