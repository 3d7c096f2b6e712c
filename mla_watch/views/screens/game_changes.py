"""What changed in the game, cut to fit a screen."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from rich.text import Text

from mla_watch.model.wording import plural
from mla_watch.runs.differences.between import Differences
from mla_watch.runs.differences.project import ProjectChanges
from mla_watch.views.console.terminal import plain, prose

MOST_SENTENCES = 8
MOST_ROWS = 10
# A line of generated code may be very long.
LONGEST_ROW = 200
STYLES = {"+": "green", "-": "red"}


def change_lines(sentences: Sequence[str], rows: Sequence[str], way_to_all: str, lead: str = "") -> list[Text]:
    """The first sentences and lines of C#, and how to see the rest. `rows` are those of `source_rows`."""
    lines = [plain(lead + sentence) for sentence in sentences[:MOST_SENTENCES]]
    for row in rows[:MOST_ROWS]:
        shortened = row if len(row) <= LONGEST_ROW else f"{row[:LONGEST_ROW]}..."
        lines.append(plain(shortened, STYLES[row[0]]))
    left = {"more change": len(sentences) - MOST_SENTENCES, "more line": len(rows) - MOST_ROWS}
    hidden = " and ".join(plural(count, noun) for noun, count in left.items() if count > 0)
    if hidden:
        lines.append(prose(f"Not shown: {hidden}. {way_to_all}", "dim"))
    return lines


def game_briefs(differences: Differences) -> list[str]:
    """The most telling kind of change in the game, in a few words each."""
    if differences.practice:
        return ["another game"]
    if differences.is_same_build:
        return []
    if differences.project:
        return _project_briefs(differences.project)
    if differences.is_same_build is False:
        return ["a new build"]
    return ["other code"] if differences.has_other_code else []


def _project_briefs(changes: ProjectChanges) -> list[str]:
    briefs = []
    for setting in changes.settings:
        briefs.append(setting.name if setting.old is None else f"{setting.name} {setting.old} to {setting.new}")
    briefs += [f"{PurePosixPath(path).name} edited" for path in changes.edited_scripts]
    if changes.scenes or changes.agent_classes or changes.scripts:
        briefs.append("other agents or scripts")
    if changes.tags or changes.retagged:
        briefs.append("tags edited")
    return briefs
