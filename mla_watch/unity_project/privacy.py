"""Takes the text of the user's scripts out of what is to be shared. Files and lines stay."""

import re
from collections.abc import Iterable
from dataclasses import replace

from .facts import Agent

LEFT_OUT = "[source left out]"


def without_source(agent: Agent) -> Agent:
    known = tuple(replace(each, expression="") for each in agent.observations.known)
    reads = tuple(replace(each, name="") for each in agent.actions.reads)
    warnings = tuple(replace(each, message=scrubbed(each.message, [agent])) for each in agent.linted.warnings)
    return replace(
        agent,
        observations=replace(agent.observations, known=known),
        actions=replace(agent.actions, reads=reads),
        linted=replace(agent.linted, warnings=warnings),
    )


def scrubbed(text: str, agents: Iterable[Agent]) -> str:
    """For a sentence that was written earlier. It has source only between backticks."""
    source = {".x", ".y", ".z", ".w"}
    for agent in agents if "`" in text else ():
        source |= {each.expression for each in agent.observations.known} | {each.name for each in agent.actions.reads}
    span = "`(?:" + "|".join(re.escape(each) for each in source if each) + ")`"
    return re.sub(f"{span}(?:(?:, | and ){span})*", LEFT_OUT, text)
