"""Checks for settings that the trainer accepts, and that spoil a run without a word."""

from mla_watch.model.config.behavior import BehaviorSettings, as_mapping
from mla_watch.model.config.glossary import TYPICAL
from mla_watch.model.config.trainer_schema import HYPERPARAMETERS, MEMORY_DEFAULTS, MOVED_KEYS, REWARD_SIGNALS
from mla_watch.model.finding import Severity
from mla_watch.model.wording import as_typed, did_you_mean, number, plural
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.config.yaml_file import KeyPath

from .collector import Collector

LEAST_SUMMARIES, FEW_SUMMARIES = 5, 10
USUAL_STRENGTHS = {"curiosity": 0.02, "rnd": 0.01, "gail": 0.1}


def check_semantics(config: TrainerConfig, problems: Collector) -> None:
    # No behavior can have an empty name, so that one gets the defaults alone.
    names = [*config.behavior_names, *([""] if config.section("default_settings") else [])]
    checks = [_BehaviorCheck(config, name, problems) for name in names]
    trains = not config.section("checkpoint_settings").get("inference")
    none_can_learn = all((reason := check.why_no_update()) and reason[3] for check in checks)
    for check in checks:
        check.memory()
        if trains:
            check.run("critical" if none_can_learn else "warning")
    _check_curricula(config, problems)


