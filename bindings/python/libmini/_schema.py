"""Schemas, as far as the package needs to look into them."""

import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InvalidArgumentError

if TYPE_CHECKING:
    from ._native import _Description

_NAMES_SHOWN = 8


class Schema:
    """An Arrow schema. `pyarrow.schema()` and `polars.Schema()` take it as it is."""

    def __init__(self, export: Callable[[], object]) -> None:
        self._export = export

    def __arrow_c_schema__(self) -> object:
        return self._export()

    @cached_property
    def _description(self) -> "_Description":
        return _native.describe_schema(self._export())

    @property
    def names(self) -> list[str]:
        """The names of the top-level fields."""
        return [name for name, *_ in self._description[3]]

    @property
    def metadata(self) -> dict[str, str]:
        """The schema's metadata. Bytes that are not UTF-8 are kept by the "surrogateescape" handler."""
        return {
            key.decode(errors="surrogateescape"): value.decode(errors="surrogateescape")
            for key, value in self._description[2]
        }

    def __len__(self) -> int:
        return len(self._description[3])

    def __reduce__(self) -> tuple[Callable[[Any], "Schema"], tuple[Any]]:
        return _from_arrow, (need("pyarrow", "pickling a schema").schema(self),)

    def __repr__(self) -> str:
        return f"<libmini.Schema: {summary(self)}>"


def _from_arrow(schema: Any) -> Schema:
    return Schema(schema.__arrow_c_schema__)


def need(package: str, purpose: str) -> Any:
    """Imports a package that libmini does not require."""
    try:
        return import_module(package)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs {package}: pip install {package}", name=package
        ) from error


class _Absent:
    """Has no instances."""


def class_of(package: str, name: str) -> Any:
    """A class to test objects against. None can be of it unless its package is imported already."""
    return getattr(sys.modules.get(package), name, _Absent)


class Exported:
    """A stream that has been exported already, for one consumer."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def as_requested(stream: object, requested: object) -> object:
    """Answers the PyCapsule protocol's `requested_schema`.

    Other columns are an error. Other types are given where pyarrow is there and can cast to them, and
    otherwise the consumer gets ours, as the protocol allows.
    """
    ours, theirs = Schema(lambda: _native.stream_schema(stream)), Schema(lambda: requested)
    if ours.names != theirs.names:
        raise InvalidArgumentError(
            f"the requested schema has {summary(theirs)}, but the rows have {summary(ours)}; "
            "choose columns in scan() or take()"
        )
    if not find_spec("pyarrow"):
        return stream
    import pyarrow as pa

    have, wanted = pa.schema(ours), pa.schema(theirs)
    try:
        if have.equals(wanted):
            return stream
        pa.RecordBatchReader.from_batches(have, []).cast(wanted)  # only to learn whether it can
    except (pa.ArrowTypeError, pa.ArrowNotImplementedError):
        return stream
    return pa.RecordBatchReader.from_stream(Exported(stream)).cast(wanted).__arrow_c_stream__()


def summary(schema: Schema) -> str:
    names = schema.names
    shown = [*map(repr, names[:_NAMES_SHOWN]), *["..."] * (len(names) > _NAMES_SHOWN)]
    return f"{len(names):,} column{'s' * (len(names) != 1)} [{', '.join(shown)}]"


def quote(name: str) -> str:
    """A field's name as one part of a path."""
    return f"`{name.replace('`', '``')}`" if not name or "." in name or "`" in name else name


def leaf_formats(schema: Schema) -> dict[str, str]:
    """The Arrow format string of each leaf, by its path."""
    return {".".join(map(quote, names)): form for names, form in leaves(schema._description)}


def leaves(field: "_Description") -> Iterator[tuple[tuple[str, ...], str]]:
    """The names that lead to each leaf below `field`, and its Arrow format string."""
    for child in field[3]:
        if child[3]:
            yield from (((child[0], *names), form) for names, form in leaves(child))
        else:
            yield (child[0],), child[1]
