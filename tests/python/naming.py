"""Names for the cases of parametrised tests."""

import re


def describe(value):
    """A short repr without addresses, since every process that shares the tests must name them alike."""
    return re.sub(r" at 0x[0-9a-f]+", "", repr(value))[:60]
