"""Tags that are not defined, and what a script does on every frame."""

import itertools
from collections.abc import Collection, Iterator, Sequence

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.project.facts import Agent, Project, Script, TagUse
from mla_watch.model.wording import nearest


def check_tags(script: Script, project: Project) -> Iterator[Finding]:
    if uses := _undefined(sorted(script.tags, key=lambda use: use.location.line), project):
        seen = f"{script.class_name} looks for {_named(uses, 'tag')}, so no object has {_them(uses)}."
        yield _finding(seen, uses, project, {use.tag for use in script.tags})


def check_ray_tags(agent: Agent, project: Project) -> Iterator[Finding]:
    sensors = agent.behavior.rays if agent.behavior and "rays" not in agent.set_by_code else ()
    for sensor in sensors:
        if uses := _undefined([TagUse(tag, sensor.location) for tag in sensor.tags], project):
            seen = f"{agent.class_name}'s sensor {sensor.name} has {_named(uses, 'Detectable Tag')}."
            yield _finding(f"{seen} Its rays never report {_them(uses)}.", uses, project, sensor.tags)


def _undefined(uses: Sequence[TagUse], project: Project) -> list[TagUse]:
    """The first use of each. Unity skips an empty tag."""
    first: dict[str, TagUse] = {}
    for use in uses:
        if use.tag and project.tags is not None and use.tag not in project.tags:
            first.setdefault(use.tag, use)
    return list(first.values())


def _named(uses: Sequence[TagUse], noun: str) -> str:
    tags = ", ".join(f"`{use.tag}`" for use in uses)
    return f"the {noun}{'s' * (len(uses) > 1)} {tags}, which {'is' if len(uses) == 1 else 'are'} not defined"


def _them(uses: Sequence[TagUse]) -> str:
    return "it" if len(uses) == 1 else "them"


def _finding(message: str, uses: Sequence[TagUse], project: Project, listed: Collection[str]) -> Finding:
    where = f"{_them(uses)} under Project Settings > Tags and Layers, and tag the objects."
    others = [tag for tag in project.tags or () if tag not in listed]
    meant = ", ".join(
        f"`{each}`" + f" for `{use.tag}`" * (len(uses) > 1)
        for use in uses
        for each in nearest(use.tag, others, 1, cutoff=0.75)
    )
    fix = f"Did you mean {meant}? If not, add {where}" if meant else f"Add {where}"
    return Finding(
        "warning", message, fix, about=Subject("tag", uses[0].tag), location=uses[0].location, rule="project-tag"
    )


def check_frames(script: Script) -> Iterator[Finding]:
    for (kind, _), group in itertools.groupby(script.frame_calls, key=lambda call: (call.kind, call.location.path)):
        first, *more = group
        what, does = ("gives a reward", "earns") if kind == "reward" else ("adds a force", "moves")
        when = "" if first.is_always else " while a condition holds"
        lines = ", ".join([str(first.location), *(str(each.location.line) for each in more)])
        yield Finding(
            "warning",
            f"{script.class_name} {what} on every frame of `{first.method}`{when}. "
            f"A training has far fewer frames for each step than play has, so the agent {does} differently in each.",
            f"Move the {kind}{'s' * bool(more)} at {lines} to `FixedUpdate` or `OnActionReceived`.",
            about=Subject("agent", script.class_name),
            location=first.location,
            rule="project-update",
        )
