"""Finds the models that a run has left, and says which one to use."""

import itertools
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from mla_watch.model.wording import number, plural
from mla_watch.runs.follow import BehaviorWatch, RunWatch
from mla_watch.runs.layout import OLD_MODEL_PATH, RunSource, has_run_markers
from mla_watch.runs.liveness import seems_live

from .best import best_among, best_home, kept_best
from .doubts import warnings_for
from .evaluated import Contest, has_evaluations, read_contest, read_score
from .files import LATEST, Checkpoint, checkpoints_in, fingerprint
from .merit import Merit, clearly_beats, merit_at, spoiled_by
from .onnx_file import has_weights_apart, whole_model
from .ownership import latest_checkpoint, own_checkpoints, run_began
from .status_file import listed_final, read_status

SUFFIXES = (".onnx", ".nn")
WEIGHTS_APART = "Its weights are in a second file, so do not copy it by hand. A copy made with `--to` has them inside."


@dataclass(frozen=True)
class Models:
    """Only files that are whole, and of this run."""

    final: Path | None = None
    best: Path | None = None


@dataclass(frozen=True)
class Model:
    path: Path
    kind: Literal["final", "best", "checkpoint"]
    step: int


@dataclass(frozen=True)
class ModelChoice:
    """`reason` says why that model, or why there is none."""

    behavior: str
    model: Model | None
    reason: str
    models: Models = Models()
    is_by_evaluation: bool = False
    warnings: tuple[str, ...] = ()


def advise_on_model(run: RunWatch, watch: BehaviorWatch) -> ModelChoice:
    """The choice, with all that should be known before the model is used."""
    choice = choose_model(run, watch)
    if not choice.model:
        return choice
    marks, reason = _marks(watch, choice.model), choice.reason
    if not choice.is_by_evaluation and (score := next(filter(None, map(read_score, marks)), None)):
        reason += f" Its last `evaluate` gave a mean reward of {number(score.mean_reward)}"
        reason += f" in {plural(score.episodes, 'episode')}."
    warnings = list(warnings_for(watch.curves, marks))
    if has_weights_apart(choice.model.path):
        warnings.append(WEIGHTS_APART)
    return replace(choice, reason=reason, warnings=tuple(warnings))


def model_bytes(watch: BehaviorWatch, path: Path) -> bytes | None:
    """The model as one file that Unity can import. None if it is not whole."""
    if path.suffix == ".onnx":
        return whole_model(path, watch.source.folder)
    try:
        return path.read_bytes() or None
    except OSError:
        return None


def choose_model(run: RunWatch, watch: BehaviorWatch) -> ModelChoice:
    name, framework = watch.source.name, watch.history.framework
    own = own_checkpoints(watch)
    final, why_no_final = _final(run, watch, own)
    kept, file = kept_best(watch), best_home(watch) / f"{name}.onnx"
    best = (Model(file, "best", kept.step), kept) if kept and model_bytes(watch, file) else None
    models = Models(final.path if final else None, file if best else None)
    # A run that was resumed and then killed has checkpoints after its final model.
    saved = [Model(each.model, "checkpoint", each.step) for each in own if each.step and model_bytes(watch, each.model)]
    saved = sorted([*saved, *([final] if final else [])], key=lambda model: model.step)
    sound = [model for model in saved if not spoiled_by(watch, model.step)]
    if not (saved or best):
        if not (framework.follows_unity or has_run_markers(run.run.path)):
            return ModelChoice(name, None, "This is not an ML-Agents run, so it has no model for Unity.")
        return ModelChoice(name, None, f"{why_no_final} There is no whole checkpoint of this run either.")
    if saved and (rule := spoiled_by(watch, saved[-1].step)):
        if not (earlier := best[0] if best else next(reversed(sound), None)):
            return ModelChoice(name, None, f"Every saved model is from after `{rule}` broke the network.", models)
        return ModelChoice(name, earlier, f"It is from before `{rule}` broke the network.", models)
    if best and not saved:
        return ModelChoice(name, best[0], f"{why_no_final} This is the best one that was kept.", models)
    # With no best model kept, as under the bare trainer, an earlier checkpoint may still be the better one.
    rival = best or _best_of(watch, sound[:-1])
    last, last_name = sound[-1], "final model" if sound[-1] is final else "latest checkpoint"
    # Episodes played by the saved weights say more than the curve around them.
    if rival and (outcome := _evaluated(watch, rival[0], last)):
        winner, contest = outcome
        loser = last_name if winner is not last else f"model of step {rival[0].step:,}"
        scores = f"{number(contest.winning.mean_reward)} against {number(contest.losing.mean_reward)}"
        reason = f"In `evaluate` it clearly beat the {loser}: mean reward {scores}."
        return ModelChoice(name, winner, reason, models, is_by_evaluation=True)
    merit = next(filter(None, (merit_at(watch.curves, each.step) for each in reversed(sound))), None)
    if rival and merit and clearly_beats(watch.curves, rival[1], merit, len(own)):
        return ModelChoice(name, rival[0], f"It clearly beats the {last_name}: {_lead(rival[1], merit)}.", models)
    reason = "No earlier model on file is clearly better." if rival else "No earlier model is on file to compare."
    if last is not final:
        reason = f"{'Training went on after the final model was saved.' if final else why_no_final} {reason}"
    return ModelChoice(name, last, reason, models)


