"""Keyword options, and their translation for the extension module."""

import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict, TypeVar

from ._context import Context, choose_context, positive
from ._errors import InvalidArgumentError, UnsupportedError

_Key = TypeVar("_Key")


class _Resources(TypedDict, total=False):
    threads: int | None
    memory_limit: int | None
    context: Context | None


class _Location(TypedDict, total=False):
    filesystem: Any
    storage_options: Mapping[str, Any] | None


class OpenOptions(_Resources, _Location, total=False):
    """The options of `open`.

    threads, memory_limit, context: see `Context`.
    filesystem: an fsspec or pyarrow.fs file system that holds the path.
    storage_options: for the fsspec file system of a URL.
    checksums: False skips them, except in `verify`.
    cache_bytes: chunk tables and dictionaries kept between takes.
    coalesce_gap, max_read_bytes: for file objects and remote files, reads this close become one, and longer
        ones are cut.
    max_metadata_bytes, max_decoded_bytes, max_columns, max_schema_depth, max_message_depth: past these a
        file gives LimitError.
    """

    checksums: bool
    cache_bytes: int | None
    coalesce_gap: int | None
    max_read_bytes: int | None
    max_metadata_bytes: int | None
    max_decoded_bytes: int | None
    max_columns: int | None
    max_schema_depth: int | None
    max_message_depth: int | None


class ReadOptions(_Resources, total=False):
    """The options of `File.scan` and `File.take`.

    threads, memory_limit, context: for this read alone, in place of the file's.
    field_ids: the columns to read, in place of their names.
    batch_rows, batch_bytes: the most in one batch.
    read_ahead_bytes: about the most to fetch at once from a file object or a remote file.
    dictionaries: strings and binary that are stored as dictionaries come back as such.
    views: strings and binary come back as Arrow views, which Polars and DuckDB take with no copy.
    blobs: blob columns as the schema has them, as their bytes, or as position and size.
    with_field_ids: each field carries its id as the metadata `lance:field_id`.
    stored_types: a type that Lance lacks comes back as the type that it is stored as, and JSON as JSONB.
    json_text: a file's JSONB comes back as `arrow.json` text, as a dataset's always does.
    """

    field_ids: Iterable[int] | None
    batch_rows: int | None
    batch_bytes: int | None
    read_ahead_bytes: int | None
    dictionaries: bool
    blobs: Literal["stored", "bytes", "descriptors"]
    with_field_ids: bool
    views: bool
    stored_types: bool
    json_text: bool


class DatasetOptions(OpenOptions, total=False):
    """The options of `dataset`: those of `open`, for all its files together, and these.

    filesystem: may also be a store of obstore.
    allow_paths: directories, files or URLs outside the dataset that it may lead to.
    moved_paths: where files now lie that the dataset names by another path; they too must be allowed.
    max_open_files: kept open between reads.
    """

    allow_paths: Iterable[str | os.PathLike[str]] | None
    moved_paths: Mapping[str, str | os.PathLike[str]] | None
    max_open_files: int | None


class DatasetReadOptions(ReadOptions, total=False):
    """The options of a dataset's scans and takes: those of a file's, and two that add a column.

    with_row_id: `_rowid`, the row's stable id if the dataset has those, else its address.
    with_row_address: `_rowaddr`, its fragment's id times 2**32, plus its place in that fragment.
    """

    with_row_id: bool
    with_row_address: bool


class _Encoding(TypedDict, total=False):
    compression: str | None
    compression_level: int | None
    hints: Mapping[str, object] | None
    statistics: bool
    buffer_bytes: int | None
    immutable_batches: bool
    page_bytes: int | None


class _Change(_Encoding, total=False):
    file_version: str | None
    max_rows_per_file: int | None
    message: str | None
    max_attempts: int | None
    mixed_formats: bool


class ChangeOptions(_Resources, _Change, total=False):
    """The options of every change to a dataset.

    file_version: of new files; by default the dataset's, or "2.2" for a new one.
    max_rows_per_file: in a new fragment.
    message: kept with the commit, for `history()` to give.
    max_attempts: at a commit, while other writers come first.
    mixed_formats: lets new files have another version than the dataset's, which Lance reads from release 12.
    threads, memory_limit, context: for this change alone, in place of the dataset's.
    The rest are as in `WriteOptions`.
    """

    checksums: bool


class DatasetWriteOptions(DatasetOptions, _Change, total=False):
    """The options of `write_dataset`: those of `dataset` and of a change, and these.

    stable_row_ids: a new dataset gives each row an id that outlasts upserts and compaction.
    branch: to write to, in place of the main one.
    """

    stable_row_ids: bool
    branch: str | None


