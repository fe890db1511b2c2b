"""The library's exceptions, and the choice of one for each status of mini.h."""

import errno
import os
import re
import threading
from itertools import count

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
    """There is no such path, dataset, version, tag or branch."""


class AlreadyExistsError(InputOutputError, FileExistsError):
    """A dataset or a tag that had to be new is not."""


class ConflictError(Error):
    """Another writer's commit came first, and this change was not made."""


class OutcomeUnknownError(InputOutputError):
    """The store cannot tell whether the commit took effect. Its version is whole or absent."""


class NotAllowedError(Error, PermissionError):
    """A dataset leads outside its directory, to a path that is not in `allow_paths`."""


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
    10: NotFoundError,
    11: AlreadyExistsError,
    12: ConflictError,
    13: OutcomeUnknownError,
    14: NotAllowedError,
}
_BY_ERRNO = {errno.ENOENT: NotFoundError, errno.EACCES: AccessDeniedError, errno.EPERM: AccessDeniedError}

# mini.h has one status for every wrong argument, and mini_error cannot grow, so only the words tell of an
# unknown column. They must begin the message, since names and values that it quotes later may say anything.
_UNKNOWN_COLUMN = re.compile(
    r"(filter(, at position \d+)?: )?(there is no (column|field) |`[^`]*` has no member )"
)


_IO, _NOT_FOUND, _ALREADY_EXISTS = 5, 10, 11
_STATUS_OF = {
    FileNotFoundError: _NOT_FOUND,
    FileExistsError: _ALREADY_EXISTS,
    UnsupportedError: 3,
    OutcomeUnknownError: 13,
}

# Sources and stores fail on any thread, and the library carries only a mini_error from there to the caller.
# So an exception waits here under a ticket, which travels as a negative `system_error`. Most are never asked
# for, as when many reads of a round trip fail, so only the last few are kept.
_FAILURES_KEPT = 256
_failures: dict[int, BaseException] = {}
_tickets = count()


def _describe_failure(error: BaseException) -> tuple[int, int, str]:
    """The status, `system_error` and message by which a source or a store reports `error`."""
    status = next((status for kind, status in _STATUS_OF.items() if isinstance(error, kind)), _IO)
    if status != _IO:  # the library expects these, and words them itself
        return status, 0, ascii(str(error))[1:-1]
    ticket = next(_tickets) % (1 << 30) + 1
    _failures[ticket] = error
    _failures.pop(ticket - _FAILURES_KEPT, None)
    return status, -ticket, ascii(error)


def _make_error(status: int, system_error: int, message: str) -> BaseException:
    if system_error < 0:
        original, system_error = _failures.pop(-system_error, None), 0
        if status == _IO and original is not None:
            return original
    kind = _BY_STATUS.get(status, Error)
    if status in (_NOT_FOUND, _ALREADY_EXISTS):
        return kind(errno.ENOENT if status == _NOT_FOUND else errno.EEXIST, message)
    if kind is InputOutputError and system_error:
        return _BY_ERRNO.get(system_error, InputOutputError)(system_error, message)
    if kind is InvalidArgumentError and _UNKNOWN_COLUMN.match(message):
        return ColumnNotFoundError(message)
    return kind(message)


_native.set_error_factory(_make_error, _describe_failure)

# Only the main thread runs signal handlers. In a child it is whichever thread forked.
_native.set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=lambda: _native.set_main_thread(threading.get_ident()))
