"""Reading and writing Parquet for `convert`, where pyarrow's defaults would change values or blow up."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ._errors import UnsupportedError
from ._leaves import Place, empty_batch, leaves_of, map_batch

_BATCH_BYTES = 32 << 20
_BATCH_ROWS = 65_536
_FIRST_BATCH_ROWS = 16  # for text of unknown size; a batch then grows by at most this factor
_LARGEST_NANOSECONDS = 2**63 - 1
_SMALL_DICTIONARY_BYTES = 16 << 10  # repeated whole in each row group, so that each has every category


class ParquetInput:
    """The batches of a Parquet file: all its columns, or the top-level `columns` in any order."""

    def __init__(self, path: str, columns: list[str] | None, stack: ExitStack) -> None:
        self._path, self._columns, self._stack = path, columns, stack
        self._file = self._open()
        self.rows: int = self._file.metadata.num_rows
        schema = self._file.schema_arrow
        # Parquet's columns are the leaves, in the same order. Each is known by a name and the way down.
        self._leaves = {
            index: (schema.names[place[0]], *place[1:])
            for index, place in enumerate(leaves_of(empty_batch(schema)))
            if columns is None or schema.names[place[0]] in columns
        }
        described = {index: self._file.schema.column(index) for index in self._leaves}
        self._intervals = {
            self._leaves[i] for i, leaf in described.items() if leaf.converted_type == "INTERVAL"
        }
        self._texts = [index for index, leaf in described.items() if leaf.physical_type == "BYTE_ARRAY"]
        self._dictionaries = self._open(read_dictionary=self._texts)
        self._choose_unit([index for index, leaf in described.items() if leaf.physical_type == "INT96"])

    def _open(self, **options: Any) -> pq.ParquetFile:
        metadata = self._file.metadata if options else None
        file = pq.ParquetFile(self._path, metadata=metadata, buffer_size=1 << 20, pre_buffer=False, **options)
        return self._stack.enter_context(file)

    @property
    def schema(self) -> pa.Schema:
        # pyarrow's schema lacks the keys that were added to the footer after it was stored there.
        schema = self._file.schema_arrow
        metadata = {**(self._file.metadata.metadata or {}), **(schema.metadata or {})}
        metadata.pop(b"ARROW:schema", None)
        return self._with_intervals(empty_batch(schema)).schema.with_metadata(metadata)

    def batches(self) -> Iterator[pa.RecordBatch]:
        # One row group at a time: pyarrow cannot make a batch of nested dictionaries that spans two.
        for group in range(self._file.num_row_groups):
            most_rows, may_grow = self._rows_that_fit(group)
            rows = min(most_rows, _FIRST_BATCH_ROWS) if may_grow else most_rows
            for batch in self._file.iter_batches(rows, [group], self._columns):
                yield self._with_intervals(batch)
                if may_grow:
                    fitting = _BATCH_BYTES * batch.num_rows // max(batch.nbytes, 1)
                    rows = max(1, min(most_rows, rows * _FIRST_BATCH_ROWS, fitting))
                    self._file.reader.set_batch_size(rows)

    def _rows_that_fit(self, number: int) -> tuple[int, bool]:
        """The most rows in a batch, and whether text may take more room than could be told beforehand.

        The footer gives encoded sizes. Text that is dictionary-encoded expands by at most its longest entry
        for each value. Text that shares prefixes can only be measured as it comes.
        """
        group = self._file.metadata.row_group(number)
        size, may_grow = group.total_byte_size, False
        for index in self._texts:
            chunk = group.column(index)
            if chunk.total_uncompressed_size * chunk.num_values <= _BATCH_BYTES // len(self._texts):
                continue
            if "DELTA_BYTE_ARRAY" in chunk.encodings:
                may_grow = True
            elif any("DICTIONARY" in encoding for encoding in chunk.encodings):
                size += self._longest_entry(number, index) * chunk.num_values
        return max(1, min(_BATCH_ROWS, _BATCH_BYTES * group.num_rows // max(size, 1))), may_grow

    def _longest_entry(self, group: int, index: int) -> int:
        """The whole dictionary comes with the first rows that hold a value."""
        for leaf in _leaf_batches(self._dictionaries, [group], index):
            if not pa.types.is_dictionary(leaf.type):
                return int(pc.max(pc.binary_length(leaf)).as_py() or 0) if _is_text(leaf.type) else 0
            if len(leaf.dictionary):
                return int(pc.max(pc.binary_length(leaf.dictionary)).as_py())
        return 0

    def _choose_unit(self, indices: list[int]) -> None:
        """INT96 holds any year to the nanosecond. Arrow's nanoseconds wrap around outside 1677 to 2262."""
        if not indices:
            return
        coarse, groups = self._open(coerce_int96_timestamp_unit="us"), list(range(self._file.num_row_groups))
        far = fine = None
        for index in indices:
            for micros, nanos in zip(*(_leaf_batches(file, groups, index) for file in (coarse, self._file))):
                micros, nanos = micros.view(pa.int64()), nanos.view(pa.int64())
                if (pc.max(pc.abs(micros)).as_py() or 0) >= _LARGEST_NANOSECONDS // 1000:
                    far = self._leaves[index][0]
                if pc.any(pc.not_equal(pc.multiply(micros, 1000), nanos)).as_py():  # both wrap alike
                    fine = self._leaves[index][0]
        if far is not None and fine is not None:
            raise UnsupportedError(
                f"column {far!r} has times outside the years 1677 to 2262, and column {fine!r} has "
                "nanoseconds; no Arrow timestamp holds both"
            )
        if far is not None:
            self._file = coarse

    def _with_intervals(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if not self._intervals:
            return batch
        names = batch.schema.names

        def change(array: pa.Array, place: Place) -> pa.Array:
            is_interval = (names[place[0]], *place[1:]) in self._intervals and array.type == pa.binary(12)
            return _to_interval(array) if is_interval else array

        return map_batch(batch, change)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _leaf_batches(file: pq.ParquetFile, groups: list[int], index: int) -> Iterator[pa.Array]:
    """The values of one of Parquet's columns, without the lists and structs around them."""
    for batch in file.reader.iter_batches(_BATCH_ROWS // 16, groups, [index], use_threads=False):
        yield from leaves_of(batch).values()


def _to_interval(array: pa.Array) -> pa.Array:
    """Parquet has months, days and milliseconds, in 32 bits each. Arrow has nanoseconds in 64."""
    milliseconds = pc.binary_slice(array, 8, 12).view(pa.uint32())
    nanoseconds = pc.multiply(milliseconds.cast(pa.int64()), 10**6).view(pa.binary(8))
    parts = (part.cast(pa.binary()) for part in (pc.binary_slice(array, 0, 8), nanoseconds))
    return pc.binary_join_element_wise(*parts, b"").cast(pa.binary(16)).view(pa.month_day_nano_interval())


class ThinnedDictionaries:
    """Keeps pyarrow from storing a large dictionary whole in each row group.

    A batch keeps the entries that it uses and those that no earlier batch had. So the file still has every
    category, and in order.
    """

    def __init__(self) -> None:
        self._written: dict[Place, pa.Array] = {}

    def __call__(self, array: pa.Array, place: Place) -> pa.Array:
        if not pa.types.is_dictionary(array.type) or not len(array):
            return array
        entries, earlier = array.dictionary, self._written.get(place)
        if earlier is None or not earlier[: len(entries)].equals(entries[: len(earlier)]):
            self._written[place] = entries
            return array
        self._written[place] = max(earlier, entries, key=len)
        if entries.nbytes <= _SMALL_DICTIONARY_BYTES:
            return array
        keys = array.indices
        new = pa.array(range(len(earlier), len(entries)), keys.type)
        kept = pa.concat_arrays([keys.drop_null(), new]).unique().sort()
        recoded = pc.index_in(keys, kept).cast(keys.type)
        return pa.DictionaryArray.from_arrays(recoded, entries.take(kept), ordered=array.type.ordered)
