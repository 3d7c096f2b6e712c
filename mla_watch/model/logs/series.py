"""The points of one tag, stored compactly."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator

from .entries import HistogramSummary


class Series:
    """The points of one tag, in order of step. Values may be NaN or infinite."""

    __slots__ = ("steps", "tag", "values", "wall_times")

    def __init__(self, tag: str) -> None:
        self.tag = tag
        self.steps = array("q")
        self.wall_times = array("d")
        self.values = array("d")

    def __len__(self) -> int:
        return len(self.steps)

    def rewind(self, step: int) -> None:
        """Drop the points at `step` and after."""
        keep = bisect_left(self.steps, step)
        del self.steps[keep:]
        del self.wall_times[keep:]
        del self.values[keep:]


class Histograms:
    """The histograms of one tag, in order of step."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self.steps = array("q")
        # How many single values each holds.
        self.counts = array("d")
        self._wall_times = array("d")
        self._lows = array("d")
        self._highs = array("d")
        self._totals = array("d")
        self._squares = array("d")

    def __iter__(self) -> Iterator[HistogramSummary]:
        for index, step in enumerate(self.steps):
            yield HistogramSummary(
                tag=self._tag,
                step=step,
                wall_time=self._wall_times[index],
                count=self.counts[index],
                low=self._lows[index],
                high=self._highs[index],
                total=self._totals[index],
                squares=self._squares[index],
            )

    def __len__(self) -> int:
        return len(self.steps)

    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest single value ever."""
        return min(self._lows), max(self._highs)

    def add(self, histogram: HistogramSummary) -> None:
        """Appends a histogram. One that goes back in steps replaces those from its step on."""
        if self.steps and histogram.step < self.steps[-1]:
            self.rewind(histogram.step)
        self.steps.append(histogram.step)
        self.counts.append(histogram.count)
        self._wall_times.append(histogram.wall_time)
        self._lows.append(histogram.low)
        self._highs.append(histogram.high)
        self._totals.append(histogram.total)
        self._squares.append(histogram.squares)

    def rewind(self, step: int) -> None:
        """Drop the histograms at `step` and after."""
        keep = bisect_left(self.steps, step)
        for column in (self.steps, self.counts, self._wall_times, self._lows, self._highs, self._totals, self._squares):
            del column[keep:]
