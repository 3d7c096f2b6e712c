"""What is certain warns at once. A suspect is a note, and a warning once progress shows that something is wrong."""

from dataclasses import replace

from mla_watch.findings import Finding, Severity

from .context import RuleContext
from .harm import is_harmed, share_of_top
from .rule import RuleState

# A run has levelled off far below its best episodes with under this share of the way from its worst.
FAR_BELOW = 0.6


def is_held_back(context: RuleContext, state: RuleState) -> bool:
    """Whether progress has stalled, fallen, or levelled off far below the best episodes."""
    progress = context.progress
    if is_harmed(context, state.is_warning) or (progress.is_worse and progress.peak_gain > 1.5):
        return True
    has_levelled = progress.level_since is not None or (state.is_warning and progress.direction != "rising")
    return has_levelled and context.had_fair_share(context.progress_curve) and 0 < share_of_top(context) < FAR_BELOW


def as_suspects(context: RuleContext, state: RuleState, findings: list[Finding]) -> list[Finding]:
    """The notes among them are suspects."""
    if all(finding.severity != "note" for finding in findings):
        return findings
    severity: Severity = "warning" if is_held_back(context, state) else "note"
    return [
        replace(each, severity=severity, evidence="suspected") if each.severity == "note" else each for each in findings
    ]


def listed(indices: list[int], noun: str) -> str:
    """Such as "observations 6 and 7"."""
    if len(indices) > 2 and indices == list(range(indices[0], indices[-1] + 1)):
        return f"{noun}s {indices[0]} to {indices[-1]}"
    names = [*map(str, indices[:4]), *([f"{len(indices) - 4} more"] if len(indices) > 4 else [])]
    return f"{noun}s {', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else f"{noun} {names[0]}"
