"""Runs the trainer until every model has played, and collects the episodes."""

import contextlib
import json
import shutil
import time
from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from mla_watch.launch.failures.explain import explain
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.failures.lookups import NO_SUCH_GAME
from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.practice import python_for_practice
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.polling import new_lines
from mla_watch.launch.process.prompts import press_play
from mla_watch.launch.process.signals import StopRequests
from mla_watch.launch.process.trainer_process import TrainerProcess
from mla_watch.launch.train.callbacks.output import left_play_mode
from mla_watch.measures.scores import Episode
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.failure import Failure

from .launch import Launch
from .models import Contender

CLOSE_SECONDS, PROGRESS_SECONDS = 5, 15
WEIGHTS, OUTPUT = "weights", "trainer.log"


@dataclass(frozen=True)
class Lineup:
    """Each round names the models that are measured, by behavior. Every other agent plays its entry of `others`."""

    rounds: Sequence[Mapping[str, Contender]]
    others: Mapping[str, Contender]
    episodes: int
    # The decisions after which an episode is cut off, by behavior.
    longest: Mapping[str, int]
    self_play: Sequence[str]
    learns_from_group: Sequence[str]


@dataclass
class Played:
    # By round and behavior, and then by the order in which they began.
    episodes: dict[tuple[int, str], dict[int, Episode]] = field(default_factory=lambda: defaultdict(dict))
    # Those that were left out, as they have the weights of the first round.
    repeats: set[tuple[int, str]] = field(default_factory=set)
    # The behaviors that the game has lacked for a while, and those that were given up after this many decisions.
    awaited: list[str] = field(default_factory=list)
    gone: dict[str, int] = field(default_factory=dict)
    failure: Failure | None = None
    was_stopped: bool = False
    restarts: int = 0

    def whole(self, round_: int, behavior: str) -> list[Episode]:
        """Up to the first that had not ended at a stop. Those after it would be the short ones."""
        ended = self.episodes[0 if (round_, behavior) in self.repeats else round_, behavior]
        count = next(order for order in range(len(ended) + 1) if order not in ended)
        return [ended[order] for order in range(count)]

    def take(self, line: str) -> None:
        record = json.loads(line)
        if "refusal" in record:
            self.failure = Failure(record["refusal"], "Play the game as it was in training, or train a new run on it.")
            return
        key = record.pop("round"), record.pop("behavior")
        if "same_as" in record:
            self.repeats.add(key)
        elif "awaited" in record:
            self.awaited.append(key[1])
        elif "gone_for" in record:
            self.gone[key[1]] = record["gone_for"]
        else:
            order, rewards = record.pop("order"), array("d", record.pop("rewards", ()))
            self.episodes[key][order] = Episode(**record, rewards=rewards)


def play(
    plan: Lineup,
    launch: Launch,
    trainer: Trainer,
    scratch: Path,
    requests: StopRequests,
    say: Callable[[str], None],
    project: Path | None,
) -> Played:
    options, played, records = launch.options, Played(), scratch / "episodes.jsonl"
    records.touch()
    game_log = GameLog(options, project)
    process, output = _start(plan, launch, trainer, records), TrainerOutput(scratch / OUTPUT)
    requests.on_request = process.request_stop
    was_prompted, next_progress = False, time.monotonic() + PROGRESS_SECONDS
    with contextlib.closing(new_lines(records, process, output, game_log)) as polls:
        for lines in polls:
            for line in lines:
                played.take(line)
            while played.awaited:
                say(f"Waiting for an agent with the Behavior Name {played.awaited.pop(0)}. None is playing now.")
            if output.is_listening and not options.game and not was_prompted:
                was_prompted = True
                say(f"{press_play(options)} One press is enough for all models.")
            if not output.has_connected:
                next_progress = time.monotonic() + PROGRESS_SECONDS
            elif time.monotonic() > next_progress:
                next_progress += PROGRESS_SECONDS
                say(_progress(plan, played))
            if requests.reason or left_play_mode(output, options):
                played.was_stopped = True
                _stop(process, is_playing=output.has_connected and not output.lost_game)
    played.restarts = 0 if played.was_stopped else output.losses
    played.was_stopped |= output.was_interrupted and not process.exit_code
    if not (played.failure or played.was_stopped) and process.exit_code:
        played.failure = explain(options, output, game_log, process.exit_code, launch.practice is not None)
        if not launch.is_game_typed and played.failure.cause.startswith(NO_SUCH_GAME):
            played.failure = _lost_build(options.game)
    return played


def _lost_build(game: str | None) -> Failure:
    fix = "Give the build's path to --env, or add --editor to play in the Unity Editor."
    if Path(str(game)).is_absolute():
        return Failure(f"The run trained on the build {game}, which is not there now.", fix)
    return Failure(
        f"The run trained on the build {game}, and there is none at that path from this folder, {Path.cwd()}.",
        f"{fix} If the build has not moved, run this in the folder where you trained.",
    )


def _start(plan: Lineup, launch: Launch, trainer: Trainer, records: Path) -> TrainerProcess:
    options, scratch = launch.options, records.parent
    if launch.practice:
        python_for_practice(trainer)
    if trainer.python is None:
        raise MlaWatchError(f"`evaluate` needs the trainer's Python, and {trainer} hides it. Give it to --trainer.")
    (scratch / WEIGHTS).mkdir()
    copies: dict[Path, str] = {}

    def copied(models: Mapping[str, Contender]) -> dict[str, str]:
        """A run that still trains replaces its files."""
        for model in models.values():
            if model.weights not in copies:
                copies[model.weights] = str(shutil.copyfile(model.weights, scratch / WEIGHTS / f"{len(copies)}.pt"))
        return {name: copies[model.weights] for name, model in models.items()}

    settings = {
        "rounds": [copied(models) for models in plan.rounds],
        "others": copied(plan.others),
        "episodes": plan.episodes,
        "longest": plan.longest,
        "self_play": plan.self_play,
        "learns_from_group": plan.learns_from_group,
        "episodes_file": str(records),
    }
    (scratch / "config.yaml").write_text(yaml.safe_dump(options.written.data), encoding="ascii")
    control_dir = ControlDir(options.folder)
    control_dir.folder = scratch
    return TrainerProcess(
        trainer,
        options.command.without("listen").arguments,
        control_dir,
        options.folder / OUTPUT,
        launch.practice.game_flags(launch.step, options.copies) if launch.practice else None,
        reads_utf8=True,
        ends_with_us=True,
        hook_settings={"evaluate": settings},
        listen=options.listen,
    )


def _stop(process: TrainerProcess, is_playing: bool) -> None:
    """There is nothing to save. The short wait lets the Editor leave Play mode."""
    process.request_stop()
    if not is_playing or time.monotonic() - (process.stop_requested_at or 0) > CLOSE_SECONDS:
        process.kill()


def _progress(plan: Lineup, played: Played) -> str:
    wanted = plan.episodes * (sum(map(len, plan.rounds)) - len(played.repeats))
    ended = sum(map(len, played.episodes.values()))
    return f"{ended:,} of {wanted:,} episodes have ended. Ctrl+C stops and shows the result so far."
