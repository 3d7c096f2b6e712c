"""How grave a finding is."""

from typing import Literal

Severity = Literal["note", "warning", "critical"]
# The mildest first.
SEVERITIES: tuple[Severity, ...] = ("note", "warning", "critical")
