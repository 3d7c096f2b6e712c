from enum import Enum
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.cli.command_classes import own_flags, trainer_arguments
from mla_watch.cli.completion import run_ids
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.exit_codes import ExitCode


class Only(str, Enum):
    BEST = "best"
    FINAL = "final"


def evaluate(
    context: typer.Context,
    run: Annotated[str, typer.Argument(metavar="RUN", autocompletion=run_ids, help="A run-id or a path.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="FLAG", help="Any flags of mlagents-learn.")] = None,
    episodes: Annotated[
        int, typer.Option("--episodes", metavar="N", min=1, max=1_000_000, help="How many each model plays.")
    ] = 100,
    only: Annotated[Only | None, typer.Option("--only", help="Play only this model.")] = None,
    checkpoint: Annotated[
        int | None, typer.Option("--checkpoint", metavar="STEP", min=0, help="Play only the checkpoint of this step.")
    ] = None,
    editor: Annotated[bool, typer.Option("--editor", help="Play in the Unity Editor, not the run's build.")] = False,
    results_dir: options.ResultsDir = None,
    trainer: options.TrainerPath = None,
    project: options.ProjectPath = None,
    as_json: options.Json = False,
) -> None:
    """Play the best and the final model, and say which is better.

    It uses the run's own game, flags and last lesson, and changes nothing in the run. Trainer flags typed after RUN
    win: --env, --seed and the rest. --time-scale 1 lets you watch the agent play.
    """
    import sys
    from dataclasses import asdict

    from mla_watch.cli.repeating import trainer_of_run
    from mla_watch.cli.shared import complain
    from mla_watch.launch.evaluate.evaluate import Request, evaluate_run, replay_whole
    from mla_watch.launch.job import project_of
    from mla_watch.runs.lookup import RunFinder
    from mla_watch.runs.watch_config import read_watch_config
    from mla_watch.sources.config.run_options import CommandLine
    from mla_watch.sources.project.root import project_at
    from mla_watch.views.console.progress import working
    from mla_watch.views.console.terminal import Terminal
    from mla_watch.views.formats.json_output import print_json
    from mla_watch.views.screens.evaluation import failure_text, show_evaluation

    if run.startswith("-"):
        raise MlaWatchError(f"Name the run first, and {run} after it.")
    if only and checkpoint is not None:
        raise MlaWatchError("--only and --checkpoint each choose the model. Leave out one of them.")
    typed = CommandLine.parse(trainer_arguments(context, arguments))
    typed.refuse_typos("evaluate", own_flags(context))
    found = RunFinder(results_dir).find_one(run)
    with working("Reading the run"):
        watch = replay_whole(found)
    terminal = Terminal(sys.stderr) if as_json else Terminal()
    named = read_watch_config()
    named = named.over(watch.resolver.launches[-1].options) if watch.resolver.launches else named
    root = project_at(project) if project else project_of(named, found.path)[0]
    request = Request(episodes, typed, only and only.value, checkpoint, editor, project=root, watch_config=named)
    result = evaluate_run(watch, request, lambda: trainer_of_run(terminal, found.path, trainer), terminal.say)
    if as_json:
        print_json(**asdict(result))
    else:
        show_evaluation(terminal, result)
    if text := failure_text(result):
        complain(text)
    raise typer.Exit({"failed": ExitCode.PROBLEM, "interrupted": ExitCode.INTERRUPTED}.get(result.ending, ExitCode.OK))
