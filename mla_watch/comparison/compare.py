"""Runs side by side, behavior by behavior."""

import statistics
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mla_watch.diagnosis.curves import Curve, level
from mla_watch.diagnosis.progress import Scatter
from mla_watch.errors import MlaWatchError
from mla_watch.logs.metrics import LOSSES, Metric
from mla_watch.wording import did_you_mean, number

from .conclusion import Entrant, Reading, conclude, lessons_differ
from .differences import differing_settings
from .game_changes import GameChange, game_changes, games_differ
from .groups import GroupFacts, judge_groups
from .statistics import interquartile_mean
from .track import Track, meaning_of

# Smoothing spans this share of the median run, and the default target this share of the best gain.
WINDOW_SHARE, TARGET_SHARE = 0.1, 0.9
RISING_IS_GOOD = (Metric.REWARD, Metric.GROUP_REWARD, Metric.ELO, Metric.EXTRINSIC_REWARD, Metric.LESSON)


@dataclass(frozen=True)
class Criteria:
    """`groups` has run-ids by group name."""

    metric: str | None = None
    target: float | None = None
    lower_is_better: bool = False
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Judge groups by where each run ended. A sweep does, as its pruned runs end early on purpose.
    by_final: bool = False


@dataclass(frozen=True)
class RunFacts:
    """`final`, `best` and `at_common_step` are smoothed. A figure is None where the log cannot give it."""

    run_id: str
    behavior: str
    group: str | None
    last_step: int
    final: float | None
    best: float | None
    best_step: int | None
    at_common_step: float | None
    steps_to_target: int | None
    seconds: float | None
    steps_per_second: float | None
    lessons: Mapping[str, int]
    open_warnings: tuple[str, ...]
    lessons_at_common_step: Mapping[str, int] = field(default_factory=dict)
    # Under self-play only, and smoothed: what goes beside ELO.
    final_elo: float | None = None
    final_reward: float | None = None
    final_group_reward: float | None = None
    note: str | None = None


@dataclass(frozen=True)
class BehaviorComparison:
    """`settings` has, for each setting that differs, its value by run-id."""

    name: str
    metric: str
    lower_is_better: bool
    window_steps: int
    common_step: int | None
    target: float | None
    runs: tuple[RunFacts, ...]
    settings: Mapping[str, Mapping[str, Any]]
    groups: tuple[GroupFacts, ...]
    winner: str | None
    conclusion: str
    remarks: tuple[str, ...]
    game_changes: tuple[GameChange, ...] = ()


@dataclass(frozen=True)
class Comparison:
    behaviors: tuple[BehaviorComparison, ...]


def pair_up(tracks: Sequence[Track]) -> dict[str, list[Track]]:
    """By behavior name. Runs of one behavior go together, unless its name is one of a larger run's."""
    sizes = Counter(track.run_id for track in tracks)
    named = {track.behavior for track in tracks if sizes[track.run_id] > 1}
    singles = list(dict.fromkeys(track.behavior for track in tracks if track.behavior not in named))
    shared_name = " / ".join(singles) if len(singles) <= 3 else f"{singles[0]} and {len(singles) - 1} more"
    pairs: dict[str, list[Track]] = {}
    for track in tracks:
        pairs.setdefault(track.behavior if track.behavior in named else shared_name, []).append(track)
    return pairs


def compare_tracks(tracks: Sequence[Track], criteria: Criteria) -> Comparison:
    if (tag := criteria.metric) and not any(len(track.curves[tag]) for track in tracks):
        known = {tag for track in tracks for tag in track.tags}
        hint = (
            did_you_mean(tag, [*known, *(each.label for each in Metric)])
            or f" They have: {', '.join(sorted(known)[:12]) or 'none'}."
        )
        raise MlaWatchError(f"None of these runs has the tag {tag!r}.{hint}")
    return Comparison(tuple(_compare(name, paired, criteria) for name, paired in pair_up(tracks).items()))


def smooth(curve: Curve, window_steps: int) -> Curve:
    """Each point becomes the mean of the last `window_steps`, so summary frequency does not matter."""
    if not len(curve):
        return curve
    starts = curve.steps.searchsorted(curve.steps - window_steps, side="right")
    ends = curve.steps.searchsorted(curve.steps, side="right")
    # One wild value would take all precision from a running sum, so those are added on their own.
    is_wild = abs(curve.values) > 1e6 * np.median(abs(curve.values))
    totals = np.zeros(len(curve))
    for part in (np.where(is_wild, 0, curve.values), np.where(is_wild, curve.values, 0)):
        sums = np.concatenate([[0], np.cumsum(part)])
        totals += sums[ends] - sums[starts]
    return Curve(curve.steps, totals / (ends - starts))


