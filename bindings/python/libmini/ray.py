"""A Ray Data source and sink for many Lance files. It needs `pip install 'ray[data]'`.

dataset = libmini.ray.read("folder").filter(expr=col("day") >= 20).select_columns(["day", "delay"])
libmini.ray.write(dataset, "other-folder")
"""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, Unpack

import pyarrow as pa
import pyarrow.fs
import ray.data
from ray.data.block import BlockAccessor, BlockMetadata
from ray.data.expressions import BinaryExpr, ColumnExpr, Expr, LiteralExpr, UnaryExpr

from . import _writer
from ._errors import InvalidArgumentError, NotFoundError, UnsupportedError
from ._file import File, open
from ._options import OpenOptions, WriteOptions, write_settings
from ._predicates import Predicate
from ._storage import Range, is_arrow, locate

__all__ = ["Datasink", "Datasource", "read", "write"]

_Path = str | os.PathLike[str]
_CONCURRENT_OPENS = 16
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "in": "in"}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def read(
    paths: _Path | Sequence[_Path],
    *,
    columns: Sequence[str] | None = None,
    filter: Expr | None = None,
    override_num_blocks: int | None = None,
    **options: Unpack[OpenOptions],
) -> ray.data.Dataset:
    """Reads Lance files, or the `*.lance` files below folders, as one dataset.

    `columns` may be nested paths. `filter`, and later calls of `filter(expr=...)` and `select_columns`, are
    pushed down. The options are those of `libmini.open`.
    """
    source = Datasource(paths, columns=columns, **options)
    if filter is not None:
        source = source.apply_predicate(filter)
    return ray.data.read_datasource(source, override_num_blocks=override_num_blocks)


def write(
    dataset: ray.data.Dataset,
    folder: _Path,
    *,
    min_rows_per_file: int | None = None,
    **options: Unpack[WriteOptions],
) -> list[str]:
    """Adds a dataset to `folder` as Lance files, and gives their paths. The options are `libmini.write`'s."""
    sink = Datasink(folder, min_rows_per_file=min_rows_per_file, **options)
    dataset.write_datasink(sink)
    return sink.paths


def _browser(filesystem: Any) -> pyarrow.fs.FileSystem:
    """Any file system behind pyarrow's interface, for listing and for folders."""
    if filesystem is None:
        return pyarrow.fs.LocalFileSystem()
    return (
        filesystem if is_arrow(filesystem) else pyarrow.fs.PyFileSystem(pyarrow.fs.FSSpecHandler(filesystem))
    )


def _resolve(path: _Path, options: OpenOptions | WriteOptions) -> tuple[Any, str]:
    """Workers have another working directory, so a local path is made absolute."""
    filesystem, inner = locate(path, options.get("filesystem"), options.get("storage_options"))
    return filesystem, os.path.abspath(inner) if filesystem is None else inner


def _lance_files(filesystem: Any, path: str) -> list[str]:
    browser = _browser(filesystem)
    if browser.get_file_info(path).type != pyarrow.fs.FileType.Directory:
        return [path]
    entries = browser.get_file_info(pyarrow.fs.FileSelector(path, recursive=True))
    if any(entry.path.endswith(".manifest") and "/_versions/" in entry.path for entry in entries):
        raise UnsupportedError(
            f"{path!r} holds a Lance dataset; its files lie under data/, and still hold deleted rows"
        )
    return sorted(entry.path for entry in entries if entry.is_file and entry.path.endswith(".lance"))


def _predicates(expr: Expr | None) -> Iterator[Predicate]:
    """What follows from `expr` in the forms that `File.prune` takes."""
    if isinstance(expr, UnaryExpr):
        if isinstance(expr.operand, ColumnExpr) and expr.op.value in ("is_null", "is_not_null"):
            yield expr.operand.name, expr.op.value.replace("_", " ")
    elif isinstance(expr, BinaryExpr):
        op, left, right = expr.op.value, expr.left, expr.right
        if op == "and":
            yield from _predicates(left)
            yield from _predicates(right)
        elif isinstance(left, ColumnExpr) and isinstance(right, LiteralExpr) and op in _COMPARISONS:
            yield left.name, _COMPARISONS[op], right.value
        elif isinstance(left, LiteralExpr) and isinstance(right, ColumnExpr) and op in _MIRRORED:
            yield right.name, _COMPARISONS[_MIRRORED[op]], left.value


def _names_in(expr: Expr | None) -> set[str] | None:
    """The columns that `expr` reads, or None if it is of a kind that could read any."""
    if isinstance(expr, ColumnExpr):
        return {expr.name}
    if isinstance(expr, UnaryExpr):
        return _names_in(expr.operand)
    if isinstance(expr, BinaryExpr):
        left, right = _names_in(expr.left), _names_in(expr.right)
        return None if left is None or right is None else left | right
    return set() if expr is None or isinstance(expr, LiteralExpr) else None


def _prune(file: File, expr: Expr | None) -> list[Range]:
    usable = []
    for predicate in _predicates(expr):
        with suppress(InvalidArgumentError, UnsupportedError):  # then the exact filter alone decides
            file.prune([predicate])
            usable.append(predicate)
    return file.prune(usable)


class _Selection(NamedTuple):
    """What a task makes of a file's rows."""

    columns: list[str] | None  # to return, as names or nested paths
    top_names: list[str] | None  # the top-level fields of those columns
    expr: Expr | None

    def tables(self, file: File, ranges: list[Range]) -> Iterator[pa.Table]:
        if self.expr is None:
            yield from map(pa.table, file.scan(self.columns, ranges=ranges))
            return
        needed = _names_in(self.expr)
        wanted = self.columns
        if wanted is not None:
            extra = file.schema.names if needed is None else sorted(needed)
            wanted = wanted + [name for name in extra if name not in (self.top_names or ())]
        for batch in file.scan(wanted, ranges=ranges):
            table = pa.table(batch).filter(self.expr.to_pyarrow())
            yield table if self.top_names is None else table.select(self.top_names)


