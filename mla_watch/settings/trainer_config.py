"""A trainer config, read as the trainer reads it, and without ever refusing one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .behavior import BehaviorSettings, Lesson, as_mapping, as_number, flatten, modernise
from .yaml_file import read_yaml

COMMON_DEFAULTS = {
    "trainer_type": "ppo",
    "max_steps": 500_000,
    "summary_freq": 50_000,
    "checkpoint_interval": 500_000,
    "keep_checkpoints": 5,
    "time_horizon": 64,
}
ON_POLICY_DEFAULTS = {
    "batch_size": 1024,
    "buffer_size": 10240,
    "learning_rate": 3e-4,
    "learning_rate_schedule": "linear",
    "beta": 5e-3,
}
SAC_DEFAULTS = {
    "batch_size": 128,
    "buffer_size": 50_000,
    "learning_rate": 3e-4,
    "learning_rate_schedule": "constant",
    "init_entcoef": 1.0,
    "buffer_init_steps": 0,
}
HYPERPARAMETER_DEFAULTS: dict[str, Mapping[str, Any]] = {
    "ppo": ON_POLICY_DEFAULTS,
    "poca": ON_POLICY_DEFAULTS,
    "sac": SAC_DEFAULTS,
}
SECTIONS = (
    "behaviors default_settings env_settings engine_settings environment_parameters "
    "checkpoint_settings torch_settings debug"
).split()


class TrainerConfig:
    def __init__(self, data: Any) -> None:
        self.data = as_mapping(data)

    def section(self, name: str) -> dict[str, Any]:
        return as_mapping(self.data.get(name))

    @property
    def is_old_format(self) -> bool:
        """Before 0.17, behaviors sat at the top, with flat keys."""
        return "behaviors" not in self.data and any(
            name not in SECTIONS and as_mapping(entry).keys() & {"trainer", "batch_size", "max_steps", "beta"}
            for name, entry in self.data.items()
        )

    @property
    def behavior_names(self) -> list[str]:
        return list(self.section("behaviors"))

    def written_for(self, name: str) -> dict[str, Any]:
        """The behavior's settings as written, over those that it inherits."""
        if self.is_old_format:
            return modernise(flatten(self.section("default")) | flatten(self.section(name)))
        own = as_mapping(self.section("behaviors").get(name))
        return modernise(flatten(self.section("default_settings")) | flatten(own))

    def overrides_of(self, name: str) -> frozenset[str]:
        own = flatten(as_mapping(self.section("behaviors").get(name)))
        return frozenset(own.keys() & flatten(self.section("default_settings")).keys())

    def behavior(self, name: str) -> BehaviorSettings:
        """With the trainer's defaults filled in."""
        written = self.written_for(name)
        defaults = HYPERPARAMETER_DEFAULTS.get(str(written.get("trainer_type", "ppo")), {})
        return BehaviorSettings(COMMON_DEFAULTS | modernise(defaults) | written, self.curricula)

    @property
    def curricula(self) -> dict[str, tuple[Lesson, ...]]:
        """Every environment parameter. One with no curriculum has a single lesson."""
        result = {}
        for parameter, entry in self.section("environment_parameters").items():
            lessons = as_mapping(entry).get("curriculum")
            lessons = lessons if isinstance(lessons, list) and lessons else [{"value": entry}]
            result[parameter] = tuple(map(_lesson, lessons))
        return result


def _lesson(entry: Any) -> Lesson:
    name = str(as_mapping(entry).get("name", ""))
    value = _value_text(as_mapping(entry).get("value"))
    if not (criteria := as_mapping(as_mapping(entry).get("completion_criteria"))):
        return Lesson(name, value)
    return Lesson(
        name,
        value,
        measure=str(criteria.get("measure", "reward")),
        threshold=as_number(criteria.get("threshold", 0)),
        behavior=str(criteria["behavior"]) if "behavior" in criteria else None,
        min_length=as_number(criteria.get("min_lesson_length")) or 0,
    )


def _value_text(value: Any) -> str:
    """The same for a plain number as for the constant sampler that the trainer makes of it."""
    numbers = flatten(as_mapping(as_mapping(value).get("sampler_parameters")) or {"value": value})
    return " to ".join(str(numbers[key]) for key in sorted(numbers, reverse=True) if key != "seed")


def read_config(path: Path | None) -> TrainerConfig | None:
    return TrainerConfig(read_yaml(path).data) if path else None
