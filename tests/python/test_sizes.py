"""Data on which one unlucky choice of the writer's would make the file many times too large."""

import json

import numpy as np
import pyarrow as pa
import pytest

from exchange import VERSIONS, assert_stores, written


def documents(count, events):
    rng = np.random.default_rng(events)
    kinds = np.array([json.dumps({"id": i, "kind": "click"}) for i in range(2_000)])
    return pa.array([",".join(rng.choice(kinds, events)) for _ in range(count)])


ARRANGEMENTS = {
    "distinct": lambda values: values,
    "one": lambda values: values[:1],
    "pairs": lambda values: values.take(np.arange(8) // 2),
    "all_equal": lambda values: values.take([0] * 6),
    "in_lists": lambda values: pa.array([[value] for value in values.to_pylist()]),
    "in_structs": lambda values: pa.array([{"docs": [value]} for value in values.to_pylist()]),
}


@pytest.mark.parametrize("events", [5_000, 20_000])
@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
@pytest.mark.parametrize("options", [{}, {"compression": "zstd"}, {"version": "2.1"}], ids=str)
def test_large_values_are_compressed(lance, tmp_path, events, arrangement, options):
    table = pa.table({"x": ARRANGEMENTS[arrangement](documents(4, events))})
    assert_stores(lance, tmp_path / "f", table, **options)
    assert (tmp_path / "f").stat().st_size < 0.15 * table.nbytes


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("place", [0, 0.31, 0.5])
@pytest.mark.parametrize("kind", ["strings", "numbers"])
def test_a_stretch_of_noise_does_not_turn_compression_off(kind, place, version):
    rng = np.random.default_rng(0)
    if kind == "strings":
        tame = [b"GET /users?id=%d" % i for i in rng.integers(0, 10**6, 50_000)]
        noise = [rng.bytes(40) for _ in range(2_500)]
    else:
        tame, noise = (np.arange(200_000) / 4).tolist(), np.frombuffer(rng.bytes(100_000)).tolist()

    def size(at):
        table = pa.table({"x": tame[:at] + noise + tame[at:]})
        return len(written(table, compression="zstd", version=version))

    assert size(int(place * len(tame))) < 1.2 * size(len(tame))


def test_a_long_value_is_compressed_in_steps_at_a_slow_level(lance, tmp_path):
    table = pa.table({"x": documents(1, 20_000)})
    assert_stores(lance, tmp_path / "f", table, compression="zstd", compression_level=10)
    assert (tmp_path / "f").stat().st_size < len(written(table, compression="zstd"))
