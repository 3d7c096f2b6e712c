"""Rewards and forces that come with every rendered frame."""

import itertools
from collections.abc import Iterator

from mla_watch.model.finding import Finding
from mla_watch.model.project.facts import Script

from .declaring import project_rule

# What the script does, and what the agent then does differently.
VERBS = {"reward": ("gives a reward", "earns"), "force": ("adds a force", "moves")}


@project_rule("project-update")
def on_every_frame(script: Script) -> Iterator[Finding]:
    """A reward or a force comes on every frame, in `Update`.

    A training runs many physics steps in each frame, and play runs about one. So the reward or the force has another
    size in each. It is fine if it is multiplied by `Time.deltaTime`, or comes only once.
    """
    for (kind, _), calls in itertools.groupby(script.frame_calls, key=lambda call: (call.kind, call.location.path)):
        first, *others = calls
        script_does, agent_does = VERBS[kind]
        when = "" if first.is_always else " while a condition holds"
        noun = f"{kind}s" if others else kind
        lines = ", ".join([str(first.location), *(str(call.location.line) for call in others)])
        yield Finding(
            "warning",
            f"{script.class_name} {script_does} on every frame of `{first.method}`{when}. A training has far fewer "
            f"frames for each step than play has, so the agent {agent_does} differently in each.",
            f"Move the {noun} at {lines} to `FixedUpdate` or `OnActionReceived`.",
            location=first.location,
        )
