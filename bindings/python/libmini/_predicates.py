"""Turns Python's predicates into those of mini.h.

A value may have no exact form in its column's type, and hosts differ in how they round it. So each value
becomes the few that it could be taken for, and the predicate is widened to keep the rows of them all.
"""

import datetime
import math
import numbers
import operator
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias
from uuid import UUID

from ._errors import InvalidArgumentError
from ._options import choose

Predicate: TypeAlias = tuple[str | int, str, Any] | tuple[str | int, str]
_Native: TypeAlias = tuple[str | int, int, tuple[object, ...]]

_EQUAL, _NOT_EQUAL, _LESS, _LESS_EQUAL, _GREATER, _GREATER_EQUAL, _IN, _IS_NULL, _IS_NOT_NULL = range(1, 10)
OPERATORS = {
    "==": _EQUAL,
    "=": _EQUAL,
    "!=": _NOT_EQUAL,
    "<": _LESS,
    "<=": _LESS_EQUAL,
    ">": _GREATER,
    ">=": _GREATER_EQUAL,
    "in": _IN,
    "is null": _IS_NULL,
    "is not null": _IS_NOT_NULL,
}

_DECIMAL_BYTES = 32
_EPOCH = datetime.datetime(1970, 1, 1)
# By the third letter of an Arrow format string: "tsu:UTC", "tdD", "ttn", "tDm".
NANOSECONDS = {"D": 86_400 * 10**9, "s": 10**9, "m": 10**6, "u": 10**3, "n": 1}
_TEMPORAL_KINDS = {"ts": "instant", "td": "instant", "tt": "time", "tD": "duration"}


def _nanoseconds(span: datetime.timedelta) -> int:
    micros = (span.days * 86_400 + span.seconds) * 10**6 + span.microseconds
    return micros * 1000 + getattr(span, "nanoseconds", 0)  # pandas has nanoseconds


def _instant(value: datetime.date, form: str) -> int:
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    zone, offset = form[4:], value.utcoffset()
    if offset is None and zone not in ("", "UTC", "Etc/UTC", "+00:00", "Z"):
        raise InvalidArgumentError(f"the column is in zone {zone!r}, so {value} needs a time zone too")
    wall = datetime.datetime.combine(value.date(), value.time())
    since = wall - _EPOCH - (offset or datetime.timedelta())
    return _nanoseconds(since) + getattr(value, "nanosecond", 0)


def temporal(value: Any, form: str) -> tuple[str, int] | None:
    """The kind of a temporal value and its nanoseconds, or None for any other value."""
    if isinstance(value, datetime.date):
        return "instant", _instant(value, form)
    if isinstance(value, datetime.time):
        return "time", _nanoseconds(datetime.datetime.combine(_EPOCH, value, None) - _EPOCH)
    if isinstance(value, datetime.timedelta):
        return "duration", _nanoseconds(value)
    return None


def _plain(value: Any, form: str) -> Any:
    """A scalar of NumPy or pyarrow as Python's own, or as a Fraction of the column's unit of time."""
    if hasattr(value, "as_py"):
        finer_than_python = "[ns" in str(value.type)
        if finer_than_python and value.is_valid and form[:2] in _TEMPORAL_KINDS:
            return Fraction(value.value, NANOSECONDS[form[2]])
        value = value.as_py()
    elif hasattr(value, "dtype") and hasattr(value, "item"):
        if value.dtype.kind in "Mm" and form[:2] in _TEMPORAL_KINDS and value == value:
            return numpy_time(value) / NANOSECONDS[form[2]]
        value = value.item()
    found = temporal(value, form) if value == value else None  # pandas' NaT is a datetime
    if found is None:
        return value
    if found[0] != _TEMPORAL_KINDS.get(form[:2]):
        raise InvalidArgumentError(f"{value!r} cannot be compared with the column's type")
    return Fraction(found[1], NANOSECONDS[form[2]])


def numpy_time(value: Any) -> Fraction:
    """In nanoseconds, which NumPy itself can count for only 584 years."""
    seconds = value.astype(f"{value.dtype.kind}8[s]")
    rest = (value - seconds).astype("m8[ns]")
    return Fraction(int(seconds.astype("int64")) * 10**9 + int(rest.astype("int64")))


