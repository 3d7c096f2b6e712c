"""What can be logged, whatever a framework calls it. `explain`, the report and the docs all print this text."""

from enum import Enum

from mla_watch.model.wording import number, percent


class Metric(Enum):
    """A thing that can be logged. Each has its plain name, its best-known tag, what it means, and its healthy shape."""

    tag: str
    means: str
    healthy: str

    def __new__(cls, name: str, tag: str = "", means: str = "", healthy: str = "") -> "Metric":
        metric = object.__new__(cls)
        metric._value_ = name
        metric.tag = tag
        metric.means = means
        metric.healthy = healthy
        return metric

    REWARD = (
        "reward",
        "Environment/Cumulative Reward",
        "The total reward of an episode. It is the one curve that says whether the agent does what it is rewarded for.",
        "Rises, with bumps, and then levels off.",
    )
    GROUP_REWARD = (
        "group reward",
        "Environment/Group Cumulative Reward",
        "The reward that a team earned together in an episode, under POCA.",
        "Rises and then levels off.",
    )
    ELO = (
        "ELO",
        "Self-play/ELO",
        "Skill against the agent's own earlier versions. Under self-play, reward says little: "
        "the opponent improves too.",
        "Climbs steadily from its start, usually 1200.",
    )
    LENGTH = (
        "episode length",
        "Environment/Episode Length",
        "How long an episode lasted. ML-Agents counts decisions, less one.",
        "Shrinks when the goal is to reach something, and grows when it is to survive.",
    )
    LESSON = (
        "lesson",
        "Environment/Lesson Number",
        "The curriculum's current lesson, counted from 0. A parameter with no curriculum stays at 0.",
        "A staircase that only goes up, with time spent on each step.",
    )
    VALUE_LOSS = (
        "value loss",
        "Losses/Value Loss",
        "How badly the agent predicts its own future reward. "
        "It is a squared error, so it grows with the size of rewards.",
        "Rises while reward rises, and falls once reward is stable.",
    )
    POLICY_LOSS = (
        "policy loss",
        "Losses/Policy Loss",
        "How much an update pushes the policy. It is no score: lower is not better. "
        "ML-Agents logs its size for PPO, and its sign too for SAC.",
        "Swings around a level, or shrinks slowly.",
    )
    TOTAL_LOSS = (
        "total loss",
        "train/loss",
        "All the losses that the optimiser adds up. The value loss usually dominates it.",
        "May rise while reward rises, and should not keep climbing afterwards.",
    )
    OTHER_LOSS = (
        "other loss",
        "Losses/Q1 Loss",
        "The error of a helper network: SAC's two Q functions, POCA's baseline, curiosity's models, or imitation.",
        "Settles or falls. Sudden jumps by orders of magnitude are trouble.",
    )
    ENTROPY = (
        "entropy",
        "Policy/Entropy",
        "How random the agent's choices are. Discrete actions start near the sum of ln(branch size) and can reach 0. "
        "Continuous ones start at 1.42, move little, and can go below 0.",
        "Falls slowly. A sudden drop ends exploration too soon.",
    )
    VALUE_ESTIMATE = (
        "value estimate",
        "Policy/Extrinsic Value Estimate",
        "The reward that the agent expects from here on, with later rewards discounted by `gamma`.",
        "Follows reward: rises, and then settles.",
    )
    LEARNING_RATE = (
        "learning rate",
        "Policy/Learning Rate",
        "The size of the optimiser's steps. It follows a schedule, and says nothing of how the agent does.",
        "Constant, or a straight line down to 0 at `max_steps`.",
    )
    SCHEDULE = (
        "schedule",
        "Policy/Beta",
        "A setting as it changes in training: "
        "`beta` and SAC's entropy coefficient reward exploring, and `epsilon` limits an update.",
        "Constant or falling. SAC logs NaN for an action type that the agent does not have.",
    )
    KL = (
        "KL",
        "Watch/Approx KL",
        "How much an update changes the agent's choices. mla-watch logs it for PPO and POCA, for each action alone.",
        "Between about 0.001 and 0.05.",
    )
    CLIP_FRACTION = (
        "clip fraction",
        "Watch/Clip Fraction",
        "The share of the experience for which an update went past the limit that `epsilon` sets.",
        "Under about 0.3.",
    )
    MAX_STEP_SHARE = (
        "Max Step share",
        "Watch/Max Step Share",
        "The share of episodes that Max Step ended, and not the game.",
        "Falls when the goal is to reach something, and rises when it is to survive.",
    )
    SUCCESS = (
        "success rate",
        "Watch/Success Rate",
        "The share of episodes that end in success: at the goal, or at Max Step in a game of survival. "
        "`success:` in mla-watch.yaml can name other endings.",
        "Rises and then levels off.",
    )
    ENDING = (
        "ending share",
        "Watch/Ending/+1",
        "The share of episodes that ended with this reward, or at Max Step. Each ending has its own tag.",
        "Rises for the goal, and falls for the failures.",
    )
    ENDING_RETURN = (
        "ending return",
        "Watch/Ending Return/+1",
        "The mean reward of the whole episodes that ended this way.",
        "Highest for the ending that you want.",
    )
    LAST_REWARD = (
        "last reward",
        "Watch/Last Reward/+1",
        "The mean reward of the last decision of the episodes that ended this way. `Watch/Last Reward Spread/` is its "
        "standard deviation.",
        "Well beyond what a step earns, for the goal.",
    )
    AT_TIME_LIMIT = (
        "share at the time limit",
        "Watch/At Time Limit/+1",
        "Of the episodes that ended this way, the share that the game ended at a length which none outlasts.",
        "1 for a time-out, and 0 for other endings.",
    )
    REWARD_PART = (
        "reward part",
        "Watch/Reward/each step",
        "What one source of reward adds to an episode. A constant is named by its value, and the rest is `not traced`.",
        "The goal's part grows, and no other drowns it.",
    )
    EPISODES = (
        "episode count",
        "Watch/Episodes",
        "How many episodes ended in the summary. Shares of few episodes are mostly luck.",
        "Rises as episodes get shorter.",
    )
    DECISIONS = (
        "episode decisions",
        "Watch/Episode Decisions",
        "The mean number of decisions in the episodes whose endings were counted.",
        "Follows the episode length.",
    )
    STEP_REWARD = (
        "step reward",
        "Watch/Step Reward",
        "What a decision earns when nothing happens. `Watch/Step Reward Noise` is how far computed rewards move it.",
        "Constant, and small beside the goal's reward.",
    )
    EXTRINSIC_REWARD = (
        "extrinsic reward",
        "Policy/Extrinsic Reward",
        "The game's own reward for an episode as the trainer uses it, times its `strength`.",
        "Follows the cumulative reward.",
    )
    INTRINSIC_REWARD = (
        "intrinsic reward",
        "Policy/Curiosity Reward",
        "What curiosity, RND or GAIL gave in an episode, `strength` included.",
        "Smaller than the game's reward once the agent finds that. Curiosity fades as the world gets familiar.",
    )
    STALENESS = (
        "replay staleness",
        "buffer_step/staleness_avg",
        "How many updates old the replayed experience is.",
        "Rises until the buffer is full, and then levels off.",
    )
    REUSE = (
        "replay reuse",
        "buffer_step/use_avg",
        "How many times each piece of experience has been replayed.",
        "Levels off.",
    )

    # Enum's own is written in Python, and metrics are looked up all the time.
    __hash__ = object.__hash__

    @property
    def label(self) -> str:
        """The metric's plain name, such as `value loss`."""
        return str(self._value_)


