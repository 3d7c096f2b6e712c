"""The points of one tag, stored compactly."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from .entries import HistogramSummary


class Series:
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
        del self.steps[keep:], self.wall_times[keep:], self.values[keep:]


class Histograms:
    """The histograms of one tag."""

    FIELDS = 6

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._steps = array("q")
        self._numbers = array("d")

    def __iter__(self) -> Iterator[HistogramSummary]:
        for index, step in enumerate(self._steps):
            yield HistogramSummary(self._tag, step, *self._numbers[index * self.FIELDS : (index + 1) * self.FIELDS])

    def __len__(self) -> int:
        return len(self._steps)

    @property
    def counts(self) -> tuple[Sequence[int], Sequence[float]]:
        """The steps, and how many values each holds."""
        return self._steps, self._numbers[1 :: self.FIELDS]

    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest single value ever."""
        return min(self._numbers[2 :: self.FIELDS]), max(self._numbers[3 :: self.FIELDS])

    def add(self, spread: HistogramSummary) -> None:
        if self._steps and spread.step < self._steps[-1]:
            self.rewind(spread.step)
        self._steps.append(spread.step)
        self._numbers.extend((spread.wall_time, spread.count, spread.low, spread.high, spread.total, spread.squares))

    def rewind(self, step: int) -> None:
        keep = bisect_left(self._steps, step)
        del self._steps[keep:], self._numbers[keep * self.FIELDS :]
