"""How a training ended."""

from rich.text import Text

from mla_watch.launch.train.checkpoints.best_model import BestModel
from mla_watch.launch.train.result import Result
from mla_watch.model.failure import Failure
from mla_watch.model.finding import Alert
from mla_watch.model.wording import command_line, number, percent, plural
from mla_watch.model.words import joined
from mla_watch.runs.diagnose import BehaviorDiagnosis, Diagnosis
from mla_watch.views.console.terminal import Terminal, plain, printable, prose

from .commands import copy_model_command, watch_model_command
from .verdict import show_diagnosis

ENDING_STYLES = {
    "finished": "bold green",
    "interrupted": "bold yellow",
    "stopped": "bold yellow",
    "failed": "bold red",
}


def show_result(terminal: Terminal, result: Result) -> None:
    """The last screen of a training: its verdict, how it ended, its models, and what to do with them."""
    if result.diagnosis and any(map(_has_something_to_judge, result.diagnosis.behaviors)):
        show_diagnosis(terminal, result.diagnosis)
    terminal.say()
    terminal.say(plain(result.sentence, ENDING_STYLES[result.ending]))
    if result.failure:
        show_failure(terminal, result.failure)
    _show_final_models(terminal, result)
    _show_best(terminal, result)
    terminal.verbatim(f"Trainer's output: {result.log}", indent=2, style="dim")
    if result.diagnosis and not result.failure:
        _show_uses_of_model(terminal, result.diagnosis)
    if result.ending == "interrupted" and result.models and not result.run_id_is_free:
        terminal.say("To go on, run the same command with --resume.", indent=2)


def _has_something_to_judge(behavior: BehaviorDiagnosis) -> bool:
    return bool(behavior.summaries or behavior.steps_trained or behavior.open_alerts)


def _show_final_models(terminal: Terminal, result: Result) -> None:
    for model in result.models:
        terminal.verbatim(f"Model: {model}", indent=2)
    if result.run_id_is_free:
        why = "Nothing was trained"
        if result.unsaved_steps:
            why = f"It ended after {plural(result.unsaved_steps, 'step')} with nothing saved"
        terminal.say(f"{why}, so the run-id is still free.", indent=2)
    elif not result.models and result.earlier_models:
        terminal.say("This launch saved no new final model. The one from before is unchanged.", indent=2)
        for model in result.earlier_models:
            terminal.verbatim(f"Model: {model}", indent=2)
    elif not result.models:
        terminal.say("No final model was saved.", indent=2)


def _show_uses_of_model(terminal: Terminal, diagnosis: Diagnosis) -> None:
    uses = {"To watch it play": watch_model_command(diagnosis), "To use it in Unity": copy_model_command(diagnosis)}
    for purpose, command in uses.items():
        if command:
            terminal.verbatim(f"{purpose}: {command}", indent=2, style="cyan")


def show_failure(terminal: Terminal, failure: Failure) -> None:
    terminal.hanging(Text("Cause: ", "bold"), prose(failure.cause), indent=2)
    for line in failure.evidence:
        terminal.say(plain(line, "dim"), indent=4)
    if failure.fix:
        terminal.hanging(Text("Fix: ", "bold"), prose(failure.fix), indent=2)


def result_as_message(result: Result) -> str:
    """How a training ended, as the short text of a notification, which has no room for the whole verdict."""
    lines = [result.sentence]
    if result.failure:
        lines.append(result.failure.cause + " " + result.failure.fix)
    if result.diagnosis:
        lines += map(_behavior_in_message, result.diagnosis.behaviors)
    lines += [_best_sentence(best) for best in result.best_models if best.beaten_final]
    return joined("\n", map(printable, lines))


def _behavior_in_message(behavior: BehaviorDiagnosis) -> str:
    text = f"{behavior.name}, step {behavior.steps_trained:,}: {behavior.verdict.answers[0].detail}. "
    if behavior.breakdown and behavior.breakdown.success_rate is not None:
        text += f"Success rate: {percent(behavior.breakdown.success_rate)}. "
    warnings = ", ".join(_alert_in_message(alert) for alert in behavior.open_alerts if alert.is_pressing)
    return f"{text}Open warnings: {warnings or 'none'}. Next: " + behavior.verdict.next_step


def _alert_in_message(alert: Alert) -> str:
    if alert.symptom_of:
        return f"{alert.rule} (a symptom of {alert.symptom_of})"
    return alert.rule if alert.is_warning else f"{alert.rule} (only a suspect)"


def _show_best(terminal: Terminal, result: Result) -> None:
    """Prints each best model that beats the final one or stands in for it, and how to train on from it."""
    worth_naming = [best for best in result.best_models if best.beaten_final or not result.models]
    for best in worth_naming:
        terminal.say(plain(_best_sentence(best), "bold"), indent=2)
        terminal.verbatim(f"Best model: {best.model}", indent=2)
    if worth_naming and result.command_from_best:
        terminal.say("To train on from it (steps and lessons start again):", indent=2)
        terminal.verbatim(command_line(*result.command_from_best), indent=4, style="cyan")


def _best_sentence(best: BestModel) -> str:
    merit = best.merit
    final = best.beaten_final
    text = f"The best model of {best.behavior} is from step {merit.step:,}"
    if final is None:
        return f"{text}, with {merit.metric} {number(merit.score)}."
    if final.lesson != merit.lesson:
        return f"{text}, and beats the final one: it is from a later lesson."
    return f"{text}, and beats the final one: {merit.metric} {number(merit.score)} against {number(final.score)}."
