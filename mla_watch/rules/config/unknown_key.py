"""The rule on keys and names that the trainer does not know."""

from collections.abc import Iterator

from mla_watch.model.config import trainer_schema as schema
from mla_watch.model.config.position import Position
from mla_watch.model.config.slips import MisspeltKey, StrayKeys
from mla_watch.model.finding import Finding
from mla_watch.model.wording import did_you_mean, nearest
from mla_watch.rules.rule import Question, Rule
from mla_watch.sources.config.schema_reading import SchemaReading, UnknownKey

from .wording import finding_at, stray_finding, what_trainer_does


# A key that nobody knows would fail every trial of a sweep, or change none.
@Rule("config-unknown-key", Question.RUNNING, from_lint=True, blocks_sweep=True)
def unknown_key(reading: SchemaReading) -> Iterator[Finding]:
    """A key or a name is not one that the trainer knows in that place.

    In most sections the trainer then refuses to start. In `network_settings`, `self_play` and a few others it
    ignores the key and says nothing. A newer trainer or a plugin may know it, so this never blocks a launch.
    """
    for key in reading.unknown_keys:
        yield _not_a_setting(key.position, _fix_for(key), is_refused=not key.section.lenient)


@unknown_key.also
def misspelt_key(slip: MisspeltKey) -> Finding:
    return _not_a_setting(slip.position, f"Did you mean `{slip.meant}`?", slip.is_refused)


@unknown_key.also
def stray_keys(strays: StrayKeys) -> Finding | None:
    return None if strays.is_fatal else stray_finding(strays, "warning")


@unknown_key.also
def unknown_choice(reading: SchemaReading) -> Iterator[Finding]:
    for value in reading.values:
        if isinstance(value.kind, tuple) and value.content not in value.kind:
            message = f"The trainer refuses {value.content!r} here."
            fix = f"Use one of {', '.join(value.kind)}.{did_you_mean(str(value.content), value.kind, most=1)}"
            yield finding_at(value.position, "warning", message, fix, is_refused=True)


@unknown_key.also
def unknown_trainer(reading: SchemaReading) -> Iterator[Finding]:
    for trainer in reading.trainers:
        name = str(trainer.name)
        if name in schema.NEWER_TRAINERS and trainer.is_written:
            message = f"`{name}` came with ML-Agents {schema.NEWER_TRAINERS[name]}, and an older trainer refuses it."
            fix = "`mla-watch doctor` shows your trainer's version. With an older one, use `poca` or `ppo`."
            yield finding_at(trainer.position, "note", message, fix, is_refused=True)
        if trainer.name is not None and name not in schema.HYPERPARAMETERS:
            message = f"ML-Agents has no trainer {trainer.name!r}, and refuses it."
            hint = did_you_mean(name, schema.HYPERPARAMETERS, most=1)
            fix = f"It has ppo, sac and poca.{hint} A newer trainer or a plugin may have this one."
            yield finding_at(trainer.position, "warning", message, fix, is_refused=True)


@unknown_key.also
def inherited_from_another_trainer(reading: SchemaReading) -> Iterator[Finding]:
    for trainer in reading.trainers:
        own = schema.HYPERPARAMETERS.get(str(trainer.name))
        inherited = schema.HYPERPARAMETERS.get(trainer.inherits_from or "")
        if own and inherited and (foreign := inherited.keys.keys() - own.keys.keys()):
            message = (
                f"This {trainer.name} behavior inherits `{min(foreign)}` from {trainer.inherits_from}, "
                "and the trainer refuses it."
            )
            fix = "Use one `trainer_type` throughout, or write each behavior in full with no `default_settings`."
            yield finding_at(trainer.position, "warning", message, fix, is_refused=True)


def _not_a_setting(position: Position, fix: str, is_refused: bool) -> Finding:
    """The warning on a key that the trainer does not know in that place."""
    message = f"`{position.name}` is not a setting here, and the trainer {what_trainer_does(is_refused)}."
    return finding_at(position, "warning", message, fix, is_refused)


def _fix_for(key: UnknownKey) -> str:
    """A sentence or two on what to do about an unknown key: move it, correct its spelling or delete it."""
    name = key.position.name
    parent = key.position.path[:-1]
    trainers = [trainer for trainer, section in schema.HYPERPARAMETERS.items() if name in section.keys]
    if trainers and parent[-1:] == ("hyperparameters",):
        return f"It is a setting of {' or '.join(trainers)} only. Delete it."
    if name in schema.TOP.keys:
        return "It belongs at the top of the file. Check the indentation."
    if name in schema.HOMES:
        return f"It belongs under {schema.HOMES[name]}. Check the indentation."
    if close := nearest(name, key.section.keys, most=1):
        return f"Did you mean `{close[0]}`?"
    if not parent:
        return "A behavior's name goes under `behaviors:`. Settings of mla-watch go in mla-watch.yaml."
    return "Delete it, unless your trainer is newer or has a plugin that knows it."
