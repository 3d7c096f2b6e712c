"""How the episodes that a model played ended, by the ledger that `train` counts with."""

from collections.abc import Sequence

from mla_watch.in_trainer.inspection.endings.ledger import Ledger
from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.breakdown import Breakdown, break_down
from mla_watch.measures.scores import Episode
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.logs.tally import Tally
from mla_watch.system.stored import parse_record


def break_down_episodes(
    episodes: Sequence[Episode], trained: BehaviorCurves, options: BehaviorWatchConfig
) -> Breakdown | None:
    """The endings, success rate and reward parts of these episodes. None if none of them had a decision.

    An episode that was cut off counts as one that reached Max Step.
    """
    ledger = Ledger()
    for index, episode in enumerate(episodes):
        if episode.rewards:
            ledger.add(index, list(episode.rewards), is_done=True, by_max_step=episode.ended_by != "game")
    tally = parse_record(Tally, ledger.tally("summary") or {})
    if not tally:
        return None
    # A model that never reaches an ending which its training reached has a rate of 0.
    seen = list(trained.tallies.shares) if trained.tallies else []
    return break_down(tally, None, trained.reward_sources, options, seen)
