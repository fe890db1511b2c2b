"""Records that describe files, writers and memory."""

from decimal import Decimal
from typing import NamedTuple


class FileInfo(NamedTuple):
    """A file as a whole. `fields` counts every depth; `buffers` counts the user's global buffers."""

    version: str
    rows: int
    bytes: int
    metadata_bytes: int
    fields: int
    columns: int
    buffers: int
    has_checksums: bool


class Counters(NamedTuple):
    """What has been asked of a file's source since it was opened. A round trip holds many reads."""

    round_trips: int
    reads: int
    bytes: int
    columns_parsed: int


class FieldInfo(NamedTuple):
    """A field at any depth. `type` is as Lance spells it; `parent_id` is -1 at the top level."""

    path: str
    name: str
    type: str
    id: int
    parent_id: int
    depth: int
    nullable: bool


class ColumnInfo(NamedTuple):
    """A stored column: as a rule there is one for each leaf field."""

    field: FieldInfo
    pages: int
    bytes: int
    metadata_bytes: int
    has_statistics: bool


class PageInfo(NamedTuple):
    """A page of a column. The last four members name codecs, and are empty for parts that it lacks."""

    layout: str
    first_row: int
    rows: int
    bytes: int
    chunks: int
    dictionary_items: int
    inline_chunk_meta: bool
    values: str
    dictionary: str
    repetition: str
    definition: str


class WriterInfo(NamedTuple):
    """A writer's progress. `estimated_bytes` is the file's size if it ended now, and exact once it has."""

    rows: int
    written_bytes: int
    buffered_bytes: int
    estimated_bytes: int
    columns: int


Bound = bool | int | float | Decimal | str | bytes | None


class ColumnStatistics(NamedTuple):
    """What a writer saw of a column.

    `min` and `max` bound the values that are neither null nor NaN; times are integers in the column's
    unit. Unless `exact`, they are bounds but not values, as long strings are cut short.
    """

    path: str
    field_id: int
    bytes: int
    values: int
    nulls: int
    nans: int
    min: Bound
    max: Bound
    exact: bool


class MemoryUsage(NamedTuple):
    """The bytes that a context holds, how many of them are only kept for reuse, and the most it has held."""

    held: int
    reusable: int
    peak: int
