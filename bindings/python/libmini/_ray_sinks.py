"""The Ray Data sinks: for a folder of files, and for a dataset."""

import uuid
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple, Unpack

import pyarrow as pa
import ray.data
from ray.data.block import BlockAccessor

from . import _writer
from ._dataset import Dataset
from ._dataset_writer import Mode, check_job, commit_receipts, write_dataset, write_fragments
from ._errors import InvalidArgumentError
from ._options import DatasetWriteOptions, WriteOptions, write_settings
from ._ray_places import Path, browser, is_on_this_node, resolve, schema_difference, task_resources


def _tables(blocks: Iterable[Any]) -> Iterable[pa.Table]:
    return (BlockAccessor.for_block(block).to_arrow() for block in blocks)


class _Sink(ray.data.Datasink):
    def __init__(self, path: Path, min_rows_per_file: int | None) -> None:
        self._is_local, self._min_rows = is_on_this_node(path), min_rows_per_file

    def get_name(self) -> str:
        return "Lance"

    @property
    def supports_distributed_writes(self) -> bool:
        return not self._is_local

    @property
    def min_rows_per_write(self) -> int | None:
        return self._min_rows


class Datasink(_Sink):
    """The sink behind `write`, for `Dataset.write_datasink`. Afterwards `paths` lists the files."""

    def __init__(
        self, folder: Path, *, min_rows_per_file: int | None = None, **options: Unpack[WriteOptions]
    ) -> None:
        super().__init__(folder, min_rows_per_file)
        write_settings(options)  # so that a wrong option fails here, and not in every task
        filesystem, self._folder = resolve(folder, options)
        self._options: WriteOptions = {**options, "filesystem": filesystem, "storage_options": None}
        self._prefix = f"{self._folder.rstrip('/')}/{uuid.uuid4().hex}"
        self.paths: list[str] = []

    def on_write_start(self, schema: pa.Schema | None = None) -> None:
        browser(self._options["filesystem"]).create_dir(self._folder)

    def write(self, blocks: Iterable[Any], ctx: Any) -> list[str]:
        """A file for the task, or several if its blocks differ in schema. A retry replaces them."""
        options: Any = {**self._options, **task_resources(self._options)}
        paths: list[str] = []
        for _, alike in groupby(filter(len, _tables(blocks)), lambda table: table.schema):
            paths.append(f"{self._prefix}-{ctx.task_idx:06}-{len(paths):03}.lance")
            _writer.write(paths[-1], alike, **options)
        return paths

    def on_write_complete(self, write_result: Any) -> None:
        self.paths = sorted(path for paths in write_result.write_returns for path in paths)


class _Outcome(NamedTuple):
    """Of one task. Without rows its receipt is empty, and without columns its schema is None."""

    receipt: bytes
    schema: Any


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if sorted(table.column_names) != sorted(schema.names):
        raise InvalidArgumentError(
            f"a block has the columns {table.column_names}, but the schema {schema.names}"
        )
    return table.select(schema.names).cast(schema)


class DatasetSink(_Sink):
    """The sink behind `write_dataset`, for `Dataset.write_datasink`. Afterwards `dataset` is the result.

    Tasks write fragments that no version names. The driver commits those of the attempts that Ray reports,
    one for each task, and only once all have succeeded.
    """

    def __init__(
        self,
        path: Path,
        mode: Mode = "create",
        *,
        schema: Any = None,
        min_rows_per_file: int | None = None,
        **options: Unpack[DatasetWriteOptions],
    ) -> None:
        super().__init__(path, min_rows_per_file)
        place, existing = check_job(path, mode, options)
        self._path, self._mode, self._extends = place.path, mode, mode == "append" and existing is not None
        # The place's path and options hold in any working directory.
        self._options: Any = {**options, "filesystem": None, "storage_options": None, **place.options}
        self._schema = None if schema is None else pa.schema(schema)
        self.dataset: Dataset | None = None

    def write(self, blocks: Iterable[Any], ctx: Any) -> _Outcome:
        tables = [table for table in _tables(blocks) if table.num_columns]  # Ray keeps them all anyway
        filled = [table for table in tables if len(table)]
        if not filled:
            return _Outcome(b"", tables[0].schema if tables else None)
        schema = self._schema
        if schema is None:  # Ray infers types block by block, so a column of only nulls has none
            schema = pa.unify_schemas([table.schema for table in filled])
        rows = (_conformed(table, schema) for table in filled)
        options = {**self._options, **task_resources(self._options)}
        receipt = write_fragments(self._path, rows, self._mode, task=ctx.task_idx, schema=schema, **options)
        return _Outcome(receipt, schema)

    def on_write_complete(self, write_result: Any) -> None:
        outcomes: list[_Outcome] = [outcome for outcome in write_result.write_returns if outcome]
        written = [outcome for outcome in outcomes if outcome.receipt]
        if not written:
            self.dataset = write_dataset(self._path, self._no_rows(outcomes), self._mode, **self._options)
            return
        for outcome in () if self._extends else written:  # appended rows have taken the dataset's types
            if cause := schema_difference(outcome.schema, written[0].schema):
                raise InvalidArgumentError(f"the blocks differ in schema: {cause}; give schema= to cast them")
        self.dataset = commit_receipts(self._path, [outcome.receipt for outcome in written], **self._options)

    def _no_rows(self, outcomes: list[_Outcome]) -> pa.Table:
        if self._extends:
            return pa.table({})
        for schema in (self._schema, *(outcome.schema for outcome in outcomes)):
            if schema is not None:
                return schema.empty_table()
        raise InvalidArgumentError("there are no rows to take a schema from; give schema=")
