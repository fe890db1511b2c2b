"""Datasets behind fsspec, pyarrow.fs and obstore, in memory and on an S3 server that counts requests."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import fsspec
import lance
import numpy as np
import pyarrow as pa
import pyarrow.fs
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import libmini


def rows(keys):
    return pa.table({"key": pa.array(keys, pa.int64())})


def keys_of(ds):
    return sorted(ds.scan().to_arrow()["key"].to_pylist())


def connect(client, endpoint):
    """A file system, and what paths in the bucket begin with."""
    if client == "s3fs":
        return fsspec.filesystem("s3", endpoint_url=endpoint, key="testing", secret="testing"), "bucket/"
    if client == "pyarrow":
        keys = {"access_key": "testing", "secret_key": "testing", "region": "us-east-1"}
        return pyarrow.fs.S3FileSystem(endpoint_override=endpoint, **keys), "bucket/"
    from obstore.store import S3Store

    keys = {"access_key_id": "testing", "secret_access_key": "testing", "region": "us-east-1"}
    return S3Store("bucket", endpoint=endpoint, client_options={"allow_http": True}, **keys), ""


def lance_options(endpoint):
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing", "aws_region": "us-east-1"}
    return {"storage_options": {"aws_endpoint": endpoint, "allow_http": "true", **keys}}


@pytest.fixture(scope="module")
def theirs(s3):
    """`s3://bucket/theirs` holds keys 10 to 99 in four fragments, with a branch and a clone."""
    ds = lance.write_dataset(
        rows(range(100)), "s3://bucket/theirs", max_rows_per_file=25, **lance_options(s3.endpoint)
    )
    ds.delete("key < 10")
    ds.tags.create("whole", 1)
    ds.create_branch("trial", 1)
    ds.shallow_clone("s3://bucket/clone", 2, **lance_options(s3.endpoint))


@pytest.mark.slow
@pytest.mark.parametrize("client", ["s3fs", "pyarrow", "obstore"])
def test_reading_from_s3(s3, theirs, client):
    filesystem, top = connect(client, s3.endpoint)
    s3.requests.clear()
    ds = libmini.dataset(f"{top}theirs", filesystem=filesystem)
    assert ds.take([0]).to_arrow().equals(rows([10]))
    methods = [method for method, *_ in s3.requests]
    assert methods.count("GET") <= 6 and methods.count("HEAD") <= (3 if client == "pyarrow" else 0)
    assert keys_of(ds) == list(range(10, 100))
    assert keys_of(ds.checkout("whole")) == keys_of(ds.checkout(branch="trial")) == list(range(100))
    assert ds.versions() == [1, 2] and list(ds.tags()) == ["whole"]
    with pytest.raises(libmini.NotAllowedError, match="s3://bucket/theirs"):
        keys_of(libmini.dataset(f"{top}clone", filesystem=filesystem))
    clone = libmini.dataset("s3://bucket/clone", filesystem=filesystem, allow_paths=["s3://bucket/theirs"])
    assert keys_of(clone) == list(range(10, 100))
    with pytest.raises(libmini.NotFoundError):
        libmini.dataset(f"{top}absent", filesystem=filesystem)


@pytest.mark.slow
@pytest.mark.parametrize("client", ["s3fs", "pyarrow", "obstore"])
def test_a_remote_dataset_pickles_and_survives_fork(s3, theirs, client):
    script = """if True:
        import os, pickle, signal, sys, libmini, pyarrow as pa
        ds = pickle.loads(sys.stdin.buffer.read())
        works = lambda row: pa.table(ds.take([0, row]))["key"].to_pylist() == [10, row + 10]
        assert works(20)
        if os.fork() == 0:
            signal.alarm(60)
            try:
                os._exit(not works(80) or sys.argv[1] == "obstore")
            except libmini.UnsupportedError as error:
                os._exit(sys.argv[1] != "obstore" or "spawn" not in str(error))
        assert os.wait()[1] == 0 and works(50)
    """
    filesystem, top = connect(client, s3.endpoint)
    pickled = pickle.dumps(libmini.dataset(f"{top}theirs", filesystem=filesystem))
    worker = subprocess.run(
        [sys.executable, "-c", script, client], input=pickled, capture_output=True, timeout=120
    )
    assert worker.returncode == 0, worker.stderr.decode()


@pytest.mark.slow
@pytest.mark.parametrize("client", ["s3fs", "obstore"])
def test_changing_on_s3(s3, client):
    filesystem, top = connect(client, s3.endpoint)
    noise = np.random.default_rng(0).integers(100, 2**62, 2_500_000)  # enough for an upload in parts
    ds = libmini.write_dataset(top + client, rows(noise), filesystem=filesystem, max_rows_per_file=2**22)
    assert ds.take([-1]).to_arrow().equals(rows(noise[-1:]))
    with pytest.raises(libmini.AlreadyExistsError):
        libmini.write_dataset(top + client, rows([1]), filesystem=filesystem)
    ds = libmini.write_dataset(top + client, rows(range(5)), "overwrite", filesystem=filesystem)
    ds = ds.delete("key = 0").upsert(rows([4, 5]), "key").compact()
    ds.tag("kept")
    with pytest.raises(libmini.AlreadyExistsError):
        ds.tag("kept")
    assert ds.cleanup(timedelta(0)).bytes_removed > 16 << 20
    seen = lance.dataset(f"s3://bucket/{client}", **lance_options(s3.endpoint))
    assert sorted(seen.to_table()["key"].to_pylist()) == [1, 2, 3, 4, 5] and len(seen.versions()) == 1


@pytest.mark.slow
def test_a_store_that_cannot_commit_is_refused_untouched(s3, theirs):
    filesystem, _ = connect("pyarrow", s3.endpoint)
    ds = libmini.dataset("bucket/theirs", filesystem=filesystem)
    s3.requests.clear()
    for change in (
        lambda: libmini.write_dataset("bucket/new", rows([1]), filesystem=filesystem),
        lambda: ds.delete("true"),
        lambda: ds.tag("new"),
    ):
        with pytest.raises(libmini.UnsupportedError, match="s3fs or a store of obstore"):
            change()
    assert s3.requests == []


def race(client, endpoint, first):
    """Appends three pairs of keys, and deletes the odd one of each."""
    for key in range(first, first + 6, 2):
        if client == "lance":
            ds = lance.write_dataset(
                rows([key, key + 1]), "s3://bucket/race", mode="append", **lance_options(endpoint)
            )
        else:
            filesystem, top = connect(client, endpoint)
            ds = libmini.write_dataset(f"{top}race", rows([key, key + 1]), "append", filesystem=filesystem)
        ds.delete(f"key = {key + 1}")


@pytest.mark.slow
def test_five_writers_race_on_s3(s3):
    clients = ["s3fs", "lance", "obstore", "lance", "obstore"]
    libmini.write_dataset("s3://bucket/race", rows([]))
    with multiprocessing.get_context("spawn").Pool(len(clients)) as pool:
        pool.starmap(race, [(client, s3.endpoint, 6 * number) for number, client in enumerate(clients)], 1)
    ds, seen = (
        libmini.dataset("s3://bucket/race"),
        lance.dataset("s3://bucket/race", **lance_options(s3.endpoint)),
    )
    assert keys_of(ds) == sorted(seen.to_table()["key"].to_pylist()) == list(range(0, 30, 2))
    assert ds.version == 31


@pytest.mark.parametrize("client", ["fsspec", "obstore"])
def test_threads_race_in_memory(client):
    from obstore.store import MemoryStore

    place = {
        "path": uuid.uuid4().hex,
        "filesystem": MemoryStore() if client == "obstore" else MemoryFileSystem(),
    }
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: libmini.write_dataset(data=rows([key]), mode="append", **place), range(20)))
    assert keys_of(libmini.dataset(**place)) == list(range(20))


def test_local_file_systems_use_the_library_s_own_store(tmp_path):
    from obstore.store import LocalStore

    for key, (path, filesystem) in enumerate(
        [
            ("d", LocalStore(tmp_path)),
            ("d", pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem())),
            (tmp_path / "d", fsspec.filesystem("file")),
            (f"file://{tmp_path}/d", None),
        ]
    ):
        libmini.write_dataset(path, rows([key]), "append", filesystem=filesystem)
    assert lance.dataset(tmp_path / "d").to_table().equals(rows(range(4)))
    assert os.listdir(tmp_path) == ["d"]


class Failing(MemoryFileSystem):
    """Loses the answer to a commit, and perhaps to all that follows."""

    cachable = False
    loses_commits = stays_down = is_down = False

    def pipe_file(self, path, *arguments, **options):
        super().pipe_file(path, *arguments, **options)
        if self.loses_commits and path.endswith(".manifest"):
            self.is_down = self.stays_down
            raise TimeoutError("no answer")

    def cat_file(self, path, *arguments, **options):
        if self.is_down:
            raise ConnectionError("down")
        return super().cat_file(path, *arguments, **options)


def test_a_commit_whose_answer_is_lost():
    place = {"path": uuid.uuid4().hex, "filesystem": Failing()}
    ds = libmini.write_dataset(data=rows([0]), **place)
    place["filesystem"].loses_commits = True
    ds = ds.append(rows([1]))
    place["filesystem"].stays_down = True
    with pytest.raises(libmini.OutcomeUnknownError):
        ds.append(rows([2]))
    with pytest.raises(ConnectionError, match="down"):
        libmini.dataset(**place)
    place["filesystem"].is_down = False
    assert keys_of(libmini.dataset(**place)) == [0, 1, 2]


def test_a_missing_object_is_named():
    filesystem, path = MemoryFileSystem(), uuid.uuid4().hex
    ds = libmini.write_dataset(path, rows([0]), filesystem=filesystem)
    name = ds.fragments()[0].files[0].name
    filesystem.rm_file(f"{path}/data/{name}")
    with pytest.raises(libmini.NotFoundError, match=name):
        keys_of(libmini.dataset(path, filesystem=filesystem))


def test_a_local_dataset_whose_files_are_remote(tmp_path):
    lance.write_dataset(rows([7]), tmp_path / "origin").shallow_clone(str(tmp_path / "clone"), 1)
    url = f"memory://{uuid.uuid4().hex}"
    MemoryFileSystem().put(str(tmp_path / "origin"), url, recursive=True)
    moved = {str(tmp_path / "origin"): url}
    with pytest.raises(libmini.NotAllowedError, match=url):
        keys_of(libmini.dataset(tmp_path / "clone", moved_paths=moved))
    assert keys_of(libmini.dataset(tmp_path / "clone", moved_paths=moved, allow_paths=[url])) == [7]
