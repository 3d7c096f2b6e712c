"""The rule on values that the trainer cannot use."""

import re
from collections.abc import Iterator
from typing import Any

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.model.config.position import Position
from mla_watch.model.config.trainer_schema import Section
from mla_watch.model.finding import Finding
from mla_watch.model.wording import as_typed
from mla_watch.rules.rule import Question, Rule
from mla_watch.sources.config.planned import PlannedBehavior, PlannedTraining
from mla_watch.sources.config.schema_reading import SchemaReading, Value

from .wording import finding_at

THOUSANDS_SEPARATOR = re.compile(r"[,' ](?=\d{3}\b)")
MUST_BE_POSITIVE = ("batch_size", "buffer_size", "num_epoch", "max_steps", "time_horizon", "learning_rate")


@Rule("config-bad-value", Question.RUNNING, from_lint=True)
def bad_value(reading: SchemaReading) -> Iterator[Finding]:
    """A value is missing or of the wrong kind.

    Numbers take no separators. `5e5` is accepted for `max_steps` and for fractions, and for no other whole number.
    """
    for value in reading.values:
        if finding := _wrong_kind(value):
            yield finding
    for key in reading.missing_keys:
        yield _fatal(key.position, f"`{key.name}` is missing.", "Add it.")
    for position in reading.without_trainer:
        message = "There are `hyperparameters` and no `trainer_type`."
        yield _fatal(position, message, "Add `trainer_type: ppo` beside them.")


@bad_value.also
def bad_lessons(reading: SchemaReading) -> Iterator[Finding]:
    for curriculum in reading.values_of("lessons"):
        lessons = curriculum.content
        if not isinstance(lessons, list) or not lessons:
            yield _fatal(curriculum.position, "A curriculum is a list of lessons.", "Start each lesson with `- name:`.")
            continue
        for index, lesson in enumerate(lessons):
            at = (*curriculum.position.path, index)
            criteria = as_mapping(as_mapping(lesson).get("completion_criteria"))
            if not criteria and index < len(lessons) - 1:
                message = "Only the last lesson may have no `completion_criteria`."
                yield _fatal(reading.document.position_of(at), message, "Add them.")
            threshold = as_number(criteria.get("threshold")) or 0
            if criteria.get("measure") == "progress" and not 0 <= threshold <= 1:
                position = reading.document.position_of((*at, "completion_criteria", "threshold"))
                yield _fatal(position, "A `progress` threshold is a share of `max_steps`.", "Use a number from 0 to 1.")


@bad_value.also
def bad_samplers(reading: SchemaReading) -> Iterator[Finding]:
    for sampler in reading.values_of("sampler"):
        if not isinstance(sampler.content, int | float | dict):
            yield _not_a_parameter(sampler)
    for value in reading.values:
        if value.kind is list and value.position.name == "intervals":
            yield from _bad_intervals(value)
        elif isinstance(value.kind, Section) and value.position.name == "sampler_parameters":
            low = as_number(as_mapping(value.content).get("min_value", 0))
            high = as_number(as_mapping(value.content).get("max_value", 1))
            if low is not None and high is not None and low > high:
                yield _fatal(value.position, "`min_value` is above `max_value`.", "Swap them.")


@bad_value.also
def bad_memory(training: PlannedTraining) -> Iterator[Finding]:
    """The trainer refuses these with `--inference` too."""
    size_key = "network_settings.memory.memory_size"
    length_key = "network_settings.memory.sequence_length"
    for behavior in training.behaviors:
        settings = behavior.settings
        if not settings.has_section("network_settings.memory"):
            continue
        size = settings.number(size_key)
        if size is not None and (size <= 0 or size % 2):
            yield _fatal(behavior.position_of(size_key), "`memory_size` must be even and above 0.", "Use 128.")
        length = settings.number(length_key) or schema.MEMORY_DEFAULTS["sequence_length"]
        batch_size = settings.number("batch_size")
        if batch_size and length > batch_size:
            message = "`sequence_length` is above `batch_size`."
            yield _fatal(behavior.position_of(length_key), message, "Lower it, or raise `batch_size`.")


