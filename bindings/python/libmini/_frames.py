"""What becomes of a pandas frame's index when the frame is written to a dataset.

pandas exports an index as a column, unless it is a range: that becomes a note in the schema's metadata.
It makes a range of any evenly spaced integers, even in `set_index("id")`. A note cannot follow rows that
are added, deleted and moved, so a dataset needs the column.
"""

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


def as_more_columns(frame: Any, names: list[str]) -> Any:
    """The same for new columns, which are joined by position, where pandas would join them by label."""
    if not _has_mere_labels(frame):
        return _with_index_column(frame)
    is_numbered = frame.index.name is None and frame.index.dtype.kind == "i" and _UNNAMED_INDEX not in names
    if is_numbered and not frame.index.is_monotonic_increasing:
        raise InvalidArgumentError(
            "the frame's index is out of order, but new columns are joined to the rows by position; "
            "call sort_index() to join them by label, or reset_index(drop=True) to keep their order"
        )
    return frame.reset_index(drop=True)
