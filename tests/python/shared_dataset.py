"""A dataset that libmini and Lance both change. A row's values follow from its key, so a set of keys says
what a version must hold."""

import json
import random
from collections.abc import Iterable
from datetime import timedelta
from itertools import count
from pathlib import Path
from typing import Any

import lance
import pyarrow as pa

import libmini
from comparison import same

SCHEMA = pa.schema(
    [
        pa.field("key", pa.int64(), nullable=False),
        ("name", pa.string()),
        ("point", pa.struct([("x", pa.float64()), ("tags", pa.list_(pa.string()))])),
        ("vector", pa.list_(pa.float32(), 4)),
        ("note", pa.json_()),
    ]
)
Extras = tuple[tuple[str, int], ...]  # each added column's name, and a number that it keeps through renames


def rows(keys: Iterable[int], extras: Extras = ()) -> pa.Table:
    keys = list(keys)
    columns = [
        keys,
        [None if key % 7 == 0 else f"name {key % 50}" for key in keys],
        [None if key % 5 == 0 else {"x": key / 4, "tags": ["t"] * (key % 3)} for key in keys],
        [[key % 100, 1, 2, 3] for key in keys],
        [
            None if key % 9 == 0 else json.dumps({"k": [key, "é"]}, separators=(",", ":"), ensure_ascii=False)
            for key in keys
        ],
    ]
    table = pa.table([pa.array(column, field.type) for column, field in zip(columns, SCHEMA)], schema=SCHEMA)
    for name, number in extras:
        table = table.append_column(name, pa.array([number - key for key in keys], pa.int64()))
    return table


def look_up(dataset: Any, expected: pa.Table, column: str, values: Iterable[str | int | None]) -> None:
    """For each value Lance finds exactly the rows that hold it now, through an index if there is one."""
    held = list(zip(expected["key"].to_pylist(), expected[column].to_pylist()))
    for value in values:
        text = f"{column} IS NULL" if value is None else f"{column} = {value!r}"
        found = sorted(dataset.to_table(columns=["key"], filter=text)["key"].to_pylist())
        assert found == sorted(key for key, now in held if now == value), (
            f"Lance finds the wrong rows for {text}"
        )


