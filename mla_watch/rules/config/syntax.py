"""Rules on a config as a YAML file."""

from mla_watch.model.config.slips import DuplicateKey
from mla_watch.model.finding import Finding
from mla_watch.model.location import Location
from mla_watch.rules.rule import Question, Rule
from mla_watch.sources.config.yaml_file import Document, YamlError

from .wording import finding_at


@Rule("config-syntax", Question.RUNNING, from_lint=True)
def syntax(error: YamlError) -> Finding:
    """The file is not YAML that the trainer can read.

    The usual causes are a tab, a wrong indent, UTF-16 (what PowerShell's `>` writes) and merge-conflict markers.
    """
    return Finding("critical", error.cause, error.fix, location=Location(str(error.path), error.line))


@syntax.also
def wide_unicode(document: Document) -> Finding | None:
    for encoding in ("UTF-16", "UTF-32"):
        if document.encoding.upper().startswith(encoding):
            message = f"The file is saved as {encoding}, which the trainer cannot read."
            return finding_at(document.position_of(()), "critical", message, "Save it as UTF-8.")
    return None


@Rule("config-duplicate-key", Question.RUNNING, from_lint=True)
def duplicate_key(key: DuplicateKey) -> Finding:
    """A key is written twice in one section.

    The trainer uses the last and says nothing.
    """
    message = f"`{key.position.name}` is also on line {key.earlier_line}, and the trainer uses only the last."
    return finding_at(key.position, "warning", message, "Delete one of them.")
