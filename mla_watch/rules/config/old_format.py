"""The rule on the keys and files of older releases."""

import math
from typing import Any

import yaml

from mla_watch.model.config.slips import OldConfig, OldParameterFile, OldSections, RenamedKey, ReplacedKeys, Slip
from mla_watch.model.config.trainer_schema import MEMORY_DEFAULTS, REPLACED_KEYS
from mla_watch.model.finding import Finding
from mla_watch.rules.rule import Question, Rule

from .wording import finding_at, listed

# `python -m mlagents.trainers.upgrade_config` dies with a KeyError in 1.1.0, as it registers no trainer first.
CONVERTER = "from mlagents.trainers import learn, upgrade_config as u; learn.register_trainer_plugins(); u.main()"
UPGRADE = f'Upgrade it in the trainer\'s Python: `python -c "{CONVERTER}" OLD.yaml NEW.yaml`.'
CONVERTER_NEEDS = {"trainer": "ppo", "use_recurrent": "false"}


@Rule("config-old-format", Question.RUNNING, from_lint=True)
def old_format(config: OldConfig) -> Finding:
    """The config is in the format of an older release, or has one of its keys.

    Today's has behaviors under `behaviors:`, and their settings in sections. The trainer's
    converter, `mlagents.trainers.upgrade_config`, crashes when run as documented; `lint` prints a command that works.
    For an old key it names what replaced it, and for an old curriculum or sampler it prints the new one.
    """
    message = "This is the format from before ML-Agents 0.17, with no `behaviors:` section."
    lacking = [
        f"{key}: {value}"
        for key, value in CONVERTER_NEEDS.items()
        if any(key not in behavior for behavior in config.behaviors)
    ]
    fix = UPGRADE
    if lacking:
        fix = f"Add {listed(lacking)} to each behavior that lacks it, as the converter needs that. {UPGRADE}"
    return finding_at(config.position, "critical", message, fix)


@old_format.also
def old_parameter_file(file: OldParameterFile) -> Finding:
    message = f"This is a {file.kind} file from before ML-Agents 0.17, not a trainer config."
    fix = f"Add this to your trainer config: {_on_one_line('environment_parameters', file.parameters)}"
    return finding_at(file.position, "critical", message, fix)


@old_format.also
def old_sections(slip: OldSections) -> Finding:
    replaced = [*slip.keys, "environment_parameters"] if slip.has_parameters else slip.keys
    new = _on_one_line("environment_parameters", slip.parameters)
    return _old_keys(slip, fix=f"Replace {listed(replaced)} with: {new}")


@old_format.also
def renamed_key(slip: RenamedKey) -> Finding:
    return _old_keys(slip, fix=f"Rename it to `{slip.new_name}`.")


@old_format.also
def replaced_keys(slip: ReplacedKeys) -> Finding:
    sentences = []
    keys = list(slip.keys)
    if slip.values.get("use_recurrent") is True and not slip.has_memory:
        memory = {key: slip.values.get(key, default) for key, default in MEMORY_DEFAULTS.items()}
        line = _on_one_line("memory", memory)
        sentences.append(f"Memory is off. To turn it on, add `network_settings.memory`: {line}.")
        keys.remove("use_recurrent")
    keys_by_successor: dict[str, list[str]] = {}
    for key in keys:
        if REPLACED_KEYS.get(key):
            keys_by_successor.setdefault(REPLACED_KEYS[key], []).append(key)
    sentences += [f"{successor} replaces {listed(old)}." for successor, old in keys_by_successor.items()]
    sentences.append("Take the old key out." if len(slip.keys) == 1 else "Take the old keys out.")
    return _old_keys(slip, fix=" ".join(sentences))


def _old_keys(slip: Slip, fix: str) -> Finding:
    """The warning that some keys are from an older release, with whether the trainer refuses or ignores them."""
    verb, pronoun = ("is", "it") if len(slip.keys) == 1 else ("are", "them")
    effect = "refuses" if slip.is_refused else "ignores"
    message = f"{listed(slip.keys)} {verb} from an older release, and the trainer {effect} {pronoun}."
    return finding_at(slip.position, "warning", message, fix, slip.is_refused)


def _on_one_line(key: str, value: dict[str, Any]) -> str:
    """A key and its section as one line of YAML, for the user to paste.

    Braces survive a terminal's line wrapping, where indents would not.
    """
    text = yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=math.inf)
    return f"`{key}: {text.strip()}`"
