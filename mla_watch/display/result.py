"""How a training ended."""

from rich.text import Text

from mla_watch.training.job import Failure, Result
from mla_watch.wording import duration

from .terminal import Terminal, plain, prose
from .verdict import show_diagnosis

ENDING_STYLES = {
    "finished": "bold green",
    "interrupted": "bold yellow",
    "stopped": "bold yellow",
    "failed": "bold red",
}


def ending_sentence(result: Result) -> str:
    verb = result.ending if result.ending in ("finished", "failed") else f"was {result.ending}"
    reason = f" by {result.reason}" if result.reason and result.ending in ("interrupted", "stopped") else ""
    code = f" (exit code {result.exit_code})" if result.ending == "failed" else ""
    return f"Run {result.run_id} {verb}{reason} after {duration(result.seconds)}{code}."


def show_result(terminal: Terminal, result: Result) -> None:
    if result.diagnosis and any(behavior.summaries for behavior in result.diagnosis.behaviors):
        show_diagnosis(terminal, result.diagnosis)
    terminal.say()
    terminal.say(plain(ending_sentence(result), ENDING_STYLES[result.ending]))
    if result.failure:
        show_failure(terminal, result.failure)
    for model in result.models:
        terminal.verbatim(f"Model: {model}", indent=2)
    if result.run_id_is_free:
        terminal.say("Nothing was trained, so the run-id is still free.", indent=2)
    elif not result.models:
        terminal.say("No final model was saved.", indent=2)
    terminal.verbatim(f"Trainer's output: {result.log}", indent=2, style="dim")
    if result.ending == "interrupted" and result.models:
        terminal.say("To go on, run the same command with --resume.", indent=2)


def show_failure(terminal: Terminal, failure: Failure) -> None:
    terminal.hanging(Text("Cause: ", "bold"), prose(failure.cause), indent=2)
    for line in failure.evidence:
        terminal.say(plain(line, "dim"), indent=4)
    if failure.fix:
        terminal.hanging(Text("Fix: ", "bold"), prose(failure.fix), indent=2)
