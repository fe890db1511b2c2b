"""Every table in tables/, between libmini and three releases of Lance. See docs/compatibility.md."""

import functools

import pyarrow as pa
import pytest

import libmini
from exchange import VERSIONS, assert_reads, without_keys
from tables import SHAPES

NEEDS_2_2 = {
    *("type_map", "nesting_maps", "maps_hiding_entries", "nesting_fixed_size_lists_of_structs"),
    *("fixed_lists_of_structs_beside_others", "required_fields_in_null_fixed_lists"),
}
STORED_AS_LISTS = {"fixed_lists_of_size_zero", "fixed_lists_of_strings"}
# These are stored the ordinary way, so Lance is not shown their packed key.
UNPACKED = {"2.2": {"packed_boolean_child", "packed_null_children"}}
UNPACKED["2.1"] = UNPACKED["2.2"] | {"forced_packed_variable"}
LANCE_CANNOT_READ = {"zero_width_values"}
OLD_LANCE_CANNOT_READ = LANCE_CANNOT_READ | {
    *("blobs_empty_and_null", "type_list", "type_timestamp_and_duration", "fixed_lists_of_null_type"),
}
# What Lance cannot both write and read back.
LANCE_CANNOT_STORE = {
    "2.2": {
        *(LANCE_CANNOT_READ | UNPACKED["2.2"] | STORED_AS_LISTS),
        *("null_structs_over_two_lists", "sparse_row_over_vectors", "too_wide_for_miniblock"),
        "schema_punctuated_names",
    }
}
LANCE_CANNOT_STORE["2.1"] = LANCE_CANNOT_STORE["2.2"] | UNPACKED["2.1"] | NEEDS_2_2

build = functools.lru_cache(1)(lambda name: SHAPES[name]())


def is_refused(name, version):
    return version == "2.1" and name in NEEDS_2_2


def check_our_file(peer, unreadable, path, name, version):
    table = build(name)
    libmini.write(path, table, version=version)
    assert_reads(path, table)
    shown = without_keys(table, "lance-encoding:packed") if name in UNPACKED[version] else table
    if name in STORED_AS_LISTS:
        with libmini.open(path) as file:
            shown = pa.table(file.scan(stored_types=True))
        assert shown.to_pylist() == table.to_pylist()
    problem = peer.check(path, shown)
    if name in unreadable:
        assert problem and problem.startswith("raised"), problem or "Lance reads it: take it off the list"
    else:
        assert problem is None


@pytest.mark.parametrize("name", SHAPES)
class TestTable:
    @pytest.mark.parametrize("version", VERSIONS)
    def test_our_file(self, lance, tmp_path, name, version):
        if is_refused(name, version):
            with pytest.raises(libmini.UnsupportedError, match="field .* cast it to"):
                libmini.Writer(tmp_path / "f", build(name).schema, version=version)
        else:
            check_our_file(lance, LANCE_CANNOT_READ, tmp_path / "f", name, version)

    @pytest.mark.parametrize("version", VERSIONS)
    def test_lances_file(self, lance, tmp_path, name, version):
        path, table = tmp_path / "f", build(name)
        problem = lance.write(path, table, version) or lance.check(path, table)
        is_listed = name in LANCE_CANNOT_STORE[version]
        assert bool(problem) == is_listed, problem or "Lance stores it: take it off the list"
        if not problem:
            assert_reads(path, table)


@pytest.mark.parametrize("name", [name for name in SHAPES if not is_refused(name, "2.1")])
def test_old_lance_reads_our_file(old_lance, tmp_path, name):
    check_our_file(old_lance, OLD_LANCE_CANNOT_READ, tmp_path / "f", name, "2.1")


@pytest.mark.parametrize("name", SHAPES)
def test_an_early_reader_of_2_2_reads_our_file(early_2_2_lance, tmp_path, name):
    check_our_file(early_2_2_lance, OLD_LANCE_CANNOT_READ, tmp_path / "f", name, "2.2")


@pytest.mark.parametrize("version", ["2.1", "2.0"])
@pytest.mark.parametrize(
    "name",
    [
        *("type_integer", "type_string_and_binary", "type_dictionary", "type_fixed_size_list"),
        *("nesting_no_nulls", "fsst_tiny_codes", "huge_strings", "runs_across_chunks", "packed_fixed_width"),
    ],
)
def test_old_lances_file(old_lance, tmp_path, name, version):
    assert old_lance.write(tmp_path / "f", build(name), version) is None
    assert_reads(tmp_path / "f", build(name))
