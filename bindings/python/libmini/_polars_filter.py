"""Translates the predicates of Polars, from the JSON that it serializes them to.

Polars has by then coerced the types: a constant has its column's type, or else the column is inside a cast,
which we leave alone. It does not promise that the JSON stays the same, so a node that has not exactly a form
that is known here is left to Polars. Its NaN is ours: equal to itself, and greater than all else.
"""

import json
from decimal import Decimal
from typing import Any

import polars as pl

from ._filters import Moment, Op
from ._predicates import NANOSECONDS
from ._pushdown import UNKNOWN, Column, Target, Term, all_of, any_of, mirrored, negation, to_float32

_COMPARISONS = {
    "Eq": Op.EQUAL,
    "NotEq": Op.NOT_EQUAL,
    "Lt": Op.LESS,
    "LtEq": Op.LESS_EQUAL,
    "Gt": Op.GREATER,
    "GtEq": Op.GREATER_EQUAL,
}
_TESTS = {"IsNull": Op.IS_NULL, "IsNotNull": Op.IS_NOT_NULL, "IsNan": Op.IS_NAN}
_SEARCHES = {"StartsWith": Op.STARTS_WITH, "EndsWith": Op.ENDS_WITH}
_BOUNDS = {
    "Both": (Op.GREATER_EQUAL, Op.LESS_EQUAL),
    "Left": (Op.GREATER_EQUAL, Op.LESS),
    "Right": (Op.GREATER, Op.LESS_EQUAL),
    "None": (Op.GREATER, Op.LESS),
}
_PLAIN = {"Boolean", "String", "Float64", *(f"{u}Int{bits}" for u in ("", "U") for bits in (8, 16, 32, 64))}
_UNITS = {"Milliseconds": "ms", "Microseconds": "us", "Nanoseconds": "ns"}


def _moment(count: int, dtype: Any) -> Moment:
    """A value of a temporal type, from the integer that Polars holds it as."""
    if dtype == pl.Date:
        return Moment("date", count * NANOSECONDS["D"])
    if dtype == pl.Time:
        return Moment("time", count)
    kind = "duration" if dtype == pl.Duration else "instant" if dtype.time_zone else "timestamp"
    return Moment(kind, count * NANOSECONDS[dtype.time_unit[0]])


def _constant(node: Any, dtype: Any) -> Any:
    """The value of a literal that is compared with a column of `dtype`, or else None."""
    match node:
        case {"Literal": {"Scalar": dict(scalar)}} if len(scalar) == 1:
            ((name, item),) = scalar.items()
        case _:
            return None
    match name, item:
        case "Float32", float():  # written with the fewest digits that tell it from other floats
            return to_float32(item)
        case "Binary", list():
            return bytes(item)
        case "Decimal", [int(digits), int(), int(scale)]:
            return Decimal(f"{digits}e{-scale}")
        case "Date" | "Time", int() if dtype == getattr(pl, name):
            return _moment(item, dtype)
        case "Datetime", [int(count), str(unit), zone] if dtype == pl.Datetime:
            is_alike = _UNITS.get(unit) == dtype.time_unit and bool(zone) == bool(dtype.time_zone)
            return _moment(count, dtype) if is_alike else None
        case "Duration", [int(count), str(unit)] if dtype == pl.Duration:
            return _moment(count, dtype) if _UNITS.get(unit) == dtype.time_unit else None
    return item if name in _PLAIN else None


def _constants(node: Any, dtype: Any) -> list[Any]:
    """The items of a literal list, which is serialized as an Arrow stream. Empty if it is anything else."""
    match node:
        case {"Literal": {"Scalar": {"List": list(stream)}}}:
            items = pl.read_ipc_stream(bytes(stream)).to_series()
        case _:
            return []
    if not items.dtype.is_temporal():
        return list(items.to_list())
    if items.dtype != dtype:
        return []
    return [None if count is None else _moment(count, dtype) for count in items.to_physical()]


class _Translator:
    def __init__(self, target: Target, schema: pl.Schema) -> None:
        self._target, self._schema = target, schema

    def term(self, node: Any) -> Term:
        match node:
            case {"BinaryExpr": {"left": left, "op": "And" | "LogicalAnd", "right": right}}:
                return all_of(self.term(left), self.term(right))
            case {"BinaryExpr": {"left": left, "op": "Or" | "LogicalOr", "right": right}}:
                return any_of(self.term(left), self.term(right))
            case {"Function": {"input": [inner], "function": {"Boolean": "Not"}}}:
                return negation(self.term(inner))
        return self._target.checked(self._leaf(node))

    def _leaf(self, node: Any) -> Term:
        match node:
            case {"BinaryExpr": {"left": left, "op": str(name), "right": right}} if name in _COMPARISONS:
                if "Literal" in left:
                    return self._compare(right, mirrored(_COMPARISONS[name]), left)
                return self._compare(left, _COMPARISONS[name], right)
            case {"Function": {"input": [first, *rest], "function": {"Boolean": function}}}:
                return self._boolean_function(function, first, rest)
            case {"Function": {"input": [first, pattern], "function": {"StringExpr": function}}}:
                return self._string_function(function, first, pattern)
        found, _ = self._column(node)
        return found.is_true() if found else UNKNOWN

    def _boolean_function(self, function: Any, first: Any, rest: list[Any]) -> Term:
        found, dtype = self._column(first)
        if found is None:
            return UNKNOWN
        match function, rest:
            case str(), [] if function in _TESTS:
                return found.test(_TESTS[function])
            case "IsNotNan", []:
                return negation(found.test(Op.IS_NAN))
            case {"IsBetween": {"closed": str(closed)}}, [low, high] if closed in _BOUNDS:
                above, below = _BOUNDS[closed]
                return all_of(self._compare(first, above, low), self._compare(first, below, high))
            case {"IsIn": {"nulls_equal": bool(nulls_equal)}}, [listed]:
                items = _constants(listed, dtype)
                return found.is_in(items, None in items if nulls_equal else None)
        return UNKNOWN

    def _string_function(self, function: Any, first: Any, pattern: Any) -> Term:
        match function:
            case str() if function in _SEARCHES:
                return self._compare(first, _SEARCHES[function], pattern)
            case {"Contains": {"literal": True}}:
                return self._compare(first, Op.CONTAINS, pattern)
        return UNKNOWN

    def _compare(self, left: Any, op: Op, right: Any) -> Term:
        found, dtype = self._column(left)
        if found is None or (dtype == pl.Enum and op not in (Op.EQUAL, Op.NOT_EQUAL)):
            return UNKNOWN  # an Enum is ordered by its categories
        return found.compare(op, _constant(right, dtype))

    def _column(self, node: Any, members: tuple[str, ...] = ()) -> tuple[Column | None, Any]:
        """The field that a node names, with its type in Polars."""
        match node:
            case {"Function": {"input": [parent], "function": {"StructExpr": {"FieldByName": str(name)}}}}:
                return self._column(parent, (name, *members))
            case {"Column": str(name)} if found := self._target.column((name, *members)):
                dtype: Any = self._schema[name]
                for member in members:
                    dtype = dtype.to_schema()[member]
                return found, dtype
        return None, None


def translate(predicate: pl.Expr, target: Target, schema: pl.Schema) -> Term:
    """As much of `predicate` as can be pushed down. `schema` is the target's, as Polars has it."""
    try:
        tree = json.loads(predicate.meta.serialize(format="json"))
        return target.checked(_Translator(target, schema).term(tree))
    except (pl.exceptions.PolarsError, RecursionError):  # it does not serialize, or is too deep
        return UNKNOWN
