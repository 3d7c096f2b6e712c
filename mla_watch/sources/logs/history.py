"""The curves of one behavior as they stand. Where steps go back, later data replaces earlier."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

from mla_watch.model.logs.entries import Damage, Entry, FileStart, HistogramSummary, Text
from mla_watch.model.logs.framework import HISTOGRAM, UNKNOWN, Framework
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.logs.series import Histograms, Series

from .frameworks import recognise
from .inspection_record import INSPECTION_TAG, parse_inspection
from .logged_text import is_settings_tag, parse_logged_settings

MAX_TAGS = 10_000
# A step that comes before any that a log can hold.
BEFORE_ALL = -(2**63)


class Observer:
    """Told what happens to a history, in the order written."""

    # The tags whose points it wants to hear of.
    awaited: set[str]

    def __init__(self) -> None:
        self.awaited = set()

    def step_ends(self, next_step: int) -> None:
        """A later step is about to begin."""

    def step_begins(self) -> None:
        """The history is at a new step, with no point of it yet."""

    def tag_appears(self) -> None:
        """A tag is about to get its first point."""

    def point_arrived(self, tag: str) -> None:
        """A point of an awaited tag was added, or one that is not finite."""

    def rewound(self, step: int, abandoned_step: int) -> None:
        """Everything from `step` on was dropped."""

    def settings_changed(self) -> None:
        """A file began, or the log stated its settings."""

    def inspected(self, inspection: Inspection) -> None:
        """The inspection hook wrote a record."""

    def damaged(self, damage: Damage) -> None:
        """Part of a file was unreadable."""


class History:
    """All that one behavior has logged, less what a resume from an earlier checkpoint abandoned."""

    def __init__(self, observer: Observer | None = None) -> None:
        self.framework: Framework = UNKNOWN
        self.series: dict[str, Series] = {}
        self.histograms: dict[str, Histograms] = {}
        self.logged_settings: dict[str, Any] = {}
        # Those of the last launch that has any, and its file.
        self.inspections: list[Inspection] = []
        self.inspected_file = ""
        # The file that is being read.
        self.file = ""
        # One entry for each distinct step: a summary, in ML-Agents.
        self.steps = array("q")
        self.wall_times = array("d")
        # Indices into `steps` at which a launch began.
        self.launch_starts: list[int] = []
        self._observer = observer or Observer()
        self._step = BEFORE_ALL
        self._ranked_tags: dict[Metric, list[tuple[int, str]]] = {}
        self._tags: dict[Metric, list[str]] = {}
        # Tags whose x axis is not the run's step count.
        self._off_axis: set[str] = set()
        # Tags whose point is whole only with the histogram that follows it.
        self._counted: set[str] = set()
        self._in_this_file: dict[str, Series] = {}
        self._file_is_new = True

    @property
    def last_step(self) -> int:
        return self.steps[-1] if self.steps else 0

    @property
    def has_points_in_file(self) -> bool:
        return not self._file_is_new

    def tags(self, metric: Metric) -> list[str]:
        """The tags seen for a metric, best first."""
        return self._tags.get(metric, [])

    def histograms_of(self, metric: Metric) -> Histograms | None:
        """The histograms of a metric's best tag. None if that has none."""
        tags = self.tags(metric)
        return self.histograms.get(tags[0] + HISTOGRAM) if tags else None

    def is_on_step_axis(self, tag: str) -> bool:
        return tag not in self._off_axis

    def take(self, entries: Iterable[Entry]) -> None:
        """Adds entries in the order written, and tells the observer as it goes."""
        # This loop runs for millions of points, so the usual ones take no call.
        observer = self._observer
        in_this_file = self._in_this_file
        for entry in entries:
            if not isinstance(entry, tuple):
                self._take_other(entry)
                continue
            tag, step, wall_time, value = entry
            series = in_this_file.get(tag)
            if series is None or step != self._step or step < series.steps[-1]:
                if series is not None and step > self._step and tag not in self._off_axis:
                    self._advance(step, wall_time)
                else:
                    series = self._make_room(tag, step, wall_time)
                    if series is None:
                        continue
            series.steps.append(step)
            series.wall_times.append(wall_time)
            series.values.append(value)
            # Only NaN and infinity differ from themselves by something other than 0.
            if (tag in observer.awaited and tag not in self._counted) or value - value != 0:
                observer.point_arrived(tag)

    def begin_file(self, name: str) -> None:
        """What is taken from now on comes from this file, which stands for a launch."""
        self.file = name
        self._file_is_new = True
        self._in_this_file.clear()
        self._observer.settings_changed()

    def add_inspection(self, inspection: Inspection) -> None:
        """Stores an inspection, and tells the observer. Those of earlier files go, as the game may have changed."""
        earlier = self.inspections if self.inspected_file == self.file else []
        self.inspections = [*earlier, inspection]
        self.inspected_file = self.file
        self._observer.inspected(inspection)

    def _make_room(self, tag: str, step: int, wall_time: float) -> Series | None:
        """Rewind or advance as this point requires, and return the series that it belongs to."""
        is_new = tag not in self.series
        if is_new and len(self.series) >= MAX_TAGS:
            self._observer.damaged(Damage(self.file, f"has more than {MAX_TAGS:,} tags, the limit"))
            return None
        series = self._add_series(tag) if is_new else self.series[tag]
        goes_back = self._goes_back(series, step)
        if tag not in self._off_axis:
            if self._file_is_new or (goes_back and self.framework is not UNKNOWN and step < self._step):
                self._begin_launch(step)
            if step > self._step:
                self._advance(step, wall_time)
        if goes_back:
            series.rewind(step)
        if is_new:
            self._observer.tag_appears()
        self._in_this_file[tag] = series
        return series

    def _goes_back(self, series: Series, step: int) -> bool:
        """Whether a point at this step replaces some that the series has."""
        if not series.steps:
            return False
        # Inside a file a repeated step is ordinary. A new file that repeats one replaces it.
        if series.tag in self._in_this_file:
            return step < series.steps[-1]
        return step <= series.steps[-1]

    def _advance(self, step: int, wall_time: float) -> None:
        """Begins the summary of a later step."""
        self._observer.step_ends(step)
        self._step = step
        self.steps.append(step)
        self.wall_times.append(wall_time)
        self._observer.step_begins()

    def _begin_launch(self, step: int) -> None:
        """Notes that a launch begins at this step, and drops what earlier ones logged from there on."""
        self._file_is_new = False
        keep = bisect_left(self.steps, step)
        self.launch_starts = [*(start for start in self.launch_starts if start < keep), keep]
        if keep == len(self.steps):
            return
        abandoned_step = self._step
        for tag, series in self.series.items():
            if tag not in self._off_axis:
                series.rewind(step)
        for histograms in self.histograms.values():
            histograms.rewind(step)
        del self.steps[keep:]
        del self.wall_times[keep:]
        self._step = self.steps[-1] if self.steps else BEFORE_ALL
        self._in_this_file.clear()
        self._observer.rewound(step, abandoned_step)

    def _add_series(self, tag: str) -> Series:
        self._recognise(tag)
        self._classify(tag)
        series = self.series[tag] = Series(tag)
        return series

    def _recognise(self, tag: str) -> None:
        """Settles the framework, if this is the first tag that gives one away."""
        if self.framework is not UNKNOWN:
            return
        framework = recognise(tag)
        if framework:
            self.framework = framework
            for earlier in self.series:
                self._classify(earlier)

    def _classify(self, tag: str) -> None:
        """Files a tag under its metric, or as one with another x axis."""
        if not re.fullmatch(self.framework.on_step_axis, tag, re.DOTALL):
            self._off_axis.add(tag)
            return
        meaning = self.framework.meaning(tag)
        if meaning:
            metric, rank = meaning
            ranked = self._ranked_tags.setdefault(metric, [])
            ranked.append((rank, tag))
            self._tags[metric] = [tag for _, tag in sorted(ranked)]

    def _take_other(self, entry: HistogramSummary | Text | Damage | FileStart) -> None:
        """Handles an entry that is no scalar: a histogram, damage, the start of a file, or text."""
        if isinstance(entry, HistogramSummary):
            self._take_histogram(entry)
        elif isinstance(entry, Damage):
            self._observer.damaged(entry)
        elif isinstance(entry, FileStart):
            self.begin_file(entry.name)
        else:
            self._take_text(entry)

    def _take_histogram(self, histogram: HistogramSummary) -> None:
        """Stores a histogram, and tells the observer of the point that it completes."""
        if histogram.tag not in self.histograms:
            if len(self.histograms) >= MAX_TAGS:
                return
            self.histograms[histogram.tag] = Histograms(histogram.tag)
        self.histograms[histogram.tag].add(histogram)
        tag = histogram.tag.removesuffix(HISTOGRAM)
        series = self.series.get(tag)
        if series and series.steps[-1] == histogram.step:
            self._counted.add(tag)
            if tag in self._observer.awaited:
                self._observer.point_arrived(tag)

    def _take_text(self, text: Text) -> None:
        """Takes what a logged text holds: an inspection, the run's settings, or a sign of the framework."""
        if text.tag.startswith(INSPECTION_TAG):
            inspection = parse_inspection(text.text)
            if inspection:
                self.add_inspection(inspection)
            return
        self._recognise(text.tag)
        if is_settings_tag(text.tag):
            self.logged_settings = parse_logged_settings(text.text)
            self._observer.settings_changed()
