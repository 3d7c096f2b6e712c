"""Measures the game from inside the trainer, and writes that into the trainer's own event file. It only reads."""

from __future__ import annotations

import contextlib
import itertools
import json
import math
import threading
import time
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

from .hook import Hook, Settings

if TYPE_CHECKING:
    from ..inspection.inspector import Inspector

LOSS = "Mistakes in the game will not be named."
# PPO and POCA draw actions from a normal distribution, and the game gets a third of that, clipped.
NORMAL_ACTION_LIMIT = 3
# Between two trajectories the trainer's own work empties the processor's caches, which makes ours several times
# slower. So they wait for this many decisions, or this many numbers of large observations, or this long.
BATCH_DECISIONS, BATCH_NUMBERS, BATCH_SECONDS = 500, 2_000_000, 2


class Batch:
    """Trajectories of one behavior, each with the step at its end."""

    def __init__(self, numbers: int) -> None:
        self.capacity = min(BATCH_DECISIONS, BATCH_NUMBERS // max(1, numbers))
        self.waiting: list[tuple[Any, int]] = []
        self.due_step, self.due_time = 0, 0.0


class Observer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._inspectors: dict[str, Inspector] = {}
        self._batches: dict[str, Batch] = {}
        self._teams: set[str] = set()
        # By behavior: the step of its last summary, and the tags of a tally that it has logged.
        self._summary_steps: dict[str, int] = {}
        self._logged: dict[str, set[str]] = {}
        self._self_players: set[str] = set()
        # One for each team of each behavior.
        self._behavior_ids: set[str] = set()
        self._unity_log: Any = None
        self._status: Any = None
        self._running = threading.local()
        self._lock = threading.RLock()
        self._has_failed = False
        # One batch in five, which goes evenly through an update of any usual size.
        self._is_measured = itertools.cycle([False, False, True, False, False])

    def before(self, owner: Any, name: str, observe: Callable[..., None], is_static: bool = False) -> None:
        """Call `observe` with the arguments of each call of that method. Its first failure ends all inspection."""
        original = getattr(owner, name)

        def observed(*args: Any, **kwargs: Any) -> Any:
            if not self._has_failed:
                try:
                    observe(*args, **kwargs)
                except Exception:
                    self._fail()
            return original(*args, **kwargs)

        setattr(owner, name, staticmethod(observed) if is_static else observed)

    def begin(self) -> None:
        from inspection.unity_log import UnityLog  # type: ignore[import-not-found]
        from mlagents.trainers.training_status import GlobalTrainingStatus

        self._status = GlobalTrainingStatus
        if wanted := self._settings.get("inspect"):
            project = Path(wanted["project"]) if wanted.get("project") else None
            self._unity_log = UnityLog(Path(wanted["run_logs"]), wanted["in_editor"], project)

    def on_team(self, ghost: Any, behavior_id: Any, *args: Any, **kwargs: Any) -> None:
        self._teams.add(str(behavior_id.team_id))
        self._self_players.add(behavior_id.brain_name)

    def on_trajectory(self, trainer: Any, trajectory: Any) -> None:
        self._running.trainer = trainer
        if trainer.brain_name not in self._inspectors:
            self._new_inspector(trainer)
        batch, step = self._batches[trainer.brain_name], trainer.get_step + len(trajectory.steps)
        batch.waiting.append((trajectory, step))
        if step >= batch.due_step or time.monotonic() > batch.due_time:
            self._catch_up(trainer)

    def _catch_up(self, trainer: Any) -> Inspector | None:
        """Hands over what waits. With `threaded`, a reset comes from another thread than the trajectories."""
        if not (inspector := self._inspectors.get(trainer.brain_name)):
            return None
        batch, reporter = self._batches[trainer.brain_name], trainer.stats_reporter
        lessons = [each["lesson_num"] for each in list(self._status.saved_state.values()) if "lesson_num" in each]
        with self._lock:
            waiting, batch.waiting = batch.waiting, []
            batch.due_step, batch.due_time = trainer.get_step + batch.capacity, time.monotonic() + BATCH_SECONDS
            for team in self._teams if trainer.brain_name in self._self_players else ():
                inspector.teams.setdefault(team, [0, 0, 0])
            for trajectory, step in waiting:
                self._behavior_ids.add(trajectory.behavior_id)
                if (last := trajectory.steps[-1]).done:
                    reporter.add_stat("Watch/Max Step Share", float(last.interrupted))
                self._write(trainer, inspector.take(trajectory, step, lessons))
        return inspector

    def on_summary(self, trainer: Any, step: int) -> None:
        from inspection.tally_tags import own_parts, tagged  # type: ignore[import-not-found]

        reporter, inspector = trainer.stats_reporter, self._catch_up(trainer)
        if not inspector:
            return
        # A game's statistics are sent once to each team of each behavior.
        is_alone = len(self._behavior_ids) == 1 and not self._teams
        with reporter.lock:
            own = own_parts(reporter.stats_dict[reporter.category], reporter.stats_aggregation[reporter.category])
        steps, self._summary_steps[trainer.brain_name] = step - self._summary_steps[trainer.brain_name], step
        per_decision = {name: total / steps for name, total in own.items() if is_alone and steps > 0}
        logged = self._logged.setdefault(trainer.brain_name, set())
        success = (self._settings.get("inspect") or {}).get("success", {})
        goal = success.get(trainer.brain_name, success.get("", "reach"))
        for tag, value in tagged(inspector.ledger.tally("summary"), per_decision, goal, logged).items():
            reporter.set_stat(tag, value)

    def on_reset(self, trainer: Any) -> None:
        if inspector := self._catch_up(trainer):
            inspector.reset()

    def on_save(self, trainer: Any) -> None:
        # A learning thread may still be adding to the sample.
        if not trainer.threaded and (inspector := self._catch_up(trainer)):
            self._write(trainer, inspector.finish(trainer.get_step))

    def on_policy_loss(self, advantages: Any, log_probs: Any, old_log_probs: Any, masks: Any, epsilon: float) -> None:
        import numpy as np

        # An update follows the trajectory that filled its buffer, in the same thread.
        if (trainer := getattr(self._running, "trainer", None)) and next(self._is_measured):
            change = (log_probs.detach().cpu().numpy() - old_log_probs.cpu().numpy())[masks.cpu().numpy() > 0]
            if change.size:
                change = change.astype(float).clip(-20, 20)
                excess = np.expm1(change)
                trainer.stats_reporter.add_stat("Watch/Approx KL", float((excess - change).mean()))
                trainer.stats_reporter.add_stat("Watch/Clip Fraction", float((abs(excess) > epsilon).mean()))

    def _new_inspector(self, trainer: Any) -> None:
        from inspection.inspector import Inspector  # type: ignore[import-not-found]
        from inspection.sample import Sample, SensorSpec  # type: ignore[import-not-found]

        self._summary_steps[trainer.brain_name] = trainer.get_step
        spec, kind = trainer.policy.behavior_spec, type(trainer).__name__
        sensors = [
            SensorSpec(each.name or f"sensor {n}", tuple(each.shape)) for n, each in enumerate(spec.observation_specs)
        ]
        self._batches[trainer.brain_name] = Batch(sum(math.prod(each.shape) for each in sensors))
        self._inspectors[trainer.brain_name] = Inspector(
            lambda: Sample(sensors, spec.action_spec.continuous_size, spec.action_spec.discrete_branches),
            action_limit=1 if kind == "SACTrainer" else NORMAL_ACTION_LIMIT,
            counts_group_reward=kind == "POCATrainer",
        )

    def _write(self, trainer: Any, record: dict[str, Any] | None) -> None:
        if record is None:
            return
        from inspection.record import TAG  # type: ignore[import-not-found]

        with self._lock:
            record["unity_log"] = self._unity_log.read() if self._unity_log else []
        reporter = trainer.stats_reporter
        for writer in reporter.writers:
            if file := getattr(writer, "summary_writers", {}).get(reporter.category):
                file.add_text(TAG, json.dumps(record, separators=(",", ":")), record["step"])
                file.flush()

    def _fail(self) -> None:
        self._has_failed, debug_file = True, Path(self._settings["output"]).with_name("hook-inspection.log")
        with contextlib.suppress(OSError):
            debug_file.write_text(traceback.format_exc(), encoding="utf-8", errors="backslashreplace")
        print(f"[WARNING] mla-watch: inspecting the game failed. {LOSS} Training goes on. Details: {debug_file}")


def attach(settings: Settings) -> None:
    from mlagents.trainers.ghost.trainer import GhostTrainer
    from mlagents.trainers.ppo import optimizer_torch
    from mlagents.trainers.trainer.rl_trainer import RLTrainer

    observer = Observer(settings)
    observer.begin()
    observer.before(RLTrainer, "_process_trajectory", observer.on_trajectory)
    observer.before(RLTrainer, "_write_summary", observer.on_summary)
    observer.before(RLTrainer, "end_episode", observer.on_reset)
    observer.before(RLTrainer, "save_model", observer.on_save)
    observer.before(GhostTrainer, "add_policy", observer.on_team)
    observer.before(optimizer_torch.ModelUtils, "trust_region_policy_loss", observer.on_policy_loss, is_static=True)


HOOK = Hook(
    "inspection",
    purpose="Measures observations, actions, rewards and the size of updates",
    loss=LOSS,
    attach=attach,
    targets=(
        "mlagents.trainers.trainer.rl_trainer:RLTrainer._process_trajectory",
        "mlagents.trainers.trainer.rl_trainer:RLTrainer._write_summary",
        "mlagents.trainers.trainer.rl_trainer:RLTrainer.end_episode",
        "mlagents.trainers.trainer.rl_trainer:RLTrainer.save_model",
        "mlagents.trainers.ghost.trainer:GhostTrainer.add_policy",
        # By way of PPO, as its own module was renamed in 0.30.
        "mlagents.trainers.ppo.optimizer_torch:ModelUtils.trust_region_policy_loss",
    ),
    setting="inspect",
)
