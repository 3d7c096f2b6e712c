from mla_watch.cli import options

POLL_SECONDS = 0.5


def watch(
    runs: options.OptionalRuns = None,
    results_dir: options.ResultsDir = None,
    config: options.Config = None,
    goal: options.EpisodeGoal = None,
    strict: options.Strict = False,
    ignore: options.Ignore = None,
    settings: options.Settings = None,
) -> None:
    """Follow runs that were started elsewhere, new ones too.

    It only reads. Ctrl+C stops the watching, and not the training.
    """
    import functools
    import time

    from mla_watch.launch.process.signals import StopRequests, catching_signals
    from mla_watch.runs.diagnose import diagnosis_of
    from mla_watch.runs.lookup import NoSuchRun, RunFinder
    from mla_watch.runs.many import ManyRuns
    from mla_watch.runs.watch_config import read_watch_config
    from mla_watch.sources.config.trainer_config import read_config
    from mla_watch.views.console.progress import working
    from mla_watch.views.console.terminal import Terminal
    from mla_watch.views.live.screen import Screen
    from mla_watch.views.screens.verdict import show_diagnosis

    terminal, finder, requests = Terminal(), RunFinder(results_dir), StopRequests()
    many = ManyRuns(
        runs or (),
        results_dir,
        read_watch_config(settings, config, goal and goal.value, strict, ignore or ()),
        read_config(config),
    )
    for name in runs or ():
        try:
            finder.find(name)
        except NoSuchRun as error:
            terminal.say(f"{error} Waiting for it to appear.")
    terminal.say(f"Watching {', '.join(runs) if runs else f'for live runs in {finder.where}'}. Ctrl+C stops.")
    with catching_signals(requests), working("Reading runs"):
        news = many.poll()
    with catching_signals(requests), Screen(terminal) as screen:
        while requests.reason is None and not terminal.console.quiet:
            for event in news.events:
                screen(event)
            for ended in news.ended:
                screen.post(functools.partial(show_diagnosis, diagnosis=diagnosis_of(ended)))
            screen.set_snapshots([run.watch.snapshot("training" if run.is_live else run.state) for run in many.shown])
            time.sleep(POLL_SECONDS)
            news = many.poll()