class WriteOptions(_Resources, _Location, _Encoding, total=False):
    """The options of `write` and `Writer`.

    version: of the file format; "2.2" unless older readers need "2.1".
    compression: None lets the writer choose for each page; "none" forbids general compression.
    compression_level: of zstd.
    hints: `lance-encoding:` settings for every column; a field's own metadata overrides them.
    metadata: entries to add to the schema's metadata.
    checksums, statistics: False leaves them out.
    sync: makes a new file durable before returning; one that replaces another always is.
    buffer_bytes: rows are buffered until they pass this size, and then encoded.
    immutable_batches: True promises that no batch's memory changes later, which saves a copy.
    page_bytes: about the most Arrow data in a page.
    threads, memory_limit, context, filesystem, storage_options: as for `open`.
    """

    version: str
    metadata: Mapping[str, str] | None
    checksums: bool
    sync: bool


def check_names(options: Mapping[str, object], known: frozenset[str]) -> None:
    if not known.issuperset(options):
        unknown = min(set(options) - known)
        raise TypeError(f"unexpected option {unknown!r}; the options are {', '.join(sorted(known))}")


def choose(name: str, value: _Key, choices: Mapping[_Key, int]) -> int:
    if value not in choices:
        raise InvalidArgumentError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]


def non_negative(name: str, value: int) -> int:
    """A count as mini.h takes it. No source has more rows than 64 bits can count."""
    if operator.index(value) < 0:
        raise InvalidArgumentError(f"{name} must not be negative, but is {value}")
    return min(operator.index(value), (1 << 64) - 1)


def context_of(options: _Resources) -> Context:
    return choose_context(options.get("threads"), options.get("memory_limit"), options.get("context"))


def _sizes(options: Mapping[str, Any], *names: str) -> list[int]:
    return [positive(name, options.get(name)) for name in names]


def file_limits(
    options: OpenOptions, known: frozenset[str] = OpenOptions.__optional_keys__
) -> tuple[object, ...]:
    check_names(options, known)
    return (
        *_sizes(options, "cache_bytes", "max_metadata_bytes", "max_decoded_bytes"),
        *_sizes(options, "max_columns", "max_schema_depth", "max_message_depth"),
        int(not options.get("checksums", True)),
    )


def _own_context(options: _Resources) -> object:
    """The context that `options` ask for in place of the source's, or None."""
    is_asked = any(options.get(name) is not None for name in _Resources.__optional_keys__)
    return context_of(options)._capsule if is_asked else None


_READ_FLAGS = {
    "dictionaries": 1,
    "with_field_ids": 2,
    "views": 4,
    "stored_types": 16,
    "json_text": 32,
    "with_row_id": 256,
    "with_row_address": 512,
}


def read_settings(options: ReadOptions, known: frozenset[str]) -> tuple[object, ...]:
    check_names(options, known)
    field_ids = options.get("field_ids")
    return (
        _own_context(options),
        None if field_ids is None else tuple(field_ids),
        *_sizes(options, "batch_rows", "batch_bytes", "read_ahead_bytes"),
        choose("blobs", options.get("blobs", "stored"), {"stored": 0, "bytes": 1, "descriptors": 2}),
        sum(flag for name, flag in _READ_FLAGS.items() if options.get(name)),
    )


_COMPRESSIONS = {None: 0, "auto": 0, "none": 1, "lz4": 2, "zstd": 3, "fsst": 4}


_VERSIONS: dict[str | None, int] = {"2.1": 201, "2.2": 202}


def _version(name: str, version: str | None) -> int:
    if version == "2.0":
        raise UnsupportedError(f'{name} "2.0" can be read but not written; use "2.1" or "2.2"')
    return choose(name, version, _VERSIONS)


def _encoding(options: Mapping[str, Any], version: int) -> tuple[object, ...]:
    """A mini_writer_options, but for its context."""
    hints = tuple(
        (key.removeprefix("lance-encoding:"), str(value).lower() if isinstance(value, bool) else str(value))
        for key, value in (options.get("hints") or {}).items()
    )
    return (
        hints,
        *_sizes(options, "buffer_bytes", "page_bytes"),
        version,
        choose("compression", options.get("compression"), _COMPRESSIONS),
        options.get("compression_level") or 0,
        (not options.get("checksums", True))
        | (not options.get("statistics", True)) << 1
        | bool(options.get("immutable_batches")) << 2,
    )


def write_settings(options: WriteOptions) -> tuple[object, tuple[object, ...], bool]:
    check_names(options, WriteOptions.__optional_keys__)
    encoding = _encoding(options, _version("version", options.get("version", "2.2")))
    return context_of(options)._capsule, encoding, options.get("sync", False)


def change_settings(options: ChangeOptions | DatasetWriteOptions) -> tuple[object, ...]:
    version = options.get("file_version")
    return (
        _own_context(options),
        _encoding(options, 0 if version is None else _version("file_version", version)),
        options.get("message"),
        *_sizes(options, "max_rows_per_file", "max_attempts"),
        bool(options.get("stable_row_ids")) | bool(options.get("mixed_formats")) << 1,
    )
