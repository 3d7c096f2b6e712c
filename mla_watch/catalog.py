"""Every rule that a user can name: those on a run, and those on files."""

import functools

from .diagnosis.rule import Question, Rule
from .diagnosis.rules import run_rules
from .lint.rules import LINT_RULES


@functools.cache
def all_rules() -> dict[str, Rule]:
    """By id, in the order of the verdict's questions."""
    rules = [*LINT_RULES.values(), *run_rules().values()]
    return {rule.id: rule for rule in sorted(rules, key=lambda rule: list(Question).index(rule.question))}
