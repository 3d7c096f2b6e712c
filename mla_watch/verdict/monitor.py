"""Runs the rules over one behavior's entries. Live and replay both come through here."""

import copy
import math
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.naming import names_for
from mla_watch.model.config.behavior import BehaviorSettings
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.finding import Finding, Severity
from mla_watch.model.logs.entries import Damage, Entry
from mla_watch.model.logs.inspection import Inspection, LogLine
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.project.facts import Agent
from mla_watch.rules.context import NO_FACTS, MachineSample, RuleContext, RunFacts, RunState
from mla_watch.rules.curves.custom import custom_rule
from mla_watch.rules.curves.health import non_finite, watched_for_non_finite
from mla_watch.rules.curves.log_damage import LOG_DAMAGED, damage_finding
from mla_watch.rules.curves.pace import knows_pace
from mla_watch.rules.game.from_source import SOURCE_RULES
from mla_watch.rules.harm import has_plateaued
from mla_watch.rules.rule import Need, Question, Rule, RuleState
from mla_watch.rules.run_rules import run_rules, traits_of
from mla_watch.sources.logs.history import History, Observer

from . import schedule
from .events import BehaviorEvent, Fired, LessonChanged, Resolved, Rewound, RuleFailed
from .life_cycle import CLEAR, Alert, LifeCycle, Outcome, Outcomes, importance, rank
from .symptoms import related
from .verdict import Judgement, judge

EVERY_TAG = (Metric.LESSON, Metric.INTRINSIC_REWARD)

# By rule id, and then by the identity of a finding.
Cycles = dict[str, dict[object, LifeCycle]]


@dataclass(frozen=True)
class ResolvedConfig:
    """All that is known of one launch."""

    settings: BehaviorSettings = field(default_factory=BehaviorSettings)
    watch_config: BehaviorWatchConfig = field(default_factory=BehaviorWatchConfig)
    # What `lint` found in its files.
    findings: tuple[Finding, ...] = ()
    # Those of its Unity project.
    agents: tuple[Agent, ...] = ()


# From an event file's name, and the settings stated in the log.
Resolve = Callable[[str, Mapping[str, Any]], ResolvedConfig]


