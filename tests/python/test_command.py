"""The mini command's arguments, selections, reports, rewrites and failures."""

import os
import re
import shlex
import signal
import subprocess
import sys
import termios
import time
from decimal import Decimal

import lance
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lance.file import LanceFileReader, LanceFileWriter

import libmini
from command_support import (
    ROOT,
    command,
    failure,
    inspect,
    on_terminal,
    output,
    rows,
    run,
    write_with_lance,
)

COMMANDS = ["inspect", "head", "cat", "take", "count", "verify", "rewrite", "log", "compact", "cleanup"]
COUNT = 20_000
TABLE = pa.table(
    {
        "id": range(COUNT),
        "name": [f"name {i * i}" for i in range(COUNT)],
        "point": [{"x": i / 4, "y": -i} for i in range(COUNT)],
        "a,b": [[i] * (i % 3) for i in range(COUNT)],
    }
)


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    return write_with_lance(tmp_path_factory.mktemp("lance") / "theirs.lance", TABLE, "2.1")


@pytest.fixture(scope="module")
def ours(theirs):
    path = theirs.with_name("ours.lance")
    output("rewrite", theirs, path, "--version", "2.2")
    return path


@pytest.fixture
def damaged(ours, tmp_path):
    """Has one bit flipped in the first page of `id`."""
    data = bytearray(ours.read_bytes())
    with libmini.open(ours) as file:
        start, stop = max(file.scan(["id"], stop=1).byte_ranges(), key=lambda span: span[1] - span[0])
    data[(start + stop) // 2] ^= 1
    (tmp_path / "damaged.lance").write_bytes(data)
    return tmp_path / "damaged.lance"


def read_with_lance(path):
    return LanceFileReader(str(path)).read_all().to_table()


def test_version_and_help():
    assert re.fullmatch(r"mini \d+\.\d+\.\d+\n", output("--version"))
    assert all(f"\n  {name} " in output("--help") for name in COMMANDS)
    bare = run()
    assert (bare.returncode, bare.stdout, bare.stderr) == (2, "", output("--help"))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_is_in_the_help_and_the_manual(name):
    text = output(name, "--help")
    assert text == output("help", name) and text.startswith(f"Usage: mini {name} ")
    assert max(map(len, text.splitlines())) <= 80
    manual = (ROOT / "docs/command.md").read_text()
    assert all(f"`{option}" in manual for option in re.findall(r"--[a-z-]+", text))


@pytest.mark.parametrize(
    "line, word",
    [
        ("show f", "show"),
        ("--nope", "--nope"),
        ("cat", "PATH"),
        ("cat f g", "PATH"),
        ("cat f --pages", "--pages"),
        ("cat f --json=1", "no value"),
        ("cat f --columns", "NAMES"),
        ("cat f --rows 1:2:3", "1:2:3"),
        ("take f", "ROWS"),
        ("take f 1,,2", "row number"),
        ("head f -n -1", "COUNT"),
        ("head f -n 99999999999999999999", "COUNT"),
        ("verify f -j0", "COUNT"),
        ("take f 1 --where a", "--where"),
        ("count f --where a&&b", "position 2"),
        ("cat f --at=", "VERSION|TAG"),
        ("compact f --at 1", "--at"),
        ("cleanup f --older-than 7", "AGE"),
        ("cleanup f --older-than -1d", "AGE"),
        ("cleanup f --older-than 1month", "AGE"),
        ("cleanup f --older-than 1m", "AGE"),
        ("rewrite f", "IN OUT"),
        ("rewrite f g --version 2.0", "2.1|2.2"),
        ("rewrite f g --compression gzip", "zstd"),
        ("rewrite f g --compression-level 3", "zstd"),
    ],
)
def test_a_wrong_command_line(line, word):
    assert word in failure(*line.split(), code=2)


@pytest.mark.parametrize(
    "line, ids",
    [
        ("head", range(10)),
        ("head -n3", range(3)),
        ("head --rows 0", []),
        ("head --rows=999999", range(COUNT)),
        ("cat -j1", range(COUNT)),
        ("cat --rows :2,5,7:9", [0, 1, 5, 7, 8]),
        ("cat --rows -2: --rows 9:3", [COUNT - 2, COUNT - 1]),
        ("cat --rows 19999:99999999999999999999999", [COUNT - 1]),
        ("take 7,3 3 -1 -20000", [7, 3, 3, COUNT - 1, 0]),
        ("take --rows 5:7,:2", [5, 6, 0, 1]),
        ("take 10000:,:10000", [*range(10_000, COUNT), *range(10_000)]),
    ],
)
def test_rows_are_selected(ours, line, ids):
    name, *rest = line.split()
    assert rows(name, ours, *rest) == TABLE.take(pa.array(ids, "int64")).to_pylist()


def test_columns_are_selected(ours):
    assert (
        output("take", ours, 4, "-c", "point.y,`a,b`", "-c", "id") == '{"point":{"y":-4},"a,b":[4],"id":4}\n'
    )


def test_a_terminal_gets_a_table_with_row_numbers(ours):
    shown = on_terminal("take", ours, "12,3", "-c", "name")
    assert shown == " #  name\n──  ────────\n12  name 144\n 3  name 9\n"
    assert output("take", ours, "12,3", "-c", "name", "--table") == shown
    assert on_terminal("head", ours, "--json") == output("head", ours)


def test_a_file_of_no_rows(tmp_path):
    path = write_with_lance(tmp_path / "t.lance", TABLE.select(["id"]).slice(0, 0))
    assert output("cat", path) == ""
    assert output("head", path, "--table") == "#  id\n─  ──\n"
    assert "0 rows" in output("rewrite", path, path) and "0 rows" in output("inspect", "-p", path)
    assert "out of range" in failure("take", path, 0)


def test_what_is_not_there_is_named(ours, tmp_path):
    assert "row 20000 is out of range: the file has 20000 rows" in failure("take", ours, COUNT)
    assert "row -20001 is out of range" in failure("take", ours, -COUNT - 1)
    assert "nope" in failure("cat", ours, "-c", "nope")
    message = failure("cat", tmp_path / "none.lance")
    assert "No such file" in message and message.count("none.lance") == 1
    assert "-dash" in failure("cat", "--", "-dash")
    assert "nowhere" in failure("rewrite", ours, tmp_path / "nowhere/out.lance")


@pytest.mark.parametrize("name", COMMANDS)
def test_other_files_are_told_apart(ours, tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("other")
    pq.write_table(TABLE.slice(0, 10), folder / "a")
    lance.write_dataset(TABLE.slice(0, 10), str(folder / "b"))
    (folder / "c").write_bytes(ours.read_bytes()[:-100])
    rest = {"take": [0], "rewrite": [folder / "out"]}.get(name, [])
    assert "Parquet" in failure(name, folder / "a", *rest)
    if name == "rewrite":
        assert re.search("dataset.*data/", failure(name, folder / "b", *rest))
    assert "truncated" in failure(name, folder / "c", *rest)
    assert not (folder / "out").exists()


@pytest.mark.parametrize("version", ["2.0", "2.1", "2.2"])
def test_inspect_agrees_with_lance(tmp_path, version):
    path = write_with_lance(tmp_path / "t.lance", TABLE, version)
    found, metadata = inspect(path), LanceFileReader(str(path)).metadata()
    assert (found["version"], found["rows"], found["bytes"]) == (version, COUNT, path.stat().st_size)
    assert not found["has_checksums"]
    assert [field["name"] for field in found["fields"]] == ["id", "name", "point", "x", "y", "a,b", "item"]
    assert [[page["bytes"] for page in column["pages"]] for column in found["columns"]] == [
        [sum(buffer.size for buffer in page.buffers) for page in column.pages] for column in metadata.columns
    ]
    assert sum(column["share"] for column in found["columns"]) == pytest.approx(1, abs=1e-4)
    assert rows("cat", path) == TABLE.to_pylist()


def test_inspect_draws_each_share(ours):
    overview, _, columns, pages = output("inspect", "--pages", ours).split("\n\n")
    assert "Lance 2.2, 20,000 rows" in overview and overview.endswith("), checksums, statistics")
    found = inspect(ours)["columns"]
    assert [column["path"] for column in found] == ["id", "name", "point.x", "point.y", "`a,b`.item"]
    for column, line in zip(found, columns.splitlines()[2:], strict=True):
        assert line.startswith(column["path"]) and column["pages"][0]["values"] in line
        assert abs(line.count("█") - 12 * column["share"]) <= 1
        assert rows("head", ours, "-n1", "-c", column["path"])
    assert len(pages.splitlines()) - 2 == sum(len(column["pages"]) for column in found)


def test_inspect_lists_each_layout_of_a_column(tmp_path):
    sparse = pa.table({"l": [[1]] * 5000 + [[]] * 800_000 + [[2]] * 5000})
    path = write_with_lance(tmp_path / "t.lance", sparse)
    output("rewrite", path, path)
    layouts = [page["layout"] for page in inspect(path)["columns"][0]["pages"]]
    counts = re.findall(r"(\d+)  (mini-block|all-null)", output("inspect", path))
    assert {layout for _, layout in counts} == {"mini-block", "all-null"}
    assert sum(int(count) for count, _ in counts) == len(layouts)


def test_inspect_spells_bounds_as_cat_spells_values(tmp_path):
    ordered = {
        "int": pa.array([-5, 7], "int8"),
        "unsigned": pa.array([1, 2**64 - 1], "uint64"),
        "flag": pa.array([False, True]),
        "single": pa.array([0.1, float("inf")], "float32"),
        "half": pa.array([-0.1, 65504], "float32").cast("float16"),
        "decimal": pa.array([Decimal("-0.05"), Decimal("12.50")], pa.decimal64(9, 2)),
        "day": pa.array([-1, 19782], "date32"),
        "day64": pa.array([0, 86_400_000], "date64"),
        "time": pa.array([1, 86_399_999], pa.time32("ms")),
        "instant": pa.array([-1, 10**15], pa.timestamp("us", "Asia/Tokyo")),
        "duration": pa.array([-1, 90], pa.duration("s")),
        "text": pa.array(["\x1b", "東京"]).dictionary_encode(),
        "bytes": pa.array([b"", b"\xff"]),
    }
    path = tmp_path / "t.lance"
    libmini.write(path, pa.table(ordered).take([0, None, 1, None]))
    low, _, high, _ = rows("cat", path)
    assert {
        each["path"]: (each["min"], each["max"], each["nulls"], each["exact"])
        for each in inspect(path)["columns"]
    } == {name: (low[name], high[name], 2, True) for name in ordered}
    shown = output("inspect", path)
    assert re.search(r"\nday +date32:day +6 +2  1969-12-31 +2024-02-29\n", shown) and "\x1b" not in shown


def test_inspect_tells_where_bounds_are_loose_or_absent(tmp_path, theirs):
    libmini.write(tmp_path / "t", pa.table({"long": ["x" * 99], "nan": [float("nan")], "list": [[1]]}))
    long, nan, items = inspect(tmp_path / "t")["columns"]
    assert long["min"] < "x" * 99 < long["max"] and not long["exact"]
    assert (nan["min"], nan["max"], nan["nans"]) == (None, None, 1) and "nulls" not in items
    assert "nulls" not in output("inspect", theirs)


def test_verify_checks_every_file(ours, theirs, damaged):
    done = run("verify", ours, damaged, theirs)
    first, second = done.stdout.splitlines()
    assert first == f"{ours}: ok, 20,000 rows, checksums match" and "no checksums" in second
    assert done.returncode == 1 and re.search(r"damaged\.lance: .*\bid\b.*checksum", done.stderr)
    assert output("verify", "--quiet", damaged, "--columns", "name") == ""


def test_damage_stops_printing_unless_checksums_are_off(damaged):
    assert "checksum" in failure("cat", damaged)
    assert len(rows("cat", damaged, "--no-checksums")) == COUNT


def test_progress_is_drawn_and_erased_on_a_terminal(ours, tmp_path):
    for words in (["verify", ours], ["rewrite", ours, tmp_path / "out"]):
        assert re.fullmatch(r"(\r\w+ing +\d+% [█-▏·]{30})+\r\x1b\[K.*rows.*\n", on_terminal(*words))
        assert on_terminal(*words, "--quiet") == ""


@pytest.mark.parametrize("compression", ["auto", "none", "lz4", "zstd", "fsst"])
@pytest.mark.parametrize("version", ["2.1", "2.2"])
def test_lance_reads_a_rewrite(theirs, tmp_path, version, compression):
    path = tmp_path / "out.lance"
    output("rewrite", theirs, path, "--version", version, "--compression", compression)
    assert read_with_lance(path).equals(TABLE, check_metadata=True)
    found = inspect(path)
    assert found["fields"] == inspect(theirs)["fields"]
    assert found["version"] == version and found["has_checksums"] and found["columns"][0]["has_statistics"]
    if compression not in ("auto", "none"):
        assert compression in found["columns"][1]["pages"][0]["values"]


KINDS_OF_DATA = {
    "mixed": TABLE,
    "numbers": TABLE.select(["id", "point"]),
    "categories": pa.table({"c": [f"category {i % 500}" for i in range(COUNT)]}),
    "documents": pa.table({"d": [f"paragraph {i} " * 60 for i in range(500)]}),
    "long values": TABLE.slice(0, 5000).append_column("l", [["book " * 20_000, *[None] * 4999]]),
    "decimals": TABLE.append_column("d", pa.array(range(COUNT), pa.decimal128(20, 2))),
}


@pytest.mark.parametrize("compression", ["auto", "none", "lz4", "zstd", "fsst"])
@pytest.mark.parametrize("kind", KINDS_OF_DATA)
def test_a_rewrite_keeps_the_compression(tmp_path, kind, compression):
    def codecs(path):
        columns = inspect(path)["columns"]
        return [{(page["values"], page["dictionary"]) for page in each["pages"]} for each in columns]

    source, first, second = (tmp_path / name for name in "abc")
    libmini.write(source, KINDS_OF_DATA[kind], compression="zstd")
    output("rewrite", source, first, "--compression", compression)
    output("rewrite", first, second)
    assert codecs(second) == codecs(first)
    if (kind, compression) == ("mixed", "auto"):
        assert codecs(first) != codecs(source)


@pytest.mark.parametrize("before, after", [("2.0", "2.2"), ("2.1", "2.1"), ("2.2", "2.2")])
def test_a_rewrite_in_place_keeps_ids_metadata_and_buffers(tmp_path, before, after):
    field = pa.field("n", pa.int64(), metadata={"lance:field_id": "40", "unit": "m"})
    table = pa.table([[1, 2]], schema=pa.schema([field], metadata={"origin": "test"}))
    path = tmp_path / "t.lance"
    with LanceFileWriter(str(path), table.schema, version=before) as writer:
        writer.write_batch(table)
        buffers = {writer.add_global_buffer(data): data for data in (b"first", b"2" * 100_000)}
    old = inspect(path)
    output("rewrite", path, path, "--compression=zstd", "--compression-level=5")
    new = inspect(path)
    assert new["version"] == after and new["fields"][0]["id"] == 40
    assert [new[key] for key in ("metadata", "buffers")] == [old[key] for key in ("metadata", "buffers")]
    assert new["fields"][0]["metadata"]["unit"] == "m" and rows("cat", path) == table.to_pylist()
    assert {index: LanceFileReader(str(path)).read_global_buffer(index) for index in buffers} == buffers
    assert re.search("unit=m.*origin=test.*global buffer", output("inspect", path), re.DOTALL)
    assert os.listdir(tmp_path) == ["t.lance"]


def test_a_rewrite_says_when_a_field_chooses_its_compression(tmp_path):
    field = pa.field("n", pa.int64(), metadata={"lance-encoding:compression": "lz4"})
    path = write_with_lance(tmp_path / "t.lance", pa.table([[1]], schema=pa.schema([field])))
    done = run("rewrite", path, path, "--compression", "zstd")
    assert done.returncode == 0 and 'such as "n"' in done.stderr


@pytest.mark.parametrize("version", ["2.0", "2.1", "2.2"])
def test_blobs_print_and_survive_a_rewrite(tmp_path, version):
    values = [b"abc", None, b"\x01" * 5000]
    if version == "2.2":
        table = pa.table([lance.blob_array(values)], schema=pa.schema([lance.blob_field("b")]))
    else:
        field = pa.field("b", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
        table = pa.table([values], schema=pa.schema([field]))
    table = table.append_column("after", pa.array([1, 2, 3]))
    lance.write_dataset(table, str(tmp_path / "set"), data_storage_version=version)
    (path,) = (tmp_path / "set/data").glob("*.lance")
    output("rewrite", path, tmp_path / "out")
    for each in (path, tmp_path / "out"):
        assert [row["b"] for row in rows("cat", each, "--blobs", "bytes")] == [v and v.hex() for v in values]
        assert rows("take", each, 2, "--blobs", "descriptors")[0]["b"]["size"] == 5000
    assert inspect(tmp_path / "out")["fields"][-1]["id"] == inspect(path)["fields"][-1]["id"]


def test_a_failed_rewrite_leaves_the_old_file(ours, damaged, tmp_path):
    target = tmp_path / "old"
    target.write_text("old")
    assert "damaged.lance" in failure("rewrite", "--force", damaged, target)
    limited = ["sh", "-c", 'ulimit -f 16 && exec "$@"', "sh", *command("rewrite", "-f", ours, target)]
    done = subprocess.run(limited, capture_output=True, text=True)
    assert done.returncode == 1 and "too large" in done.stderr and str(target) in done.stderr
    assert target.read_text() == "old" and sorted(os.listdir(tmp_path)) == ["damaged.lance", "old"]


@pytest.mark.skipif(sys.platform != "linux", reason="watches the process through /proc")
def test_an_interrupted_rewrite_leaves_nothing(ours, tmp_path):
    def catches_sigterm(pid):
        with open(f"/proc/{pid}/status") as status:
            return int(re.search(r"SigCgt:\s*(\w+)", status.read())[1], 16) & 1 << (signal.SIGTERM - 1)

    # A terminal whose output is suspended holds the command at its first progress bar.
    master, terminal = os.openpty()
    termios.tcflow(terminal, termios.TCOOFF)
    with subprocess.Popen(command("rewrite", ours, tmp_path / "out"), stderr=terminal) as process:
        while process.poll() is None and not catches_sigterm(process.pid):
            time.sleep(0.01)
        process.terminate()
        termios.tcflow(terminal, termios.TCOON)
    os.close(master)
    os.close(terminal)
    assert process.returncode == -signal.SIGTERM and os.listdir(tmp_path) == []


def test_a_closed_pipe_is_quiet_but_hides_no_damage(ours, damaged):
    reader, writer = os.pipe()
    os.close(reader)
    for words in (["cat", ours], ["cat", "--table", ours], ["inspect", ours], ["--help"]):
        done = run(*words, stdout=writer)
        assert (done.returncode, done.stderr) == (0, "")
    assert run("verify", ours, damaged, stdout=writer).returncode == 1
    os.close(writer)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["cat", "head", "inspect", "verify"])
def test_a_full_disk_is_an_error(ours, name):
    with open("/dev/full", "w") as full:
        done = run(name, ours, stdout=full)
    assert done.returncode == 1 and "No space left" in done.stderr


def test_the_examples_of_the_manual(tmp_path, monkeypatch):
    def without_sizes(text):
        """Times differ, and sizes and codecs move as the writer improves; the manual need not follow."""
        text = re.sub(r"\S+Z|libmini [\d.]+", "", text)
        text = re.sub(r"[\d.]+ (B|KiB)|[\d.]+%|[█-▏─]|(?<=mini-block).*", "", text)
        return [line.split() for line in text.splitlines()]

    manual = (ROOT / "docs/command.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    examples = re.findall(r"^\$ mini (.*)\n((?:(?!\$ |```).*\n)*)", manual, re.MULTILINE)
    assert {line.split()[0] for line, _ in examples} == set(COMMANDS)
    for line, shown in examples:
        assert without_sizes(output(*shlex.split(line))) == without_sizes(shown), line


def test_rewrite_replaces_another_format_only_by_force(ours, tmp_path):
    target = tmp_path / "b.parquet"
    target.write_bytes(b"PAR1 precious PAR1")
    assert "--force" in failure("rewrite", ours, target)
    assert target.read_bytes() == b"PAR1 precious PAR1"
    output("rewrite", ours, target, "--force")
    output("rewrite", ours, target)


def test_paths_as_people_type_them(ours, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    output("rewrite", ours, (tmp_path / "my 100%.lance").as_uri())
    for typed in ("~/my 100%.lance", f"file://localhost{tmp_path}/my%20100%25.lance"):
        assert "ok" in output("verify", typed)
    assert "host" in failure("verify", "file://elsewhere/f.lance", code=2)
