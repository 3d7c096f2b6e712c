"""The decisions that agents have made, and that no trajectory has brought to the trainer yet.

With a long `time_horizon`, that is the whole of every episode under way.
"""

from __future__ import annotations

from collections import Counter
from typing import Any


def unseen_decisions(processor: Any) -> dict[str, int]:
    """By agent, the decisions that an `AgentProcessor` holds of the episode that the trainer will hear of next."""
    decisions: Counter[str] = Counter()
    ended = set()
    # With `threaded`, the game plays on meanwhile, so each container is copied first.
    for queue in processor._trajectory_queues[:1]:
        for trajectory in list(queue._queue.queue):
            if trajectory.agent_id in ended:
                continue
            decisions[trajectory.agent_id] += len(trajectory.steps)
            if trajectory.steps[-1].done:
                # It has not lived through its last decision, and would seem to outlast the others of its length.
                decisions[trajectory.agent_id] -= 1
                ended.add(trajectory.agent_id)
    for agent, gathered in processor._experience_buffers.copy().items():
        if gathered and agent not in ended:
            decisions[agent] += len(gathered)
    return decisions
