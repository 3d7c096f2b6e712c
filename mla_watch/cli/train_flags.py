"""Our own flags of `train`, which `retry` takes too."""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

import typer

from mla_watch.model.errors import MlaWatchError

from . import options

# Those that a launch records and `retry` repeats, each with how its recorded text is read.
REPEATED: dict[str, Callable[[str], Any]] = {
    "trainer": str,
    "stop_on": str,
    "stop_at_reward": float,
    "stop_on_plateau": lambda _: True,
    "max_time": str,
    "auto_resume": int,
    "no_lint": lambda _: True,
    "no_inspect": lambda _: True,
}


@dataclass(frozen=True)
class TrainFlags:
    edits: options.SetValues = None
    note: Annotated[str, typer.Option("--note", metavar="TEXT", help="What is new in this run, for later.")] = ""
    trainer: options.TrainerPath = None
    practice: options.UsePractice = False
    practice_variant: options.PracticeVariant = None
    practice_fault: options.PracticeFaults = None
    goal: options.EpisodeGoal = None
    strict: options.Strict = False
    ignore: options.Ignore = None
    settings: options.Settings = None
    project: options.ProjectPath = None
    scenes: options.Scenes = None
    stop_on: options.StopOn = None
    stop_at_reward: options.StopAtReward = None
    stop_on_plateau: options.StopOnPlateau = False
    max_time: options.MaxTime = None
    auto_resume: options.AutoResume = 0
    notify: Annotated[
        list[str] | None,
        typer.Option(
            "--notify",
            metavar="URL",
            envvar="MLA_WATCH_NOTIFY",
            help="Send warnings and the verdict to this Apprise URL. Repeatable.",
        ),
    ] = None
    notify_every: Annotated[
        str | None,
        typer.Option("--notify-every", metavar="TIME", help="Also send a short status this often, such as 1h."),
    ] = None
    with_source: options.WithSource = False
    no_lint: options.NoLint = False
    no_inspect: options.NoInspect = False
    verbose: Annotated[bool, typer.Option("--verbose", help="Show all of the trainer's output.")] = False
    # The names of those on the command line, which may have been given their default.
    typed: frozenset[str] = frozenset()

    def to_repeat(self) -> tuple[str, ...]:
        """As they could be typed."""
        flags: list[str] = []
        for name in REPEATED:
            value, flag = getattr(self, name), f"--{name.replace('_', '-')}"
            if value is True:
                flags.append(flag)
            elif value != getattr(TrainFlags, name):
                flags += [f"{flag}={each}" for each in (value if isinstance(value, list) else [value])]
        return tuple(flags)

    def over(self, recorded: Iterable[str]) -> "TrainFlags":
        """These flags, with those of an earlier `to_repeat` wherever none was typed. Rules to stop on add up."""
        earlier: dict[str, Any] = {}
        rules: list[str] = []
        for flag in recorded:
            name, _, text = flag.removeprefix("--").partition("=")
            name = name.replace("-", "_")
            if name == "stop_on":
                rules.append(text)
            elif name not in self.typed:
                try:
                    earlier[name] = REPEATED[name](text)
                except (KeyError, ValueError):
                    raise MlaWatchError(
                        f"The run's record has the flag {flag}, which this release cannot read. "
                        "Start a new run with `mla-watch train`."
                    ) from None
        return replace(self, **earlier, stop_on=[*rules, *(self.stop_on or ())] or None)


def takes_train_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each field of `TrainFlags` as an option, and hands them to the command as `flags`."""
    added = [
        inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=each.type)
        for each in fields(TrainFlags)
        if each.name != "typed"
    ]
    parameters = [*(each for each in inspect.signature(command).parameters.values() if each.name != "flags"), *added]

    @functools.wraps(command)
    def gathering(context: typer.Context, **values: Any) -> None:
        given = {each.name: values.pop(each.name) for each in added}
        sources = {name: context.get_parameter_source(name) for name in given}
        typed = frozenset(name for name, source in sources.items() if source and source.name == "COMMANDLINE")
        command(context, flags=TrainFlags(**given, typed=typed), **values)

    gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathering
