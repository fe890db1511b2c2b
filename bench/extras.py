"""Comparisons of two settings, beside the main table. Each gives two figures for one workload."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import libmini
from formats import Lance, LanceDataset, Mini
from timing import take_turns, timed

Pair = tuple[float, float]


class Extra(NamedTuple):
    title: str  # says what the first figure divided by the second means
    measure: Callable[[pa.Table, Path, int], Pair]


def scan_of_lances_file(table: pa.Table, folder: Path, rounds: int) -> Pair:
    file, dataset = str(folder / "file"), str(folder / "dataset")
    Lance().write(file, table)
    LanceDataset().write(dataset, table)
    if not Mini().scan(file).equals(table):
        raise SystemExit("libmini returned wrong data from Lance's file")
    scans = {"file": (Lance(), file), "dataset": (LanceDataset(), dataset), "mini": (Mini(), file)}
    timers = {name: partial(timed, partial(form.scan, path)) for name, (form, path) in scans.items()}
    times = take_turns(timers, rounds)
    return min(times["file"], times["dataset"]), times["mini"]


def scan_without_kept_blocks(table: pa.Table, folder: Path, rounds: int) -> Pair:
    """libmini gives up its kept blocks before each scan. Each side's malloc may still hold the pages."""
    theirs, ours = str(folder / "theirs"), str(folder / "ours")
    Lance().write(theirs, table)
    Mini().write(ours, table)

    def time_fresh_scan() -> float:
        libmini.trim_memory()
        return timed(partial(Mini().scan, ours), least=0)

    return _compare(partial(timed, partial(Lance().scan, theirs)), time_fresh_scan, rounds)


def zstd_size(table: pa.Table, folder: Path, rounds: int) -> Pair:
    theirs, ours = folder / "theirs", folder / "ours"
    pq.write_table(table, theirs, compression="zstd")
    libmini.write(ours, table, compression="zstd")
    return theirs.stat().st_size / 1e6, ours.stat().st_size / 1e6


def _time_scan(path: Path, threads: int | None = None, checksums: bool = True) -> float:
    return timed(lambda: pa.table(libmini.open(path, threads=threads, checksums=checksums).scan()))


def _time_write(path: Path, table: pa.Table, threads: int) -> float:
    path.unlink(missing_ok=True)  # replacing a file waits for the disk
    return timed(lambda: libmini.write(path, table, threads=threads), least=0)


def _compare(first: Callable[[], float], second: Callable[[], float], rounds: int) -> Pair:
    times = take_turns({"first": first, "second": second}, 3 * rounds)  # these ratios are finer
    return times["first"], times["second"]


def scan_threads(table: pa.Table, folder: Path, rounds: int) -> Pair:
    path = folder / "file"
    libmini.write(path, table)
    return _compare(partial(_time_scan, path, 1), partial(_time_scan, path, 2), rounds)


def separate_scans(table: pa.Table, folder: Path, rounds: int) -> Pair:
    """The most that two threads can gain on this machine, whose cores may share hardware."""
    path = folder / "file"
    libmini.write(path, table)

    def time_each_of_two() -> float:
        with ThreadPoolExecutor(2) as pool:
            return sum(pool.map(partial(_time_scan, path), (1, 1))) / 4

    return _compare(partial(_time_scan, path, 1), time_each_of_two, rounds)


def write_threads(table: pa.Table, folder: Path, rounds: int) -> Pair:
    write = partial(_time_write, folder / "file", table)
    return _compare(partial(write, 1), partial(write, 2), rounds)


def checksum_size(table: pa.Table, folder: Path, rounds: int) -> Pair:
    checked, bare = folder / "checked", folder / "bare"
    libmini.write(checked, table)
    libmini.write(bare, table, checksums=False)
    return checked.stat().st_size / 1e6, bare.stat().st_size / 1e6


def checksum_scan(table: pa.Table, folder: Path, rounds: int) -> Pair:
    path = folder / "file"
    libmini.write(path, table)
    return _compare(partial(_time_scan, path), partial(_time_scan, path, checksums=False), rounds)


EXTRAS = {
    "foreign": Extra("Scan of Lance's own file: Lance ÷ libmini", scan_of_lances_file),
    "fresh": Extra("Scan with no memory to reuse: Lance ÷ libmini", scan_without_kept_blocks),
    "zstd": Extra("Size with zstd: Parquet ÷ libmini", zstd_size),
    "scan-threads": Extra("Scan time: one thread ÷ two", scan_threads),
    "separate": Extra("The same for two separate scans at once", separate_scans),
    "write-threads": Extra("Write time: one thread ÷ two", write_threads),
    "checksum-size": Extra("Size: with checksums ÷ without", checksum_size),
    "checksum-scan": Extra("Scan time: with checksums ÷ without", checksum_scan),
}
