"""The mini command's filters, and its work on datasets, most of which Lance wrote."""

import datetime
import json
import os
import re
import shutil

import lance
import pyarrow as pa
import pytest

import libmini
from command_support import failure, inspect, on_terminal, output, rows, run, write_with_lance

TABLE = pa.table({"id": range(300), "city": ["Oslo", "Lima", None] * 100})
HOSTILE = 'a\x1b[31m\n"\u202e'


def ids(*words):
    return [row["id"] for row in rows(*words)]


def files_of(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Versions: 1 has 200 rows; 2, tagged, has 300; 3 lacks every tenth."""
    path = tmp_path_factory.mktemp("sets") / "trips.lance"
    lance.write_dataset(TABLE.slice(0, 200), str(path), max_rows_per_file=50)
    dataset = lance.write_dataset(TABLE.slice(200), str(path), mode="append")
    for name in ("full", "2024", "1"):
        dataset.tags.create(name, 2)
    dataset.delete("id % 10 = 0")
    return path


@pytest.fixture
def own(shared, tmp_path):
    return shutil.copytree(shared, tmp_path / "own.lance")


@pytest.fixture(scope="module", params=["file", "dataset"])
def either(request, shared):
    if request.param == "dataset":
        return [shared, "--at", "full"]
    return [write_with_lance(shared.with_name("file"), TABLE)]


def test_where_filters_exactly(either):
    assert ids("cat", *either, "--where", "city = 'Lima' AND id > 290") == [292, 295, 298]
    assert ids("head", *either, "-n2", "-w", "city IS NULL", "-w", "id > 100", "-c", "id") == [101, 104]
    assert ids("cat", *either, "--rows", "10:20,290:", "-w", "id % 7 = 0") == [14, 294]
    assert output("count", *either) == "300\n"
    assert output("count", *either, "--where", "city != 'Oslo'") == "100\n"
    assert output("head", *either, "-w", "id < 0", "--table") == "#  id  city\n─  ──  ────\n"


def test_a_bad_filter_gives_its_position_and_cause(either):
    assert re.search("position 12.*`cty`.*`city`", failure("cat", *either, "-w", "id > 1 AND cty = 'x'"))
    assert re.search("position.*type mismatch", failure("count", *either, "-w", "id = 'x'"))
    assert re.search("position 1.*lower", failure("head", *either, "-w", "lower(city) = 'x'", code=2))
    assert "empty" in failure("count", *either, "--where=", code=2)
    assert "ascend" in failure("cat", *either, "-r", "5,3", "-w", "id > 1")


@pytest.mark.parametrize("at, version", [(None, 3), ("1", 1), ("full", 2), ("2024", 2), ("tag:1", 2)])
def test_each_version_reads_as_in_lance(shared, at, version):
    words = [shared, *(["--at", at] if at else [])]
    expected = lance.dataset(str(shared), version=version).to_table().to_pylist()
    assert rows("cat", *words) == expected and rows("head", *words) == expected[:10]
    assert rows("take", *words, "-1,60,60") == [expected[-1], expected[60], expected[60]]
    assert output("count", *words) == f"{len(expected)}\n"
    assert f": ok, version {version}, {len(expected)} rows" in output("verify", *words)


def test_a_table_numbers_rows_as_take_does(shared):
    assert output("cat", shared, "-w", "id = 251", "--table").split()[-3:] == ["225", "251", "null"]
    assert ids("take", shared, 225) == [251]
    shown = output("take", shared, 225, "-c", "_rowoffset,id", "--table")
    assert shown.split()[:3] == ["#", "_rowoffset", "id"] and shown.split()[-3:] == ["225", "225", "251"]


def test_what_is_not_there_is_named(shared, tmp_path):
    assert "no version 9" in failure("cat", shared, "--at", 9)
    assert '"0"' in failure("cat", shared, "--at", 0)
    assert '"nope"' in failure("count", shared, "--at", "nope")
    assert 'no branch "nope"' in failure("log", shared, "--branch", "nope")
    assert "the dataset has 270 rows" in failure("take", shared, 270)
    assert "no dataset" in failure("cleanup", tmp_path)
    file = write_with_lance(tmp_path / "file", TABLE)
    assert "single file" in failure("cat", file, "--at", 1)
    assert all("needs a dataset" in failure(name, file) for name in ("log", "compact", "cleanup"))


def test_damage_is_named(own):
    victim = next((own / "data").iterdir())
    victim.unlink()
    assert victim.name in failure("verify", own)


def test_inspect_shows_the_bounds_of_all_fragments(shared, tmp_path):
    path = tmp_path / "ours"
    libmini.write_dataset(path, TABLE, max_rows_per_file=70).delete("id = 0")
    bounds = [(each["min"], each["max"], each["nulls"], each["exact"]) for each in inspect(path)["columns"]]
    assert bounds == [(0, 299, 0, False), ("Lima", "Oslo", 100, False)]
    assert re.search(r"100  Lima  Oslo\nnulls, min and max include 1 deleted row\n", output("inspect", path))
    victim = next((path / "data").iterdir())
    victim.unlink()
    assert re.search(f"no statistics: .*{victim.name}", output("inspect", path))
    assert "nulls" not in output("inspect", shared)


def test_a_commit_message_is_read_back_and_stays_text(tmp_path):
    path, table, message = str(tmp_path / "noted"), pa.table({"n": [1]}), "caf\u00e9\n\x1b[2J"
    libmini.write_dataset(path, table, message=message).append(table).append(table, message="")
    lance.write_dataset(
        table, path, mode="append", commit_message="by Lance", transaction_properties={"a": "b"}
    )
    expected = [message, None, "", "by Lance"]
    assert [entry.message for entry in libmini.dataset(path).history()] == expected
    assert [entry["message"] for entry in rows("log", path, "--json")] == expected[::-1]
    assert output("log", path).endswith("  caf\u00e9\\n\\u001b[2J\n")


def test_log_and_inspect_agree_with_lance(shared):
    dataset = lance.dataset(str(shared))
    log = rows("log", shared, "--json")
    assert [(entry["version"], entry["rows"], entry["operation"], entry["tags"]) for entry in log] == [
        (3, 270, "delete", []),
        (2, 300, "append", ["1", "2024", "full"]),
        (1, 200, "overwrite", []),
    ]
    committed = dataset.versions()[-1]["timestamp"].astimezone(datetime.UTC)
    assert log[0]["timestamp"] == committed.strftime("%Y-%m-%dT%H:%M:%SZ")
    assert re.search(r"\n +2 .* 300  append +1, 2024, full\n", output("log", shared))
    assert rows("log", shared, "--json", "--at", "full") == log[1:]

    found = inspect(shared)
    assert (found["version"], found["rows"], found["deleted_rows"]) == (3, 270, 30)
    assert [(each["id"], each["rows"], each["files"][0]["name"]) for each in found["fragments"]] == [
        (each.fragment_id, each.count_rows(), each.data_files()[0].path) for each in dataset.get_fragments()
    ]
    assert {tag["name"] for tag in found["tags"]} == set(dataset.tags.list())
    shown = output("inspect", shared, "--pages")
    assert "version 3, 270 rows in 5 fragments" in shown
    assert found["fragments"][4]["files"][0]["name"] in shown


def test_a_branch_is_read_where_it_was_made_and_after_a_move(own):
    branch = lance.dataset(str(own)).create_branch("trial")
    branch.delete("id >= 5")
    assert ids("cat", own, "--branch", "trial") == [1, 2, 3, 4]
    assert rows("log", own, "--branch", "trial", "--json")[0]["rows"] == 4
    assert "of the branch trial" in output("inspect", own, "--branch", "trial")
    assert [each["name"] for each in inspect(own)["branches"]] == ["trial"]
    moved = own.rename(own.with_name("moved"))
    assert str(own) in failure("cat", moved, "--branch", "trial")
    assert ids("cat", moved, "--branch", "trial", "--moved-from", own) == [1, 2, 3, 4]


def test_a_path_outside_needs_consent(shared, tmp_path, monkeypatch):
    clone = tmp_path / "clone"
    lance.dataset(str(shared)).shallow_clone(str(clone), 3)
    message = failure("cat", clone)
    assert str(shared) in message and message.endswith("with --allow\n") and "allow_paths" not in message
    monkeypatch.chdir(shared.parent)
    for allowed in (shared, shared.name, f"{shared}/", ".", shared.as_uri()):
        assert len(rows("cat", clone, "--allow", allowed)) == 270
    assert "--allow" in failure("verify", clone, "--allow", tmp_path)


def test_a_lancedb_folder_lists_its_tables(shared, tmp_path):
    shutil.copytree(shared, tmp_path / "trips.lance")
    lance.write_dataset(TABLE.slice(0, 2), str(tmp_path / "a b.lance"))
    (tmp_path / "broken.lance/_versions").mkdir(parents=True)
    write_with_lance(tmp_path / "file.lance", TABLE)
    tables = inspect(tmp_path)["tables"]
    assert [(each["name"], each["rows"]) for each in tables] == [("a b", 2), ("broken", None), ("trips", 270)]
    assert "no manifest" in tables[1]["error"]
    assert re.search(r"\ntrips +3 +270", output("inspect", tmp_path))
    assert output("log", tmp_path) == output("inspect", tmp_path)
    for name, *rest in (["head"], ["cat"], ["take", 0], ["count"], ["verify"], ["compact"], ["cleanup"]):
        assert "a b.lance, broken.lance, trips.lance" in failure(name, tmp_path, *rest)


def test_json_prints_as_text(tmp_path):
    table = pa.table({"doc": pa.array(['{"a":[1,null]}', None], pa.json_())})
    lance.write_dataset(table, str(tmp_path / "set"))
    for path in (tmp_path / "set", *(tmp_path / "set/data").iterdir()):
        assert rows("cat", path) == table.to_pylist()


def test_text_from_a_dataset_stays_text(tmp_path):
    path = tmp_path / f"{HOSTILE}.lance"
    table = pa.table({HOSTILE: [HOSTILE]}, metadata={HOSTILE: HOSTILE})
    dataset = lance.write_dataset(table, str(tmp_path / "plain"))
    dataset.update_config({HOSTILE: HOSTILE})
    dataset.tags.create("tag", 1)
    (tmp_path / "plain").rename(path)
    os.rename(path / "_refs/tags/tag.json", path / f"_refs/tags/{HOSTILE}.json")
    for words in (["inspect", "-p"], ["log"], ["cat"], ["compact"], ["cleanup", "-n", "--older-than=0s"]):
        for target in (path, tmp_path):
            done = run(*words, target)
            assert not re.search("[\x1b\u202e]", done.stdout + done.stderr)
    assert "\\u001b" in on_terminal("cat", path)
    assert inspect(path)["config"][HOSTILE] == HOSTILE and inspect(tmp_path)["tables"][0]["name"] == HOSTILE
    assert json.loads(output("cat", path)) == {HOSTILE: HOSTILE}


def test_compact_keeps_the_rows_and_every_file(own):
    before, expected = files_of(own / "data"), lance.dataset(str(own)).to_table()
    assert (
        output("compact", own, "--max-rows-per-file", 100)
        == f"{own}: version 4, 4 fragments rewritten as 2\n"
    )
    assert lance.dataset(str(own)).to_table().sort_by("id") == expected
    assert before.items() <= files_of(own / "data").items()
    output("compact", own, "--quiet")
    assert output("compact", own) == f"{own}: nothing to compact\n"


def test_cleanup_is_safe_by_default_and_does_what_a_dry_run_says(own):
    libmini.write_dataset(own, TABLE.slice(0, 5), mode="overwrite")
    before = files_of(own)
    assert "removed 0 versions and 0 files" in output("cleanup", own)
    assert "removed 0 versions" in output("cleanup", own, "--older-than", "1h")
    *listed, summary = output("cleanup", own, "--older-than", "0s", "--dry-run").splitlines()
    assert "would remove 2 versions" in summary and files_of(own) == before
    assert output("cleanup", own, "--older-than", "0s") == summary.replace("would remove", "removed") + "\n"
    assert before.keys() - files_of(own).keys() == {own / name for name in listed}
    assert [each["version"] for each in lance.dataset(str(own)).versions()] == [2, 4]
    assert lance.dataset(str(own), version="full").to_table() == TABLE