def check(path: str, keys: set[int], extras: Extras = (), version: int | None = None) -> None:
    """Both read exactly these rows; Lance finds the dataset valid, and its indices agree."""
    expected, theirs = rows(sorted(keys), extras), lance.dataset(path, version=version)
    theirs.validate()
    for reader, table in (
        ("Lance", theirs.to_table()),
        ("libmini", pa.table(libmini.dataset(path, version=version).scan())),
    ):
        found = same(expected, table.sort_by("key"))
        assert found is None, f"{reader} at version {theirs.version}: {found}"
    assert theirs.count_rows() == len(keys), "Lance counts other rows than it scans"
    for key in sorted(keys)[:: max(len(keys) // 3, 1)]:
        for text in (f"key = {key}", *([f"json_extract(note, '$.k[0]') = '{key}'"] if key % 9 else [])):
            assert theirs.to_table(columns=["key"], filter=text)["key"].to_pylist() == [key], (
                f"Lance misses {text}"
            )
    for column in ("name", *dict(extras)):
        look_up(theirs, expected, column, expected[column][:1].to_pylist())


def row_ids(path: str) -> dict[int, int]:
    return dict(zip(*lance.dataset(path).to_table(columns=["key"], with_row_id=True).to_pydict().values()))


def index_names(path: str) -> set[str]:
    """Raises if an index has outlived its column."""
    return {index.name for index in lance.dataset(path).describe_indices()}


class History:
    """Each public method is one step, taken by libmini or, where it is named so, by Lance."""

    def __init__(self, r: random.Random, path: str) -> None:
        self.r, self.path, self.next_key, self.stable = r, path, 0, r.random() < 0.5
        self.extras: Extras = ()
        self.keys: set[int] = set()
        self.past: dict[int, tuple[set[int], Extras]] = {}
        self.tagged: set[int] = set()
        version = r.choice(("2.1", "2.2"))
        if r.random() < 0.5:
            libmini.write_dataset(
                path, self._more(), file_version=version, stable_row_ids=self.stable, max_rows_per_file=40
            )
            made = lance.dataset(path)
            assert (made.data_storage_version, made.has_stable_row_ids) == (version, self.stable), (
                "options were ignored"
            )
            assert all(fragment.count_rows() <= 40 for fragment in made.get_fragments()), (
                "a fragment is too long"
            )
        else:
            options = {"enable_stable_row_ids": self.stable, "enable_v2_manifest_paths": r.random() < 0.5}
            lance.write_dataset(
                self._more(), path, data_storage_version=version, max_rows_per_file=40, **options
            )
        self._note()

    def _more(self) -> pa.Table:
        keys = range(self.next_key, self.next_key + self.r.randint(1, 120))
        self.next_key, self.keys = keys.stop, self.keys | set(keys)
        return rows(keys, self.extras)

    def _fewer(self) -> str:
        low = self.r.randrange(self.next_key)
        high = low + self.r.choice((1, 5, 70))
        self.keys = {key for key in self.keys if not low <= key < high}
        return f"key >= {low} AND key < {high}"

    def _free_name(self) -> str:
        """Often one that a dropped or renamed column had, and that the data files still hold."""
        return next(name for n in count() if (name := f"extra{n}") not in dict(self.extras))

    def _some_extra(self) -> str:
        """One of at least two, sometimes freshly indexed: chance alone seldom gets that far."""
        while len(self.extras) < 2:
            self.add_column()
        if self.r.random() < 0.25:
            self.lance_index()
        return self.r.choice(self.extras)[0]

    def _indexable(self) -> dict[str, str]:
        """The column that an index of each name would be on."""
        return {"key": "key", "name": "name"} | {f"index{number}": name for name, number in self.extras}

    def _note(self) -> None:
        check(self.path, self.keys, self.extras)
        version, hint = (
            lance.dataset(self.path).version,
            Path(self.path, "_versions", "latest_version_hint.json"),
        )
        assert not hint.exists() or json.loads(hint.read_text())["version"] == version, (
            "the version hint is stale"
        )
        self.past[version] = self.keys, self.extras

    def append(self) -> None:
        table = self._more()
        shuffled = table.select(self.r.sample(table.column_names, table.num_columns))
        libmini.write_dataset(self.path, shuffled, mode="append", max_rows_per_file=50)

    def overwrite(self) -> None:
        self.keys, self.extras = set(), ()
        libmini.write_dataset(self.path, self._more(), mode="overwrite")

    def delete(self) -> None:
        libmini.dataset(self.path).delete(self._fewer())

    def upsert(self) -> None:
        old = rows(self.r.sample(sorted(self.keys), min(len(self.keys), 9)), self.extras)
        changed = old.set_column(1, "name", pa.array(["changed"] * len(old), pa.string()))
        libmini.dataset(self.path).upsert(changed, on="key")
        now = pa.concat_tables([rows(self.keys - set(old["key"].to_pylist()), self.extras), changed])
        stale = old["name"].to_pylist()  # which an index on the column still holds
        look_up(lance.dataset(self.path), now, "name", [*stale, "changed"])
        libmini.dataset(self.path).upsert(pa.concat_tables([old, self._more()]), on="key")

    def add_column(self) -> None:
        dataset, name = libmini.dataset(self.path), self._free_name()
        self.extras += ((name, self.r.getrandbits(40)),)
        dataset.add_columns(
            rows(pa.table(dataset.scan(["key"]))["key"].to_pylist(), self.extras).select([name])
        )

    def drop_column(self) -> None:
        dropped = self._some_extra()
        libmini.dataset(self.path).drop_columns([dropped])
        self.extras = tuple((name, number) for name, number in self.extras if name != dropped)

    def rename_column(self) -> None:
        old, new = self._some_extra(), self._free_name()
        libmini.dataset(self.path).rename_columns({old: new})
        self.extras = tuple((new if name == old else name, number) for name, number in self.extras)

    def compact(self) -> None:
        libmini.dataset(self.path).compact()
        after = lance.dataset(self.path)
        assert after.has_index or len(after.get_fragments()) <= 1, "small fragments were not joined"

    def restore(self) -> None:
        version = self.r.choice(sorted(self.past))
        libmini.dataset(self.path, version=version).restore()
        self.keys, self.extras = self.past[version]

    def tag(self) -> None:
        dataset = libmini.dataset(self.path)
        dataset.tag(name := f"tag-{self.r.getrandbits(32)}")
        assert lance.dataset(self.path, version=name).version == dataset.version
        self.tagged.add(dataset.version)

    def cleanup(self) -> None:
        libmini.dataset(self.path).cleanup(older_than=timedelta(0))
        kept = {max(self.past), *self.tagged}
        assert {entry["version"] for entry in lance.dataset(self.path).versions()} == kept, (
            "cleanup kept other versions"
        )
        fragments = [
            fragment for version in kept for fragment in lance.dataset(self.path, version).get_fragments()
        ]
        named = {file.path for fragment in fragments for file in fragment.data_files()}
        assert {file.name for file in Path(self.path).glob("data/*")} == named, (
            "cleanup kept other data files"
        )
        self.past = {version: self.past[version] for version in kept}

    def lance_append(self) -> None:
        lance.write_dataset(self._more(), self.path, mode="append")

    def lance_delete(self) -> None:
        lance.dataset(self.path).delete(self._fewer())

    def lance_compact(self) -> None:
        lance.dataset(self.path).optimize.compact_files()

    def lance_index(self) -> None:
        for name, column in self._indexable().items():
            lance.dataset(self.path).create_scalar_index(
                column, self.r.choice(("BTREE", "BITMAP")), name=name
            )
