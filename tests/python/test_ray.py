"""The Ray Data source and sink, on a local cluster."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs
import pytest
import ray
from ray.data.expressions import col, lit

import libmini
import libmini.ray

pytestmark = pytest.mark.usefixtures("ray_cluster")


@pytest.fixture(scope="module")
def folder(sample, tmp_path_factory):
    """The sample in four files, and beside them an empty one and a stranger."""
    path = tmp_path_factory.mktemp("many")
    for number in range(5):
        libmini.write(path / f"{number}.lance", sample.slice(number * 50_000, 50_000))
    (path / "notes.txt").write_text("not a Lance file")
    return path


def collected(dataset):
    return pa.concat_tables(filter(len, ray.get(dataset.to_arrow_refs())))


def test_many_files_are_read_in_splits(sample, folder):
    assert len(libmini.ray.Datasource(folder).get_read_tasks(12)) == 12
    dataset = libmini.ray.read(folder, override_num_blocks=8)
    assert dataset.count() == len(sample)
    assert collected(dataset).sort_by("id").equals(sample)


def test_projection_and_filter_are_pushed_down(sample, damaged_bytes, tmp_path):
    """Reading the damaged rows of `score` would fail."""
    (tmp_path / "f.lance").write_bytes(damaged_bytes)
    dataset = libmini.ray.read(tmp_path)
    assert (
        collected(dataset.select_columns(["kind", "id"])).sort_by("id").equals(sample.select(["kind", "id"]))
    )
    filtered = dataset.filter(expr=(col("id") < 100) & (col("kind") == "bee")).select_columns(["score"])
    assert collected(filtered).equals(sample[:100].filter(pc.field("kind") == "bee").select(["score"]))


def test_pruning_leaves_files_without_a_task(folder):
    source = libmini.ray.Datasource(folder).apply_predicate((lit(60_000) < col("id")) & (col("id") <= 60_005))
    (task,) = source.get_read_tasks(4)
    assert task.metadata.input_files == (str(folder / "1.lance"),)
    assert pa.concat_tables(task())["id"].to_pylist() == list(range(60_001, 60_006))
    assert libmini.ray.read(folder, filter=col("id") < 0).count() == 0


def test_nested_columns_and_a_filter_that_cannot_prune(sample, folder):
    dataset = libmini.ray.read(folder, columns=["point.x"], filter=(col("id") == 3) | (col("id") * 2 == 8))
    assert dataset.take_all() == [{"point": {"x": point["x"]}} for point in sample["point"][3:5].to_pylist()]


def test_a_dataset_is_written_as_many_files(sample, folder, tmp_path):
    paths = libmini.ray.write(
        libmini.ray.read(folder, override_num_blocks=4), tmp_path / "out", version="2.1"
    )
    assert paths == sorted(map(str, (tmp_path / "out").iterdir())) and len(paths) > 1
    assert {libmini.open(path).info.version for path in paths} == {"2.1"}
    assert (
        pa.concat_tables(pa.table(libmini.open(path).scan()) for path in paths).sort_by("id").equals(sample)
    )


def test_through_a_file_system(tmp_path):
    filesystem = pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem())
    libmini.ray.write(ray.data.range(100, override_num_blocks=2), "numbers", filesystem=filesystem)
    assert sorted(collected(libmini.ray.read("numbers", filesystem=filesystem))["id"].to_pylist()) == [
        *range(100)
    ]


def test_wrong_places_and_columns(folder, tmp_path):
    with pytest.raises(libmini.NotFoundError):
        libmini.ray.read(tmp_path)
    with pytest.raises(libmini.ColumnNotFoundError):
        libmini.ray.read(folder, columns=["nope"])
    (tmp_path / "_versions").mkdir()
    (tmp_path / "_versions" / "1.manifest").touch()
    with pytest.raises(libmini.UnsupportedError, match="deleted rows"):
        libmini.ray.read(tmp_path)
