"""Timing, and ratios over workloads."""

import statistics
import time
from collections.abc import Callable, Mapping

Figures = dict[str, float]


def timed(call: Callable[[], object], least: float = 0.1) -> float:
    """Mean milliseconds a call, over as many calls as fill `least` seconds."""
    calls, start = 0, time.perf_counter()
    while calls == 0 or time.perf_counter() - start < least:
        call()
        calls += 1
    return (time.perf_counter() - start) * 1000 / calls


def medians(rounds: list[Figures]) -> Figures:
    return {key: statistics.median(figures[key] for figures in rounds) for key in rounds[0]}


def take_turns(timers: Mapping[str, Callable[[], float]], rounds: int) -> Figures:
    """The median of each timer. They alternate, so that a slow moment of the machine falls on all."""
    return medians([{name: timer() for name, timer in timers.items()} for _ in range(rounds)])
