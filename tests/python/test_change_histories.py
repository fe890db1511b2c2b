"""libmini and Lance change one dataset, in turn and at once, and no row may be lost or doubled."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import lance
import pyarrow as pa
import pytest

import libmini
import racing_writer
from comparison import same
from shared_dataset import History, check, index_names, row_ids, rows

STEPS = [name for name in vars(History) if name[0] != "_"] + ["append", "delete"] * 2


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 12))]
)
def test_random_history(tmp_path, seed):
    r = random.Random(seed)
    history = History(r, str(tmp_path))
    for step in r.choices(STEPS, k=20):
        print(step)
        before, indices = row_ids(history.path), index_names(history.path)
        getattr(history, step)()
        history._note()
        if step not in ("overwrite", "restore"):
            assert index_names(history.path) >= indices & set(history._indexable())
            moved = [key for key, now in row_ids(history.path).items() if before.get(key, now) != now]
            assert not (history.stable and moved)
    for version, (keys, extras) in history.past.items():
        check(history.path, keys, extras, version)


def start(kinds, path, first, rounds):
    """Writers that all begin at the same moment."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    children = [
        subprocess.Popen(
            [sys.executable, racing_writer.__file__, kind, path, str(number), str(rounds)], **pipes
        )
        for number, kind in enumerate(kinds, first)
    ]
    assert [child.stdout.readline() for child in children] == ["ready\n"] * len(kinds)
    for child in children:
        print(file=child.stdin, flush=True)
    return children


def replay(keys, lines):
    for sign, low, high in map(str.split, lines):
        span = set(range(int(low), int(high)))
        keys = keys | span if sign == "+" else keys - span
    return keys


def race(kinds, path, rounds):
    """Gives the keys that the acknowledged changes leave, in a dataset of the first 100."""
    keys, children = set(range(100)), start(kinds, path, 1, rounds)
    outputs = [child.communicate(timeout=600)[0].splitlines() for child in children]
    for kind, child, lines in zip(kinds, children, outputs):
        assert child.returncode == 0
        assert kind == "lance" or sum(line[0] in "+-" for line in lines) == 2 * rounds
        keys = replay(keys, lines)
    return keys


@pytest.mark.slow
@pytest.mark.parametrize("stable", [False, True])
def test_five_writers_at_once(tmp_path, stable):
    libmini.write_dataset(tmp_path, rows(range(100)), stable_row_ids=stable)
    check(str(tmp_path), race(["libmini", "lance", "libmini", "lance", "libmini"], str(tmp_path), 16))


@pytest.mark.slow
def test_five_writers_on_s3(s3):
    path = "s3://bucket/race.lance"
    options = racing_writer.libmini_options("s3fs", path)
    libmini.write_dataset(path, rows(range(100)), stable_row_ids=True, **options)
    expected = rows(sorted(race(["s3fs", "lance", "obstore", "lance", "s3fs"], path, 8)))
    theirs = lance.dataset(path, **racing_writer.lance_options(path))
    theirs.validate()
    assert same(expected, theirs.to_table().sort_by("key")) is None
    ours = libmini.dataset(path, **options)
    assert same(expected, pa.table(ours.scan()).sort_by("key")) is None


@pytest.mark.slow
def test_a_killed_writer_leaves_a_whole_version(tmp_path):
    path, keys, r = str(tmp_path), set(range(100)), random.Random(0)
    libmini.write_dataset(path, rows(keys))
    for number in range(1, 7):
        (child,) = start(["libmini"], path, number, 100_000)
        first = child.stdout.readline()
        time.sleep(r.uniform(0.005, 0.1))
        child.kill()
        lines = (first + child.stdout.read()).split("\n")[:-1]
        child.communicate()
        keys, found = replay(keys, lines), set(row_ids(path))
        low = number * 1_000_000 + 10 * sum(line[0] == "+" for line in lines)
        assert found in [keys, keys | set(range(low, low + 10)), keys - set(range(low - 10, low - 7))]
        check(path, keys := found)


def test_threads_that_upsert_the_same_new_keys_leave_one_row_of_each(tmp_path):
    dataset = libmini.write_dataset(tmp_path, rows(range(10)), stable_row_ids=True)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda low: dataset.upsert(rows(range(low, low + 25)), on="key"), [0, 5, 10] * 6))
    check(str(tmp_path), set(range(35)))


def test_threads_that_append_to_a_new_dataset_all_succeed(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: libmini.write_dataset(tmp_path, rows([key]), "append"), range(24)))
    check(str(tmp_path), set(range(24)))


LANCE_SECOND = {
    "append": lambda stale, path: stale.insert(rows([50])),
    "delete": lambda stale, path: stale.delete("key IN (4, 6)"),
    "update": lambda stale, path: stale.update({"key": "key + 0"}, "key IN (4, 6)"),
    "compact": lambda stale, path: stale.optimize.compact_files(),
}
OURS_FIRST = {
    "append": (lambda dataset: dataset.append(rows([40])), set(range(20)) | {40}),
    "delete": (lambda dataset: dataset.delete("key IN (5, 6) OR key >= 10"), set(range(10)) - {5, 6}),
    "upsert": (lambda dataset: dataset.upsert(rows([6, 7, 41]), on="key"), set(range(20)) | {41}),
    "compact": (lambda dataset: dataset.compact(), set(range(20))),
}


@pytest.mark.parametrize("theirs", LANCE_SECOND)
@pytest.mark.parametrize("ours", OURS_FIRST)
def test_lance_rebases_on_our_transactions(tmp_path, ours, theirs):
    path, (change, keys) = str(tmp_path), OURS_FIRST[ours]
    dataset = libmini.write_dataset(path, rows(range(20)), max_rows_per_file=10)
    stale = lance.dataset(path)
    change(dataset)
    try:
        LANCE_SECOND[theirs](stale, path)
    except Exception as error:
        assert theirs == "compact" and "conflict" in str(error).lower()
    check(path, {"append": keys | {50}, "delete": keys - {4, 6}}.get(theirs, keys))
