"""What a retry will change, and what came of it."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from mla_watch.launch.retry import Plan, leading_warning
from mla_watch.model.logs.metrics import figure_text
from mla_watch.model.wording import as_typed, capitalised
from mla_watch.runs.comparison.outcome import RewardChange
from mla_watch.runs.diagnose import Diagnosis
from mla_watch.runs.differences.settings import Difference
from mla_watch.views.console.terminal import Terminal, plain, prose

MOST_DIFFERENCES = 12


def show_differences(terminal: Terminal, found: Sequence[Difference], where: str) -> None:
    """`where` says whose the new value is, such as "in the file"."""
    for each in found[:MOST_DIFFERENCES]:
        if each.key.endswith(("env_args", "env-args")):
            # They may be secret.
            old, new = "set" if each.old else "unset", ("different" if each.old else "set") if each.new else "unset"
        else:
            old, new = _as_yaml(each.old), _as_yaml(each.new)
            if old == new:
                old, new = str(each.old), str(each.new)
        terminal.say(f"`{each.key}`: {old} in the run, {new} {where}", indent=4)
    if len(found) > MOST_DIFFERENCES:
        terminal.say(f"and {len(found) - MOST_DIFFERENCES:,} more", indent=4)


def brief(difference: Difference) -> str:
    """As in `beta 0.005 to 0.01`."""
    *_, section, name = ("", *difference.key.split("."))
    name = f"{section}.{name}" if name in ("strength", "gamma", "value", "threshold") else name
    # The game's arguments may be secret, and a path is long.
    if name in ("env_args", "env_path", "demo_path"):
        return f"other {name}"
    return f"{name} {_as_yaml(difference.old)} to {_as_yaml(difference.new)}"


def show_plan(terminal: Terminal, plan: Plan, is_one_behavior: bool) -> None:
    for change in plan.changes:
        owner = f" of {change.behavior}" if change.behavior and not is_one_behavior else ""
        reason = f", for {change.reason}" if change.reason else ""
        text = f"`{change.key}`{owner} from {_as_yaml(change.old)} to {_as_yaml(change.new)}{reason}."
        terminal.hanging(Text("Change: ", "bold"), prose(text), indent=2)
    for remark in plan.remarks:
        terminal.say(remark, indent=2)
    for alert in plan.manual:
        terminal.hanging(plain(f"{alert.rule}: ", "bold"), prose(alert.message), indent=2)
        terminal.say(f"No setting fixes this. {alert.advice}", indent=4)


def show_outcome(terminal: Terminal, before: Diagnosis, after: Diagnosis, rewards: Sequence[RewardChange]) -> None:
    terminal.say()
    terminal.say(plain(f"{after.run_id} against {before.run_id}", "bold"))
    earlier = {behavior.name: behavior for behavior in before.behaviors}
    for behavior in after.behaviors:
        lead = plain(f"{behavior.name}: " if len(after.behaviors) > 1 else "")
        then = earlier.get(behavior.name)
        still_open = list(dict.fromkeys(alert.rule for alert in behavior.open_alerts if alert.is_warning))
        sentences = []
        if then and (target := leading_warning(then)):
            if target.rule in still_open:
                sentences.append(f"The warning {target.rule} is still there.")
            elif behavior.last_step < target.fired_step:
                sentences.append(f"This run is too short to show whether {target.rule} is gone.")
            else:
                sentences.append(f"The warning {target.rule} is gone.")
            still_open = [rule for rule in still_open if rule != target.rule]
        if still_open:
            sentences.append(f"Open now: {', '.join(still_open)}.")
        own = [each for each in rewards if each.behavior == behavior.name]
        sentences += map(_reward_sentence, own)
        if own and not any(each.is_comparable for each in own):
            sentences.append("There is no success rate to go by, so the two cannot be judged. Watch them play.")
        if then and abs(behavior.steps_trained - then.steps_trained) > then.steps_trained / 5:
            sentences.append(f"It trained for {behavior.steps_trained:,} steps, against {then.steps_trained:,}.")
        terminal.hanging(lead, prose(" ".join(sentences) or "There is nothing to compare."), indent=2)
    terminal.say(plain("That is one seed of each, so a small difference may be luck.", "dim"), indent=2)


def _reward_sentence(change: RewardChange) -> str:
    if not change.is_comparable:
        return f"The rewards have changed, so {change.metric} cannot be compared."
    figures = (
        f"it ends at {figure_text(change.metric, change.after)}, against {figure_text(change.metric, change.before)}"
    )
    if change.lessons_gained:
        way = "a later" if change.lessons_gained > 0 else "an earlier"
        return f"It ends in {way} lesson, so the {change.metric} is for another task: {figures}."
    name, way = capitalised(change.metric), "better" if change.after > change.before else "worse"
    if not change.is_large:
        return f"{name} is about the same: {figures}."
    if not change.is_beyond_noise:
        return f"{name} may be {way}: {figures}, but the curves are too short or noisy to be sure."
    return f"{name} is {way}: {figures}."


def _as_yaml(value: Any) -> str:
    if isinstance(value, bool) or value is None:
        return "unset" if value is None else str(value).lower()
    return as_typed(value) if isinstance(value, int | float) else str(value)