def _compare(name: str, tracks: Sequence[Track], criteria: Criteria) -> BehaviorComparison:
    kinds = {track.progress_metric for track in tracks if len(track.curves[track.progress_metric.label])}
    metric = criteria.metric or (kinds.pop() if len(kinds) == 1 else Metric.REWARD).label
    meaning, goals = meaning_of(metric), {track.goal for track in tracks}
    lower = criteria.lower_is_better or meaning in LOSSES or (meaning is Metric.LENGTH and goals == {"reach"})
    has_direction = lower or meaning in RISING_IS_GOOD or (meaning is Metric.LENGTH and goals == {"survive"})
    sign = -1 if lower else 1
    curves = [curve for track in tracks if len(curve := track.curves[metric])]
    window = _window(curves)
    common = min((int(curve.steps[-1]) for curve in curves), default=None)
    smoothed = [_settled(smooth(track.curves[metric], window), window) for track in tracks]
    target = criteria.target if criteria.target is not None else _default_target(smoothed, sign)
    group_of = {run_id: group for group, run_ids in criteria.groups.items() for run_id in run_ids}
    # ELO and the lesson itself mean the same in every lesson.
    curricula = set() if meaning in (Metric.ELO, Metric.LESSON) else {name for each in tracks for name in each.lessons}
    runs = tuple(
        replace(
            _facts(
                track,
                group_of.get(track.run_id),
                curve,
                _mean_up_to(track.curves[metric], common, window),
                target,
                sign,
            ),
            lessons_at_common_step=_lessons_at(track, common, curricula),
        )
        for track, curve in zip(tracks, smoothed, strict=True)
    )
    runs = tuple(
        _with_self_play(run, track, window) if track.is_self_play else run
        for run, track in zip(runs, tracks, strict=True)
    )
    if criteria.groups:
        groups, winner, conclusion = _by_group(runs, criteria, common, sign)
    else:
        entrants = [] if common is None else list(_entrants(tracks, metric, common, window, curricula))
        groups, winner, conclusion = (), None, conclude(entrants, metric, sign, has_direction)
    differences = differing_settings([track.settings for track in tracks])
    if groups:
        differences.pop("seed", None)
    settings = {
        key: {track.run_id: value for track, value in zip(tracks, values, strict=True)}
        for key, values in differences.items()
    }
    remarks = _remarks(tracks, metric, None if criteria.by_final else common)
    if groups and not criteria.by_final and lessons_differ([run.lessons_at_common_step for run in runs]):
        conclusion += (
            f" But at step {common:,} the runs were in different lessons, so the figures are for different tasks."
        )
    changes = game_changes(tracks)
    return BehaviorComparison(
        name, metric, lower, window, common, target, runs, settings, groups, winner, conclusion, remarks, changes
    )


def _by_group(
    runs: Sequence[RunFacts], criteria: Criteria, common: int | None, sign: int
) -> tuple[tuple[GroupFacts, ...], str | None, str]:
    members = {name: [run for run in runs if run.group == name] for name in criteria.groups}
    if len(members) == 1:
        # A group alone is held against each run beside it.
        members = {run.run_id: [run] for run in runs if run.group is None} | members
    endings = {name: [run.final for run in own if run.final is not None] for name, own in members.items()}
    at_common = {
        name: [run.at_common_step for run in own if run.at_common_step is not None] for name, own in members.items()
    }
    groups, winner, conclusion = judge_groups(endings if criteria.by_final else at_common, sign)
    if len(groups) > 1:
        ends = {group.name: interquartile_mean(endings[group.name]) for group in groups}
        if (ahead := max(ends, key=lambda name: sign * ends[name])) != groups[0].name:
            conclusion += (
                f" That is at step {common:,}. Where each run ended, {ahead} is ahead: "
                f"{number(ends[ahead])} against {number(ends[groups[0].name])}."
            )
    return tuple(group for group in groups if group.name in criteria.groups), winner, conclusion


def _window(curves: Sequence[Curve]) -> int:
    """The same for all runs, and never shorter than the widest gap between summaries."""
    gaps = [float(np.median(np.diff(curve.steps))) for curve in curves if len(curve) > 1]
    length = statistics.median(int(curve.steps[-1]) for curve in curves) if curves else 0
    return max(1, round(WINDOW_SHARE * length), *map(round, gaps))


def _settled(curve: Curve, window: int) -> Curve:
    """From the first whole window on, as a lucky first summary is no best."""
    if len(curve) < 2:
        return curve
    return curve.since(min(2 * curve.steps[0] - curve.steps[1] + window, curve.steps[-1]))


