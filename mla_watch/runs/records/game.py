"""Which version of the game a launch played. It holds names and hashes, and no source text."""

from dataclasses import dataclass

from mla_watch.model.wording import some_of

DELETED = "deleted"
MOST_NAMES = 5


@dataclass(frozen=True)
class GameRecord:
    """The state of git, and a hash of the build. A part is None where it is not known."""

    commit: str | None = None
    # A hash for each C# file that differs from the commit, by its path in the repository.
    scripts: dict[str, str] | None = None
    build: str | None = None


def differences(old: GameRecord, new: GameRecord) -> list[str]:  # OLD -> runs.differences.between.differences_between
    """A sentence each. What only one of them knows is no difference."""
    found = []
    if old.commit and new.commit and old.commit != new.commit:
        found.append(f"The git commit changed from {old.commit[:8]} to {new.commit[:8]}.")
    if names := _changed_scripts(old, new):
        found.append(f"The C# code changed in {some_of(names, MOST_NAMES)}.")
    if old.build and new.build and old.build != new.build:
        found.append("The build changed.")
    return found


def _changed_scripts(old: GameRecord, new: GameRecord) -> list[str]:
    if old.scripts is None or new.scripts is None:
        return []
    # Across commits, a file that only one of them lists may have been committed just as it was.
    is_same_commit = old.commit == new.commit
    names = old.scripts.keys() | new.scripts.keys() if is_same_commit else old.scripts.keys() & new.scripts.keys()
    return sorted(name for name in names if old.scripts.get(name) != new.scripts.get(name))