def _read_piece(
    selection: _Selection, path: str, options: OpenOptions, ranges: list[Range]
) -> Iterator[pa.Table]:
    with open(path, **options) as file:
        yield from selection.tables(file, ranges)


class _Input(NamedTuple):
    path: str
    options: OpenOptions
    rows: int
    bytes: int


def _look_at(filesystem: Any, path: str, options: OpenOptions) -> _Input:
    own: OpenOptions = {**options, "filesystem": filesystem, "storage_options": None}
    with open(path, **own) as file:
        return _Input(path, own, file.num_rows, file.info.bytes)


class Datasource(ray.data.Datasource):
    """The source behind `read`, for `ray.data.read_datasource`. The files must share one schema."""

    def __init__(
        self,
        paths: _Path | Sequence[_Path],
        *,
        columns: Sequence[str] | None = None,
        **options: Unpack[OpenOptions],
    ) -> None:
        super().__init__()
        self._projection_map: Mapping[str, str] | None = None  # Ray sets it, and `_predicate_expr`
        self._columns = None if columns is None else list(columns)
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        places = [_resolve(path, options) for path in given]
        found = [(filesystem, file) for filesystem, path in places for file in _lance_files(filesystem, path)]
        if not found:
            raise NotFoundError(f"there is no *.lance file in {paths!r}")
        with ThreadPoolExecutor(_CONCURRENT_OPENS) as pool:
            self._inputs = list(pool.map(lambda place: _look_at(place[0], place[1], options), found))

    def get_name(self) -> str:
        return "LanceFiles"

    def supports_projection_pushdown(self) -> bool:
        return self._columns is None  # what Ray selects from given columns, it can select itself

    def supports_predicate_pushdown(self) -> bool:
        return True

    def estimate_inmemory_data_size(self) -> int:
        return sum(source.bytes for source in self._inputs)

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: object = None
    ) -> list[ray.data.ReadTask]:
        columns = self._columns if self._projection_map is None else list(self._projection_map)
        first = self._inputs[0]
        with open(first.path, **first.options) as file:
            schema = pa.schema(file.scan(columns, stop=0))
        selection = _Selection(columns, None if columns is None else schema.names, self._predicate_expr)
        task_bytes = max(1, self.estimate_inmemory_data_size() // max(1, parallelism))

        def plan(source: _Input) -> list[ray.data.ReadTask]:
            return [
                ray.data.ReadTask(
                    partial(_read_piece, selection, source.path, source.options, ranges),
                    _metadata(source, ranges, exact=selection.expr is None),
                    schema,
                    per_task_row_limit,
                )
                for ranges in _splits(source, selection, task_bytes)
            ]

        with ThreadPoolExecutor(_CONCURRENT_OPENS) as pool:
            tasks = [task for planned in pool.map(plan, self._inputs) for task in planned]
        nothing = ray.data.ReadTask(lambda: [schema.empty_table()], _metadata(first, [], exact=True), schema)
        return tasks or [nothing]


def _splits(source: _Input, selection: _Selection, task_bytes: int) -> list[list[Range]]:
    """The row ranges of each task for one file. Parts that the filter rules out get none."""
    with open(source.path, **source.options) as file:
        kept = _prune(file, selection.expr)
        parts = file.split(max(1, round(source.bytes / task_bytes)), selection.columns or None)
    splits = [
        [(max(a, start), min(b, stop)) for a, b in kept if a < stop and b > start] for start, stop in parts
    ]
    return [ranges for ranges in splits if ranges]


def _metadata(source: _Input, ranges: list[Range], *, exact: bool) -> BlockMetadata:
    rows = sum(stop - start for start, stop in ranges)
    return BlockMetadata(
        num_rows=rows if exact else None,
        size_bytes=source.bytes * rows // max(1, source.rows),
        exec_stats=None,
        input_files=(source.path,),
    )


class Datasink(ray.data.Datasink):
    """The sink behind `write`, for `Dataset.write_datasink`. Afterwards `paths` lists the files."""

    def __init__(
        self, folder: _Path, *, min_rows_per_file: int | None = None, **options: Unpack[WriteOptions]
    ) -> None:
        write_settings(options)  # so that a wrong option fails here, and not in every task
        filesystem, self._folder = _resolve(folder, options)
        self._options: WriteOptions = {**options, "filesystem": filesystem, "storage_options": None}
        self._min_rows = min_rows_per_file
        self._prefix = f"{self._folder.rstrip('/')}/{uuid.uuid4().hex}"
        self.paths: list[str] = []

    def get_name(self) -> str:
        return "LanceFiles"

    @property
    def min_rows_per_write(self) -> int | None:
        return self._min_rows

    def on_write_start(self, schema: pa.Schema | None = None) -> None:
        _browser(self._options["filesystem"]).create_dir(self._folder)

    def write(self, blocks: Iterable[Any], ctx: Any) -> list[str]:
        """A file for the task, or several if its blocks differ in schema. A retry replaces them."""
        tables = filter(len, (BlockAccessor.for_block(block).to_arrow() for block in blocks))
        paths: list[str] = []
        for _, alike in groupby(tables, lambda table: table.schema):
            paths.append(f"{self._prefix}-{ctx.task_idx:06}-{len(paths):03}.lance")
            _writer.write(paths[-1], alike, **self._options)
        return paths

    def on_write_complete(self, write_result: Any) -> None:
        self.paths = sorted(path for paths in write_result.write_returns for path in paths)
