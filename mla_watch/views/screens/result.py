"""How a training ended."""

from rich.text import Text

from mla_watch.launch.train.checkpoints.best_model import BestModel
from mla_watch.launch.train.result import Result
from mla_watch.model.failure import Failure
from mla_watch.model.finding import Alert
from mla_watch.model.wording import command_line, number, percent, plural
from mla_watch.model.words import joined
from mla_watch.views.console.terminal import Terminal, plain, printable, prose

from .verdict import show_diagnosis

ENDING_STYLES = {
    "finished": "bold green",
    "interrupted": "bold yellow",
    "stopped": "bold yellow",
    "failed": "bold red",
}
MODEL_USES = {"evaluate": "To watch it play", "model": "To use it in Unity"}


def show_result(terminal: Terminal, result: Result) -> None:
    behaviors = result.diagnosis.behaviors if result.diagnosis else ()
    if result.diagnosis and any(each.summaries or each.steps_trained or each.open_alerts for each in behaviors):
        show_diagnosis(terminal, result.diagnosis)
    terminal.say()
    terminal.say(plain(result.sentence, ENDING_STYLES[result.ending]))
    if result.failure:
        show_failure(terminal, result.failure)
    for model in result.models:
        terminal.verbatim(f"Model: {model}", indent=2)
    if result.run_id_is_free:
        lost = f"It ended after {plural(result.unsaved_steps, 'step')} with nothing saved"
        why = lost if result.unsaved_steps else "Nothing was trained"
        terminal.say(f"{why}, so the run-id is still free.", indent=2)
    elif not result.models and result.earlier_models:
        terminal.say("This launch saved no new final model. The one from before is unchanged.", indent=2)
        for model in result.earlier_models:
            terminal.verbatim(f"Model: {model}", indent=2)
    elif not result.models:
        terminal.say("No final model was saved.", indent=2)
    _show_best(terminal, result)
    terminal.verbatim(f"Trainer's output: {result.log}", indent=2, style="dim")
    for command in result.diagnosis.model_commands if result.diagnosis and not result.failure else ():
        terminal.verbatim(f"{MODEL_USES[command[1]]}: {command_line(*command)}", indent=2, style="cyan")
    if result.ending == "interrupted" and result.models and not result.run_id_is_free:
        terminal.say("To go on, run the same command with --resume.", indent=2)


def show_failure(terminal: Terminal, failure: Failure) -> None:
    terminal.hanging(Text("Cause: ", "bold"), prose(failure.cause), indent=2)
    for line in failure.evidence:
        terminal.say(plain(line, "dim"), indent=4)
    if failure.fix:
        terminal.hanging(Text("Fix: ", "bold"), prose(failure.fix), indent=2)


def result_as_message(result: Result) -> str:
    """For a notification, which has no room for the whole verdict."""
    lines = [result.sentence, *([result.failure.cause + f" {result.failure.fix}"] if result.failure else [])]
    for behavior in result.diagnosis.behaviors if result.diagnosis else ():
        warnings = ", ".join(filter(None, map(_in_message, behavior.open_alerts))) or "none"
        rate = behavior.breakdown.success_rate if behavior.breakdown else None
        success = "" if rate is None else f"Success rate: {percent(rate)}. "
        lines.append(
            f"{behavior.name}, step {behavior.steps_trained:,}: {behavior.verdict.answers[0].detail}. {success}"
            f"Open warnings: {warnings}. Next: " + behavior.verdict.next_step
        )
    return joined(
        "\n", map(printable, [*lines, *(_best_sentence(best) for best in result.best_models if best.beaten_final)])
    )


def _in_message(alert: Alert) -> str:
    if not alert.is_pressing:
        return ""
    if alert.symptom_of:
        return f"{alert.rule} (a symptom of {alert.symptom_of})"
    return alert.rule if alert.is_warning else f"{alert.rule} (only a suspect)"


def _show_best(terminal: Terminal, result: Result) -> None:
    worth_naming = [best for best in result.best_models if best.beaten_final or not result.models]
    for best in worth_naming:
        terminal.say(plain(_best_sentence(best), "bold"), indent=2)
        terminal.verbatim(f"Best model: {best.model}", indent=2)
    if worth_naming and result.command_from_best:
        terminal.say("To train on from it (steps and lessons start again):", indent=2)
        terminal.verbatim(command_line(*result.command_from_best), indent=4, style="cyan")


def _best_sentence(best: BestModel) -> str:
    merit, final = best.merit, best.beaten_final
    text = f"The best model of {best.behavior} is from step {merit.step:,}"
    if final is None:
        return f"{text}, with {merit.metric} {number(merit.score)}."
    if final.lesson != merit.lesson:
        return f"{text}, and beats the final one: it is from a later lesson."
    return f"{text}, and beats the final one: {merit.metric} {number(merit.score)} against {number(final.score)}."
