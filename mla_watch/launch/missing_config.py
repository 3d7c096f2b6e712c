"""What `train` does when its config is not there: it names the project's own, and offers a starter."""

import os
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import some_of
from mla_watch.runs.watch_config import FILE_NAME
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.project.configs import configs_in
from mla_watch.sources.project.root import DEPTH, find_project, is_project

from .builds import refuse_build_as_config
from .dialogue import Dialogue, ProjectConfigs
from .invocation import Invocation, command_with
from .optional_project import project_if_readable
from .plan import watch_config_of
from .starter import StarterBehavior, starter_behaviors, starter_text

FLAG = "--write-starter"
MOST_NAMES = 4


def offer_starter(typed: Invocation, is_wanted: bool, dialogue: Dialogue) -> None:
    """Writes a starter config where the typed config is missing, if `is_wanted` or the user agrees.

    Returns once there is a config to read, or if there is no project to say more of.
    """
    path = typed.command.config
    if not path or typed.flags.practice:
        if is_wanted:
            raise MlaWatchError(f"{FLAG} needs the path of a config to write, and is not for --practice.")
        return
    if os.path.lexists(path):
        if is_wanted:
            dialogue.say(f"{path} is there already, so it is used as it is.")
        return
    refuse_build_as_config(path)
    watch_config = watch_config_of(typed.flags, path)
    root = find_project(path, named=watch_config.project)
    has_configs = False
    if not is_wanted:
        if not root:
            return
        has_configs = _tell_configs(root, dialogue)
    if "resume" in typed.command.given:
        raise MlaWatchError(f"There is no file {path}. Leave the config out, and the run goes on with its own.")
    _refuse_bad_place(path)
    project = project_if_readable(root, watch_config.scenes, dialogue)
    behaviors = starter_behaviors(project) if project else []
    starter = _describe_starter(behaviors)
    if not is_wanted:
        _ask_for_leave(typed, starter, has_configs, dialogue)
    _write(path, starter_text(behaviors))
    dialogue.say(f"Wrote {path}: {starter}. It is yours to edit.")


def _ask_for_leave(typed: Invocation, starter: str, has_configs: bool, dialogue: Dialogue) -> None:
    """Asks whether to write the starter config. Raises if the answer is no, or nobody can be asked."""
    path = typed.command.config
    if not dialogue.ask:
        instead = "Give one of the project's configs, or" if has_configs else "To go on,"
        again = command_with(typed.words, FLAG)
        raise MlaWatchError(f"There is no file {path}. {instead} write {starter} there and train with it: `{again}`")
    dialogue.say(f"There is no file {path}. mla-watch can write {starter} there.")
    # Where the project has configs, the path is more likely misspelt.
    if not dialogue.ask(f"Write {path}, and train with it?", not has_configs):
        raise MlaWatchError("Nothing was written. Give the path of a config that is there.")


def _tell_configs(root: Path, dialogue: Dialogue) -> bool:
    """Tells the user of the project's trainer configs, and returns whether it has any.

    They are often kept beside it, in its repository.
    """
    here = Path.cwd().resolve()
    around = [folder for folder in root.parents[:DEPTH] if folder == here or os.path.exists(folder / ".git")]
    if os.path.exists(root / ".git") and here not in around:
        around = []
    configs = {config.path: list(TrainerConfig(config.data).behavior_names) for config in configs_in(root, *around)}
    if configs:
        dialogue.tell(ProjectConfigs(configs))
    return bool(configs)


def _refuse_bad_place(path: Path) -> None:
    """Raises if a starter config may not have this path: not YAML, our settings file, or under `Assets`."""
    missing = f"There is no file {path}."
    elsewhere = "Give a config that is there, or another path for a starter config"
    if path.suffix.lower() not in (".yaml", ".yml") or path.name.lower() == FILE_NAME:
        raise MlaWatchError(f"{missing} {elsewhere}, such as config/trainer_config.yaml.")
    for folder in Path(os.path.realpath(path)).parents:
        if folder.name.lower() == "assets" and is_project(folder.parent):
            example = folder.parent / "config" / path.name
            raise MlaWatchError(f"{missing} Nothing is written under `Assets`. {elsewhere}, such as {example}.")


def _write(path: Path, text: str) -> None:
    """Creates a file with this text, and never replaces one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A file may have come while the question was open.
        with path.open("x", encoding="ascii") as file:
            file.write(text)
    except OSError as error:
        raise MlaWatchError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def _describe_starter(behaviors: list[StarterBehavior]) -> str:
    if not behaviors:
        return "a starter config"
    return f"a starter config for {some_of(list(map(_describe_behavior, behaviors)), MOST_NAMES)}"


def _describe_behavior(behavior: StarterBehavior) -> str:
    methods = []
    if behavior.has_groups:
        methods.append("POCA")
    if behavior.has_two_teams:
        methods.append("self-play")
    return f"{behavior.name} ({', '.join(methods)})" if methods else behavior.name
