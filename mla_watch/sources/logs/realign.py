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
        if self._step_tags is None:
            if (first := next((entry for entry in entries if isinstance(entry, tuple)), None)) is None:
                return entries
            framework = recognise(first[0])
            self._step_tags = framework.step_tags if framework else frozenset()
        if not self._step_tags:
            return entries
        ready: list[Entry] = []
        for entry in entries:
            if isinstance(entry, tuple) and entry[1] != self._logged_step:
                # An iteration that never said is left on the axis that it came with.
                ready += self._held
                self._held, self._logged_step, self._true_step = [], entry[1], None
            self._held.append(entry)
            if isinstance(entry, tuple) and self._true_step is None and entry[0] in self._step_tags:
                self._true_step = _exact(entry[1], entry[3])
            if self._true_step is not None or self._logged_step is None:
                ready += [self._moved(held) for held in self._held]
                self._held = []
        return ready

    def _moved(self, entry: Entry) -> Entry:
        if self._true_step is None:
            return entry
        if isinstance(entry, tuple):
            return entry[0], self._true_step, entry[2], entry[3]
        return replace(entry, step=self._true_step) if isinstance(entry, HistogramSummary) else entry


def _exact(logged_step: int, value: float) -> int:
    """The value is a 32-bit float, so where it is just the logged step, that is the more exact."""
    return logged_step if not 0 <= value < 2**62 or abs(value - logged_step) <= 1e-6 * value else round(value)
