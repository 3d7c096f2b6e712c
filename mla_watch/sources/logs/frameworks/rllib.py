"""Ray RLlib, with the tags of its old and its new API stack."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.model.logs.framework import Framework, SettingNames, has_tag
from mla_watch.model.logs.metrics import Metric
from mla_watch.sources.logs.csv.table import read_table

PREFIX = "ray/tune/"
LEARNER = f"{PREFIX}(info/learner|learners)/[^/]+/(learner_stats/)?"
EPISODES = f"{PREFIX}(env_runners/|sampler_results/)?"
EVALUATION = f"{PREFIX}evaluation/(env_runners/)?"
STEP_COLUMNS = ("timesteps_total", "num_env_steps_sampled_lifetime", "env_runners/num_env_steps_sampled_lifetime")
# The rewards of the latest episodes, and how many of those are this iteration's own.
WINDOW = "hist_stats/episode_reward"
NEW_COUNT = "episodes_this_iter"
# So many rewards are remembered, to tell the older part of a window.
MOST_SEEN = 1000


def single_episodes(folder: Path) -> Iterator[tuple[int, float]]:
    """The step and reward of each episode. An iteration lists its own episodes, topped up with older ones to 100."""
    seen: list[float] = []
    for step, count, window in _iterations(folder):
        older = max(0, len(window) - count)
        # Older releases put the new episodes first, and later ones put them last.
        new_come_first = older and window[count:] == seen[-older:] != window[:older]
        new = window[:count] if new_come_first else window[older:]
        seen = (seen + new)[-MOST_SEEN:]
        yield from ((step, reward) for reward in new)


def _iterations(folder: Path) -> Iterator[tuple[int, int, list[float]]]:
    """For each iteration: its step, how many episodes are its own, and its window of rewards."""
    for row in _results(folder):
        steps = _numbers([row.get(column) for column in STEP_COLUMNS])
        count = as_number(_cell(row, NEW_COUNT)) or 0
        window = _cell(row, WINDOW)
        if isinstance(window, str):
            window = _parse(window)
        if steps and isinstance(window, list):
            yield int(steps[0]), max(0, int(count)), _numbers(window)


def _cell(row: Mapping[str, Any], key: str) -> Any:
    """The value of a key in an iteration's row. The new API stack files it under `env_runners`."""
    return row.get(key, row.get(f"env_runners/{key}"))


def _numbers(values: list[Any]) -> list[float]:
    return [number for number in map(as_number, values) if number is not None]


def _results(folder: Path) -> Iterator[dict[str, Any]]:
    """A row for each iteration, from `result.json` or else from `progress.csv`."""
    if (folder / "result.json").is_file():
        with (folder / "result.json").open("rb") as file:
            for line in file:
                row = as_mapping(_parse(line))
                row |= as_mapping(row.get("env_runners"))
                yield row | {WINDOW: as_mapping(row.get("hist_stats")).get("episode_reward")}
    elif (folder / "progress.csv").is_file():
        table = read_table(folder / "progress.csv", STEP_COLUMNS)
        if table:
            yield from (dict(zip(table.header, cells, strict=False)) for _, cells in table.rows)


def _parse(text: str | bytes) -> Any:
    """The value in JSON text. None if it is not valid."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def algorithm_names(tags: Collection[str], settings: Mapping[str, Any]) -> SettingNames:
    """What this run's algorithm calls settings such as the entropy bonus, with None for one that it lacks.

    These override the framework's `setting_names`.
    """
    is_new_stack = has_tag(tags, f"{PREFIX}learners/.+")
    is_sac = "initial_alpha" in settings or has_tag(tags, f"{LEARNER}alpha_(value|loss)")
    if not is_sac and ("entropy_coeff" in settings or has_tag(tags, f"{LEARNER}entropy")):
        return {"rollout": "train_batch_size_per_learner"} if is_new_stack else {}
    # With a replay buffer, the train batch is no rollout.
    names: SettingNames = {"rollout": None, "entropy bonus": "initial_alpha" if is_sac else None}
    if settings.get("critic_lr") or (is_sac and is_new_stack):
        names["learning rate"] = "critic_lr"
    elif is_sac:
        names["learning rate"] = "critic_learning_rate"
    return names


FRAMEWORK = Framework(
    name="rllib",
    title="RLlib",
    marks=f"{PREFIX}.+|graph/default_policy/.+",
    tags={
        Metric.REWARD: (f"{EPISODES}episode_(reward|return)_mean", f"{EVALUATION}episode_(reward|return)_mean"),
        Metric.LENGTH: (f"{EPISODES}episode_len_mean", f"{EVALUATION}episode_len_mean"),
        # `vf_loss` is clipped, which would hide a spike.
        Metric.VALUE_LOSS: (f"{LEARNER}vf_loss_unclipped", f"{LEARNER}vf_loss", f"{LEARNER}critic_loss"),
        Metric.POLICY_LOSS: (f"{LEARNER}policy_loss",),
        Metric.TOTAL_LOSS: (f"{LEARNER}total_loss",),
        Metric.OTHER_LOSS: (f"{LEARNER}(mean_td_error|td_error_mean|actor_loss|qf_loss)",),
        Metric.ENTROPY: (f"{LEARNER}entropy",),
        Metric.VALUE_ESTIMATE: (f"{LEARNER}(mean_q|qf_mean)",),
        Metric.KL: (f"{LEARNER}(kl|mean_kl_loss)",),
        Metric.LEARNING_RATE: (f"{LEARNER}(cur_lr|default_optimizer_learning_rate)",),
        Metric.SCHEDULE: (f"{LEARNER}(curr_)?entropy_coeff",),
    },
    step_tags=frozenset(PREFIX + name for name in STEP_COLUMNS),
    setting_names={"learning rate": "lr", "entropy bonus": "entropy_coeff", "rollout": "train_batch_size"},
    settings_file="params.json",
    points_overlap=True,
    single_episodes=single_episodes,
    csv_steps=STEP_COLUMNS,
    csv_prefix=PREFIX,
    algorithm_names=algorithm_names,
    point_is="one iteration's episodes, topped up with older ones to 100; `_min` and `_max` are single "
    "episodes among those",
    step_is="environment steps; where the log counts iterations, mla-watch converts them",
)
