"""Uses the package with no other, on the given Lance file, in the ways that differ between Pythons."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor

import libmini

CALLS = 2_000

file = libmini.open(sys.argv[1])
rows = file.num_rows

# The "#" formats, in both directions: a scan's ranges and mask, and the bounds of decimals and strings.
sink = io.BytesIO()
with libmini.Writer(sink, file.schema) as writer:
    writer.write(file.scan(mask=[row % 2 == 0 for row in range(rows)]))
assert any(type(column.min).__name__ == "Decimal" for column in writer.statistics)
copy = libmini.open(sink)
assert copy.num_rows == (rows + 1) // 2

with ThreadPoolExecutor(4) as pool:
    assert list(pool.map(lambda _: copy.take([0, -1]).num_rows, range(50))) == [2] * 50

# Before 3.12, a None that is returned without a reference is freed in the end.
context = libmini.Context(threads=1)
before = sys.getrefcount(None)
for _ in range(CALLS):
    context.trim()
assert sys.getrefcount(None) > before - CALLS // 2
