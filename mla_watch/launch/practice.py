"""Sets a launch up to play the practice game."""

import copy
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mla_watch import in_trainer
from mla_watch.in_trainer import practice
from mla_watch.in_trainer.practice.faults import GAME_FAULTS, VARIANT_OF_FAULT, Fault
from mla_watch.in_trainer.practice.game import CURRICULUM_PARAMETER
from mla_watch.in_trainer.practice.variants import BEHAVIOR, VARIANTS
from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.install.versions import refuse_old_python
from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.errors import MlaWatchError
from mla_watch.sources.config.run_options import RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.system.ports import free_ports

DEFAULT_VARIANT = "discrete"
BUILT_IN_CONFIGS = {name: Path(practice.__file__).with_name(variant.config) for name, variant in VARIANTS.items()}
DEFAULT_CONFIG = BUILT_IN_CONFIGS[DEFAULT_VARIANT]
# By fault: the reward that passes each lesson, and the episodes that it must hold for.
LESSONS = {"hard-lesson": ([0.8, 1.5], 100), "easy-lessons": ([-1.0, -1.0, -1.0], 1), "lesson-throws": ([0.6], 100)}


@dataclass(frozen=True)
class Practice:
    variant: str = DEFAULT_VARIANT
    faults: tuple[Fault, ...] = ()

    def __post_init__(self) -> None:
        for fault in self.faults:
            if (needed := VARIANT_OF_FAULT.get(fault.name, self.variant)) != self.variant:
                raise MlaWatchError(f"The fault {fault.name!r} needs --practice-variant={needed}.")

    def __str__(self) -> str:
        return ", ".join([self.variant, *map(str, self.faults)])

    def flags_to_repeat(self) -> list[str]:
        """The same game, without its faults."""
        return (
            ["--practice"] if self.variant == DEFAULT_VARIANT else ["--practice", f"--practice-variant={self.variant}"]
        )

    def game_flags(self, first_step: int = 0, copies: int = 1) -> list[str]:
        flags = [f"--variant={self.variant}", f"--first-step={first_step}", f"--copies={copies}"]
        return flags + [f"--fault={fault}" for fault in self.faults if fault.name in GAME_FAULTS]

    def plant(self, config: TrainerConfig) -> TrainerConfig:
        """A copy of the config with the faults that are settings. The same config if there are none."""
        names = [fault.name for fault in self.faults if fault.name not in GAME_FAULTS]
        has_lessons = CURRICULUM_PARAMETER in as_mapping(config.data.get("environment_parameters"))
        names += [fault.name for fault in self.faults if fault.name == "lesson-throws" and not has_lessons]
        if not names:
            return config
        data = copy.deepcopy(config.data)
        behaviors = data["behaviors"] = as_mapping(data.get("behaviors"))
        entry = behaviors[BEHAVIOR] = as_mapping(behaviors.get(BEHAVIOR))
        settings = config.behavior(BEHAVIOR)
        entry.setdefault("trainer_type", settings.trainer_type)
        tuning = entry["hyperparameters"] = as_mapping(entry.get("hyperparameters"))
        for name in names:
            if name == "high-learning-rate":
                tuning |= {"learning_rate": 0.3} | ({} if settings.trainer_type == "sac" else {"beta": 0})
            elif name == "low-learning-rate":
                tuning["learning_rate"] = 1e-7
            elif name == "high-beta":
                if settings.trainer_type == "sac":
                    raise MlaWatchError("SAC has no `beta`. Use the fault 'high-beta' with a PPO or POCA config.")
                tuning["beta"] = 1.0
            elif name == "big-batch":
                tuning["batch_size"] = 2 * int(settings.number("buffer_size") or 1)
            else:
                data["environment_parameters"] = {CURRICULUM_PARAMETER: {"curriculum": _curriculum(*LESSONS[name])}}
        return TrainerConfig(data)


def with_practice_game(options: RunOptions) -> RunOptions:
    """The trainer is told of a build, so that it takes several copies and a port of our choice."""
    given = options.command.given
    if "env" in given:
        raise MlaWatchError("--practice plays the practice game in place of yours. Leave out --env or --practice.")
    ports = [] if "base_port" in given else [f"--base-port={free_ports(options.copies)}"]
    return options.plus("--env=practice", *ports)


def python_for_practice(trainer: Trainer) -> Path:
    if trainer.python is None:
        raise MlaWatchError(
            f"The practice game needs the trainer's Python, and {trainer} hides it. Give it to --trainer."
        )
    return trainer.python


def play_as_editor(game: Practice, trainer: Trainer, port: int) -> int:
    if settings := [fault.name for fault in game.faults if fault.name not in GAME_FAULTS]:
        raise MlaWatchError(f"The fault {settings[0]!r} changes the config, so it needs `mla-watch train --practice`.")
    refuse_old_python(trainer)
    script = Path(in_trainer.__file__).with_name("play.py")
    return subprocess.run(
        [python_for_practice(trainer), script, *game.game_flags(), f"--mlagents-port={port}"]
    ).returncode


def _curriculum(thresholds: Sequence[float], episodes: int) -> list[dict[str, Any]]:
    lessons: list[dict[str, Any]] = [
        {"name": f"Distance{index}", "value": round(0.4 + 0.15 * index, 2)} for index in range(len(thresholds) + 1)
    ]
    for lesson, threshold in zip(lessons, thresholds, strict=False):
        criteria = {
            "measure": "reward",
            "behavior": BEHAVIOR,
            "threshold": threshold,
            "min_lesson_length": episodes,
        }
        lesson["completion_criteria"] = criteria
    return lessons
