"""Makes a sweep from what was typed, and checks it before anything starts. It needs neither Optuna nor Dask."""

import importlib.util
import os
from collections.abc import Sequence

from mla_watch.launch.dialogue import Dialogue
from mla_watch.launch.invocation import Invocation
from mla_watch.launch.lint.config import blocks_sweep
from mla_watch.launch.plan import make_plan
from mla_watch.launch.review import find_or_build_trainer, review
from mla_watch.model.errors import MlaWatchError, missing_extra
from mla_watch.model.wording import plural
from mla_watch.sources.config.game_arguments import revealed_config
from mla_watch.sources.config.trainer_config import TrainerConfig, read_config

from .space import corners, describe, parse_axes
from .spec import SweepSpec


def plan_sweep(
    typed: Invocation,
    dialogue: Dialogue,
    *,
    vary: Sequence[str],
    seed_count: int,
    trials: int | None,
    prunes: bool,
    by_success: bool,
    runs_here: bool,
) -> SweepSpec:
    """Makes the sweep that was typed, refuses one that cannot work, and tells the user its size.

    `vary` is what was given to --set.
    """
    if not all(map(importlib.util.find_spec, ("optuna", "distributed"))):
        raise missing_extra("`sweep`", "sweep")
    plan = make_plan(typed.command, typed.flags, runs_here=runs_here)
    axes = parse_axes(vary)
    review(plan, typed.known_flags, dialogue)
    written = read_config(plan.command.config) or plan.options.written
    spec = SweepSpec(
        plan=plan,
        written=TrainerConfig(revealed_config(written.data)),
        axes=axes,
        seed_count=seed_count,
        trials=trials,
        prunes=prunes,
        by_success=by_success,
    )
    _refuse_unfit_flags(spec)
    _refuse_unfit_folders(spec)
    warnings = _check_settings(spec)
    size = f"{plural(spec.setting_count, 'setting')} with {plural(seed_count, 'seed')} each"
    dialogue.say(f"Sweep {spec.name} is {plural(spec.run_count, 'run')}: {size}.")
    for axis in axes:
        if axis.is_secret:
            stand_ins = ", ".join(axis.values)
            dialogue.say(f"`{axis.key}` may be secret. In the order typed, its values are shown as {stand_ins}.")
    for warning in warnings:
        dialogue.say(f"Warning: {warning}")
    if runs_here:
        find_or_build_trainer(typed.flags.trainer, dialogue)
    return spec


def _refuse_unfit_flags(spec: SweepSpec) -> None:
    options = spec.plan.options
    has_range = any(axis.scale for axis in spec.axes)
    if not options.game:
        raise MlaWatchError(
            "The Unity Editor cannot be swept, as it plays one run at a time. "
            "Build the game and give it as --env, or add --practice."
        )
    if spec.by_success and spec.plan.flags.no_inspect:
        raise MlaWatchError("--metric success needs the inspection, which counts endings. Leave out --no-inspect.")
    if "--verbose" in options.command.flags:
        raise MlaWatchError("A sweep has no --verbose. Each run keeps the trainer's output in its own folder.")
    if not options.command.config:
        raise MlaWatchError("A sweep needs a trainer config to vary. Give one, such as config/trainer_config.yaml.")
    if has_range and not spec.trials:
        raise MlaWatchError("A range needs --trials N, the number of settings to try in it.")
    if spec.trials and not has_range:
        raise MlaWatchError("--trials searches a range, such as --set learning_rate=log:1e-5:1e-2. A grid runs whole.")


def _refuse_unfit_folders(spec: SweepSpec) -> None:
    options = spec.plan.options
    if options.resume and not os.path.isdir(spec.folder):
        raise MlaWatchError(f"There is no sweep {spec.name!r} in {spec.results_dir} to resume. Leave out --resume.")
    taken = next(filter(os.path.exists, [spec.folder, *spec.taken_folders()]), None)
    if taken and not (options.resume or options.force):
        raise MlaWatchError(
            f"{taken} already exists. Choose a new --run-id, add --resume to go on, or --force to overwrite."
        )


def _check_settings(spec: SweepSpec) -> list[str]:
    """Refuses a setting that cannot work, and returns the warnings on the others, each once."""
    warnings = {}
    for setting in corners(spec.axes):
        for finding in spec.new_findings(setting):
            text = f"With {describe(setting)}: {finding.message} {finding.fix}"
            if blocks_sweep(finding):
                raise MlaWatchError(f"{text} To try anyway, add --no-lint.")
            warnings[finding.rule, finding.message] = text
    return list(warnings.values())
