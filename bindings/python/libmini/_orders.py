"""Joins the chunks of an ordered dictionary whose categories differ, as a file's pages may.

pyarrow would list the categories as it meets them, and call that their order. Each chunk says only that
each of its categories comes before its next. Those steps give one order if a topological sort never has a
choice. If it has, or the steps contradict each other, the column has no order.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ._leaves import Place, empty_batch, leaves_of, map_batch


def _only_order(chains: list[list[int]]) -> list[int] | None:
    sorter: TopologicalSorter[int] = TopologicalSorter({entry: () for chain in chains for entry in chain})
    for chain in chains:
        for earlier, later in pairwise(chain):
            sorter.add(later, earlier)
    try:
        sorter.prepare()
    except CycleError:
        return None
    order: list[int] = []
    while len(ready := sorter.get_ready()) == 1:
        order += ready
        sorter.done(*ready)
    return None if ready else order


def _recoded(array: Any, entries: Any, ordered: bool = True) -> Any:
    """A dictionary array with other `entries`, which include its own."""
    keys = pc.index_in(array.dictionary, entries).take(array.indices).cast(array.type.index_type)
    return pa.DictionaryArray.from_arrays(keys, entries, ordered=ordered)


def in_true_order(column: Any) -> Any:
    """A chunked array of an ordered dictionary, in a form that pyarrow joins rightly."""
    distinct: list[Any] = []
    for chunk in column.chunks:
        if not distinct or not chunk.dictionary.equals(distinct[-1]):
            distinct.append(chunk.dictionary)
    if len(distinct) < 2:
        return column
    entries = pa.concat_arrays(distinct).unique()
    order = _only_order([pc.index_in(part.unique(), entries).to_pylist() for part in distinct])
    if order is not None:
        entries = entries.take(pa.array(order, pa.int32()))
    wide = column.cast(pa.dictionary(pa.int32(), column.type.value_type, ordered=True))
    return pa.chunked_array([_recoded(chunk, entries, order is not None) for chunk in wide.chunks])


class _WholeOrders:
    """A row group of Parquet may list only some of the categories, while a dataset needs all of them."""

    def __init__(self) -> None:
        self._longest: dict[Place, Any] = {}

    def __call__(self, array: Any, place: Place) -> Any:
        if not getattr(array.type, "ordered", False):
            return array
        entries, known = array.dictionary, self._longest.get(place)
        if known is None or len(entries) >= len(known):
            self._longest[place] = entries
            return array
        ranks = pc.index_in(entries, known)
        return _recoded(array, known) if not ranks.null_count and ranks.equals(ranks.sort()) else array


def with_whole_orders(schema: Any, batches: Iterator[Any]) -> Iterator[Any]:
    if not any(getattr(leaf.type, "ordered", False) for leaf in leaves_of(empty_batch(schema)).values()):
        return batches
    orders = _WholeOrders()
    return (map_batch(batch, orders) for batch in batches)
