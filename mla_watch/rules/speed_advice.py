"""Where a launch's time went, and what would make it faster."""

from dataclasses import dataclass

from mla_watch.model.config.behavior import as_number
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.logs.timers import Timing

# A shorter launch is not worth speeding up, and its shares are those of warming up.
LEAST_SECONDS = 60
# The shares of the time at which a part stands out.
MOST_OF_IT = 0.5
MUCH_OF_IT = 0.35
# Under this, the time scale is the first thing to raise.
SLOW_TIME_SCALE = 5
# With this many copies of the game, more are not advised.
ENOUGH_GAMES = 4


@dataclass(frozen=True)
class TimeSpent:
    """How long a launch took and the share of each part, as users see it, with any advice on going faster."""

    seconds: float
    waiting_for_unity: float
    choosing_actions: float
    updating: float
    other: float
    advice: str | None

    @property
    def sentence(self) -> str:
        shares = (
            f"{self.waiting_for_unity:.0%} waiting for Unity, {self.choosing_actions:.0%} choosing actions, "
            f"{self.updating:.0%} updating, {self.other:.0%} other."
        )
        return f"{shares} {self.advice}" if self.advice else shares


def time_spent(timing: Timing, config: TrainerConfig | None) -> TimeSpent:
    """Where a launch's time went, with advice if one part stands out and the launch's config is known."""
    return TimeSpent(
        seconds=timing.seconds,
        waiting_for_unity=timing.waiting_for_unity,
        choosing_actions=timing.choosing_actions,
        updating=timing.updating,
        other=timing.other,
        advice=_advice(timing, config) if config else None,
    )


def _advice(timing: Timing, config: TrainerConfig) -> str | None:
    """A sentence on how to train faster, by the part that takes most of the time. None if there is no advice."""
    if timing.seconds < LEAST_SECONDS:
        return None
    if timing.waiting_for_unity >= MOST_OF_IT:
        return _for_unity(config)
    if timing.updating >= MOST_OF_IT and timing.is_sac:
        return "A higher `steps_per_update` gives more steps per second, though it may take more steps to learn."
    may_use_gpu = timing.has_cuda and config.section("torch_settings").get("device") != "cpu"
    if timing.choosing_actions >= MUCH_OF_IT and may_use_gpu:
        return "If it trains on a GPU and has no camera, try --torch-device=cpu: a small network is faster there."
    return None


def _for_unity(config: TrainerConfig) -> str | None:
    """A sentence on how to speed up a launch that mostly waits for Unity. None if no setting would help."""
    game = config.section("env_settings")
    scale = as_number(config.section("engine_settings").get("time_scale"))
    if scale is not None and scale < SLOW_TIME_SCALE:
        return f"To go faster, raise --time-scale from {scale:g}, if the game plays the same when sped up."
    if "env_path" in game and not game["env_path"]:
        return f"To go faster, build the game and train with --env and --num-envs={ENOUGH_GAMES}."
    if (as_number(game.get("num_envs")) or ENOUGH_GAMES) < ENOUGH_GAMES:
        return f"To go faster, run more copies of the game with --num-envs={ENOUGH_GAMES}, if you have the cores."
    return None
