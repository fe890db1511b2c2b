"""A file or a dataset as a dataset of pyarrow.

pyarrow's datasets are C++ objects, and Python cannot add a kind. So this one has two faces.

Python's callers, DuckDB among them, come through `scanner`. Each use of that starts a scan of ours, with the
columns and as much of the filter as can be pushed down, and wraps it in a real scanner, which does the rest.

C++ goes straight to the object underneath: in joins, unions and `Scanner.from_dataset`. An empty
stand-in there would give wrong answers. It is instead a dataset of Arrow files in a file system of our own,
each of which is made from a range of rows when it is opened. Nothing is pushed down on that way.
"""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.fs

from ._arrow_filter import names_in, parse, translate
from ._errors import RowOutOfRangeError, UnsupportedError
from ._pushdown import EVERYTHING, Target, filter_of
from ._schema import quote
from ._table import Table

_FRAGMENT_ROWS = 1 << 16  # pyarrow holds several fragments in memory at once, each of them whole
# The arguments of pyarrow's methods after `filter`, which may be given by position.
_SCAN_OPTIONS = (
    "batch_size",
    "batch_readahead",
    "fragment_readahead",
    "fragment_scan_options",
    "use_threads",
    "cache_metadata",
    "memory_pool",
)


class _Fragments(pyarrow.fs.FileSystemHandler):
    """Serves the rows from each multiple of _FRAGMENT_ROWS as an Arrow file, whose name is that number."""

    def __init__(self, source: Table[Any]) -> None:
        self._source = source

    def paths(self) -> list[str]:
        return [str(start) for start in range(0, self._source.num_rows, _FRAGMENT_ROWS)]

    def open_input_file(self, path: str) -> pa.NativeFile:
        start = int(path)
        rows = self._source.scan(start=start, stop=min(start + _FRAGMENT_ROWS, self._source.num_rows))
        table, sink = rows.read_all().to_arrow(), pa.BufferOutputStream()
        with pa.ipc.new_file(
            sink, table.schema, options=pa.ipc.IpcWriteOptions(unify_dictionaries=True)
        ) as out:
            out.write_table(table)
        return pa.BufferReader(sink.getvalue())

    open_input_stream = open_input_file

    def get_type_name(self) -> str:
        return "libmini"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: list[str]) -> list[pyarrow.fs.FileInfo]:
        return [pyarrow.fs.FileInfo(path, pyarrow.fs.FileType.File) for path in paths]

    def _refuse(self, *arguments: object, **options: object) -> None:
        raise UnsupportedError("the fragments of a Lance file or dataset can only be read")

    get_file_info_selector = create_dir = delete_dir = delete_dir_contents = _refuse
    delete_root_dir_contents = delete_file = move = copy_file = _refuse
    open_output_stream = open_append_stream = _refuse


def _projected_names(columns: Any) -> set[str] | None:
    """The columns that a projection reads, or None for all of them."""
    if isinstance(columns, list):
        return set(columns)
    if not isinstance(columns, dict):
        return None
    names: set[str] = set()
    for expression in columns.values():
        if (found := names_in(parse(expression))) is None:
            return None
        names |= found
    return names


