"""The rules, one module a family. A rule is found by being defined here."""

import functools
import importlib
import pkgutil

from . import curves, game
from .rule import Question, Rule


@functools.cache
def run_rules() -> dict[str, Rule]:
    """By id, in the order of the verdict's questions."""
    packages = {module.name: package for package in (curves, game) for module in pkgutil.iter_modules(package.__path__)}
    modules = [importlib.import_module(f"{packages[name].__name__}.{name}") for name in sorted(packages)]
    rules = [value for module in modules for value in vars(module).values() if isinstance(value, Rule)]
    return {rule.id: rule for rule in sorted(rules, key=lambda rule: list(Question).index(rule.question))}


def traits_of(rule_id: str) -> Rule:
    """A user's own rule has no special trait."""
    return run_rules().get(rule_id) or Rule(rule_id, Question.RUNNING)
