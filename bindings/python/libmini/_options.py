"""Keyword options, and their translation for the extension module."""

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
    blobs: blob columns as the schema has them, as their bytes, or as position and size.
    with_field_ids: each field carries its id as the metadata `lance:field_id`.
    """

    field_ids: Iterable[int] | None
    batch_rows: int | None
    batch_bytes: int | None
    read_ahead_bytes: int | None
    dictionaries: bool
    blobs: Literal["stored", "bytes", "descriptors"]
    with_field_ids: bool


class WriteOptions(_Resources, _Location, total=False):
    """The options of `write` and `Writer`.

    version: of the file format; "2.2" unless older readers need "2.1".
    compression: None lets the writer choose for each page; "none" forbids general compression.
    compression_level: of zstd.
    hints: `lance-encoding:` settings for every column; a field's own metadata overrides them.
    metadata: entries to add to the schema's metadata.
    checksums, statistics: False leaves them out.
    sync: makes a new file durable before returning; one that replaces another always is.
    buffer_bytes: batches are held until they pass this size, and then encoded.
    page_bytes: about the most Arrow data in a page.
    threads, memory_limit, context, filesystem, storage_options: as for `open`.
    """

    version: str
    compression: str | None
    compression_level: int | None
    hints: Mapping[str, object] | None
    metadata: Mapping[str, str] | None
    checksums: bool
    statistics: bool
    sync: bool
    buffer_bytes: int | None
    page_bytes: int | None


def check_names(options: Mapping[str, object], known: frozenset[str]) -> None:
    if not known.issuperset(options):
        unknown = min(set(options) - known)
        raise TypeError(f"unexpected option {unknown!r}; the options are {', '.join(sorted(known))}")


def choose(name: str, value: _Key, choices: Mapping[_Key, int]) -> int:
    if value not in choices:
        raise InvalidArgumentError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]


def context_of(options: _Resources) -> Context:
    return choose_context(options.get("threads"), options.get("memory_limit"), options.get("context"))


def _sizes(options: Mapping[str, Any], *names: str) -> list[int]:
    return [positive(name, options.get(name)) for name in names]


def file_limits(options: OpenOptions) -> tuple[object, ...]:
    check_names(options, OpenOptions.__optional_keys__)
    return (
        *_sizes(options, "cache_bytes", "max_metadata_bytes", "max_decoded_bytes"),
        *_sizes(options, "max_columns", "max_schema_depth", "max_message_depth"),
        int(not options.get("checksums", True)),
    )


def read_settings(options: ReadOptions) -> tuple[object, ...]:
    check_names(options, ReadOptions.__optional_keys__)
    own_context = any(options.get(name) is not None for name in _Resources.__optional_keys__)
    field_ids = options.get("field_ids")
    return (
        context_of(options)._capsule if own_context else None,
        None if field_ids is None else tuple(field_ids),
        *_sizes(options, "batch_rows", "batch_bytes", "read_ahead_bytes"),
        choose("blobs", options.get("blobs", "stored"), {"stored": 0, "bytes": 1, "descriptors": 2}),
        bool(options.get("dictionaries")) | bool(options.get("with_field_ids")) << 1,
    )


_COMPRESSIONS = {None: 0, "auto": 0, "none": 1, "lz4": 2, "zstd": 3, "fsst": 4}


def write_settings(options: WriteOptions) -> tuple[Any, ...]:
    check_names(options, WriteOptions.__optional_keys__)
    version = options.get("version", "2.2")
    if version == "2.0":
        raise UnsupportedError('version "2.0" can be read but not written; use "2.1" or "2.2"')
    hints = tuple(
        (key.removeprefix("lance-encoding:"), str(value).lower() if isinstance(value, bool) else str(value))
        for key, value in (options.get("hints") or {}).items()
    )
    return (
        context_of(options)._capsule,
        hints,
        *_sizes(options, "buffer_bytes", "page_bytes"),
        choose("version", version, {"2.1": 201, "2.2": 202}),
        choose("compression", options.get("compression"), _COMPRESSIONS),
        options.get("compression_level") or 0,
        (not options.get("checksums", True)) | (not options.get("statistics", True)) << 1,
        options.get("sync", False),
    )
