"""One behavior as it stands: finite curves by metric, its settings, and its progress. Any layer may read it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mla_watch.logs.history import BEFORE_ALL, History
from mla_watch.logs.metrics import LOSSES, Metric
from mla_watch.settings.behavior import BehaviorSettings, Lesson
from mla_watch.settings.watch_config import BehaviorWatchConfig

from .curves import Curve
from .progress import DROP, Progress, measure

NO_CURVE = Curve(np.empty(0, np.int64), np.empty(0))
# ELO wanders like a random walk, so its successive differences understate its noise.
ELO_FLOOR = 20.0
# The rule whose threshold says what counts as a fall, for everyone.
FALL_RULE = "reward-collapse"
UNNAMED = "the curriculum"


@dataclass(frozen=True)
class CurriculumState:
    """Where one curriculum stands. `lessons` is empty when its config is not on file."""

    parameter: str
    curve: Curve
    lessons: tuple[Lesson, ...]

    @property
    def number(self) -> int:
        return round(float(self.curve.values[-1]))

    @property
    def lesson(self) -> Lesson | None:
        return self.lessons[self.number] if 0 <= self.number < len(self.lessons) else None

    @property
    def is_last(self) -> bool:
        return bool(self.lessons) and self.number >= len(self.lessons) - 1

    @property
    def has_moved(self) -> bool:
        return bool((self.curve.values != self.curve.values[0]).any())

    @property
    def entered_step(self) -> int:
        """The step of the first summary in this lesson."""
        others = np.flatnonzero(self.curve.values.round() != self.number)
        return int(self.curve.steps[others[-1] + 1 if len(others) else 0])


class BehaviorCurves:
    def __init__(self, name: str, history: History, watch_config: BehaviorWatchConfig) -> None:
        self.name, self.history, self.watch_config = name, history, watch_config
        self.settings = BehaviorSettings()
        self._curves: dict[str, tuple[int, Curve]] = {}
        self._progress: tuple[object, Progress] | None = None
        self._by_metric: dict[Metric, Curve] = {}

    def forget(self) -> None:
        """Caches go by length, which says nothing after a rewind."""
        self._curves, self._progress = {}, None
        self.refresh()

    def refresh(self) -> None:
        """Call it when points may have been added. Many rules ask the same things, so answers are kept till then."""
        self._by_metric.clear()
        for name in KEPT_ANSWERS:
            self.__dict__.pop(name, None)

    @property
    def step(self) -> int:
        return self.history.last_step

    @property
    def follows_unity(self) -> bool:
        return self.history.framework.follows_unity

    def curve(self, metric: Metric) -> Curve:
        if (curve := self._by_metric.get(metric)) is None:
            tags = self.history.tags(metric)
            curve = self.tag_curve(tags[0]) if tags else NO_CURVE
            if metric in self.history.framework.negated:
                curve = Curve(curve.steps, -curve.values)
            self._by_metric[metric] = curve
        return curve

    def tag_curve(self, tag: str) -> Curve:
        if not (series := self.history.series.get(tag)):
            return NO_CURVE
        length, curve = self._curves.get(tag, (0, NO_CURVE))
        if length != len(series) or not len(curve) or curve.steps[-1] != series.steps[-1]:
            curve = Curve(np.array(series.steps), np.array(series.values))
            if not (finite := np.isfinite(curve.values)).all():
                curve = Curve(curve.steps[finite], curve.values[finite])
            self._curves[tag] = len(series), curve
        return curve

    @cached_property
    def losses(self) -> Curve:
        """Any loss that is logged. Each point shows at least one update."""
        return next((curve for metric in LOSSES if len(curve := self.curve(metric))), NO_CURVE)

    @cached_property
    def progress_metric(self) -> Metric:
        return Metric.ELO if self.history.tags(Metric.ELO) else self.reward_metric

    @property
    def reward_metric(self) -> Metric:
        # POCA logs a group reward even where the game gives none.
        return Metric.GROUP_REWARD if self.curve(Metric.GROUP_REWARD).values.any() else Metric.REWARD

    @cached_property
    def progress_curve(self) -> Curve:
        """Progress within the current lesson, as a new lesson starts lower by design."""
        return self.without_opening_bias(self.curve(self.progress_metric)).since(self.lesson_start)

    @cached_property
    def lesson_start(self) -> int:
        """Just after the summary in which a lesson last changed, because that one mixes both lessons."""
        return max(
            (curriculum.entered_step + 1 for curriculum in self.curricula if curriculum.has_moved), default=BEFORE_ALL
        )

    def without_opening_bias(self, curve: Curve) -> Curve:
        """The first summary holds only the episodes that ended soonest, unless it spans an update."""
        losses = self.losses
        if len(curve) and len(losses) and losses.steps[0] <= curve.steps[0]:
            return curve
        return Curve(curve.steps[1:], curve.values[1:])

    @cached_property
    def progress(self) -> Progress:
        curve, metric = self.progress_curve, self.progress_metric
        key = metric, len(curve), curve.steps[-1] if len(curve) else None
        if self._progress is None or self._progress[0] != key:
            drop = self.watch_config.thresholds.get(FALL_RULE, {}).get("drop", DROP)
            floor = ELO_FLOOR if metric is Metric.ELO else 0
            self._progress = key, measure(curve, floor, self.history.framework.points_overlap, drop)
        return self._progress[1]

    @cached_property
    def curricula(self) -> list[CurriculumState]:
        """Real curricula only: the trainer also logs lesson 0 for every plain parameter."""
        curricula = []
        for tag in self.history.tags(Metric.LESSON):
            parameter = tag.split("/", 2)[2] if tag.count("/") > 1 else UNNAMED
            lessons = self.settings.curricula.get(parameter, ())
            if len(curve := self.tag_curve(tag)) and (len(lessons) > 1 or curve.values.any()):
                curricula.append(CurriculumState(parameter, curve, lessons if len(lessons) > 1 else ()))
        return curricula

    @property
    def starts_mid_run(self) -> bool:
        """The first event files are missing, so the start of the log is not the start of training."""
        steps = self.history.steps
        return self.follows_unity and len(steps) > 1 and steps[0] > 5 * (steps[1] - steps[0])


KEPT_ANSWERS = [name for name, member in vars(BehaviorCurves).items() if isinstance(member, cached_property)]
