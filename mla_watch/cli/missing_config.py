"""What `train` does when its config is not there: it names the project's own, and offers a starter."""

import os
from collections.abc import Sequence
from pathlib import Path

import typer

from mla_watch.launch.builds import refuse_build_as_config
from mla_watch.launch.starter import StarterBehavior, starter_behaviors, starter_text
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import command_line, some_of
from mla_watch.runs.watch_config import FILE_NAME, read_watch_config
from mla_watch.sources.config.run_options import CommandLine
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.project.root import DEPTH, find_project, is_project
from mla_watch.views.console.terminal import Terminal, is_interactive, printable

from .reading_project import project_if_readable
from .repeating import command_with
from .train_flags import TrainFlags

FLAG = "--write-starter"
MOST_CONFIGS, MOST_NAMES = 8, 4


def offer_starter(
    terminal: Terminal, command: CommandLine, flags: TrainFlags, typed_command: Sequence[str], is_wanted: bool
) -> None:
    """It returns once there is a config to read, or if there is no project to say more of."""
    if not (path := command.config) or flags.practice:
        if is_wanted:
            raise MlaWatchError(f"{FLAG} needs the path of a config to write, and is not for --practice.")
        return
    if os.path.lexists(path):
        if is_wanted:
            terminal.say(f"{path} is there already, so it is used as it is.")
        return
    refuse_build_as_config(path)
    named = read_watch_config(flags.settings, path, project=flags.project, scenes=flags.scenes or ())
    root = find_project(path, named=named.project)
    if not root and not is_wanted:
        return
    has_configs = bool(root and not is_wanted and _name_configs(terminal, root))
    missing = f"There is no file {path}."
    instead = "Give one of the project's configs, or" if has_configs else "To go on,"
    if "resume" in command.given:
        raise MlaWatchError(f"{missing} Leave the config out, and the run goes on with its own.")
    if reason := _why_not_there(path):
        raise MlaWatchError(f"{missing} {reason}")
    project = project_if_readable(root, named.scenes)
    behaviors = starter_behaviors(project) if project else []
    what = f"a starter config{' for ' if behaviors else ''}{some_of(list(map(_described, behaviors)), MOST_NAMES)}"
    if not is_wanted:
        if not is_interactive():
            again = command_with(typed_command, FLAG)
            raise MlaWatchError(f"{missing} {instead} write {what} there and train with it: `{again}`")
        terminal.say(f"{missing} mla-watch can write {what} there.")
        # Where the project has configs, the path is more likely misspelt.
        if not typer.confirm(printable(f"Write {path}, and train with it?"), default=not has_configs):
            raise MlaWatchError("Nothing was written. Give the path of a config that is there.")
    _write(path, starter_text(behaviors))
    terminal.say(f"Wrote {path}: {what}. It is yours to edit.")


def _name_configs(terminal: Terminal, root: Path) -> bool:
    """Whether it has any. They are often kept beside the project, in its repository."""
    from mla_watch.rules.project.configs import configs_in

    here = Path.cwd().resolve()
    around = [each for each in root.parents[:DEPTH] if each == here or os.path.exists(each / ".git")]
    if configs := configs_in(root, *([] if os.path.exists(root / ".git") and here not in around else around)):
        terminal.say("The project has these trainer configs:")
    for each in configs[:MOST_CONFIGS]:
        names = some_of(TrainerConfig(each.data).behavior_names, MOST_NAMES)
        path = os.path.relpath(each.path, here) if each.path.anchor == here.anchor else each.path
        terminal.verbatim(command_line(path) + (names and f"  for {names}"), indent=2)
    if len(configs) > MOST_CONFIGS:
        terminal.say(f"and {len(configs) - MOST_CONFIGS:,} more", indent=2)
    return bool(configs)


def _why_not_there(path: Path) -> str | None:
    elsewhere = "Give a config that is there, or another path for a starter config"
    if path.suffix.lower() not in (".yaml", ".yml") or path.name.lower() == FILE_NAME:
        return f"{elsewhere}, such as config/trainer_config.yaml."
    for folder in Path(os.path.realpath(path)).parents:
        if folder.name.lower() == "assets" and is_project(folder.parent):
            return f"Nothing is written under `Assets`. {elsewhere}, such as {folder.parent / 'config' / path.name}."
    return None


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A file may have come while the question was open.
        with path.open("x", encoding="ascii") as file:
            file.write(text)
    except OSError as error:
        raise MlaWatchError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def _described(behavior: StarterBehavior) -> str:
    methods = ["POCA"] * behavior.has_groups + ["self-play"] * behavior.has_two_teams
    return f"{behavior.name} ({', '.join(methods)})" if methods else behavior.name
