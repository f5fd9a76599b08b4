"""The README's chart: for each VM, each program's time over its twin's, on a logarithmic axis."""

import math
from html import escape

# By VM, program and configuration.
Panels = dict[str, dict[str, dict[str, float]]]

NAMES, PANEL, GAP, TOP, ROW = 140, 230, 24, 66, 18
MAIN, FAINT, INK, GRID = "#1f6feb", "#a8b1bb", "#24292f", "#e3e7eb"


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = INK) -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="4" fill="{colour}"/>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1}" x2="{x2:.1f}" y2="{y2}" stroke="{colour}"/>'


def render(panels: Panels, main: str, faint: str) -> str:
    """Draws the configuration `main`, and `faint` behind it if that was measured."""
    first = next(iter(panels.values()))
    names = sorted(first, key=lambda name: first[name][main])
    ratios = [ratio for panel in panels.values() for each in panel.values() for ratio in each.values()]
    # The room on the left is for the labels.
    low, high = math.log10(min(ratios)) - 0.7, math.log10(max(ratios)) + 0.1
    width, bottom = NAMES + len(panels) * (PANEL + GAP), TOP + ROW * len(names)

    def position(left: float, ratio: float) -> float:
        return left + (math.log10(ratio) - low) / (high - low) * PANEL

    parts = [text(8, 14, "Run time over that of a twin written directly in Lua (lower is better)", "start")]
    if faint in first[names[0]]:
        parts += [dot(width - 190, 14, MAIN), text(width - 180, 14, "moonegg", "start")]
        parts += [dot(width - 110, 14, FAINT), text(width - 100, 14, "moonegg -O0", "start")]
    parts += [text(NAMES - 8, TOP + ROW * row, name, "end") for row, name in enumerate(names)]
    for column, (vm, panel) in enumerate(panels.items()):
        left = NAMES + column * (PANEL + GAP)
        parts.append(text(left + PANEL / 2, TOP - 24, vm))
        for power in range(math.floor(high) + 1):
            x = position(left, 10**power)
            parts += [line(x, TOP - 10, x, bottom - 8, GRID if power else INK), text(x, bottom + 2, f"{10**power}×")]
        for row, name in enumerate(names):
            y, ratio = TOP + ROW * row, panel[name][main]
            x = position(left, ratio)
            if faint in panel[name]:
                other = position(left, panel[name][faint])
                parts += [line(x, y, other, y, GRID), dot(other, y, FAINT)]
            parts += [dot(x, y, MAIN), text(left + 22, y, f"{ratio:.1f}", "end", MAIN)]
    size = f'width="{width}" height="{bottom + 18}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
