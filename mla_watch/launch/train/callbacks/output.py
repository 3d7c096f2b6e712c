"""Passes on what the trainer prints, with what it means."""

from mla_watch.launch.failures.exceptions import silenced_by
from mla_watch.launch.failures.explain import hint_for, news_of
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.prompts import game_threw, game_was_lost, press_play, timeout_seconds
from mla_watch.model.events import Listener, Message
from mla_watch.sources.config.run_options import RunOptions

from .base import Poll


def left_play_mode(output: TrainerOutput, options: RunOptions) -> bool:
    """And nothing else went wrong: not coming back ends in a timeout, after the model is saved."""
    is_expected = not output.last_raised or "took too long to respond" in output.last_raised.line
    return output.lost_game and not options.game and output.game_said_goodbye and is_expected


class RelayOutput:
    chore = "Reading the trainer's output"

    def __init__(
        self, output: TrainerOutput, options: RunOptions, game_log: GameLog, is_practice: bool, emit: Listener
    ) -> None:
        self._game_log = game_log
        self._output, self._options, self._is_practice, self._emit = output, options, is_practice, emit
        self._said: set[str] = set()
        self._losses_said = 0

    def on_poll(self, poll: Poll) -> None:
        output, options = self._output, self._options
        for line in output.read(poll.has_ended):
            self._emit(line)
            self._game_log.hear(line.text)
            if hint := hint_for(line.text):
                self._say_once(hint)
        if self._losses_said < output.losses:
            self._losses_said = output.losses
            # A build that starts again empties its log.
            self._game_log.poll(at_once=True)
            text = game_was_lost(options, output.game_said_goodbye)
            if output.game_timed_out and (thrown := self._game_log.behind_timeout(timeout_seconds(options))):
                text = game_threw(options, silenced_by(thrown, options).cause)
            # A build is restarted with no help, and the Editor needs Play each time.
            self._say_once(text, key=text if options.game else f"loss {output.losses}")
        for raised in output.tracebacks.take():
            if raised.line != "KeyboardInterrupt" and not left_play_mode(output, options):
                # A worker's exception is raised again in the trainer.
                self._game_log.poll(at_once=True)
                self._say_once(news_of(raised, options, output, self._game_log, self._is_practice), key=raised.line)
        if output.is_listening and not options.game:
            self._say_once(press_play(options))

    def _say_once(self, text: str, key: str | None = None) -> None:
        if (key or text) not in self._said:
            self._said.add(key or text)
            self._emit(Message(text, is_urgent=True))
