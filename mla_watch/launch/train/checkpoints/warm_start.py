"""Makes `--initialize-from` do what it says.

The trainer applies it to the behaviors that the config lists: it silently skips one that gets `default_settings`,
and refuses to start if a listed one has no checkpoint.
"""

import copy
from dataclasses import replace
from pathlib import Path

from mla_watch.launch.practice import BUILT_IN_CONFIGS
from mla_watch.model.config.behavior import as_mapping
from mla_watch.runs.models.best_record import best_folder
from mla_watch.runs.models.files import LATEST
from mla_watch.sources.config.game_arguments import hidden_flag
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.system.files import children


def with_warm_start(options: RunOptions) -> tuple[RunOptions, str | None]:
    """Turns --initialize-from into an `init_path` for each behavior with weights, where the trainer needs that.

    Returns the options, and what to tell the user if they had to change.
    """
    source_run = options.config.section("checkpoint_settings").get("initialize_from")
    if options.resume or not source_run:
        return options, None
    source = options.results_dir / str(source_run)
    saved = {folder.name for folder in children(source) if (folder / LATEST).is_file()}
    listed = options.written.section("behaviors")
    has_own_path = any(as_mapping(entry).get("init_path") for entry in listed.values())
    usable = saved if options.written.section("default_settings") else saved & listed.keys()
    if not usable or has_own_path or usable == listed.keys():
        return options, None
    data = copy.deepcopy(options.written.data)
    data["behaviors"] = listed | {
        name: as_mapping(listed.get(name)) | {"init_path": str(source / name / LATEST)} for name in usable
    }
    changed = options.with_config(data).without("initialize-from").edited("checkpoint_settings", initialize_from=None)
    news = f"Starting {', '.join(sorted(usable))} from the weights in {source}. Any other behavior starts untrained."
    return changed, news


def command_from_best(typed: CommandLine, options: RunOptions, own_flags: list[str]) -> list[str]:
    """The command that trains on from a run's best models, under a run-id that is free."""
    command = typed.without("run-id", "resume", "load", "force", "initialize-from")
    if command.config in BUILT_IN_CONFIGS.values():
        command = replace(command, config=None)
    command = replace(command, game_arguments=tuple(hidden_flag(command.game_arguments)))
    source = best_folder(Path(options.run_id)).as_posix()
    command = command.plus(f"--run-id={_free_run_id(options)}", f"--initialize-from={source}", *own_flags)
    return ["mla-watch", "train", *command.arguments]


def _free_run_id(options: RunOptions) -> str:
    run_id = f"{options.run_id}-more"
    number = 1
    while (options.results_dir / run_id).exists():
        number += 1
        run_id = f"{options.run_id}-more{number}"
    return run_id
