"""Which version of the game a launch played. It holds names and hashes, and no source text."""

from dataclasses import dataclass

# Stands for the hash of a script that is gone.
DELETED = "deleted"


@dataclass(frozen=True)
class GameRecord:
    """The state of git, and a hash of the build. A part is None where it is not known."""

    commit: str | None = None
    # A hash for each C# file that differs from the commit, by its path in the repository.
    scripts: dict[str, str] | None = None
    build: str | None = None
