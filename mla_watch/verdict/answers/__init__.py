"""The answer to each question of the verdict. A "no" always has an open alert or a crash behind it."""

from collections.abc import Callable, Sequence

from mla_watch.model.finding import Alert
from mla_watch.model.verdict import Answer
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import Question

from .agreement import agreeing
from .game import on_game
from .reward import on_reward
from .training import on_curriculum, on_exploration, on_length, on_losses

__all__ = ["ANSWERS", "agreeing"]

# Each gets the open alerts that bear on its question. Scripts count on this order.
ANSWERS: dict[Question, Callable[[RuleContext, Sequence[Alert]], Answer]] = {
    Question.REWARD: on_reward,
    Question.LOSSES: on_losses,
    Question.EXPLORATION: on_exploration,
    Question.LENGTH: on_length,
    Question.CURRICULUM: on_curriculum,
    Question.GAME: on_game,
}
