"""Random nested schemas and data, from a seed."""

import numpy as np
import pyarrow as pa

from .builders import Random, lists, nested, validity, with_nulls

_INTEGERS = [pa.type_for_alias(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
_NUMBERS = [*_INTEGERS, pa.float16(), pa.float32(), pa.float64()]
_STRINGS = [pa.string(), pa.large_string(), pa.binary(), pa.large_binary()]
_OTHER_FIXED = [
    *(pa.decimal128(20, 3), pa.decimal256(40, -2), pa.date32(), pa.date64(), pa.time32("ms")),
    *(pa.time64("ns"), pa.timestamp("us", "UTC"), pa.timestamp("s"), pa.duration("ms")),
    *(pa.binary(1), pa.binary(5), pa.binary(16), pa.binary(300)),
]
_HINTS = {
    "structural-encoding": ["miniblock", "fullzip", "fullzip"],
    "compression": ["none", "lz4", "zstd", "fsst"],
    "bss": ["on", "off"],
    "rle-threshold": ["0", "1"],
    "dict-divisor": ["1", "50"],
    "dict-values-compression": ["none", "lz4", "zstd"],
    "minichunk-size": ["64", "1024", "131072"],
}
_MOST_ITEMS = 150_000  # in an array below lists; nesting would otherwise multiply without bound


class Generator:
    """Makes only types that `version` can hold; `for_old_lance`, only what Lance 0.38 can read too."""

    def __init__(self, seed, version, for_old_lance=False):
        self.random = Random(f"seed {seed}")
        self.version = version
        self.for_old_lance = for_old_lance

    def choose(self, choices):
        return choices[self.random.state.randint(len(choices))]

    def chance(self, rate):
        return self.random.state.random_sample() < rate

    def table(self):
        columns = self.choose([1, 1, 2, 3])
        schema = pa.schema([self.field(f"c{i}", self.choose(range(5)), False) for i in range(columns)])
        sizes = [0, 1, 2, 9, 70, 300, 1024, 1100, 3000]
        if self.chance(0.05) and sum(_weight(field.type) for field in schema) < 8:
            sizes = [9, 70_000]  # more levels than a chunk holds
        batches = [self.batch(schema, self.choose(sizes)) for _ in range(self.choose([1, 1, 2, 4]))]
        return pa.Table.from_batches(batches, schema)

    def batch(self, schema, rows):
        return pa.RecordBatch.from_arrays([self.array(field, rows) for field in schema], schema=schema)

    # Schemas.

    def field(self, name, depth, in_list):
        hints = {key: self.choose(values) for key, values in _HINTS.items() if self.chance(0.08)}
        if depth == 1 and self.chance(0.15):
            dtype, hints["packed"] = self.packable_type(), "true"
        elif depth:
            dtype = self.nested_type(depth - 1, in_list)
        elif not in_list and self.chance(0.03) and not self.for_old_lance:
            dtype, hints["blob"] = pa.large_binary(), "true"
        else:
            dtype = self.leaf_type()
            while self.for_old_lance and "null" in str(dtype):
                dtype = self.leaf_type()
        metadata = {f"lance-encoding:{key}": value for key, value in hints.items()}
        return pa.field(name, dtype, pa.types.is_null(dtype) or self.chance(0.8), metadata or None)

    def nested_type(self, depth, in_list):
        kind = self.choose(["list", "list", "large", "struct", "struct", "map", "fixed"])
        if kind == "struct":
            return self.struct_type(depth, in_list)
        if kind == "map" and self.version == "2.2":
            key = pa.field("key", self.choose([pa.string(), pa.int32()]), False)
            return pa.map_(key, self.field("value", depth, True))
        if kind == "fixed" and self.version == "2.2":
            return pa.list_(self.struct_type(depth, True), self.choose([1, 2, 3]))
        item = self.field(self.choose(["item", "element"]), depth, True)
        return pa.large_list(item) if kind == "large" else pa.list_(item)

    def struct_type(self, depth, in_list):
        depths = [depth, *(self.choose(range(depth + 1)) for _ in range(self.choose([0, 0, 1, 2])))]
        return pa.struct([self.field(f"f{i}", below, in_list) for i, below in enumerate(depths)])

    def packable_type(self):
        types = _NUMBERS + _OTHER_FIXED
        if self.version == "2.2" and self.chance(0.5):
            types = [*_STRINGS, pa.int32(), pa.list_(pa.float32(), 3)]
        return pa.struct(
            [pa.field(f"p{i}", self.choose(types), False) for i in range(self.choose([1, 2, 4]))]
        )

    def leaf_type(self):
        kind = self.choose(
            ["number"] * 4 + ["string"] * 4 + ["other", "bool", "dictionary", "vector"] * 2 + [""]
        )
        if kind == "dictionary":
            return pa.dictionary(
                self.choose(_INTEGERS), self.choose([*_STRINGS, pa.int64(), pa.float32(), pa.bool_()])
            )
        if kind == "vector":
            item = self.choose([*_NUMBERS, pa.bool_(), pa.binary(3), pa.list_(pa.float32(), 2), pa.null()])
            return pa.list_(item, self.choose([1, 2, 3, 8, 70]))
        types = {"number": _NUMBERS, "string": _STRINGS, "other": _OTHER_FIXED, "bool": [pa.bool_()]}
        return self.choose(types.get(kind, [pa.null()]))

    # Data.

    def array(self, field, count):
        """At any depth an array may be a slice, and its nulls may hide values."""
        before, after = self.choose([(0, 0), (0, 0), (3, 0), (13, 5)])
        total = before + count + after
        rate = self.choose([0, 0, 0, 0.01, 0.3, 0.3, 0.97, 1]) if field.nullable else 0
        return self.whole_array(field.type, total, self.flags(total, rate)).slice(before, count)

    def flags(self, count, rate):
        if self.chance(0.8):
            return self.random.mask(count, rate)
        return np.repeat(self.random.mask(count // 200 + 1, rate), 200)[:count]

    def whole_array(self, dtype, count, null):
        if pa.types.is_null(dtype):
            return pa.nulls(count)
        if pa.types.is_struct(dtype):
            return nested(dtype, count, [validity(null)], [self.array(child, count) for child in dtype])
        if pa.types.is_fixed_size_list(dtype):
            items = self.array(dtype.value_field, count * dtype.list_size)
            return nested(dtype, count, [validity(null)], [items])
        if pa.types.is_nested(dtype):
            lengths = self.lengths(count, dtype.field(0).type) * (~null | self.chance(0.3))
            return lists(lengths, self.items(dtype, int(lengths.sum())), null, dtype)
        if pa.types.is_dictionary(dtype):
            entries = self.random.leaf(dtype.value_type, self.choose([1, 5, 25]))
            keys = pa.array(self.picks(count, len(entries)), dtype.index_type, mask=null)
            if null.any() and self.chance(0.3):
                entries = with_nulls(entries, self.random.mask(len(entries), 0.3))
            return pa.DictionaryArray.from_arrays(keys, entries)
        return with_nulls(self.values(dtype, count), null)

    def items(self, dtype, count):
        entries = dtype.field(0)
        if pa.types.is_map(dtype):  # pyarrow does not take sliced entries
            return self.whole_array(entries.type, count, np.zeros(count, bool))
        return self.array(entries, count)

    def lengths(self, count, item):
        low, high, share = self.choose([(0, 3, 1), (0, 3, 1), (1, 3, 1), (1, 1, 1), (0, 0, 1), (1, 4, 0.004)])
        lengths = self.random.ints(count, low, high) * self.flags(count, share)
        most = _MOST_ITEMS // _weight(item)
        if count and self.chance(0.15) and not self.for_old_lance:
            lengths[self.choose(range(count))] = min(self.choose([300, 5_000, 70_000]), most // 2)
        return lengths * (np.cumsum(lengths) <= most)

    def picks(self, count, distinct):
        run = self.choose([1, 1, 7, 400])
        return np.repeat(self.random.ints(count // run + 1, 0, distinct - 1), run)[:count]

    def values(self, dtype, count):
        distinct = self.choose([1, 3, 200, None, None, None])
        if distinct:
            return self.varied_values(dtype, distinct).take(self.picks(count, distinct if count else 1))
        return self.varied_values(dtype, count)

    def varied_values(self, dtype, count):
        if dtype in _INTEGERS and self.chance(0.6):
            bits = self.choose(range(dtype.bit_width - 1))
            return pa.array(self.random.ints(count, 0, 2**bits), dtype)
        if dtype in _STRINGS and self.chance(0.4):
            words = self.random.ints(count, 0, self.choose([0, 20, 150]) if count < 2_000 else 8)
            if count > 300 and self.chance(0.2) and not self.for_old_lance:
                words[self.choose(range(count))] = 9_000
            return self.random.text(words, dtype)
        return self.random.leaf(dtype, count)


def _weight(dtype):
    """About how many leaf values one value stands for, lists aside."""
    if pa.types.is_fixed_size_list(dtype):
        return dtype.list_size * _weight(dtype.value_type)
    if pa.types.is_struct(dtype):
        return sum(_weight(child.type) for child in dtype)
    return 16 if dtype == pa.binary(300) else 1
