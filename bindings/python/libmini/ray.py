"""Ray Data's source and sinks for Lance files and datasets. It needs `pip install 'ray[data]'`.

rows = libmini.ray.read("flights").filter(expr=col("day") >= 20).select_columns(["day", "delay"])
libmini.ray.write_dataset(rows, "late")
"""

from collections.abc import Sequence
from typing import Any, Unpack

import ray.data
from ray.data.expressions import Expr

from ._dataset import Dataset
from ._dataset_writer import Mode
from ._options import DatasetOptions, DatasetWriteOptions, WriteOptions
from ._ray_places import Path
from ._ray_sinks import DatasetSink, Datasink
from ._ray_source import Datasource

__all__ = ["DatasetSink", "Datasink", "Datasource", "read", "write", "write_dataset"]


def read(
    paths: Path | Sequence[Path] | Dataset,
    *,
    columns: Sequence[str] | None = None,
    filter: Expr | None = None,
    override_num_blocks: int | None = None,
    **options: Unpack[DatasetOptions],
) -> ray.data.Dataset:
    """Reads one Lance dataset, or files of one schema, or the `*.lance` files below folders.

    `columns` may be nested paths. `filter`, and later calls of `filter(expr=...)` and `select_columns`, are
    pushed down. The options are those of `libmini.open` or `libmini.dataset`.
    """
    source = Datasource(paths, columns=columns, **options)
    if filter is not None:
        source = source.apply_predicate(filter)
    return ray.data.read_datasource(source, override_num_blocks=override_num_blocks)


def write(
    dataset: ray.data.Dataset,
    folder: Path,
    *,
    min_rows_per_file: int | None = None,
    **options: Unpack[WriteOptions],
) -> list[str]:
    """Adds a dataset to `folder` as Lance files, and gives their paths. The options are `libmini.write`'s."""
    sink = Datasink(folder, min_rows_per_file=min_rows_per_file, **options)
    dataset.write_datasink(sink)
    return sink.paths


def write_dataset(
    dataset: ray.data.Dataset,
    path: Path,
    mode: Mode = "create",
    *,
    schema: Any = None,
    min_rows_per_file: int | None = None,
    **options: Unpack[DatasetWriteOptions],
) -> Dataset:
    """Writes one new version of a Lance dataset, or none if a task fails, as `libmini.write_dataset` does.

    Blocks are cast to `schema`, if it is given. Otherwise they must agree in their types.
    """
    sink = DatasetSink(path, mode, schema=schema, min_rows_per_file=min_rows_per_file, **options)
    dataset.write_datasink(sink)
    assert sink.dataset is not None
    return sink.dataset
