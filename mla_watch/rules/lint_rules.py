"""What `lint` can find, and what follows from a finding."""

from mla_watch.model.finding import Finding

from .config import demos
from .rule import Question, Rule

RECORD_AGAIN = demos.RECORD_AGAIN  # OLD -> mla_watch.rules.config.demos.RECORD_AGAIN
CHECKS = {
    "project-space-size": """Space Size differs from the number of values that `CollectObservations` adds.

Unity drops the values that do not fit, so the agent never sees them. It fills spare room with zeros, which is a
note. A Vector3 counts as 3, and a Quaternion as 4.""",
    "project-action-unread": """An action is declared and never used, or read and not declared.

The agent wastes its tries on an action that does nothing. Reading one that is not declared throws an exception, or
gives a value that the agent does not choose. A branch of size 1 is always 0; that is a warning if the script uses it
and the agent has no other choice, and otherwise a note.""",
    "project-tag": """A tag is not defined in the project.

`CompareTag` is then never true, so a reward that depends on it never comes. A ray sensor never reports such a tag.""",
    "project-update": """A reward or a force comes on every frame, in `Update`.

A training runs many physics steps in each frame, and play runs about one. So the reward or the force has another
size in each. It is fine if it is multiplied by `Time.deltaTime`, or comes only once.""",
    "project-set-reward": """`SetReward` wipes another reward, or pays the episode's total again.

`SetReward` replaces all that was added since the last decision, and nothing before that. So it wipes an `AddReward`
that it always follows. On every physics step, with a Decision Period above 1, it wipes most rewards for events such
as collisions. With `GetCumulativeReward` in its amount, what earlier decisions earned is paid once more. A last
`SetReward` that wipes only the cost of a step is fine.""",
    "project-behavior-name": """The config has no section for an agent of the scene.

A section's name must equal the Behavior Name in Behavior Parameters. With `default_settings` it is a note.""",
    "project-no-decisions": """No agent would ask the trainer for a decision.

Its Behavior Type is not Default, it has no Decision Requester, or a second Agent component comes first on its
object. `train` says so when nothing connects. `lint` gives the last two as notes, and leaves Behavior Type alone,
since finished games are saved with Inference Only.""",
}

LINT_RULES = {name: Rule(name, Question.RUNNING, explanation=text, from_lint=True) for name, text in CHECKS.items()}


def stays_open(finding: Finding) -> bool:
    """As an alert on the run. Too few summaries need not: the verdict then says "too early".

    Nor need a signal that POCA does not support, as such a run may learn well.
    """
    return finding.severity != "note" and finding.rule not in ("config-few-summaries", "config-poca-signal")


def is_about_resume(finding: Finding) -> bool:
    return finding.rule == "config-resume"


def blocks_sweep(finding: Finding) -> bool:
    """A key that nobody knows would fail every trial, or change none."""
    return finding.severity == "critical" or finding.rule == "config-unknown-key"
