"""What runs are judged by: the metric that was asked for, their reward, or success where rewards have changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mla_watch.model.logs.metrics import Metric
from mla_watch.runs.differences.game_changes import were_rewarded_differently

from .track import Track, is_success_rate, meaning_of

SUCCESS = Metric.SUCCESS.label
IN_UNITS_OF_REWARD = (
    Metric.REWARD,
    Metric.GROUP_REWARD,
    Metric.EXTRINSIC_REWARD,
    Metric.VALUE_ESTIMATE,
    Metric.ENDING_RETURN,
)
CHANGED = "The rewards differ between these runs, so reward cannot be compared."


@dataclass(frozen=True)
class Basis:
    metric: str
    rewards_differ: bool = False
    # What the conclusion begins with. If the runs cannot be judged, it is all that there is to say.
    preface: str = ""
    can_judge: bool = True


def basis_of(tracks: Sequence[Track], asked: str | None, is_one_game: bool) -> Basis:
    kinds = {track.progress_metric for track in tracks if len(track.curves[track.progress_metric.label])}
    metric = asked or (kinds.pop() if len(kinds) == 1 else Metric.REWARD).label
    if is_success_rate(metric, {tag for track in tracks for tag in track.tags}):
        metric = SUCCESS
    if is_one_game or not were_rewarded_differently(tracks):
        return Basis(metric)
    if meaning_of(metric) not in IN_UNITS_OF_REWARD:
        return Basis(metric, True)
    played = [track for track in tracks if metric in track.finals]
    if lacking := [track.run_id for track in played if SUCCESS not in track.finals]:
        who = "They have" if len(lacking) == len(played) else f"{lacking[0]} has"
        advice = "Watch them play, or name the ending that is a success under `success:` in mla-watch.yaml."
        return Basis(metric, True, f"{CHANGED} {who} no success rate, so they cannot be judged. {advice}", False)
    if any(track.is_self_play for track in played):
        why = "Under self-play the success rate depends on the opponent, so they cannot be judged."
        return Basis(metric, True, f"{CHANGED} {why}", False)
    if asked:
        return Basis(metric, True, f"{CHANGED} Use `--metric success` to judge them.", False)
    return Basis(SUCCESS, True, f"{CHANGED} They are judged by success rate. ")


def with_failures(tracks: Sequence[Track]) -> list[Track]:
    """Where one run shows that the game has a success, a run that never reached it has a rate of 0."""
    if not any(SUCCESS in track.finals for track in tracks):
        return list(tracks)
    return [
        replace(each, curves={**each.curves, SUCCESS: each.success_or_zero}, finals={**each.finals, SUCCESS: 0.0})
        if SUCCESS not in each.finals and len(each.success_or_zero)
        else each
        for each in tracks
    ]
