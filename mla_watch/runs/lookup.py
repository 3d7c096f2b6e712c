"""Turns what the user typed (a run-id, a glob or a path) into runs."""

import fnmatch
import functools
import glob
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.exit_codes import ExitCode
from mla_watch.model.wording import command_line, did_you_mean
from mla_watch.sources.logs.tail import is_csv, is_event_file

from .layout import RESULTS_FOLDERS, BehaviorSource, RunSource, discover, is_lone_csv_log


class NoSuchRun(MlaWatchError):
    """Raised when no run has the name that was given, at least not yet."""


@dataclass(frozen=True)
class Found:
    """The runs that some names stand for, and an error for each name that stands for none."""

    runs: list[RunSource]
    errors: list[MlaWatchError]
    # A name was a mistake, and not just a folder with no log.
    is_misnamed: bool = False

    @property
    def exit_code(self) -> ExitCode:
        """The exit code of a command that only reads these runs: bad usage if a name was a mistake."""
        return ExitCode.BAD_USAGE if self.is_misnamed else ExitCode.OK


class RunFinder:
    """Finds runs by name. It looks at the disk once for all names. Make a new one to look again."""

    def __init__(self, results_dir: Path | None = None) -> None:
        self.roots = [results_dir] if results_dir else [Path(name) for name in RESULTS_FOLDERS]

    @functools.cached_property
    def everything(self) -> list[RunSource]:
        """Every run in the results folders."""
        return unique(run for root in self.roots for run in discover(root))

    def find(self, name: str) -> list[RunSource]:
        """The runs at a path, else those with this run-id, else those that match it as a glob. Raises if none do."""
        at_path = discover(Path(name)) if os.path.exists(name) else []
        return at_path or self._by_id(name) or self._by_pattern(name) or self._refuse(name)

    def find_one(self, name: str) -> RunSource:
        """The one run that a name stands for. Raises if it stands for none, or for several."""
        first, *others = self.find(name)
        if others:
            raise MlaWatchError(f"{name} has {len(others) + 1} runs, such as {first.run_id!r}. Name one.")
        return first

    def find_all(self, names: Iterable[str]) -> list[RunSource]:
        return unique(run for name in names for run in self.find(name))

    def find_what_there_is(self, names: Iterable[str]) -> Found:
        """The runs that the names stand for, with errors collected, so that one bad name never hides the other runs."""
        runs = []
        errors = []
        is_misnamed = False
        for name in names:
            try:
                runs += self.find(name)
            except MlaWatchError as error:
                errors.append(error)
                is_misnamed |= not os.path.exists(name)
        return Found(unique(runs), errors, is_misnamed)

    @property
    def where(self) -> str:
        """The folders that are searched, for a sentence."""
        return " or ".join(f"{root}{os.sep}" for root in self.roots)

    def _by_id(self, name: str) -> list[RunSource]:
        places = [runs for root in self.roots if (runs := _in_root(root, name))]
        if len(places) > 1 and places[0][0].key != places[1][0].key:
            paths = " or ".join(str(root / name) for root in self.roots)
            raise MlaWatchError(f"There are two runs called {name!r}. Say which: {paths}.")
        return places[0] if places else []

    def _by_pattern(self, pattern: str) -> list[RunSource]:
        if not glob.has_magic(pattern):
            return []
        by_id = [run for run in self.everything if fnmatch.fnmatchcase(run.run_id, pattern)]
        if by_id:
            return by_id
        # Windows shells leave globs of paths to the program.
        paths = [path for path in map(Path, sorted(glob.glob(pattern))) if _is_log(path)]
        return unique(run for path in paths for run in discover(path))

    def _refuse(self, name: str) -> NoReturn:
        """Says why nothing was found, and what to type."""
        if os.path.exists(name):
            if name.endswith((".yaml", ".yml")):
                lint = command_line("mla-watch", "lint", name)
                raise NoSuchRun(f"{name} is a config, not a run. `{lint}` checks it.")
            reason = "has no training logs" if os.access(name, os.R_OK) else "is not readable"
            raise NoSuchRun(f"{name} {reason}. Give a folder with `events.out.tfevents` files under it.")
        known = [run.run_id for run in self.everything]
        if known:
            hint = did_you_mean(name, known) or " `mla-watch runs` lists them."
        else:
            hint = " Run this where you train, or add --results-dir."
        raise NoSuchRun(f"No run {name!r} in {self.where}.{hint}")


def unique(runs: Iterable[RunSource]) -> list[RunSource]:
    """Merges repeats of a run into one entry, which has every behavior that was named of it."""
    merged: dict[tuple[str, str], RunSource] = {}
    for run in _without_csv_copies(list(runs)):
        key = run.key
        first = merged.setdefault(key, run)
        if first is not run:
            known = {behavior.source.resolve() for behavior in first.behaviors}
            more = [behavior for behavior in run.behaviors if behavior.source.resolve() not in known]
            merged[key] = replace(first, behaviors=(*first.behaviors, *more))
    return list(merged.values())


def _without_csv_copies(runs: list[RunSource]) -> list[RunSource]:
    """The runs, less those that are only a CSV copy of another one's event files.

    A shell's `summaries/*` names each folder of events and the CSV beside it, which repeats part of it.
    """
    sources = {behavior.source.resolve() for run in runs for behavior in run.behaviors}

    def is_copy(source: Path) -> bool:
        if not is_csv(source.name):
            return False
        original = source.parent if source.name == "progress.csv" else source.with_suffix("")
        return original.resolve() in sources

    return [run for run in runs if not (run.behaviors and all(is_copy(behavior.source) for behavior in run.behaviors))]


def _in_root(root: Path, name: str) -> list[RunSource]:
    """The runs with this run-id in one results folder."""
    if not name.strip(".") or not os.path.isdir(root) or (Path(name).anchor and not os.path.isdir(name)):
        return []
    if os.path.isdir(root / name):
        return [replace(run, run_id=_id_under(root, run)) for run in discover(root / name)]
    return _old_layout(root, name)


def _id_under(root: Path, run: RunSource) -> str:
    """The run-id, with the folders between the run and the results folder."""
    between = run.path.relative_to(root).parts[:-1] if run.path.is_relative_to(root) else ()
    return "/".join([*between, run.run_id.rpartition("/")[2]])


def _is_log(path: Path) -> bool:
    if is_csv(path.name) and os.path.isfile(path):
        return is_lone_csv_log(path)
    return os.path.isdir(path) or is_event_file(path.name)


def _old_layout(root: Path, name: str) -> list[RunSource]:
    """Finds the run with this name in the layout of old releases.

    Folders called `<name>_<brain>`, unless their logs say that they belong to another run.
    """
    candidates = unique(
        run for path in sorted(root.glob(f"{glob.escape(name)}[-_.]*")) if _is_log(path) for run in discover(path)
    )
    exact = [run for run in candidates if run.run_id == name]
    if exact:
        return exact
    brains = [
        BehaviorSource(run.run_id.removeprefix(f"{name}_"), behavior.source)
        for run in candidates
        for behavior in run.behaviors
        if run.run_id.startswith(f"{name}_") and behavior.name == run.run_id
    ]
    return [RunSource(name, brains[0].folder, tuple(brains))] if brains else []
