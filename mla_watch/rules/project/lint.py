"""Checks a Unity project: what its scripts and its scenes disagree on."""

from collections.abc import Iterable
from dataclasses import replace

from mla_watch.model.finding import Finding
from mla_watch.model.project.facts import Agent, Project, Script

from .actions import check_actions
from .decisions import check_wiring
from .rewards import check_set_reward
from .scripts import check_frames, check_ray_tags, check_tags
from .space_size import check_space_size


def lint_project(project: Project) -> list[Finding]:
    """Warnings first. What only a scene that is not in use has is a note."""
    found: list[tuple[Agent | Script, Finding]] = []
    for agent in project.agents:
        checks = (check_space_size, check_actions, check_ray_tags, check_wiring, check_set_reward)
        found += [(agent, each) for check in checks for each in check(agent, project)]
    for script in project.scripts:
        found += [(script, each) for each in (*check_tags(script, project), *check_frames(script))]
    kept = _once(each for owner, each in found if owner.is_in_use)
    elsewhere = (_as_note(each, owner.scene) for owner, each in found if owner.scene and not owner.is_in_use)
    return _once([*sorted(kept, key=lambda each: each.severity == "note"), *elsewhere])


def _once(findings: Iterable[Finding]) -> list[Finding]:
    """Scenes that share a script and a mistake share the finding."""
    first: dict[object, Finding] = {}
    for each in findings:
        first.setdefault((each.rule, each.case, *each.identity), each)
    return list(first.values())


def _as_note(finding: Finding, scene: str) -> Finding:
    return replace(finding, severity="note", message=f"In {scene}, which is not in use: " + finding.message)
