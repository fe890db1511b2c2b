"""What each change to a dataset accepts and refuses. Lance is the judge of what was committed."""

import os
import subprocess
import time
import uuid
from datetime import timedelta
from decimal import Decimal
from functools import partial

import lance
import numpy as np
import pyarrow as pa
import pytest

import libmini
from comparison import same
from shared_dataset import check, rows

LINEAGE = ["key", "_rowid", "_row_created_at_version", "_row_last_updated_at_version"]


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "table.lance")


def agree(path, expected):
    theirs = lance.dataset(path)
    theirs.validate()
    assert same(expected, theirs.to_table()) is None
    assert same(expected, pa.table(libmini.dataset(path).scan())) is None


def files(path):
    return {os.path.relpath(f"{top}/{name}", path) for top, _, names in os.walk(path) for name in names}


def refused(path, error, words, change):
    before = files(path)
    with pytest.raises(error, match=words):
        change()
    assert files(path) == before


# ---- Create, append, overwrite ----


def test_create_replaces_nothing(path):
    libmini.write_dataset(path, rows([1]))
    refused(path, FileExistsError, "already", lambda: libmini.write_dataset(path, rows([2])))
    stable = {"mode": "append", "stable_row_ids": True}
    refused(path, ValueError, "stable row ids", lambda: libmini.write_dataset(path, rows([2]), **stable))


@pytest.mark.parametrize("names", [["a.b"], [""], ["a", "a"], ["_rowid"], ["_row_created_at_version"], []])
def test_names_that_lance_cannot_have(path, names):
    table = pa.table([[1]] * len(names), names=names)
    refused(path, ValueError, "a dataset", lambda: libmini.write_dataset(path, table))


def test_a_dataset_of_no_rows_and_a_message(path):
    libmini.write_dataset(path, rows([]), message="begun")
    check(path, set())
    assert lance.dataset(path).read_transaction(1).transaction_properties == {
        "__lance_commit_message": "begun"
    }
    assert libmini.write_dataset(path, rows([]), "append").version == 1


def test_an_append_matches_by_name_and_casts_without_loss(path):
    point = pa.struct([("x", pa.int16()), ("y", pa.string())])
    schema = pa.schema([pa.field("id", pa.int32(), False), ("text", pa.string()), ("point", point)])
    dataset = libmini.write_dataset(path, schema.empty_table())
    dataset.append(pa.table({"point": [{"x": 1}], "id": [1.0], "text": pa.nulls(1)}))
    dataset.append(pa.table({"text": pa.array(["a"], pa.large_string()), "id": [2]}))
    expected = {"id": [1, 2], "text": [None, "a"], "point": [{"x": 1, "y": None}, None]}
    agree(path, pa.table(expected, schema))
    for words, data in [
        ("id", {"text": ["a"]}),
        ("id", {"id": pa.array([1, None], pa.int32())}),
        ("row 1.*id", {"id": [1.0, 1.5]}),
        ("extra", {"id": [1], "extra": [1]}),
        ("text", {"id": [1], "text": [1]}),
    ]:
        refused(path, ValueError, words, lambda data=data: dataset.append(pa.table(data)))


def test_a_stream_that_fails_leaves_no_file(path):
    def batches():
        yield from rows(range(50)).to_batches()
        raise KeyError("upstream")

    dataset = libmini.write_dataset(path, rows([1]))
    refused(
        path,
        KeyError,
        "upstream",
        lambda: libmini.write_dataset(path, batches(), "append", max_rows_per_file=9),
    )
    assert dataset.checkout().version == 1


def test_json_that_jsonb_would_change(path):
    table = pa.table({"note": pa.array(["1", '{"n":18446744073709551616}'], pa.json_())})
    refused(
        path,
        (ValueError, libmini.UnsupportedError),
        "row 1.*note",
        lambda: libmini.write_dataset(path, table),
    )


def test_a_fragment_ends_before_its_dictionaries_pass_their_keys(path):
    def batch(low):
        column = pa.DictionaryArray.from_arrays(
            np.arange(60, dtype="int8"), [str(low + i) for i in range(60)]
        )
        return pa.table({"flat": column, "inside": pa.ListArray.from_arrays(range(61), column)})

    table = pa.concat_tables(batch(low) for low in (0, 0, 30, 60, 120, 180))
    dataset = libmini.write_dataset(path, table)
    assert [fragment.rows for fragment in dataset.fragments()] == [240, 120]
    agree(path, table)
    dataset.compact()
    agree(path, table)
    dataset = libmini.write_dataset(path, rows(range(360)), "overwrite")
    refused(path, libmini.UnsupportedError, "wider keys", lambda: dataset.add_columns(table))


