"""One behavior as it stands: finite curves by metric, its settings, and its progress. Any layer may read it."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from mla_watch.in_trainer.inspection.tally_tags import EPISODES as TALLY_TAG
from mla_watch.model.config.behavior import BehaviorSettings, Lesson
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.logs.metrics import LOSSES, MUST_BE_FINITE, Metric
from mla_watch.model.project.running import NO_NAMES
from mla_watch.model.wording import plural
from mla_watch.sources.logs.history import BEFORE_ALL, History

from .breakdown import Breakdown, break_down
from .curves import Curve, level, noise
from .pooling import Pools, pools_of
from .progress import DROP, Progress, Trend, measure
from .shapes import EntropyShape, LossShape, entropy_shape, loss_shape
from .success import SuccessTrend, success_trend
from .tallies import Tallies
from .tracing import Sources

NO_CURVE = Curve(np.empty(0, np.int64), np.empty(0))
# ELO wanders like a random walk, so its successive differences understate its noise.
ELO_FLOOR = 20.0
# By chance, such a walk stays within this many of its standard deviations.
ELO_WANDER = 2
# Entropy that has moved less than this belongs to a policy that has not changed.
SAME_ENTROPY = 1e-3
# With fewer updates, a run has had no chance to learn.
FEW_UPDATES = 10
# Where more than this share of summaries have a loss, each may hold many updates.
COUNTABLE_SHARE = 0.7
# Trajectories come in bursts, so the first update may take this many buffers' worth of steps.
FIRST_UPDATE = 2
# A launch that has no record after this many steps is not being inspected.
UNINSPECTED_STEPS = 10_000
# Other frameworks may log their last point this share short of the budget.
SHORT_OF_BUDGET = 0.05
# A change came at a resume if this share of it came at once, within windows of this many parts of the run.
AT_ONCE, RESUME_PARTS = 0.5, 50
# A log whose first summary is this many intervals in has lost its start.
MISSING_SUMMARIES = 5
# An opening summary holds only short episodes if they are under this share of the untrained agent's length.
SHORT_EPISODES = 0.5
# A summary of fewer episodes than the first shows luck, until a run has the second in all.
THIN_SUMMARY, FEW_EPISODES = 2, 100
# The rule whose threshold says what counts as a fall, for everyone.
FALL_RULE = "reward-collapse"
UNNAMED = "the curriculum"

T = TypeVar("T")


def parameter_of(lesson_tag: str) -> str:
    return lesson_tag.split("/", 2)[2] if lesson_tag.count("/") > 1 else UNNAMED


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
        # Those of the Unity project's agent that the latest inspection fits, if there is one.
        self.names = NO_NAMES
        # The run's other behaviors.
        self.peers: frozenset[str] = frozenset()
        self._described: dict[str, tuple[object, Any]] = {}
        self._by_metric: dict[Metric, Curve] = {}

    def forget(self) -> None:
        """Caches go by length, which says nothing after a rewind."""
        self._curves, self._described = {}, {}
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
        return Metric.ELO if self.history.tags(Metric.ELO) and not self.has_rival else self.reward_metric

    @property
    def has_rival(self) -> bool:
        """Self-play against an unlike behavior. ELO then drifts to the side with the easier job, even untrained."""
        others = self.peers if self.settings.self_players is None else self.peers & self.settings.self_players
        return bool(others and self.history.tags(Metric.ELO))

    @property
    def reward_metric(self) -> Metric:
        # POCA logs a group reward even where the game gives none.
        return Metric.GROUP_REWARD if self.curve(Metric.GROUP_REWARD).values.any() else Metric.REWARD

    @cached_property
    def progress_curve(self) -> Curve:
        """Progress within the current lesson, as a new lesson starts lower by design."""
        if self.progress_metric is Metric.ELO:
            return self.curve(Metric.ELO)
        return self.fair_curve(self.progress_metric).since(self.lesson_start)

    @property
    def is_warm_start(self) -> bool:
        return bool(self.settings.get("init_path") or self.settings.get("initialize_from"))

    @property
    def in_later_lesson(self) -> bool:
        return self.lesson_start != BEFORE_ALL

    @cached_property
    def lesson_start(self) -> int:
        """Just after the summary in which a lesson last changed, because that one mixes both lessons."""
        return max(
            (curriculum.entered_step + 1 for curriculum in self.curricula if curriculum.has_moved), default=BEFORE_ALL
        )

    def fair_curve(self, metric: Metric) -> Curve:
        """A mean over episodes, in points that do not favour the episodes that end soonest.

        The first point does, unless it spans an update. After a warm start it is all that shows how good the
        starting model was.
        """
        curve, losses = self.curve(metric), self.losses
        if len(curve) and (pools := self.pools):
            curve = pools.apply(curve)
        if self.is_warm_start or not len(curve) or (len(losses) and losses.steps[0] <= curve.steps[0]):
            return curve
        return curve.since(max(curve.steps[0] + 1, self._long_episodes_from))

    @property
    def _long_episodes_from(self) -> int:
        """Until the first update the agent is the same, so episodes grow only because the long ones begin to end."""
        if not self.follows_unity or not len(self.losses):
            return BEFORE_ALL
        lengths = self.curve(Metric.LENGTH).before(self.losses.steps[0] + 1)
        if not len(lengths):
            return BEFORE_ALL
        return int(lengths.steps[(lengths.values >= SHORT_EPISODES * level(lengths.values[-3:])).argmax()])

    @cached_property
    def episode_counts(self) -> Curve:
        """How many episodes each summary holds. Empty where the log does not say."""
        if not (histograms := self.history.histograms_of(self.reward_metric)):
            return NO_CURVE
        steps, counts = map(np.array, histograms.counts)
        return Curve(steps[np.isfinite(counts)], counts[np.isfinite(counts)])

    @cached_property
    def pools(self) -> Pools | None:
        # Self-play logs the lengths of both teams, and the steps of one.
        if self.history.tags(Metric.ELO):
            return None
        counts, rewards, lengths = self.episode_counts, self.curve(self.reward_metric), self.curve(Metric.LENGTH)
        steps = self.history.steps
        first_step = 2 * steps[0] - steps[1] if self.starts_mid_run else 0
        return pools_of(self.history, counts, rewards, lengths, first_step)

    @property
    def has_thin_summaries(self) -> bool:
        """Each is an episode or two of an agent that has hardly been trained, so the curve shows only their luck."""
        if not self.has_few_updates or not len(counts := self.episode_counts):
            return False
        return bool(counts.values.sum() < min(THIN_SUMMARY * len(self.history.steps), FEW_EPISODES))

    @cached_property
    def progress(self) -> Progress:
        name = self.progress_metric.label
        return self._describe(name, self.progress_curve, self._measure_elo if name == "ELO" else self._measure)

    @cached_property
    def reward_progress(self) -> Progress:
        """Of the reward over all lessons, even where ELO stands for it."""
        if not self.in_later_lesson and self.progress_metric is not Metric.ELO:
            return self.progress
        return self._describe("all", self.fair_curve(self.reward_metric), self._measure)

    def reward_now(self, in_lesson: Curve) -> float:
        """The reward that the verdict gives, so that all sentences on a lesson agree. Else that of `in_lesson`."""
        if self.progress_metric is Metric.REWARD and not math.isnan(self.progress.now):
            return self.progress.now
        return in_lesson.now

    @property
    def lesson_lengths(self) -> Curve:
        """Episode length within the current lesson."""
        return self.fair_curve(Metric.LENGTH).since(self.lesson_start)

    def length_trends(self) -> tuple[Progress, Progress]:
        """Episode length in this lesson, measured towards the goal and against it."""
        lengths = self.lesson_lengths
        sign = 1 if self.watch_config.goal == "survive" else -1
        overlapping = self.history.framework.points_overlap
        towards = measure(Curve(lengths.steps, sign * lengths.values), overlapping=overlapping)
        against = measure(Curve(lengths.steps, -sign * lengths.values), overlapping=overlapping)
        return towards, against

    @property
    def must_be_finite_tags(self) -> list[str]:
        """The tags in which one NaN or infinity means that the model is lost."""
        return [tag for metric in MUST_BE_FINITE for tag in self.history.tags(metric)]

    @property
    def loss_shape(self) -> LossShape | None:
        return self._describe("loss", self.curve(Metric.VALUE_LOSS), loss_shape)

    @property
    def entropy_shape(self) -> EntropyShape | None:
        shape = self._describe("entropy", self.curve(Metric.ENTROPY), entropy_shape)
        return replace(shape, maximum=maximum) if shape and (maximum := self.max_entropy) else shape

    @property
    def inspections(self) -> Sequence[Inspection]:
        """None are left once a later launch has trained on for a while with no inspection."""
        history = self.history
        if history.inspected_file != history.file and history.inspections:  # noqa: SIM102
            if self.step > history.inspections[-1].step + UNINSPECTED_STEPS:
                return ()
        return history.inspections

    @property
    def inspection(self) -> Inspection | None:
        return self.inspections[-1] if self.inspections else None

    @cached_property
    def tallies(self) -> Tallies | None:
        """None for a run that was not inspected, or by a release that kept none."""
        if not len(self.tag_curve(TALLY_TAG)):
            return None
        return Tallies({tag: self.tag_curve(tag) for tag in self.history.series if tag.startswith("Watch/")})

    @property
    def reward_sources(self) -> Sources:
        agent = self.names.agent
        return Sources(agent.rewards, agent.behavior.decision_period) if agent and agent.behavior else Sources()

    @cached_property
    def breakdown(self) -> Breakdown | None:
        """How episodes end, and what they earn. Before the first summary it is that of the latest inspection."""
        if tallies := self.tallies:
            found = break_down(*tallies.latest(), self.reward_sources, self.watch_config, list(tallies.shares))
            return replace(found, steps_long_ago=tallies.steps_long_ago())
        tally = next((each.tally for each in reversed(self.inspections) if each.tally), None)
        return break_down(tally, None, self.reward_sources, self.watch_config) if tally else None

    @cached_property
    def success_curve(self) -> Curve:
        """Empty where there is no success rate."""
        if not (self.tallies and self.breakdown and self.breakdown.success_rate is not None):
            return NO_CURVE
        return self.tallies.share_curve(self.breakdown.successes)

    @cached_property
    def success(self) -> SuccessTrend:
        """Within the current lesson. Under self-play the rate shows the opponent as much as the agent."""
        if self.history.tags(Metric.ELO) or not self.tallies or not len(rates := self.success_curve):
            return SuccessTrend()
        tallies = self.tallies
        starts = [start for start, _ in tallies.spans]
        episodes = np.add.reduceat(tallies.episodes[: tallies.spans[-1][1]], starts)
        kept = (tallies.steps[starts] >= self.lesson_start) & (episodes > 0)
        return success_trend(Curve(rates.steps[kept], rates.values[kept].clip(0, 1)), episodes[kept])

    @property
    def has_improved(self) -> bool:
        """In reward, or in a success rate that the reward's noise hides."""
        return self.progress.improved or self.success.has_risen

    @property
    def has_ever_improved(self) -> bool:
        return self.progress.ever_improved or self.success.has_risen

    @property
    def decisions_inspected(self) -> int:
        """A sample may be described several times as it grows."""
        total = sum(look.decisions for look in self.inspections)
        for earlier, later in itertools.pairwise(self.inspections):
            has_grown = later.decisions - earlier.decisions == later.step - earlier.step
            is_repeated = (later.decisions, later.actions) == (earlier.decisions, earlier.actions)
            total -= earlier.decisions if has_grown or is_repeated else 0
        return total

    @property
    def max_entropy(self) -> float | None:
        """Known for discrete actions that were inspected and are never masked."""
        actions = self.inspection.actions if self.inspection else []
        if actions and all(action.kind == "discrete" and action.free == 1 for action in actions):
            return sum(math.log(len(action.shares)) for action in actions)
        return None

    @cached_property
    def setting_names(self) -> Mapping[str, str]:
        return self.history.framework.setting_names_for(self.history.series, self.settings.values)

    @property
    def updates(self) -> int | None:
        """None where neither the log nor the settings tell."""
        if not self.follows_unity or self.starts_mid_run or self.settings.get("inference"):
            return None
        buffer = self.settings.number("buffer_size") if self.settings.trainer_type in ("ppo", "poca") else None
        if not (logged := len(self.losses)):
            return 0 if buffer and self.step < FIRST_UPDATE * buffer else None
        # A loss is logged only in a summary that follows an update.
        if logged < COUNTABLE_SHARE * len(self.history.steps):
            return logged
        # A summary may hold several. PPO and POCA make at most one for each full buffer.
        return max(logged, int(self.step // buffer)) if buffer else None

    @property
    def has_few_updates(self) -> bool:
        return self.updates is not None and self.updates < FEW_UPDATES

    @property
    def updates_in_words(self) -> str:  # OLD -> rules.descriptions.curves.describe_updates
        return f"only {plural(self.updates, 'update')}" if self.updates else "no update"

    @property
    def has_used_budget(self) -> bool:
        return self.settings.is_budget_used(self.step, share_short=SHORT_OF_BUDGET)

    def resume_between(self, curve: Curve, before: float, after: float) -> int | None:
        """The step of a resume at which the curve made over half of that change at once."""
        for index in reversed(self.history.launch_starts[1:]):
            step, size = self.history.steps[min(index, len(self.history.steps) - 1)], max(2, len(curve) // RESUME_PARTS)
            old, new = curve.before(step).values[-size:], curve.since(step).values[:size]
            if len(old) and len(new) and before != after and (level(new) - level(old)) / (after - before) > AT_ONCE:
                return step
        return None

    def _describe(self, name: str, curve: Curve, describe: Callable[[Curve], T]) -> T:
        key = (len(curve), curve.steps[-1], curve.values[-1]) if len(curve) else None
        if name not in self._described or self._described[name][0] != key:
            self._described[name] = key, describe(curve)
        described: T = self._described[name][1]
        return described

    def _measure(self, curve: Curve, floor: float = 0) -> Progress:
        drop = self.watch_config.thresholds.get(FALL_RULE, {}).get("drop", DROP)
        return measure(curve, floor, self.history.framework.points_overlap, drop)

    def _measure_elo(self, elo: Curve) -> Progress:
        # From 0, since 1200 is only where the scale begins. By chance alone it wanders further the longer it goes.
        first = float(elo.values[0]) if len(elo) else 0
        floor = max(ELO_FLOOR, ELO_WANDER * noise(elo.values) * math.sqrt(2 * len(elo)))
        found = self._measure(Curve(elo.steps, elo.values - first), floor)
        found = replace(found, start=found.start + first, now=found.now + first, peak=found.peak + first)
        entropy = self.curve(Metric.ENTROPY).values
        # A policy that has not changed has not improved, though one side may win more often.
        if found.improved and len(entropy) and np.ptp(entropy) < SAME_ENTROPY:
            flat = replace(found, trend=Trend.FLAT, direction="steady", gain=0, peak_gain=0, level_since=None)
            # Nor is it taking off.
            return replace(flat, peak=max(flat.peak, flat.now))
        return found

    @cached_property
    def curricula(self) -> list[CurriculumState]:
        """Real curricula only: the trainer also logs lesson 0 for every plain parameter."""
        curricula = []
        for tag in self.history.tags(Metric.LESSON):
            parameter = parameter_of(tag)
            lessons = self.settings.curricula.get(parameter, ())
            if len(curve := self.tag_curve(tag)) and (len(lessons) > 1 or curve.values.any()):
                curricula.append(CurriculumState(parameter, curve, lessons if len(lessons) > 1 else ()))
        return curricula

    @property
    def starts_mid_run(self) -> bool:
        """The first event files are missing, so the start of the log is not the start of training."""
        steps = self.history.steps
        return self.follows_unity and len(steps) > 1 and steps[0] > MISSING_SUMMARIES * (steps[1] - steps[0])


KEPT_ANSWERS = [name for name, member in vars(BehaviorCurves).items() if isinstance(member, cached_property)]
