"""`SetReward` replaces the reward of one decision, which is often not what was meant."""

from collections.abc import Iterator

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.project.facts import Agent, Project, RewardLine
from mla_watch.model.wording import some_of


def check_set_reward(agent: Agent, project: Project) -> Iterator[Finding]:
    for line in (each for each in agent.rewards if each.call.startswith("Set") and each.agent):
        adds = line.call.replace("Set", "Add")
        if line.has_total:
            seen = (
                f"`{line.call}` is given `GetCumulativeReward()`. It sets the reward of one decision, not of the "
                "episode, so what the episode has earned is paid again."
            )
            yield _finding(line, seen, f"Use `{adds}` with only the amount that is to be added or taken away.")
        elif line.wipes:
            seen = f"`{line.call}` wipes the `{adds}` just before it ({line.wipes}), so that reward never arrives."
            yield _finding(line, seen, f"To give both, use `{adds}` here too.")
        elif agent.behavior and (lost := _events_wiped(line, agent)):
            period = agent.behavior.decision_period or 1
            places = some_of([str(each.location) for each in lost], 1)
            seen = (
                f"`{line.call}` comes on every physics step, and wipes what was added since the last decision. With a "
                f"Decision Period of {period}, the `{adds}` at {places} is lost about {period - 1} "
                f"in {period} times."
            )
            yield _finding(line, seen, f"Use `{adds}` here, with the amount divided by {period}.")


def _events_wiped(line: RewardLine, agent: Agent) -> list[RewardLine]:
    """Only what comes in the last physics step before a decision is sent, or what ends the episode."""
    behavior = agent.behavior
    if not behavior or (behavior.decision_period or 1) == 1 or "decisions" in agent.set_by_code:
        return []
    if line.timing != "step" or line.ends_episode or (line.is_in_action and not behavior.repeats_actions):
        return []
    added = (each for each in agent.rewards if each.call == line.call.replace("Set", "Add") and each.agent)
    # The episode may end right after it, under a further condition or in the script that calls it.
    ending = {key for each in agent.rewards if each.ends_episode for key in _keys(each)}
    events = (each for each in added if each.timing == "event" and each.value != 0)
    return list({each.location: each for each in events if not ending & _keys(each)}.values())


def _keys(line: RewardLine) -> set[object]:
    return {line.name, (line.location, line.value)}


def _finding(line: RewardLine, message: str, fix: str) -> Finding:
    return Finding(
        "warning", message, fix, about=Subject("agent", line.agent), location=line.location, rule="project-set-reward"
    )
