"""What a rule is. Its check, its messages and its explanation sit together in `rules/`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal

from mla_watch.model.logs.metrics import Metric
from mla_watch.verdict.life_cycle import Alert, Outcomes

from .context import RuleContext

# A metric, a tag, or several metrics of which a log may have any.
Need = Metric | str | tuple[Metric, ...]
PROGRESS: tuple[Need, ...] = ((Metric.REWARD, Metric.GROUP_REWARD, Metric.ELO), Metric.LESSON)


class Question(Enum):
    """The verdict asks these in order. The first is about whether there is anything to judge."""

    RUNNING = "Is the training running properly?"
    GAME = "Is the game sound?"
    REWARD = "Is reward going up?"
    LOSSES = "Are the losses behaving?"
    EXPLORATION = "Is exploration decaying?"
    LENGTH = "Does episode length match the goal?"
    CURRICULUM = "Is the curriculum moving?"

    @property
    def for_people(self) -> str:
        """JSON keeps the value. To a game developer, sound is audio."""
        return "Any mistake in the game?" if self is Question.GAME else self.value


@dataclass(frozen=True)
class RuleState:
    """What a check knows of itself."""

    limits: Mapping[str, float]
    # Every alert that it has fired, but for those of a stretch that was abandoned.
    alerts: Sequence[Alert]

    @property
    def alert(self) -> Alert | None:
        """The open one."""
        return next((alert for alert in reversed(self.alerts) if alert.is_open), None)

    @property
    def is_warning(self) -> bool:
        return any(alert.is_open and alert.is_warning for alert in self.alerts)

    @property
    def is_pressing(self) -> bool:
        return any(alert.is_open and alert.is_pressing for alert in self.alerts)


Check = Callable[[RuleContext, RuleState], Outcomes]


@dataclass(frozen=True)
class Rule:
    """Put one above a check as its decorator. The check's docstring is what `explain` and the docs print."""

    id: str
    question: Question
    # The check runs once these metrics or tags have arrived for a step, and only if the first has news.
    needs: tuple[Need, ...] = ()
    # Defaults that `thresholds` in mla-watch.yaml can change.
    limits: Mapping[str, float] = field(default_factory=dict)
    explanation: str = ""
    # None for an alert that is raised from outside, such as one about a file.
    check: Check | None = None
    # For how many summaries an outcome must hold to fire, and to resolve. A long run waits longer.
    fire_after: int = 2
    resolve_after: int = 3
    # Its note is a textbook deviation, which --strict makes a warning.
    strict_warns: bool = False
    # It never warns by itself.
    only_notes: bool = False
    # Checked more often in a long run, or at every summary.
    check_often: bool = False
    check_always: bool = False
    # It needs the records of the inspection hook, or can use them. Either way it is checked when one comes.
    reads_inspection: bool = False
    uses_inspection: bool = False
    # Checked by the clock, so a replay never gives it.
    live_only: bool = False
    # When --prune ends a trial that has its warning.
    prunes: Literal["at once", "after a fair share"] | None = None
    # The answer that its warning makes a no, beside that of its own question.
    denies: Question | None = None
    # A checkpoint from after it fired is never the best.
    spoils_model: bool = False
    # If it lasts, --auto-resume starts the trainer again.
    means_hang: bool = False
    # It is about a log file, and says nothing of the training.
    about_log: bool = False
    # `lint` finds it, and says it before the launch.
    from_lint: bool = False

    def __call__(self, check: Check) -> "Rule":
        return replace(self, check=check, explanation=inspect.cleandoc(check.__doc__ or ""))

    @property
    def bears_on(self) -> tuple[Question, ...]:
        return (self.question, self.denies) if self.denies else (self.question,)

    @property
    def is_acted_on(self) -> bool:
        """A user's rule may take any other id, or each new rule of ours could break somebody's file."""
        return bool(self.prunes or self.spoils_model or self.means_hang or self.live_only or self.about_log)

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]


def game_rule(rule_id: str, limits: Mapping[str, float] | None = None) -> Rule:
    """A record sums up thousands of decisions, so what it shows need not repeat."""
    return Rule(rule_id, Question.GAME, limits=limits or {}, fire_after=1, resolve_after=1, reads_inspection=True)
