"""Whether a model scores differently at another time scale than that of its training."""

import contextlib
import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from mla_watch.launch.plan import LaunchPlan
from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.curves import noise
from mla_watch.measures.scores import LEAST_TRIALS, Estimate
from mla_watch.model.logs.metrics import Metric
from mla_watch.runs.models.files import value_at
from mla_watch.system.cache import cache_folder
from mla_watch.system.files import read_json, write_json

from .models import Contender

# The last summaries that give the training's score, and those that give its noise.
SUMMARIES = 3
NOISE_SUMMARIES = 10
# A gap below this share of the score is not worth a search in the game.
LEAST_GAP = 0.1


@dataclass(frozen=True)
class AtTrainingSpeed:
    """A model's score at the time scale that it was trained at."""

    # "evaluation" or "training".
    source: str
    mean_reward: float
    differs: bool


def game_name(plan: LaunchPlan) -> str:
    """The game that is played, as the JSON and the cache name it."""
    if plan.practice:
        return f"practice: {plan.practice}"
    return plan.options.game or "editor"


def remember(model: Contender, plan: LaunchPlan, reward: Estimate) -> None:
    """Keeps a score at the training's time scale. It goes in the cache, as the run stays untouched."""
    if reward.trials >= LEAST_TRIALS:
        with contextlib.suppress(OSError):
            path = _file(model, plan)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_json(path, asdict(reward))


def at_training_speed(
    model: Contender, plan: LaunchPlan, reward: Estimate, curves: BehaviorCurves
) -> AtTrainingSpeed | None:
    """The model's score at its training's time scale, and whether `reward` differs from it.

    That is from an earlier evaluation, or else from the training's log. None if neither can say.
    """
    with contextlib.suppress(TypeError):
        earlier = Estimate(**read_json(_file(model, plan)))
        is_far = abs(reward.mean - earlier.mean) > LEAST_GAP * abs(earlier.mean)
        return AtTrainingSpeed("evaluation", earlier.mean, is_far and reward.differs_from(earlier))
    # Training had other opponents, or chose its actions in another way.
    if curves.history.tags(Metric.ELO) or "deterministic" in plan.options.command.given:
        return None
    return from_training(curves, model.step, plan.lessons, reward)


def from_training(
    curves: BehaviorCurves, step: int, lessons: dict[str, int], reward: Estimate
) -> AtTrainingSpeed | None:
    """The training's reward in the last summaries before `step`, and whether `reward` differs from it.

    Later ones are of other weights, which may have collapsed.
    """
    group = curves.curve(Metric.GROUP_REWARD)
    own = curves.curve(Metric.REWARD).before(step + (curves.settings.number("summary_freq") or 0) / 2 + 1)
    recent = [
        float(value) + (value_at(curves, group, int(at)) or 0)
        for at, value in zip(own.steps[-NOISE_SUMMARIES:], own.values[-NOISE_SUMMARIES:], strict=True)
        if _is_in(curves, int(at), lessons)
    ]
    if len(recent) < SUMMARIES or not _is_in(curves, step, lessons):
        return None
    nearby = recent[-SUMMARIES:]
    mean = sum(nearby) / len(nearby)
    low, high = reward.interval or (reward.mean, reward.mean)
    # The weights are newer than those summaries, so their trend may have gone on.
    slack = max(noise(np.array(recent)), LEAST_GAP * abs(mean))
    rise = nearby[-1] - nearby[0]
    is_outside = high < min(nearby) - max(slack, -rise) or low > max(nearby) + max(slack, rise)
    return AtTrainingSpeed("training", mean, is_outside and reward.trials >= LEAST_TRIALS)


def _is_in(curves: BehaviorCurves, step: int, lessons: dict[str, int]) -> bool:
    """Whether the training was in these lessons at that step."""
    played = (curriculum for curriculum in curves.curricula if curriculum.parameter in lessons)
    return all(
        round(value_at(curves, curriculum.curve, step) or 0) == lessons[curriculum.parameter] for curriculum in played
    )


def _file(model: Contender, plan: LaunchPlan) -> Path:
    """The cache file for this model's score on this game, with these arguments and lessons."""
    options = plan.options
    game = game_name(plan), options.command.game_arguments, options.config.section("environment_parameters")
    key = repr((model.mark, game, "deterministic" in options.command.given))
    return cache_folder() / "evaluations" / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
