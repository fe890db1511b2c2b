"""Reads and writes Lance files and datasets. Data goes in and out through the Arrow PyCapsule protocol.

libmini.write("table.lance", table)
with libmini.open("table.lance") as file:
    everything = pyarrow.table(file.scan())
    some = pyarrow.table(file.take([7, 3, 3], columns=["a", "s.x"]))
"""

from . import _native
from ._context import Context, trim_memory
from ._dataset import Dataset, dataset
from ._dataset_writer import commit_receipts, write_dataset, write_fragments
from ._errors import (
    AccessDeniedError,
    AlreadyExistsError,
    CancelledError,
    ColumnNotFoundError,
    ConflictError,
    CorruptError,
    Error,
    InputOutputError,
    InvalidArgumentError,
    LimitError,
    MemoryLimitError,
    NotAllowedError,
    NotFoundError,
    OutcomeUnknownError,
    OutOfMemoryError,
    RowOutOfRangeError,
    UnsupportedError,
)
from ._file import File, open
from ._info import (
    ChangeReport,
    CleanupReport,
    ColumnInfo,
    ColumnStatistics,
    Counters,
    DataFileInfo,
    DatasetInfo,
    FieldInfo,
    FileInfo,
    FragmentInfo,
    IndexInfo,
    MemoryUsage,
    PageInfo,
    Reference,
    Split,
    VersionInfo,
    WriterInfo,
)
from ._options import (
    ChangeOptions,
    DatasetOptions,
    DatasetReadOptions,
    DatasetWriteOptions,
    OpenOptions,
    ReadOptions,
    WriteOptions,
)
from ._results import Batch, Batches, Scan
from ._schema import Schema
from ._writer import Writer, write

__version__: str = _native.version

__all__ = [
    "AccessDeniedError",
    "AlreadyExistsError",
    "Batch",
    "Batches",
    "CancelledError",
    "ChangeOptions",
    "ChangeReport",
    "CleanupReport",
    "ColumnInfo",
    "ColumnNotFoundError",
    "ColumnStatistics",
    "ConflictError",
    "Context",
    "CorruptError",
    "Counters",
    "DataFileInfo",
    "Dataset",
    "DatasetInfo",
    "DatasetOptions",
    "DatasetReadOptions",
    "DatasetWriteOptions",
    "Error",
    "FieldInfo",
    "File",
    "FileInfo",
    "FragmentInfo",
    "IndexInfo",
    "InputOutputError",
    "InvalidArgumentError",
    "LimitError",
    "MemoryLimitError",
    "MemoryUsage",
    "NotAllowedError",
    "NotFoundError",
    "OpenOptions",
    "OutOfMemoryError",
    "OutcomeUnknownError",
    "PageInfo",
    "ReadOptions",
    "Reference",
    "RowOutOfRangeError",
    "Scan",
    "Schema",
    "Split",
    "UnsupportedError",
    "VersionInfo",
    "WriteOptions",
    "Writer",
    "WriterInfo",
    "commit_receipts",
    "dataset",
    "open",
    "trim_memory",
    "write",
    "write_dataset",
    "write_fragments",
]

# Tracebacks and pickles then name `libmini.Error`, and not the private module that defines it.
for _name in __all__:
    globals()[_name].__module__ = __name__
