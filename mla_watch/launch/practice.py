"""Sets a launch up to play the practice game."""

import copy
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mla_watch import in_trainer
from mla_watch.in_trainer import practice
from mla_watch.in_trainer.practice.faults import GAME_FAULTS, VARIANT_OF_FAULT, Fault, parse_fault
from mla_watch.in_trainer.practice.game import CURRICULUM_PARAMETER
from mla_watch.in_trainer.practice.variants import BEHAVIOR, VARIANTS
from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.install.versions import refuse_old_python
from mla_watch.model.config.behavior import BehaviorSettings, as_mapping
from mla_watch.model.errors import MlaWatchError
from mla_watch.sources.config.run_options import RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.system.ports import free_ports

from .flags import Flags, Variant

DEFAULT_VARIANT = "discrete"
BUILT_IN_CONFIGS = {name: Path(practice.__file__).with_name(variant.config) for name, variant in VARIANTS.items()}
DEFAULT_CONFIG = BUILT_IN_CONFIGS[DEFAULT_VARIANT]
# By fault: the reward that passes each lesson, and the episodes that it must hold for.
LESSONS = {"hard-lesson": ([0.8, 1.5], 100), "easy-lessons": ([-1.0, -1.0, -1.0], 1), "lesson-throws": ([0.6], 100)}


@dataclass(frozen=True)
class Practice:
    """Which practice game is played, and the faults that are planted in it."""

    variant: str = DEFAULT_VARIANT
    faults: tuple[Fault, ...] = ()

    def __post_init__(self) -> None:
        for fault in self.faults:
            needed = VARIANT_OF_FAULT.get(fault.name, self.variant)
            if needed != self.variant:
                raise MlaWatchError(f"The fault {fault.name!r} needs --practice-variant={needed}.")

    def __str__(self) -> str:
        return ", ".join([self.variant, *map(str, self.faults)])

    @property
    def flags(self) -> Flags:
        """Our flags that ask for this game."""
        return Flags(
            practice=True,
            practice_variant=None if self.variant == DEFAULT_VARIANT else Variant(self.variant),
            practice_fault=list(map(str, self.faults)) or None,
        )

    @property
    def settings_faults(self) -> list[str]:
        """The names of the faults that are planted in the config, and not in the game."""
        return [fault.name for fault in self.faults if fault.name not in GAME_FAULTS]

    def game_flags(self, first_step: int = 0, copies: int = 1) -> list[str]:
        """The arguments of the game's own process."""
        flags = [f"--variant={self.variant}", f"--first-step={first_step}", f"--copies={copies}"]
        return flags + [f"--fault={fault}" for fault in self.faults if fault.name in GAME_FAULTS]

    def plant(self, config: TrainerConfig) -> TrainerConfig:
        """A copy of the config with this game's faults that are settings written into it.

        The same config if there are none.
        """
        names = self.settings_faults
        has_lessons = CURRICULUM_PARAMETER in as_mapping(config.data.get("environment_parameters"))
        if not has_lessons:
            names += [fault.name for fault in self.faults if fault.name == "lesson-throws"]
        if not names:
            return config
        data = copy.deepcopy(config.data)
        settings = config.behavior(BEHAVIOR)
        entry = _section_of(_section_of(data, "behaviors"), BEHAVIOR)
        entry.setdefault("trainer_type", settings.trainer_type)
        tuning = _section_of(entry, "hyperparameters")
        for name in names:
            if name in LESSONS:
                data["environment_parameters"] = {CURRICULUM_PARAMETER: {"curriculum": _curriculum(*LESSONS[name])}}
            else:
                tuning |= _faulty_tuning(name, settings)
        return TrainerConfig(data)


def chosen_practice(flags: Flags) -> Practice | None:
    """The practice game that the flags ask for, if they ask for one."""
    if flags.practice:
        return practice_game(flags.practice_variant, flags.practice_fault or ())
    if flags.practice_variant or flags.practice_fault:
        raise MlaWatchError("--practice-variant and --practice-fault are for the practice game. Add --practice.")
    return None


def practice_game(variant: Variant | None, faults: Sequence[str]) -> Practice:
    """The game of that variant, with faults as they are typed: NAME or NAME@STEP."""
    try:
        return Practice(variant.value if variant else DEFAULT_VARIANT, tuple(map(parse_fault, faults)))
    except ValueError as error:
        raise MlaWatchError(str(error)) from None


def with_practice_game(options: RunOptions) -> RunOptions:
    """The options with the --env and the free port that the practice game needs.

    The trainer is told of a build, so that it takes several copies and a port of our choice.
    """
    given = options.command.given
    if "env" in given:
        raise MlaWatchError("--practice plays the practice game in place of yours. Leave out --env or --practice.")
    ports = [] if "base_port" in given else [f"--base-port={free_ports(options.copies)}"]
    return options.plus("--env=practice", *ports)


def python_for_practice(trainer: Trainer) -> Path:
    """The Python that runs the practice game. It refuses a trainer that hides its own."""
    if trainer.python is None:
        raise MlaWatchError(
            f"The practice game needs the trainer's Python, and {trainer} hides it. Give it to --trainer."
        )
    return trainer.python


def play_as_editor(game: Practice, trainer: Trainer, port: int) -> int:
    """Plays the practice game as the Editor would, for a trainer that waits on `port`. Returns its exit code."""
    if game.settings_faults:
        name = game.settings_faults[0]
        raise MlaWatchError(f"The fault {name!r} changes the config, so it needs `mla-watch train --practice`.")
    refuse_old_python(trainer)
    script = Path(in_trainer.__file__).with_name("play.py")
    return subprocess.run(
        [python_for_practice(trainer), script, *game.game_flags(), f"--mlagents-port={port}"]
    ).returncode


def _section_of(parent: dict[str, Any], key: str) -> dict[str, Any]:
    """The section under a key, which is added if it is not there."""
    section = as_mapping(parent.get(key))
    parent[key] = section
    return section


def _faulty_tuning(fault: str, settings: BehaviorSettings) -> dict[str, Any]:
    """The hyperparameters that make a fault."""
    is_sac = settings.trainer_type == "sac"
    if fault == "high-learning-rate":
        return {"learning_rate": 0.3} if is_sac else {"learning_rate": 0.3, "beta": 0}
    if fault == "low-learning-rate":
        return {"learning_rate": 1e-7}
    if fault == "big-batch":
        return {"batch_size": 2 * int(settings.number("buffer_size") or 1)}
    if fault != "high-beta":
        raise ValueError(f"No setting is known for the fault {fault}.")
    if is_sac:
        raise MlaWatchError("SAC has no `beta`. Use the fault 'high-beta' with a PPO or POCA config.")
    return {"beta": 1.0}


def _curriculum(thresholds: Sequence[float], episodes: int) -> list[dict[str, Any]]:
    """The practice game's lessons as a config has them: one for each reward threshold, and a last one."""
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
