"""Gathers the findings on one config, each at its line."""

from mla_watch.model.finding import Finding, Severity, Subject
from mla_watch.model.location import Location
from mla_watch.sources.config.yaml_file import Document, KeyPath


class Collector:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.found: list[Finding] = []

    def add(self, rule: str, severity: Severity, at: KeyPath, message: str, fix: str) -> None:
        subject = Subject("setting", ".".join(map(str, at))) if at else None
        location = Location(str(self.document.path), self.document.line_of(at))
        finding = Finding(severity, message, fix, about=subject, location=location, rule=rule)
        if finding not in self.found:
            self.found.append(finding)
