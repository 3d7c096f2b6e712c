"""A suspect was looked for and not seen, or only goes with the trouble. It is quiet until progress stalls."""

from dataclasses import replace

from mla_watch.measures.progress import SURE_GAIN
from mla_watch.model.finding import Change, Finding, Subject
from mla_watch.model.location import Location

from .context import RuleContext
from .harm import is_harmed, share_of_top
from .rule import RuleState

# A run has levelled off far below its best episodes with under this share of the way from its worst.
FAR_BELOW = 0.6


def suspect(
    message: str,
    fix: str,
    changes: tuple[Change, ...] = (),
    *,
    about: Subject | None = None,
    case: str = "",
    location: Location | None = None,
) -> Finding:
    """Makes a suspect: a finding that may be wrong, as a note that is quiet until progress stalls.

    `message` is the measurement. `fix` says why that may mislead, and how to find out; never what to remove.
    """
    return Finding(
        "note", message, fix, changes, about=about, location=location, evidence="suspected", is_quiet=True, case=case
    )


def is_held_back(context: RuleContext, state: RuleState) -> bool:
    """Whether progress has stalled, fallen, or levelled off far below the best episodes."""
    progress = context.progress
    if context.success.is_progress:
        return False
    if is_harmed(context, state.is_pressing) or (progress.is_worse and progress.peak_gain > SURE_GAIN):
        return True
    has_levelled = progress.level_since is not None or (state.is_pressing and progress.direction != "rising")
    return has_levelled and context.had_fair_share(context.progress_curve) and 0 < share_of_top(context) < FAR_BELOW


def has_learned_nothing(context: RuleContext, state: RuleState) -> bool:
    """Whether reward is flat or worse with no excuse, after enough updates, and has never improved.

    This is a higher bar than `is_held_back`, for suspects that many good games have too.
    """
    return is_harmed(context, state.is_pressing) and not (context.has_few_updates or context.progress.ever_improved)


def as_suspects(context: RuleContext, state: RuleState, findings: list[Finding]) -> list[Finding]:
    """The same findings, with the suspects among them no longer quiet if progress has stalled."""
    if any(finding.is_quiet for finding in findings) and is_held_back(context, state):
        return [replace(finding, is_quiet=False) for finding in findings]
    return findings
