"""LanceDB on a table that libmini made, and libmini on one of LanceDB's that has indices."""

import numpy as np
import pyarrow as pa
import pytest

import libmini

pytestmark = pytest.mark.slow

WORDS = ["ant", "bee", "cricket", "dragonfly", "earwig"]


def rows(keys, edition=0):
    vectors = np.array([np.random.default_rng([key, edition]).random(8, np.float32) for key in keys])
    words = [WORDS[(key + edition) % len(WORDS)] for key in keys]
    vector = pa.FixedSizeListArray.from_arrays(vectors.ravel(), 8)
    return pa.table({"key": keys, "kind": words, "text": [f"one {word}" for word in words], "vector": vector})


@pytest.fixture
def database(tmp_path, loopback_only):
    import lancedb

    return lancedb.connect(tmp_path)


def keys_of(query):
    return sorted(query.limit(10_000).to_arrow()["key"].to_pylist())


def test_lancedb_lists_searches_and_adds_to_our_table(tmp_path, database):
    libmini.write_dataset(tmp_path / "things.lance", rows(range(100)))
    assert database.list_tables().tables == ["things"]
    table = database.open_table("things")
    assert table.search(rows([42])["vector"][0].as_py()).limit(1).to_list()[0]["key"] == 42
    table.add(rows(range(100, 110)))
    table.optimize()
    assert pa.table(libmini.dataset(tmp_path / "things.lance").scan()).equals(rows(range(110)))


@pytest.mark.parametrize("stable", ["false", "true"])
def test_its_indices_stay_right(tmp_path, database, stable):
    from lancedb.index import FTS, Bitmap, BTree, IvfFlat

    options = {"new_table_enable_stable_row_ids": stable}
    table = database.create_table("things", rows(range(600)), storage_options=options)
    for column, index in {
        "key": BTree(),
        "kind": Bitmap(),
        "text": FTS(),
        "vector": IvfFlat(num_partitions=4),
    }.items():
        table.create_index(column, config=index)
    dataset = libmini.dataset(tmp_path / "things.lance").append(rows(range(600, 650)))
    dataset = dataset.delete("key % 10 = 3").upsert(rows(range(580, 660, 2), edition=1), on="key").compact()
    assert dataset.info.stable_row_ids == (stable == "true")
    held = pa.table(dataset.scan()).to_pydict()
    assert len(held["key"]) == 585 + 5

    for optimised in (False, True):
        table = database.open_table("things")
        if optimised:
            table.optimize()
        assert len(table.list_indices()) == 4
        assert "ScalarIndexQuery" in table.search().where("kind = 'ant'").explain_plan()
        assert keys_of(table.search().where("key >= 570")) == sorted(key for key in held["key"] if key >= 570)
        for word in WORDS:
            expected = sorted(key for key, kind in zip(held["key"], held["kind"]) if kind == word)
            assert keys_of(table.search().where(f"kind = '{word}'")) == expected
            assert keys_of(table.search(word, query_type="fts")) == expected
        for key, edition in [(13, 0), (582, 0), (582, 1), (601, 0), (7, 0)]:
            wanted = np.array(rows([key], edition)["vector"][0].as_py())
            nearest = np.argsort(((np.array(held["vector"]) - wanted) ** 2).sum(axis=1))[:5]
            found = table.search(wanted).nprobes(4).limit(5).to_arrow()["key"].to_pylist()
            assert found == [held["key"][row] for row in nearest]
