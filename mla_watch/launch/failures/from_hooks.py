"""Causes that one of our hooks in the trainer knows more of than the trainer says."""

from mla_watch.launch.process.hook_facts import DemoMismatch, HookFailed, NonFinite, UnfitWeights
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.tracebacks import decisive_line
from mla_watch.launch.project_reading import Reading
from mla_watch.model.failure import Failure
from mla_watch.model.project.running import Names
from mla_watch.rules.config.demos import RECORD_AGAIN
from mla_watch.sources.config.run_options import RunOptions

from .failed_run import FailedRun, Match, trainers_line

MOST_INDICES = 6
VALUE_NAMES = {"nan": "NaN", "inf": "an infinite number"}
# Where a number comes from, by the trainer's name for it.
ORIGINS = {
    "rewards": "what AddReward and SetReward are given",
    "group_rewards": "what AddGroupReward and SetGroupReward are given",
}
SENSOR_ORIGIN = "`CollectObservations` or that sensor. Observations count from 0, and a Vector3 is three of them"


def not_finite(failed: FailedRun, match: Match) -> Failure:
    """Explains a NaN or an infinity from the game, and places it as near to its line of C# as is known."""
    source, kind = match.groups()
    origin = ORIGINS.get(source, SENSOR_ORIGIN)
    found = failed.output.last_fact(NonFinite)
    if not found:
        what = f"{VALUE_NAMES[kind[:3].lower()]} in its {source.replace('_', ' ')}"
    else:
        values = " and ".join(name for value, name in VALUE_NAMES.items() if value in found.values)
        what = f"{values} in {_place_of(found)} of the behavior {found.behavior}"
        if aside := _in_source(found, failed.project):
            what += aside
            origin = "what that is computed from"
    return Failure(
        "The game sent " + what + ".",
        f"Look for a division by zero, or a destroyed or runaway object, in {origin}.",
        evidence=(trainers_line(match),),
        is_passing=True,
    )


def _place_of(found: NonFinite) -> str:
    """Words for where the NaN or infinity was, such as "observation 3 of VectorSensor" or "the reward"."""
    if not found.indices:
        return f"the {found.source.replace('_', ' ')}"
    if len(found.indices) == 1:
        return f"observation {found.indices[0]} of {found.sensor}"
    listed = [str(index) for index in found.indices[:MOST_INDICES]]
    if len(found.indices) > MOST_INDICES:
        listed.append(f"{len(found.indices) - MOST_INDICES} more")
    return f"observations {', '.join(listed[:-1])} and {listed[-1]} of {found.sensor}"


def _in_source(found: NonFinite, project: Reading) -> str:
    """What the project's source calls those observations, to follow their place. Empty if that is not known."""
    if not (project.record and found.sensor):
        return ""
    names = Names.of(project.record.candidates, found.behavior, found.shapes)
    return names.aside(found.sensor, list(found.indices[:MOST_INDICES]))


def demo_mismatch(failed: FailedRun, match: Match) -> Failure:
    """Explains a recording whose observations or actions are not the agent's."""
    if found := failed.output.last_fact(DemoMismatch):
        both = f"{found.path} has {found.recorded}. The agent has {found.agent}."
        return Failure(f"A recording does not fit the agent (demo-mismatch): {both}", RECORD_AGAIN)
    cause = "The demonstration has other observations or actions than the agent (demo-mismatch)."
    return Failure(cause, RECORD_AGAIN, evidence=(trainers_line(match),))


def stopped_by_hook(output: TrainerOutput, options: RunOptions) -> Failure | None:
    """Why one of our hooks has kept the trainer from starting, if one has."""
    if unfit := output.last_fact(UnfitWeights):
        return _unfit_weights(unfit, options)
    if HookFailed("loopback", is_required=True) in output.facts:
        return Failure(
            "The trainer was to listen on this computer only, and mla-watch cannot make this one do that.",
            "Build a trainer that works with `mla-watch setup`. Or, to let it listen on the network as "
            "`mlagents-learn` does, add --listen 0.0.0.0.",
            evidence=(decisive_line(output.last_lines),),
        )
    return None


def _unfit_weights(unfit: UnfitWeights, options: RunOptions) -> Failure:
    change = f"for {unfit.behavior}, {unfit.change}"
    undo = "Put back the old observations, actions and `network_settings`."
    if options.resume:
        return Failure(
            f"The network no longer fits the saved weights: {change}. Nothing was overwritten.",
            f"{undo} Or train a new network: leave out --resume, and choose another --run-id.",
        )
    starts_from_run = options.config.section("checkpoint_settings").get("initialize_from")
    source = "--initialize-from" if starts_from_run else "--initialize-from or `init_path`"
    return Failure(
        f"The network does not fit the weights that it was to start from: {change}.",
        f"{undo} Or train a new network: leave out {source}. To load only what fits, add --no-lint.",
    )
