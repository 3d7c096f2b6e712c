"""The rule on settings that are unusual, and may well be meant."""

from collections.abc import Iterator

from mla_watch.model.config.glossary import TYPICAL
from mla_watch.model.finding import Finding
from mla_watch.model.wording import as_typed
from mla_watch.rules.rule import Question, Rule
from mla_watch.sources.config.planned import UnremarkedSettings

from .wording import finding_at


@Rule("config-range", Question.RUNNING, from_lint=True)
def typical_range(settings: UnremarkedSettings) -> Iterator[Finding]:
    """A setting is outside Unity's typical range.

    Unity's own examples leave these ranges, so this is only a note.
    """
    for key, (low, high) in TYPICAL.items():
        value = settings.number(key)
        if value is not None and not low <= value <= high:
            message = f"{as_typed(value)} is outside Unity's typical range of {as_typed(low)} to {as_typed(high)}."
            yield finding_at(settings.behavior.position_of(key), "note", message, "Keep it if you mean it.")
