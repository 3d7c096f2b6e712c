"""Every rule that a user can name: those on a run, and those on files."""

import functools
from dataclasses import replace

from .diagnosis.rule import Question, Rule
from .diagnosis.rules import run_rules
from .diagnosis.rules.from_source import SOURCE_RULES
from .diagnosis.rules.playtest_only import PLAYTEST_RULES
from .lint.rules import LINT_RULES


@functools.cache
def all_rules() -> dict[str, Rule]:
    """By id, in the order of the verdict's questions."""
    of_files = (replace(each, question=SOURCE_RULES.get(each.id, each).question) for each in LINT_RULES.values())
    rules = [*of_files, *run_rules().values(), *PLAYTEST_RULES.values()]
    return {rule.id: rule for rule in sorted(rules, key=lambda rule: list(Question).index(rule.question))}
