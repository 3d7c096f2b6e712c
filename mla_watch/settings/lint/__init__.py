"""Checks a trainer config without loading the trainer."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from mla_watch.settings.preferences import Options
from mla_watch.settings.trainer_config import SECTIONS, TrainerConfig
from mla_watch.settings.yaml_file import Document, YamlError, read_yaml

from .problem import Problem, Problems
from .sense import check_sense
from .shape import UPGRADE, ShapeCheck


def lint_file(path: Path) -> list[Problem]:
    """Raises MlaWatchError only if the file cannot be opened."""
    try:
        return lint(read_yaml(path))
    except YamlError as error:
        return [unreadable(error)]


def unreadable(error: YamlError) -> Problem:
    return Problem("config-syntax", "critical", error.line, "", error.cause, error.fix)


def lint(document: Document, with_flags: TrainerConfig | None = None) -> list[Problem]:
    """In the order of the file. `with_flags` is the config as a launch's flags change it."""
    problems, config = Problems(document), TrainerConfig(document.data)
    if document.encoding.startswith(("utf-16", "utf-32")):
        message = f"The file is saved as {document.encoding[:6].upper()}, which the trainer cannot read."
        problems.add("config-syntax", "critical", (), message, "Save it as UTF-8.")
    if config.is_old_format:
        message = "This is the format from before ML-Agents 0.17, with no `behaviors:` section."
        problems.add("config-old-format", "critical", (next(iter(config.data)),), message, UPGRADE)
        return problems.found
    if kind := _old_side_file(config):
        message = f"This is a {kind} file from before ML-Agents 0.17, not a trainer config."
        fix = f"{UPGRADE} Give it this file with `--{kind}`, and it becomes `environment_parameters`."
        problems.add("config-old-format", "critical", (next(iter(config.data)),), message, fix)
        return problems.found
    for key, earlier_line in document.duplicates:
        message = f"`{key[-1]}` is also on line {earlier_line}, and the trainer uses only the last."
        problems.add("config-duplicate-key", "warning", key, message, "Delete one of them.")
    ShapeCheck(config, problems).run()
    check_sense(with_flags or config, problems)
    return sorted(problems.found, key=lambda problem: problem.line)


def _old_side_file(config: TrainerConfig) -> str | None:
    if config.data.keys() & set(SECTIONS):
        return None
    keys = {key for name in config.data for key in config.section(name)}
    return "curriculum" if "thresholds" in keys else "sampler" if "sampler-type" in keys else None


def as_preferred(problems: Iterable[Problem], options: Options) -> list[Problem]:
    """Without the ignored rules, and with the user's own severities."""
    kept = []
    for problem in problems:
        section, _, rest = problem.key.partition(".")
        preferences = options.for_behavior(rest.partition(".")[0] if section == "behaviors" else "")
        if problem.rule not in preferences.ignore:
            kept.append(replace(problem, severity=preferences.severities.get(problem.rule, problem.severity)))
    return kept
