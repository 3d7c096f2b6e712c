"""CleanRL."""

from mla_watch.logs.framework import Framework
from mla_watch.logs.metrics import Metric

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
        Metric.LEARNING_RATE: ("charts/learning_rate",),
    },
    setting_names={
        "learning rate": "learning_rate",
        "entropy bonus": "ent_coef",
        "rollout": "num_steps",
        "budget": "total_timesteps",
    },
    points_are_episodes=True,
    point_is="one single episode for reward and length, and one update for a loss",
    step_is="environment steps, over all parallel environments",
)
