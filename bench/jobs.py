#!/usr/bin/env python3
"""The jobs that people bring, done by libmini and by whatever they would use instead, in one run.

Each job opens its data afresh, and every contestant must give the same number of rows. They take
turns, and the median round counts. A job's figure is the best peer's time over libmini's.
"""

import argparse
import json
import statistics
from pathlib import Path

import dataset_jobs  # noqa: F401 (it adds its groups)
import file_jobs  # noqa: F401
import write_jobs  # noqa: F401
from job_support import GROUPS, Timer
from timing import Figures


def measure(label: str, job: dict[str, Timer], rounds: int) -> Figures:
    """The median milliseconds of each contestant."""
    times: dict[str, list[float]] = {name: [] for name in job}
    for _ in range(rounds):
        counts = {}
        for name, timer in job.items():
            took, counts[name] = timer()
            times[name].append(took)
        if len(set(counts.values())) > 1:
            raise SystemExit(f"{label}: the row counts differ: {counts}")
    return {name: statistics.median(seen) for name, seen in times.items()}


def run(name: str, rounds: int) -> Figures:
    """Prints a group's times, and gives the ratio of each job."""
    print(f"\n{name} (ratio, then ms): {GROUPS[name].__doc__}")
    ratios = {}
    for label, job in GROUPS[name]():
        times = measure(label, job, rounds)
        ratios[label] = min(took for who, took in times.items() if who != "mini") / times["mini"]
        shown = "  ".join(f"{who} {took:.1f}" for who, took in times.items())
        print(f"  {label:22}{ratios[label]:6.2f}   {shown}", flush=True)
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios.values())
    print(f"  best peer ÷ libmini: {mean:.2f}, worst {worst:.2f}")
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", default=list(GROUPS), help=" ".join(GROUPS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--json", type=Path, help="where to write the ratios")
    args = parser.parse_args()
    for name in set(args.groups) - set(GROUPS):
        parser.error(f"{name!r} is none of: {', '.join(GROUPS)}")
    ratios = {name: run(name, args.rounds) for name in args.groups}
    if args.json:
        args.json.write_text(json.dumps(ratios, indent=1))


if __name__ == "__main__":
    main()
