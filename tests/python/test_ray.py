"""The Ray Data source and sinks, on a local cluster."""

import os
import random

import lance
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs
import pytest
import ray
from ray.data.block import BlockAccessor
from ray.data.datatype import DataType
from ray.data.expressions import col, lit, udf

import libmini
import libmini.ray
from libmini._ray_places import task_resources
from pushdown_support import COMPARISONS, MEMBER, awkward_sources, random_condition, random_operand

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("ray_cluster")]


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


def run_here(tasks, column):
    return [item for task in tasks for table in task() for item in table[column].to_pylist()]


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
    tasks = source.get_read_tasks(4)
    assert [task.metadata.input_files for task in tasks] == [(str(folder / "1.lance"),)] * 4
    assert run_here(tasks, "id") == list(range(60_001, 60_006))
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


def test_the_files_of_a_dataset_are_refused(tmp_path):
    libmini.write_dataset(tmp_path / "d", pa.table({"n": [1, 2]})).delete("n = 1")
    (file,) = (tmp_path / "d/data").iterdir()
    (tmp_path / "link.lance").symlink_to(file)
    for paths in (tmp_path, tmp_path / "d/data", file, [file], tmp_path / "link.lance", [tmp_path / "d"] * 2):
        with pytest.raises(libmini.UnsupportedError, match="deleted rows"):
            libmini.ray.Datasource(paths)


def test_files_must_share_a_schema(tmp_path):
    libmini.write(tmp_path / "0.lance", pa.table({"a": [1], "b": ["x"]}))
    libmini.write(tmp_path / "1.lance", pa.table({"b": ["y"], "a": [2]}))
    tasks = libmini.ray.Datasource(tmp_path).get_read_tasks(2)
    assert [table.column_names for task in tasks for table in task()] == [["a", "b"]] * 2
    for other, cause in [
        ({"a": [1.5], "b": ["z"]}, "'a' is int64 in one and double"),
        ({"a": [3]}, "column 'b'"),
    ]:
        libmini.write(tmp_path / "2.lance", pa.table(other))
        with pytest.raises(libmini.InvalidArgumentError, match=f"2.lance' differ in schema: .*{cause}"):
            libmini.ray.Datasource(tmp_path)


def test_a_file_that_is_replaced_after_planning_is_an_error(tmp_path):
    libmini.write(tmp_path / "f.lance", pa.table({"n": [1]}))
    tasks = libmini.ray.Datasource(tmp_path).get_read_tasks(1)
    libmini.write(tmp_path / "f.lance", pa.table({"n": [2, 3]}))
    with pytest.raises(libmini.InputOutputError, match="changed"):
        run_here(tasks, "n")


def test_sizes_are_those_in_memory(tmp_path):
    table = pa.table({"text": ["x" * 200] * 100_000, "n": range(100_000)})
    libmini.write(tmp_path / "f.lance", table)
    libmini.write_dataset(tmp_path / "d", table)
    for path in (tmp_path / "f.lance", tmp_path / "d"):
        source = libmini.ray.Datasource(path)
        assert source.estimate_inmemory_data_size() == pytest.approx(table.nbytes, rel=0.05)
        tasks = source.apply_projection({"n": "n"}).get_read_tasks(3)
        assert sum(task.metadata.size_bytes for task in tasks) == pytest.approx(800_000, rel=0.05)


def test_local_paths_stay_on_this_node(folder, tmp_path):
    assert libmini.ray.Datasource(folder).supports_distributed_reads
    assert not libmini.ray.Datasource(f"local://{folder}").supports_distributed_reads
    for sink in (libmini.ray.Datasink, libmini.ray.DatasetSink):
        assert sink(tmp_path).supports_distributed_writes
        assert not sink(f"local://{tmp_path}").supports_distributed_writes


def test_a_task_has_a_thread_for_each_of_its_cpus():
    ask = ray.remote(task_resources)
    assert ray.get(ask.options(num_cpus=1).remote({}))["threads"] == 1
    assert ray.get(ask.options(num_cpus=2).remote({}))["threads"] == 2
    assert ray.get(ask.options(num_cpus=1).remote({"threads": 3}))["threads"] == 3


def random_leaf(rng):
    name, draw = random_operand(rng)
    column = col(name[0]).struct.field(name[1]) if name == MEMBER else col(name)
    compare = rng.choice(COMPARISONS)
    listed = [draw(), *[None] * rng.randrange(2)]
    return rng.choice(
        [*[compare(column, draw())] * 4, column.is_in(listed), column.not_in(listed), column.is_null()]
    )


