"""One playtest, from choosing the game to its findings."""

import functools
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.job import Job
from mla_watch.launch.practice import Practice
from mla_watch.launch.process.signals import StopRequests, catching_signals
from mla_watch.launch.project_reading import BackgroundReading, Reading
from mla_watch.model.config.behavior import BehaviorSettings
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.follow import RunWatch
from mla_watch.sources.config.run_options import CommandLine
from mla_watch.verdict.monitor import ResolvedConfig
from mla_watch.verdict.playtest import judge
from mla_watch.verdict.playtest_result import Playtest

from .plan import Game, choose_game, plan_of
from .playing import Listener, play

READING_SECONDS = 60


@dataclass(frozen=True)
class Request:
    typed: CommandLine
    # The run whose game is played, if one was named.
    watch: RunWatch | None
    practice: Practice | None
    in_editor: bool
    seconds: float
    tries_speeds: bool
    watch_config: WatchConfig
    project: Path | None


def run_playtest(request: Request, trainer: Trainer, listener: Listener) -> Playtest:
    requests, folder, has_failed = StopRequests(), Path(tempfile.mkdtemp(prefix="mla-watch-")), False
    try:
        game = choose_game(request.watch, request.typed, request.practice, request.in_editor, folder)
        project = None if game.practice and not request.watch_config.project else request.project
        plan = plan_of(game, request.seconds, request.tries_speeds, project, folder / "results.jsonl")
        # Only after the play, as the user may have saved a fix while it waited.
        reading = functools.cache(lambda: _read(game, request.watch_config, project))
        with catching_signals(requests):
            listener.say(f"Playtesting {game}. Ctrl+C stops, and shows what is known by then.")
            played = play(game, plan, trainer, requests, listener, reading)
        has_failed = bool(played.failure)
    finally:
        if not has_failed:
            shutil.rmtree(folder, ignore_errors=True)
    if not (measures := played.measures):
        return Playtest(str(game), "failed" if played.failure else "stopped", (), failure=played.failure)
    record, behaviors = reading().record, []
    scripts = [each for each in record.project.scripts if each.is_in_use] if record else []
    frame_calls = [call for script in scripts for call in script.frame_calls]
    for each in measures.behaviors:
        settings = _settings(game, each.name, has_config=request.watch is not None)
        options, agents = request.watch_config.for_behavior(each.name), record.candidates if record else ()
        behaviors.append(judge(each, measures, ResolvedConfig(settings, options, agents=agents), frame_calls))
    speeds = measures.speeds if request.tries_speeds else ()
    return Playtest(str(game), measures.ending, tuple(behaviors), speeds, played.failure)


def _settings(game: Game, behavior: str, has_config: bool) -> BehaviorSettings:
    """The trainer's defaults say nothing of how the user will train."""
    engine = game.options.config.section("engine_settings")
    return BehaviorSettings({**(game.options.config.behavior(behavior).values if has_config else {}), **engine})


def _read(game: Game, watch_config: WatchConfig, project: Path | None) -> Reading:
    job = Job(game.options.command, game.options, watch_config, game.practice, (), True, project=project)
    return BackgroundReading(job, 0).result(READING_SECONDS) or Reading()