def test_a_packed_struct_stays_packed(path):
    field = pa.field("p", pa.struct([("a", pa.int32()), ("b", pa.int8())]), metadata={"packed": "true"})
    table = pa.table({"p": [{"a": 1, "b": 2}]}, pa.schema([field]))
    dataset = lance.write_dataset(table, path) and libmini.dataset(path)
    dataset.append(pa.table({"p": [{"b": 2, "a": 1}]}))
    assert lance.dataset(path).to_table().to_pylist() == table.to_pylist() * 2
    refused(path, libmini.UnsupportedError, "packed", lambda: dataset.append(pa.table({"p": [{"a": 1}]})))


def test_types_that_lance_lacks_outlast_changes(path):
    columns = {
        "key": [1, 2],
        "price": pa.array([Decimal("1.5"), None], pa.decimal32(4, 1)),
        "gap": pa.array([(1, 2, 3), None], pa.month_day_nano_interval()),
        "pair": pa.array([["a", "b"], None], pa.list_(pa.string(), 2)),
    }
    table = pa.table(columns)
    dataset = libmini.write_dataset(path, table).upsert(table[1:], on="key").compact()
    lance.dataset(path).delete("key = 9")
    assert same(table, pa.table(dataset.checkout().scan())) is None
    refused(path, ValueError, "fixed part", lambda: dataset.checkout().drop_columns(["gap.days"]))