def _mean_up_to(curve: Curve, step: int | None, window: int) -> float | None:
    values = () if step is None else curve.before(step + 1).since(step - window + 1).values
    return float(np.mean(values)) if len(values) else None


def _default_target(curves: Sequence[Curve], sign: int) -> float | None:
    if not (present := [sign * curve.values for curve in curves if len(curve)]):
        return None
    # From the usual start: one run far below the rest would put the target where all the others begin.
    start, best = statistics.median_high(values[0] for values in present), max(values.max() for values in present)
    exact = float(start + TARGET_SHARE * (best - start))
    rounded = float(f"{exact:.3g}")
    return sign * (rounded if start < rounded <= best else exact)


def _facts(
    track: Track, group: str | None, curve: Curve, at_common: float | None, target: float | None, sign: int
) -> RunFacts:
    best = int((sign * curve.values).argmax()) if len(curve) else None
    reached = curve.steps[sign * curve.values >= sign * target] if target is not None else curve.steps[:0]
    return RunFacts(
        track.run_id,
        track.behavior,
        group,
        track.last_step,
        None if best is None else float(curve.values[-1]),
        None if best is None else float(curve.values[best]),
        None if best is None else int(curve.steps[best]),
        at_common,
        int(reached[0]) if len(reached) else None,
        track.seconds,
        track.steps_per_second,
        track.lessons,
        track.open_warnings,
        note=track.note,
    )


def _with_self_play(run: RunFacts, track: Track, window: int) -> RunFacts:
    elo, reward, group = (track.curves[metric.label] for metric in (Metric.ELO, Metric.REWARD, Metric.GROUP_REWARD))
    # POCA logs a group reward even where the game gives none.
    group_reward = _final(group, window) if group.values.any() else None
    return replace(
        run, final_elo=_final(elo, window), final_reward=_final(reward, window), final_group_reward=group_reward
    )


def _final(curve: Curve, window: int) -> float | None:
    return _mean_up_to(curve, int(curve.steps[-1]), window) if len(curve) else None


def _lessons_at(track: Track, step: int | None, curricula: Collection[str]) -> dict[str, int]:
    return {} if step is None else {name: at for name, at in track.lessons_at(step).items() if name in curricula}


def _entrants(
    tracks: Sequence[Track], metric: str, common: int, window: int, curricula: Collection[str]
) -> Iterator[Entrant]:
    def read(track: Track, step: int) -> Reading | None:
        curve = track.curves[metric].before(step + 1)
        if not len(values := curve.since(step - window + 1).values):
            return None
        # The later half, as a run's noise changes while it learns.
        scatter = Scatter(curve.values[-max(len(curve) // 2, len(values), 8) :], 0, track.points_overlap)
        return Reading(step, float(np.mean(values)), scatter.error(len(values)), _lessons_at(track, step, curricula))

    for track in tracks:
        curve = track.curves[metric]
        if (at_common := read(track, common)) and (end := read(track, int(curve.steps[-1]))):
            unlike = [
                other.run_id
                for other in tracks
                if differing_settings([track.settings, other.settings]).keys() - {"seed"} or games_differ(track, other)
            ]
            yield Entrant(track.run_id, level(curve.values[:3]), at_common, end, frozenset(unlike))


def _remarks(tracks: Sequence[Track], metric: str, common: int | None) -> tuple[str, ...]:
    remarks = []
    if metric == Metric.ELO.label and len(tracks) > 1:
        remarks.append(
            "Each run's ELO is against its own past selves, so it shows how far a run came, not who would win."
        )
    if any(track.is_self_play and track.progress_metric is not Metric.ELO for track in tracks):
        remarks.append(
            "This behavior plays against another that learns too, so neither reward nor ELO shows its skill."
        )
    if len({tuple(track.lessons.values()) for track in tracks}) > 1:
        remarks.append("The runs ended in different lessons, so their final rewards are for different tasks.")
    curves = {track.run_id: curve for track in tracks if len(curve := track.curves[metric])}
    if common is not None and (late := [run_id for run_id, curve in curves.items() if curve.steps[0] > common]):
        remarks.append(f"The log of {late[0]} starts at step {curves[late[0]].steps[0]:,}, after another has ended.")
    elif common is not None and common < statistics.median(int(curve.steps[-1]) for curve in curves.values()) / 2:
        remarks.append(f"The shortest curve ends at step {common:,}, and the others are judged there too.")
    if len({track.behavior for track in tracks}) > 1:
        remarks.append("These runs have different behavior names. The figures compare only if the game is the same.")
    if unknown := [track.run_id for track in tracks if not track.settings]:
        remarks.append(f"No settings are on file for {unknown[0]}{' and others' if len(unknown) > 1 else ''}.")
    return tuple(remarks)
