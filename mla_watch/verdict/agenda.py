"""Which rules are due at the current step. A step's scalars arrive one by one, so a rule waits for those it needs."""

from collections.abc import Iterable, Sequence

from mla_watch.model.logs.metrics import Metric
from mla_watch.rules.rule import Need, Rule
from mla_watch.sources.logs.history import History

from . import schedule

# Of other metrics, only the first tag is read.
METRICS_WITH_MANY_TAGS = (Metric.LESSON, Metric.INTRINSIC_REWARD)


class Agenda:
    """Tracks which rules are due at a behavior's current step, and which tags each still waits for."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._rules: Sequence[Rule] = ()
        # For each rule that is due at this step, the tags that it still waits for.
        self._waiting: dict[str, set[str]] = {}
        # Rules that are due at every summary: the user's own, and those whose warning is about to fire.
        self._unthinned: set[str] = set()
        self._tags_by_needs: dict[tuple[Need, ...], list[str]] = {}
        self._checked_step: dict[str, int] = {}
        self._checked_count: dict[str, int] = {}

    @property
    def awaited_tags(self) -> set[str]:
        return set().union(*self._waiting.values())

    def use_rules(self, rules: Sequence[Rule]) -> None:
        """Sets the rules to schedule. Those of them that were already due stay due."""
        self._rules = rules
        self._unthinned |= {rule.id for rule in rules if rule.check_always}
        self._make_due(self._waiting)

    def begin_step(self) -> bool:
        """Makes due those rules whose turn it is, and says whether there may be any."""
        count = len(self._history.steps)
        if count % schedule.interval(count, often=True) == 0:
            is_everyones_turn = count % schedule.interval(count, often=False) == 0
            self._make_due(self._unthinned | {rule.id for rule in self._rules if is_everyones_turn or rule.check_often})
            return True
        if self._unthinned:
            self._make_due(self._unthinned)
        return bool(self._unthinned)

    def end_step(self) -> list[str]:
        """Closes the step, and returns the ids of the rules that are still due. What they wait for will not come."""
        due = list(self._waiting)
        self._waiting = {}
        return due

    def tag_appears(self) -> None:
        """Works out anew which tags the due rules wait for, now that the log has a new tag."""
        self._tags_by_needs.clear()
        self._make_due(self._waiting)

    def lesson_changes(self, tag: str) -> None:
        """Makes the rules on lessons due at once, whatever their turn."""
        on_lessons = [rule.id for rule in self._rules if rule.needs[:1] == (Metric.LESSON,)]
        self._make_due({*self._waiting, *on_lessons}, arriving=tag)

    def point_arrived(self, tag: str) -> list[str]:
        """Notes that this tag's point has come, and returns the ids of the rules that waited for nothing else."""
        ready = []
        for rule_id, tags in self._waiting.items():
            if tag in tags:
                tags.remove(tag)
                if not tags:
                    ready.append(rule_id)
        for rule_id in ready:
            del self._waiting[rule_id]
        return ready

    def rewind(self) -> None:
        """Forgets what is due and when each rule was checked, after the run has gone back in steps."""
        self._waiting = {}
        self._checked_step.clear()
        self._checked_count.clear()

    def count(self, rule: Rule) -> int:
        """How many summaries this rule has had to look at: the points of its first need, or all if it has no needs."""
        if not rule.needs:
            return len(self._history.steps)
        count = 0
        for tag in self._tags(rule.needs[:1]):
            count = max(count, len(self._history.series[tag].steps))
        return count

    def checked_count(self, rule: Rule) -> int:
        """How many summaries this rule had to look at when it was last checked, or 0 if it never was."""
        return self._checked_count.get(rule.id, 0)

    def note_check(self, rule: Rule, count: int) -> None:
        """Records that this rule was checked at the current step, with `count` summaries to look at."""
        self._checked_step[rule.id] = self._history.last_step
        self._checked_count[rule.id] = count

    def set_urgent(self, rule: Rule, is_urgent: bool) -> None:
        """Sets whether this rule is due at every summary, however long the run. One with `check_always` stays so."""
        if is_urgent or rule.check_always:
            self._unthinned.add(rule.id)
        else:
            self._unthinned.discard(rule.id)

    def _make_due(self, rule_ids: Iterable[str], arriving: str = "") -> None:
        """Makes these rules, and no others, due at this step, and notes the tags that each waits for.

        One that awaits nothing runs when the step ends.
        """
        wanted = set(rule_ids)
        step = self._history.last_step
        is_inspected = bool(self._history.inspections)
        self._waiting = {}
        for rule in self._rules:
            if rule.id not in wanted or (rule.reads_inspection and not is_inspected):
                continue
            if self._checked_step.get(rule.id) != step:
                tags = self._tags(rule.needs)
                self._waiting[rule.id] = {tag for tag in tags if tag == arriving or self._is_yet_to_come(tag, step)}

    def _is_yet_to_come(self, tag: str, step: int) -> bool:
        steps = self._history.series[tag].steps
        return not steps or steps[-1] < step

    def _tags(self, needs: tuple[Need, ...]) -> list[str]:
        """The tags of this log that stand for these needs."""
        known = self._tags_by_needs.get(needs)
        if known is not None:
            return known
        tags: list[str] = []
        for need in needs:
            if isinstance(need, tuple):
                tags += self._tags(need)
            elif isinstance(need, Metric) and need in METRICS_WITH_MANY_TAGS:
                tags += self._history.tags(need)
            elif isinstance(need, Metric):
                tags += self._history.tags(need)[:1]
            elif need in self._history.series:
                tags.append(need)
        self._tags_by_needs[needs] = tags
        return tags
