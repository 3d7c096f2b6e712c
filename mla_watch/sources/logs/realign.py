"""Puts a log whose x axis counts iterations onto environment steps."""

from dataclasses import replace

from mla_watch.model.logs.entries import Entry, HistogramSummary

from .frameworks import recognise


class Realigner:
    """Holds each iteration's points until the one that says how many steps it had reached."""

    def __init__(self) -> None:
        self._step_tags: frozenset[str] | None = None
        self._held: list[Entry] = []
        self._logged_step: int | None = None
        self._true_step: int | None = None

    def feed(self, entries: list[Entry]) -> list[Entry]:
        """The entries that are ready, on the true steps. Those of most frameworks pass as they are."""
        if self._step_tags is None:
            self._step_tags = _step_tags_of(entries)
        if not self._step_tags:
            return entries
        ready: list[Entry] = []
        for entry in entries:
            if isinstance(entry, tuple):
                tag, step, _, value = entry
                if step != self._logged_step:
                    # An iteration that never said is left on the axis that it came with.
                    ready += self._held
                    self._held = []
                    self._logged_step = step
                    self._true_step = None
                if self._true_step is None and tag in self._step_tags:
                    self._true_step = _true_step(step, value)
            self._held.append(entry)
            if self._true_step is not None or self._logged_step is None:
                ready += [self._moved(held) for held in self._held]
                self._held = []
        return ready

    def _moved(self, entry: Entry) -> Entry:
        """The entry at its iteration's environment step. Unchanged if that is not known, or the entry has no step."""
        if self._true_step is None:
            return entry
        if isinstance(entry, tuple):
            tag, _, wall_time, value = entry
            return tag, self._true_step, wall_time, value
        if isinstance(entry, HistogramSummary):
            return replace(entry, step=self._true_step)
        return entry


def _step_tags_of(entries: list[Entry]) -> frozenset[str] | None:
    """The tags that give the true step, by the framework of the first point. None until there is a point."""
    for entry in entries:
        if isinstance(entry, tuple):
            framework = recognise(entry[0])
            return framework.step_tags if framework else frozenset()
    return None


def _true_step(logged_step: int, value: float) -> int:
    """The step that a value states. It is a 32-bit float, so where it is just the logged step, that is more exact."""
    can_be_a_step = 0 <= value < 2**62
    if not can_be_a_step or abs(value - logged_step) <= 1e-6 * value:
        return logged_step
    return round(value)
