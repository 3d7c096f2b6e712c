"""Words for an exception in the game that has stopped it from sending."""

from mla_watch.launch.project_reading import Reading
from mla_watch.model.failure import Failure
from mla_watch.rules.descriptions.unity_log import fix_for_exception, where_logged
from mla_watch.sources.config.run_options import RunOptions

from .game_log import Thrown
from .silence import silence_advice


def silenced_by(thrown: Thrown, options: RunOptions, project: Reading | None = None) -> Failure:
    """Blames an exception for the silence of a game that was playing."""
    otherwise = f"That may not be all. {silence_advice(options, project)}"
    if not options.game:
        otherwise += " Check that the Editor is not paused."
    return exception_failure(thrown, "The game stopped sending", otherwise, is_passing=bool(options.game))


def exception_failure(thrown: Thrown, silence: str, otherwise: str, is_passing: bool = False) -> Failure:
    """Blames an exception for a silence, as firmly as the exception allows.

    `silence` is what the trainer saw. `otherwise` is what else to try, unless the exception surely is the cause.
    """
    line = thrown.line
    if line.stops_sending:
        cause = f"An exception{where_logged(line)} stops the game from sending anything to the trainer."
        fix = f"{fix_for_exception(line)} Unity's Console shows it when you press Play."
    else:
        cause = f"{silence}, and its log has an exception{where_logged(line)}."
        fix = f"{fix_for_exception(line)} {otherwise}"
    if thrown.lesson:
        parameter, lesson = thrown.lesson
        cause += f" It began just after `{parameter}` went to the lesson {lesson!r}."
        fix += " Check that the game can handle that lesson's value."
    return Failure(cause, fix, evidence=(f"{thrown.file}: {line.text}",), is_passing=is_passing)
