"""Works out from the trainer's last words why it failed."""

import contextlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mla_watch.errors import MlaWatchError
from mla_watch.files import children
from mla_watch.settings.lint import lint_file
from mla_watch.wording import did_you_mean

from . import versions
from .failure import Failure
from .output import TrainerOutput
from .plan import Plan
from .ports import holder_of

ERROR_LINE = re.compile(r"[\w.]*(Error|Exception|Exit)\b.*|.*: error: .*")
TELLING_LINE = re.compile(r"(?i)exception|error|crash|fatal|signal|segmentation|out of memory|display")
PLAYER_LOG_TAIL = 64 * 1024
PROXY_VARIABLES = ("grpc_proxy", "http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
KILLED = 128 + 9


@dataclass(frozen=True)
class Scene:
    plan: Plan
    output: TrainerOutput
    is_practice: bool
    # What the pattern matched.
    match: re.Match[str]


def explain(plan: Plan, output: TrainerOutput, exit_code: int, is_practice: bool) -> Failure:
    lines = list(output.last_lines)
    if exit_code == KILLED:
        fix = "If it was not you, the system ran out of memory: lower `buffer_size` or --num-envs. --resume goes on."
        return Failure("The trainer was killed, and had no chance to save.", fix, is_passing=True)
    # Earlier warnings may be about trouble that it got over.
    start = next((index for index, line in enumerate(lines) if line.startswith("Traceback")), max(0, len(lines) - 30))
    for pattern, cause in CAUSES:
        if match := re.search(pattern, "\n".join(lines[start:])):
            return cause(Scene(plan, output, is_practice, match)) if callable(cause) else cause
    return Failure(
        "The trainer failed in a way that mla-watch does not know.",
        "Its full output is in the file below. `mla-watch doctor` checks the install.",
        (decisive_line(lines) or f"It printed nothing, and exited with {exit_code}.",),
        is_passing=output.has_connected or exit_code > 128,
    )


def known_failure(text: str) -> Failure | None:
    """For a traceback from no run."""
    return next((cause for pattern, cause in CAUSES if not callable(cause) and re.search(pattern, text)), None)


def decisive_line(lines: Sequence[str]) -> str:
    candidates = [line for line in lines if ERROR_LINE.fullmatch(line)] or [line for line in lines if line.strip()]
    return candidates[-1][:400] if candidates else ""


def hint_for(line: str, plan: Plan) -> str | None:
    """For a warning of a trainer that goes on."""
    if "Restarting worker[" in line and not plan.game:
        return "You left Play mode, which is no crash. Press Play to go on, or Ctrl+C to save and stop."
    if "Restarting worker[" in line:
        return (
            "The game crashed or froze, and the trainer is starting it again. "
            f"Its log is in {plan.folder / 'run_logs'}."
        )
    if "Failed to load for module" in line:
        return f"{CHANGED_NETWORK.cause} {CHANGED_NETWORK.fix}"
    return None


def _port_in_use(scene: Scene) -> Failure:
    port = scene.plan.port + int(scene.match[1])
    holder = holder_of(port) or "another program, or a trainer that has only just ended"
    other_way = (
        "Or add --base-port with another number." if scene.plan.game else "The Editor takes one trainer at a time."
    )
    return Failure(f"Port {port} is held by {holder}.", f"Stop it, or wait for it to end. {other_way}")


def _no_answer(scene: Scene) -> Failure:
    if scene.output.has_connected and (scene.output.behaviors or scene.output.lost_game):
        return _game_died(scene)
    causes = ["an agent has a Decision Requester", "its Behavior Type is Default"]
    if not scene.plan.game:
        causes.insert(0, "you press Play after starting (--timeout-wait gives more time)")
    elif not scene.plan.config.section("engine_settings").get("no_graphics"):
        causes.append("you add --no-graphics if there is no display")
    if proxies := [name for name in PROXY_VARIABLES if os.environ.get(name)]:
        causes.append(f"{proxies[0]} is unset")
    cause = (
        "Unity connected, but no agent asked for a decision."
        if scene.output.has_connected
        else "Unity never connected."
    )
    return Failure(cause, f"Make sure that {', '.join(causes[:-1])}, and {causes[-1]}.", _player_lines(scene.plan))


def _game_died(scene: Scene) -> Failure:
    froze = "too long" in scene.match.string
    cause = (
        "The game froze."
        if froze
        else "The game crashed."
        if scene.output.has_connected
        else "The game quit before it connected."
    )
    fix = "Look for an endless loop." if froze else "Mend the error in the game's log."
    fix += (
        " --auto-resume 3 rides out a rare one."
        if scene.output.has_connected
        else " With no display, add --no-graphics."
    )
    return Failure(cause, fix, _player_lines(scene.plan), is_passing=scene.output.has_connected)


def _player_lines(plan: Plan) -> tuple[str, ...]:
    """The last telling lines of each game's log, which Unity moves to `-prev` when it starts again."""
    found: list[str] = []
    for path in sorted((plan.folder / "run_logs").glob("Player-*.log"))[:4]:
        with contextlib.suppress(OSError), path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - PLAYER_LOG_TAIL))
            lines = [line.strip() for line in file.read().decode(errors="replace").splitlines() if line.strip()]
            telling = list(dict.fromkeys(line for line in lines if TELLING_LINE.search(line)))[-3:] or lines[-2:]
            found += [f"{path.name}: {line[:200]}" for line in telling]
    return tuple(found[:6])


