"""What runs are called where several are shown together."""

from collections import Counter
from collections.abc import Mapping, Sequence

from mla_watch.runs.layout import RunSource


def labels_of(runs: Sequence[RunSource]) -> list[str]:
    """A label for each run: its run-id, or its path if another run has the same id."""
    uses = Counter(run.run_id for run in runs)
    return [run.run_id if uses[run.run_id] == 1 else run.path.as_posix() for run in runs]


def short_labels(runs: Mapping[str, RunSource]) -> dict[str, str]:
    """For each label that is a path, its shortest end that no other label has. For people, not for scripts."""
    uses = Counter(end for label in runs for end in _ends(label))
    short = {}
    for label, run in runs.items():
        if label == run.run_id:
            short[label] = label
        else:
            short[label] = next((end for end in _ends(label) if uses[end] == 1), label)
    return short


def _ends(path: str) -> list[str]:
    """The endings of a path, shortest first: its last part, its last two, and so on."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]