class Monitor(Observer):
    def __init__(self, name: str, resolve: Resolve) -> None:
        super().__init__()
        self.history = History(self)
        self.context = RuleContext(name, self.history, BehaviorWatchConfig())
        self.alerts: list[Alert] = []
        self.rules: dict[str, Rule] = {}
        # Those of the last launch that logged a step. A later one may have trained nothing.
        self.trained_with: BehaviorSettings | None = None
        self._resolve = resolve
        self._cycles: Cycles = {}
        self._events: list[BehaviorEvent] = []
        self._failed: set[str] = set()
        self._lint_rules: set[str] = set()
        self._lesson_tags: list[str] = []
        # For each rule that is due at this step, the tags that it still waits for.
        self._waiting: dict[str, set[str]] = {}
        # Rules that are due at every summary: the user's own, and those whose warning is about to fire.
        self._unthinned: set[str] = set()
        self._needed_tags: dict[tuple[Need, ...], list[str]] = {}
        self._checked_at: dict[str, int] = {}
        self._checked_count: dict[str, int] = {}
        self.settings_changed()

    @property
    def curves(self) -> BehaviorCurves:
        return self.context

    @property
    def open_alerts(self) -> list[Alert]:
        """The most telling first."""
        return sorted((alert for alert in self.alerts if alert.is_open), key=importance)

    @property
    def shown_alerts(self) -> list[Alert]:
        """The open ones as people see them: symptoms are marked, and quiet suspects left out."""
        return [alert for alert in related(self.open_alerts, self.rules) if not self._is_hidden(alert)]

    @property
    def is_stalled(self) -> bool:
        """Until its pace is known, a silent run may only be slow."""
        return knows_pace(self.context) and any(traits_of(alert.rule).means_hang for alert in self.open_alerts)

    @property
    def has_plateaued(self) -> bool:
        return has_plateaued(self.context)

    def feed(self, entries: Iterable[Entry], peers: frozenset[str]) -> None:
        """`peers` are the run's other behaviors."""
        self.context.peers = peers
        with np.errstate(all="ignore"):
            self.history.take(entries)
        self.context.refresh()

    def tick(self, silent_seconds: float, machine: tuple[MachineSample, ...], exception: LogLine | None = None) -> None:
        """Run the rules that go by the clock."""
        self.context.silent_seconds, self.context.machine = silent_seconds, machine
        self.context.game_exception = exception
        for rule in self.rules.values():
            if rule.live_only:
                self._check(rule, self.context.step)

    def take_events(self) -> list[BehaviorEvent]:
        events, self._events = self._events, []
        return [self._among_others(event) if isinstance(event, Fired) else event for event in events]

    def _among_others(self, fired: Fired) -> Fired:
        """Only now, as a cause may fire just after its symptom."""
        alert = fired.alert
        others = [each for each in self.open_alerts if each.rule != alert.rule]
        return Fired(related([alert, *others], self.rules)[0], self._is_hidden(alert))

    def _is_hidden(self, alert: Alert) -> bool:
        return alert.is_quiet and not self.context.watch_config.strict

    def judgement(self, run_state: RunState, facts: RunFacts = NO_FACTS) -> Judgement:
        """The alerts and the verdict at the very end of the log. It works on a copy, so asking changes nothing."""
        context, (alerts, cycles) = self.context, copy.deepcopy((self.alerts, self._cycles))
        context.run_state, context.is_last_check, context.facts = run_state, True, facts
        step = max([context.step, *(alert.fired_step for alert in alerts if alert.is_open)])
        try:
            with np.errstate(all="ignore"):
                for rule in self.rules.values():
                    if rule.check and not rule.live_only and (self._count(rule) or rule.reads_inspection):
                        skipped = self._count(rule) - self._checked_count.get(rule.id, 0)
                        holds = schedule.last_holds(rule, skipped, context.is_over)
                        changes = self._apply(cycles, rule, self._run(rule), step, holds)
                        alerts += [fired for _, fired in changes if fired]
                return judge(context, alerts, self.rules, sorted(self._failed))
        finally:
            context.run_state, context.is_last_check, context.facts = "live", False, NO_FACTS

    def settings_changed(self) -> None:
        resolved = self._resolve(self.history.file, self.history.logged_settings)
        self.context.settings = resolved.settings
        self.context.watch_config = watch_config = resolved.watch_config
        self.context.forget()
        self._lint_rules |= {finding.rule for finding in resolved.findings}
        from_lint = [Rule(rule_id, Question.RUNNING, from_lint=True) for rule_id in sorted(self._lint_rules)]
        rules = [
            *from_lint,
            *SOURCE_RULES.values(),
            *run_rules().values(),
            *map(custom_rule, watch_config.custom_rules),
        ]
        self.rules = {rule.id: rule for rule in rules if rule.id not in watch_config.ignore}
        self._inspection_rules = {rule.id for rule in self.rules.values() if rule.reads_inspection}
        self._unthinned |= {rule.id for rule in rules if rule.check_always}
        for rule_id in self._cycles.keys() - self.rules.keys():
            for cycle in self._cycles[rule_id].values():
                if cycle.open:
                    cycle.open.resolved_step, cycle.open = self.context.step, None
        self._wait_for([rule_id for rule_id in self._waiting if rule_id in self.rules])
        for rule in self.rules.values() if self.history.file else ():
            if rule.from_lint:
                self._report(rule, [each for each in resolved.findings if each.rule == rule.id], self.context.step)

    def step_begins(self) -> None:
        self.trained_with = self.context.settings
        count = len(self.history.steps)
        if count % schedule.interval(count, often=True) == 0:
            everything = count % schedule.interval(count, often=False) == 0
            self._wait_for(self._unthinned | {r.id for r in self.rules.values() if everything or r.check_often})
        elif self._unthinned:
            self._wait_for(self._unthinned)

    def step_ends(self, next_step: int) -> None:
        if self._waiting:
            due = list(self._waiting)
            self._wait_for(())
            self.context.refresh()
            for rule_id in due:
                self._check(self.rules[rule_id], next_step)

    def tag_appears(self) -> None:
        self._lesson_tags = self.history.tags(Metric.LESSON)
        self._needed_tags.clear()
        self._wait_for(list(self._waiting))

    def point_arrived(self, tag: str) -> None:
        values = self.history.series[tag].values
        self.context.refresh()
        if not math.isfinite(values[-1]):
            self._on_non_finite(tag)
        elif tag in self._lesson_tags and len(values) > 1 and values[-1] != values[-2]:
            self._on_lesson_change(tag, values[-2])
        ready = []
        for rule_id, tags in self._waiting.items():
            if tag in tags:
                tags.remove(tag)
                ready += [] if tags else [rule_id]
        for rule_id in ready:
            del self._waiting[rule_id]
            self._check(self.rules[rule_id], self.context.step)

    def rewound(self, step: int, abandoned_step: int) -> None:
        self._wait_for(())
        self._checked_at.clear()
        self._checked_count.clear()
        self.context.forget()
        for rule_id, cycles in self._cycles.items():
            for cycle in cycles.values() if rule_id not in self.rules or self.rules[rule_id].check else ():
                cycle.rewind(step, abandoned_step)
        self._events.append(Rewound(step, abandoned_step))

    def inspected(self, inspection: Inspection) -> None:
        # Asked anew, as a launch may store its project after its log has begun.
        agents = self._resolve(self.history.file, self.history.logged_settings).agents
        self.context.names = names_for(agents, self.context.name, inspection)
        self.context.refresh()
        for rule in self.rules.values():
            if rule.reads_inspection or rule.uses_inspection:
                self._report(rule, self._run(rule), inspection.step)

    def damaged(self, damage: Damage) -> None:
        finding = damage_finding(damage)
        if LOG_DAMAGED.id in self.rules and finding.identity not in self._cycles.get(LOG_DAMAGED.id, ()):
            self._report(LOG_DAMAGED, finding, self.context.step)

    def _on_non_finite(self, tag: str) -> None:
        is_open = any(cycle.open for cycle in self._cycles.get(non_finite.id, {}).values())
        if non_finite.id in self.rules and not is_open and tag in watched_for_non_finite(self.history):
            self._check(non_finite, self.context.step)

    def _on_lesson_change(self, tag: str, previous: float) -> None:
        for curriculum in self.context.curricula if math.isfinite(previous) else ():
            if curriculum.curve is self.context.tag_curve(tag) and curriculum.number != round(previous):
                self._events.append(LessonChanged(curriculum, round(previous)))
                lesson_rules = [rule.id for rule in self.rules.values() if rule.needs[:1] == (Metric.LESSON,)]
                self._wait_for({*self._waiting, *lesson_rules}, arriving=tag)

    def _wait_for(self, rule_ids: Iterable[str], arriving: str = "") -> None:
        """Make these rules due at this step. One that awaits nothing runs when the step ends."""
        wanted, step, series = set(rule_ids), self.context.step, self.history.series
        if not self.history.inspections:
            wanted -= self._inspection_rules
        self._waiting = {
            rule.id: {
                tag
                for tag in self._tags(rule.needs)
                if tag == arriving or not series[tag].steps or series[tag].steps[-1] < step
            }
            for rule in (self.rules.values() if wanted else ())
            if rule.id in wanted and rule.check and not rule.live_only and self._checked_at.get(rule.id) != step
        }
        self.awaited = set(self._lesson_tags).union(*self._waiting.values())

    def _tags(self, needs: tuple[Need, ...]) -> list[str]:
        if (known := self._needed_tags.get(needs)) is not None:
            return known
        tags = self._needed_tags[needs] = list[str]()
        for need in needs:
            if isinstance(need, str):
                tags += [need] if need in self.history.series else []
            elif isinstance(need, tuple):
                tags += self._tags(need)
            else:
                tags += self.history.tags(need)[: None if need in EVERY_TAG else 1]
        return tags

    def _count(self, rule: Rule) -> int:
        """The summaries that this rule has had to look at."""
        if not rule.needs:
            return len(self.history.steps)
        count = 0
        for tag in self._tags(rule.needs[:1]):
            count = max(count, len(self.history.series[tag].steps))
        return count

    def _check(self, rule: Rule, step: int) -> None:
        count = self._count(rule)
        if rule.needs and count == self._checked_count.get(rule.id, 0):
            return
        self._checked_at[rule.id], self._checked_count[rule.id] = self.context.step, count
        self._report(rule, self._run(rule), step)

    def _run(self, rule: Rule) -> Outcomes:
        if not rule.check or rule.id in self._failed:
            return None
        if rule.reads_inspection and not self.context.inspections:
            return CLEAR
        limits = {**rule.limits, **self.context.watch_config.thresholds.get(rule.id, {})}
        alerts = [alert for cycle in self._cycles.get(rule.id, {}).values() for alert in cycle.alerts]
        try:
            return rule.check(self.context, RuleState(limits, alerts))
        except Exception as error:
            # One broken rule must not take the others, or the training, with it.
            self._failed.add(rule.id)
            self._events.append(RuleFailed(rule.id, repr(error), traceback.format_exc()))
            return None

    def _report(self, rule: Rule, outcomes: Outcomes, step: int) -> None:
        if outcomes in (None, CLEAR) and not self._cycles.get(rule.id):
            return
        for resolved, fired in self._apply(self._cycles, rule, outcomes, step):
            # Copies, as the alert goes on changing and another thread draws the event.
            if fired:
                self.alerts.append(fired)
                self._events.append(Fired(replace(fired)))
            elif resolved:
                self._events.append(Resolved(replace(resolved)))
        is_due = rule.check_often and any(cycle.is_rising for cycle in self._cycles.get(rule.id, {}).values())
        (self._unthinned.add if is_due or rule.check_always else self._unthinned.discard)(rule.id)

    def _apply(
        self, all_cycles: Cycles, rule: Rule, outcomes: Outcomes, step: int, holds: tuple[int, int] | None = None
    ) -> list[tuple[Alert | None, Alert | None]]:
        cycles = all_cycles.setdefault(rule.id, {})
        # A rule that is raised from outside speaks of one subject at a time.
        others = cycles if rule.check or not isinstance(outcomes, Finding) else ()
        by_subject: dict[object, Outcome] = dict.fromkeys(others, None if outcomes is None else CLEAR)
        found = [outcomes] if isinstance(outcomes, Finding) else outcomes if isinstance(outcomes, list) else ()
        for finding in (self._as_preferred(rule, each) for each in found):
            rival = by_subject.get(finding.identity)
            if not isinstance(rival, Finding) or rank(finding) < rank(rival):
                by_subject[finding.identity] = finding
        changes, count = [], self._count(rule)
        for subject, outcome in by_subject.items():
            cycle = cycles.get(subject) or cycles.setdefault(subject, LifeCycle())
            changes.append(cycle.update(outcome, step, count, *(holds or schedule.holds(rule, cycle, count))))
        return changes

    def _as_preferred(self, rule: Rule, finding: Finding) -> Finding:
        severity = self._severity(rule, finding.severity)
        is_suspect = finding.evidence == "suspected" and rule.check is not None and not rule.live_only
        is_quiet = finding.is_quiet or (is_suspect and self.context.success.is_progress)
        return replace(finding, rule=rule.id, severity=severity, is_quiet=is_quiet and severity == "note")

    def _severity(self, rule: Rule, found: Severity) -> Severity:
        watch_config = self.context.watch_config
        if rule.id in watch_config.severities:
            return watch_config.severities[rule.id]
        return "warning" if watch_config.strict and rule.strict_warns and found == "note" else found
