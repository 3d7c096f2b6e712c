"""Steps that the commands which compare have in common."""

import functools
import time
from collections.abc import Sequence
from pathlib import Path

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.comparison.compare import Criteria, compare_tracks
from mla_watch.runs.comparison.selection import Selection
from mla_watch.runs.comparison.track import Track, tracks_of
from mla_watch.runs.diagnose import replay
from mla_watch.runs.liveness import has_ended, seems_live
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.views.console.progress import each_run
from mla_watch.views.console.terminal import Terminal

from .shared import writing_to

POLL_SECONDS = 1
PLAIN_REPRINT_SECONDS = 15


def read_tracks(
    selection: Selection, criteria: Criteria, watch_config: WatchConfig, config: TrainerConfig | None = None
) -> list[Track]:
    watches = ((label, replay(run, watch_config, config)) for label, run in each_run(selection.runs.items()))
    if not (tracks := [track for label, watch in watches for track in tracks_of(watch, label, criteria.metric)]):
        raise MlaWatchError("These runs have no log yet. Wait for the trainer to begin one, or add --live.")
    return tracks


def show_comparison(terminal: Terminal, tracks: Sequence[Track], criteria: Criteria) -> None:
    from mla_watch.views.screens.comparison import comparison_screen

    terminal.show(comparison_screen(terminal, compare_tracks(tracks, criteria), tracks))


def write_report(
    path: Path,
    selection: Selection,
    criteria: Criteria,
    watch_config: WatchConfig,
    config: TrainerConfig | None = None,
    with_source: bool = False,
) -> None:
    from mla_watch.views.report.page import report_page

    with writing_to(path, (".html", ".htm")) as stream:
        stream.write(
            report_page(
                ((label, replay(run, watch_config, config)) for label, run in each_run(selection.runs.items())),
                criteria,
                with_source,
            )
        )


def follow_comparison(
    terminal: Terminal,
    selection: Selection,
    criteria: Criteria,
    watch_config: WatchConfig,
    config: TrainerConfig | None,
) -> None:
    """Until every run has ended, or Ctrl+C. The last state stays on the screen."""
    from mla_watch.launch.process.signals import StopRequests, catching_signals
    from mla_watch.runs.layout import behaviors_in
    from mla_watch.views.live.screen import Screen
    from mla_watch.views.screens.comparison import comparison_screen

    watches = {label: replay(run, watch_config, config) for label, run in each_run(selection.runs.items())}
    # A run that was quiet from the start is not waited for.
    awaited = [watch for watch in watches.values() if seems_live(watch)]
    requests, shown_steps, shown_at = StopRequests(), None, -float("inf")
    with catching_signals(requests), Screen(terminal) as screen:
        while True:
            is_last = requests.reason is not None or terminal.console.quiet or all(map(has_ended, awaited))
            for watch in watches.values():
                watch.track(watch.run.behaviors or behaviors_in(watch.run.path))
                watch.poll()
            steps = [behavior.step for watch in watches.values() for behavior in watch.behaviors]
            is_due = terminal.is_rich or is_last or time.monotonic() - shown_at > PLAIN_REPRINT_SECONDS
            if steps != shown_steps and is_due and (any(steps) or is_last):
                shown_steps, shown_at = steps, time.monotonic()
                tracks = [
                    track for label, watch in watches.items() for track in tracks_of(watch, label, criteria.metric)
                ]
                draw = functools.partial(comparison_screen, comparison=compare_tracks(tracks, criteria), tracks=tracks)
                (screen.set_panel if terminal.is_rich else screen.print)(draw)
            if is_last:
                return
            time.sleep(POLL_SECONDS)
