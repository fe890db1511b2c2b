"""A folder of Parquet files as one table, as Spark, DuckDB and pyarrow write them."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from urllib.parse import unquote

import pyarrow as pa

from ._errors import InvalidArgumentError, UnsupportedError
from ._parquet import ParquetInput

# These formats keep replaced and deleted rows in their files, and only their logs tell which.
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def _in_natural_order(name: str) -> list[str | int]:
    """So that part-2 comes before part-10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]


def _files_below(folder: str) -> Iterator[str]:
    """Names such as _SUCCESS and .part-0.crc are no data, by a rule that all those writers follow."""
    for name in sorted(os.listdir(folder), key=_in_natural_order):
        path = os.path.join(folder, name)
        if name in _LOGS:
            raise UnsupportedError(
                f"{folder!r} is a table of {_LOGS[name]}, whose files still hold deleted rows; "
                "read it with its own library, and give that to libmini.write_dataset"
            )
        if name[0] not in "._" or "=" in name:
            yield from _files_below(path) if os.path.isdir(path) else [path]


def _partition_of(folder: str, path: str) -> dict[str, str | None]:
    """The values that folders such as year=2024 give to every row of a file."""
    pairs = (part.partition("=") for part in os.path.relpath(path, folder).split("/")[:-1])
    return {
        unquote(name): None if text == _NULL_PARTITION else unquote(text)
        for name, equals, text in pairs
        if equals
    }


class ParquetFolder:
    """The batches of every file, under one schema: all columns, or the top-level `columns` in any order."""

    def __init__(self, folder: str, columns: list[str] | None) -> None:
        self._columns = columns
        self._partitions = {path: _partition_of(folder, path) for path in _files_below(folder)}
        if not self._partitions:
            raise InvalidArgumentError(f"{folder!r} is neither a Lance dataset nor a folder of Parquet files")
        self.rows, schemas = 0, []
        for path in self._partitions:
            with ExitStack() as stack:
                file = self._open(path, stack)
                self.rows += file.rows
                schemas.append(file.schema)
        self.schema = self._with_partitions(self._unified(schemas))

    def _open(self, path: str, stack: ExitStack) -> ParquetInput:
        try:
            return ParquetInput(path, self._columns, stack)
        except pa.ArrowInvalid as error:
            raise InvalidArgumentError(f"{path!r} cannot be read as Parquet: {error}") from None

    def _unified(self, schemas: list[pa.Schema]) -> pa.Schema:
        """Types widen to hold every file's, and a column that some file lacks may be null."""
        whole = schemas[0]
        for path, schema in zip(self._partitions, schemas):
            try:
                whole = pa.unify_schemas([whole, schema], promote_options="permissive")
            except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
                raise InvalidArgumentError(f"{path!r} does not fit the files before it: {error}") from None
        everywhere = set(whole.names).intersection(*(schema.names for schema in schemas))
        fields = [field if field.name in everywhere else field.with_nullable(True) for field in whole]
        return pa.schema([field for field in fields if self._is_wanted(field.name)], whole.metadata)

    def _is_wanted(self, name: str) -> bool:
        return self._columns is None or name in self._columns

    def _with_partitions(self, schema: pa.Schema) -> pa.Schema:
        """A partition's column is of integers only if each value reads back as it was written."""
        for name in dict.fromkeys(name for partition in self._partitions.values() for name in partition):
            if name not in schema.names and self._is_wanted(name):
                texts = (partition.get(name) for partition in self._partitions.values())
                are_integers = all(text is None or _PLAIN_INTEGER.fullmatch(text) for text in texts)
                schema = schema.append(pa.field(name, pa.int64() if are_integers else pa.string()))
        return schema

    def _column(self, batch: pa.RecordBatch, field: pa.Field, path: str) -> pa.Array:
        if field.name in batch.schema.names:
            found = batch[field.name]
        else:
            text = self._partitions[path].get(field.name)
            found = pa.nulls(len(batch), field.type) if text is None else pa.repeat(text, len(batch))
        try:
            return found.cast(field.type)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InvalidArgumentError(f"{path!r}, column {field.name!r}: {error}") from None

    def batches(self) -> Iterator[pa.RecordBatch]:
        for path in self._partitions:
            with ExitStack() as stack:
                for batch in self._open(path, stack).batches():
                    columns = [self._column(batch, field, path) for field in self.schema]
                    yield pa.RecordBatch.from_arrays(columns, schema=self.schema)
