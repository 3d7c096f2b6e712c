"""The games with no mistake, and their configs. A game is a module here with `make_area(seed)`."""

from dataclasses import dataclass, field
from typing import Any

USUAL_STOP = 50_000
SHORT_STEPS = 16_000


@dataclass(frozen=True)
class FineGame:
    """A game's module, and how it is trained."""

    module: str
    # What it needs beyond Unity's usual settings.
    settings: dict[str, Any] = field(default_factory=dict)
    network: dict[str, Any] = field(default_factory=dict)
    # Written after the rules were final, and reported apart.
    held_out: bool = False


GAMES = {
    "Waterworld": FineGame("waterworld"),
    # The default encoder refuses a grid this small.
    "DoorKey": FineGame("door_key", network={"vis_encode_type": "match3"}),
    "Spread": FineGame("spread", {"trainer_type": "poca"}),
    "ConnectFour": FineGame("connect_four", {"self_play": {"save_steps": 20_000, "swap_steps": 2_000, "window": 10}}),
    "Car": FineGame("car"),
    "Shooter": FineGame("shooter"),
    "FlappyBird": FineGame("flappy_bird", held_out=True),
    "Racer": FineGame("racer", held_out=True),
}


@dataclass(frozen=True)
class Case:
    game: str
    budget: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.budget}-{self.game}-{self.seed}"

    @property
    def stop_at(self) -> int | None:
        return USUAL_STOP if self.budget == "usual" else None

    def game_flags(self) -> list[str]:
        return [f"--task={self.game}"]

    def config(self) -> dict[str, Any]:
        game = GAMES[self.game]
        behavior = {
            "trainer_type": "ppo",
            "hyperparameters": {"batch_size": 1024, "buffer_size": 10240, "learning_rate": 3e-4},
            "network_settings": {"hidden_units": 128, "num_layers": 2} | game.network,
            "time_horizon": 64,
            "max_steps": 500_000,
            "summary_freq": 10_000,
        }
        if self.budget == "short":
            # Often enough for a verdict on the curves, where a suspect may lead.
            behavior |= {"max_steps": SHORT_STEPS, "summary_freq": 1000}
        return {"behaviors": {self.game: behavior | game.settings}}


CASES = [Case(game, budget, seed) for seed in (1, 2) for budget in ("usual", "short") for game in GAMES]