def test_blobs(path, tmp_path):
    field = pa.field("blob", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
    table = pa.table({"key": [1], "blob": [b"bytes"]}, pa.schema([("key", pa.int64()), field]))
    refused(path, libmini.UnsupportedError, "2.1", lambda: libmini.write_dataset(path, table))
    dataset = libmini.write_dataset(path, table, file_version="2.1").append(table)
    assert [blob.read() for blob in lance.dataset(path).take_blobs("blob", indices=[0, 1])] == [b"bytes"] * 2
    refused(path, libmini.UnsupportedError, "blobs", dataset.compact)

    path = str(tmp_path / "new.lance")
    lance.write_dataset(pa.table({"key": [1], "blob": lance.blob_array([b"x" * 5_000_000])}), path)
    dataset = libmini.dataset(path)
    refused(path, libmini.UnsupportedError, "blob", lambda: dataset.append(table))
    dataset.append(pa.table({"key": [2]})).cleanup(timedelta(0))
    assert lance.dataset(path).to_table(["key"])["key"].to_pylist() == [1, 2]
    assert lance.dataset(path).take_blobs("blob", indices=[0])[0].read() == b"x" * 5_000_000
    dataset.checkout().delete("key = 1").cleanup(timedelta(0))
    assert len(os.listdir(f"{path}/data")) == 1


def test_format_2_0_takes_new_files_only_by_consent(path):
    table = pa.table({"key": [1, 2]})
    lance.write_dataset(table, path, data_storage_version="2.0")
    dataset = libmini.dataset(path).delete("key = 1")
    refused(path, libmini.UnsupportedError, "mixed_formats", lambda: dataset.append(table))
    dataset.append(table, mixed_formats=True)
    agree(path, pa.table({"key": [2, 1, 2]}))


@pytest.mark.slow
def test_lance_0_38_reads_and_rebases_on_our_changes(path, old_lance):
    script = """if True:
        import lance, sys
        stale = lance.dataset(sys.argv[1], version=1)
        stale.delete("key = 0")
        print(sorted(lance.dataset(sys.argv[1]).to_table()["key"].to_pylist()))"""
    table = pa.table({"key": range(6)})
    dataset = libmini.write_dataset(path, table, file_version="2.1", stable_row_ids=True)
    dataset.delete("key = 1").upsert(pa.table({"key": [7, 3]}), on="key").append(pa.table({"key": [8]}))
    found = subprocess.run([old_lance.python, "-c", script, path], capture_output=True, text=True)
    assert found.stdout == "[2, 3, 4, 5, 7, 8]\n", found.stderr


def test_workers_and_a_retried_task(path):
    parts = [(1, range(5, 9)), (0, range(5)), (1, range(5, 9))]
    receipts = [libmini.write_fragments(path, rows(keys), task=task) for task, keys in parts]
    for _ in range(2):
        assert libmini.commit_receipts(path, receipts).version == 1
    agree(path, rows(range(9)))
    other = [
        libmini.write_fragments(path, data, "overwrite", task=i)
        for i, data in enumerate([rows([1]), rows([2]).drop(["name"])])
    ]
    refused(path, ValueError, "different schemas", lambda: libmini.commit_receipts(path, other))


# ---- Delete and upsert ----


def test_deletions_of_every_density(path):
    keys = np.arange(200_000)
    dataset = libmini.write_dataset(path, pa.table({"key": keys}))
    lance.dataset(path).delete("key = 7")
    dataset = dataset.delete("key < 65536 AND key % 16 = 0").delete("key > 131072 AND key % 2 = 0")
    dataset.delete_addresses([1, 199_999, 1])
    gone = (
        ((keys < 65536) & (keys % 16 == 0))
        | ((keys > 131072) & (keys % 2 == 0))
        | np.isin(keys, [1, 7, 199_999])
    )
    agree(path, pa.table({"key": keys[~gone]}))
    assert dataset.checkout().delete("true").fragments() == []


def test_a_delete_takes_no_guess(path):
    dataset = libmini.write_dataset(path, rows(range(5)))
    refused(path, ValueError, "nmae", lambda: dataset.delete('name != "nmae"'))
    assert dataset.delete("key = 99").version == 1


def test_a_version_that_was_named_can_only_be_restored_and_tagged(path):
    libmini.write_dataset(path, rows(range(5)))
    old = libmini.dataset(path, version=1)
    for change in (old.compact, old.cleanup, lambda: old.delete("true"), lambda: old.append(rows([7]))):
        refused(path, ValueError, "restored or tagged", change)


def test_an_upsert_refuses_what_is_ambiguous(path):
    table = pa.table({"key": ["a", "b", "b", None], "point": [{"x": 1, "y": 2}] * 4})
    dataset = libmini.write_dataset(path, table)
    for words, data, on in [
        ("row 1.*repeated", pa.concat_tables([table[:1]] * 2), "key"),
        ("null", table[3:], "key"),
        ("several rows", table[1:2], "key"),
        ('"point" is missing', table[:1].select(["key"]), "key"),
        ('"point.y" is missing', pa.table({"key": ["a"], "point": [{"x": 1}]}), "key"),
        ("cannot be a key", table[:1], "point"),
        ("needs a key", table[:1], []),
    ]:
        refused(path, ValueError, words, lambda data=data, on=on: dataset.upsert(data, on=on))


def test_composite_keys_compare_by_value(path):
    def table(a, b, c, value):
        return pa.table({"a": pa.array(a).dictionary_encode(), "b": b, "c": c, "value": [value] * len(a)})

    dataset = libmini.write_dataset(path, table(["x", "xy", "z"], ["yz", "z", ""], [0.0, 0.0, np.nan], 1))
    dataset = dataset.upsert(
        table(["z", "xy", "x"], ["", "z", "y"], [-np.nan, -0.0, 0.0], 2), on=["a", "b", "c"]
    )
    assert (dataset.report.rows_updated, dataset.report.rows_added) == (2, 1)
    assert lance.dataset(path).to_table()["value"].to_pylist() == [1, 2, 2, 2]


def test_an_upserts_memory_follows_its_input(path):
    keys, context = np.arange(3_000_000), libmini.Context(threads=1)
    libmini.write_dataset(path, pa.table({"key": keys}), max_rows_per_file=100_000)
    changed = libmini.dataset(path, context=context).upsert(pa.table({"key": keys[::6_000]}), "key")
    assert changed.report.rows_updated == 500 and context.memory.peak < keys.nbytes / 8


@pytest.mark.parametrize("order", ["ascending", "shuffled"])
def test_stable_ids_and_versions(path, order):
    count, r = 70_000, np.random.default_rng(0)
    updated = np.sort(r.choice(np.r_[:300, 20_000:count], 3_000, replace=False))
    updated = r.permutation(updated) if order == "shuffled" else updated
    dataset = libmini.write_dataset(
        path, pa.table({"key": range(count)}), stable_row_ids=True, max_rows_per_file=30_000
    )
    dataset = dataset.upsert(pa.table({"key": np.r_[updated, count]}), on="key").delete("key % 1000 = 1")
    keys = np.flatnonzero(np.arange(count + 1) % 1000 != 1)
    expected = [keys, keys, 1 + (keys == count), 1 + (np.isin(keys, updated) | (keys == count))]
    for version in (dataset, dataset.compact()):
        theirs = lance.dataset(path, version.version)
        theirs.validate()
        for found in (theirs.to_table(LINEAGE), pa.table(version.scan(LINEAGE))):
            assert np.array_equal([column.to_numpy() for column in found.sort_by("key").columns], expected)
        assert theirs._take_rows(keys[::7].tolist())["key"].to_pylist() == keys[::7].tolist()
    dataset.checkout().add_columns(pa.table({"more": keys}))
    assert set(lance.dataset(path).to_table(LINEAGE)[LINEAGE[3]].to_pylist()) == {5}


# ---- Columns ----


def test_added_columns_skip_deleted_rows(path):
    dataset = libmini.write_dataset(path, pa.table({"key": range(90)}), max_rows_per_file=30)
    dataset = dataset.delete("key < 12 OR key % 7 = 0 OR key BETWEEN 50 AND 65 OR key > 80")
    keys = pa.table(dataset.scan())["key"].to_pylist()
    more = rows(keys).rename_columns({"key": "again"})
    refused(path, ValueError, "fewer rows", lambda: dataset.add_columns(more[1:]))
    refused(path, ValueError, "more rows", lambda: dataset.add_columns(pa.concat_tables([more, more[:1]])))
    refused(path, ValueError, "already has", lambda: dataset.add_columns(rows(keys)))
    refused(path, ValueError, "needs values", lambda: dataset.add_columns(more.schema))
    dataset = dataset.add_columns(pa.Table.from_batches(more.to_batches(4)))
    dataset.add_columns(pa.schema([("none", pa.int8())]))
    agree(path, more.add_column(0, "key", [keys]).append_column("none", pa.nulls(len(keys), pa.int8())))


def test_an_append_survives_a_new_nullable_column_but_no_other_change(path):
    stale = libmini.write_dataset(path, pa.table({"a": [1], "b": [2]}))
    stale.add_columns(pa.table({"c": [3]}))
    stale.append(pa.table({"a": [4]})).rename_columns({"a": "b", "b": "a"})
    agree(path, pa.table({"b": [1, 4], "a": [2, None], "c": [3, None]}))
    refused(path, libmini.ConflictError, "columns", lambda: stale.append(pa.table({"a": [5]})))


def test_dropping_and_renaming(path):
    key = pa.field("key", pa.int64(), False, {"lance-schema:unenforced-primary-key": "true"})
    others = {"s": [{"x": 1, "y": [{"z": 2}]}], "m": pa.array([{"k": 1}], pa.map_(pa.string(), pa.int8()))}
    dataset = libmini.write_dataset(path, pa.table(others).add_column(0, key, [[1]]))
    for words, change in [
        ("primary key", lambda: dataset.drop_columns(["key"])),
        ("last column", lambda: dataset.drop_columns(["key", "s", "m"])),
        ("fixed part", lambda: dataset.drop_columns(["m.value"])),
        ("no column", lambda: dataset.drop_columns(["absent"])),
        ("two fields", lambda: dataset.rename_columns({"s.x": "y"})),
        ("dot", lambda: dataset.rename_columns({"s": "s.t"})),
    ]:
        refused(path, ValueError, words, change)
    dataset = dataset.drop_columns(["s.y.z", "m"]).rename_columns({"s.x": "y"})
    assert lance.dataset(path).to_table().to_pylist() == [{"key": 1, "s": {"y": 1}}]
    dataset.drop_columns(["s.y"]).add_columns(pa.schema([("s", pa.int64())]))
    assert lance.dataset(path).to_table().to_pylist() == [{"key": 1, "s": None}]


def test_an_append_that_lance_began_does_not_fill_a_reused_id(path):
    dataset = libmini.write_dataset(path, pa.table({"a": [1]})).add_columns(pa.table({"old": [2]}))
    fragments = lance.fragment.write_fragments(pa.table({"a": [3], "old": [4]}), path)
    dataset.drop_columns(["old"]).add_columns(pa.schema([("new", pa.int64())]))
    with pytest.raises(Exception, match="[Cc]onflict"):
        lance.LanceDataset.commit(path, lance.LanceOperation.Append(fragments), read_version=2, max_retries=0)
    agree(path, pa.table({"a": [1], "new": pa.nulls(1, pa.int64())}))


# ---- Compaction, tags, cleanup, and what is carried over ----


def test_compaction_leaves_full_and_indexed_fragments(path):
    libmini.write_dataset(path, rows(range(4)), max_rows_per_file=2)
    lance.dataset(path).create_scalar_index("key", "BTREE")
    dataset = libmini.dataset(path).append(rows(range(4, 24)), max_rows_per_file=10)
    dataset = dataset.append(rows(range(24, 36)), max_rows_per_file=4).delete("key IN (4, 14, 15)")
    dataset = dataset.compact(max_rows_per_file=10)
    assert [(part.id, part.rows) for part in dataset.fragments()] == [
        (0, 2),
        (1, 2),
        (2, 9),
        (6, 4),
        (7, 8),
        (8, 8),
    ]
    assert dataset.compact(max_rows_per_file=10).version == dataset.version
    check(path, set(range(36)) - {4, 14, 15})


def test_config_metadata_and_branches_are_carried(path):
    theirs = lance.write_dataset(rows(range(5)), path)
    theirs.update_config({"team": "a"})
    theirs.update_metadata({"owner": "b"})
    theirs.create_branch("side/one")
    side = libmini.write_dataset(path, rows([7]), "append", branch="side/one").delete("key = 1")
    side.tag("marked")
    libmini.write_dataset(path, rows([9]), "overwrite")
    check(path, {9})
    theirs = lance.dataset(path)
    assert (theirs.config()["team"], theirs.metadata["owner"]) == ("a", "b")
    assert theirs.checkout_version("marked").to_table()["key"].to_pylist() == [0, 2, 3, 4, 7]
    refused(path, libmini.UnsupportedError, "branches", libmini.dataset(path).cleanup)


def test_a_feature_that_cannot_be_preserved_is_refused_untouched(path):
    stale = libmini.write_dataset(path, rows(range(5)))
    stale.append(rows([5]))
    name = f"{path}/_versions/{2**64 - 3}.manifest"
    with open(name, "r+b") as manifest:  # adds the writer flag of bit 20, as field 10
        data = manifest.read()
        start, extra = int.from_bytes(data[-16:-8], "little"), b"\x50\x80\x80\x40"
        size = len(data) - 16 - start - 4 + len(extra)
        manifest.seek(start)
        manifest.write(size.to_bytes(4, "little") + data[start + 4 : -16] + extra + data[-16:])
    for dataset in (stale, libmini.dataset(path)):
        for change in (lambda: dataset.append(rows([6])), lambda: dataset.delete("true"), dataset.cleanup):  # noqa: B023
            refused(path, libmini.UnsupportedError, "bit 20", change)


def test_a_dataset_that_was_made_anew_is_not_built_on(path, tmp_path):
    stale = libmini.write_dataset(path, rows(range(5)))
    os.rename(path, tmp_path / "moved")
    libmini.write_dataset(path, rows([9]))
    refused(path, libmini.ConflictError, "made anew", lambda: stale.append(rows([6])))


def test_tags(path):
    dataset = libmini.write_dataset(path, rows([1]))
    dataset.tag("v1.0")
    assert lance.dataset(path).tags.list()["v1.0"]["version"] == 1
    refused(path, FileExistsError, "v1.0", lambda: dataset.tag("v1.0"))
    refused(path, ValueError, "tag", lambda: dataset.tag("../x"))
    dataset.remove_tag("v1.0")
    refused(path, FileNotFoundError, "v1.0", lambda: dataset.remove_tag("v1.0"))


@pytest.mark.parametrize("name", [".a", "a.", "a.lock", "é"])
def test_a_tag_that_lance_could_not_read_is_refused(path, name):
    dataset = libmini.write_dataset(path, rows([1]))
    refused(path, ValueError, "Lance could not read", lambda: dataset.tag(name))


def test_tags_as_others_leave_them(path):
    lance.write_dataset(rows([1]), path).tags.create("été", 1)
    with open(f"{path}/_refs/tags/._v1.json", "wb") as attributes_of_macos:
        attributes_of_macos.write(b"\0\5\26\7")
    dataset = libmini.dataset(path, "été")
    assert list(dataset.tags()) == ["été"]
    dataset.remove_tag("été")
    assert dataset.tags() == {}


def test_names_as_people_give_them(path):
    dataset = libmini.write_dataset(path, pa.table({"key": [1], "point": [{"x": 2, "y": 3}]}))
    refused(path, ValueError, "backtick", lambda: dataset.rename_columns({"key": "`the key`"}))
    refused(path, ValueError, "backtick", lambda: dataset.add_columns(pa.table({"a`b": [1]})))
    dataset.rename_columns({"point.x": "point.east", "point.y": "north"})
    agree(path, pa.table({"key": [1], "point": [{"east": 2, "north": 3}]}))


def test_a_refusal_names_types_in_words(path):
    dataset = libmini.write_dataset(path, pa.table({"at": pa.array([1], pa.timestamp("us", "UTC"))}))
    for given, name in [(pa.timestamp("s"), r"timestamp\[s\]"), (pa.decimal128(4, 2), r"decimal\[4,2\]")]:
        words = rf"has {name}, but the schema has timestamp\[us, tz=UTC\]"
        refused(path, ValueError, words, partial(dataset.append, pa.table({"at": pa.array([1], given)})))


@pytest.mark.parametrize("nested", [False, True])
def test_an_enum_of_polars_takes_only_its_categories(path, nested):
    import polars as pl

    def frame(values, dtype):
        level = pl.Series(values, dtype=dtype)
        return pl.DataFrame({"key": 1, "level": level.implode() if nested else level})

    wider = pl.Enum(["high", "mid", "a;é", ""])
    dataset = libmini.write_dataset(path, frame(["high"], pl.Enum(["a;é", "", "high"])))
    for dtype in (pl.String, pl.Categorical, wider):
        for change in (dataset.append, partial(dataset.upsert, on="key")):
            refused(path, ValueError, 'without the category "mid"', partial(change, frame(["mid"], dtype)))
    dataset = dataset.append(frame(["a;é", None], wider)).append(frame([""], pl.String))
    levels = dataset.scan().to_polars()["level"].to_list()
    assert levels == ([["high"], ["a;é", None], [""]] if nested else ["high", "a;é", None, ""])


def test_cleanup_is_safe_by_default(path):
    libmini.write_dataset(path, rows([1])).tag("first")
    libmini.write_dataset(path, rows([2, 3]), "overwrite").delete("key = 2")
    lance.dataset(path).create_scalar_index("key", "BTREE")
    dataset = libmini.write_dataset(path, rows([4]), "overwrite")
    libmini.write_fragments(path, rows([5]), "append", task=0)
    before = files(path)
    old, older, young = (f"data/{name}.lance" for name in ("01" * 25, uuid.UUID(int=2**127), "ab" * 25))
    foreign = {"data/notes.txt", "data/train.lance", "data/2024-01-01.lance", "data/photos/a.blob"}
    os.mkdir(f"{path}/data/photos")
    strays = {old: 8, older: 9, "data/.tmp1": 8, young: 6} | dict.fromkeys(foreign, 99)
    for name, days in strays.items():
        open(f"{path}/{name}", "w").close()
        os.utime(f"{path}/{name}", (time.time() - days * 86400,) * 2)
    assert sorted(dataset.cleanup().paths) == ["data/.tmp1", old, older]
    assert files(path) == before | foreign | {young}

    before, planned = files(path), dataset.cleanup(timedelta(0), dry_run=True)
    assert files(path) == before and (planned.versions_kept, planned.versions_removed) == (2, 3)
    assert dataset.cleanup(timedelta(0)) == planned
    assert files(path) == before - set(planned.paths) and os.listdir(f"{path}/_indices") == []
    assert (
        lance.dataset(path)
        .cleanup_old_versions(timedelta(0), error_if_tagged_old_versions=False)
        .bytes_removed
        == 0
    )
    check(path, {1}, version=1)
    check(path, {4})
