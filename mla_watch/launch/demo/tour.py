"""The commands that the demo runs, one after another."""

import itertools
import os
from dataclasses import dataclass
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.exit_codes import ExitCode
from mla_watch.runs.records.journal import read_journal

from .project import write_project

FOLDERS = ("faulty", "healthy", "project")


@dataclass(frozen=True)
class Step:
    """One command of the tour."""

    heading: str
    command: str
    # As they are shown. `unshown` are added when it runs.
    arguments: tuple[str, ...]
    unshown: tuple[str, ...] = ()
    # Its warnings are what the demo shows, so they do not end it.
    may_warn: bool = False
    # The folder of the run that it trains.
    trains: Path | None = None

    def exit_code_to_stop_with(self, exit_code: int, was_stopped: bool) -> int | None:
        """The exit code that the demo ends with, given how this step ended. None if the tour goes on."""
        if self.may_warn and exit_code == ExitCode.PROBLEM:
            exit_code = ExitCode.OK
        # The trainer exits 0 after Ctrl+C too.
        is_unfinished = self.trains and all(entry.ending != "finished" for entry in read_journal(self.trains))
        return exit_code if exit_code != ExitCode.OK or is_unfinished or was_stopped else None


@dataclass(frozen=True)
class Tour:
    """A demo whose project is written, and whose steps are yet to be run."""

    project: Path
    steps: tuple[Step, ...]
    # The arguments of `compare` or `report` that name its two runs.
    both_runs: tuple[str, ...]
    report: Path


def prepare_tour(results_dir: Path, trainer: str | None) -> Tour:
    """Writes the demo's Unity project and returns the tour's steps, under names that no earlier demo has."""
    prefix = _free_prefix(results_dir)
    faulty, healthy, folder = (f"{prefix}-{name}" for name in FOLDERS)
    # One folder deeper than `find_project` searches, or later commands would take it for the user's game.
    project = results_dir / folder / "Walker"
    try:
        write_project(project)
    except OSError as error:
        raise MlaWatchError(f"Cannot write {project}: {error.strerror}. Choose another --results-dir.") from None
    game = ["--practice", "--practice-fault=world-coordinates", f"--project={project}", "--seed=1"]
    if trainer:
        game.append(f"--trainer={trainer}")
    where = (f"--results-dir={results_dir}",)
    steps = (
        Step("Read the script and the scene.", "lint", (f"--project={project}",), may_warn=True),
        Step("Try the game before training it.", "playtest", ("--max-time=10s", *game), where, may_warn=True),
        Step(
            "Train it anyway, with its mistake: it observes world positions.",
            "train",
            (f"--run-id={faulty}", "--set=max_steps=16000", *game),
            where,
            trains=results_dir / faulty,
        ),
        Step(
            "Train again, with the change that the verdict named.",
            "retry",
            (faulty, f"--run-id={healthy}"),
            where,
            trains=results_dir / healthy,
        ),
        Step("Copy the model into the project.", "model", (healthy, f"--to={project / 'Assets' / 'Models'}"), where),
    )
    return Tour(project, steps, both_runs=(healthy, faulty, *where), report=results_dir / f"{prefix}-report.html")


def _free_prefix(results_dir: Path) -> str:
    """The first of demo, demo2 and so on whose folders are not in `results_dir` yet.

    An earlier demo is the user's by now, and is left alone.
    """
    prefixes = itertools.chain(["demo"], (f"demo{number}" for number in itertools.count(2)))
    return next(
        prefix for prefix in prefixes if not any(os.path.lexists(results_dir / f"{prefix}-{name}") for name in FOLDERS)
    )
