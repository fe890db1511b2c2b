"""What the filters of Polars, pyarrow and Ray have in common when they become ours.

A host's condition is translated from its leaves up, into a `Term`. An exact term has the host's value in
every row: true, false or null. Any other is only true wherever the host's condition is, so the host tests the
rows that it leaves. What cannot be translated is `UNKNOWN`, which keeps every row. AND and OR of such terms
still keep all that they must, but NOT would not, so it needs an exact one.

The leaves compare one column with constants, and only where no cast could make a host's answer differ from
ours. Arithmetic is never translated, since hosts wrap around where we compute in 128 bits.
"""

import math
import struct
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from ._errors import InvalidArgumentError
from ._filters import Expression, Filter, Moment, Op, call, column, is_supported, member, value, values
from ._schema import Schema, quote

if TYPE_CHECKING:
    from ._native import _Description

# By the start of an Arrow format string. A dictionary has the format of its values.
_KINDS = {
    **dict.fromkeys("cCsSiIlL", "integer"),
    **dict.fromkeys(["u", "U", "vu"], "string"),
    **dict.fromkeys(["z", "Z", "vz"], "binary"),
    **dict.fromkeys(["+s", "+l", "+L", "+w", "+m", "w:"], "other"),
    "b": "boolean",
    "f": "float32",
    "g": "float64",
    "d:": "decimal",
    "tdD": "date",
    "ts": "timestamp",
    "tt": "time",
    "tD": "duration",
}
_PYTHON_TYPES: dict[str, list[type]] = {
    "boolean": [bool],
    "integer": [int],
    "decimal": [int, Decimal],
    "string": [str],
    "binary": [bytes],
}
# A host may give such a field another type or other nulls than a filter sees.
_OPAQUE_KEYS = {b"ARROW:extension:name", b"lance-encoding:blob"}
_MIRRORED = {
    Op.LESS: Op.GREATER,
    Op.LESS_EQUAL: Op.GREATER_EQUAL,
    Op.GREATER: Op.LESS,
    Op.GREATER_EQUAL: Op.LESS_EQUAL,
}
_EXACT_IN_FLOAT = {"float32": 1 << 24, "float64": 1 << 53}  # so is every integer of a smaller magnitude
_LARGEST_FLOAT32 = float.fromhex("0x1.fffffep127")


class Term(NamedTuple):
    expression: Expression | None  # None keeps every row
    exact: bool


UNKNOWN = Term(None, False)
EVERYTHING = Term(None, True)  # for no condition at all, and never part of another term


def _joined(op: Op, expressions: list[Expression]) -> Expression:
    """Hosts nest a chain two by two, which would soon pass our limit on depth."""
    return call(op, *(part for each in expressions for part in (each[1:] if each[0] == op else [each])))


def all_of(*terms: Term) -> Term:
    known = [term.expression for term in terms if term.expression is not None]
    return Term(_joined(Op.AND, known), all(term.exact for term in terms)) if known else UNKNOWN


def any_of(*terms: Term) -> Term:
    known = [term.expression for term in terms if term.expression is not None]
    if len(known) < len(terms):
        return UNKNOWN
    return Term(_joined(Op.OR, known), all(term.exact for term in terms))


def negation(term: Term) -> Term:
    return Term(call(Op.NOT, term.expression), True) if term.exact and term.expression else UNKNOWN


def mirrored(op: Op) -> Op:
    """The comparison that says the same with its sides swapped."""
    return _MIRRORED.get(op, op)


def to_float32(number: float) -> float:
    rounded: float = struct.unpack("f", struct.pack("f", number))[0]
    return rounded


def _kind(form: str) -> str | None:
    kind = _KINDS.get(form) or _KINDS.get(form[:2])
    return "instant" if kind == "timestamp" and form[4:] else kind


