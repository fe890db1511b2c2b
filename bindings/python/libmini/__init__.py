"""Reads and writes Lance columnar files. Data goes in and out through the Arrow PyCapsule protocol.

libmini.write("table.lance", table)
with libmini.open("table.lance") as file:
    everything = pyarrow.table(file.scan())
    some = pyarrow.table(file.take([7, 3, 3], columns=["a", "s.x"]))
"""

from . import _native
from ._context import Context, trim_memory
from ._errors import (
    AccessDeniedError,
    CancelledError,
    ColumnNotFoundError,
    CorruptError,
    Error,
    InputOutputError,
    InvalidArgumentError,
    LimitError,
    MemoryLimitError,
    NotFoundError,
    OutOfMemoryError,
    RowOutOfRangeError,
    UnsupportedError,
)
from ._file import File, open
from ._info import (
    ColumnInfo,
    ColumnStatistics,
    Counters,
    FieldInfo,
    FileInfo,
    MemoryUsage,
    PageInfo,
    WriterInfo,
)
from ._options import OpenOptions, ReadOptions, WriteOptions
from ._results import Batch, Batches, Scan
from ._schema import Schema
from ._writer import Writer, write

__version__: str = _native.version

__all__ = [
    "AccessDeniedError",
    "Batch",
    "Batches",
    "CancelledError",
    "ColumnInfo",
    "ColumnNotFoundError",
    "ColumnStatistics",
    "Context",
    "CorruptError",
    "Counters",
    "Error",
    "FieldInfo",
    "File",
    "FileInfo",
    "InputOutputError",
    "InvalidArgumentError",
    "LimitError",
    "MemoryLimitError",
    "MemoryUsage",
    "NotFoundError",
    "OpenOptions",
    "OutOfMemoryError",
    "PageInfo",
    "ReadOptions",
    "RowOutOfRangeError",
    "Scan",
    "Schema",
    "UnsupportedError",
    "WriteOptions",
    "Writer",
    "WriterInfo",
    "open",
    "trim_memory",
    "write",
]

# Tracebacks and pickles then name `libmini.Error`, and not the private module that defines it.
for _name in __all__:
    globals()[_name].__module__ = __name__
