"""CleanRL."""

from collections.abc import Collection, Mapping
from typing import Any

from mla_watch.model.logs.framework import Framework, SettingNames, has_tag
from mla_watch.model.logs.metrics import Metric


def algorithm_names(tags: Collection[str], settings: Mapping[str, Any]) -> SettingNames:
    """What this run's algorithm calls settings such as the entropy bonus, with None for one that it lacks.

    These override the framework's `setting_names`.
    """
    names: SettingNames = dict(FRAMEWORK.setting_names)
    if not has_tag(tags, "losses/(entropy|value_loss)"):
        names |= {"entropy bonus": None, "rollout": None}
    if "losses/alpha" in tags or "q_lr" in settings:
        # SAC reads `alpha` only when it does not tune it.
        is_fixed = str(settings.get("autotune")).lower() == "false"
        names |= {"learning rate": "q_lr", "entropy bonus": "alpha" if is_fixed else None}
    # Each script has its own arguments, and its log lists them all.
    return {role: name if not settings or name in settings else None for role, name in names.items()}


FRAMEWORK = Framework(
    name="cleanrl",
    title="CleanRL",
    marks=r"hyperparameters/text_summary|"
    r"charts/(episod(e|ic)_(return|length)|SPS|learning_rate)|losses/(value_loss|policy_loss|entropy|td_loss|qf1_loss)",
    tags={
        Metric.REWARD: ("charts/episod(e|ic)_return",),
        Metric.LENGTH: ("charts/episod(e|ic)_length",),
        Metric.VALUE_LOSS: ("losses/value_loss",),
        Metric.POLICY_LOSS: ("losses/policy_loss",),
        Metric.OTHER_LOSS: ("losses/.+_loss",),
        Metric.ENTROPY: ("losses/entropy",),
        Metric.KL: ("losses/approx_kl",),
        Metric.CLIP_FRACTION: ("losses/clipfrac",),
        Metric.LEARNING_RATE: ("charts/learning_rate",),
    },
    setting_names={
        "learning rate": "learning_rate",
        "entropy bonus": "ent_coef",
        "rollout": "num_steps",
        "budget": "total_timesteps",
    },
    points_are_episodes=True,
    algorithm_names=algorithm_names,
    point_is="one single episode for reward and length, and one update for a loss",
    step_is="environment steps, over all parallel environments",
)
