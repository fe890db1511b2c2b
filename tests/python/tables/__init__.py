"""Tables that stress a writer and a reader. They need only pyarrow and NumPy.

Each entry of SHAPES builds the same table every time, and its docstring says what is hard about it. A
table's chunks are the batches that a writer is to be given.
"""

from . import beyond_lance, edges, families, metadata, structure  # noqa: F401 (they register their shapes)
from .builders import SHAPES

__all__ = ["SHAPES"]
