"""The tasks, their configs, and which mistake is planted in which."""

from dataclasses import dataclass, field
from typing import Any

CERTAIN_WITHIN = 10_000
SHORT = 5_000
LONG = 20_000
SOUND_SEEDS = (1,)


@dataclass(frozen=True)
class Task:
    gym_id: str
    # Physics steps for each decision, as in Unity's Decision Requester.
    decision_period: int
    # In decisions.
    max_step: int
    reward_scale: float
    normalize: bool
    train_steps: int
    # A mean episode reward, after scaling, far above that of random play.
    learned_at: float
    options: dict[str, Any] = field(default_factory=dict)
    # The observations that tell where the target is, or what else decides the reward.
    target: tuple[int, ...] = ()
    # A cost of each decision that outweighs the goal.
    heavy_cost: float = 0.1
    stack: int = 1


TASKS = {
    "CartPole": Task("CartPole-v1", 1, 200, 0.1, False, 16_000, 10, target=(2, 3)),
    "Acrobot": Task("Acrobot-v1", 4, 125, 0.01, True, 14_000, -1.5, stack=2),
    "MountainCar": Task("MountainCarContinuous-v0", 10, 100, 0.01, True, 16_000, 0.9, stack=3),
    "FrozenLake": Task("FrozenLake-v1", 1, 50, 1, False, 16_000, 0.8, {"is_slippery": False}, heavy_cost=0.3),
    "LunarLander": Task("LunarLander-v3", 4, 100, 0.01, True, 24_000, -0.3, {"continuous": True}),
    "Reacher": Task("Reacher-v5", 2, 25, 0.1, True, 20_000, -0.85, {"reward_control_weight": 0.1}, target=(4, 5, 8, 9)),
}


@dataclass(frozen=True)
class Mistake:
    """A mistake of `SHORT` steps is certain, so it must be named at once."""

    rule: str
    steps: int
    tasks: tuple[str, ...]
    normalize: bool | None = None
    learning_rate: float | None = None
    stack: int | None = None


MISTAKES = {
    "constant": Mistake("observation-constant", SHORT, ("CartPole", "Reacher")),
    "frozen": Mistake("observation-constant", SHORT, ("Acrobot", "LunarLander")),
    "frozen-stacked": Mistake("observation-constant", SHORT, ("CartPole", "Reacher"), stack=3),
    "wrong-tags": Mistake("ray-tags", SHORT, ("Shooter", "Waterworld")),
    "padded": Mistake("observation-constant", SHORT, ("CartPole", "MountainCar")),
    "blank-camera": Mistake("observation-constant", SHORT, ("CartPole", "FrozenLake")),
    "world-scale": Mistake("observation-scale", SHORT, ("CartPole", "MountainCar", "Reacher"), normalize=False),
    "noise": Mistake("observation-uninformative", LONG, ("CartPole", "FrozenLake")),
    "no-target": Mistake("observation-uninformative", LONG, ("CartPole", "Reacher")),
    "no-actions": Mistake("action-no-effect", LONG, ("CartPole", "MountainCar")),
    "one-action": Mistake("action-no-effect", LONG, ("LunarLander", "Reacher")),
    "no-reward": Mistake("reward-never-found", LONG, ("FrozenLake", "MountainCar")),
    "huge-reward": Mistake("reward-range", SHORT, ("CartPole", "Reacher")),
    "big-rewards": Mistake("reward-range", SHORT, ("Acrobot", "LunarLander")),
    "quitting": Mistake("quitting-pays", LONG, ("FrozenLake", "LunarLander")),
    "loitering": Mistake("loitering-pays", LONG, ("FrozenLake", "MountainCar")),
    "instant": Mistake("episodes-instant", SHORT, ("CartPole", "FrozenLake")),
    "exceptions": Mistake("game-errors", SHORT, ("Acrobot", "FrozenLake")),
    "high-learning-rate": Mistake("update-size", LONG, ("CartPole", "Reacher"), learning_rate=0.3),
    "low-learning-rate": Mistake("update-size", LONG, ("FrozenLake", "MountainCar"), learning_rate=1e-7),
}


@dataclass(frozen=True)
class Case:
    task: str
    mistake: str | None = None
    seed: int = 1
    stop_at = None

    @property
    def name(self) -> str:
        return f"{self.mistake}-{self.task}" if self.mistake else f"sound-{self.task}-{self.seed}"

    def game_flags(self) -> list[str]:
        return [f"--task={self.task}", *([f"--mistake={self.mistake}"] if self.mistake else [])]

    def config(self) -> dict[str, Any]:
        mistake = MISTAKES[self.mistake] if self.mistake else Mistake("", TASKS[self.task].train_steps, ())
        # The games with rays are those of `fine`, which need no normalizing.
        normalize = self.task in TASKS and TASKS[self.task].normalize
        behavior = {
            "trainer_type": "ppo",
            "hyperparameters": {
                "batch_size": 256,
                "buffer_size": 1024,
                "learning_rate": mistake.learning_rate or 2e-3,
                "learning_rate_schedule": "constant",
            },
            "network_settings": {
                "hidden_units": 64,
                "num_layers": 2,
                "normalize": normalize if mistake.normalize is None else mistake.normalize,
            },
            "reward_signals": {"extrinsic": {"gamma": 0.98, "strength": 1.0}},
            "time_horizon": 32,
            "max_steps": mistake.steps,
            "summary_freq": 1000,
        }
        return {"behaviors": {self.task: behavior}}


CASES = [Case(task, name) for name, mistake in MISTAKES.items() for task in mistake.tasks]
CASES += [Case(task, seed=seed) for task in TASKS for seed in SOUND_SEEDS]