LOSSES = (Metric.VALUE_LOSS, Metric.POLICY_LOSS, Metric.TOTAL_LOSS, Metric.OTHER_LOSS)
# One NaN or infinity in these means that the model is lost.
MUST_BE_FINITE = (Metric.REWARD, Metric.GROUP_REWARD, *LOSSES, Metric.ENTROPY)
# The curves that endings and reward parts are worked out from.
TALLIED = (
    Metric.ENDING,
    Metric.ENDING_RETURN,
    Metric.LAST_REWARD,
    Metric.AT_TIME_LIMIT,
    Metric.REWARD_PART,
    Metric.EPISODES,
    Metric.DECISIONS,
    Metric.STEP_REWARD,
)


def metric_named(name: str) -> Metric | None:
    """The metric that a user means by a plain name or a tag, however it is spaced or capitalised."""
    plain = _plain(name)
    if plain == "success":
        return Metric.SUCCESS
    for metric in Metric:
        if plain in (_plain(metric.label), _plain(metric.tag), _plain(metric.tag.rpartition("/")[2])):
            return metric
    return None


def figure_text(name: str, value: float) -> str:
    """Formats a value of the metric or tag with this name: a percentage for the success rate, else a number."""
    return percent(value) if name == Metric.SUCCESS.label else number(value)


def _plain(name: str) -> str:
    """A name in lower case with spaces for dashes and underscores, so that spellings compare equal."""
    return name.casefold().replace("-", " ").replace("_", " ")
