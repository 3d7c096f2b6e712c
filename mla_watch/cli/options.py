"""Arguments and flags that several commands take, so that they are the same in each."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from mla_watch.in_trainer.practice.faults import GAME_FAULTS, SETTINGS_FAULTS

from .completion import rule_ids, run_ids


class Variant(str, Enum):
    DISCRETE = "discrete"
    CONTINUOUS = "continuous"
    TEAMS = "teams"
    RIVALS = "rivals"
    GROUP = "group"
    RAYS = "rays"


class Goal(str, Enum):
    REACH = "reach"
    SURVIVE = "survive"


RUN_HELP = "A run-id, a glob of run-ids, or a path."
Runs = Annotated[list[str], typer.Argument(metavar="RUN", autocompletion=run_ids, help=RUN_HELP, show_default=False)]
OptionalRuns = Annotated[
    list[str] | None, typer.Argument(metavar="RUN", autocompletion=run_ids, help=f"{RUN_HELP} Default: all.")
]
RunsOrGroups = Annotated[list[str] | None, typer.Argument(metavar="RUN", autocompletion=run_ids, help=RUN_HELP)]
Groups = Annotated[
    list[str] | None,
    typer.Option(
        "--group", metavar="NAME=RUNS", help="Runs that differ only in seed, such as base='base-*'. Repeatable."
    ),
]
MetricTag = Annotated[str | None, typer.Option("--metric", metavar="TAG", help="Compare by this tag, or by success.")]
Target = Annotated[
    float | None,
    typer.Option("--target", metavar="VALUE", help="Count the steps to this. Default: 90% of the best gain."),
]
LowerIsBetter = Annotated[bool, typer.Option("--lower-is-better", help="For a --metric that should fall. Losses do.")]
ResultsDir = Annotated[
    Path | None,
    typer.Option(
        "--results-dir", metavar="FOLDER", help="Where run-ids are looked up. Default: summaries and results."
    ),
]
Config = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="The trainer config of these runs, for lesson thresholds and advice."
    ),
]
Strict = Annotated[bool, typer.Option("--strict", help="Make every deviation from the textbook a warning.")]
EpisodeGoal = Annotated[
    Goal | None, typer.Option("--goal", help="Whether episodes should get shorter (reach) or longer (survive).")
]
Ignore = Annotated[
    list[str] | None,
    typer.Option("--ignore", metavar="RULE", autocompletion=rule_ids, help="Turn a rule off. Repeatable."),
]
Settings = Annotated[
    Path | None,
    typer.Option("--settings", metavar="FILE", help="Default: mla-watch.yaml beside the config or in this folder."),
]
ProjectPath = Annotated[
    Path | None,
    typer.Option("--project", metavar="FOLDER", help="The Unity project. Default: the one in or around this folder."),
]
Scenes = Annotated[
    list[str] | None,
    typer.Option("--scene", metavar="NAME", help="Judge this scene. Default: those of the Editor and the build."),
]
StopOn = Annotated[
    list[str] | None,
    typer.Option(
        "--stop-on",
        metavar="RULE",
        autocompletion=rule_ids,
        help="Save and stop when this rule warns, or at warning or critical. Repeatable.",
    ),
]
StopAtReward = Annotated[
    float | None, typer.Option("--stop-at-reward", metavar="X", help="Save and stop once smoothed reward reaches this.")
]
StopOnPlateau = Annotated[bool, typer.Option("--stop-on-plateau", help="Save and stop once reward no longer improves.")]
MaxTime = Annotated[
    str | None, typer.Option("--max-time", metavar="TIME", help="Save and stop after this, such as 8h.")
]
AutoResume = Annotated[
    int,
    typer.Option(
        "--auto-resume", metavar="N", min=0, show_default=False, help="Restart up to N times after a crash or a hang."
    ),
]
SetValues = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting for this run, and not in the file. Repeatable."),
]
NoInspect = Annotated[bool, typer.Option("--no-inspect", help="Do not look at observations, actions and rewards.")]
NoLint = Annotated[bool, typer.Option("--no-lint", help="Launch without checking the config.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
TrainerPath = Annotated[
    str | None,
    typer.Option(
        "--trainer",
        metavar="PATH",
        help="The mlagents-learn to use, its Python, or a version that setup built. Also MLA_WATCH_TRAINER.",
    ),
]
TrainerArguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="CONFIG FLAG", help="The trainer config, and any flags of mlagents-learn."),
]
UsePractice = Annotated[bool, typer.Option("--practice", help="Play the built-in practice game in place of Unity.")]
PracticeVariant = Annotated[
    Variant | None, typer.Option("--practice-variant", help="Which practice game to play. Default: discrete.")
]
PracticeFaults = Annotated[
    list[str] | None,
    typer.Option(
        "--practice-fault",
        metavar="NAME[@STEP]",
        help=f"Plant a fault, from a step on. Repeatable. One of: {', '.join(GAME_FAULTS | SETTINGS_FAULTS)}.",
    ),
]
WithSource = Annotated[
    bool, typer.Option("--with-source", help="Include text from your C# scripts in a report or in Markdown.")
]
