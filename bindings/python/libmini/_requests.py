"""Serves the library's requests on a shared pool, so that it decodes while bytes are still on their way.

A request has a part for each read, and each part is a job of its own, which is reported as it ends. A job
whose part was cancelled finds no span, and does nothing. native/request.c has the other side.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import count
from typing import TYPE_CHECKING, Any, Protocol

from . import _native
from ._errors import InvalidArgumentError
from ._storage import Range

if TYPE_CHECKING:
    from concurrent.futures import Executor

# An object store answers in tens of milliseconds however little is asked, so speed comes from numbers.
_CONCURRENT_READS = 64
# A read in place saves a copy, but cannot be cancelled once it has begun. Below this it saves little.
_IN_PLACE_BYTES = 256 << 10


class Reader(Protocol):
    """One process's access to an object. `arrow_file` is None, or a file of pyarrow's own."""

    @property
    def arrow_file(self) -> Any: ...
    @property
    def fetch(self) -> Callable[[Range], bytes]: ...


@cache
def _resubmit_after_forks() -> None:
    """A child's hooks run in order, and until that of concurrent.futures has run, no pool takes a job."""
    os.register_at_fork(after_in_child=_native.resubmit_after_fork)


@cache
def pool(pid: int) -> Executor:
    """One for each process, since threads do not survive a fork."""
    from concurrent.futures import ThreadPoolExecutor

    _resubmit_after_forks()
    return ThreadPoolExecutor(_CONCURRENT_READS, thread_name_prefix=f"libmini-{pid}")


def _start(job: Callable[[], None]) -> None:
    try:
        pool(os.getpid()).submit(job)
    except RuntimeError:  # pools take no work once the main thread has ended
        job()


def start_early(make: PerProcess) -> None:
    """Begins to make a thing that will be asked for soon. If that fails, whoever asks tries again."""
    with suppress(RuntimeError):
        pool(os.getpid()).submit(make)


def _attempt(request: _native.Request, part: int, step: Callable[[], None]) -> None:
    try:
        step()
    except BaseException as error:  # whatever it is, the library must hear of it, or it would wait for ever
        request.fail(part, error)


def fill(request: _native.Request, part: int, span: Range, reader: Reader) -> None:
    start, stop = span
    if reader.arrow_file is not None and stop - start >= _IN_PLACE_BYTES:
        request.lend(part, reader.arrow_file.get_stream(start, stop - start).readinto)
    else:
        request.fill(part, reader.fetch(span))


Fill = Callable[[_native.Request, int, Range], None]

REENTERED = "the file cannot be read from inside a read of its own file object or file system"
_running = threading.local()  # `fill` is the one that this thread is in, if any


def start_reads(request: _native.Request, fill_part: Fill, confirm: Callable[[], None] | None = None) -> None:
    """With `confirm`, no read is reported until all have ended and it has returned."""
    if (
        getattr(_running, "fill", None) == fill_part
    ):  # the new jobs could wait for this one, which waits for them
        raise InvalidArgumentError(REENTERED)
    ended = count(1)

    def read(part: int) -> None:
        if span := request.span(part):
            _running.fill = fill_part
            try:
                fill_part(request, part, span)
            finally:
                _running.fill = None

    def report_all(confirm: Callable[[], None]) -> None:
        if any(map(request.span, range(len(request)))):
            confirm()
        for part in range(len(request)):
            request.done(part)

    def job(part: int) -> None:
        _attempt(request, part, partial(read, part))
        if confirm is None:
            request.done(part)
        elif next(ended) == len(request):
            try:
                report_all(confirm)
            except BaseException as error:
                for each in range(len(request)):
                    request.fail(each, error)

    for part in range(len(request)):
        _start(partial(job, part))


def start_opening(request: _native.Request, open_object: Callable[[str, int | None, bool], Any]) -> None:
    def step() -> None:
        if wanted := request.target():
            request.opened(open_object(*wanted))

    wanted = request.target()
    if wanted and wanted[1] is not None:  # with the size known, there is nothing to ask
        _attempt(request, 0, step)
    else:
        _start(partial(_attempt, request, 0, step))


class PerProcess:
    """Makes a thing once in each process that asks. What a parent made is not a child's to use or close."""

    def __init__(self, make: Callable[[], Any], made: Any = None) -> None:
        self._make = make
        self._made = {} if made is None else {os.getpid(): made}
        self._locks: dict[int, threading.Lock] = {}  # by process, as a fork may copy one that is held

    def __call__(self) -> Any:
        pid = os.getpid()
        if pid not in self._made:
            with self._locks.setdefault(pid, threading.Lock()):
                if pid not in self._made:
                    self._made[pid] = self._make()
        return self._made[pid]
