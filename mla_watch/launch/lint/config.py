"""Checks a trainer config without loading the trainer."""

from mla_watch.model.finding import Finding
from mla_watch.rules.config.lint import lint, lint_file, unreadable
from mla_watch.rules.lint_rules import blocks_sweep, is_about_resume, stays_open

__all__ = ["blocks_sweep", "is_about_resume", "lint", "lint_file", "stays_open", "stops_trainer", "unreadable"]


def stops_trainer(finding: Finding) -> bool:
    """Whether it may be why the trainer did not start."""
    return finding.severity == "critical" or "refuses" in finding.message
