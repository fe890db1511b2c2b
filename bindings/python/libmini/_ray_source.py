"""The Ray Data source.

Its inputs are files, or one dataset. The driver cuts each into shares, which are row ranges of a file or
splits of the dataset, after the statistics have ruled out what they can. A task gets its input as a pickle,
so that it reads the version that was planned for, or fails.
"""

import os
import pickle
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Unpack

import pyarrow as pa
import ray.cloudpickle
import ray.data
from ray.data.block import BlockAccessor, BlockMetadata
from ray.data.expressions import BinaryExpr, Expr

from ._arrow_filter import names_in, parse, translate
from ._dataset import Dataset, dataset
from ._errors import CorruptError, InvalidArgumentError, NotFoundError
from ._file import File, open
from ._filters import Filter
from ._options import DatasetOptions
from ._pushdown import EVERYTHING, Target, all_of, filter_of
from ._ray_places import Path, is_dataset, is_on_this_node, lance_files, schema_difference, task_resources
from ._schema import quote

_CONCURRENT_OPENS = 16
# The size in memory is estimated from a few runs of rows, in a few inputs. Large rows make a run shorter.
_SAMPLED_INPUTS, _SAMPLED_RUNS, _RUN_ROWS, _RUN_STORED_BYTES = 4, 4, 64, 1 << 20
# A range that `split` gives may span rows that are ruled out. With more ranges, fewer such rows are counted.
_RANGES_TO_COUNT = 16


class _Input(NamedTuple):
    path: str
    pickled: bytes
    rows: int
    stored_bytes: int

    def open(self) -> File | Dataset:
        source: File | Dataset = pickle.loads(self.pickled)
        return source


class _Share(NamedTuple):
    """What one task reads. `where` are arguments for `scan`."""

    where: dict[str, Any]
    rows: int
    is_counted: bool  # and not estimated


class _Selection(NamedTuple):
    """What a task makes of its rows."""

    columns: list[str] | None  # to read, as names or nested paths
    pushed: Filter | None
    left: Expr | None  # for Ray to test
    schema: pa.Schema  # of the result

    def finish(self, table: pa.Table) -> pa.Table:
        if self.left is not None:
            table = BlockAccessor.for_block(table).filter(self.left)
        if table.column_names != self.schema.names:
            table = table.select(self.schema.names)
        # A struct that the filter needs has been read whole.
        return table if table.schema.types == self.schema.types else table.cast(self.schema)


def _conjuncts(expr: Expr) -> Iterator[Expr]:
    if isinstance(expr, BinaryExpr) and expr.op.value == "and":
        yield from _conjuncts(expr.left)
        yield from _conjuncts(expr.right)
    else:
        yield expr


def _in_pyarrow(expr: Expr) -> Any:
    """Ray evaluates an expression by pyarrow's functions, so it means what its translation does."""
    try:
        return parse(expr.to_pyarrow())
    except (TypeError, ValueError, OverflowError, pa.ArrowException):  # as for a Python function
        return None


def _select(source: File | Dataset, columns: list[str] | None, expr: Expr | None) -> _Selection:
    schema = pa.schema(source.scan(columns, stop=0))
    nodes = [] if expr is None else [_in_pyarrow(part) for part in _conjuncts(expr)]
    target = Target(source.schema)
    term = target.checked(all_of(*(translate(node, target) for node in nodes))) if nodes else EVERYTHING
    if not term.exact and columns is not None:
        tested = [names_in(node) for node in nodes]
        extra = [name for name in source.schema.names if any(used is None or name in used for used in tested)]
        columns = [*columns, *map(quote, extra)]
    return _Selection(columns, filter_of(term, unordered_nan=True), None if term.exact else expr, schema)


def _read_share(
    source: _Input, share: _Share, selection: _Selection, resources: Mapping[str, Any]
) -> Iterator[pa.Table]:
    with source.open() as opened:
        options = {**share.where, **task_resources(resources)}
        for batch in opened.scan(selection.columns, filter=selection.pushed, **options):
            yield selection.finish(pa.table(batch))


def _shares(source: _Input, selection: _Selection, parts: int) -> list[_Share]:
    """At most `parts` of them. Rows that the statistics rule out are in none."""
    is_whole = selection.pushed is None and selection.left is None
    with source.open() as opened:
        if isinstance(opened, File):
            ranges = opened.split(parts, selection.columns or None, filter=selection.pushed)
            return [_Share({"start": start, "stop": stop}, stop - start, is_whole) for start, stop in ranges]
        splits = opened.split(parts, selection.columns or None, filter=selection.pushed)
    if is_whole and len(splits) == 1:  # as Ray asks for, when it only wants to count
        return [_Share({"split": splits[0]}, source.rows, True)]
    return [_Share({"split": split}, split.estimated_rows, False) for split in splits]


def _rows_to_read(source: _Input, selection: _Selection) -> int:
    if selection.pushed is None:
        return source.rows
    # An estimate of no rows must not pass for an input that is ruled out.
    return sum(max(1, share.rows) for share in _shares(source, selection, _RANGES_TO_COUNT))


