"""Passes on what the trainer prints, with what it means."""

from mla_watch.launch.failures.exceptions import silenced_by
from mla_watch.launch.failures.explain import hint_for, news_of
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.prompts import game_threw, game_was_lost, press_play, timeout_seconds
from mla_watch.launch.process.tracebacks import Raised
from mla_watch.model.events import Listener, Message
from mla_watch.sources.config.run_options import RunOptions

from .base import Poll


def left_play_mode(output: TrainerOutput, options: RunOptions) -> bool:
    """Whether the user left Play mode, and nothing else went wrong."""
    # Not coming back ends in a timeout, after the model is saved.
    is_expected = not output.last_raised or "took too long to respond" in output.last_raised.line
    return output.lost_game and not options.game and output.game_said_goodbye and is_expected


class RelayOutput:
    """Emits each line of the trainer's, and says what to do when it waits, loses the game or raises."""

    chore = "Reading the trainer's output"

    def __init__(
        self, output: TrainerOutput, options: RunOptions, game_log: GameLog, is_practice: bool, emit: Listener
    ) -> None:
        self._output = output
        self._options = options
        self._game_log = game_log
        self._is_practice = is_practice
        self._emit = emit
        self._said: set[str] = set()
        self._losses_said = 0

    def on_poll(self, poll: Poll) -> None:
        for line in self._output.read(poll.has_ended):
            self._emit(line)
            self._game_log.hear(line.text)
            if hint := hint_for(line.text):
                self._say_once(hint)
        if self._losses_said < self._output.losses:
            self._losses_said = self._output.losses
            self._tell_of_loss()
        for raised in self._output.tracebacks.take():
            if raised.line != "KeyboardInterrupt" and not left_play_mode(self._output, self._options):
                self._tell_of_exception(raised)
        if self._output.is_listening and not self._options.game:
            self._say_once(press_play(self._options))

    def _tell_of_loss(self) -> None:
        """Tells the user that the trainer has lost the game, why, and what happens next."""
        options = self._options
        # A build that starts again empties its log.
        self._game_log.poll(at_once=True)
        thrown = self._game_log.behind_timeout(timeout_seconds(options))
        if self._output.game_timed_out and thrown:
            text = game_threw(options, silenced_by(thrown, options).cause)
        else:
            text = game_was_lost(options, self._output.game_said_goodbye)
        # A build is restarted with no help, and the Editor needs Play each time.
        self._say_once(text, key=text if options.game else f"loss {self._output.losses}")

    def _tell_of_exception(self, raised: Raised) -> None:
        self._game_log.poll(at_once=True)
        news = news_of(raised, self._options, self._output, self._game_log, self._is_practice)
        # A worker's exception is raised again in the trainer.
        self._say_once(news, key=raised.line)

    def _say_once(self, text: str, key: str | None = None) -> None:
        """Shows a message unless it has been shown. Two count as the same by `key`, or else by their text."""
        key = key or text
        if key not in self._said:
            self._said.add(key)
            self._emit(Message(text, is_urgent=True))
