"""Usage: chart.py SCOREBOARD.json JOBS.json > CHART.svg

Draws libmini's lead over the best peer: a bar for each mean, and a dot for each table or job.
"""

import json
import math
import statistics
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

from report import MEASURES, PEERS, advantage
from timing import Figures

WIDTH, LEFT, RIGHT, TOP, BAR, ROW = 760, 185, 90, 50, 16, 26
TICKS = (0.25, 0.5, 1, 2, 5, 10, 20, 50, 100)
COLOUR = "#2166ac"
JOBS = {
    "first_scan": "A process's first scan",
    "into_polars": "Into a Polars frame",
    "uncached": "From the disk",
    "filters": "Filters",
    "masks": "Masks",
    "datasets": "Reading a dataset",
    "remote": "A dataset on slow S3",
    "changes": "Changing a dataset",
}


def _x(ratio: float) -> float:
    low, high = TICKS[0], TICKS[-1]
    share = math.log(min(max(ratio, low), high) / low) / math.log(high / low)
    return round(LEFT + share * (WIDTH - LEFT - RIGHT), 1)


def _text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def _axis(bottom: int) -> Iterator[str]:
    for tick in TICKS:
        colour = "#222" if tick == 1 else "#ddd"
        yield f'<path d="M{_x(tick)} {TOP - 8}V{bottom}" stroke="{colour}"/>'
        yield _text(_x(tick), bottom + 16, f"{tick}×", "middle")


def _bar(y: int, ratios: Figures) -> Iterator[str]:
    mean = statistics.geometric_mean(ratios.values())
    left, right = sorted((_x(1), _x(mean)))
    yield f'<rect x="{left}" y="{y}" width="{right - left:.1f}" height="{BAR}" fill="{COLOUR}" opacity=".7"/>'
    for name, ratio in ratios.items():
        title = f"<title>{escape(name)}: {ratio:.2f}</title>"
        yield f'<circle cx="{_x(ratio)}" cy="{y + BAR / 2}" r="2.5" fill="#222">{title}</circle>'
    yield _text(WIDTH - 16, y + 13, f"{mean:.2f}×", "end", COLOUR)


def draw(rows: dict[str, Figures]) -> str:
    bottom = TOP + ROW * len(rows)
    parts = [
        '<rect width="100%" height="100%" fill="#fff"/>',
        _text(
            16, 24, "The best peer ÷ libmini. Bars are geometric means, and dots are single tables or jobs."
        ),
        *_axis(bottom),
    ]
    for row, (label, ratios) in enumerate(rows.items()):
        parts += [_text(LEFT - 10, TOP + row * ROW + 13, label, "end"), *_bar(TOP + row * ROW, ratios)]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 28}"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="13">', *parts, "</svg>"])


if __name__ == "__main__":
    scoreboard, jobs = (json.loads(Path(path).read_text()) for path in sys.argv[1:])
    measured = {
        label: advantage(scoreboard["formats"], PEERS, measure) for measure, label in MEASURES.items()
    }
    print(draw(measured | {label: jobs[name] for name, label in JOBS.items()}))
