"""The success rate of the episodes that a model played, by the ledger that `train` counts with."""

from collections.abc import Sequence

from mla_watch.in_trainer.inspection.ledger import Ledger
from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.breakdown import break_down
from mla_watch.measures.scores import Episode
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.logs.tally import Tally
from mla_watch.system.stored import parse_record


def success_rate(episodes: Sequence[Episode], trained: BehaviorCurves, options: BehaviorWatchConfig) -> float | None:
    """The share of these episodes that ended in success, or None where the game has no success.

    An episode that was cut off counts as one that reached Max Step.
    """
    ledger = Ledger()
    for index, episode in enumerate(episodes):
        if episode.rewards:
            ledger.add(index, list(episode.rewards), True, episode.ending in ("max_step", "cut_off"))
    tally = parse_record(Tally, ledger.tally("summary") or {})
    if not tally:
        return None
    # A model that never reaches an ending which its training reached has a rate of 0.
    seen = list(trained.tallies.shares) if trained.tallies else []
    return break_down(tally, None, trained.reward_sources, options, seen).success_rate
