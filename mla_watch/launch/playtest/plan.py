"""Which game to play, and how the trainer would start it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mla_watch.launch.evaluate.launch import plan_launch
from mla_watch.launch.last_launch import OF_THAT_RUN
from mla_watch.launch.practice import Practice, with_practice_game
from mla_watch.launch.process.prompts import timeout_seconds
from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.follow import RunWatch
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.system.ports import free_ports

# As the trainer sends them. With a capture frame rate, time scale 1 plays as at 60 frames a second, without the wait.
ENGINE = {"width": 84, "height": 84, "quality_level": 5, "target_frame_rate": -1, "capture_frame_rate": 60}
# The Editor allows no more than the last.
HIGHER_SCALES = (40.0, 70.0, 100.0)


@dataclass(frozen=True)
class Game:
    options: RunOptions
    practice: Practice | None
    # Where a practice game's faults stand.
    step: int = 0

    def __str__(self) -> str:
        return "the practice game" if self.practice else self.options.game or "the Unity Editor"


def choose_game(
    watch: RunWatch | None, typed: CommandLine, practice: Practice | None, in_editor: bool, scratch: Path
) -> Game:
    if name := next((key for key in (*OF_THAT_RUN, "initialize_from", "num_envs") if key in typed.given), ""):
        raise MlaWatchError(f"`playtest` plays one game, and makes no run. Leave out --{name.replace('_', '-')}.")
    if watch and practice:
        raise MlaWatchError("A run has its own game. Leave out the run, or --practice.")
    if watch:
        launch = plan_launch(watch, typed, in_editor, scratch)
        return Game(launch.options.without("num-envs"), launch.practice, launch.step)
    options = RunOptions(typed.plus(f"--results-dir={scratch}", "--run-id=playtest"), TrainerConfig({}))
    if practice:
        return Game(with_practice_game(options), practice)
    needs_port = options.game and "base_port" not in typed.given
    return Game(options.plus(f"--base-port={free_ports(1)}") if needs_port else options, None)


def plan_of(game: Game, seconds: float, tries_speeds: bool, project: Path | None, results_file: Path) -> dict[str, Any]:
    """For `in_trainer/playtest`."""
    options, logs = game.options, game.options.folder.absolute() / "run_logs"
    engine, settings = options.config.section("engine_settings"), options.config.section("env_settings")
    typed, scale = list(options.command.game_arguments), options.time_scale
    arguments = [*typed[0].split("=", 1)[1:], *typed[1:]] if typed else settings.get("env_args") or []
    return {
        "seconds": seconds,
        "time_scale": scale,
        "more_scales": [each for each in HIGHER_SCALES if tries_speeds and each > scale],
        "engine": {key: _whole(engine, key, usual) for key, usual in ENGINE.items()} | {"time_scale": scale},
        "parameters": {name: _value(each) for name, each in options.config.section("environment_parameters").items()},
        "environment": {
            "file_name": options.game,
            "base_port": options.port,
            "seed": max(0, _whole(settings, "seed", 0)),
            "no_graphics": bool(engine.get("no_graphics")),
            "timeout_wait": max(1, round(timeout_seconds(options))),
            "additional_args": list(map(str, arguments)),
            "log_folder": str(logs),
            "num_areas": _whole(settings, "num_areas", 1),
        },
        "unity_log": {"run_logs": str(logs), "in_editor": not options.game, "project": project and str(project)},
        "results_file": str(results_file),
    }


def _whole(section: dict[str, Any], key: str, usual: int) -> int:
    if section.get(key) is None:
        return usual
    if (value := as_number(section[key])) is None:
        raise MlaWatchError(f"--{key.replace('_', '-')} takes a number, and {section[key]!r} is not one.")
    return int(value)


def _value(parameter: Any) -> Any:
    """Of a run's curriculum, only the lesson that it reached is left."""
    lessons = as_mapping(parameter).get("curriculum")
    return lessons[0]["value"] if lessons else parameter
