"""Which runs a comparison is of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.layout import RunSource
from mla_watch.runs.lookup import RunFinder, unique

from .labels import labels_of


@dataclass(frozen=True)
class Selection:
    """Runs by their label, and the labels in each group."""

    runs: Mapping[str, RunSource]
    groups: Mapping[str, Sequence[str]]


def parse_groups(texts: Sequence[str]) -> dict[str, list[str]]:
    """The patterns of each group, from what was given to --group."""
    groups: dict[str, list[str]] = {}
    for text in texts:
        name, _, pattern = text.partition("=")
        if not name or not pattern:
            raise MlaWatchError(f"--group takes NAME=RUNS, such as --group base='base-*', and {text!r} is not that.")
        # cmd.exe leaves single quotes in.
        groups.setdefault(name, []).append(pattern.strip("'"))
    return groups


def select(finder: RunFinder, names: Sequence[str], groups: Mapping[str, Sequence[str]]) -> Selection:
    """The runs that are named alone or in a group. No run may be in two groups."""
    members = {name: finder.find_all(patterns) for name, patterns in groups.items()}
    runs = unique([*finder.find_all(names), *(run for group in members.values() for run in group)])
    if not runs:
        raise MlaWatchError(
            "Name the runs, such as `mla-watch compare firstRun secondRun`. `mla-watch runs` lists them."
        )
    labels = dict(zip((run.key for run in runs), labels_of(runs), strict=True))
    owners: dict[str, str] = {}
    for name, group in members.items():
        for label in (labels[run.key] for run in group):
            if owners.setdefault(label, name) != name:
                raise MlaWatchError(f"Run {label!r} is in both {owners[label]} and {name}. Narrow one of the patterns.")
    grouped = {name: [label for label, owner in owners.items() if owner == name] for name in members}
    return Selection(dict(zip(labels.values(), runs, strict=True)), grouped)
