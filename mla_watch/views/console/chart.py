"""Curves drawn over each other in the terminal."""

from collections.abc import Sequence

import numpy as np
import plotext
from rich.text import Text

from mla_watch.measures.curves import Curve
from mla_watch.model.wording import number, short_count

from .terminal import Terminal

# ANSI colour numbers, and the marks that tell curves apart without them.
COLOURS = (6, 5, 3, 2, 4, 1, 14, 13, 11, 10)
MARKS = "*o+x#@%=~^"
TO_ASCII = str.maketrans("─│┌┐└┘┬┴├┤┼", "-|+++++++++")


def key_of(terminal: Terminal, index: int) -> Text:
    """The dot or the mark that stands for a curve in a legend."""
    if terminal.is_rich:
        return Text("●", f"color({COLOURS[index % len(COLOURS)]})")
    return Text(MARKS[index % len(MARKS)])


def chart(terminal: Terminal, curves: Sequence[tuple[int, Curve]], width: int, height: int) -> Text:
    """Draws the curves in one frame. Each comes with the index of its colour."""
    drawn = [(index, _resampled(curve, 2 * width)) for index, curve in curves if len(curve)]
    if not drawn:
        return Text("Nothing logged.", "dim")
    figure = plotext.figure
    plotext.terminal.limit(False, False)
    figure.clear()
    figure.plot_size(width, height)
    figure.theme("colorless")
    last = max(1, *(int(curve.steps[-1]) for _, curve in drawn))
    low = min(curve.values.min() for _, curve in drawn)
    high = max(curve.values.max() for _, curve in drawn)
    span = float(high - low) or 1.0
    for index, curve in drawn:
        colour = plotext.pixel(foreground=COLOURS[index % len(COLOURS)])
        marker = plotext.marker("braille", colour) if terminal.is_rich else plotext.marker(MARKS[index % len(MARKS)])
        # Drawn from 0 to 1, with our own labels, so that no size of number can upset the library.
        signal = figure.signal(
            (curve.steps / last).clip(0).tolist(), ((curve.values - low) / span).tolist(), marker=marker
        )
        figure.draw(signal.lines())
    across = np.linspace(0, 1, 5 if width > 50 else 3).tolist()
    up = [0, 0.5, 1] if height > 8 else [0, 1]
    figure.ruler("x").lim(0, 1).ticks(across, [short_count(share * last) for share in across])
    figure.ruler("y").lim(0, 1).ticks(up, [number(low + share * span) for share in up])
    drawing = figure.build().string(colorless=not terminal.is_rich).rstrip("\n")
    text = Text.from_ansi(drawing if terminal.has_unicode else drawing.translate(TO_ASCII))
    text.no_wrap = True
    return text


def _resampled(curve: Curve, most: int) -> Curve:
    kept = np.unique(np.linspace(0, len(curve) - 1, most).round().astype(int))
    return Curve(curve.steps[kept], np.nan_to_num(curve.values[kept]).clip(-1e300, 1e300))
