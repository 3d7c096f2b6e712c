"""The trainer's words for each known failure, with its cause and fix. The first match counts."""

from collections.abc import Callable, Sequence

from mla_watch.launch.install import versions
from mla_watch.launch.install.faults import INSTALL_CAUSES
from mla_watch.model.failure import RESUME, Failure
from mla_watch.rules.config.demos import RECORD_AGAIN

from . import connection, from_hooks, lookups
from .failed_run import FailedRun, Match, trainers_line

# Works out a failure whose words depend on the launch.
Lookup = Callable[[FailedRun, Match], Failure]
# Each is a regular expression for the trainer's output, with what it means.
Causes = Sequence[tuple[str, Failure | Lookup]]


def _quoting(cause: str, fix: str, is_passing: bool = False, resume_fix: str = "") -> Lookup:
    """Makes a `Lookup` that gives this cause and fix, with the trainer's own line as evidence.

    The cause may name the pattern's groups.
    """

    def look_up(failed: FailedRun, match: Match) -> Failure:
        evidence = (trainers_line(match),)
        return Failure(match.expand(cause), fix, evidence, is_passing=is_passing, resume_fix=resume_fix)

    return look_up


NO_SUCH_BUILD = r"Provided filename does not match any environments"
CHANGED_NETWORK = Failure(
    "The network no longer fits the saved weights, so part of it starts untrained.",
    "Put back the old observations, actions and `network_settings`, or start a new run with another --run-id.",
)
OLD_CAMERA = _quoting(
    "The camera sends images as Unity's ML-Agents package 2.0.x does, and this trainer is too new for that.",
    "Build the trainer that fits with `mla-watch setup --mlagents 0.30.0`, or upgrade the package to 3.0 or later.",
)
NEW_CAMERA = _quoting(
    "The camera sends images as Unity's ML-Agents package 3.0 and later does, and this trainer is too old for that.",
    "Build the trainer that fits with `mla-watch setup --mlagents 1.1.0`.",
)
SAME_RELEASE = "Install both from the same ML-Agents release."
LESS_MEMORY = "Close other programs and copies of the game, or make visual observations smaller."
LESS_MEMORY_IN_TRAINING = "Or lower `buffer_size`, `batch_size` or --num-envs."

LAUNCH_CAUSES: Causes = [
    (r"worker number (\d+) is still in use", lookups.port_in_use),
    (NO_SUCH_BUILD, lookups.no_such_game),
    (r"Error when trying to launch environment", lookups.not_executable),
    (
        r"Exec format error|not a valid Win32 application|Bad CPU type",
        _quoting("The game was built for another system.", "Build it for this one, in Unity's Build Settings."),
    ),
    (
        r"PermissionError|Read-only file system|generated model could not be accessed",
        _quoting(
            "The trainer may not write there.",
            "Choose a --results-dir that you can write to, and close programs that have its files open.",
        ),
    ),
    (
        r"Previous data from this run ID was found",
        Failure("This run-id is taken.", "Choose a new --run-id, or add --resume or --force."),
    ),
    (
        r"Previous data from this run ID was not found",
        Failure("There is no such run to resume.", "Check the run-id and --results-dir, or leave out --resume."),
    ),
    (
        r"Could not initialize from",
        _quoting(
            "There is no checkpoint to start from there.",
            "--initialize-from takes a run-id in the same results folder, with the same Behavior Name. "
            "`init_path` takes a .pt file.",
        ),
    ),
    (
        r"resuming from an incompatible version",
        Failure(
            "The run's `run_logs/training_status.json` is damaged, or from another version of ML-Agents.",
            "Start a new run from its weights with --initialize-from.",
        ),
    ),
    (r"num_envs must be 1 if|the worker-id must be 0", lookups.copies_of_the_editor),
    (r"num_areas must be set", lookups.no_areas),
    (
        r"You cannot set the width/height",
        Failure("Only one of the screen's width and height is set.", "Set both in `engine_settings`, or neither."),
    ),
    (
        r"Expected one of cpu, cuda|Invalid device string|invalid device ordinal",
        _quoting("PyTorch has no such device.", "Give --torch-device one of cpu, cuda or cuda:0."),
    ),
    (r"The behavior name (.+) has not been specified in the trainer configuration", lookups.unknown_behavior),
]

DEMONSTRATION_CAUSES: Causes = [
    (
        r"The demonstration file or directory (.+) does not exist",
        _quoting(
            r"`demo_path` names \1, which is not there.",
            "A relative path starts from the folder that you train in, not from the config's.",
        ),
    ),
    (
        r"is not a '\.demo' file|There are no '\.demo' files",
        _quoting("`demo_path` names no demonstration.", "Give a .demo file, or a folder that has some."),
    ),
    (r"in demonstration\s+do not match|demonstrations do not have the same number", from_hooks.demo_mismatch),
    (
        r"No BrainParameters found|Can't load Demonstration data|in load_demonstration",
        _quoting("The demonstration is empty, damaged or from another version of ML-Agents.", RECORD_AGAIN),
    ),
]

