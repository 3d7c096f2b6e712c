"""Rules on recorded demonstrations, and on the paths that lead to them."""

from collections.abc import Iterator
from pathlib import Path

from mla_watch.model.config.recording import Neighbours, Recording
from mla_watch.model.finding import Finding
from mla_watch.model.wording import plural
from mla_watch.rules.rule import Question, Rule
from mla_watch.sources.config.demo_paths import DemoPaths

from .wording import finding_at

RECORD_AGAIN = "Record it again with the Demonstration Recorder, on the agent as it is now."


@Rule("config-demo-path", Question.RUNNING, from_lint=True)
def demo_path(paths: DemoPaths) -> Iterator[Finding]:
    """A `demo_path` leads to no demonstration.

    The trainer looks for a `.demo` file, or a folder with some, from the folder where you run it and not from the
    config's. It does so with `--inference` too. It blocks a launch when every behavior needs a missing one.
    """
    # The trainer opens them only for the behaviors that the game has.
    is_fatal = {unusable.behavior for unusable in paths.unusable} >= paths.behavior_names
    reasons = {
        "nothing": f"is not there, as seen from this folder ({paths.folder})",
        "another file": "is not a `.demo` file",
        "a folder without any": "holds no `.demo` file",
    }
    for unusable in paths.unusable:
        message = f"`{unusable.path}` {reasons[unusable.found]}."
        if unusable.miscased:
            fix = rename_advice(unusable.miscased)
        elif unusable.beside_config:
            fix = f"It is beside the config: write `{unusable.beside_config.as_posix()}`."
        else:
            fix = "Give the path of a `.demo` file or of its folder, from the folder where you train."
        yield finding_at(unusable.position, "critical" if is_fatal else "warning", message, fix)


def rename_advice(file: Path) -> str:
    """What to do about a recording that has capitals in its ending."""
    return f"Rename `{file.name}` to `{file.stem}.demo`. The trainer takes that ending in small letters only."


@Rule("demo-mismatch", Question.RUNNING, from_lint=True)
def mismatch(recording: Recording, neighbours: Neighbours) -> Finding | None:
    """A recording has other observations or actions than the agent.

    It was made before the agent changed. The trainer refuses it once Unity connects, and `train` then gives both sets
    of shapes. `lint` cannot see the agent, and gives a note when the recordings of one folder differ.
    """
    readable = [(name, other.shapes) for name, other in neighbours.by_name.items() if other.shapes]
    if not recording.shapes or not readable:
        return None
    first_name, first_shapes = readable[0]
    if recording.shapes == first_shapes:
        return None
    message = f"It has {recording.shapes}. {first_name}, in the same folder, has {first_shapes}."
    fix = "As a `demo_path`, a folder may hold only recordings of the agent as it is now."
    return Finding("warning" if neighbours.are_trained_on else "note", message, fix)


@Rule("demo-empty", Question.RUNNING, from_lint=True)
def empty(recording: Recording) -> Finding | None:
    """A recording holds no decisions, or the trainer cannot read it.

    The Demonstration Recorder finishes its file when Play mode ends. `lint FILE.demo` reads a recording with the
    trainer's own loader, as `train` does for each `demo_path`. It also gets `observation-constant`, `observation-scale`
    and `reward-range`, which tell of the game that was recorded. A Git LFS pointer is only the address of a recording.
    """
    if recording.is_lfs_pointer:
        fix = (
            "In a git clone of the project, run `git lfs install --local` and `git lfs pull`. A ZIP may lack the file."
        )
        return Finding("warning", "It is a Git LFS pointer: the recording was not downloaded.", fix)
    if recording.inspection:
        return None
    message = "It holds no decisions."
    if recording.error:
        message = f"It is empty or damaged: the trainer cannot read it ({recording.error})."
    fix = "Record it again: tick Record in the Demonstration Recorder, play, and leave Play mode to finish the file."
    return Finding("warning", message, fix)


@Rule("demo-no-actions", Question.RUNNING, from_lint=True)
def no_actions(recording: Recording) -> Finding | None:
    """A recording's actions never change.

    With no `Heuristic`, Unity records 0 for every action, and the agent is taught to do nothing. One other action
    throughout may be skilled play, so that is a note.
    """
    if not recording.inspection:
        return None
    decisions = plural(recording.decisions, "decision")
    if not recording.has_actions:
        fix = (
            f"Write your input to `actionsOut` in `Heuristic`, and set Behavior Type to Heuristic Only. {RECORD_AGAIN}"
        )
        return Finding("warning", f"Every action is 0 in all {decisions}.", fix)
    if not recording.actions_change:
        fix = "If that is not how you played, check that `Heuristic` reads your input."
        return Finding("note", f"The actions are the same in all {decisions}.", fix)
    return None
