"""Reads and checks `mla-watch.yaml`."""

import fnmatch
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from mla_watch.model.config.behavior import as_mapping
from mla_watch.model.config.watch_config import custom_ids, no_such_rule
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.severity import Severity
from mla_watch.model.wording import did_you_mean

from .yaml_file import Document, KeyPath, read_yaml

# The thresholds of each built-in rule, by id.
KnownRules = Mapping[str, Collection[str]]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        """A section whose lines are all commented out is no mistake."""
        if not isinstance(data, dict):
            return {} if data is None else data
        return {
            key: value for key, value in as_mapping(data).items() if value is not None or key not in cls.model_fields
        }


class _Rule(_Model):
    id: str = Field(pattern=r"^[\w-]+$")
    tag: str
    above: FiniteFloat | None = None
    below: FiniteFloat | None = None
    after_step: int = Field(0, ge=0, le=2**62)
    summaries: int = Field(3, ge=1, le=2**31)
    severity: Severity = "warning"
    advice: str = ""

    @model_validator(mode="after")
    def _has_a_bound(self) -> "_Rule":
        if self.above is None and self.below is None:
            raise ValueError("give `above`, `below` or both")
        return self


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


class _Section(_Model):
    goal: Literal["reach", "survive"] | None = None
    success: Annotated[list[FiniteFloat | str], BeforeValidator(_as_list)] = []
    strict: bool = False
    ignore: Annotated[list[str], BeforeValidator(_as_list)] = []
    severities: dict[str, Severity] = {}
    thresholds: dict[str, dict[str, Annotated[FiniteFloat, Field(gt=0)]]] = {}
    rules: list[_Rule] = []


class _File(_Section):
    format: Literal[1] = 1
    project: str | None = None
    behaviors: dict[str, _Section] = {}


def read_watch_config_file(path: Path, known: KnownRules, reserved: Collection[str]) -> dict[str, Any]:
    """The settings as plain data. Raises MlaWatchError with a line for each mistake."""
    document = read_yaml(path)
    mistakes = [(key, f"`{key[-1]}` is also on line {line}. Delete one.") for key, line in document.duplicates]
    data: dict[str, Any] = {}
    try:
        data = _File.model_validate(document.data).model_dump(exclude_unset=True)
    except ValidationError as invalid:
        mistakes += [(error["loc"], _explain(error)) for error in invalid.errors()]
    sections = [((), data), *((("behaviors", name), entry) for name, entry in data.get("behaviors", {}).items())]
    every_rule = {**dict.fromkeys(custom_ids(data), ()), **known}
    for at, section in sections:
        mistakes += _check_names(section, at, reserved, every_rule)
    if mistakes:
        raise MlaWatchError("\n".join(_located(document, at, text) for at, text in mistakes))
    # A launch stores these settings, and may be repeated from another folder.
    return data | ({"project": str((path.parent / data["project"]).absolute())} if data.get("project") else {})


def _check_names(
    section: dict[str, Any], at: KeyPath, reserved: Collection[str], known: KnownRules
) -> list[tuple[KeyPath, str]]:
    """Also replaces each pattern under `ignore` with the ids that it matches."""
    mistakes: list[tuple[KeyPath, str]] = []
    for index, pattern in enumerate(section.get("ignore", ())):
        if not fnmatch.filter(known, pattern):
            mistakes.append(((*at, "ignore", index), no_such_rule(pattern, known)))
    section["ignore"] = [rule for pattern in section.get("ignore", ()) for rule in fnmatch.filter(known, pattern)]
    for part in ("severities", "thresholds"):
        mistakes += [
            ((*at, part, rule), no_such_rule(rule, known)) for rule in section.get(part, ()) if rule not in known
        ]
    for rule, limits in section.get("thresholds", {}).items():
        for name in limits if rule in known else ():
            if name not in known[rule]:
                hint = did_you_mean(name, known[rule], 1) or f" It has: {', '.join(known[rule]) or 'none'}."
                mistakes.append(((*at, "thresholds", rule, name), f"{rule} has no threshold `{name}`.{hint}"))
    taken = set(reserved)
    for index, rule in enumerate(section.get("rules", ())):
        if rule["id"] in taken:
            mistakes.append(
                ((*at, "rules", index, "id"), f"There already is a rule {rule['id']!r}. Choose another id.")
            )
        taken.add(rule["id"])
    return mistakes


def _explain(error: Any) -> str:
    at = error["loc"]
    if error["type"] == "extra_forbidden":
        model = _Rule if len(at) > 2 and at[-3] == "rules" else _Section if len(at) > 1 else _File
        hint = did_you_mean(str(at[-1]), model.model_fields, 1) or f" Known here: {', '.join(model.model_fields)}."
        return f"`{at[-1]}` is not a setting.{hint}"
    if error["type"] == "missing":
        return f"`{at[-1]}` is missing. Add it."
    name = f"`{'.'.join(map(str, at))}`" if at else "The file"
    if error["type"] in ("model_type", "dict_type"):
        return f"{name} must hold `key: value` lines."
    return f"{name}: {error['msg'].removeprefix('Value error, ')}."


def _located(document: Document, at: KeyPath, text: str) -> str:
    return f"{document.path}:{document.line_of(at)}: {text}"
