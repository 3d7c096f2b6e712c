"""What a rule is. Its checks, its messages and its explanation sit together in one file.

A check is a function. The types of its parameters name the facts that it needs, and it runs wherever those exist:

    @Rule("project-example", Question.GAME)
    def example(agent: Agent, project: Project) -> Iterator[Finding]:
        '''The first line is the rule's summary, and the whole docstring is what `explain` prints.'''
"""

import inspect
import typing
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any, Literal, TypeVar

from mla_watch.model.finding import Alert, Finding
from mla_watch.model.logs.metrics import Metric

# A metric, a tag, or several metrics of which a log may have any.
Need = Metric | str | tuple[Metric, ...]
PROGRESS: tuple[Need, ...] = ((Metric.REWARD, Metric.GROUP_REWARD, Metric.ELO), Metric.LESSON)


class Clear(Enum):
    """The type of `CLEAR`, which a check gives when the trouble is clearly absent."""

    CLEAR = "clear"


CLEAR = Clear.CLEAR
# What a check gives. CLEAR means that the trouble is clearly absent, and None that there is too little to say.
# Among several findings, each subject that is left out is clear. Of two on one subject, the more telling is said.
CheckResult = Finding | Iterable[Finding] | Clear | None

CheckFunction = TypeVar("CheckFunction", bound=Callable[..., CheckResult])


class Question(Enum):
    """The questions that the verdict answers, in order. The first is about whether there is anything to judge."""

    RUNNING = "Is the training running properly?"
    GAME = "Is the game sound?"
    REWARD = "Is reward going up?"
    LOSSES = "Are the losses behaving?"
    EXPLORATION = "Is exploration decaying?"
    LENGTH = "Does episode length match the goal?"
    CURRICULUM = "Is the curriculum moving?"

    @property
    def for_people(self) -> str:
        """The question as people read it. JSON keeps the value, but to a game developer "sound" is audio."""
        return "Any mistake in the game?" if self is Question.GAME else self.value


@dataclass(frozen=True)
class RuleState:
    """What a check knows of its own rule. Any check may ask for it."""

    # The rule's thresholds, with those of `mla-watch.yaml` on top.
    limits: Mapping[str, float]
    # Every alert that it has fired on this run, but for those of a stretch that was abandoned.
    alerts: Sequence[Alert] = ()

    @property
    def alert(self) -> Alert | None:
        """The rule's latest alert that is still open, or None."""
        return next((alert for alert in reversed(self.alerts) if alert.is_open), None)

    @property
    def is_warning(self) -> bool:
        """Whether the rule has a warning open."""
        return any(alert.is_open and alert.is_warning for alert in self.alerts)

    @property
    def is_pressing(self) -> bool:
        """Whether the rule has a warning open, or a suspect that is no longer quiet."""
        return any(alert.is_open and alert.is_pressing for alert in self.alerts)


@dataclass(frozen=True)
class Check:
    """A function that looks at some facts for a rule."""

    function: Callable[..., CheckResult]

    @cached_property
    def fact_types(self) -> tuple[type, ...]:
        """The types of the facts that the check needs, in the order of its parameters."""
        hints = typing.get_type_hints(self.function)
        return tuple(hints[name] for name in inspect.signature(self.function).parameters)

    def run(self, facts: Mapping[type, Any]) -> Finding | list[Finding] | Clear | None:
        """Calls the check with the facts that it needs, and gives its result. Several findings come as a list."""
        result = self.function(*[facts[fact_type] for fact_type in self.fact_types])
        return result if result is None or isinstance(result, Finding | Clear) else list(result)


@dataclass(frozen=True)
class Rule:
    """One kind of trouble to look for: its id, its checks, its thresholds, and the traits that other layers go by.

    Put one above a check as its decorator. The check's docstring is what `explain` and the docs print.
    """

    id: str
    question: Question
    # On a run, the check waits for these metrics or tags at each step, and runs only if the first has news.
    needs: tuple[Need, ...] = ()
    # Defaults that `thresholds` in mla-watch.yaml can change.
    limits: Mapping[str, float] = field(default_factory=dict)
    explanation: str = ""
    checks: list[Check] = field(default_factory=list, compare=False)
    # For how many summaries a result must hold to fire, and to resolve. A long run waits longer.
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
    # It is about the Unity project, and its message names its subject.
    about_project: bool = False
    # Its warning is said before the launch, and does not stay open on the run.
    said_once: bool = False
    # A sweep or --set refuses an edit that brings it, whatever its severity.
    blocks_sweep: bool = False
    # A launch that resumes says it later, from the files of the run.
    about_resume: bool = False
    # In a playtest an experiment knows better, so what it finds in watched play is left out.
    left_to_experiment: bool = False
    # Its warning means that there is nothing to see the effect of an action in.
    hides_effects: bool = False
    # In a playtest, the rules that say nothing more once its own finding names a line.
    restates: tuple[str, ...] = ()

    def __call__(self, function: Callable[..., CheckResult]) -> "Rule":
        explanation = self.explanation or inspect.cleandoc(function.__doc__ or "")
        return replace(self, checks=[*self.checks, Check(function)], explanation=explanation)

    def also(self, function: CheckFunction) -> CheckFunction:
        """A decorator for a further check of this rule, on other facts."""
        self.checks.append(Check(function))
        return function

    def checks_for(self, fact_types: Collection[type]) -> list[Check]:
        """The checks of this rule that can run where these facts exist."""
        known = {*fact_types, RuleState}
        return [check for check in self.checks if known.issuperset(check.fact_types)]

    @property
    def bears_on(self) -> tuple[Question, ...]:
        """The questions of the verdict whose answer this rule can change."""
        return (self.question, self.denies) if self.denies else (self.question,)

    @property
    def is_acted_on(self) -> bool:
        """Whether a command acts on its alerts, so that a user's own rule may not take its id."""
        return bool(self.prunes or self.spoils_model or self.means_hang or self.live_only or self.about_log)

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]


def game_rule(rule_id: str, limits: Mapping[str, float] | None = None, **traits: Any) -> Rule:
    """Makes a rule on inspection's records of the game, to put above a check as its decorator.

    A record sums up thousands of decisions, so what it shows need not repeat.
    """
    return Rule(
        rule_id, Question.GAME, limits=limits or {}, fire_after=1, resolve_after=1, reads_inspection=True, **traits
    )
