"""Filters: from text, from the predicates that `prune` takes, or built by calls.

An expression is a tree of tuples, which pickles, and which native/filter.c walks. Values stay values all the
way: nothing is pasted into text.

    late = call(Op.GREATER, column("delay"), value(120))
    file.scan(filter=Filter(call(Op.AND, late, text("origin = 'SFO'")), unordered_nan=True))
"""

import datetime
import numbers
import operator
import uuid
from collections.abc import Callable, Iterable
from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple, Protocol, TypeAlias

from . import _native
from ._errors import InvalidArgumentError, LimitError, UnsupportedError
from ._options import choose
from ._predicates import (
    NANOSECONDS,
    OPERATORS,
    Predicate,
    is_null,
    numpy_time,
    pack_decimal,
    temporal,
    to_float,
)
from ._schema import Schema

Expression: TypeAlias = tuple[Any, ...]


class Op(IntEnum):
    """The operators of mini.h, which gives their arguments."""

    EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, IN, IS_NULL, IS_NOT_NULL = range(1, 10)
    AND, OR, NOT, IS_TRUE, IS_FALSE, IS_DISTINCT, BETWEEN = range(10, 17)
    LIKE, STARTS_WITH, ENDS_WITH, CONTAINS, IS_NAN = range(17, 22)
    ARRAY_LENGTH, ARRAY_HAS, ARRAY_HAS_ANY, ARRAY_HAS_ALL = range(22, 26)
    ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, NEGATE = range(26, 32)


_COLUMN, _MEMBER, _VALUE, _LIST, _TEXT = -1, -2, -3, -4, -5
_DATE, _TIMESTAMP, _INSTANT, _TIME, _DURATION = range(8, 13)  # MINI_VALUE_*
_KINDS_BY_FORMAT = {"ts": _TIMESTAMP, "td": _TIMESTAMP, "tt": _TIME, "tD": _DURATION}
_KINDS_BY_ARROW_TYPE = {"timestamp": _TIMESTAMP, "time32": _TIME, "time64": _TIME, "duration": _DURATION}
_KINDS_BY_NAME = {"timestamp": _TIMESTAMP, "instant": _INSTANT, "time": _TIME, "duration": _DURATION}
_UNORDERED_NAN = 1


class Moment(NamedTuple):
    """A value that Python's own types may be too coarse or too narrow for."""

    kind: str  # "date", "timestamp", "instant" (a timestamp with a zone), "time" or "duration"
    nanoseconds: int


def column(path: str) -> Expression:
    """A column, by a name or a path as `scan` takes it."""
    return _COLUMN, path


def member(parent: Expression, name: str) -> Expression:
    """The member of a struct that has exactly this name."""
    return _MEMBER, parent, name


def value(item: Any) -> Expression:
    """A value of Python, NumPy, pandas or pyarrow. One of another type is an InvalidArgumentError."""
    return _VALUE, _literal(item)


def values(items: Iterable[Any]) -> Expression:
    """A list of such values, for IN and the array functions."""
    return _LIST, tuple(map(_literal, items))


def text(condition: str) -> Expression:
    return _TEXT, condition


def call(op: int, *arguments: Expression) -> Expression:
    return int(op), *arguments


class Filter:
    """An expression that is ready for `filter=`. With `unordered_nan`, NaN compares as in IEEE 754."""

    __slots__ = ("_capsule", "_expression", "_unordered_nan")

    def __init__(self, expression: Expression, unordered_nan: bool = False) -> None:
        self._expression, self._unordered_nan = expression, unordered_nan
        self._capsule = _native.build_filter(expression, _UNORDERED_NAN * unordered_nan)

    def columns(self, schema: Schema, source: object = None) -> list[str]:
        """The top-level columns that it reads. If it does not fit the schema, it raises as a scan would."""
        used = _native.check_filter(self._capsule, schema.__arrow_c_schema__(), source)
        return [name for name, is_used in zip(schema.names, used) if is_used]

    def __reduce__(self) -> tuple[type["Filter"], tuple[Expression, bool]]:
        return Filter, (self._expression, self._unordered_nan)


