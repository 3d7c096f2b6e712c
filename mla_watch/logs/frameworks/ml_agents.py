"""Unity ML-Agents, from the `Info/` tags of 2018 to today's."""

from mla_watch.logs.framework import Framework
from mla_watch.logs.metrics import Metric

FRAMEWORK = Framework(
    name="ml-agents",
    title="ML-Agents",
    marks=r"(Environment|Policy|Losses|Self-play|Info)/.+|Is Training|Hyperparameters.*",
    tags={
        Metric.REWARD: ("Environment/Cumulative Reward", "Info/cumulative_reward"),
        Metric.GROUP_REWARD: ("Environment/Group Cumulative Reward",),
        Metric.ELO: ("Self-play/ELO",),
        Metric.LENGTH: ("Environment/Episode Length", "Info/episode_length"),
        Metric.LESSON: ("Environment/Lesson Number/.+", "Environment/Lesson", "Info/Lesson"),
        Metric.VALUE_LOSS: ("Losses/Value Loss", "Info/value_loss"),
        Metric.POLICY_LOSS: ("Losses/Policy Loss", "Info/policy_loss"),
        Metric.OTHER_LOSS: ("Losses/.+", "Info/.+_loss"),
        Metric.ENTROPY: ("Policy/Entropy", "Info/entropy"),
        Metric.VALUE_ESTIMATE: (
            "Policy/Extrinsic Value( Estimate)?",
            "Policy/Value Estimate",
            "Info/value_estimate",
        ),
        Metric.LEARNING_RATE: ("Policy/Learning Rate", "Info/learning_rate"),
        Metric.SCHEDULE: ("Policy/(Beta|Epsilon|.*Entropy Coeff)",),
        Metric.EXTRINSIC_REWARD: ("Policy/Extrinsic Reward",),
        Metric.INTRINSIC_REWARD: ("(?i)Policy/(Curiosity|Gail|Rnd) Reward", "Info/intrinsic_reward"),
    },
    setting_names={
        "learning rate": "learning_rate",
        "entropy bonus": "beta",
        "SAC entropy bonus": "init_entcoef",
        "rollout": "buffer_size",
        "budget": "max_steps",
    },
    follows_unity=True,
    csv_steps=("Steps",),
    point_is="the mean of everything since the previous summary, `summary_freq` steps earlier",
    step_is="the decisions made by all agents of this behavior together, not frames or episodes",
)
