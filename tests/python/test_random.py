"""Random nested tables, in both directions. MINI_SEEDS is how many to try, or a range such as 700:701."""

import os
from collections import Counter

import pyarrow as pa
import pytest

import libmini
from exchange import assert_reads, difference
from tables.generator import Generator

SEEDS = range(*map(int, os.environ.get("MINI_SEEDS", "150").split(":")))


@pytest.fixture(scope="module")
def tally():
    """Lance fails on some tables, which must not leave one direction untested. `pytest -s` shows it."""
    counts = Counter()
    yield counts
    print("\n", dict(counts))
    assert counts["Lance's file was compared"] + 2 >= counts["Lance failed on its own file"]
    assert counts["our file was compared"] >= 19 * (counts["a row was unsplittable"] - 1)
    assert counts["our file was compared"] > 0 or len(SEEDS) == 1


def our_options(generator):
    return {
        "version": generator.version,
        "compression": generator.choose([None, None, None, "zstd", "lz4"]),
        "page_bytes": generator.choose([None, None, 2_000, 30_000]),
        "buffer_bytes": generator.choose([None, 1]),
        "checksums": generator.chance(0.8),
    }


def check_lances_file(lance, path, table, version, options):
    """Gives whether there was anything to compare."""
    if lance.write(path, table, version, **options):
        return False
    if lance.check(path, table) is None:
        assert_reads(path, table)
        return True
    found = lance.read(path)
    if not isinstance(found, pa.Table):
        return False
    # Either its writer or its reader is at fault. Format 2.0, for one, drops the nulls of structs.
    assert difference(path, found) is None or difference(path, table) is None
    return True


def check_our_file(lance, path, table, options):
    """Gives whether the table was stored."""
    with_empty_batches = [part for batch in table.to_batches() for part in (batch[:0], batch)]
    try:
        libmini.write(path, pa.Table.from_batches(with_empty_batches, table.schema), **options)
    except libmini.UnsupportedError as error:
        assert "full-zip cannot hold its values" in str(error)
        return False
    assert_reads(path, table, batch_rows=len(table) // 3 + 1)
    assert lance.check(path, table) is None
    return True


@pytest.mark.parametrize("seed", SEEDS)
def test_both_directions(lance, tally, tmp_path, seed):
    generator = Generator(seed, "2.1" if seed % 3 == 0 else "2.2")
    table, options, path = generator.table(), our_options(generator), tmp_path / "random.lance"
    paging = generator.choose([{}, {"data_cache_bytes": 1}])
    for version in ["2.1", "2.0"] if generator.version == "2.1" else ["2.2"]:
        compared = check_lances_file(lance, path, table, version, paging)
        tally["Lance's file was compared" if compared else "Lance failed on its own file"] += 1
    stored = check_our_file(lance, path, table, options)
    tally["our file was compared" if stored else "a row was unsplittable"] += 1
    path.unlink(missing_ok=True)


@pytest.mark.parametrize("seed", range(40))
def test_old_lance_reads_our_file(old_lance, tmp_path, seed):
    generator = Generator(seed, "2.1", for_old_lance=True)
    table = generator.table()
    libmini.write(tmp_path / "f", table, **our_options(generator))
    assert old_lance.check(tmp_path / "f", table) is None
