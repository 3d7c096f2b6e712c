"""Runs side by side, behavior by behavior."""

import statistics
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mla_watch.measures.curves import Curve, level
from mla_watch.measures.progress import Scatter
from mla_watch.measures.statistics import interquartile_mean
from mla_watch.measures.target import default_target, steps_to
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.logs.metrics import LOSSES, Metric, figure_text
from mla_watch.model.wording import did_you_mean, number, some_of
from mla_watch.runs.differences.game_changes import GameChange, game_changes, games_differ
from mla_watch.runs.differences.same_game import by_game
from mla_watch.runs.differences.setting_table import differing_settings

from .basis import SUCCESS, basis_of, with_failures
from .conclusion import Entrant, Reading, conclude, lessons_differ
from .groups import GroupFacts, judge_groups
from .ranking import Ranking, rank_runs
from .smoothing import smooth
from .track import Track, is_success_rate, meaning_of

# Smoothing spans this share of the median run.
WINDOW_SHARE = 0.1
MOST_NAMED = 3
RISING_IS_GOOD = (
    Metric.REWARD,
    Metric.GROUP_REWARD,
    Metric.ELO,
    Metric.EXTRINSIC_REWARD,
    Metric.LESSON,
    Metric.SUCCESS,
)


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
    # From 1. Runs that are too short to judge come last.
    rank: int | None = None
    too_short: bool = False
    success_rate: float | None = None
    # It has no rank, and no part in the conclusion.
    other_game: bool = False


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
    # Where `groups` are measured. None if it is where each run ended, or if there are no groups.
    groups_step: int | None = None
    # The runs were surely rewarded differently, so their rewards do not compare.
    rewards_differ: bool = False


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
        if is_success_rate(tag, known):
            raise MlaWatchError(
                "None of these runs has a success rate. It takes a run of `mla-watch train` in which an episode ends "
                "with a positive reward. For other games, use `--goal survive`, or `success:` in mla-watch.yaml."
            )
        hint = (
            did_you_mean(tag, [*known, *(each.label for each in Metric)])
            or f" They have: {', '.join(sorted(known)[:12]) or 'none'}."
        )
        raise MlaWatchError(f"None of these runs has the tag {tag!r}.{hint}")
    return Comparison(tuple(_compare_one_game(name, paired, criteria) for name, paired in pair_up(tracks).items()))


def _compare_one_game(name: str, tracks: Sequence[Track], criteria: Criteria) -> BehaviorComparison:
    """Only the game with most runs is judged. Those of another are listed with their own figures."""
    # Groups say what the user wants compared.
    games = [] if criteria.groups else by_game(tracks)
    if len(games) < 2:
        return _compare(name, tracks, criteria)
    others = games[1:] if len(games[0]) > len(games[1]) else games
    left_out = {track.run_id for game in others for track in game}
    to_insist = "If it is one game, compare them with `--group old=RUNS --group new=RUNS`."
    whole = _compare(name, tracks, criteria)
    if len(others) == len(games):
        listed = "; ".join(some_of([track.run_id for track in game], MOST_NAMED) for game in games)
        conclusion = f"These runs seem to be of different games, by their sensors and actions: {listed}."
        return replace(
            whole,
            runs=tuple(replace(run, rank=None, other_game=run.run_id in left_out) for run in whole.runs),
            conclusion=f"{conclusion} So they are not ranked.",
            remarks=(f"Name the runs of one game. {to_insist}",),
        )
    judged = _compare(name, [track for track in tracks if track.run_id not in left_out], criteria)
    facts = {run.run_id: run for run in judged.runs}
    sign = -1 if judged.lower_is_better else 1
    for track in tracks:
        if track.run_id in left_out:
            curve = _settled(smooth(track.curves[judged.metric], judged.window_steps), judged.window_steps)
            own = _facts(track, judged.metric, curve, None, judged.window_steps, sign)
            facts[track.run_id] = replace(own, other_game=True)
    names = some_of([track.run_id for track in tracks if track.run_id in left_out], MOST_NAMED)
    remark = f"Not ranked, as their sensors or actions seem to be another game's: {names}. {to_insist}"
    return replace(
        judged,
        runs=tuple(facts[track.run_id] for track in tracks),
        settings=whole.settings,
        game_changes=whole.game_changes,
        remarks=(remark, *judged.remarks),
    )


