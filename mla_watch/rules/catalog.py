"""Every rule that a user can name: those on a run, and those on files."""

import functools
from dataclasses import replace

from mla_watch.rules.game.from_source import SOURCE_RULES
from mla_watch.rules.playtest.playtest_only import PLAYTEST_RULES

from .lint_rules import LINT_RULES
from .rule import Question, Rule
from .run_rules import run_rules


@functools.cache
def all_rules() -> dict[str, Rule]:
    """By id, in the order of the verdict's questions."""
    of_files = (replace(each, question=SOURCE_RULES.get(each.id, each).question) for each in LINT_RULES.values())
    rules = [*of_files, *run_rules().values(), *PLAYTEST_RULES.values()]
    return {rule.id: rule for rule in sorted(rules, key=lambda rule: list(Question).index(rule.question))}