SENSOR_CAUSES: Causes = [
    (r"(\w+) provided had (NaN|Infinite) values", from_hooks.not_finite),
    # The two sides disagree on whether an image's channels come first. Uncompressed, they pass for its size.
    (r"decompressed had \(\d+, (\d+), (\d+)\) but expected \[\1, \2, \d+\]|resolution \([13]x\d\d+\)", OLD_CAMERA),
    (r"decompressed had \((\d+), (\d+), \d+\) but expected \[\d+, \1, \2\]|resolution \(\d\d+x[13]\)", NEW_CAMERA),
    (
        r"resolution \((\d+)x(\d+)\) is too small.*\((\w+)\)\. The min dimension is (\d+)",
        _quoting(
            r"A camera or grid sensor is \1 by \2, and `vis_encode_type: \3` needs at least \4 by \4.",
            "Raise the sensor's width and height, or set `vis_encode_type` to `match3` (from 5 by 5) or "
            "`fully_connected` (any size).",
        ),
    ),
    (
        r"didn't match the ObservationSpec|did not have the expected shape",
        _quoting(
            "An observation is not of the size that its behavior began with.",
            "Give every agent of one Behavior Name the same sensors and sizes, and do not change them during play.",
        ),
    ),
    (
        r"Compressed observation and its mapping|Invalid Compressed Channel Mapping",
        _quoting("A sensor's compressed image does not fit its channels.", "Set its Compression Type to None."),
    ),
    (
        r"unable to process any of the provided inputs",
        Failure("The agent has no observations.", "Add a sensor, or raise Space Size in its Behavior Parameters."),
    ),
    (
        r"any of the goals provided|goals uses variable length",
        _quoting(
            "The trainer cannot use the agent's goal signal.",
            "Send the goal through a vector sensor of size 1 or more, or set `goal_conditioning_type: none`.",
        ),
    ),
    (
        r"Unsupported Sensor with specs",
        _quoting("The trainer has no network for a sensor's shape.", "Send a vector, an image or a Buffer Sensor."),
    ),
    (
        r"export an attention mechanism",
        Failure("A Buffer Sensor has no largest size.", "Set its Max Num Observables."),
    ),
    (
        r"needs a (continuous|discrete) input of dimension",
        _quoting("Agents of one Behavior Name have different actions.", "Give them the same, or different names."),
    ),
]

TRAINING_CAUSES: Causes = [
    (
        r"(Inf|NaN) found|NaN action detected|probability tensor contains",
        Failure(
            "Training diverged: the network's numbers are no longer finite.",
            "Lower `learning_rate`, set `normalize: true`, keep rewards within -1 and 1, and start a new run.",
        ),
    ),
    (
        r"on the same device",
        Failure(
            "The trainer mixed the GPU and the CPU, which it does with `threaded: true`.",
            "Set `threaded: false`, or add --torch-device=cpu.",
        ),
    ),
    (r"Failed to load for module|size mismatch|loaded state dict", CHANGED_NETWORK),
    (
        r"truncated file",
        Failure("SAC's saved replay buffer is damaged.", "Move `last_replay_buffer.hdf5` out of the run, and resume."),
    ),
    (
        r"MemoryError|out of memory|can't allocate memory|not enough memory|paging file is too small",
        Failure(
            "The trainer ran out of memory.",
            LESS_MEMORY,
            is_passing=True,
            training_fix=LESS_MEMORY_IN_TRAINING,
            resume_fix=RESUME,
        ),
    ),
    (
        r"SAC does not support SharedActorCritic",
        Failure("SAC cannot share its critic's network.", "Delete `shared_critic` from the config."),
    ),
    (
        r"training length requested for get_batch",
        _quoting("A batch asks for more steps than were collected.", "Lower `batch_size` or `sequence_length`."),
    ),
]

CONNECTION_CAUSES: Causes = [
    (
        r"API version is not compatible",
        _quoting("Unity's ML-Agents package is too far from the trainer's version.", SAME_RELEASE),
    ),
    (
        r"received by the side channel|reading a message in a SideChannel|Unknown StatsAggregationMethod",
        _quoting(
            "The trainer cannot read a side channel's message from the game.",
            f"Check your own side channels. If you have none, the package and the trainer differ. {SAME_RELEASE}",
        ),
    ),
    (r"took too long to respond", connection.no_answer),
    (
        r"shut down with return code|exceeded the allowed number of restarts|Communicator has exited"
        r"|stuck in waiting state",
        connection.game_died,
    ),
]

CAUSES: Causes = [
    *INSTALL_CAUSES,
    *LAUNCH_CAUSES,
    *DEMONSTRATION_CAUSES,
    *SENSOR_CAUSES,
    *TRAINING_CAUSES,
    *CONNECTION_CAUSES,
    (r"unrecognized arguments|: error: ", lookups.refused_flag),
    (
        r"TrainerConfigError|yaml\.\w+\.\w+Error|in from_argparse|Unknown reward signal|The schedule .+ is invalid",
        lookups.bad_config,
    ),
]

# These often follow from another error, which says more.
LAST_RESORTS: Causes = [
    (
        r"ImportError|ModuleNotFoundError|DLL load failed|Error loading .+\.dll|module 'numpy' has no attribute"
        r"|Numpy is not available|binary incompatibility|in <module>\n\s+(from \S+ )?import ",
        _quoting("The trainer's install is broken.", f"`mla-watch doctor` checks it. {versions.OR_SETUP}"),
    ),
    (
        r"worker: (send|recv) failed",
        _quoting(
            "The process that talks to the game died.",
            f"The system may have run out of memory. {LESS_MEMORY}",
            is_passing=True,
            resume_fix=RESUME,
        ),
    ),
]
