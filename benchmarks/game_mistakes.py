"""Trains Gymnasium's tasks on the real trainer, sound and with planted mistakes, and reports which cause is named.

python benchmarks/game_mistakes.py [--keep FOLDER] [--only GLOB] [--jobs N] [--judge-only]

It runs on Linux, with ML-Agents 1.1.0. Runs that are already in the folder are only judged again.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import yaml
from gym_game.cases import CASES, CERTAIN_WITHIN, MISTAKES, SHORT, TASKS, Case

from mla_watch import in_trainer
from mla_watch.cache import cache_folder
from mla_watch.install.trainer import find_trainer
from mla_watch.ports import free_ports

# numpy is the trainer's own version, as the game also imports the trainer's protocol.
PACKAGES = ["gymnasium==1.1.1", "box2d==2.3.10", "pygame==2.6.1", "mujoco==3.2.7", "imageio", "numpy==1.23.5"]
GAME_RULES = {mistake.rule for mistake in MISTAKES.values()} | {"action-stuck", "teams"}
SHARE_TO_NAME = 0.9


def build_game() -> Path:
    """Gymnasium gets an environment of its own, which reads the trainer's packages and never changes them."""
    home, trainer = cache_folder() / "gym-game", find_trainer("1.1.0").python
    python, uv = home / "bin" / "python", [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", trainer, home], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, *PACKAGES], check=True)
    (site_packages(python) / "trainer.pth").write_text(f"{site_packages(trainer)}\n", encoding="utf-8")
    path = os.pathsep.join(str(Path(file).resolve().parent) for file in (__file__, in_trainer.__file__))
    game = home / "game.x86_64"
    command = f"PYTHONPATH={shlex.quote(path)} MUJOCO_GL=disable exec {shlex.quote(str(python))} -m gym_game"
    game.write_text(f'#!/bin/sh\n{command} "$@"\n', encoding="utf-8")
    game.chmod(0o755)
    return game


def site_packages(python: Path) -> Path:
    code = "import sysconfig; print(sysconfig.get_path('purelib'))"
    return Path(subprocess.check_output([python, "-c", code], text=True).strip())


def mla_watch(*arguments: str) -> subprocess.CompletedProcess[str]:
    variables = os.environ | {"OMP_NUM_THREADS": "1", "MLA_WATCH_LOOPBACK": "1"}
    command = [sys.executable, "-m", "mla_watch", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=variables)


def is_trained(case: Case, folder: Path) -> bool:
    return (folder / f"{case.name}.txt").exists()


def train(case: Case, game: Path, folder: Path) -> None:
    config = folder / f"{case.name}.yaml"
    config.write_text(yaml.safe_dump(case.config()), encoding="utf-8")
    flags = [f"--run-id={case.name}", f"--results-dir={folder}", f"--seed={case.seed}", "--force", "--no-lint"]
    flags += ["--trainer=1.1.0", f"--env={game}", f"--base-port={free_ports(1)}", "--env-args", f"--task={case.task}"]
    done = mla_watch("train", str(config), *flags, *([f"--mistake={case.mistake}"] if case.mistake else []))
    # A failed run is tried again the next time.
    ending = "txt" if done.returncode == 0 else "failed.txt"
    (folder / f"{case.name}.{ending}").write_text(done.stdout + done.stderr, encoding="utf-8")
    print(f"{case.name}: exit code {done.returncode}", file=sys.stderr, flush=True)


def check(cases: list[Case], folder: Path) -> dict[str, dict[str, Any]]:
    """Each trained case's behavior, from `check --json`."""
    paths = [str(folder / case.name) for case in cases if is_trained(case, folder)]
    if not paths:
        return {}
    done = mla_watch("check", *paths, "--json")
    if not done.stdout:
        sys.exit(done.stderr)
    return {run["run_id"]: behavior for run in json.loads(done.stdout)["runs"] for behavior in run["behaviors"]}


def warnings_of(behavior: dict[str, Any]) -> dict[str, int]:
    """The first step at which each rule warned."""
    alerts = sorted(behavior["alerts"], key=lambda alert: -alert["fired_step"])
    return {alert["rule"]: alert["fired_step"] for alert in alerts if alert["severity"] != "note"}


def report_mistake(case: Case, behavior: dict[str, Any] | None) -> bool:
    mistake = MISTAKES[case.mistake]
    cause = behavior["verdict"].get("cause") if behavior else None
    step = warnings_of(behavior).get(cause) if behavior else None
    hit = cause == mistake.rule and step is not None and (mistake.steps > SHORT or step <= CERTAIN_WITHIN)
    result = "hit" if hit else "miss" if behavior else "not trained"
    leading, when = f"`{cause}`" if cause else "none", "no warning" if step is None else f"{step:,}"
    print(f"| {case.name} | `{mistake.rule}` | {leading} | {when} | {result} |")
    return hit


def report_sound(case: Case, behavior: dict[str, Any] | None, folder: Path) -> tuple[bool, bool]:
    """Whether it learned, and whether a game rule ever warned."""
    if behavior is None:
        print(f"| {case.name} | | not trained | | |")
        return False, False
    # The trainer's own figure, so that mla-watch does not mark its own work.
    timers = json.loads((folder / case.name / "run_logs" / "timers.json").read_text(encoding="utf-8"))
    reward = timers["gauges"][f"{case.task}.Environment.CumulativeReward.mean"]
    learned, fired = reward["value"] >= TASKS[case.task].learned_at, warnings_of(behavior)
    game, other = (
        ", ".join(f"`{rule}` at {fired[rule]:,}" for rule in sorted(rules)) or "none"
        for rules in (fired.keys() & GAME_RULES, fired.keys() - GAME_RULES)
    )
    rewards = f"{reward['min']:.2f}, {reward['value']:.2f}"
    print(f"| {case.name} | {rewards} | {'yes' if learned else 'no'} | {game} | {other} |")
    return learned, bool(fired.keys() & GAME_RULES)


def judge(cases: list[Case], folder: Path) -> bool:
    behaviors = check(cases, folder)
    print("| Case | Should lead | Leading warning | Step | Result |\n|---|---|---|---|---|")
    hits = [report_mistake(case, behaviors.get(case.name)) for case in cases if case.mistake]
    print("\n| Sound run | Lowest and last reward | Learned | Game warnings | Other warnings |\n|---|---|---|---|---|")
    sound = [report_sound(case, behaviors.get(case.name), folder) for case in cases if not case.mistake]
    accused = [warned for learned, warned in sound if learned]
    print(f"\nMistakes named: {sum(hits)} of {len(hits)}.")
    print(f"Sound runs that learned: {len(accused)} of {len(sound)}. Of those, with a game warning: {sum(accused)}.")
    return len(behaviors) == len(cases) and sum(hits) >= SHARE_TO_NAME * len(hits) and not any(accused)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="keep the runs here, and reuse those that are there")
    parser.add_argument("--only", action="append", metavar="GLOB", help="such as 'sound-*' or '*-Reacher'; repeatable")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--judge-only", action="store_true", help="train nothing, and leave out what is not trained")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        cases = [case for case in CASES if any(fnmatch(case.name, glob) for glob in options.only or ["*"])]
        if options.judge_only:
            cases = [case for case in cases if is_trained(case, folder)]
        if not cases:
            parser.error("No case is left. Check --only and --keep.")
        if missing := [case for case in cases if not is_trained(case, folder)]:
            game = build_game()
            list(pool.map(lambda case: train(case, game, folder), missing))
        return int(not judge(cases, folder))


if __name__ == "__main__":
    sys.exit(main())