def is_supported(expression: Expression, schema: Any) -> bool:
    """Whether rows of `schema`, which has `__arrow_c_schema__`, can be filtered by `expression`."""
    try:
        _native.check_filter(_native.build_filter(expression, 0), schema.__arrow_c_schema__())
    except (InvalidArgumentError, UnsupportedError, LimitError, RecursionError):
        return False
    return True


def _time(kind: int, nanoseconds: int) -> tuple[int, int, int]:
    """In the coarsest unit that is exact, since 64 bits of nanoseconds span only 584 years."""
    scale = next(scale for scale in (0, 3, 6, 9) if nanoseconds % 10 ** (9 - scale) == 0)
    count = nanoseconds // 10 ** (9 - scale)
    if not -(1 << 63) <= count < 1 << 63:
        raise InvalidArgumentError("the time is beyond what any column can hold")
    return kind, scale, count


def _number(number: int | Decimal) -> object:
    if isinstance(number, int) and -(1 << 63) <= number < 1 << 64:
        return number
    if isinstance(number, Decimal) and not number.is_finite():
        return float("nan" if number.is_nan() else number)
    return pack_decimal(number) or to_float(number)  # with more digits than any exact column has


def _arrow_literal(scalar: Any) -> object:
    kind = _KINDS_BY_ARROW_TYPE.get(str(scalar.type).partition("[")[0])
    if kind is None:
        return _literal(scalar.as_py())
    kind = _INSTANT if getattr(scalar.type, "tz", None) else kind
    return _time(kind, scalar.value * NANOSECONDS[scalar.type.unit[0]])


def _numpy_literal(scalar: Any) -> object:
    if scalar.dtype.kind not in "Mm":
        item = scalar.item()
        return _literal(float(item) if scalar.dtype.kind == "f" else item)
    if scalar != scalar:
        return None
    return _time(_TIMESTAMP if scalar.dtype.kind == "M" else _DURATION, int(numpy_time(scalar)))


def _literal(item: Any) -> object:
    """A value as native/filter.c takes it."""
    if item is None or isinstance(item, bool | str | bytes | float):
        return item
    if isinstance(item, int | Decimal):
        return _number(item)
    if isinstance(item, Moment):
        if item.kind == "date":
            return _DATE, 0, item.nanoseconds // NANOSECONDS["D"]
        return _time(_KINDS_BY_NAME[item.kind], item.nanoseconds)
    if is_null(item):
        return None
    if hasattr(item, "as_py"):
        return _arrow_literal(item)
    if hasattr(item, "dtype") and getattr(item, "shape", None) == ():
        return _numpy_literal(item)
    if isinstance(item, bytearray | memoryview | uuid.UUID):
        return item.bytes if isinstance(item, uuid.UUID) else bytes(item)
    if (found := temporal(item, "tsn:")) is None:
        raise InvalidArgumentError(f"a value of type {type(item).__name__} cannot be used in a filter")
    if isinstance(item, datetime.datetime):
        return _time(_TIMESTAMP if item.utcoffset() is None else _INSTANT, found[1])
    if isinstance(item, datetime.date):
        return _DATE, 0, found[1] // NANOSECONDS["D"]
    return _time(_TIME if isinstance(item, datetime.time) else _DURATION, found[1])


def _as_python(item: Any) -> Any:
    return item.as_py() if hasattr(item, "as_py") else item


