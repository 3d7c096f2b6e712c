from functools import partial

from mla_watch.cli import options
from mla_watch.cli.shared import read_judging
from mla_watch.launch.process.signals import StopRequests, catching_signals
from mla_watch.runs.lookup import RunFinder
from mla_watch.runs.many import ManyRuns
from mla_watch.views.console.progress import working
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.live.screen import Screen
from mla_watch.views.screens.verdict import show_diagnosis


def watch(
    runs: options.OptionalRuns = None,
    results_dir: options.ResultsDir = None,
    config: options.Config = None,
    goal: options.EpisodeGoal = None,
    strict: options.Strict = False,
    ignore: options.Ignore = None,
    settings: options.Settings = None,
    details: options.Details = False,
) -> None:
    """Follow runs that were started elsewhere, new ones too.

    It only reads. Ctrl+C stops the watching, and not the training.
    """
    watch_config, trainer_config = read_judging(
        settings=settings, config=config, goal=goal, strict=strict, ignore=ignore
    )
    many = ManyRuns(runs or (), results_dir, watch_config, trainer_config)
    terminal = Terminal()
    for error in many.not_there_yet():
        terminal.say(f"{error} Waiting for it to appear.")
    watched = ", ".join(runs) if runs else f"for live runs in {RunFinder(results_dir).where}"
    terminal.say(f"Watching {watched}. Ctrl+C stops.")

    requests = StopRequests()
    with catching_signals(requests), working("Reading runs"):
        first = many.poll()
    with catching_signals(requests), Screen(terminal) as screen:
        # The console goes quiet once nobody reads its pipe.
        for news in many.rounds(first, should_stop=lambda: requests.reason is not None or terminal.console.quiet):
            for event in news.events:
                screen(event)
            for diagnosis in news.diagnoses:
                screen.post(partial(show_diagnosis, diagnosis=diagnosis, with_details=details))
            screen.set_snapshots(news.snapshots)
