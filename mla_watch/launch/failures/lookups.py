"""Causes that take more than the trainer's words: the command, the config, the game's log or the computer."""

import contextlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from mla_watch.in_trainer.hooks.non_finite import SHAPES
from mla_watch.launch.builds import is_build
from mla_watch.launch.process.listening import listen_hint
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.prompts import MORE_TIME, editor_went_silent, timeout_of, timeout_seconds
from mla_watch.launch.process.tracebacks import decisive_line
from mla_watch.launch.project_reading import Reading
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.failure import RESUME, Failure
from mla_watch.model.project.matching import Shapes
from mla_watch.model.project.running import Names
from mla_watch.model.wording import command_line, did_you_mean
from mla_watch.rules.config.lint import lint_file
from mla_watch.sources.config.run_options import RunOptions
from mla_watch.system.files import children
from mla_watch.system.ports import PROXY_VARIABLES, holder_of
from mla_watch.system.stored import parse_record

from .exceptions import exception_failure, silenced_by
from .game_log import GameLog
from .silence import silence_advice

NO_SUCH_GAME = "--env names no Unity build"
MOST_FAULTS = 3
# What took the place of each flag of an older release.
REMOVED_FLAGS = {
    "--curriculum": "Write the lessons in the config, under `environment_parameters`.",
    "--sampler": "Write the samplers in the config, under `environment_parameters`.",
    "--lesson": "--resume goes on from the saved lesson. To start at a later one, delete those before it.",
    "--save-freq": "Set `checkpoint_interval` in the config.",
    "--keep-checkpoints": "Set `keep_checkpoints` in the config.",
    "--slow": "Use --time-scale=1.",
    "--cpu": "Use --torch-device=cpu.",
    "--worker-id": "Use --base-port.",
    "--num-runs": "Train once for each --seed, or use `mla-watch sweep`.",
    "--multi-gpu": "Leave it out.",
    "--docker-target-name": "Leave it out.",
}


@dataclass(frozen=True)
class FailedRun:
    options: RunOptions
    output: TrainerOutput
    game_log: GameLog
    is_practice: bool
    # What the pattern matched.
    match: re.Match[str]
    project: Reading


def port_in_use(failed: FailedRun) -> Failure:
    port = failed.options.port + int(failed.match[1])
    holder = holder_of(port) or "another program, or a trainer that has only just ended"
    other_way = (
        "Or add --base-port with another number." if failed.options.game else "The Editor takes one trainer at a time."
    )
    return Failure(f"Port {port} is held by {holder}.", f"Stop it, or wait for it to end. {other_way}")


def copies_of_the_editor(failed: FailedRun) -> Failure:
    return Failure(
        f"The Editor is one game, and {_as_given(failed.options, 'num_envs')} asks for more.",
        "Set it to 1, or add --env with a build.",
    )


def no_areas(failed: FailedRun) -> Failure:
    return Failure(f"{_as_given(failed.options, 'num_areas')} is below 1.", "Give 1 or more, or leave it out.")


def _as_given(options: RunOptions, key: str) -> str:
    """A setting of the game, named where the user wrote it. The flag beats the file."""
    if key in options.written.section("env_settings") and key not in options.command.given:
        return f"`env_settings.{key}` in the config"
    return f"--{key.replace('_', '-')}"


def no_answer(failed: FailedRun) -> Failure:
    if failed.output.has_connected and (failed.output.behaviors or failed.output.lost_game):
        return game_died(failed)
    causes = ["an agent has a Decision Requester", "its Behavior Type is Default"]
    if not failed.options.game:
        causes.insert(0, f"you press Play within {timeout_of(failed.options)} of starting ({MORE_TIME})")
    elif not failed.options.config.section("engine_settings").get("no_graphics"):
        causes.append("you add --no-graphics if there is no display")
    if proxies := [name for name in PROXY_VARIABLES if os.environ.get(name)]:
        causes.append(f"{proxies[0]} is unset")
    checks, seconds = f"{', '.join(causes[:-1])}, and {causes[-1]}.", timeout_seconds(failed.options)
    connected = failed.output.has_connected
    if not (connected or failed.options.game):
        checks += listen_hint(failed.options.command.given.get("listen"))
    if thrown := failed.game_log.behind_no_start():
        silence = "Unity asked for no decision" if connected else "Unity never connected"
        return exception_failure(thrown, silence, f"If that is not enough, make sure that {checks}")
    cause = "Unity connected, but no agent asked for a decision." if connected else "Unity never connected."
    if faults := failed.project.no_decisions[:MOST_FAULTS]:
        cause += "".join(
            f" {each.message.rstrip('.')}{f' ({each.location})' if each.location else ''}." for each in faults
        )
        fixes = " ".join(dict.fromkeys(each.fix for each in faults))
        return Failure(
            cause, f"{fixes} If that is not enough, make sure that {checks}", failed.game_log.quotes(seconds)
        )
    return Failure(cause, f"Make sure that {checks}", failed.game_log.quotes(seconds))


