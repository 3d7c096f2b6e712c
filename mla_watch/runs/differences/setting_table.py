"""The settings in which runs differ."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from .game_settings import without_values

# These name the run, and are no part of how it trained.
IGNORED = re.compile(r"model_path|summary_path|run_id|exp_name|wandb_.*")
# Here a missing key means that the feature is off. Elsewhere it means that the release did not log it.
OPTIONAL = re.compile(
    r"(reward_signals\.(?!extrinsic)\w+|self_play|behavioral_cloning|network_settings\.memory)\.\w+"
    r"|environment_parameters\..+|init_path|initialize_from"
)


def differing_settings(settings: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """For each such key, every run's value. None where a run does not have it."""
    differences = {}
    for key in dict.fromkeys(key for values in settings for key in values):
        known = [values.get(key) for values in settings if values]
        counted = known if OPTIONAL.fullmatch(key) else [value for value in known if value is not None]
        if len(set(counted)) > 1 and not IGNORED.fullmatch(key):
            differences[key] = [values.get(key) for values in settings]
    if "env_args" in differences:
        differences["env_args"] = without_values(differences["env_args"])
    return differences
