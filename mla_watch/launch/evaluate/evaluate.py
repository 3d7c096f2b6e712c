"""Evaluates one run: chooses the models, has them played, and judges their episodes."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.process.signals import StopRequests, catching_signals
from mla_watch.measures.scores import LEAST_TRIALS, Estimate, count_endings, mean_reward
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import plural
from mla_watch.runs.diagnose import framework_of, replay
from mla_watch.runs.follow import BehaviorWatch, RunWatch
from mla_watch.runs.layout import RunSource, behaviors_in
from mla_watch.runs.liveness import seems_live
from mla_watch.runs.models import evaluated
from mla_watch.sources.config.run_options import CommandLine

from .launch import Launch, plan_launch, refuse_training_flags
from .models import Contender, best_model, final_model, model_at, why_no_best
from .playing import OUTPUT, WEIGHTS, Lineup, Played, play
from .result import BehaviorEvaluation, Evaluation, ModelScore
from .success import success_rate
from .time_scale import at_training_speed, remember

# An episode is cut off at this many times the longest mean length in training, and never before the least.
CUT_OFF_FACTOR, LEAST_CUT_OFF = 20, 2000


@dataclass(frozen=True)
class Request:
    episodes: int
    # Flags for the trainer.
    typed: CommandLine
    only: str | None = None
    checkpoint: int | None = None
    in_editor: bool = False
    # The Unity project's root, where the Editor may log.
    project: Path | None = None
    # It says what success is. None for the run's own.
    watch_config: WatchConfig | None = None


def replay_whole(run: RunSource) -> RunWatch:
    """The game needs all of its behaviors, even if the path of one was typed."""
    return replay(replace(run, behaviors=tuple(behaviors_in(run.path)) or run.behaviors), WatchConfig())


def evaluate_run(
    watch: RunWatch, request: Request, find_trainer: Callable[[], Trainer], say: Callable[[str], None]
) -> Evaluation:
    refuse_training_flags(request.typed)
    run, plan = watch.run, _plan(watch, request)
    scratch, requests, has_failed = Path(tempfile.mkdtemp(prefix="mla-watch-")), StopRequests(), False
    try:
        launch = plan_launch(watch, request.typed, request.in_editor, scratch)
        trainer = find_trainer()
        with catching_signals(requests):
            say(_opening(run, launch, request))
            played = play(plan, launch, trainer, scratch, requests, say, request.project)
        has_failed = played.failure is not None
    finally:
        shutil.rmtree(scratch / WEIGHTS if has_failed else scratch, ignore_errors=True)
    return Evaluation(
        run.run_id,
        run.path,
        launch.game,
        launch.time_scale,
        launch.training_time_scale,
        launch.lessons,
        "failed" if has_failed else "interrupted" if played.was_stopped else "finished",
        tuple(_judge(behavior, watch, request, plan, launch, played) for behavior in watch.behaviors),
        played.failure,
        scratch / OUTPUT if has_failed else None,
    )


def _plan(watch: RunWatch, request: Request) -> Lineup:
    """One behavior changes its model at a time, so that its two scores differ in nothing else."""
    run = watch.run
    if (framework := framework_of(watch)) != "ml-agents":
        raise MlaWatchError(f"`evaluate` plays only ML-Agents models, and {run.run_id} is another run ({framework}).")
    behaviors = {behavior.source.name: behavior for behavior in watch.behaviors}
    finals = {name: model for name, behavior in behaviors.items() if (model := final_model(behavior))}
    if not finals:
        raise MlaWatchError(
            f"{run.run_id} has no checkpoint to play: there is no whole .pt file of its own in {run.path}. "
            "The trainer saves one every `checkpoint_interval` steps, and when it stops. "
            "An .onnx or .nn file, or a run from the TensorFlow releases, can be played only in Unity."
        )
    rounds: list[dict[str, Contender]] = []
    if request.checkpoint is not None:
        rounds = [{name: model_at(behaviors[name], request.checkpoint)} for name in finals]
    else:
        if request.only != "best":
            rounds.append(finals)
        if request.only != "final":
            rounds += [{name: best} for name in finals if (best := best_model(behaviors[name]))]
    if not rounds:
        reason = why_no_best(behaviors[next(iter(finals))])
        raise MlaWatchError(f"{run.run_id} has no best model, as {reason}. Leave out --only.")
    self_play = [name for name in finals if behaviors[name].history.tags(Metric.ELO)]
    longest = {name: _longest(behaviors[name]) for name in finals}
    learns_from_group = [name for name in finals if _learns_from_group(behaviors[name])]
    return Lineup(rounds, finals, request.episodes, longest, self_play, learns_from_group)


def _longest(behavior: BehaviorWatch) -> int:
    lengths = behavior.curves.curve(Metric.LENGTH).values
    return max(LEAST_CUT_OFF, round(CUT_OFF_FACTOR * lengths.max(initial=0)))


def _opening(run: RunSource, launch: Launch, request: Request) -> str:
    game = "on the practice game" if launch.practice else f"on {launch.game}"
    where = game if launch.options.game else "in the Unity Editor"
    return f"Playing {plural(request.episodes, 'episode')} with each model of {run.run_id}, {where}. Ctrl+C stops."


def _judge(
    behavior: BehaviorWatch, watch: RunWatch, request: Request, plan: Lineup, launch: Launch, played: Played
) -> BehaviorEvaluation:
    name, scores, rewards, marks = behavior.source.name, [], {}, {}
    options = request.watch_config.for_behavior(name) if request.watch_config else behavior.curves.watch_config
    for number, models in reversed(list(enumerate(plan.rounds))):
        if name not in models or not (episodes := played.whole(number, name)):
            continue
        model, at_speed = models[name], None
        marks[model.kind] = model.mark
        reward = rewards[model.kind] = mean_reward(episodes, _learns_from_group(behavior))
        if launch.time_scale == launch.training_time_scale:
            remember(model, launch, reward)
        else:
            at_speed = at_training_speed(model, launch, reward, behavior.curves)
        scores.append(
            ModelScore(
                model.kind,
                model.step,
                model.weights,
                len(episodes),
                reward.mean,
                reward.interval,
                fmean(episode.group_reward for episode in episodes),
                fmean(episode.length for episode in episodes),
                count_endings(episodes),
                at_speed,
                success_rate(episodes, behavior.curves, options),
            )
        )
    if any(each.success_rate is not None for each in scores):
        scores = [replace(each, success_rate=each.success_rate or 0.0) for each in scores]
    is_same = any(repeated == name for _, repeated in played.repeats)
    notes = tuple(_notes(behavior, watch, request, plan, played, scores))
    result = BehaviorEvaluation(name, tuple(scores), _better(rewards), is_same, notes)
    _keep_for_model(result, marks, launch)
    return result


def _keep_for_model(result: BehaviorEvaluation, marks: dict[str, str], launch: Launch) -> None:
    """`marks` has the fingerprint of each kind of model."""
    scores = {each.model: evaluated.Score(each.mean_reward, each.episodes) for each in result.models}
    for each in (each for each in result.models if each.episodes >= LEAST_TRIALS):
        evaluated.store_score(marks[each.model], scores[each.model])
        if launch.time_scale <= 1 and (other := each.at_training_speed):
            higher = other.mean_reward if other.differs and other.mean_reward > each.mean_reward else None
            evaluated.store_normal_speed(marks[each.model], evaluated.NormalSpeed(each.mean_reward, higher))
    if better := result.better:
        (worse,) = scores.keys() - {better}
        evaluated.store_contest(marks[worse], evaluated.Contest(marks[better], scores[better], scores[worse]))


def _learns_from_group(behavior: BehaviorWatch) -> bool:
    return bool(behavior.history.tags(Metric.GROUP_REWARD)) or behavior.curves.settings.trainer_type == "poca"


def _better(rewards: dict[str, Estimate]) -> str | None:
    if len(rewards) == 2 and rewards["best"].differs_from(rewards["final"]):
        return max(rewards, key=lambda kind: rewards[kind].mean)
    return None


def _notes(
    behavior: BehaviorWatch,
    watch: RunWatch,
    request: Request,
    plan: Lineup,
    played: Played,
    scores: Sequence[ModelScore],
) -> Iterator[str]:
    name = behavior.source.name
    if name not in plan.others:
        yield "It has no checkpoint to play."
        return
    kinds = {models[name].kind for models in plan.rounds if name in models}
    if "best" not in kinds and request.only != "final" and request.checkpoint is None:
        yield f"There is no best model, as {why_no_best(behavior)}."
    if waited := played.gone.get(name):
        if scores:
            yield (
                "Its agents left the game, and were not back "
                f"{waited:,} decisions after a reset. So it played fewer episodes than you asked for."
            )
        else:
            yield f"No agent with this Behavior Name played an episode. It was waited for through {waited:,} decisions."
    if not scores:
        if not waited and (played.was_stopped or played.failure):
            yield "It stopped before there was a whole episode to count."
        return
    if seems_live(watch):
        yield "The run seems to be training still, so the final model is its latest checkpoint."
    if name in plan.self_play:
        yield (
            "Self-play: each model played on the same team, against the final model. "
            "The reward shows how it does against that one opponent, and not how well it plays."
        )
    elif len(plan.others) > 1:
        yield "The other behaviors played their final models."
    if any(score.mean_group_reward for score in scores):
        if _learns_from_group(behavior):
            yield "The reward is the agent's own plus its group's. Each agent's episode counts as one."
        else:
            yield "The game gives a group reward, which this trainer type ignores. It is left out here too."
    if any(score.endings["cut_off"] for score in scores):
        yield (
            f"Episodes that had not ended after {plan.longest[name]:,} decisions were cut off, with their reward "
            "so far. Set Max Step on the agent, or call EndEpisode."
        )
    if played.restarts:
        yield f"The game was restarted {plural(played.restarts, 'time')}. Episodes that broke off were played again."
