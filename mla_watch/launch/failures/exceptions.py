"""Words for an exception in the game that has stopped it from sending."""

from mla_watch.launch.project_reading import Reading
from mla_watch.model.failure import Failure
from mla_watch.rules.game.game_errors import fix_for, where
from mla_watch.sources.config.run_options import RunOptions

from .game_log import Thrown
from .silence import silence_advice


def silenced_by(thrown: Thrown, options: RunOptions, project: Reading | None = None) -> Failure:
    """For a game that was playing."""
    pause = "" if options.game else " Check that the Editor is not paused."
    otherwise = f"That may not be all. {silence_advice(options, project)}{pause}"
    return exception_failure(thrown, "The game stopped sending", otherwise, is_passing=bool(options.game))


def exception_failure(thrown: Thrown, silence: str, otherwise: str, is_passing: bool = False) -> Failure:
    """`silence` is what the trainer saw. `otherwise` is what else to try, unless the exception surely is the cause."""
    line = thrown.line
    cause = f"{silence}, and its log has an exception{where(line)}."
    fix = f"{fix_for(line)} {otherwise}"
    if line.stops_sending:
        cause = f"An exception{where(line)} stops the game from sending anything to the trainer."
        fix = f"{fix_for(line)} Unity's Console shows it when you press Play."
    if thrown.lesson:
        parameter, lesson = thrown.lesson
        cause += f" It began just after `{parameter}` went to the lesson {lesson!r}."
        fix += " Check that the game can handle that lesson's value."
    return Failure(cause, fix, (f"{thrown.file}: {line.text}",), is_passing)
