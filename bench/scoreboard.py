#!/usr/bin/env python3
"""libmini beside Lance, Parquet (by pyarrow and by Polars) and Vortex, on the same tables, in one run.

Every format is called through its Python package with its default settings and all cores, takes and
returns Arrow, and reads from the page cache. Formats take turns within each round, and the median round
is reported. A format that is not installed, or fails, is reported and left out.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

import numpy as np
import pyarrow as pa

from extras import EXTRAS
from formats import FORMATS, Format, Mini
from report import LANCE, PEERS, Results, advantage_table, figure_table, ratio_table
from timing import Figures, medians, timed
from workloads import WORKLOADS, load

LEGEND = """scan: open and read all | take1: one row from an open file | take1k: 1,000 scattered rows
cold: open and read one row of 3 columns | times are in ms, and sizes in MB"""
PACKAGES = ("libmini", "pylance", "pyarrow", "vortex-data", "polars")


def one_round(form: Format, table: pa.Table, folder: Path, rng: np.random.Generator) -> Figures:
    def rows(count: int) -> list[int]:
        return sorted(rng.choice(len(table), min(count, len(table)), replace=False).tolist())

    path = str(folder / "table")
    figures = {"write": timed(lambda: form.write(path, table), least=0)}
    figures["size"] = sum(p.stat().st_size for p in folder.rglob("*") if p.is_file()) / 1e6
    figures["scan"] = timed(lambda: form.scan(path))
    if not form.takes:
        return figures
    handle, some = form.open(path), rows(1000)
    taken = form.take(handle, some)
    if isinstance(form, Mini) and not (taken.equals(table.take(some)) and form.scan(path).equals(table)):
        raise SystemExit("libmini returned wrong data")
    singles = iter(rng.integers(0, len(table), 1_000_000).tolist())
    batches = [rows(1000) for _ in range(8)]
    names = table.column_names
    three = list(dict.fromkeys([names[0], names[len(names) // 2], names[-1]]))
    figures["take1"] = timed(lambda: form.take(handle, [next(singles)]))
    figures["take1k"] = timed(lambda: form.take(handle, batches[next(singles) % 8]))
    figures["cold"] = timed(lambda: form.take(form.open(path, three), [next(singles)]))
    return figures


def measure(table: pa.Table, formats: dict[str, Format], rounds: int) -> dict[str, Figures]:
    seen: dict[str, list[Figures]] = {name: [] for name in formats}
    for index in range(rounds):
        for name in list(seen):
            form, rng = formats[name], np.random.default_rng(index)
            try:
                with tempfile.TemporaryDirectory() as folder:
                    seen[name].append(one_round(form, form.prepare(table), Path(folder), rng))
            except (SystemExit, KeyboardInterrupt):
                raise
            except BaseException as error:  # a Rust panic is not an Exception
                if isinstance(form, Mini):
                    raise
                print(f"{name} failed: {str(error)[:160]}", file=sys.stderr)
                del seen[name]
    return {name: medians(figures) for name, figures in seen.items()}


def measure_extras(workloads: Sequence[str], extras: Sequence[str], rounds: int) -> dict[str, Figures]:
    ratios: dict[str, Figures] = {EXTRAS[extra].title: {} for extra in extras}
    for name in workloads if extras else ():
        table = load(name)
        for extra in map(EXTRAS.__getitem__, extras):
            with tempfile.TemporaryDirectory() as folder:
                first, second = extra.measure(table, Path(folder), rounds)
            ratios[extra.title][name] = first / second
    return ratios


def installed(names: Sequence[str]) -> dict[str, Format]:
    formats = {}
    for name in names:
        try:
            formats[name] = FORMATS[name]()
        except ImportError as error:
            print(f"{name} left out: {error}", file=sys.stderr)
    return formats


def versions() -> str:
    found = {package.name: package.version for package in metadata.distributions()}
    return ", ".join(f"{name} {found[name]}" for name in PACKAGES if name in found)


def parse_arguments() -> argparse.Namespace:
    def listed(text: str) -> list[str]:
        return [name for name in text.split(",") if name]

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=" ".join(WORKLOADS))
    parser.add_argument("--formats", type=listed, default=list(FORMATS), help=",".join(FORMATS))
    parser.add_argument("--extras", type=listed, default=list(EXTRAS), help=",".join(EXTRAS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--json", type=Path, help="where to write the figures")
    args = parser.parse_args()
    for given, known in ((args.workloads, WORKLOADS), (args.formats, FORMATS), (args.extras, EXTRAS)):
        for name in set(given) - set(known):
            parser.error(f"{name!r} is none of: {', '.join(known)}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    formats, results = installed(args.formats), Results()
    print(versions(), LEGEND, sep="\n")
    for name in args.workloads if formats else ():
        table = load(name)
        results[name] = measure(table, formats, args.rounds)
        title = f"{name}: {len(table):,} rows, {table.nbytes / 1e6:.0f} MB"
        print(f"\n{figure_table(title, results[name])}", flush=True)
    for label, peers in (("Lance", LANCE), ("Best peer", PEERS)):
        if formats.keys() & peers:
            print(f"\n{advantage_table(f'{label} ÷ libmini', results, peers)}", flush=True)
    if extras := measure_extras(args.workloads, args.extras, args.rounds):
        print(f"\n{ratio_table('Other comparisons', extras, args.workloads)}")
    if args.json:
        args.json.write_text(json.dumps({"formats": results, "extras": extras}, indent=1))


if __name__ == "__main__":
    main()
