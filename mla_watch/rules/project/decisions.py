"""Why an agent would never ask the trainer for a decision."""

from collections.abc import Iterator
from dataclasses import replace

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.project.facts import Agent, Project


def check_wiring(agent: Agent, project: Project) -> Iterator[Finding]:
    """A note, as it may be an agent that is not trained. Behavior Type is left out: finished games are saved so."""
    yield from (replace(each, severity="note") for each in _faults(agent) if each.case != "type")


def why_nothing_connects(project: Project) -> list[Finding]:
    """For a trainer that waits. Empty if an agent of a scene in use would ask it, or if that is not known."""
    faults = [list(_faults(agent)) for agent in project.agents_in_use]
    return [each for found in faults for each in found] if all(faults) else []


def _faults(agent: Agent) -> Iterator[Finding]:
    if not (behavior := agent.behavior):
        return

    def fault(case: str, seen: str, fix: str, place: str) -> Finding:
        message = f"`{agent.object_name}` in {agent.scene} {seen}"
        subject, location = Subject("agent", agent.class_name), agent.places.get(place)
        return Finding(
            "warning", message, fix, about=subject, location=location, rule="project-no-decisions", case=case
        )

    if behavior.type != "Default" and "type" not in agent.set_by_code:
        seen = f"has Behavior Type {behavior.type}, so it does not ask the trainer."
        yield fault("type", seen, "Set Behavior Type to Default in its Behavior Parameters.", "type")
    if "decisions" in agent.set_by_code:
        return
    if behavior.decision_period is None:
        seen = "has no Decision Requester, and no script calls `RequestDecision`."
        yield fault("requester", seen, "Add a Decision Requester to it.", "agent")
    elif behavior.has_agent_before:
        seen = f"has another Agent above {agent.class_name}, and the Decision Requester drives only the first."
        yield fault("order", seen, "Remove the other Agent component.", "agent")
