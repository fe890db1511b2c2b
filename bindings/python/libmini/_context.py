"""Threads and memory."""

import operator
import os
from collections.abc import Callable
from functools import cache, partial

from . import _native
from ._errors import InvalidArgumentError
from ._info import MemoryUsage

_NO_REUSE, _PORTABLE = 1, 2
_DEFAULT_REUSE_BYTES = min(1 << 30, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 16)


def positive(name: str, value: int | None) -> int:
    """An optional setting as mini.h takes it, where 0 asks for the default."""
    if value is None:
        return 0
    if operator.index(value) < 1:
        raise InvalidArgumentError(f"{name} must be at least 1, not {value}")
    return operator.index(value)


@cache
def _thread_pool(threads: int) -> object:
    """A context that only lends its threads, to all the contexts that ask for that many."""
    return _native.create_context(threads, 0, 0, _NO_REUSE, None)


class Context:
    """Threads and memory for the files, reads and writers that are given it as `context=`.

    `threads` counts the caller's, and defaults to the number of CPUs. Contexts with the same number share
    their threads. `memory_limit` bounds the bytes held at once, results included. `reuse_bytes` bounds the
    freed memory that is kept, since fresh memory is slow; it defaults to 1 GiB or a sixteenth of physical
    memory, whichever is less. `portable` keeps to the platform's baseline instructions.
    """

    __slots__ = ("_capsule", "_settings", "threads")

    def __init__(
        self,
        *,
        threads: int | None = None,
        memory_limit: int | None = None,
        reuse_bytes: int = _DEFAULT_REUSE_BYTES,
        portable: bool = False,
    ) -> None:
        self.threads = positive("threads", threads) or _native.cpu_count()
        self._settings = {
            "threads": threads,
            "memory_limit": memory_limit,
            "reuse_bytes": reuse_bytes,
            "portable": portable,
        }
        flags = _NO_REUSE * (reuse_bytes == 0) | _PORTABLE * bool(portable)
        limit = positive("memory_limit", memory_limit)
        self._capsule = _native.create_context(
            self.threads, limit, reuse_bytes, flags, _thread_pool(self.threads)
        )

    @staticmethod
    def shared(threads: int | None = None) -> "Context":
        """The process's own context for this many threads, which calls use unless told otherwise."""
        context = _shared.get(threads)
        if context is None:
            context = Context(threads=threads)
            context = _shared[threads] = _shared.setdefault(context.threads, context)
        return context

    @property
    def memory(self) -> MemoryUsage:
        """The memory that the context holds now."""
        return MemoryUsage(*_native.context_memory(self._capsule))

    def trim(self) -> None:
        """Hands the memory that is kept for reuse back to the system."""
        _native.context_trim(self._capsule)

    def __reduce__(self) -> tuple[Callable[..., "Context"], tuple[()]]:
        return partial(Context, **self._settings), ()  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"<libmini.Context: {self.threads} threads, {self.memory.held:,} bytes held>"


_shared: dict[int | None, Context] = {}


def trim_memory() -> None:
    """Hands the memory that the shared contexts keep for reuse back to the system."""
    for context in list(_shared.values()):
        context.trim()


def choose_context(threads: int | None, memory_limit: int | None, context: Context | None) -> Context:
    if context is not None:
        if threads is not None or memory_limit is not None:
            raise InvalidArgumentError("give threads and memory_limit to the Context, not beside it")
        return context
    if memory_limit is not None:
        return Context(threads=threads, memory_limit=memory_limit)
    return Context.shared(threads)