def _literal_for(form: str) -> Callable[[Any], object]:
    """Reads values as `prune` does for a column of this Arrow format, where text is stricter."""
    kind, is_zoned = _KINDS_BY_FORMAT.get(form[:2]), bool(form[4:])

    def for_times(item: Any) -> object:
        assert kind is not None
        found = _literal(item)
        if isinstance(found, numbers.Integral) and not isinstance(found, bool):  # in the column's unit
            return _time(_INSTANT if is_zoned else kind, int(found) * NANOSECONDS[form[2]])
        if isinstance(found, tuple) and found[0] == _INSTANT and not is_zoned:
            if _as_python(item).utcoffset():  # by its clock, or by UTC's?
                raise InvalidArgumentError(f"it has no time zone, but {item} has; drop it, or convert to UTC")
            return _TIMESTAMP, *found[1:]
        return found

    def for_booleans(item: Any) -> object:
        found = _literal(item)
        return bool(found) if found in (0, 1) else found

    def for_strings(item: Any) -> object:
        found = _literal(item)
        if isinstance(found, bytes) and isinstance(_as_python(item), uuid.UUID):
            raise InvalidArgumentError(f"it holds strings, so give the UUID {item} as a str")
        return found

    if form in ("u", "U", "vu"):
        return for_strings
    return for_booleans if form == "b" else _literal if kind is None else for_times


class Columns(Protocol):
    def _path_of(self, field_id: int) -> str: ...
    def _format_of(self, column: str | int) -> str: ...


def _from_predicate(predicate: Any, source: Columns) -> Expression:
    if not isinstance(predicate, tuple | list) or len(predicate) not in (2, 3):
        raise InvalidArgumentError(f"a predicate is (column, operator, value), not {predicate!r}")
    path, name, item = predicate[0], predicate[1], predicate[2] if len(predicate) == 3 else None
    path = path if isinstance(path, str) else source._path_of(operator.index(path))
    op = choose("the operator", str(name).lower(), OPERATORS | {"not in": Op.NOT})
    if op in (Op.IS_NULL, Op.IS_NOT_NULL):
        if item is not None:
            raise InvalidArgumentError(f'"{name}" takes no value, but was given {item!r}')
        return call(op, column(path))
    literal = _literal_for(source._format_of(path))
    try:
        if op not in (Op.IN, Op.NOT):
            if (found := literal(item)) is None:
                raise InvalidArgumentError('nothing compares with a null; use "is null" or "is not null"')
            return call(op, column(path), (_VALUE, found))
        if isinstance(item, str | bytes) or not isinstance(item, Iterable):
            raise InvalidArgumentError(f'"{name}" takes a collection of values, not {item!r}')
        is_in = call(Op.IN, column(path), (_LIST, tuple(map(literal, item))))
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"column {path!r}: {error}") from None
    return is_in if op == Op.IN else call(Op.NOT, is_in)


def _is_predicate(item: Any) -> bool:
    return isinstance(item, tuple | list) and bool(item) and not isinstance(item[0], tuple | list)


def _from_predicates(items: Iterable[Any], source: Columns) -> Expression:
    """Predicates are joined by AND, and lists of them by OR, as in pyarrow and pandas."""
    if _is_predicate(items):
        return _from_predicate(items, source)
    items = list(items)
    if items and all(isinstance(item, list) and not _is_predicate(item) for item in items):
        return call(Op.OR, *(_from_predicates(item, source) for item in items))
    return call(Op.AND, *(_from_predicate(item, source) for item in items))


Condition: TypeAlias = str | Predicate | Iterable[Predicate] | Iterable[list[Predicate]] | Filter


def is_empty(condition: Any) -> bool:
    """Whether it is no filter, or has a list of no predicates, which every row matches."""
    if isinstance(condition, tuple | list) and not _is_predicate(condition):
        return not condition or any(map(is_empty, condition))
    return condition is None


def as_filter(condition: Condition, source: Columns) -> Filter:
    """What a caller gave as `filter=`."""
    if isinstance(condition, Filter):
        return condition
    if isinstance(condition, str):
        return Filter(text(condition))
    if isinstance(condition, bytes | dict) or not isinstance(condition, Iterable):
        raise TypeError(f"a filter is text or (column, operator, value), not {type(condition).__name__}")
    return Filter(_from_predicates(condition, source))
