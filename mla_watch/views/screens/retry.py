"""What a retry will change, and what came of it."""

from collections.abc import Sequence

from rich.text import Text

from mla_watch.launch.retry.advice import Advice, leading_warning
from mla_watch.launch.retry.game_since import GameSince
from mla_watch.launch.retry.retry import ChangesPlanned, ConfigGiven, ConfigSaved, RetryBegun, TriesCompared
from mla_watch.model.events import Event
from mla_watch.model.logs.metrics import figure_text
from mla_watch.model.wording import capitalised
from mla_watch.runs.comparison.outcome import RewardChange
from mla_watch.runs.diagnose import BehaviorDiagnosis, Diagnosis
from mla_watch.runs.differences.settings import Difference
from mla_watch.views.console.terminal import Terminal, plain, prose
from mla_watch.views.formats.comparison_text import source_rows

from .game_changes import change_lines
from .setting_changes import as_yaml

MOST_DIFFERENCES = 12


def show_retry_step(terminal: Terminal, event: Event) -> None:
    """Shows one thing that `retry` tells."""
    match event:
        case RetryBegun(run_id):
            terminal.say(plain(f"Another try of {run_id}", "bold"))
        case ConfigGiven(path, differences):
            terminal.say(f"{path} differs from the run:", indent=2)
            show_differences(terminal, differences, "in the file")
        case ChangesPlanned(advice, typed_edits, is_one_behavior):
            _show_advice(terminal, advice, is_one_behavior)
            for edit in typed_edits:
                terminal.say(plain(f"As typed: {edit}"), indent=2)
        case GameSince():
            _show_game(terminal, event)
        case ConfigSaved(path):
            terminal.verbatim(f"Config: {path}", indent=2)
        case TriesCompared(before, after, rewards):
            show_outcome(terminal, before, after, rewards)


def show_differences(terminal: Terminal, found: Sequence[Difference], where: str) -> None:
    """A line for each setting that differs from the run's. `where` says whose the new value is, as "in the file"."""
    for difference in found[:MOST_DIFFERENCES]:
        old, new = _both_values(difference)
        terminal.say(f"`{difference.key}`: {old} in the run, {new} {where}", indent=4)
    if len(found) > MOST_DIFFERENCES:
        terminal.say(f"and {len(found) - MOST_DIFFERENCES:,} more", indent=4)


def _both_values(difference: Difference) -> tuple[str, str]:
    """A setting's old and new value as text, written so that they read differently. Game arguments stay hidden."""
    if difference.key.endswith(("env_args", "env-args")):
        # They may be secret.
        if difference.old and difference.new:
            return "set", "different"
        return ("set" if difference.old else "unset"), ("set" if difference.new else "unset")
    if as_yaml(difference.old) == as_yaml(difference.new):
        return str(difference.old), str(difference.new)
    return as_yaml(difference.old), as_yaml(difference.new)


def _show_game(terminal: Terminal, since: GameSince) -> None:
    """Prints what has changed in the game since the run that is tried again."""
    rows = source_rows(since.edits.source) if since.edits else []
    way = "`mla-watch compare` of the two runs has all, with `--markdown --with-source`."
    for line in change_lines(since.sentences, rows, way, "Since then: "):
        terminal.say(line, indent=2)
    if since.edits and since.has_changed is False:
        terminal.say("The build is the same, so it does not have these edits. Build the game again.", indent=2)
    elif since.edits is not None and since.has_changed is None:
        terminal.say("No change was found in the agents' scripts and settings, as they are saved.", indent=2)


def _show_advice(terminal: Terminal, advice: Advice, is_one_behavior: bool) -> None:
    for change in advice.changes:
        owner = f" of {change.behavior}" if change.behavior and not is_one_behavior else ""
        reason = f", for {change.reason}" if change.reason else ""
        text = f"`{change.key}`{owner} from {as_yaml(change.old)} to {as_yaml(change.new)}{reason}."
        terminal.hanging(Text("Change: ", "bold"), prose(text), indent=2)
    for remark in advice.remarks:
        terminal.say(remark, indent=2)
    for alert in advice.manual:
        terminal.hanging(plain(f"{alert.rule}: ", "bold"), prose(alert.message), indent=2)
        terminal.say(f"No setting fixes this. {alert.advice}", indent=4)


def show_outcome(terminal: Terminal, before: Diagnosis, after: Diagnosis, rewards: Sequence[RewardChange]) -> None:
    """Prints whether the retry helped each behavior: what became of its warnings, reward and success rate."""
    terminal.say()
    terminal.say(plain(f"{after.run_id} against {before.run_id}", "bold"))
    earlier = {behavior.name: behavior for behavior in before.behaviors}
    for behavior in after.behaviors:
        lead = plain(f"{behavior.name}: " if len(after.behaviors) > 1 else "")
        then = earlier.get(behavior.name)
        sentences = _warning_sentences(then, behavior)
        own = [change for change in rewards if change.behavior == behavior.name]
        sentences += map(_reward_sentence, own)
        if own and not any(change.is_comparable for change in own):
            sentences.append("There is no success rate to go by, so the two cannot be judged. Watch them play.")
        if then and abs(behavior.steps_trained - then.steps_trained) > then.steps_trained / 5:
            sentences.append(f"It trained for {behavior.steps_trained:,} steps, against {then.steps_trained:,}.")
        terminal.hanging(lead, prose(" ".join(sentences) or "There is nothing to compare."), indent=2)
    terminal.say(plain("That is one seed of each, so a small difference may be luck.", "dim"), indent=2)


def _warning_sentences(before: BehaviorDiagnosis | None, after: BehaviorDiagnosis) -> list[str]:
    """What became of the warning that the try was for, and which others are open."""
    still_open = list(dict.fromkeys(alert.rule for alert in after.open_alerts if alert.is_warning))
    target = leading_warning(before) if before else None
    sentences = []
    if target and target.rule in still_open:
        sentences.append(f"The warning {target.rule} is still there.")
        still_open.remove(target.rule)
    elif target and after.last_step < target.fired_step:
        sentences.append(f"This run is too short to show whether {target.rule} is gone.")
    elif target:
        sentences.append(f"The warning {target.rule} is gone.")
    if still_open:
        sentences.append(f"Open now: {', '.join(still_open)}.")
    return sentences


def _reward_sentence(change: RewardChange) -> str:
    if not change.is_comparable:
        return f"The rewards have changed, so {change.metric} cannot be compared."
    figures = (
        f"it ends at {figure_text(change.metric, change.after)}, against {figure_text(change.metric, change.before)}"
    )
    if change.lessons_gained:
        way = "a later" if change.lessons_gained > 0 else "an earlier"
        return f"It ends in {way} lesson, so the {change.metric} is for another task: {figures}."
    name = capitalised(change.metric)
    way = "better" if change.after > change.before else "worse"
    if not change.is_large:
        return f"{name} is about the same: {figures}."
    if not change.is_beyond_noise:
        return f"{name} may be {way}: {figures}, but the curves are too short or noisy to be sure."
    return f"{name} is {way}: {figures}."
