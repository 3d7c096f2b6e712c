"""Checks a trainer config without loading the trainer."""

from dataclasses import replace
from pathlib import Path

from mla_watch.model.config.trainer_schema import OVERRIDES
from mla_watch.model.finding import Finding
from mla_watch.model.location import Location
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.config.yaml_file import Document, YamlError, read_yaml
from mla_watch.system.files import local_encoding

from .collector import Collector
from .demo_paths import check_demos
from .old_keys import check_old_file, without_old_keys
from .placement import put_in_place
from .repair import Repair
from .schema_checks import SchemaCheck
from .semantic_checks import check_semantics


def lint_file(path: Path) -> list[Finding]:
    """Raises MlaWatchError only if the file cannot be opened."""
    try:
        return lint(read_yaml(path))
    except YamlError as error:
        return [unreadable(error)]


def unreadable(error: YamlError) -> Finding:
    return Finding(
        "critical", error.cause, error.fix, location=Location(str(error.path), error.line), rule="config-syntax"
    )


def lint(document: Document, with_flags: TrainerConfig | None = None, runs_here: bool = True) -> list[Finding]:
    """In the order of the file. `with_flags` is the config as a launch's flags change it.

    `runs_here` is false where another computer trains, whose files cannot be seen.
    """
    problems = Collector(document)
    if document.encoding.startswith(("utf-16", "utf-32")):
        message = f"The file is saved as {document.encoding[:6].upper()}, which the trainer cannot read."
        problems.add("config-syntax", "critical", (), message, "Save it as UTF-8.")
    elif document.encoding not in ("utf-8", local_encoding()):
        line = next((at for at, text in enumerate(document.text.split("\n"), 1) if not text.isascii()), 1)
        return [unreadable(YamlError(document.path, line, "The file is not UTF-8 text.", "Save it as UTF-8."))]
    if check_old_file(TrainerConfig(document.data), problems):
        return problems.found
    for key, earlier_line in document.duplicates:
        message = f"`{key[-1]}` is also on line {earlier_line}, and the trainer uses only the last."
        problems.add("config-duplicate-key", "warning", key, message, "Delete one of them.")
    repair = Repair(document)
    put_in_place(repair, without_old_keys)
    rest = _check(repair.document, with_flags, runs_here)
    if repair.problems.found and not repair.was_refused:
        # The trainer ignores the keys that were moved, so what follows from them cannot stop it.
        real = {(problem.rule, problem.key) for problem in _check(document, with_flags, runs_here)}
        rest = [
            replace(p, severity="warning") if p.severity == "critical" and (p.rule, p.key) not in real else p
            for p in rest
        ]
    return sorted([*problems.found, *repair.problems.found, *rest], key=lambda problem: problem.line)


def _check(document: Document, with_flags: TrainerConfig | None, runs_here: bool) -> list[Finding]:
    problems, config = Collector(document), TrainerConfig(document.data)
    SchemaCheck(config, problems).run()
    if with_flags:
        config = TrainerConfig(
            config.data | {name: config.section(name) | with_flags.section(name) for name in OVERRIDES}
        )
    check_semantics(config, problems)
    if runs_here:
        check_demos(config, problems)
    return problems.found