def _bytes_for_each_row(source: _Input, columns: list[str] | None) -> float:
    """In memory. Stored bytes say little about it, since they may be hundreds of times fewer."""
    run = min(_RUN_ROWS, max(1, _RUN_STORED_BYTES * source.rows // max(1, source.stored_bytes)))
    starts = [source.rows * number // _SAMPLED_RUNS for number in range(_SAMPLED_RUNS)]
    rows = sorted({row for start in starts for row in range(start, min(start + run, source.rows))})
    with source.open() as opened, suppress(CorruptError):  # for a task to report, if it needs the rows
        sample = opened.take(rows, columns).to_arrow()
        # All the rows of a block share one dictionary.
        arrays = [getattr(chunk, "indices", chunk) for column in sample.columns for chunk in column.chunks]
        return float(sum(array.nbytes for array in arrays) / len(rows))
    return source.stored_bytes / source.rows


def _as_input(source: File | Dataset, path: str) -> _Input:
    return _Input(path, ray.cloudpickle.dumps(source), source.num_rows, source.info.bytes)


def _file_inputs(paths: list[Path], options: Any) -> list[_Input]:
    def look_at(place: tuple[Any, str]) -> tuple[_Input, pa.Schema]:
        with open(place[1], **{**options, "filesystem": place[0], "storage_options": None}) as file:
            return _as_input(file, place[1]), pa.schema(file.schema)

    with ThreadPoolExecutor(_CONCURRENT_OPENS) as pool:
        found = list(pool.map(look_at, lance_files(paths, options)))
    if not found:
        raise NotFoundError(
            f"there is no *.lance file in {', '.join(repr(os.fspath(path)) for path in paths)}"
        )
    first, wanted = found[0]
    for source, schema in found:
        if cause := schema_difference(wanted, schema):
            raise InvalidArgumentError(f"{first.path!r} and {source.path!r} differ in schema: {cause}")
    return [source for source, _ in found]


class Datasource(ray.data.Datasource):
    """The source behind `read`, for `ray.data.read_datasource`."""

    def __init__(
        self,
        paths: Path | Sequence[Path] | Dataset,
        *,
        columns: Sequence[str] | None = None,
        **options: Unpack[DatasetOptions],
    ) -> None:
        super().__init__()
        self._projection_map: Mapping[str, str] | None = None  # Ray sets it, and `_predicate_expr`
        self._columns = None if columns is None else list(columns)
        self._row_bytes: dict[tuple[str, ...] | None, float] = {}  # by columns, and shared with Ray's copies
        if isinstance(paths, Dataset):
            if options:
                raise InvalidArgumentError(f"the dataset is open already, so {min(options)} cannot be given")
            self._is_local, self._options = False, paths._place.options
            self._inputs = [_as_input(paths, paths._place.path)]
            return
        given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        self._is_local, self._options = any(map(is_on_this_node, given)), options
        if len(given) == 1 and is_dataset(given[0], options):
            with dataset(given[0], **options) as opened:
                self._inputs = [_as_input(opened, opened._place.path)]
        else:
            self._inputs = _file_inputs(given, options)

    def get_name(self) -> str:
        return "Lance"

    @property
    def supports_distributed_reads(self) -> bool:
        return not self._is_local

    def supports_projection_pushdown(self) -> bool:
        return self._columns is None  # what Ray selects from given columns, it can select itself

    def supports_predicate_pushdown(self) -> bool:
        return True

    def _projection(self) -> list[str] | None:
        return self._columns if self._projection_map is None else list(map(quote, self._projection_map))

    def _bytes_for_each_row(self) -> float:
        columns = self._projection()
        key = None if columns is None else tuple(columns)
        if key not in self._row_bytes:
            filled = [source for source in self._inputs if source.rows]
            sampled = filled[:: max(1, -(-len(filled) // _SAMPLED_INPUTS))]
            total = sum(_bytes_for_each_row(source, columns) * source.rows for source in sampled)
            self._row_bytes[key] = total / max(1, sum(source.rows for source in sampled))
        return self._row_bytes[key]

    def estimate_inmemory_data_size(self) -> int:
        return round(self._bytes_for_each_row() * sum(source.rows for source in self._inputs))

    def _plan(self, selection: _Selection, parallelism: int) -> list[tuple[_Input, _Share]]:
        """Each input gets tasks in proportion to the rows that the filter leaves in it."""
        with ThreadPoolExecutor(_CONCURRENT_OPENS) as pool:
            counts = list(pool.map(partial(_rows_to_read, selection=selection), self._inputs))
            task_rows = max(1, sum(counts) / max(1, parallelism))
            needed = [
                (source, max(1, round(rows / task_rows)))
                for source, rows in zip(self._inputs, counts)
                if rows
            ]
            shares = pool.map(lambda each: _shares(each[0], selection, each[1]), needed)
            return [(source, share) for (source, _), its_own in zip(needed, shares) for share in its_own]

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: object = None
    ) -> list[ray.data.ReadTask]:
        with self._inputs[0].open() as first:
            selection = _select(first, self._projection(), self._predicate_expr)
        schema, row_bytes = selection.schema, self._bytes_for_each_row()
        resources = {name: self._options.get(name) for name in ("threads", "memory_limit", "context")}
        tasks = [
            ray.data.ReadTask(
                partial(_read_share, source, share, selection, resources),
                BlockMetadata(
                    num_rows=share.rows if share.is_counted else None,
                    size_bytes=round(share.rows * row_bytes),
                    exec_stats=None,
                    input_files=(source.path,),
                ),
                schema,
                per_task_row_limit,
            )
            for source, share in self._plan(selection, parallelism)
        ]
        nothing = BlockMetadata(num_rows=0, size_bytes=0, exec_stats=None, input_files=None)
        return tasks or [ray.data.ReadTask(lambda: [schema.empty_table()], nothing, schema)]
