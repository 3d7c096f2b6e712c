"""How a training ended."""

from rich.text import Text

from mla_watch.launch.train.checkpoints.best_model import BestModel
from mla_watch.launch.train.result import Result
from mla_watch.model.failure import Failure
from mla_watch.model.finding import Alert
from mla_watch.model.wording import command_line, plural
from mla_watch.model.words import joined
from mla_watch.runs.diagnose import BehaviorDiagnosis, Diagnosis
from mla_watch.views.console.terminal import Terminal, plain, printable, prose
from mla_watch.views.formats.commands import resume_command

from .verdict import show_verdicts

ENDING_STYLES = {
    "finished": "bold green",
    "interrupted": "bold yellow",
    "stopped": "bold yellow",
    "failed": "bold red",
}


def show_result(terminal: Terminal, result: Result, with_details: bool = False) -> None:
    """The last screen of a training: how it ended, its models, and its verdict with `Next:` last."""
    terminal.say()
    terminal.say(plain(result.sentence, ENDING_STYLES[result.ending]))
    if result.failure:
        show_failure(terminal, result.failure)
    best_models = _best_worth_naming(result)
    if with_details or not any(best.beaten_final for best in best_models) or len(result.models) > 1:
        _show_final_models(terminal, result)
    for best in best_models:
        terminal.verbatim(f"{_best_label(best)}: {best.model}", indent=2)
    if result.failure or with_details:
        terminal.verbatim(f"Trainer's output: {result.log}", indent=2, style="dim")

    from_best = command_line(*result.command_from_best) if best_models and result.command_from_best else None
    # With a final model, `Next:` says how to go on, and a second command would compete with it.
    if from_best and (with_details or not result.models):
        terminal.say("To train on from the best model (steps and lessons start again):", indent=2)
        terminal.verbatim(from_best, indent=4, style="cyan")
    diagnosis = result.diagnosis
    if diagnosis and result.ending == "interrupted" and _needs_way_to_go_on(diagnosis):
        terminal.verbatim(f"To go on: {resume_command(diagnosis)}", indent=2)
    if diagnosis and any(map(_has_something_to_judge, diagnosis.behaviors)):
        terminal.say()
        show_verdicts(terminal, diagnosis, with_details=with_details, follows_result=True)


def _needs_way_to_go_on(diagnosis: Diagnosis) -> bool:
    """Whether it can be resumed, and `Next:` does not say so."""
    actions = [diagnosis.next_action(behavior) for behavior in diagnosis.behaviors if behavior.can_resume]
    return bool(actions) and "resume" not in actions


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


def show_failure(terminal: Terminal, failure: Failure) -> None:
    terminal.hanging(Text("Cause: ", "bold"), prose(failure.cause), indent=2)
    for line in failure.evidence:
        terminal.say(plain(line, "dim"), indent=4)
    if failure.fix:
        terminal.hanging(Text("Fix: ", "bold"), prose(failure.fix), indent=2)


def result_as_message(result: Result) -> str:
    """How a training ended, as a notification. It opens with the status, or with the cause of a failure."""
    verdicts = list(map(_behavior_in_message, result.diagnosis.behaviors)) if result.diagnosis else []
    if result.failure:
        lines = [result.sentence, result.failure.cause + " " + result.failure.fix, *verdicts]
    else:
        lines = [*verdicts, result.sentence]
    lines += [_best_in_message(best) for best in result.best_models if best.beaten_final]
    return joined("\n", map(printable, lines))


def _behavior_in_message(behavior: BehaviorDiagnosis) -> str:
    verdict = behavior.verdict
    parts = [f"{verdict.status.upper()} {behavior.name}, step {behavior.steps_trained:,}:", verdict.headline]
    parts += verdict.evidence
    warnings = dict.fromkeys(_alert_in_message(alert) for alert in behavior.open_alerts if alert.is_pressing)
    if warnings:
        parts.append(f"Open warnings: {', '.join(warnings)}.")
    return joined(" ", [*parts, "Next:", verdict.next_step])


def _alert_in_message(alert: Alert) -> str:
    if alert.symptom_of:
        return f"{alert.rule} (a symptom of {alert.symptom_of})"
    return alert.rule if alert.is_warning else f"{alert.rule} (only a suspect)"


def _best_worth_naming(result: Result) -> list[BestModel]:
    """Each best model that beats the final one, or stands in for it."""
    return [best for best in result.best_models if best.beaten_final or not result.models]


def _best_label(best: BestModel) -> str:
    step = f"step {best.merit.step:,}"
    return f"Best model ({step}, beats the final one)" if best.beaten_final else f"Best model ({step})"


def _best_in_message(best: BestModel) -> str:
    return f"The best model of {best.behavior} is from step {best.merit.step:,}, and beats the final one."
