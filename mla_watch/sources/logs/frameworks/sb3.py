"""Stable-Baselines3."""

from collections.abc import Collection, Mapping
from typing import Any

from mla_watch.model.logs.framework import Framework, SettingNames, has_tag
from mla_watch.model.logs.metrics import Metric


def algorithm_names(tags: Collection[str], settings: Mapping[str, Any]) -> SettingNames:
    """What this run's algorithm calls settings such as the entropy bonus, with None for one that it lacks.

    These override the framework's `setting_names`.
    """
    if has_tag(tags, "train/(entropy_loss|value_loss|policy_gradient_loss)"):
        return {}
    # In SAC, TD3 and DQN `n_steps` is the n-step return. Of those, only SAC has an entropy bonus.
    return {"rollout": None, "entropy bonus": "ent_coef" if "train/ent_coef" in tags else None}


FRAMEWORK = Framework(
    name="sb3",
    title="Stable-Baselines3",
    # Not `train/loss`, which any training loop may write.
    marks=r"rollout/.+|time/fps|eval/mean_(reward|ep_length)|train/(approx_kl|entropy_loss|policy_gradient_loss|actor_loss)",
    tags={
        Metric.REWARD: ("rollout/ep_rew_mean", "eval/mean_reward"),
        Metric.LENGTH: ("rollout/ep_len_mean", "eval/mean_ep_length"),
        Metric.VALUE_LOSS: ("train/value_loss", "train/critic_loss"),
        Metric.POLICY_LOSS: ("train/policy_gradient_loss", "train/policy_loss"),
        Metric.TOTAL_LOSS: ("train/loss",),
        Metric.OTHER_LOSS: ("train/actor_loss",),
        Metric.ENTROPY: ("train/entropy_loss",),
        Metric.KL: ("train/approx_kl",),
        Metric.CLIP_FRACTION: ("train/clip_fraction",),
        Metric.LEARNING_RATE: ("train/learning_rate",),
        Metric.SCHEDULE: ("train/(clip_range|ent_coef)", "rollout/exploration_rate"),
    },
    negated=frozenset({Metric.ENTROPY}),
    setting_names={
        "learning rate": "learning_rate",
        "entropy bonus": "ent_coef",
        "rollout": "n_steps",
        "budget": "total_timesteps",
    },
    points_overlap=True,
    csv_steps=("time/total_timesteps",),
    algorithm_names=algorithm_names,
    point_is="the mean of the last 100 episodes for `rollout/`, so neighbours are correlated, and of one update "
    "for `train/`",
    step_is="environment steps, over all parallel environments",
)
