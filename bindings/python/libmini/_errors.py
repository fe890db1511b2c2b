"""The library's exceptions, and the choice of one for each status of mini.h."""

import errno
import os
import re
import threading

from . import _native


class Error(Exception):
    """The base of all of libmini's errors."""


class InvalidArgumentError(Error, ValueError):
    """The call is wrong: a bad option, malformed Arrow data, a closed file."""


class ColumnNotFoundError(InvalidArgumentError, KeyError):
    """The file has no such column or field."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes


class RowOutOfRangeError(InvalidArgumentError, IndexError):
    """The file has no such row."""


class CorruptError(Error, ValueError):
    """The file is damaged, or is no Lance file."""


class UnsupportedError(Error, NotImplementedError):
    """The file or the data is well-formed, but this library or this format version cannot handle it."""


class LimitError(Error):
    """The file is past one of the limits that `open` takes."""


class CancelledError(Error):
    """The call was stopped before it was done."""


class OutOfMemoryError(Error, MemoryError):
    """Memory could not be had."""


class MemoryLimitError(OutOfMemoryError):
    """The `memory_limit` is spent."""


class InputOutputError(Error, OSError):
    """Reading or writing failed. `errno` is set where the system gave one."""

    def __str__(self) -> str:
        return self.strerror or super().__str__()


class NotFoundError(InputOutputError, FileNotFoundError):
    """There is no such path."""


class AccessDeniedError(InputOutputError, PermissionError):
    """The system refused access to the path."""


_BY_STATUS: dict[int, type[Error]] = {
    -1: RowOutOfRangeError,
    1: InvalidArgumentError,
    2: CorruptError,
    3: UnsupportedError,
    4: OutOfMemoryError,
    5: InputOutputError,
    6: LimitError,
    7: CancelledError,
    8: MemoryLimitError,
}
_BY_ERRNO = {errno.ENOENT: NotFoundError, errno.EACCES: AccessDeniedError, errno.EPERM: AccessDeniedError}

# mini.h has one status for every wrong argument, so only the words tell of an unknown column.
_UNKNOWN_COLUMN = re.compile(r"\b(no|unknown) (column|field)\b")


def _make_error(status: int, system_error: int, message: str) -> Error:
    kind = _BY_STATUS.get(status, Error)
    if kind is InputOutputError and system_error:
        return _BY_ERRNO.get(system_error, InputOutputError)(system_error, message)
    if kind is InvalidArgumentError and _UNKNOWN_COLUMN.search(message):
        return ColumnNotFoundError(message)
    return kind(message)


_native.set_error_factory(_make_error)

# Only the main thread runs signal handlers. In a child it is whichever thread forked.
_native.set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=lambda: _native.set_main_thread(threading.get_ident()))
