"""`SetReward` replaces the reward of one decision, which is often not what was meant."""

from collections.abc import Iterator

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.project.facts import Agent, RewardLine
from mla_watch.model.wording import some_of

from .declaring import project_rule

# The call that adds to what each of these replaces.
ADDING_CALLS = {"SetReward": "AddReward", "SetGroupReward": "AddGroupReward"}


@project_rule("project-set-reward")
def set_reward(agent: Agent) -> Iterator[Finding]:
    """`SetReward` wipes another reward, or pays the episode's total again.

    `SetReward` replaces all that was added since the last decision, and nothing before that. So it wipes an `AddReward`
    that it always follows. On every physics step, with a Decision Period above 1, it wipes most rewards for events such
    as collisions. With `GetCumulativeReward` in its amount, what earlier decisions earned is paid once more. A last
    `SetReward` that wipes only the cost of a step is fine.
    """
    for line in agent.rewards:
        if line.call not in ADDING_CALLS or not line.agent:
            continue
        adding_call = ADDING_CALLS[line.call]
        if line.has_total:
            message = (
                f"`{line.call}` is given `GetCumulativeReward()`. It sets the reward of one decision, not of the "
                "episode, so what the episode has earned is paid again."
            )
            fix = f"Use `{adding_call}` with only the amount that is to be added or taken away."
        elif line.wipes:
            message = (
                f"`{line.call}` wipes the `{adding_call}` just before it ({line.wipes}), so that reward never arrives."
            )
            fix = f"To give both, use `{adding_call}` here too."
        elif agent.behavior and (lost := _events_wiped(line, agent)):
            period = agent.behavior.decision_period or 1
            places = some_of([str(event.location) for event in lost], 1)
            message = (
                f"`{line.call}` comes on every physics step, and wipes what was added since the last decision. With a "
                f"Decision Period of {period}, the `{adding_call}` at {places} is lost about {period - 1} "
                f"in {period} times."
            )
            fix = f"Use `{adding_call}` here, with the amount divided by {period}."
        else:
            continue
        yield Finding("warning", message, fix, about=Subject("agent", line.agent), location=line.location)


def _events_wiped(line: RewardLine, agent: Agent) -> list[RewardLine]:
    """The rewards for events that this line mostly wipes.

    Only what comes in the last physics step before a decision is sent, or what ends the episode.
    """
    behavior = agent.behavior
    if not behavior or (behavior.decision_period or 1) == 1 or "decisions" in agent.set_by_code:
        return []
    if line.timing != "step" or line.ends_episode or (line.is_in_action and not behavior.repeats_actions):
        return []
    added = [reward for reward in agent.rewards if reward.call == ADDING_CALLS[line.call] and reward.agent]
    events = [reward for reward in added if reward.timing == "event" and reward.value != 0]
    last_rewards = [reward for reward in agent.rewards if reward.ends_episode]
    # The episode may end right after it, under a further condition or in the script that calls it.
    lost = [event for event in events if not any(_may_be_one(event, last) for last in last_rewards)]
    return list({event.location: event for event in lost}.values())


def _may_be_one(first: RewardLine, second: RewardLine) -> bool:
    """Whether two reward lines may belong to the same event: they share a name, or a place and a value."""
    return first.stable_name == second.stable_name or (first.location, first.value) == (second.location, second.value)