@bad_value.also
def impossible_numbers(behavior: PlannedBehavior) -> Iterator[Finding]:
    settings = behavior.settings
    for key in ("summary_freq", "checkpoint_interval"):
        if settings.number(key) == 0:
            yield _fatal(behavior.position_of(key), f"`{key}` is 0, and the trainer divides by it.", "Use 10000.")
    for key in MUST_BE_POSITIVE:
        value = settings.number(key)
        if value is not None and value <= 0:
            message = f"With `{key}` at {as_typed(value)}, nothing can be learned."
            yield finding_at(behavior.position_of(key), "warning", message, "Make it above 0.")
    if not 0 <= (settings.number("gamma") or 0) <= 1:
        message = "`gamma` is a share, from 0 to 1."
        yield finding_at(behavior.position_of("gamma"), "warning", message, "Use about 0.99.")


def _fatal(position: Position, message: str, fix: str) -> Finding:
    """A critical finding at that place in the config, for a value that the trainer cannot run with."""
    return finding_at(position, "critical", message, fix)


def _wrong_kind(value: Value) -> Finding | None:
    """The finding on a value that is not the section, number, truth value or list that is expected, or None."""
    content = value.content
    if isinstance(value.kind, Section) or value.kind in ("behaviors", "parameters"):
        return None if isinstance(content, dict) else _not_a_section(value)
    if value.kind in (int, float):
        return None if _is_number(value) else _not_a_number(value)
    if value.kind is bool and isinstance(content, str):
        message = f"{content!r} is text, which the trainer takes as true."
        return finding_at(value.position, "warning", message, "Write true or false, with no quotes.")
    if value.kind is list and value.position.name != "intervals" and not isinstance(content, list | str | dict):
        return _fatal(value.position, "This must be a list.", "Write it like [a, b].")
    return None


def _not_a_section(value: Value) -> Finding:
    state = "is empty" if value.content is None else "must hold `key: value` lines"
    if not value.position.path:
        return _fatal(value.position, f"The file {state}.", "Start from config/trainer_config.yaml.")
    return _fatal(value.position, f"`{value.position.name}` {state}.", "Indent its settings under it, or delete it.")


def _is_number(value: Value) -> bool:
    """Whether the trainer could convert this value to the kind of number that it expects."""
    try:
        if value.position.name == "max_steps":
            int(float(value.content))
        elif value.kind is int:
            int(value.content)
        else:
            float(value.content)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _not_a_number(value: Value) -> Finding:
    text = str(value.content)
    if value.content is None:
        message = "The value is missing."
    elif value.kind is int:
        message = f"{text[:60]!r} is not a whole number in plain digits."
    else:
        message = f"{text[:60]!r} is not a number."
    meant = _number_meant(text)
    if meant is None:
        fix = "Write a plain number."
    elif value.kind is int or meant.is_integer():
        fix = f"Write {int(meant)}."
    else:
        fix = f"Write {meant}."
    return _fatal(value.position, message, fix)


def _number_meant(text: str) -> float | None:
    """The number that a mistyped value probably means, such as `500,000` or `0,003`. None if there is no guess."""
    without_separators = as_number(THOUSANDS_SEPARATOR.sub("", text))
    if without_separators is not None and not text.startswith("0,"):
        return without_separators
    return as_number(text.replace(",", "."))


def _not_a_parameter(value: Value) -> Finding:
    """The finding on an environment parameter that is no number, sampler or curriculum."""
    meant = as_number(value.content)
    digits = "a plain number" if meant is None else f"{meant:.12f}".rstrip("0").rstrip(".")
    message = f"A parameter is a number, a sampler or a curriculum, and {value.content!r} is none."
    return _fatal(value.position, message, f"Write {digits}, with no quotes.")


def _bad_intervals(value: Value) -> Iterator[Finding]:
    """The finding, if any, on a sampler's `intervals` that are not `[min, max]` pairs in that order."""
    items = value.content if isinstance(value.content, list) else [value.content]
    if not all(map(_is_pair, items)):
        fix = "Write it like `intervals: [[1, 2], [5, 6]]`."
        if len(items) % 2 == 0 and all(as_number(item) is not None for item in items):
            pairs = [sorted(map(float, items[start : start + 2])) for start in range(0, len(items), 2)]
            fix = f"Write `intervals: {pairs}`."
        yield _fatal(value.position, "`intervals` is a list of `[min, max]` pairs.", fix)
    elif any(float(low) > float(high) for low, high in items):
        yield _fatal(value.position, "An interval has its `min` above its `max`.", "Swap them.")


def _is_pair(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and all(as_number(bound) is not None for bound in item)
