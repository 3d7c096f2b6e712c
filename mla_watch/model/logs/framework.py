"""What a framework's tags mean. Rules see only metrics, so none of them knows a framework."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .metrics import Metric

# ML-Agents logs the single episodes behind a point under its tag with this ending.
HISTOGRAM = "_hist"
# By role. None where an algorithm has no such setting.
SettingNames = dict[str, str | None]


@dataclass(frozen=True)
class Framework:
    """How one training framework logs. Patterns are regular expressions that match a whole tag."""

    name: str
    title: str
    # A tag that gives the framework away.
    marks: str = "(?!)"
    # For each metric its tags, best first.
    tags: Mapping[Metric, tuple[str, ...]] = field(default_factory=dict)
    # Tags whose x axis is the run's step count.
    on_step_axis: str = ".*"
    # Metrics logged with the opposite sign.
    negated: frozenset[Metric] = frozenset()
    # What advice calls a setting, by its role. A role that is missing gets no advice.
    setting_names: Mapping[str, str] = field(default_factory=dict)
    # From a run's tags and settings, where its algorithm departs from those names.
    algorithm_names: Callable[[Collection[str], Mapping[str, Any]], SettingNames] | None = None
    # Whether Unity's guidance, and its habit of logging everything in every summary, apply.
    follows_unity: bool = False
    # Whether neighbouring reward points share episodes, and whether each is one single episode.
    points_overlap: bool = False
    points_are_episodes: bool = False
    # Reads (step, reward) for each episode from other files in the log's folder.
    single_episodes: Callable[[Path], Iterable[tuple[int, float]]] | None = None
    # Tags whose value is the true step, where the x axis may count something else.
    step_tags: frozenset[str] = frozenset()
    # A JSON file of settings beside the log.
    settings_file: str | None = None
    # The folders between a run and its event files.
    log_folder: tuple[str, ...] = ()
    # Names of the step column in its CSV log, and what makes the other columns into tags.
    csv_steps: tuple[str, ...] = ()
    csv_prefix: str = ""
    # For `explain`: what one point, and one step, stands for.
    point_is: str = "one logged value"
    step_is: str = "the step that the logger was given"

    def setting_names_for(self, tags: Collection[str], settings: Mapping[str, Any]) -> Mapping[str, str]:
        """By role, the settings that this run's algorithm really has."""
        own = self.algorithm_names(tags, settings) if self.algorithm_names else {}
        return {role: name for role, name in {**self.setting_names, **own}.items() if name}

    def meaning(self, tag: str) -> tuple[Metric, int] | None:
        """The tag's metric, and its rank among the tags of that metric."""
        for metric, patterns in self.tags.items():
            for rank, pattern in enumerate(patterns):
                if re.fullmatch(pattern, tag):
                    return metric, rank
        return None

    def metric_of(self, tag: str) -> Metric | None:
        """The metric of a tag, or of its histogram."""
        meaning = self.meaning(tag.removesuffix(HISTOGRAM))
        return meaning[0] if meaning else None


def has_tag(tags: Collection[str], pattern: str) -> bool:
    """Whether any of these tags matches the pattern as a whole."""
    return any(re.fullmatch(pattern, tag) for tag in tags)


UNKNOWN = Framework("unknown", "an unknown framework")