def _fits(kind: str, item: Any) -> bool:
    """Whether hosts compare a column of this kind with `item` by their true values, as we do."""
    if isinstance(item, Moment):
        return item.kind == kind or (item.kind, kind) == ("date", "timestamp")
    if kind not in _EXACT_IN_FLOAT:
        return type(item) in _PYTHON_TYPES.get(kind, [])
    if type(item) is int:
        return abs(item) <= _EXACT_IN_FLOAT[kind]
    if type(item) is not float or not math.isfinite(item):
        return False
    return kind == "float64" or (abs(item) <= _LARGEST_FLOAT32 and to_float32(item) == item)


def _in_own_type(kind: str, op: Op, item: Any) -> tuple[Op, Any]:
    """Restates an inequality with a double that the column's type cannot hold, by a neighbour that it can.

    Hosts widen the column, where we would round the double. No value lies between the double and its
    neighbour, so only whether the neighbour itself matches has to be settled.
    """
    if type(item) is not float or op not in _MIRRORED:
        return op, item
    if kind == "float32" and abs(item) <= _LARGEST_FLOAT32:
        near: float = to_float32(item)
    elif kind == "integer" and abs(item) < _EXACT_IN_FLOAT["float32"]:
        near = round(item)
    else:
        return op, item
    if near == item:
        return op, near
    if op in (Op.LESS, Op.LESS_EQUAL):
        return Op.LESS if near > item else Op.LESS_EQUAL, near
    return Op.GREATER_EQUAL if near > item else Op.GREATER, near


class Column(NamedTuple):
    """A field that conditions can be pushed down to. Each method gives an exact term, or UNKNOWN."""

    expression: Expression
    kind: str

    def is_true(self) -> Term:
        return Term(self.expression, True) if self.kind == "boolean" else UNKNOWN

    def test(self, op: Op) -> Term:
        """IS_NULL, IS_NOT_NULL or IS_NAN."""
        if op == Op.IS_NAN and self.kind not in _EXACT_IN_FLOAT:
            return UNKNOWN
        return Term(call(op, self.expression), True)

    def compare(self, op: Op, item: Any) -> Term:
        """A comparison with a constant, or a search for one in a string."""
        op, item = _in_own_type(self.kind, op, item)
        try:
            return Term(call(op, self.expression, value(item)), True) if _fits(self.kind, item) else UNKNOWN
        except InvalidArgumentError:  # a time that is out of range
            return UNKNOWN

    def is_in(self, items: Sequence[Any], for_null: bool | None) -> Term:
        """Whether the value is among `items`, whose nulls are passed over. A null gives `for_null`."""
        present = [item for item in items if item is not None]
        if not present or not all(_fits(self.kind, item) for item in present):
            return UNKNOWN
        if self.kind in _EXACT_IN_FLOAT and 0 in present:  # a host's hash table may tell -0.0 from 0.0
            return UNKNOWN
        try:
            found = Term(call(Op.IN, self.expression, values(present)), True)
        except InvalidArgumentError:
            return UNKNOWN
        if for_null is None:
            return found
        return any_of(self.test(Op.IS_NULL), found) if for_null else all_of(self.test(Op.IS_NOT_NULL), found)


class Target:
    """The schema of the file or dataset that conditions are pushed into."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def column(self, names: Sequence[str]) -> Column | None:
        """The field that these exact names lead to through structs, if conditions on it can be pushed."""
        field: _Description | None = self._schema._description
        for name in names:
            if field is None or field[1] != "+s":
                return None
            field = next((child for child in field[3] if child[0] == name), None)
            if field and any(key in _OPAQUE_KEYS for key, _ in field[2]):
                return None
        if field is None or (kind := _kind(field[1])) is None:
            return None
        expression = column(quote(names[0]))
        for name in names[1:]:
            expression = member(expression, name)
        return Column(expression, kind)

    def checked(self, term: Term) -> Term:
        """`term`, unless our filters refuse it, as they do `<` on an ordered dictionary."""
        return term if term.expression is None or is_supported(term.expression, self._schema) else UNKNOWN


def filter_of(term: Term, *, unordered_nan: bool) -> Filter | None:
    return None if term.expression is None else Filter(term.expression, unordered_nan)