def test_random_filters_give_rays_own_answer(tmp_path):
    compared = 0
    for kind, opened in awkward_sources(tmp_path).items():
        source = libmini.ray.Datasource(
            opened if kind == "dataset" else tmp_path / "awkward.lance", columns=["id"]
        )
        rows = BlockAccessor.for_block(opened.scan().to_arrow())
        for seed in range(100):
            condition = random_condition(random.Random(f"{kind}{seed}"), random_leaf)
            try:
                expected = rows.filter(condition)["id"].to_pylist()
            except (pa.ArrowException, TypeError, OverflowError):
                continue
            assert run_here(source.apply_predicate(condition).get_read_tasks(2), "id") == expected, condition
            compared += 1
    assert compared > 100


def test_a_filter_by_a_function_of_a_struct_that_is_read_in_part(sample, folder):
    @udf(return_dtype=DataType.bool())
    def is_high(points):
        return pc.greater(pc.struct_field(points, "y"), 50)

    source = libmini.ray.Datasource(folder, columns=["point.x"])
    tasks = source.apply_predicate((col("id") < 20) & is_high(col("point"))).get_read_tasks(1)
    assert len(tasks) == 1
    points = sample["point"][:20].to_pylist()
    assert run_here(tasks, "point") == [{"x": point["x"]} for point in points if point["y"] > 50]


def test_a_dataset_is_read_by_splits_and_written_in_one_commit(sample, tmp_path):
    first = libmini.write_dataset(tmp_path / "in", sample, max_rows_per_file=70_000).delete("id % 3 = 0")
    rows = libmini.ray.read(tmp_path / "in", override_num_blocks=4)
    first.delete("true")  # too late to be seen
    assert rows.count() == first.num_rows
    assert len(libmini.ray.Datasource(first).get_read_tasks(4)) == 4
    written = libmini.ray.write_dataset(rows.filter(expr=col("kind") == "bee"), tmp_path / "out")
    assert written.version == 1 and written.info.fragments > 1
    found = lance.dataset(tmp_path / "out").to_table().sort_by("id")
    assert found.equals(first.scan(filter="kind = 'bee'").to_arrow())
    with pytest.raises(libmini.AlreadyExistsError):
        libmini.ray.write_dataset(rows, tmp_path / "out")


def failing_sink(path, mode, fail):
    """Task 1 calls `fail` once its rows are written."""

    class Failing(libmini.ray.DatasetSink):
        def write(self, blocks, ctx):
            outcome = super().write(blocks, ctx)
            if ctx.task_idx == 1:
                fail()
            return outcome

    return Failing(path, mode)


def test_retried_and_failed_tasks_leave_no_rows(tmp_path):
    path, mark, numbers = tmp_path / "d", tmp_path / "died", ray.data.range(90, override_num_blocks=3)

    def die_once():
        if not mark.exists():
            mark.touch()
            os._exit(1)

    numbers.write_datasink(failing_sink(path, "create", die_once))
    assert mark.exists() and len(list((path / "data").iterdir())) == 4
    with pytest.raises(ZeroDivisionError):
        numbers.write_datasink(failing_sink(path, "append", lambda: 1 / 0))
    latest = libmini.dataset(path)
    assert (latest.version, sorted(latest.scan().to_arrow()["id"].to_pylist())) == (1, list(range(90)))


def test_blocks_of_other_types_and_no_rows(tmp_path):
    blocks = ray.data.from_arrow([pa.table({"n": [None]}), pa.table({"n": [1]})])
    with pytest.raises(libmini.InvalidArgumentError, match="give schema="):
        libmini.ray.write_dataset(blocks, tmp_path / "d")
    schema = pa.schema({"n": pa.int32()})
    assert libmini.ray.write_dataset(blocks, tmp_path / "d", schema=schema).num_rows == 2
    nothing = libmini.ray.read(tmp_path / "d", filter=col("n") > 5)
    assert libmini.ray.write_dataset(nothing, tmp_path / "d", "append").num_rows == 2
    emptied = libmini.ray.write_dataset(nothing, tmp_path / "d", "overwrite", schema=schema)
    assert (emptied.num_rows, pa.schema(emptied.schema)) == (0, schema)
