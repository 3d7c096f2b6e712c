"""Takes the text of the user's scripts out of an agent, for the record in a run's folder. Files and lines stay."""

from dataclasses import replace

from mla_watch.model.project.facts import Agent


def without_source(agent: Agent) -> Agent:
    known = tuple(replace(observation, expression="") for observation in agent.observations.known)
    reads = tuple(replace(read, name="") for read in agent.actions.reads)
    warnings = tuple(replace(warning, message=str(warning.words)) for warning in agent.linted.warnings)
    return replace(
        agent,
        observations=replace(agent.observations, known=known),
        actions=replace(agent.actions, reads=reads),
        linted=replace(agent.linted, warnings=warnings),
    )