def _no_such_game(scene: Scene) -> Failure:
    game = Path(str(scene.plan.game))
    if os.path.isfile(game) and not os.access(game, os.X_OK):
        return _not_executable(scene)
    hint = did_you_mean(game.name, [path.name for path in children(game.parent) if path != game])
    fix = "Give the built player: an .exe on Windows, an .app on macOS, and on Linux a path such as ./Game.x86_64."
    return Failure(
        f"--env names no Unity build: {scene.plan.game}.{hint}", f"{fix} With no --env, it trains in the Editor."
    )


def _not_executable(scene: Scene) -> Failure:
    return Failure(
        f"{scene.plan.game} may not be run.",
        "Make it executable with `chmod +x`, and keep its `_Data` folder beside it.",
    )


def _unknown_behavior(scene: Scene) -> Failure:
    sent, listed = scene.match[1], scene.plan.config.behavior_names
    sender = "The practice game" if scene.is_practice else "Unity"
    return Failure(
        f"{sender} sent the behavior {sent!r}, and the config has {', '.join(map(repr, listed)) or 'none'}.",
        f"Use {sent!r} under `behaviors:`, or change Behavior Name in the agent's Behavior Parameters, or add "
        "`default_settings`.",
    )


def _bad_config(scene: Scene) -> Failure:
    path, problems = scene.plan.command.config, []
    with contextlib.suppress(MlaWatchError):
        problems = [p for p in lint_file(path) if p.severity == "critical" or "refuses" in p.message] if path else []
    if not problems:
        line = decisive_line(scene.match.string.splitlines())
        return Failure("The trainer refused the config.", "Mend the setting that this line names.", (line,))
    first = problems[0]
    return Failure(f"{path}:{first.line}: {f'{first.key}: ' if first.key else ''}{first.message}", first.fix)


def _with_its_words(failure: Failure) -> Callable[[Scene], Failure]:
    return lambda scene: replace(failure, evidence=(decisive_line(scene.match.string.splitlines()),))


CHANGED_NETWORK = Failure(
    "The network no longer fits the saved weights, so part of it starts untrained.",
    "Put back the old observations, actions and `network_settings`, or start a new run.",
)
# The first match counts.
CAUSES: list[tuple[str, Failure | Callable[[Scene], Failure]]] = [
    (r"No module named 'pkg_resources'", versions.NO_PKG_RESOURCES),
    (r"No module named 'onnxscript'", versions.NEW_TORCH),
    (r"No module named 'mlagents'", versions.NOT_INSTALLED),
    (r"Descriptors cannot", versions.NEW_PROTOBUF),
    (
        r"No space left on device|not enough space on the disk",
        Failure("The disk is full.", "Free some space, and go on with --resume."),
    ),
    (
        r"PermissionError|Read-only file system",
        _with_its_words(
            Failure(
                "The trainer may not write there.",
                "Choose a --results-dir that you can write to, and close programs that have its files open.",
            )
        ),
    ),
    (r"worker number (\d+) is still in use", _port_in_use),
    (r"Provided filename does not match any environments", _no_such_game),
    (r"permissions are set correctly", _not_executable),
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
        _with_its_words(
            Failure(
                "There is no checkpoint to start from there.",
                "--initialize-from takes a run-id in the same results folder, with the same Behavior Name.",
            )
        ),
    ),
    (r"The behavior name (.+) has not been specified in the trainer configuration", _unknown_behavior),
    (
        r"provided had NaN values",
        _with_its_words(
            Failure(
                "The game sent NaN.",
                "Look for a division by zero, or a destroyed or runaway object, in CollectObservations and "
                "the rewards.",
                is_passing=True,
            )
        ),
    ),
    (
        r"(Inf|NaN) found",
        Failure(
            "Training diverged: a loss became infinite.",
            "Lower `learning_rate`, set `normalize: true`, keep rewards within -1 and 1, and start a new run.",
        ),
    ),
    (
        r"API version is not compatible",
        _with_its_words(
            Failure(
                "Unity's ML-Agents package is too far from the trainer's version.",
                "Install both from the same ML-Agents release.",
            )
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
        r"MemoryError|out of memory",
        Failure(
            "The trainer ran out of memory.",
            "Lower `buffer_size`, `batch_size`, --num-envs or the size of visual observations.",
            is_passing=True,
        ),
    ),
    (r"took too long to respond", _no_answer),
    (r"shut down with return code|exceeded the allowed number of restarts|Communicator has exited", _game_died),
    (
        r"unrecognized arguments|: error: ",
        _with_its_words(
            Failure("The trainer refused a flag.", "`mla-watch train --help` and `mlagents-learn --help` list them.")
        ),
    ),
    (r"TrainerConfigError|yaml\.\w+\.\w+Error|in from_argparse", _bad_config),
]