def _compare(name: str, tracks: Sequence[Track], criteria: Criteria) -> BehaviorComparison:
    basis = basis_of(tracks, criteria.metric, is_one_game=criteria.by_final)
    metric = basis.metric
    tracks = with_failures(tracks) if (metric == SUCCESS or criteria.by_final) and not basis.rewards_differ else tracks
    meaning, goals = meaning_of(metric), {track.goal for track in tracks}
    lower = criteria.lower_is_better or meaning in LOSSES or (meaning is Metric.LENGTH and goals == {"reach"})
    has_direction = lower or meaning in RISING_IS_GOOD or (meaning is Metric.LENGTH and goals == {"survive"})
    sign = -1 if lower else 1
    curves = [curve for track in tracks if len(curve := track.curves[metric])]
    window = _window(curves)
    # ELO and the lesson itself mean the same in every lesson.
    curricula = set() if meaning in (Metric.ELO, Metric.LESSON) else {name for each in tracks for name in each.lessons}
    ranking = rank_runs(tracks, metric, sign, by_lesson=bool(curricula), may_be_short=not criteria.by_final)
    judged = _judged(tracks, ranking, criteria)
    common = min((int(track.curves[metric].steps[-1]) for track in judged), default=None)
    at_common = _at_common_step(judged, metric, common, window)
    smoothed = [_settled(smooth(track.curves[metric], window), window) for track in tracks]
    target = criteria.target if criteria.target is not None else default_target(smoothed, sign)
    group_of = {run_id: group for group, run_ids in criteria.groups.items() for run_id in run_ids}
    runs = tuple(
        replace(
            _facts(track, metric, curve, target, window, sign),
            group=group_of.get(track.run_id),
            at_common_step=at_common.get(track.run_id),
            lessons_at_common_step=_lessons_at(track, common, curricula) if track.run_id in at_common else {},
            rank=ranking.rank_of(track.run_id) if basis.can_judge else None,
            too_short=track.run_id in ranking.too_short,
        )
        for track, curve in zip(tracks, smoothed, strict=True)
    )
    groups: tuple[GroupFacts, ...]
    if not basis.can_judge:
        groups, winner, conclusion = (), None, ""
    elif criteria.groups:
        groups, winner, conclusion = _by_group(runs, criteria, common, sign)
    elif len(ranking.order) > 2 and len(ranking.long) == 1:
        (only,) = ranking.long
        ends = figure_text(metric, judged[0].finals[metric])
        groups, winner, conclusion = (), None, f"Only {only} is long enough to judge. It ends with {ends} in {metric}."
    else:
        entrants = [] if common is None else list(_entrants(judged, metric, common, at_common, window, curricula))
        groups, winner, conclusion = (), None, conclude(entrants, metric, sign, has_direction)
    conclusion = basis.preface + conclusion
    differences = differing_settings([track.settings for track in tracks])
    if groups:
        differences.pop("seed", None)
    settings = {
        key: {track.run_id: value for track, value in zip(tracks, values, strict=True)}
        for key, values in differences.items()
    }
    goes_by_common_step = not criteria.by_final if criteria.groups else len(judged) <= 2
    remarks = (
        *_on_short_runs(tracks, ranking, judged),
        *_remarks(tracks, judged, metric, common if goes_by_common_step else None),
    )
    if groups and not criteria.by_final and lessons_differ([run.lessons_at_common_step for run in runs]):
        conclusion += (
            f" But at step {common:,} the runs were in different lessons, so the figures are for different tasks."
        )
    return BehaviorComparison(
        *(name, metric, lower, window, common, target, runs, settings, groups, winner, conclusion, remarks),
        game_changes=game_changes(tracks),
        rewards_differ=basis.rewards_differ,
        groups_step=common if groups and not criteria.by_final else None,
    )


def _by_group(
    runs: Sequence[RunFacts], criteria: Criteria, common: int | None, sign: int
) -> tuple[tuple[GroupFacts, ...], str | None, str]:
    members = {name: [run for run in runs if run.group == name] for name in criteria.groups}
    if len(members) == 1:
        # A group alone is held against each run beside it.
        members = {run.run_id: [run] for run in runs if run.group is None} | members
    if not criteria.by_final:
        members = {name: [run for run in own if run.at_common_step is not None] for name, own in members.items()}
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


def _judged(tracks: Sequence[Track], ranking: Ranking, criteria: Criteria) -> list[Track]:
    """Best first. Those that are too short are left out, unless that leaves nothing to compare."""
    by_id = {track.run_id: track for track in tracks}
    long = ranking.long
    sides = [own for run_ids in criteria.groups.values() if (own := set(run_ids) & set(ranking.order))]
    has_verdict = len(long) > 1 or (len(long) == 1 and len(ranking.order) > 2 and not sides)
    is_enough = has_verdict and all(own.intersection(long) for own in sides)
    return [by_id[run_id] for run_id in (long if is_enough else ranking.order)]


def _at_common_step(judged: Sequence[Track], metric: str, step: int | None, window: int) -> dict[str, float]:
    """Measured as the final figure is, so a run that ends there has no second one, and no edge over the others."""
    if step is None:
        return {}
    present = [track for track in judged if len(track.curves[metric].before(step + 1).since(step - window + 1))]
    ending = [track.final_steps(metric) for track in judged if track.curves[metric].steps[-1] == step]
    return {track.run_id: track.final_at(metric, min(ending, key=len)) for track in present}


