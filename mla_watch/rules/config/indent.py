"""The rule on blocks that are at the wrong depth."""

from mla_watch.model.config.slips import PLACEHOLDER_NAME, MissingLevel, StrayKeys
from mla_watch.model.finding import Finding
from mla_watch.rules.rule import Question, Rule

from .wording import finding_at, listed, stray_finding, what_trainer_does


@Rule("config-indent", Question.RUNNING, from_lint=True)
def indent(slip: MissingLevel) -> Finding:
    """A block has the wrong indent, or a level above it is missing.

    The trainer refuses the file. The rest of it is checked as if the block were in its place.
    """
    keys = listed(slip.keys)
    effect = what_trainer_does(slip.is_refused)
    if slip.level == "curriculum":
        message = f"The lessons of {keys} are not under `curriculum:`, and the trainer refuses that."
        fix = f"Add `curriculum:` under {keys}, and indent the lessons under it."
    elif slip.level == "behavior name":
        message = f"These settings belong to no behavior, and the trainer {effect}."
        lines = f"`{PLACEHOLDER_NAME}:`" if slip.has_behaviors else f"`behaviors:` and under it `{PLACEHOLDER_NAME}:`"
        fix = f"Add {lines} above them, with the Behavior Name from Unity, and indent them under it."
    else:
        message = f"{keys} must be directly under `{slip.level}:`, and the trainer {effect}."
        if slip.level == "environment_parameters":
            fix = f"Move {keys} there, one level deeper than `environment_parameters:`, with all that it holds."
        elif slip.has_behaviors:
            fix = f"Indent {keys} one level deeper than `behaviors:`, below it, with all that it holds."
        else:
            fix = f"Add `behaviors:` as a line above, and indent {keys} under it, with all that it holds."
    return finding_at(slip.position, "critical" if slip.is_refused else "warning", message, fix, slip.is_refused)


@indent.also
def torn_off_block(strays: StrayKeys) -> Finding | None:
    return stray_finding(strays, "critical") if strays.is_fatal else None
