"""Translates the expressions of pyarrow, which DuckDB and Ray push down too.

pyarrow cannot be asked for an expression's parts, but it pickles one as an Arrow file. The schema's metadata
lists the nodes in prefix order, and the file's one row holds the constants and the functions' options:

    call: is_in, field_ref: day, options: 0, end: is_in
    call: less, nested_field_ref: 2, field_ref: point, field_ref: x, literal: 1, end: less

What has no form that is known here is left to pyarrow. Its NaN is unordered, as in IEEE 754.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import pyarrow as pa

from ._filters import Moment, Op
from ._predicates import NANOSECONDS
from ._pushdown import UNKNOWN, Column, Target, Term, all_of, any_of, mirrored, negation
from ._schema import Schema

_COMPARISONS = {
    "equal": Op.EQUAL,
    "not_equal": Op.NOT_EQUAL,
    "less": Op.LESS,
    "less_equal": Op.LESS_EQUAL,
    "greater": Op.GREATER,
    "greater_equal": Op.GREATER_EQUAL,
}
_SEARCHES = {"starts_with": Op.STARTS_WITH, "ends_with": Op.ENDS_WITH, "match_substring": Op.CONTAINS}
_MATCH_NULLS, _SKIP_NULLS = 0, 1  # SetLookupOptions::NullMatchingBehavior


@dataclass(frozen=True)
class _Field:
    names: tuple[str, ...]


@dataclass(frozen=True)
class _Literal:
    scalar: Any


@dataclass(frozen=True)
class _Call:
    function: str
    arguments: list["Node"]
    options: Any  # a struct scalar, or None


Node: TypeAlias = _Field | _Literal | _Call
_Entry: TypeAlias = tuple[bytes, bytes]


def _read_node(entry: _Entry, rest: Iterator[_Entry], row: pa.RecordBatch) -> Node:
    key, text = entry
    if key == b"literal":
        return _Literal(row.column(int(text))[0])
    if key == b"field_ref":
        return _Field((text.decode(),))
    if key == b"nested_field_ref":
        parts = [_read_node(next(rest), rest, row) for _ in range(int(text))]
        return _Field(tuple(name for part in parts if isinstance(part, _Field) for name in part.names))
    if key != b"call":
        raise NotImplementedError(key)
    arguments, options = [], None
    while (entry := next(rest))[0] != b"end":
        if entry[0] == b"options":
            options = row.column(int(entry[1]))[0]
        else:
            arguments.append(_read_node(entry, rest, row))
    return _Call(text.decode(), arguments, options)


def parse(expression: Any) -> Node | None:
    """None if it cannot be taken apart, as when it names a field by its position."""
    try:
        file = pa.ipc.open_file(expression.__reduce__()[1][0])
        entries = iter(Schema(file.schema.__arrow_c_schema__)._description[2])
        return _read_node(next(entries), entries, file.get_batch(0))
    except (pa.ArrowException, NotImplementedError, RecursionError, TypeError):
        return None


def names_in(node: Node | None) -> set[str] | None:
    """The top-level columns that an expression reads, or None if that is not known."""
    if node is None:
        return None
    names, pending = set(), [node]
    while pending:
        match pending.pop():
            case _Field(path):
                names.add(path[0])
            case _Call(_, arguments):
                pending += arguments
    return names


def _constant(scalar: Any) -> Any:
    """None for a null. A value of a type that is not pushed down stays a scalar, which fits no column."""
    kind, types = scalar.type, pa.types
    if not scalar.is_valid:
        return None
    if types.is_date32(kind):
        return Moment("date", scalar.value * NANOSECONDS["D"])
    if types.is_timestamp(kind):
        return Moment("instant" if kind.tz else "timestamp", scalar.value * NANOSECONDS[kind.unit[0]])
    if types.is_time(kind) or types.is_duration(kind):
        return Moment("time" if types.is_time(kind) else "duration", scalar.value * NANOSECONDS[kind.unit[0]])
    if types.is_temporal(kind) or types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return scalar
    return scalar.as_py()


def _term(node: Node, target: Target) -> Term:
    match node:
        case _Call("and_kleene", arguments):
            return all_of(*[_term(argument, target) for argument in arguments])
        case _Call("or_kleene", arguments):
            return any_of(*[_term(argument, target) for argument in arguments])
        case _Call("invert", [inner]):
            return negation(_term(inner, target))
    return target.checked(_leaf(node, target))


def _leaf(node: Node, target: Target) -> Term:
    match node:
        case _Field(names) if found := target.column(names):
            return found.is_true()
        case _Call(name, [_Field(names), _Literal(scalar)]) if name in _COMPARISONS:
            found = target.column(names)
            return found.compare(_COMPARISONS[name], _constant(scalar)) if found else UNKNOWN
        case _Call(name, [_Literal(scalar), _Field(names)]) if name in _COMPARISONS:
            found = target.column(names)
            return found.compare(mirrored(_COMPARISONS[name]), _constant(scalar)) if found else UNKNOWN
        case _Call(name, [_Field(names)], options) if found := target.column(names):
            return _function(name, found, options)
        # SQL's IN, as DuckDB spells it: null for a null.
        case _Call(
            "if_else", [_Call("is_valid", [_Field(names)]), _Call("is_in", [field], options), _Literal(other)]
        ) if field == _Field(names) and not other.is_valid and (found := target.column(names)):
            return found.is_in(_value_set(options), None)
    return UNKNOWN


def _value_set(options: Any) -> list[Any]:
    return [_constant(scalar) for scalar in options["value_set"].values]


def _function(name: str, found: Column, options: Any) -> Term:
    """A function of one column."""
    if name == "is_valid":
        return found.test(Op.IS_NOT_NULL)
    if name == "is_nan":
        return found.test(Op.IS_NAN)
    if name == "is_null":
        if options is not None and options["nan_is_null"].as_py():
            return any_of(found.test(Op.IS_NULL), found.test(Op.IS_NAN))
        return found.test(Op.IS_NULL)
    if name == "is_in" and options is not None:
        items, nulls = _value_set(options), options["null_matching_behavior"].as_py()
        if nulls in (_MATCH_NULLS, _SKIP_NULLS):
            return found.is_in(items, nulls == _MATCH_NULLS and any(item is None for item in items))
    if name in _SEARCHES and options is not None and not options["ignore_case"].as_py():
        pattern = options["pattern"].as_buffer().to_pybytes()
        return found.compare(_SEARCHES[name], pattern.decode() if found.kind == "string" else pattern)
    return UNKNOWN


def translate(node: Node | None, target: Target) -> Term:
    """As much of a condition as can be pushed down."""
    try:
        return UNKNOWN if node is None else target.checked(_term(node, target))
    except (RecursionError, UnicodeDecodeError):
        return UNKNOWN
