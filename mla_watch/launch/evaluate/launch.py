"""Turns a run's last launch into one that only plays."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mla_watch.launch.last_launch import OF_THAT_RUN, is_there, last_launch
from mla_watch.launch.practice import Practice, with_practice_game
from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.models.status_file import read_status
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.system.ports import free_ports

# The trainer's own window is 84 by 84. A run's is kept if it is at least half of this size.
WINDOW = {"width": 1280, "height": 720}
# How far above a run the folder that it was started in may be, as with `results/team/first`.
FOLDERS_UP = 3
# They matter only to learning, and may name files that are gone.
FOR_LEARNING = ("init_path", "behavioral_cloning", "reward_signals")


@dataclass(frozen=True)
class Launch:
    options: RunOptions
    practice: Practice | None
    # The step that the run reached.
    step: int
    # The number of the lesson that is played, for each curriculum.
    lessons: dict[str, int]
    training_time_scale: float
    is_game_typed: bool

    @property
    def time_scale(self) -> float:
        return self.options.time_scale

    @property
    def game(self) -> str:
        return f"practice: {self.practice}" if self.practice else self.options.game or "editor"


def refuse_training_flags(typed: CommandLine) -> None:
    if typed.config:
        raise MlaWatchError(f"`evaluate` takes one run and uses its own config. Leave out {typed.config}.")
    if name := next(
        (key for key in (*OF_THAT_RUN, "initialize_from") if key in typed.given and key != "inference"), ""
    ):
        raise MlaWatchError(f"`evaluate` trains nothing and writes no run. Leave out --{name.replace('_', '-')}.")


def plan_launch(watch: RunWatch, typed: CommandLine, in_editor: bool, scratch: Path) -> Launch:
    last, given = last_launch(watch.run.path), typed.given
    if in_editor and "env" in given:
        raise MlaWatchError("--editor plays in the Unity Editor, and --env plays a build. Leave out one of them.")
    trained, lessons = RunOptions(last.command, last.config), _lessons_reached(watch, last.config)
    # The run's own port may be in use, by the run itself.
    left_out = ["initialize_from", "base_port"]
    if in_editor:
        left_out += ["env", "env_path", "env_args", "num_envs"]
    speed = as_number(given.get("time_scale"))
    engine = _for_watching(trained) if speed is not None and speed <= 1 else {}
    if engine:
        left_out += ["no_graphics", "no_graphics_monitor", "num_envs", *engine]
    command = last.command.without(*(key.replace("_", "-") for key in left_out)).plus(*typed.flags)
    game_arguments = typed.game_arguments or (() if in_editor else last.command.game_arguments)
    command = replace(command, config=scratch / "config.yaml", game_arguments=game_arguments)
    command = command.plus("--inference", f"--results-dir={scratch}", "--run-id=evaluation")
    config = _playing_config(last.config, lessons, left_out)
    config["engine_settings"] |= engine
    options = RunOptions(command, TrainerConfig(config), is_derived=True)
    step = max(behavior.step for behavior in watch.behaviors)
    practice = None if in_editor or "env" in given else last.practice
    if practice:
        # A fault that the run never met must not begin halfway through.
        practice = replace(practice, faults=tuple(fault for fault in practice.faults if fault.step <= step))
        options = with_practice_game(options)
    elif options.game:
        if "env" not in given and (build := _build_above(watch.run.path, options.game)):
            options = options.plus(f"--env={build}")
        if "base_port" not in given:
            options = options.plus(f"--base-port={free_ports(options.copies)}")
    options.refuse_lost_game_arguments()
    return Launch(options, practice, step, lessons, trained.time_scale, "env" in given)


def _for_watching(trained: RunOptions) -> dict[str, int]:
    """With a capture frame rate, each frame is a fixed time in the game, so the speed follows the frame rate."""
    engine = trained.config.section("engine_settings")
    window = {side: int(as_number(engine.get(side)) or 0) for side in WINDOW}
    is_large = all(2 * window[side] >= WINDOW[side] for side in WINDOW)
    return (window if is_large else WINDOW) | {"capture_frame_rate": 0}


def _build_above(run: Path, game: str) -> Path | None:
    """For a path that leads nowhere from here. A run of `mlagents-learn` does not say where it was started."""
    if is_there(Path(game)):
        return None
    return next((home / game for home in run.resolve().parents[:FOLDERS_UP] if is_there(home / game)), None)


def _lessons_reached(watch: RunWatch, config: TrainerConfig) -> dict[str, int]:
    """By the log, as the status file is stale after a kill."""
    latest_last = sorted(watch.behaviors, key=lambda behavior: behavior.history.wall_times[-1:].tolist())
    logged = {each.parameter: each.number for behavior in latest_last for each in behavior.curves.curricula}
    status = read_status(watch.run.path)
    return {
        name: min(logged.get(name, int(as_number(as_mapping(status.get(name)).get("lesson_num")) or 0)), len(all_) - 1)
        for name, all_ in config.curricula.items()
        if len(all_) > 1
    }


def _playing_config(config: TrainerConfig, lessons: dict[str, int], left_out: list[str]) -> dict[str, Any]:
    data = copy.deepcopy(config.data)
    data.pop("checkpoint_settings", None)
    for section in ("env_settings", "engine_settings"):
        data[section] = {key: value for key, value in config.section(section).items() if key not in left_out}
    for behavior in (data.get("default_settings"), *as_mapping(data.get("behaviors")).values()):
        if isinstance(behavior, dict):
            for key in FOR_LEARNING:
                behavior.pop(key, None)
            behavior["threaded"] = False
    for name, number in lessons.items():
        lesson = config.section("environment_parameters")[name]["curriculum"][number]
        data["environment_parameters"][name] = {"curriculum": [{"name": "Evaluated", "value": lesson["value"]}]}
    return data