class _BehaviorCheck:
    def __init__(self, config: TrainerConfig, name: str, problems: Collector) -> None:
        self._config, self._problems = config, problems
        self._settings: BehaviorSettings = config.behavior(name)
        self._at: KeyPath = ("behaviors", name) if name else ("default_settings",)

    def run(self, no_update_level: Severity) -> None:
        if reason := self.why_no_update():
            self._add("config-no-updates", no_update_level, *reason[:3])
        self._intervals()
        self._impossible_values()
        self._signals()
        self._game_reward()
        self._resume()
        for key, (low, high) in TYPICAL.items():
            is_said = ".".join(map(str, self._place(key))) in (problem.key for problem in self._problems.found)
            if (value := self._settings.number(key)) is not None and not low <= value <= high and not is_said:
                message = f"{as_typed(value)} is outside Unity's typical range of {as_typed(low)} to {as_typed(high)}."
                self._add("config-range", "note", key, message, "Keep it if you mean it.")

    def why_no_update(self) -> tuple[str, str, str, bool] | None:
        """The key, the message, the fix, and whether it is certain."""
        settings, budget = self._settings, self._settings.max_steps
        batch, buffer = settings.number("batch_size"), settings.number("buffer_size")
        if settings.trainer_type not in HYPERPARAMETERS or not (batch and buffer and budget):
            return None
        # A buffer is overfilled by up to one trajectory, which may just make a batch.
        slack = settings.number("time_horizon") or 0
        if batch > buffer:
            message = (
                f"`batch_size` ({as_typed(batch)}) is above `buffer_size` ({as_typed(buffer)}), so no batch is ever "
                "full and nothing is learned."
            )
            fix = f"Raise `buffer_size` to about {as_typed(10 * batch)}, or lower `batch_size`."
            return "batch_size", message, fix, batch > buffer + slack and settings.trainer_type != "sac"
        key = "buffer_init_steps" if settings.trainer_type == "sac" else "buffer_size"
        if (needed := settings.number(key) or 0) > budget:
            message = (
                f"`{key}` ({as_typed(needed)}) is above `max_steps` ({as_typed(budget)}), so the run ends before its "
                "first update."
            )
            return (
                key,
                message,
                f"Raise `max_steps` to {as_typed(50 * needed)} or more, or lower `{key}`.",
                needed > budget + slack,
            )
        return None

    def memory(self) -> None:
        if not self._settings.has_section("network_settings.memory"):
            return
        size, length = (f"network_settings.memory.{key}" for key in ("memory_size", "sequence_length"))
        if (units := self._settings.number(size)) is not None and (units <= 0 or units % 2):
            self._add("config-bad-value", "critical", size, "`memory_size` must be even and above 0.", "Use 128.")
        if (self._settings.number(length) or MEMORY_DEFAULTS["sequence_length"]) > (
            self._settings.number("batch_size") or float("inf")
        ):
            message = "`sequence_length` is above `batch_size`."
            self._add("config-bad-value", "critical", length, message, "Lower it, or raise `batch_size`.")

    def _impossible_values(self) -> None:
        number_of = self._settings.number
        for key in ("batch_size", "buffer_size", "num_epoch", "max_steps", "time_horizon", "learning_rate"):
            if (value := number_of(key)) is not None and value <= 0:
                message = f"With `{key}` at {as_typed(value)}, nothing can be learned."
                self._add("config-bad-value", "warning", key, message, "Make it above 0.")
        if not 0 <= (number_of("gamma") or 0) <= 1:
            self._add("config-bad-value", "warning", "gamma", "`gamma` is a share, from 0 to 1.", "Use about 0.99.")

    def _intervals(self) -> None:
        settings = self._settings
        for key in ("summary_freq", "checkpoint_interval"):
            if settings.number(key) == 0:
                self._add(
                    "config-bad-value", "critical", key, f"`{key}` is 0, and the trainer divides by it.", "Use 10000."
                )
        if not (budget := settings.max_steps):
            return
        if (every := settings.number("summary_freq")) and (count := int(budget // every)) <= FEW_SUMMARIES:
            message = f"Each curve would have {plural(count, 'point')}, too few to show trouble early."
            fix = f"Set `summary_freq` to about {as_typed(max(1, budget // 100))}."
            self._add(
                "config-few-summaries", "warning" if count < LEAST_SUMMARIES else "note", "summary_freq", message, fix
            )
        if (settings.number("checkpoint_interval") or 0) >= budget and not settings.get("even_checkpoints"):
            message = "No checkpoint would be saved before the last, so there is nothing to go back to."
            fix = f"Set `checkpoint_interval` to about {as_typed(max(1, budget // 20))}."
            self._add("config-no-checkpoint", "note", "checkpoint_interval", message, fix)

    def _signals(self) -> None:
        for signal, usual in USUAL_STRENGTHS.items():
            key = f"reward_signals.{signal}"
            if self._place(key) not in self._problems.document.lines:
                continue
            if self._settings.trainer_type == "poca":
                message = f"The trainer does not support `{signal}` with `poca`, and says results may be unexpected."
                fix = f"Remove `{signal}`. If the agents get no group reward, you can use `trainer_type: ppo` instead."
                self._add("config-poca-signal", "warning", key, message, fix)
            if self._settings.get(f"{key}.strength") is None:
                message = f"`{signal}` has no `strength`, so it is 1.0 and may drown the game's reward."
                self._add("config-strength", "warning", key, message, f"Add `strength: {number(usual)}`.")

    def _game_reward(self) -> None:
        defaults = self._config.data.get("default_settings")
        own = as_mapping(self._config.section("behaviors").get(str(self._at[-1]))) if len(self._at) > 1 else {}
        # Defaults that name no signal pass `extrinsic` on. Any other `reward_signals` replaces it.
        layers = [own] if defaults is None else [as_mapping(defaults), own]
        if not isinstance(layers[0].get("reward_signals"), dict):
            return
        signals = {name for layer in layers for name in as_mapping(layer.get("reward_signals"))}
        if "extrinsic" not in signals and signals <= REWARD_SIGNALS.keys.keys():
            message = "`reward_signals` has no `extrinsic`, so the game's reward is ignored."
            fix = "Add `extrinsic: {gamma: 0.99, strength: 1.0}` under it"
            fix += ", unless the agent is meant to learn from the demonstrations alone." if "gail" in signals else "."
            self._add("config-no-extrinsic", "note" if "gail" in signals else "warning", "reward_signals", message, fix)

    def _resume(self) -> None:
        settings, resumes = self._settings, self._config.section("checkpoint_settings").get("resume")
        if settings.get("init_path"):
            message = f"{'This' if resumes else 'A'} resume loads `init_path` again, and discards what was learned."
            self._add(
                "config-resume",
                "warning" if resumes else "note",
                "init_path",
                message,
                "Delete `init_path` before you resume.",
            )
        if settings.trainer_type == "sac" and not settings.get("save_replay_buffer"):
            message = (
                f"{'This' if resumes else 'A'} resume starts with an empty replay buffer, and SAC may forget "
                "what it learned."
            )
            fix = "Set `save_replay_buffer: true`, so that the next resume keeps it."
            self._add("config-resume", "warning" if resumes else "note", "save_replay_buffer", message, fix)

    def _place(self, key: str) -> KeyPath:
        """Where the key is written: in the behavior, or in what it inherits."""
        parts = tuple(MOVED_KEYS.get(key, key).split("."))
        own, inherited = (*self._at, *parts), ("default_settings", *parts)
        lines = self._problems.document.lines
        return inherited if own not in lines and inherited in lines else own

    def _add(self, rule: str, severity: Severity, key: str, message: str, fix: str) -> None:
        self._problems.add(rule, severity, self._place(key), message, fix)


def _check_curricula(config: TrainerConfig, problems: Collector) -> None:
    names = config.behavior_names
    for parameter, lessons in config.curricula.items():
        by_own_reward = [
            index
            for index, lesson in enumerate(lessons[:-1])
            if lesson.measure == "reward" and config.behavior(lesson.behavior or "").trainer_type == "poca"
        ]
        if by_own_reward:
            where = (
                "environment_parameters",
                parameter,
                "curriculum",
                by_own_reward[0],
                "completion_criteria",
                "measure",
            )
            message = "Lessons ignore group reward: they count only each agent's own."
            fix = "If the game gives group reward only, use `measure: progress`, with a `threshold` from 0 to 1."
            problems.add("config-curriculum", "note", where, message, fix)
        for index, lesson in enumerate(lessons[:-1]):
            at = ("environment_parameters", parameter, "curriculum", index, "completion_criteria")
            if lesson.behavior is None:
                continue
            hint = did_you_mean(lesson.behavior, names, 1)
            # With default settings, Unity may send any name.
            if lesson.behavior not in names and (hint or not config.section("default_settings")):
                message = f"No behavior is called {lesson.behavior!r}, so this lesson is never passed."
                fix = hint.strip() or f"Use one of: {', '.join(names) or 'the names under `behaviors`'}."
                problems.add("config-curriculum", "warning", (*at, "behavior"), message, fix)
            if lesson.measure == "reward" and not lesson.min_length:
                message = "With no `min_lesson_length`, one lucky episode passes this lesson."
                problems.add(
                    "config-curriculum", "warning", (*at, "min_lesson_length"), message, "Add `min_lesson_length: 100`."
                )
