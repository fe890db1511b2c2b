"""Records that describe files, writers and memory. They are not tuples, so that they can gain members."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True, slots=True)
class FileInfo:
    """A file as a whole. `fields` counts every depth; `buffers` counts the user's global buffers."""

    version: str
    rows: int
    bytes: int
    metadata_bytes: int
    fields: int
    columns: int
    buffers: int
    has_checksums: bool


@dataclass(frozen=True, slots=True)
class Counters:
    """What has been asked of a file's source since it was opened. A round trip holds many reads."""

    round_trips: int
    reads: int
    bytes: int
    columns_parsed: int


@dataclass(frozen=True, slots=True)
class FieldInfo:
    """A field at any depth. `type` is as Lance spells it; `parent_id` is -1 at the top level."""

    path: str
    name: str
    type: str
    id: int
    parent_id: int
    depth: int
    nullable: bool


@dataclass(frozen=True, slots=True)
class ColumnInfo:
    """A stored column: as a rule there is one for each leaf field."""

    field: FieldInfo
    pages: int
    bytes: int
    metadata_bytes: int
    has_statistics: bool


@dataclass(frozen=True, slots=True)
class PageInfo:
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


@dataclass(frozen=True, slots=True)
class WriterInfo:
    """A writer's progress. `estimated_bytes` is the file's size if it ended now, and exact once it has."""

    rows: int
    written_bytes: int
    buffered_bytes: int
    estimated_bytes: int
    columns: int


Bound = bool | int | float | Decimal | str | bytes | None


@dataclass(frozen=True, slots=True)
class ColumnStatistics:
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


@dataclass(frozen=True, slots=True)
class MemoryUsage:
    """The bytes that a context holds, how many of them are only kept for reuse, and the most it has held."""

    held: int
    reusable: int
    peak: int
