"""Judges recordings. The trainer's own loader reads them, in the trainer's Python."""

import json
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mla_watch import in_trainer
from mla_watch.launch.install.trainer import Trainer
from mla_watch.measures.naming import names_for
from mla_watch.model.config.behavior import BehaviorSettings
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Finding, Subject
from mla_watch.model.location import Location
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.project.facts import Agent
from mla_watch.model.project.running import NO_NAMES, Names
from mla_watch.model.wording import plural
from mla_watch.rules.config.demo_paths import KEYS, place_of
from mla_watch.rules.curves.reward_range import size_finding
from mla_watch.rules.game.constant import constant_findings
from mla_watch.rules.game.observations import scale_findings
from mla_watch.rules.lint_rules import CHECKS, RECORD_AGAIN
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.config.yaml_file import read_yaml
from mla_watch.sources.project.shapes import recorded_shapes
from mla_watch.system.files import children
from mla_watch.system.stored import parse_record
from mla_watch.verdict.severities import as_preferred

READER = Path(in_trainer.__file__).with_name("read_demos.py")
MOST_SECONDS = 600
LFS_POINTER = b"version https://git-lfs.github.com/spec/"

# From a recording to the agents of its Unity project.
AgentsNear = Callable[[Path], Sequence[Agent]]


@dataclass(frozen=True)
class Recording:
    """What `read_demos.py` says of one file."""

    decisions: int = 0
    # In words, and the same for any two that the trainer can use together.
    shapes: str = ""
    has_actions: bool = False
    actions_change: bool = False
    inspection: Inspection | None = None
    # The loader's exception, if it could not read the file.
    error: str | None = None
    is_lfs_pointer: bool = False


def recordings_in(path: Path) -> list[Path]:
    """Those that the trainer would take."""
    return [each for each in children(path) or [path] if each.name.endswith(".demo") and os.path.isfile(each)]


def lint_recordings(
    paths: Sequence[Path], trainer: Trainer, agents_near: AgentsNear | None = None
) -> dict[Path, list[Finding]]:
    groups = [recordings_in(path) for path in paths]
    read = read_recordings(trainer, (file for files in groups for file in files))
    return {file: problems for files in groups for file, problems in judge(files, read, None, agents_near).items()}


def read_recordings(trainer: Trainer, files: Iterable[Path]) -> dict[Path, Recording]:
    unique = list(dict.fromkeys(files))
    pointers = {file: Recording(is_lfs_pointer=True) for file in unique if _is_lfs_pointer(file)}
    rest = [file for file in unique if file not in pointers]
    return pointers | (_load(trainer, rest) if rest else {})