def game_died(failed: FailedRun) -> Failure:
    froze, connected = "too long" in failed.match.string, failed.output.has_connected
    seconds = timeout_seconds(failed.options)
    if froze and (thrown := failed.game_log.behind_timeout(seconds)):
        return silenced_by(thrown, failed.options, failed.project)
    quotes = failed.game_log.quotes(seconds)
    if not failed.options.game:
        return Failure(
            editor_went_silent(failed.options) if froze else "The Unity Editor broke off the connection.",
            f"Look at Unity's Console and Editor.log, and turn on Run In Background. For a long Pause, {MORE_TIME}.",
            quotes,
            resume_fix=RESUME,
        )
    cause = "The game froze." if froze else "The game crashed." if connected else "The game quit before it connected."
    fix = "Fix the error in the game's log." if quotes else "Look at the end of the game's log, Player-0.log."
    fix = silence_advice(failed.options, failed.project) if froze else fix
    if not connected:
        return Failure(cause, f"{fix} With no display, add --no-graphics.", quotes)
    return Failure(cause, fix, quotes, is_passing=True, training_fix="--auto-resume 3 rides out a rare one.")


def not_finite(failed: FailedRun) -> Failure:
    source, kind, found = failed.match.groups()
    found = found or f"{'NaN' if kind == 'NaN' else 'an infinite number'} in its {source.replace('_', ' ')}"
    where = {
        "rewards": "what AddReward and SetReward are given",
        "group_rewards": "what AddGroupReward and SetGroupReward are given",
    }.get(source, "`CollectObservations` or that sensor. Observations count from 0, and a Vector3 is three of them")
    if aside := _in_source(found, failed):
        where = "what that is computed from"
    return Failure(
        "The game sent " + found + aside + ".",
        f"Look for a division by zero, or a destroyed or runaway object, in {where}.",
        (decisive_line(failed.match.string.splitlines()).partition(" mla-watch found ")[0],),
        is_passing=True,
    )


def _in_source(found: str, failed: FailedRun) -> str:
    """`found` is in the words of the hook `non-finite`."""
    place = re.search(r" in observations? ([\d, and]+?)( and \d+ more)? of (.+) of the behavior (.+)", found)
    stated = [line.partition(SHAPES)[2] for line in failed.output.last_lines if SHAPES in line]
    if place and stated and (record := failed.project.record):
        # The line may be torn by another worker's.
        with contextlib.suppress(ValueError, KeyError):
            if shapes := parse_record(Shapes, json.loads(stated[-1])[place[4]]):
                indices = list(map(int, re.findall(r"\d+", place[1])))
                return Names.of(record.candidates, place[4], shapes).aside(place[3], indices)
    return ""


def no_such_game(failed: FailedRun) -> Failure:
    game = Path(str(failed.options.game))
    if os.path.isfile(game) and not os.access(game, os.X_OK):
        return not_executable(failed)
    hint = did_you_mean(game.name, [path.name for path in children(game.parent) if path != game])
    fix = "Give the built player: an .exe on Windows, an .app on macOS, and on Linux a path such as ./Game.x86_64."
    return Failure(f"{NO_SUCH_GAME}: {failed.options.game}.{hint}", f"{fix} With no --env, it trains in the Editor.")


def not_executable(failed: FailedRun) -> Failure:
    # The trainer names the file that it tried to start, which --env may give without its suffix.
    tried = re.search(r'"chmod -R 755 (.+)"', failed.match.string)
    program = Path(tried[1] if tried else str(failed.options.game))
    cause = f"{failed.options.game} may not be run."
    if program.suffix == ".app":
        programs = program / "Contents" / "MacOS"
    elif program.parent.parts[-2:] == ("Contents", "MacOS"):
        programs = program.parent
    else:
        command = command_line("chmod", "+x", str(program))
        return Failure(cause, f"Make it executable with `{command}`, and keep its `_Data` folder beside it.")
    command = command_line("chmod", "-R", "+x", str(programs))
    return Failure(cause, f"Make the program inside the app executable with `{command}`.")


def unknown_behavior(failed: FailedRun) -> Failure:
    sent, listed = failed.match[1], failed.options.config.behavior_names
    sender = "The practice game" if failed.is_practice else "Unity"
    return Failure(
        f"{sender} sent the behavior {sent!r}, and the config has {', '.join(map(repr, listed)) or 'none'}.",
        f"Use {sent!r} under `behaviors:`, or change Behavior Name in the agent's Behavior Parameters, or add "
        "`default_settings`.",
    )


def bad_config(failed: FailedRun) -> Failure:
    path, problems = failed.options.command.config, []
    with contextlib.suppress(MlaWatchError):
        problems = [p for p in lint_file(path) if p.severity == "critical" or "refuses" in p.message] if path else []
    if not problems:
        line = decisive_line(failed.match.string.splitlines())
        return Failure("The trainer refused the config.", "Fix the setting that this line names.", (line,))
    first = problems[0]
    return Failure(f"{path}:{first.line}: {f'{first.key}: ' if first.key else ''}{first.message}", first.fix)


def refused_flag(failed: FailedRun) -> Failure:
    line = decisive_line(failed.match.string.splitlines())
    words = line.partition("unrecognized arguments: ")[2].split()
    flags = [word.partition("=")[0] for word in words]
    if removed := [flag for flag in flags if flag in REMOVED_FLAGS]:
        fix = " ".join(f"{flag}: {REMOVED_FLAGS[flag]}" if removed[1:] else REMOVED_FLAGS[flag] for flag in removed)
        return Failure(f"ML-Agents no longer has {' or '.join(removed)}.", fix)
    if "--timeout-wait" in flags:
        return Failure("This trainer has no --timeout-wait, which came with ML-Agents 1.0.", "Leave it out.")
    if build := next((word for word in words if not word.startswith("-") and is_build(Path(word))), None):
        return Failure(f"{build} is a built game, and was given with no flag.", "Put --env= before its path.")
    fix = "`mla-watch train --help` and `mlagents-learn --help` list them."
    return Failure("The trainer refused a flag.", fix, (line,))
