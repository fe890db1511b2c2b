"""What becomes of a pandas frame's index when the frame is written to a dataset.

pandas exports an index as a column, unless it is a range: that becomes a note in the schema's metadata.
It makes a range of any evenly spaced integers, even in `set_index("id")`. A note cannot follow rows that
are added, deleted and moved, so a dataset needs the column.
"""

from collections.abc import Callable
from typing import Any

from ._errors import InvalidArgumentError
from ._schema import class_of

_UNNAMED_INDEX = "__index_level_0__"


def is_frame(data: Any) -> bool:
    return isinstance(data, class_of("pandas", "DataFrame"))


def _has_mere_labels(frame: Any) -> bool:
    """Whether the index has no name, as filtering leaves it, or repeats a column."""
    return bool(frame.index.nlevels == 1 and (frame.index.name is None or frame.index.name in frame.columns))


def _with_index_column(frame: Any) -> Any:
    import pandas as pd

    index = frame.index
    if not isinstance(index, pd.RangeIndex):
        return frame
    return frame.set_axis(pd.Index(index.to_numpy(), name=index.name))


def as_first_rows(frame: Any) -> Any:
    """`frame`, to give a dataset its schema."""
    return frame if _has_mere_labels(frame) else _with_index_column(frame)


def as_more_rows(frame: Any, names: list[str]) -> Any:
    """`frame`, for a dataset with the columns `names`. Row numbers are kept only if it has one for them."""
    is_data = (
        frame.index.name is None and frame.index.dtype.kind not in "iu" and len(frame) > 0
    )  # as dates are
    if _has_mere_labels(frame) and not is_data and _UNNAMED_INDEX not in names:
        return frame.reset_index(drop=True)
    return _with_index_column(frame)


def _stored_levels(frame: Any, names: list[str]) -> list[str]:
    """The columns among `names` that hold the frame's index; none unless all its levels are there."""
    import pandas as pd

    index = frame.index
    if isinstance(index, pd.RangeIndex) and index.name is None and index.step == 1:
        return []
    levels = [f"__index_level_{i}__" if name is None else str(name) for i, name in enumerate(index.names)]
    return levels if set(levels) <= set(names) else []


def _has_labels(frame: Any, labels: Any) -> bool:
    """Whether the frame's index holds the rows of `labels`, a table of pyarrow, in their order."""
    import pandas as pd

    pairs = (
        (frame.index.get_level_values(level), pd.Index(column.to_pandas()))
        for level, column in enumerate(labels.columns)
    )
    # Categoricals are equal only if their categories are, and a dataset's may have grown.
    return all(a.equals(b) or a.astype(object).equals(b.astype(object)) for a, b in pairs)


def as_more_columns(names: list[str], read: Callable[[list[str], int, int], Any]) -> Callable[[Any], Any]:
    """The same for the frames of new columns, which are joined by position, where pandas would go by label.

    So labels must agree with positions. `read` gives some of the dataset's columns, from one row to another.
    """
    stop = 0

    def prepare(frame: Any) -> Any:
        nonlocal stop
        start, stop = stop, stop + len(frame)
        index = frame.index
        if levels := _stored_levels(frame, names):
            if not _has_labels(frame, read(levels, start, stop)):
                raise _out_of_order("differs from the dataset's", "reindex()")
        elif not _has_mere_labels(frame):
            return _with_index_column(frame)
        elif index.name is None and index.dtype.kind == "i" and not index.is_monotonic_increasing:
            raise _out_of_order("is out of order", "sort_index()")
        return frame.reset_index(drop=True)

    return prepare


def _out_of_order(fault: str, remedy: str) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"the frame's index {fault}, but new columns are joined to the rows by position; "
        f"call {remedy} to join them by label, or reset_index(drop=True) to keep their order"
    )
