"""How long a launch usually takes from one summary to the next."""

import numpy as np

from mla_watch.sources.logs.history import History

# Pace changes over a run, so only the latest summaries tell it.
RECENT_SUMMARIES = 50
# The longest tenth of the waits hold checkpoints and long updates, and are not ordinary.
ORDINARY_PERCENT = 90


def usual_wait(history: History) -> float | None:
    """Seconds between summaries in this launch: about the longest that is still ordinary."""
    launch_start = history.launch_starts[-1] if history.launch_starts else 0
    start = max(launch_start, len(history.steps) - RECENT_SUMMARIES)
    waits = np.sort(np.diff(history.wall_times[start:]))
    if not len(waits):
        return None
    return float(waits[len(waits) * ORDINARY_PERCENT // 100])


def knows_pace(history: History) -> bool:
    """Whether this launch has logged enough to say how long a summary takes."""
    return history.has_points_in_file and usual_wait(history) is not None
