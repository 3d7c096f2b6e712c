"""The diagnosis of a run as it stands."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from mla_watch.measures.breakdown import Breakdown
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.finding import Alert
from mla_watch.model.logs.framework import UNKNOWN
from mla_watch.rules.catalog import all_rules, traits_of
from mla_watch.rules.context import RunFacts
from mla_watch.rules.rule import Question
from mla_watch.runs.models.choice import ModelChoice, Models, choose_model
from mla_watch.runs.models.saved import saved_of
from mla_watch.runs.records.journal import JournalEntry, read_journal
from mla_watch.runs.records.launch import record_paths
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.logs.history import History
from mla_watch.sources.logs.timers import TimeSpent, ended_at, read_timers, time_spent
from mla_watch.verdict.events import RuleFailed
from mla_watch.verdict.verdict import Judgement, Verdict

from .config_resolver import ConfigResolver, saved_config
from .follow import BehaviorWatch, RunWatch
from .layout import RESULTS_FOLDERS, RunSource, has_run_markers
from .liveness import game_events, run_state


@dataclass(frozen=True)
class BehaviorDiagnosis:
    """`alerts` has every alert that ever fired, in order. `open_alerts` has the most telling first."""

    name: str
    path: Path
    last_step: int
    summaries: int
    alerts: tuple[Alert, ...]
    open_alerts: tuple[Alert, ...]
    verdict: Verdict
    # Rules that crashed, and so checked nothing.
    failed_rules: tuple[str, ...] = ()
    models: Models = field(default_factory=Models)
    # One of `models`, or a checkpoint.
    model_to_use: Path | None = None
    # It was judged with --strict, so people are shown every answer and suspect.
    is_strict: bool = False
    # `last_step` is that of the last summary. This has the steps since then too, where `train` counted them.
    steps_trained: int = 0
    # How its latest episodes end, and what they earn. None for a run with no such records.
    breakdown: Breakdown | None = None


@dataclass(frozen=True)
class Diagnosis:
    run_id: str
    path: Path
    framework: str
    behaviors: tuple[BehaviorDiagnosis, ...]
    journal: tuple[JournalEntry, ...] = ()
    time: TimeSpent | None = None

    @property
    def retry_command(self) -> tuple[str, ...]:
        """Empty unless `retry` has a change to make or an edit of the game to check."""
        causes = [all_rules().get(behavior.verdict.cause or "") for behavior in self.behaviors]
        has_work = any(behavior.verdict.changes for behavior in self.behaviors) or any(
            rule and rule.question is Question.GAME for rule in causes
        )
        if not has_work or self.framework != "ml-agents" or not (record_paths(self.path) or saved_config(self.path)):
            return ()
        return "mla-watch", "retry", self._as_typed

    @property
    def playtest_command(self) -> tuple[str, ...]:
        """Empty unless a verdict leads with a suspect in the game, which an experiment may settle."""
        leading = [alert for each in self.behaviors for alert in each.open_alerts if alert.rule == each.verdict.cause]
        rules = [all_rules().get(alert.rule) for alert in leading if alert.evidence == "suspected"]
        is_in_game = any(rule and rule.question is Question.GAME for rule in rules)
        return ("mla-watch", "playtest", self._as_typed) if is_in_game and self.retry_command else ()

    @property
    def model_commands(self) -> list[tuple[str, ...]]:
        """To watch the model and to copy it. Empty while there is a warning, or no model."""
        if self.open_warnings or not any(behavior.model_to_use for behavior in self.behaviors):
            return []
        copy = "mla-watch", "model", self._as_typed, "--to", "Assets/Models"
        watch = "mla-watch", "evaluate", self._as_typed, "--time-scale", "1", "--episodes", "10"
        return [watch, copy] if any(self.path.glob("*/*.pt")) else [copy]

    @property
    def _as_typed(self) -> str:
        is_found_by_id = any(Path(folder, self.run_id).resolve() == self.path.resolve() for folder in RESULTS_FOLDERS)
        return self.run_id if is_found_by_id else str(self.path)

    @property
    def events(self) -> list[JournalEntry]:
        """What the journal knows and the curves do not: stops, restarts, endings, and alerts of the clock."""
        live_only = {rule.id for rule in all_rules().values() if rule.live_only}
        kinds = ("restart", "fault", "repair", "end")
        return [e for e in self.journal if e.kind in kinds or (e.kind == "alert" and e.rule in live_only)]

    @property
    def is_readable(self) -> bool:
        """A log with no summary yet is readable. One that is nothing but damage is not."""
        return any(
            behavior.summaries or not any(traits_of(alert.rule).about_log for alert in behavior.alerts)
            for behavior in self.behaviors
        )

    @property
    def open_warnings(self) -> list[Alert]:
        return [alert for behavior in self.behaviors for alert in behavior.open_alerts if alert.is_warning]


def replay(run: RunSource, watch_config: WatchConfig, config: TrainerConfig | None = None) -> RunWatch:
    """Read a whole run, just as it would have been read live."""
    watch = RunWatch(run, ConfigResolver(run.path, watch_config, config))
    for failure in watch.poll():
        if isinstance(failure, RuleFailed):
            logging.getLogger("mla_watch").warning(
                "Rule %s failed on %r: %s.%s", failure.rule, run.run_id, failure.error, failure.details
            )
    return watch


def diagnose_run(run: RunSource, watch_config: WatchConfig, config: TrainerConfig | None = None) -> Diagnosis:
    return diagnosis_of(replay(run, watch_config, config))


def diagnosis_of(watch: RunWatch, ending: str | None = None) -> Diagnosis:
    """Unless it is told how the run ended, its files say."""
    run, judged = watch.run, judgements_of(watch, ending)
    behaviors = tuple(_behavior(each, judgement, choose_model(watch, each)) for each, judgement in judged.items())
    journal = tuple(read_journal(run.path))
    return Diagnosis(run.run_id, run.path, framework_of(watch), behaviors, journal, _time(watch))


def judgements_of(watch: RunWatch, ending: str | None = None) -> dict[BehaviorWatch, Judgement]:
    state = run_state(watch) if ending is None else "failed" if ending == "failed" else "ended"
    events = game_events(watch)
    return {each: each.monitor.judgement(state, RunFacts(saved_of(each), events)) for each in watch.behaviors}


def framework_of(watch: RunWatch) -> str:
    return framework_name(watch.run, [behavior.history for behavior in watch.behaviors])


def framework_name(run: RunSource, histories: Iterable[History]) -> str:
    known = next((history.framework.name for history in histories if history.framework is not UNKNOWN), None)
    return known or ("ml-agents" if has_run_markers(run.path) else UNKNOWN.name)


def _time(watch: RunWatch) -> TimeSpent | None:
    """Of the last launch. One that still runs, or was killed, has only an earlier launch's timers."""
    timers = read_timers(watch.run.path)
    written = [time for behavior in watch.behaviors for time in behavior.history.wall_times[-1:]]
    # The trainer rounds its end down to a second.
    if not timers or max(written, default=0) > (ended_at(timers) or math.inf) + 2:
        return None
    return time_spent(timers, saved_config(watch.run.path))


def _behavior(watch: BehaviorWatch, judgement: Judgement, choice: ModelChoice) -> BehaviorDiagnosis:
    return BehaviorDiagnosis(
        watch.source.name,
        watch.source.folder,
        watch.step,
        len(watch.history.steps),
        judgement.alerts,
        judgement.open_alerts,
        judgement.verdict,
        judgement.failed_rules,
        choice.models,
        choice.model.path if choice.model else None,
        watch.curves.watch_config.strict,
        watch.steps_trained,
        watch.curves.breakdown,
    )
