"""DI-engine. It logs everything twice, by environment step and by learner iteration; we go by step."""

from mla_watch.logs.framework import Framework
from mla_watch.logs.metrics import Metric

FRAMEWORK = Framework(
    name="di-engine",
    title="DI-engine",
    marks=r"\w*(collector|evaluator|learner|buffer)_(step|iter|sec)/.+",
    tags={
        Metric.REWARD: ("collector_step/reward_mean", "evaluator_step/reward_mean"),
        Metric.LENGTH: ("collector_step/avg_envstep_per_episode", "evaluator_step/avg_envstep_per_episode"),
        Metric.VALUE_LOSS: ("learner_step/value_loss_avg",),
        Metric.POLICY_LOSS: ("learner_step/policy_loss_avg",),
        Metric.TOTAL_LOSS: ("learner_step/total_loss_avg",),
        Metric.ENTROPY: ("learner_step/entropy_loss_avg",),
        Metric.VALUE_ESTIMATE: ("learner_step/q_value_avg",),
        Metric.LEARNING_RATE: ("learner_step/cur_lr_avg",),
        Metric.STALENESS: (r"\w*buffer_step/staleness_avg",),
        Metric.REUSE: (r"\w*buffer_step/use_avg",),
    },
    on_step_axis=r"\w+_step/.+",
    setting_names={
        "learning rate": "learning_rate",
        "entropy bonus": "entropy_weight",
        "rollout": "n_sample",
        "budget": "max_env_step",
        "replay size": "replay_buffer_size",
        "replay updates": "update_per_collect",
    },
    log_folder=("log", "serial"),
    point_is="the mean since the previous log",
    step_is="environment steps for `_step` tags, learner iterations for `_iter` tags, and prints for `buffer_sec`",
)
