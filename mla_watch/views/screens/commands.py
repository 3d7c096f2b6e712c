"""The commands that a diagnosis leads to, as the user would type them."""

from mla_watch.model.wording import command_line
from mla_watch.runs.diagnose import Diagnosis


def playtest_command(diagnosis: Diagnosis) -> str | None:
    """The `playtest` command that finds out whether a suspect in the game is the cause, if one applies."""
    return command_line("mla-watch", "playtest", diagnosis.typed_name) if diagnosis.can_playtest else None


def retry_command(diagnosis: Diagnosis) -> str | None:
    """The `retry` command that tries the verdict's change or checks an edit of the game, if one applies."""
    return command_line("mla-watch", "retry", diagnosis.typed_name) if diagnosis.can_retry else None


def watch_model_command(diagnosis: Diagnosis) -> str | None:
    """The `evaluate` command that plays the model at normal speed, if there is a model worth using."""
    if not (diagnosis.has_model_to_use and diagnosis.has_weights):
        return None
    return command_line("mla-watch", "evaluate", diagnosis.typed_name, "--time-scale", "1", "--episodes", "10")


def copy_model_command(diagnosis: Diagnosis) -> str | None:
    """The `model` command that copies the model into the Unity project, if there is a model worth using."""
    if not diagnosis.has_model_to_use:
        return None
    return command_line("mla-watch", "model", diagnosis.typed_name, "--to", "Assets/Models")
