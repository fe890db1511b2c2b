"""Writes the small datasets in tests/golden/datasets, which the C tests read.

    make_golden_datasets.py libmini|lance

The folder of a published release of libmini is never written again: later releases must open it as it is.
Each line of snapshots.txt names a dataset, a branch and a version, and gives the number of rows
that Lance reads there and their digest, with blobs as bytes and with `_rowid` and `_rowaddr`.
"""

import contextlib
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import lance
import pyarrow as pa
from lance.blob import blob_array, blob_field

import libmini
from make_golden import GOLDEN, table_digest


def rows(start: int, stop: int) -> pa.Table:
    ids = range(start, stop)
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "name": pa.array([None if i % 11 == 5 else f"item {i}" for i in ids]),
            "point": pa.array([None if i % 5 == 2 else {"x": i, "y": -i} for i in ids]),
            "events": pa.array([None if i % 6 == 1 else [{"at": j} for j in range(i % 4)] for i in ids]),
            "colour": pa.array([["red", "green", "blue"][i // 7 % 3] for i in ids]).dictionary_encode(),
        }
    )


def history(path: str) -> None:
    """Deletions, columns over several files, tags and a branch."""
    dataset = lance.write_dataset(rows(0, 60), path, max_rows_per_file=20)
    dataset.tags.create("first", 1)
    dataset.delete("id % 7 = 0 OR (id >= 20 AND id < 25)")
    live = dataset.to_table()["id"].to_pylist()
    points = [None if i % 10 in (2, 3) else {"z": 3 * i} for i in live]
    dataset.add_columns(pa.table({"point": points}))
    dataset.add_columns(pa.field("unset", pa.list_(pa.float32(), 2)))
    dataset.alter_columns({"path": "name", "name": "title"})
    dataset.drop_columns(["point.y"])
    dataset.insert(rows(60, 65).select(["id"]))
    dataset.update_config({"example": "1"})
    branch = dataset.create_branch("team/idea")
    branch.delete("id = 41")
    dataset.tags.create("on-branch", ("team/idea", branch.version))


def deletions(path: str) -> None:
    """Compressed Arrow, inline and Roaring deletions, and an index."""
    flags = pa.table({"id": pa.array([i // 100 for i in range(5600)], pa.int8())})
    dataset = lance.write_dataset(flags, path, max_rows_per_file=5500, enable_v2_manifest_paths=False)
    dataset.delete("_rowaddr < 300 OR _rowaddr = 4294967301")
    dataset.update_config({"lance.deletions.inline_max_bytes": "100"})
    dataset.optimize.inline_deletions()
    dataset.delete("_rowaddr < 5500 AND _rowaddr % 50 > 0")
    dataset.create_scalar_index("id", "BITMAP", name="by_id")


def stable_ids(path: str) -> None:
    """Row ids in every kind of segment, and then in hidden columns."""
    table = pa.table({"id": pa.array(range(600), pa.int16()), "score": pa.array([0] * 600, pa.int8())})
    dataset = lance.write_dataset(table, path, max_rows_per_file=200, enable_stable_row_ids=True)
    dataset.delete("id = 3 OR (id >= 200 AND id < 400 AND id % 3 = 0) OR (id >= 400 AND id % 50 > 0)")
    dataset.optimize.compact_files(
        target_rows_per_fragment=200, materialize_deletions_threshold=0.0, num_threads=1
    )
    dataset.update({"score": "1"}, where="id % 100 = 7")
    dataset.update_config({"lance.row_lineage.spill": "true", "lance.row_lineage.inline_max_bytes": "16"})
    dataset.optimize.compact_files(num_threads=1)
    dataset.delete("id % 50 = 0")


def blobs(path: str) -> None:
    """Blobs that are inline, packed and in files of their own, and JSON."""
    values = [None if i == 3 else bytes([i]) * (0, 10, 50, 60, 300)[i % 5] for i in range(10)]
    field = blob_field("blob", inline_size_threshold=20, dedicated_size_threshold=200)
    documents = pa.array([f'{{"b": [{i}, 0.5], "a": null}}' for i in range(10)], pa.json_())
    table = pa.table({"id": range(10), "document": documents}).append_column(field, blob_array(values))
    lance.write_dataset(table, path, max_rows_per_file=5).delete("id = 6")


def formats(path: str) -> None:
    """Files of all three formats in one version."""
    for i, version in enumerate(("2.0", "2.1", "2.2")):
        table = rows(10 * i, 10 * i + 10).select(["id", "name", "events"])
        lance.write_dataset(table, path, mode="append" if i else "create", data_storage_version=version)


def our_history(path: str) -> None:
    """Every kind of commit, in format 2.1."""
    dataset = libmini.write_dataset(path, rows(0, 40), file_version="2.1", max_rows_per_file=20)
    dataset.tag("first")
    dataset = dataset.append(rows(40, 45).select(["id"])).delete("id % 7 = 0").upsert(rows(38, 48), on="id")
    documents = pa.array([f'{{"b": [{i}, 0.5], "a": null}}' for i in range(dataset.num_rows)], pa.json_())
    dataset = dataset.add_columns(pa.table({"document": documents}))
    dataset.rename_columns({"name": "title"}).drop_columns(["point.y"]).compact()
    libmini.write_dataset(path, rows(0, 5), "overwrite")
    dataset.restore()


def our_stable_ids(path: str) -> None:
    """Row ids as ranges, arrays and bitmaps, and both containers of deleted rows, in format 2.2."""
    table = pa.table({"id": pa.array(range(4500), pa.int16())})
    dataset = libmini.write_dataset(path, table, stable_row_ids=True).delete("id > 40 AND id % 20 > 0")
    dataset.upsert(pa.table({"id": [80, 3, 4600, 20]}), on="id").compact().delete("id = 9")


def snapshots(name: str) -> Iterator[str]:
    latest = lance.dataset(name)
    for branch in [None, *latest.branches.list()]:
        for entry in latest.checkout_version((branch, None)).versions():
            dataset = latest.checkout_version((branch, entry["version"]))
            table = dataset.to_table(blob_handling="all_binary", with_row_id=True, with_row_address=True)
            plain = [c.cast(pa.string()) if isinstance(c.type, pa.JsonType) else c for c in table.columns]
            digest = table_digest(pa.table(plain, names=table.column_names))
            yield f"{name} {branch or 'main'} {entry['version']} {len(table)} {digest:016x}\n"


def write_folder(folder: Path, builders: dict[str, Callable[[str], None]]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    lines = []
    with contextlib.chdir(folder):  # a branch records its dataset's path, which must suit any checkout
        for name, build in builders.items():
            build(name)
            lines += snapshots(name)
    for unread in [*folder.rglob("_transactions"), *folder.rglob("_indices")]:
        shutil.rmtree(unread)
    Path(folder, "snapshots.txt").write_text("".join(lines))


def main() -> None:
    if sys.argv[1:] == ["libmini"]:
        builders = {"history": our_history, "stable_ids": our_stable_ids}
        write_folder(GOLDEN / "datasets" / f"libmini-{libmini.__version__}", builders)
    elif sys.argv[1:] == ["lance"]:
        builders = {build.__name__: build for build in (history, deletions, stable_ids, blobs, formats)}
        write_folder(GOLDEN / "datasets" / f"lance-{lance.__version__}", builders)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