def _evaluated(watch: BehaviorWatch, one: Model, other: Model) -> tuple[Model, Contest] | None:
    """The winner, if `evaluate` has told these two apart."""
    for mark, others_mark in itertools.product(_marks(watch, one), _marks(watch, other)):
        if contest := read_contest(mark, others_mark):
            return one if contest.winner == mark else other, contest
    return None


def _marks(watch: BehaviorWatch, model: Model) -> list[str]:
    """The fingerprints by which `evaluate` may know it. With `threaded: true`, the two files of one save can differ."""
    if not has_evaluations():
        return []
    if model.kind == "best":
        files = [model.path.with_name(LATEST)]
    else:
        saved = [latest_checkpoint(watch), *own_checkpoints(watch)]
        files = [each.weights for each in saved if each and each.step == model.step]
    return [mark for mark in dict.fromkeys(map(fingerprint, files)) if mark]


def _best_of(watch: BehaviorWatch, models: list[Model]) -> tuple[Model, Merit] | None:
    by_step = {model.step: model for model in models}
    return (by_step[merit.step], merit) if (merit := best_among(watch, by_step)) else None


def _lead(best: Merit, last: Merit) -> str:
    if best.lesson != last.lesson:
        return "it is from a later lesson"
    return f"{best.metric} {number(best.score)} against {number(last.score)}"


def _final(run: RunWatch, watch: BehaviorWatch, own: list[Checkpoint]) -> tuple[Model | None, str]:
    """Or why there is none."""
    places = _final_places(run.run, watch)
    if not (present := [path for path in places if os.path.isfile(path)]):
        if seems_live(run):
            return None, "The run seems to be still training, so it has no final model yet."
        return None, f"There is no final model in {places[0].parent}."
    whole = (path for path in present if model_bytes(watch, path))
    if not (path := next(whole, None)):
        return None, f"The final model, {present[0]}, is damaged or unreadable, or its weights are missing."
    if (step := _own_step(watch, path, own)) is None:
        return None, f"{path} is from an earlier run, which --force replaced."
    return Model(path, "final", step), ""


def _final_places(run: RunSource, watch: BehaviorWatch) -> list[Path]:
    """Before release 0.17, models were in `models/`, beside `summaries/`."""
    folder, name = watch.source.folder, watch.source.name
    stems = [folder.parent / name]
    summaries = next((each for each in (folder, *folder.parents) if each.name == "summaries"), None)
    if summaries and not has_run_markers(folder.parent):
        logged = OLD_MODEL_PATH.search(str(watch.history.logged_settings.get("model_path", "")))
        names = [(logged["run"], logged["brain"])] if logged else [(run.run_id, name), (f"{run.run_id}-0", name)]
        stems = [*(summaries.parent / "models" / run_id / brain for run_id, brain in names), *stems]
    return [Path(f"{stem}{suffix}") for stem in stems for suffix in SUFFIXES]


def _own_step(watch: BehaviorWatch, final: Path, own: list[Checkpoint]) -> int | None:
    """None if it is not this run's. The trainer makes the final model as a copy of its last checkpoint."""
    if twins := [each for each in checkpoints_in(watch.source.folder) if _is_copy(each.model, final)]:
        return max((each.step for each in twins if each in own), default=None)
    if listed := listed_final(read_status(watch.source.folder.parent), watch.source.name):
        step, made_at = listed
        return step if made_at >= run_began(watch) else None
    return max([watch.step, *(each.step for each in own)])


def _is_copy(one: Path, other: Path) -> bool:
    try:
        return one.stat().st_size == other.stat().st_size and one.read_bytes() == other.read_bytes()
    except OSError:
        return False
