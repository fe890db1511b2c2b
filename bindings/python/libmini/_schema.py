"""Schemas, as far as the package needs to look into them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from . import _native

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
            for key, value in self._description[2].items()
        }

    def __len__(self) -> int:
        return len(self._description[3])

    def __repr__(self) -> str:
        return f"<libmini.Schema: {summary(self)}>"


def summary(schema: Schema) -> str:
    names = schema.names
    shown = [*map(repr, names[:_NAMES_SHOWN]), *["..."] * (len(names) > _NAMES_SHOWN)]
    return f"{len(names):,} column{'s' * (len(names) != 1)} [{', '.join(shown)}]"


def quote(name: str) -> str:
    """A field's name as one part of a path."""
    return f"`{name.replace('`', '``')}`" if not name or "." in name or "`" in name else name


def leaves(field: "_Description") -> Iterator[tuple[tuple[str, ...], str]]:
    """The names that lead to each leaf below `field`, and its Arrow format string."""
    for child in field[3]:
        if child[3]:
            yield from (((child[0], *names), form) for names, form in leaves(child))
        else:
            yield (child[0],), child[1]
