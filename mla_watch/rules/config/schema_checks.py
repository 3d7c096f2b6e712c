"""Checks keys and values against the schema: what the trainer would refuse, or silently drop."""

import re
from typing import Any

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.model.config.trainer_schema import Kind, Section
from mla_watch.model.wording import did_you_mean, nearest
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.config.yaml_file import KeyPath

from .collector import Collector


class SchemaCheck:
    def __init__(self, config: TrainerConfig, problems: Collector) -> None:
        self._config, self._problems = config, problems

    def run(self) -> None:
        self._section(self._problems.document.data, schema.TOP, ())

    def _bad(self, at: KeyPath, message: str, fix: str) -> None:
        self._problems.add("config-bad-value", "critical", at, message, fix)

    def _value(self, value: Any, kind: Kind, at: KeyPath) -> None:
        if isinstance(kind, Section):
            self._section(value, kind, at)
        elif isinstance(kind, str):
            getattr(self, f"_{kind}")(value, at)
        elif isinstance(kind, tuple):
            if value not in kind:
                fix = f"Use one of {', '.join(kind)}.{did_you_mean(str(value), kind, 1)}"
                self._problems.add("config-unknown-key", "warning", at, f"The trainer refuses {value!r} here.", fix)
        elif kind in (int, float):
            self._number(value, kind, at)
        elif kind is bool and isinstance(value, str):
            message = f"{value!r} is text, which the trainer takes as true."
            self._problems.add("config-bad-value", "warning", at, message, "Write true or false, with no quotes.")
        elif kind is list and at[-1] != "intervals" and not isinstance(value, list | str | dict):
            self._bad(at, "This must be a list.", "Write it like [a, b].")

    def _number(self, value: Any, kind: type, at: KeyPath) -> None:
        try:
            int(float(value)) if at[-1] == "max_steps" else kind(value)
        except (TypeError, ValueError, OverflowError):
            text = str(value)
            meant = as_number(re.sub(r"[,' ](?=\d{3}\b)", "", text) if not text.startswith("0,") else "")
            meant = as_number(text.replace(",", ".")) if meant is None else meant
            whole = meant is not None and (kind is int or meant.is_integer())
            fix = "Write a plain number." if meant is None else f"Write {int(meant) if whole else meant}."
            what = "a whole number in plain digits" if kind is int else "a number"
            self._bad(at, "The value is missing." if value is None else f"{text[:60]!r} is not {what}.", fix)

    def _is_section(self, value: Any, at: KeyPath) -> bool:
        if not isinstance(value, dict):
            name = f"`{at[-1]}`" if at else "The file"
            state = "is empty" if value is None else "must hold `key: value` lines"
            fix = "Indent its settings under it, or delete it." if at else "Start from config/trainer_config.yaml."
            self._bad(at, f"{name} {state}.", fix)
        return isinstance(value, dict)

    def _section(self, value: Any, section: Section, at: KeyPath) -> None:
        if not self._is_section(value, at):
            return
        for key, item in as_mapping(value).items():
            if key not in section.keys:
                self._unknown(key, section, at)
            elif item is not None or key not in section.optional:
                self._value(item, section.keys[key], (*at, key))
        for key in section.required:
            if key not in value and not self._is_inherited((*at, key)):
                self._bad(at, f"`{key}` is missing.", "Add it.")

    def _is_inherited(self, at: KeyPath) -> bool:
        return at[0] == "behaviors" and ("default_settings", *at[2:]) in self._problems.document.lines

    def _unknown(self, key: str, section: Section, at: KeyPath) -> None:
        trainers = [name for name, known in schema.HYPERPARAMETERS.items() if key in known.keys]
        if at[-1:] == ("hyperparameters",) and trainers:
            fix = f"It is a setting of {' or '.join(trainers)} only. Delete it."
        elif key in schema.HOMES:
            fix = f"It belongs under {schema.HOMES[key]}. Check the indentation.".replace("under the top", "at the top")
        elif close := nearest(key, section.keys, 1):
            fix = f"Did you mean `{close[0]}`?"
        elif not at:
            fix = "A behavior's name goes under `behaviors:`. Settings of mla-watch go in mla-watch.yaml."
        else:
            fix = "Delete it, unless your trainer is newer or has a plugin that knows it."
        effect = "ignores it and says nothing" if section.lenient else "refuses it"
        message = f"`{key}` is not a setting here, and the trainer {effect}."
        self._problems.add("config-unknown-key", "warning", (*at, key), message, fix)

    def _behaviors(self, value: Any, at: KeyPath) -> None:
        if self._is_section(value, at):
            for name, entry in as_mapping(value).items():
                self._behavior(entry, (*at, name))

    def _trainer_type(self, at: KeyPath) -> Any:
        entry = (
            self._config.section("default_settings") if len(at) == 1 else self._config.section("behaviors")[str(at[1])]
        )
        inherited = self._config.data.get("default_settings")
        default = None if inherited is None or len(at) == 1 else as_mapping(inherited).get("trainer_type", "ppo")
        return as_mapping(entry).get("trainer_type", default)

    def _behavior(self, value: Any, at: KeyPath) -> None:
        self._section(value, schema.BEHAVIOR, at)
        kind, default = self._trainer_type(at), self._config.section("default_settings").get("trainer_type", "ppo")
        if (release := schema.NEWER_TRAINERS.get(str(kind))) and "trainer_type" in as_mapping(value):
            message = f"`{kind}` came with ML-Agents {release}, and an older trainer refuses it."
            fix = "`mla-watch doctor` shows your trainer's version. With an older one, use `poca` or `ppo`."
            self._problems.add("config-unknown-key", "note", (*at, "trainer_type"), message, fix)
        if kind is not None and str(kind) not in schema.HYPERPARAMETERS:
            hint = did_you_mean(str(kind), schema.HYPERPARAMETERS, 1)
            fix = f"It has ppo, sac and poca.{hint} A newer trainer or a plugin may have this one."
            message = f"ML-Agents has no trainer {kind!r}, and refuses it."
            self._problems.add("config-unknown-key", "warning", (*at, "trainer_type"), message, fix)
        elif (
            kind and len(at) > 1 and self._config.section("default_settings") and str(default) in schema.HYPERPARAMETERS
        ):
            foreign = schema.HYPERPARAMETERS[default].keys.keys() - schema.HYPERPARAMETERS[kind].keys.keys()
            if foreign:
                message = f"This {kind} behavior inherits `{min(foreign)}` from {default}, and the trainer refuses it."
                fix = "Use one `trainer_type` throughout, or write each behavior in full with no `default_settings`."
                self._problems.add("config-unknown-key", "warning", (*at, "trainer_type"), message, fix)

    def _hyperparameters(self, value: Any, at: KeyPath) -> None:
        if (kind := self._trainer_type(at[:-1])) is None:
            self._bad(at, "There are `hyperparameters` and no `trainer_type`.", "Add `trainer_type: ppo` beside them.")
        elif str(kind) in schema.HYPERPARAMETERS:
            self._section(value, schema.HYPERPARAMETERS[kind], at)

    def _parameters(self, value: Any, at: KeyPath) -> None:
        if self._is_section(value, at):
            for name, entry in as_mapping(value).items():
                self._value(entry, schema.CURRICULUM if "curriculum" in as_mapping(entry) else "sampler", (*at, name))

    def _lessons(self, value: Any, at: KeyPath) -> None:
        if not isinstance(value, list) or not value:
            self._bad(at, "A curriculum is a list of lessons.", "Start each lesson with `- name:`.")
            return
        for index, lesson in enumerate(value):
            self._section(lesson, schema.LESSON, (*at, index))
            criteria = as_mapping(as_mapping(lesson).get("completion_criteria"))
            if not criteria and index < len(value) - 1:
                self._bad((*at, index), "Only the last lesson may have no `completion_criteria`.", "Add them.")
            if criteria.get("measure") == "progress" and not 0 <= (as_number(criteria.get("threshold")) or 0) <= 1:
                where = (*at, index, "completion_criteria", "threshold")
                self._bad(where, "A `progress` threshold is a share of `max_steps`.", "Use a number from 0 to 1.")

    def _sampler(self, value: Any, at: KeyPath) -> None:
        if isinstance(value, int | float):
            return
        if not isinstance(value, dict):
            figure = as_number(value)
            digits = "a plain number" if figure is None else f"{figure:.12f}".rstrip("0").rstrip(".")
            fix = f"Write {digits}, with no quotes."
            self._bad(at, f"A parameter is a number, a sampler or a curriculum, and {value!r} is none.", fix)
            return
        self._section(value, schema.SAMPLER, at)
        if (sampler := schema.SAMPLERS.get(str(value.get("sampler_type")))) and "sampler_parameters" in value:
            self._section(value["sampler_parameters"], sampler, (*at, "sampler_parameters"))
            bounds = as_mapping(value["sampler_parameters"])
            if "intervals" in bounds and "intervals" in sampler.keys:
                self._intervals(bounds["intervals"], (*at, "sampler_parameters", "intervals"))
            low, high = as_number(bounds.get("min_value", 0)), as_number(bounds.get("max_value", 1))
            if low is not None and high is not None and low > high:
                self._bad((*at, "sampler_parameters"), "`min_value` is above `max_value`.", "Swap them.")

    def _intervals(self, value: Any, at: KeyPath) -> None:
        items = value if isinstance(value, list) else [value]
        if not all(map(_is_pair, items)):
            is_flat = len(items) % 2 == 0 and all(as_number(item) is not None for item in items)
            pairs = [sorted(map(float, items[i : i + 2])) for i in range(0, len(items), 2)] if is_flat else None
            fix = f"Write `intervals: {pairs}`." if pairs else "Write it like `intervals: [[1, 2], [5, 6]]`."
            self._bad(at, "`intervals` is a list of `[min, max]` pairs.", fix)
        elif any(float(low) > float(high) for low, high in items):
            self._bad(at, "An interval has its `min` above its `max`.", "Swap them.")


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(as_number(item) is not None for item in value)
