"""The one kind of finding, whether it comes from a file, a run or an experiment."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypedDict

Severity = Literal["note", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = ("note", "warning", "critical")
# `certain` was seen. `suspected` was looked for and not seen, or only goes with the trouble.
Evidence = Literal["certain", "suspected"]

# An edit of the trainer config, as JSON has it. `from` is None where the old value is unknown.
Change = TypedDict("Change", {"key": str, "from": Any, "to": Any})


@dataclass(frozen=True)
class Location:
    """`line` is 0 in a file that has none, such as a recording."""

    path: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


@dataclass(frozen=True)
class Subject:
    """What a finding is about. `index` is the first observation of a sensor, or the action in its array."""

    kind: Literal["setting", "sensor", "action", "tag", "file", "team", "error", "agent", "reward"]
    name: str
    index: int | None = None

    def __str__(self) -> str:
        return self.name if self.index is None else f"{self.name}[{self.index}]"


@dataclass(frozen=True)
class Finding:
    """`message` says what was seen. `fix` says what to try, and `changes` is that as edits of the config.

    In a file, `critical` means that the run surely cannot work.
    """

    severity: Severity
    message: str
    fix: str
    changes: tuple[Change, ...] = ()
    subject: Subject | None = None
    location: Location | None = None
    evidence: Evidence = "certain"
    # A suspect is quiet while all is well.
    is_quiet: bool = False
    # A rule's check leaves this to whoever runs it.
    rule: str = ""
    # Which of the rule's cases this is, where `diagnosis/causes.py` tells them apart.
    case: str = ""

    @property
    def identity(self) -> tuple[Subject | None, Location | None]:
        """A rule may have one finding for each. A sensor's or a reward's location is that of what stands out now."""
        return self.subject, None if self.subject and self.subject.kind in ("sensor", "reward") else self.location

    @property
    def line(self) -> int:
        return self.location.line if self.location else 0

    @property
    def key(self) -> str:
        """The subject as text. In a config it is the dotted path of a setting."""
        return str(self.subject or "")

    def as_data(self) -> dict[str, Any]:
        """As `lint --json` prints it, and a launch stores it."""
        data = {name: getattr(self, name) for name in ("rule", "severity", "line", "key", "message", "fix", "evidence")}
        return data | {"location": asdict(self.location) if self.location else None}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Finding":
        """Raises KeyError, TypeError or ValueError if it is damaged. Earlier releases stored a line and no path."""
        if data["severity"] not in SEVERITIES:
            raise ValueError(data["severity"])
        return cls(
            data["severity"],
            str(data["message"]),
            str(data["fix"]),
            subject=Subject("setting", str(data["key"])) if data["key"] else None,
            location=Location(str((data.get("location") or {}).get("path", "")), int(data["line"])),
            evidence="suspected" if data.get("evidence") == "suspected" else "certain",
            rule=str(data["rule"]),
        )
