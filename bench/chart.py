"""Draws libmini's advantage as an SVG chart: a bar for each mean, and a dot for each workload."""

import math
import statistics
from collections.abc import Iterator
from html import escape

from report import LANCE, MEASURES, OTHERS, Results, advantage
from timing import Figures

WIDTH, LEFT, RIGHT, TOP, BAR, ROW = 760, 145, 90, 70, 16, 48
TICKS = (0.25, 0.5, 1, 2, 5, 10, 20, 50, 100)
SERIES = (("Lance", LANCE, "#2166ac"), ("the better of Parquet and Vortex", OTHERS, "#e08214"))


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


def _bar(y: int, ratios: Figures, colour: str) -> Iterator[str]:
    mean = statistics.geometric_mean(ratios.values())
    left, right = sorted((_x(1), _x(mean)))
    yield f'<rect x="{left}" y="{y}" width="{right - left:.1f}" height="{BAR}" fill="{colour}" opacity=".7"/>'
    for name, ratio in ratios.items():
        title = f"<title>{escape(name)}: {ratio:.2f}</title>"
        yield f'<circle cx="{_x(ratio)}" cy="{y + BAR / 2}" r="2.5" fill="#222">{title}</circle>'
    yield _text(WIDTH - 16, y + 13, f"{mean:.2f}×", "end", colour)


def draw(results: Results) -> str:
    bottom = TOP + ROW * len(MEASURES) - 8
    parts = [
        '<rect width="100%" height="100%" fill="#fff"/>',
        _text(16, 24, "How far libmini is ahead. Bars are geometric means, and dots are single tables."),
        *_axis(bottom),
    ]
    for row, label in enumerate(MEASURES.values()):
        parts.append(_text(LEFT - 10, TOP + row * ROW + BAR + 5, label, "end"))
    for index, (name, peers, colour) in enumerate(SERIES):
        parts.append(_text(LEFT + index * 140, 48, f"■ against {name}", colour=colour))
        for row, measure in enumerate(MEASURES):
            if ratios := advantage(results, peers, measure):
                parts += _bar(TOP + row * ROW + index * (BAR + 2), ratios, colour)
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 28}"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="13">', *parts, "</svg>\n"])
