"""Turns measurements into ratios and Markdown tables."""

import statistics
from collections.abc import Iterable, Sequence

from timing import Figures

Results = dict[str, dict[str, Figures]]  # workload -> format -> measure -> ms or MB

MEASURES = {
    "scan": "Full scan",
    "write": "Write",
    "take1": "One row",
    "take1k": "1,000 rows",
    "cold": "Open and one row",
    "size": "File size",
}
LANCE = ("lance", "lance-ds")
PEERS = (*LANCE, "parquet", "polars", "vortex")


def advantage(results: Results, peers: Sequence[str], measure: str) -> Figures:
    """For each workload, the best of `peers` divided by libmini: above 1, libmini is ahead."""
    return {
        name: min(formats[peer][measure] for peer in peers if measure in formats.get(peer, ()))
        / formats["mini"][measure]
        for name, formats in results.items()
        if "mini" in formats and any(measure in formats.get(peer, ()) for peer in peers)
    }


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, *rows]
    widths = [max(len(line[i]) for line in lines) for i in range(len(head))]
    cells = [[line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in lines]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _digits(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:#.3g}"


def figure_table(title: str, formats: dict[str, Figures]) -> str:
    rows = ([name, *(_digits(f[m]) if m in f else "" for m in MEASURES)] for name, f in formats.items())
    return _table([title, *MEASURES], rows)


def ratio_table(title: str, ratios: dict[str, Figures], workloads: Sequence[str]) -> str:
    """A row for each entry of `ratios`: the geometric mean, and then each workload."""

    def text(ratio: float) -> str:
        return f"{ratio:.3f}" if abs(ratio - 1) < 0.01 else _digits(ratio)

    rows = (
        [
            label,
            text(statistics.geometric_mean(by.values())),
            *(text(by[w]) if w in by else "" for w in workloads),
        ]
        for label, by in ratios.items()
        if by
    )
    return _table([title, "Mean", *workloads], rows)


def advantage_table(title: str, results: Results, peers: Sequence[str]) -> str:
    ratios = {label: advantage(results, peers, measure) for measure, label in MEASURES.items()}
    return ratio_table(title, ratios, list(results))
