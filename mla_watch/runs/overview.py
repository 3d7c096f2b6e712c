"""A run in one line, for listing many."""

from dataclasses import dataclass
from pathlib import Path

from mla_watch.model.words import in_full
from mla_watch.runs.records.journal import read_journal
from mla_watch.system.files import modified
from mla_watch.verdict.snapshot import Gauge, snapshot_of
from mla_watch.verdict.verdict import Judgement

from .diagnose import framework_of, judgements_of
from .follow import RunWatch
from .launches import has_own_launches, note_of
from .liveness import last_ending, last_written, state_of


@dataclass(frozen=True)
class BehaviorOverview:
    name: str
    step: int
    # Reward, or what stands for it.
    progress: Gauge | None
    warnings: tuple[str, ...]
    steps_trained: int
    success_rate: float | None = None


@dataclass(frozen=True)
class Overview:
    run_id: str
    path: Path
    framework: str
    state: str
    last_written: float
    behaviors: tuple[BehaviorOverview, ...]
    restarts: int
    # The journal's last words, where there is more to say than that it finished.
    ending: str | None
    note: str | None
    # Whether the launch records in its folder are of this run.
    has_launches: bool = False
    # Those of `restarts` in which the trainer went on, and started only the game again.
    game_restarts: int = 0


def warnings_of(judgement: Judgement) -> tuple[str, ...]:
    """Each rule once, the most telling first."""
    return tuple(dict.fromkeys(alert.rule for alert in judgement.open_alerts if alert.is_warning))


def overview_of(watch: RunWatch) -> Overview:
    written = last_written(watch) or modified(watch.run.path)
    behaviors = tuple(
        BehaviorOverview(
            each.curves.name,
            each.step,
            snapshot_of(each.monitor, ()).progress,
            warnings_of(judged),
            each.steps_trained,
            each.curves.breakdown.success_rate if each.curves.breakdown else None,
        )
        for each, judged in judgements_of(watch).items()
    )
    restarts = [entry for entry in read_journal(watch.run.path) if entry.kind == "restart"]
    game_restarts, last = sum(entry.game is not None for entry in restarts), last_ending(watch)
    ending = (
        in_full(last.text) if last and (len(restarts) > game_restarts or last.ending in ("stopped", "failed")) else None
    )
    run, note = watch.run, note_of(watch)
    return Overview(
        run.run_id,
        run.path,
        framework_of(watch),
        state_of(watch),
        written,
        behaviors,
        len(restarts),
        ending,
        note,
        has_own_launches(watch),
        game_restarts,
    )
