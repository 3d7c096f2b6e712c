"""DI-engine. It logs everything twice, by environment step and by learner iteration; we go by step."""

from collections.abc import Collection, Mapping
from typing import Any

from mla_watch.model.logs.framework import Framework, SettingNames, has_tag
from mla_watch.model.logs.metrics import Metric

PIPELINE_REWARD = "basic/eval_episode_(return|reward)_mean"


def _learner(name: str) -> str:
    """The tag of one of the learner's figures, in the serial entry or in the newer pipeline."""
    return f"learner_step/{name}_avg|basic/train_{name}(-env_step)?"


def algorithm_names(tags: Collection[str], settings: Mapping[str, Any]) -> SettingNames:
    """What this run's algorithm calls settings such as the entropy bonus, with None for one that it lacks.

    These override the framework's `setting_names`.
    """
    names: SettingNames = {}
    if not has_tag(tags, _learner("entropy_loss")):
        names |= {"entropy bonus": None, "rollout": None}
    elif not has_tag(tags, r"\w*buffer_(step|iter|sec)/.+"):
        names |= {"replay size": None, "replay updates": None}
    # SAC, DDPG and TD3 have a rate for each network.
    for network in ("q", "critic"):
        if has_tag(tags, _learner(f"cur_lr_{network}")):
            names["learning rate"] = f"learning_rate_{network}"
    return names


FRAMEWORK = Framework(
    name="di-engine",
    title="DI-engine",
    marks=r"\w*(collector|evaluator|learner|buffer)_(step|iter|sec)/.+|"
    rf"({PIPELINE_REWARD}|basic/train_(cur_lr\w*|total_loss))(-env_step|-train_iter)?",
    tags={
        Metric.REWARD: ("collector_step/reward_mean", "evaluator_step/reward_mean", f"{PIPELINE_REWARD}(-env_step)?"),
        Metric.LENGTH: ("collector_step/avg_envstep_per_episode", "evaluator_step/avg_envstep_per_episode"),
        Metric.VALUE_LOSS: (_learner("value_loss"),),
        Metric.POLICY_LOSS: (_learner("policy_loss"),),
        Metric.TOTAL_LOSS: (_learner("total_loss"),),
        Metric.ENTROPY: (_learner("entropy_loss"),),
        Metric.VALUE_ESTIMATE: (_learner("q_value"),),
        Metric.KL: ("learner_step/approx_kl_avg",),
        Metric.CLIP_FRACTION: ("learner_step/clipfrac_avg",),
        Metric.LEARNING_RATE: (_learner("cur_lr"),),
        Metric.STALENESS: (r"\w*buffer_step/staleness_avg",),
        Metric.REUSE: (r"\w*buffer_step/use_avg",),
    },
    on_step_axis=r"\w+_step/.+|basic/.+(?<!-train_iter)",
    setting_names={
        "learning rate": "learning_rate",
        "entropy bonus": "entropy_weight",
        "rollout": "n_sample",
        "budget": "max_env_step",
        "replay size": "replay_buffer_size",
        "replay updates": "update_per_collect",
    },
    log_folder=("log", "serial"),
    algorithm_names=algorithm_names,
    point_is="the mean since the previous log",
    step_is="environment steps for `_step` tags, learner iterations for `_iter` tags, and prints for `buffer_sec`",
)
