"""Turns what the user typed (a run-id, a glob or a path) into runs."""

import fnmatch
import functools
import glob
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.wording import command_line, did_you_mean
from mla_watch.sources.logs.tail import is_csv, is_event_file

from .layout import RESULTS_FOLDERS, BehaviorSource, RunSource, discover, is_lone_csv_log


class NoSuchRun(MlaWatchError):
    """Nothing has that name yet."""


class RunFinder:
    """Looks at the disk once for all names. Make a new one to look again."""

    def __init__(self, results_dir: Path | None = None) -> None:
        self.roots = [results_dir] if results_dir else [Path(name) for name in RESULTS_FOLDERS]

    @functools.cached_property
    def everything(self) -> list[RunSource]:
        return unique(run for root in self.roots for run in discover(root))

    def find(self, name: str) -> list[RunSource]:
        is_path = os.path.exists(name)
        found = (discover(Path(name)) if is_path else []) or self._by_id(name) or self._by_pattern(name)
        if found:
            return found
        if is_path and name.endswith((".yaml", ".yml")):
            raise NoSuchRun(f"{name} is a config, not a run. `{command_line('mla-watch', 'lint', name)}` checks it.")
        if is_path:
            problem = "has no training logs" if os.access(name, os.R_OK) else "is not readable"
            raise NoSuchRun(f"{name} {problem}. Give a folder with `events.out.tfevents` files under it.")
        known = [run.run_id for run in self.everything]
        hint = did_you_mean(name, known) or (
            " `mla-watch runs` lists them." if known else " Run this where you train, or add --results-dir."
        )
        raise NoSuchRun(f"No run {name!r} in {self.where}.{hint}")

    def find_one(self, name: str) -> RunSource:
        first, *others = self.find(name)
        if others:
            raise MlaWatchError(f"{name} has {len(others) + 1} runs, such as {first.run_id!r}. Name one.")
        return first

    def find_all(self, names: Iterable[str]) -> list[RunSource]:
        return unique(run for name in names for run in self.find(name))

    @property
    def where(self) -> str:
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
        # Windows shells leave globs of paths to the program.
        paths = [] if by_id else [path for path in map(Path, sorted(glob.glob(pattern))) if _is_log(path)]
        return by_id or unique(run for path in paths for run in discover(path))


def unique(runs: Iterable[RunSource]) -> list[RunSource]:
    """One entry a run, with every behavior that was named of it."""
    merged: dict[tuple[str, str], RunSource] = {}
    for run in _without_csv_copies(list(runs)):
        first = merged.setdefault(key := run.key, run)
        if first is not run:
            known = {behavior.source.resolve() for behavior in first.behaviors}
            more = [behavior for behavior in run.behaviors if behavior.source.resolve() not in known]
            merged[key] = replace(first, behaviors=(*first.behaviors, *more))
    return list(merged.values())


def _without_csv_copies(runs: list[RunSource]) -> list[RunSource]:
    """A shell's `summaries/*` names each folder of events and the CSV beside it, which repeats part of it."""
    sources = {behavior.source.resolve() for run in runs for behavior in run.behaviors}

    def is_copy(source: Path) -> bool:
        if not is_csv(source.name):
            return False
        return (source.parent if source.name == "progress.csv" else source.with_suffix("")).resolve() in sources

    return [run for run in runs if not (run.behaviors and all(is_copy(each.source) for each in run.behaviors))]


def _in_root(root: Path, name: str) -> list[RunSource]:
    if not name.strip(".") or not os.path.isdir(root) or (Path(name).anchor and not os.path.isdir(name)):
        return []
    if os.path.isdir(root / name):
        return [replace(run, run_id=_id_under(root, run)) for run in discover(root / name)]
    return _old_layout(root, name)


def _id_under(root: Path, run: RunSource) -> str:
    between = run.path.relative_to(root).parts[:-1] if run.path.is_relative_to(root) else ()
    return "/".join([*between, run.run_id.rpartition("/")[2]])


def _is_log(path: Path) -> bool:
    if is_csv(path.name) and os.path.isfile(path):
        return is_lone_csv_log(path)
    return os.path.isdir(path) or is_event_file(path.name)


def _old_layout(root: Path, name: str) -> list[RunSource]:
    """Folders called `<name>_<brain>`, unless their logs say that they belong to another run."""
    candidates = unique(
        run for path in sorted(root.glob(f"{glob.escape(name)}[-_.]*")) if _is_log(path) for run in discover(path)
    )
    if exact := [run for run in candidates if run.run_id == name]:
        return exact
    brains = [
        BehaviorSource(run.run_id.removeprefix(f"{name}_"), behavior.source)
        for run in candidates
        for behavior in run.behaviors
        if run.run_id.startswith(f"{name}_") and behavior.name == run.run_id
    ]
    return [RunSource(name, brains[0].folder, tuple(brains))] if brains else []
