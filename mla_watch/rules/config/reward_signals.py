"""Rules on a behavior's `reward_signals`."""

from collections.abc import Iterator

from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.config.trainer_schema import REWARD_SIGNALS
from mla_watch.model.finding import Finding
from mla_watch.model.wording import number
from mla_watch.rules.rule import Question, Rule
from mla_watch.sources.config.planned import PlannedBehavior

from .wording import finding_at

USUAL_STRENGTHS = {"curiosity": 0.02, "rnd": 0.01, "gail": 0.1}


# Such a run may learn well.
@Rule("config-poca-signal", Question.RUNNING, from_lint=True, said_once=True)
def poca_signal(behavior: PlannedBehavior) -> Iterator[Finding]:
    """POCA is given curiosity, RND or GAIL.

    The trainer says that these are not supported with POCA, and that results may be unexpected. It trains all the same.
    """
    if behavior.settings.trainer_type != "poca":
        return
    for signal in _learned_signals(behavior):
        message = f"The trainer does not support `{signal}` with `poca`, and says results may be unexpected."
        fix = f"Remove `{signal}`. If the agents get no group reward, you can use `trainer_type: ppo` instead."
        yield finding_at(behavior.position_of(f"reward_signals.{signal}"), "warning", message, fix)


@Rule("config-strength", Question.RUNNING, from_lint=True)
def strength(behavior: PlannedBehavior) -> Iterator[Finding]:
    """Curiosity, RND or GAIL has no `strength`.

    It is then 1.0, which for curiosity and RND is far above the usual range, and drowns the game's reward.
    """
    for signal in _learned_signals(behavior):
        if behavior.settings.get(f"reward_signals.{signal}.strength") is None:
            message = f"`{signal}` has no `strength`, so it is 1.0 and may drown the game's reward."
            fix = f"Add `strength: {number(USUAL_STRENGTHS[signal])}`."
            yield finding_at(behavior.position_of(f"reward_signals.{signal}"), "warning", message, fix)


@Rule("config-no-extrinsic", Question.RUNNING, from_lint=True)
def no_extrinsic(behavior: PlannedBehavior) -> Finding | None:
    """The game's reward is ignored.

    `reward_signals` replaces the default, so it needs its own `extrinsic`. With GAIL that may be meant, so it
    is a note.
    """
    defaults = behavior.training.config.data.get("default_settings")
    layers = [behavior.own_section] if defaults is None else [as_mapping(defaults), behavior.own_section]
    # Defaults that name no signal pass `extrinsic` on. Any other `reward_signals` replaces it.
    if not isinstance(layers[0].get("reward_signals"), dict):
        return None
    signals = {name for layer in layers for name in as_mapping(layer.get("reward_signals"))}
    if "extrinsic" in signals or not signals <= REWARD_SIGNALS.keys.keys():
        return None
    position = behavior.position_of("reward_signals")
    message = "`reward_signals` has no `extrinsic`, so the game's reward is ignored."
    add_it = "Add `extrinsic: {gamma: 0.99, strength: 1.0}` under it"
    if "gail" in signals:
        fix = f"{add_it}, unless the agent is meant to learn from the demonstrations alone."
        return finding_at(position, "note", message, fix)
    return finding_at(position, "warning", message, f"{add_it}.")


def _learned_signals(behavior: PlannedBehavior) -> list[str]:
    """The names of the behavior's reward signals that are among curiosity, RND and GAIL."""
    return [signal for signal in USUAL_STRENGTHS if behavior.is_written(f"reward_signals.{signal}")]
