"""Keys and files of older releases, and what replaced them."""

import math
from typing import Any

import yaml

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.sources.config.trainer_config import TrainerConfig

from .collector import Collector
from .repair import NAMES, Place, Repair, listed

# `python -m mlagents.trainers.upgrade_config` dies with a KeyError in 1.1.0, as it registers no trainer first.
CONVERTER = "from mlagents.trainers import learn, upgrade_config as u; learn.register_trainer_plugins(); u.main()"
UPGRADE = f'Upgrade it in the trainer\'s Python: `python -c "{CONVERTER}" OLD.yaml NEW.yaml`.'
RENAMED = {
    "trainer": "trainer_type",
    "pretraining": "behavioral_cloning",
    "play_against_current_self_ratio": "play_against_latest_model_ratio",
    "sampler-type": "sampler_type",
}
REPLACED = {
    key: successor
    for keys, successor in [
        ("num_update train_interval", "`hyperparameters.steps_per_update`"),
        ("reward_signal_num_update", "`hyperparameters.reward_signal_steps_per_update`"),
        ("use_recurrent", "`network_settings.memory`"),
        ("use_curiosity curiosity_strength curiosity_enc_size", "`reward_signals.curiosity`"),
        ("brain_to_imitate batches_per_epoch", "`behavioral_cloning`"),
        ("summary_path model_path", "`--results-dir`"),
        ("save_freq", "a behavior's `checkpoint_interval`"),
        ("cpu", "`torch_settings.device`"),
        ("resampling-interval graph_scope", ""),
    ]
    for key in keys.split()
}
OLD_SECTIONS = ("curriculum", "parameter_randomization")


def check_old_file(config: TrainerConfig, problems: Collector) -> bool:
    """Whether the whole file is of a release before 0.17."""
    keys = {key for name in config.data for key in config.section(name)}
    if config.is_old_format:
        message, fix = "This is the format from before ML-Agents 0.17, with no `behaviors:` section.", UPGRADE
        entries = [config.section("default") | config.section(name) for name in config.data if name != "default"]
        needs = {"trainer": "ppo", "use_recurrent": "false"}
        if lacking := [f"{key}: {value}" for key, value in needs.items() if any(key not in e for e in entries)]:
            fix = f"Add {listed(lacking)} to each behavior that lacks it, as the converter needs that. {UPGRADE}"
    elif keys & {"thresholds", "sampler-type"} and not config.data.keys() & set(schema.SECTIONS):
        kind = "curriculum" if "thresholds" in keys else "sampler"
        message = f"This is a {kind} file from before ML-Agents 0.17, not a trainer config."
        fix = f"Add this to your trainer config: {_as_parameters({}, config.data)}"
    else:
        return False
    problems.add("config-old-format", "critical", (next(iter(config.data)),), message, fix)
    return True


def without_old_keys(repair: Repair, place: Place) -> bool:
    """Reports the section's old keys as one finding, and takes them out."""
    content = place.content
    if place.section is NAMES:
        return False
    if not place.path and (
        old := [key for key in OLD_SECTIONS if key in content and not isinstance(content[key], list)]
    ):
        current = as_mapping(content.get("environment_parameters"))
        new = _as_parameters(current, *(content.pop(key) for key in old))
        fix = f"Replace {listed([*old, 'environment_parameters'] if current else old)} with: {new}"
    elif old := [key for key in content if RENAMED.get(key) in place.section.keys][:1]:
        fix = f"Rename it to `{RENAMED[old[0]]}`."
        repair.move(place, old[0], (*place.path, RENAMED[old[0]]))
    elif old := [key for key in content if key in REPLACED]:
        # These two had a meaning only beside `use_recurrent`.
        old += [
            key
            for key in schema.MEMORY_DEFAULTS
            if key in content and key not in place.section.keys and "use_recurrent" in old
        ]
        fix = _what_replaced({key: content.pop(key) for key in old}, has_memory="memory" in content)
    else:
        return False
    verb, them = ("is", "it") if len(old) == 1 else ("are", "them")
    effect = "ignores" if place.section.lenient else "refuses"
    message = f"{listed(old)} {verb} from an older release, and the trainer {effect} {them}."
    repair.problems.add("config-old-format", "warning", (*place.path, old[0]), message, fix)
    repair.was_refused |= not place.section.lenient
    return True


def _what_replaced(old: dict[str, Any], has_memory: bool) -> str:
    sentences = []
    wants_memory = old.get("use_recurrent") is True and not has_memory
    if wants_memory:
        memory = {key: old.get(key, default) for key, default in schema.MEMORY_DEFAULTS.items()}
        sentences.append(f"Memory is off. To turn it on, add `network_settings.memory`: {_one_line('memory', memory)}.")
    for successor in dict.fromkeys(REPLACED.get(key) for key in old if not (wants_memory and key == "use_recurrent")):
        if successor:
            sentences.append(f"{successor} replaces {listed(key for key in old if REPLACED.get(key) == successor)}.")
    return " ".join([*sentences, f"Take the old {'key' if len(old) == 1 else 'keys'} out."])


def _as_parameters(current: dict[str, Any], *sections: Any) -> str:
    """Made here, because the trainer's converter writes lessons that the trainer itself refuses."""
    parameters: dict[str, Any] = {}
    for name, entry in (item for section in sections for item in as_mapping(section).items()):
        old = {key.replace("-", "_"): value for key, value in as_mapping(entry).items()}
        if "sampler_type" in old:
            kind = old.pop("sampler_type")
            parameters[name] = {"sampler_type": kind, "sampler_parameters": old.get("sampler_parameters", old)}
        elif "curriculum" in old:
            parameters[name] = old
        for parameter, values in as_mapping(old.get("parameters")).items():
            parameters[parameter] = {
                "curriculum": _lessons(name, old, values if isinstance(values, list) else [values])
            }
    return _one_line("environment_parameters", parameters | current)


def _lessons(behavior: str, old: dict[str, Any], values: list[Any]) -> list[dict[str, Any]]:
    thresholds = old["thresholds"] if isinstance(old.get("thresholds"), list) else []
    shared = {"behavior": behavior} | {key: value for key, value in old.items() if key in schema.CRITERIA.keys}
    lessons = [
        {"name": f"Lesson{i}", "value": as_number(value)} for i, value in enumerate(values[: len(thresholds) + 1])
    ]
    pairs = zip(lessons[:-1], thresholds, strict=False)
    return [*({**lesson, "completion_criteria": shared | {"threshold": bar}} for lesson, bar in pairs), *lessons[-1:]]


def _one_line(key: str, value: dict[str, Any]) -> str:
    """Braces survive a terminal's line wrapping, where indents would not."""
    return f"`{key}: {yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=math.inf).strip()}`"