def _is_lfs_pointer(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            return stream.read(len(LFS_POINTER)) == LFS_POINTER
    except OSError:
        return False


def _load(trainer: Trainer, wanted: Sequence[Path]) -> dict[Path, Recording]:
    """All in one process, as the loader takes seconds to import."""
    if not trainer.python:
        raise MlaWatchError(f"Cannot tell which Python {trainer} runs in, to read recordings. Give it to --trainer.")
    try:
        done = subprocess.run(
            [trainer.python, READER],
            input=json.dumps(list(map(str, wanted))).encode(),
            capture_output=True,
            timeout=MOST_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MlaWatchError(f"The trainer {trainer} could not read the recordings: {error}.") from None
    if done.returncode == 0 and (read := parse_record(list[Recording], json.loads(done.stdout.splitlines()[-1]))):
        return dict(zip(wanted, read, strict=True))
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit code {done.returncode}"
    raise MlaWatchError(
        f"The trainer {trainer} could not read the recordings: {last_line}. `mla-watch doctor` checks its install."
    )


def judge(
    files: Sequence[Path],
    read: dict[Path, Recording],
    agent: BehaviorSettings | None = None,
    agents_near: AgentsNear | None = None,
) -> dict[Path, list[Finding]]:
    """`files` are those of one path. If no `agent` trains on it, it may be a folder of several games' recordings."""
    normalize = agent is not None and agent.get("normalize") is True
    first = next((file for file in files if read[file].shapes), None)
    judged = {}
    for file in files:
        names = NO_NAMES
        if agents_near and (inspection := read[file].inspection) and (recorded := recorded_shapes(file)):
            names = names_for(agents_near(file), recorded.behavior, inspection)
        found = list(_findings(read[file], normalize, names))
        if first and read[file].shapes not in ("", read[first].shapes):
            message = f"It has {read[file].shapes}. {first.name}, in the same folder, has {read[first].shapes}."
            fix = "As a `demo_path`, a folder may hold only recordings of the agent as it is now."
            found.insert(0, ("demo-mismatch", Finding("warning" if agent else "note", message, fix)))
        judged[file] = [replace(each, rule=rule, location=Location(str(file))) for rule, each in found]
    return judged


def _findings(recording: Recording, normalize: bool, names: Names) -> Iterator[tuple[str, Finding]]:
    if recording.is_lfs_pointer:
        fix = (
            "In a git clone of the project, run `git lfs install --local` and `git lfs pull`. A ZIP may lack the file."
        )
        yield "demo-empty", Finding("warning", "It is a Git LFS pointer: the recording was not downloaded.", fix)
        return
    if not (inspection := recording.inspection):
        message = (
            f"It is empty or damaged: the trainer cannot read it ({recording.error})."
            if recording.error
            else "It holds no decisions."
        )
        fix = (
            "Record it again: tick Record in the Demonstration Recorder, play, and leave Play mode to finish the file."
        )
        yield "demo-empty", Finding("warning", message, fix)
        return
    decisions = plural(recording.decisions, "decision")
    if not recording.has_actions:
        fix = (
            f"Write your input to `actionsOut` in `Heuristic`, and set Behavior Type to Heuristic Only. {RECORD_AGAIN}"
        )
        yield "demo-no-actions", Finding("warning", f"Every action is 0 in all {decisions}.", fix)
    elif not recording.actions_change:
        fix = "If that is not how you played, check that `Heuristic` reads your input."
        yield "demo-no-actions", Finding("note", f"The actions are the same in all {decisions}.", fix)
    # Tests that lean on sampled actions, or on failed episodes, say nothing of skilled play.
    yield from (("observation-constant", finding) for finding in constant_findings(inspection, False, (), names))
    yield from (("observation-scale", finding) for finding in scale_findings(inspection, normalize, names))
    if finding := size_finding(inspection):
        yield "reward-range", finding


def lint_demo_paths(
    path: Path, config: TrainerConfig, watch_config: WatchConfig, trainer: Trainer
) -> tuple[list[Finding], list[Finding]]:
    """The warnings on each `demo_path` of the config at `path`, and those of them that stay open on a run."""
    uses = [
        (name, key, files)
        for name in config.behavior_names or [""]
        for key in KEYS
        if isinstance(demos := config.behavior(name).get(key), str) and (files := recordings_in(Path(demos)))
    ]
    if not uses:
        return [], []
    read = read_recordings(trainer, (file for *_, files in uses for file in files))
    document = read_yaml(path)
    warned: dict[Path, list[Finding]] = {}
    lasting = []
    for name, key, files in uses:
        setting = Subject("setting", ".".join(map(str, place_of(document, name, key))))
        for file, found in judge(files, read, config.behavior(name)).items():
            preferred = as_preferred((replace(each, about=setting) for each in found), watch_config)
            warnings = [each for each in preferred if each.severity != "note"]
            warned.setdefault(file, warnings)
            # The others are about the game, which the run's own inspection judges.
            lasting += [replace(each, message=f"`{file}`: {each.message}") for each in warnings if each.rule in CHECKS]
    return [each for warnings in warned.values() for each in warnings], lasting