class Scanner:
    """What `ArrowDataset.scanner` gives. It has the methods of pyarrow's, and each use reads afresh.

    It is no subclass, since pyarrow's C++ would take one for its own, and crash.
    """

    def __init__(
        self, source: Table[Any], checked: ds.Scanner, columns: Any, condition: Any, options: Any
    ) -> None:
        self.dataset_schema, self.projected_schema = checked.dataset_schema, checked.projected_schema
        self._source, self._columns, self._options = source, columns, options
        node = None if condition is None else parse(condition)
        term = EVERYTHING if condition is None else translate(node, Target(source.schema))
        self._pushed = filter_of(term, unordered_nan=True)
        self._left = None if term.exact else condition  # for pyarrow to test
        self._paths = self._paths_of(_projected_names(columns), set() if term.exact else names_in(node))

    def _paths_of(self, projected: set[str] | None, tested: set[str] | None) -> list[str] | None:
        """What to read. If a name is not one of ours, pyarrow gets every column, and makes sense of it."""
        ours = self.dataset_schema.names
        if projected is None or tested is None or not (names := projected | tested).issubset(ours):
            return None
        return [quote(name) for name in ours if name in names]

    def _finish(self, rows: Any) -> ds.Scanner:
        reader = pa.RecordBatchReader.from_stream(rows)
        return ds.Scanner.from_batches(reader, columns=self._columns, filter=self._left, **self._options)

    def _start(self, limit: int | None = None) -> ds.Scanner:
        """A scanner of pyarrow's own, which can be used once."""
        return self._finish(self._source.scan(self._paths, filter=self._pushed, limit=limit))

    def to_table(self) -> pa.Table:
        return self._start().to_table()

    def to_batches(self) -> Any:
        return self._start().to_batches()

    def scan_batches(self) -> Any:
        return self._start().scan_batches()

    def to_reader(self) -> pa.RecordBatchReader:
        return self._start().to_reader()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def head(self, num_rows: int) -> pa.Table:
        return self._start(max(num_rows, 0) if self._left is None else None).head(num_rows)

    def count_rows(self) -> int:
        if self._left is None:
            return self._source.count(self._pushed)
        rows = self._source.scan(self._paths_of(set(), names_in(parse(self._left))), filter=self._pushed)
        reader = pa.RecordBatchReader.from_stream(rows)
        return int(ds.Scanner.from_batches(reader, filter=self._left, **self._options).count_rows())

    def take(self, indices: Any) -> pa.Table:
        indices = indices if isinstance(indices, pa.Array) else pa.array(indices)
        if self._pushed is not None or self._left is not None or len(indices) == 0:
            return self._start().take(indices)
        if pc.any(pc.less(indices, pa.scalar(0, indices.type))).as_py():  # ours would count from the end
            raise RowOutOfRangeError("the indices must not be negative")
        return self._finish(self._source.take(indices, self._paths)).to_table()


class ArrowDataset(ds.FileSystemDataset):
    """What `to_pyarrow_dataset` gives. `to_table`, `head` and the like are inherited, and call `scanner`."""

    def __init__(self, source: Table[Any], condition: pc.Expression | None = None) -> None:
        self._source, self._condition = source, condition
        handler, form = _Fragments(source), ds.IpcFileFormat()
        filesystem = pyarrow.fs.PyFileSystem(handler)
        fragments = [form.make_fragment(path, filesystem) for path in handler.paths()]
        super().__init__(fragments, pa.schema(source.scan(stop=0)), form, filesystem)
        if condition is not None:
            self._scan_options = {"filter": condition}  # where pyarrow's own `filter` leaves it for C++

    def __reduce__(self) -> tuple[type["ArrowDataset"], tuple[object, ...]]:
        return ArrowDataset, (self._source, self._condition)

    def _with_own(self, condition: Any) -> Any:
        if self._condition is None or condition is None:
            return self._condition if condition is None else condition
        return self._condition & condition

    def filter(self, expression: pc.Expression) -> "ArrowDataset":
        if not isinstance(expression, pc.Expression):
            raise TypeError(f"a filter must be an expression of pyarrow, not {type(expression).__name__}")
        return ArrowDataset(self._source, self._with_own(expression))

    def sort_by(self, sorting: Any, **options: Any) -> ds.Dataset:
        return ds.dataset(self.to_table()).sort_by(sorting, **options)

    def scanner(self, columns: Any = None, filter: Any = None, *more: Any, **options: Any) -> Any:
        # This reads nothing, and raises whatever pyarrow has against the arguments.
        checked = super().scanner(columns, filter, *more, **options)
        if filter is not None and not isinstance(filter, pc.Expression):  # Substrait's
            return checked
        options.update(zip(_SCAN_OPTIONS, more))
        scanner = Scanner(self._source, checked, columns, self._with_own(filter), options)
        # This is how `pyarrow.dataset.write_dataset` asks, and it hands the result to C++.
        is_for_writing = columns is None and filter is None and options.keys() == {"use_threads"}
        return scanner._start() if is_for_writing else scanner