def to_float(value: int | Decimal) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def pack_decimal(value: int | Decimal) -> tuple[bytes, int] | None:
    """The value as mini.h takes a decimal, if it can."""
    sign, digits, exponent = Decimal(value).as_tuple()
    kept = bytes(digits).rstrip(b"\0")
    scale = len(kept) - len(digits) - int(exponent) if kept else 0
    if len(kept) > 76 or abs(scale) >= 1 << 31:
        return None
    unscaled = int(Decimal((sign, tuple(kept) or (0,), 0)))
    return unscaled.to_bytes(_DECIMAL_BYTES, "little", signed=True), scale


def _number_candidates(value: int | float | Decimal) -> list[Any]:
    if isinstance(value, Decimal) and not value.is_finite():
        return [math.nan if value.is_nan() else float(value)]
    if isinstance(value, float) or pack_decimal(value):
        return [value]  # the library allows for the rounding of numbers
    near = to_float(value)  # it has more digits than any column
    return sorted({math.nextafter(near, -math.inf), near, math.nextafter(near, math.inf)})


def _candidates(value: Any, form: str) -> list[Any]:
    """What `value` could be taken for in a column of Arrow format `form`, ascending."""
    value = _plain(value, form)
    if isinstance(value, str):
        return [value.encode()]
    if isinstance(value, UUID) and form == "w:16":
        return [value.bytes]
    if isinstance(value, bytes | bytearray | memoryview):
        return [bytes(value)]
    if isinstance(value, Fraction) and form[:2] in _TEMPORAL_KINDS:
        return sorted({math.floor(value), math.ceil(value)})
    if isinstance(value, numbers.Integral):
        return _number_candidates(int(value))
    if isinstance(value, float | Decimal):
        return _number_candidates(value)
    if value is None or value != value:
        raise InvalidArgumentError('nothing compares with a null; use "is null" or "is not null"')
    raise InvalidArgumentError(f"a value of type {type(value).__name__} cannot be used to prune")


def _encode(value: Any) -> object:
    if isinstance(value, Decimal) or (isinstance(value, int) and not -(1 << 63) <= value < 1 << 64):
        return pack_decimal(value)
    return value


def _widen(op: int, found: list[Any]) -> tuple[int, list[Any]]:
    if len(found) == 1:
        return op, found
    if op == _NOT_EQUAL:
        return _IS_NOT_NULL, []
    if op in (_LESS, _LESS_EQUAL):
        return _LESS_EQUAL, found[-1:]
    if op in (_GREATER, _GREATER_EQUAL):
        return _GREATER_EQUAL, found[:1]
    return _IN, found


def is_null(value: Any) -> bool:
    """None, or a null of pyarrow or pandas."""
    is_of_pandas = type(value).__name__ in ("NAType", "NaTType")
    return value is None or is_of_pandas or not getattr(value, "is_valid", True)


def _operands(op: int, value: Any, form: str) -> tuple[int, list[Any]] | None:
    if op != _IN:
        return _widen(op, _candidates(value, form))
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise InvalidArgumentError(f'"in" takes a collection of values, not {value!r}')
    items = list(value)
    if any(map(is_null, items)):
        return None  # some hosts match nulls with it, so nothing can be ruled out
    return _IN, [candidate for item in items for candidate in _candidates(item, form)]


def _translate(predicate: Predicate, format_of: Callable[[str | int], str]) -> _Native | None:
    if not isinstance(predicate, tuple | list) or len(predicate) not in (2, 3):
        raise InvalidArgumentError(f"a predicate is (column, operator, value), not {predicate!r}")
    column, name, *rest = predicate
    column = column if isinstance(column, str) else operator.index(column)
    op = choose("the operator", str(name).lower(), OPERATORS)
    value = rest[0] if rest else None
    if op in (_IS_NULL, _IS_NOT_NULL):
        if value is not None:
            raise InvalidArgumentError(f'"{name}" takes no value, but was given {value!r}')
        return column, op, ()
    form = format_of(column)
    try:
        operands = _operands(op, value, form)
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"column {column!r}: {error}") from None
    return None if operands is None else (column, operands[0], tuple(map(_encode, operands[1])))


def translate(predicates: Iterable[Predicate], format_of: Callable[[str | int], str]) -> tuple[_Native, ...]:
    """`format_of` gives the Arrow format string of a column."""
    return tuple(filter(None, (_translate(predicate, format_of) for predicate in predicates)))
