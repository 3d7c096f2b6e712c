"""What to try when a game has gone silent, and no exception says why."""

from mla_watch.launch.project_reading import Reading
from mla_watch.model.failure import Failure
from mla_watch.sources.config.run_options import RunOptions

BACKGROUND = "Run In Background (Project Settings > Player > Resolution and Presentation)"


def silence_advice(options: RunOptions, project: Reading | None) -> str:
    """What to try for a silent game: turn on Run In Background or look for an endless loop, as the project shows."""
    # With --no-graphics a build has no window, and so no focus to lose.
    has_window = not (options.game and options.config.section("engine_settings").get("no_graphics"))
    runs_in_background = project.runs_in_background if project else None
    if not has_window or runs_in_background:
        return "Look for an endless loop in the game."
    if runs_in_background is None:
        return f"Check that {BACKGROUND} is on. If it is, look for an endless loop in the game."
    turn_on = "Turn it on, and build again." if options.game else "Turn it on."
    return f"{BACKGROUND} is off, so the game pauses when its window loses focus. {turn_on}"


def hang(options: RunOptions, project: Reading | None) -> Failure:
    """The failure of a training that we stopped because it made no progress."""
    return Failure("Training hung.", f"{silence_advice(options, project)} Its log is in `run_logs`.", is_passing=True)
