"""A Polars I/O plugin for Lance files and datasets. It needs `pip install polars`.

late = libmini.polars.scan("flights").filter(pl.col("delay") > 120).select("origin").collect()
"""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from ._dataset import Dataset, dataset
from ._errors import InvalidArgumentError
from ._file import File, Source, open
from ._polars_filter import translate
from ._pushdown import EVERYTHING, Target, filter_of
from ._results import Batches, Scan
from ._schema import leaves, quote
from ._storage import is_obstore, kind_of, locate, unwrap

__all__ = ["scan"]

# The most batches in a frame. Handing one over takes turns on several of Polars' threads, while ours stand
# idle, and that costs about as much as decoding a batch. More would hold more memory in a streaming query.
_MOST_BATCHES = 16
_NARROW_FIELDS = 64  # with more, a batch grows past 16 MiB in proportion, so a frame takes fewer


def scan(source: Source | File | Dataset, **options: Any) -> pl.LazyFrame:
    """A lazy frame of a file or a dataset, into which Polars pushes columns, filters and limits.

    `source` is open already, or is opened now with `options`: a directory by `libmini.dataset`, and anything
    else by `libmini.open`. Every run of the frame reads that same version, even if `source` is closed.
    """
    if not isinstance(source, File | Dataset):
        source = _open(source, options)
    elif options:
        raise InvalidArgumentError(f"the source is open already, so {min(options)} cannot be given")
    schema = source.scan(stop=0).to_polars().schema
    return register_io_source(partial(_frames, source._twin(), schema), schema=schema, is_pure=True)


def _open(source: Any, options: dict[str, Any]) -> File | Dataset:
    filesystem = options.get("filesystem")
    is_dataset = isinstance(source, str | os.PathLike) and (
        is_obstore(filesystem)
        or kind_of(*unwrap(*locate(source, filesystem, options.get("storage_options")))) == "directory"
    )
    return dataset(source, **options) if is_dataset else open(source, **options)


def _frames(
    source: File | Dataset,
    schema: pl.Schema,
    columns: list[str] | None,
    predicate: pl.Expr | None,
    n_rows: int | None,
    batch_size: int | None,
) -> Iterator[pl.DataFrame]:
    """One run. `columns` include the predicate's, and `n_rows` counts the rows before it is applied.

    `batch_size` is only a hint, and the scan's own batches are bounded in bytes too.
    """
    term = EVERYTHING if predicate is None else translate(predicate, Target(source.schema), schema)
    batches = source.scan(
        None if columns is None else [quote(name) for name in columns],
        stop=None if n_rows is None else min(n_rows, source.num_rows),
        filter=filter_of(term, unordered_nan=False),
        views=True,
    )
    for frame in map(Batches.to_polars, batches._groups(_growing(_most_batches(source, batches)))):
        yield frame if term.exact or predicate is None else frame.filter(predicate)
        del frame  # or it would be held while the next is decoded


def _most_batches(source: File | Dataset, batches: Scan) -> int:
    options = source._options if isinstance(source, File) else source._place.options
    if options.get("memory_limit") or options.get("context"):  # a limit that one batch fits must do
        return 1
    fields = sum(1 for _ in leaves(batches.schema._description))
    return max(1, _MOST_BATCHES * _NARROW_FIELDS // max(fields, _NARROW_FIELDS))


def _growing(most: int) -> Iterator[int]:
    """The batches in each frame. The first frames are small, since Polars may want only a few rows."""
    count = 1
    while True:
        yield count
        count = min(count * 4, most)