def _facts(track: Track, metric: str, smoothed: Curve, target: float | None, window: int, sign: int) -> RunFacts:
    final, best, best_step, reached = track.finals.get(metric), None, None, None
    if final is not None:
        # The final figure lags less than the smoothed curve, so it may be the best.
        at = int((sign * smoothed.values).argmax())
        best, best_step = float(smoothed.values[at]), int(smoothed.steps[at])
        if sign * final > sign * best:
            best, best_step = final, int(smoothed.steps[-1])
        reached = None if target is None else steps_to(target, track.curves[metric], best, window, sign)
    beside_elo = track.finals if track.is_self_play else {}
    # POCA logs a group reward even where the game gives none.
    has_group_reward = track.curves[Metric.GROUP_REWARD.label].values.any()
    return RunFacts(
        track.run_id,
        track.behavior,
        None,
        track.last_step,
        final,
        best,
        best_step,
        None,
        reached,
        track.seconds,
        track.steps_per_second,
        track.lessons,
        track.open_warnings,
        final_elo=beside_elo.get(Metric.ELO.label),
        final_reward=beside_elo.get(Metric.REWARD.label),
        final_group_reward=beside_elo.get(Metric.GROUP_REWARD.label) if has_group_reward else None,
        note=track.note,
        success_rate=track.finals.get(SUCCESS),
    )


def _lessons_at(track: Track, step: int | None, curricula: Collection[str]) -> dict[str, int]:
    return {} if step is None else {name: at for name, at in track.lessons_at(step).items() if name in curricula}


def _entrants(
    tracks: Sequence[Track],
    metric: str,
    common: int,
    at_common: Mapping[str, float],
    window: int,
    curricula: Collection[str],
) -> Iterator[Entrant]:
    def read(track: Track, step: int, value: float, lesson_step: int) -> Reading:
        curve = track.curves[metric].before(step + 1)
        count = len(curve.since(step - window + 1))
        # The later half, as a run's noise changes while it learns.
        scatter = Scatter(curve.values[-max(len(curve) // 2, count, 8) :], 0, track.points_overlap)
        return Reading(step, value, scatter.error(count), _lessons_at(track, lesson_step, curricula))

    for track in tracks:
        curve = track.curves[metric]
        there = read(track, common, at_common[track.run_id], common) if track.run_id in at_common else None
        end = read(track, int(curve.steps[-1]), track.finals[metric], track.last_step)
        unlike = [
            other.run_id
            for other in tracks
            if differing_settings([track.settings, other.settings]).keys() - {"seed"} or games_differ(track, other)
        ]
        yield Entrant(track.run_id, level(curve.values[:3]), there, end, frozenset(unlike))


def _on_short_runs(tracks: Sequence[Track], ranking: Ranking, judged: Sequence[Track]) -> list[str]:
    if len(tracks) < 2 or not (short := [f"{run_id} ({has})" for run_id, has in ranking.too_short.items()]):
        return []
    is_used = any(track.run_id in ranking.too_short for track in judged)
    return [f"Too short to judge: {some_of(short, MOST_NAMED)}." + " So this comparison is not reliable yet." * is_used]


def _remarks(tracks: Sequence[Track], judged: Sequence[Track], metric: str, common: int | None) -> tuple[str, ...]:
    remarks = []
    if metric == Metric.ELO.label and len(tracks) > 1:
        remarks.append(
            "Each run's ELO is against its own past selves, so it shows how far a run came, not who would win."
        )
    if metric == SUCCESS and any(track.is_self_play for track in tracks):
        remarks.append("Under self-play the success rate depends on the opponent, so it does not show skill.")
    if any(track.is_self_play and track.progress_metric is not Metric.ELO for track in tracks):
        remarks.append(
            "This behavior plays against another that learns too, so neither reward nor ELO shows its skill."
        )
    if len({tuple(track.lessons.values()) for track in tracks}) > 1:
        remarks.append("The runs ended in different lessons, so their final rewards are for different tasks.")
    curves = {track.run_id: track.curves[metric] for track in judged}
    if common is not None and (late := [run_id for run_id, curve in curves.items() if curve.steps[0] > common]):
        remarks.append(f"The log of {late[0]} starts at step {curves[late[0]].steps[0]:,}, after another has ended.")
    elif common is not None and common < statistics.median(int(curve.steps[-1]) for curve in curves.values()) / 2:
        remarks.append(f"The runs differ much in length. The last step that all those judged reached is {common:,}.")
    if len({track.behavior for track in tracks}) > 1:
        remarks.append("These runs have different behavior names. The figures compare only if the game is the same.")
    if unknown := [track.run_id for track in tracks if not track.settings]:
        remarks.append(f"No settings are on file for {unknown[0]}{' and others' if len(unknown) > 1 else ''}.")
    return tuple(remarks)
