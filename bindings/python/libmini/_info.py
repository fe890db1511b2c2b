"""Records that describe files, datasets and memory. They are not tuples, so that they can gain members."""

from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Any


@dataclass(frozen=True, slots=True)
class FileInfo:
    """A file as a whole. `fields` counts every depth; `buffers` counts the user's global buffers.

    `fingerprint` is a hash of the metadata. With `checks_content`, the checksums tie all data to that.
    """

    version: str
    rows: int
    bytes: int
    metadata_bytes: int
    fields: int
    columns: int
    buffers: int
    has_checksums: bool
    fingerprint: int = 0
    checks_content: bool = False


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
    """What is known of a column's values.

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


def _typed(bound: Any, form: str | None) -> Bound:
    if isinstance(bound, tuple):
        return Decimal(f"{int.from_bytes(bound[0], 'little', signed=True)}E{-bound[1]}")
    if isinstance(bound, bytes) and form in ("u", "U", "vu"):
        return bound.decode(errors="surrogateescape")
    return bool(bound) if bound is not None and form == "b" else bound


def typed_statistics(members: tuple[Any, ...], formats: dict[str, str]) -> ColumnStatistics:
    """From the extension module, with bounds as Python spells a value of the column's Arrow format."""
    found = ColumnStatistics(*members)
    form = formats.get(found.path)
    return replace(found, min=_typed(found.min, form), max=_typed(found.max, form))


@dataclass(frozen=True, slots=True)
class MemoryUsage:
    """The bytes that a context holds, how many of them are only kept for reuse, and the most it has held."""

    held: int
    reusable: int
    peak: int


@dataclass(frozen=True, slots=True)
class DatasetInfo:
    """One version of a dataset.

    `branch` is None on the main one. `fingerprint` tells it from a dataset that is made later in its place.
    `bytes` counts the data files whose size is recorded. `metadata` is the table's, and not the schema's.
    """

    timestamp: datetime | None
    version: int
    branch: str | None
    writer: str
    fingerprint: int
    rows: int
    deleted_rows: int
    fragments: int
    data_files: int
    bytes: int
    metadata: dict[str, str]
    config: dict[str, str]
    file_version: str | None
    fields: int
    stable_row_ids: bool


@dataclass(frozen=True, slots=True)
class DataFileInfo:
    """A file of a fragment. `base` is the path or URL that it lies under, if that is not the dataset."""

    name: str
    base: str | None
    bytes: int | None
    file_version: str | None


@dataclass(frozen=True, slots=True)
class FragmentInfo:
    """A fragment. `first_row` is a position in the dataset, and `rows` leaves out the deleted ones."""

    files: tuple[DataFileInfo, ...]
    id: int
    first_row: int
    rows: int
    deleted_rows: int
    bytes: int


@dataclass(frozen=True, slots=True)
class VersionInfo:
    """An entry of a dataset's history. What its manifest does not tell is None."""

    version: int
    timestamp: datetime | None
    rows: int | None
    operation: str | None
    message: str | None


@dataclass(frozen=True, slots=True)
class Reference:
    """A version, on the main branch if `branch` is None."""

    version: int
    branch: str | None


@dataclass(frozen=True, slots=True)
class IndexInfo:
    """An index, and the version that it was made of."""

    name: str
    version: int


@dataclass(frozen=True, slots=True)
class Split:
    """A share of a dataset's scan. Its `token` is all that another process needs, with the path."""

    token: bytes
    estimated_rows: int
    estimated_bytes: int

    def __bytes__(self) -> bytes:
        return self.token


@dataclass(frozen=True, slots=True)
class ChangeReport:
    """What a change did. `version` is 0 if there was nothing to commit."""

    version: int
    rows_added: int
    rows_updated: int
    rows_deleted: int
    fragments_added: int
    fragments_removed: int


@dataclass(frozen=True, slots=True)
class CleanupReport:
    """What a cleanup removed, or in a dry run would remove. `paths` are relative to the dataset."""

    versions_kept: int
    versions_removed: int
    files_removed: int
    bytes_removed: int
    paths: list[str]
