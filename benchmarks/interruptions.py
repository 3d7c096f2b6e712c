"""Interrupts and kills the watcher, the trainer and the game at seeded random moments. Linux and macOS.

After each, no checkpoint that was whole may be lost, no process may be left, and the run must go on to its end.

python benchmarks/interruptions.py [--trials 30]
"""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import yaml
from own_data import use_own_data_folder

import mla_watch
from mla_watch.launch.practice import DEFAULT_CONFIG
from mla_watch.runs.models.files import checkpoints_in, is_whole
from mla_watch.runs.models.onnx_file import whole_model

STEPS = 6000
# Long enough to cover start-up, training and the last save, with two trials at a time.
LATEST_SECONDS = 12
TARGETS = ("watcher", "trainer", "game")
SIGNALS = (signal.SIGINT, signal.SIGKILL)


def family(mark: str) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            found += [process] if process.environ().get("TRIAL") == mark else []
    return found


def find(target: str, watcher: subprocess.Popen[bytes], mark: str) -> int | None:
    if target == "watcher":
        return watcher.pid
    for process in family(mark):
        with contextlib.suppress(psutil.Error):
            line = " ".join(process.cmdline())
            if "play.py" in line if target == "game" else "launcher.py" in line and process.ppid() == watcher.pid:
                return process.pid
    return None


def whole_checkpoints(run: Path) -> set[int]:
    return {
        checkpoint.step
        for checkpoint in checkpoints_in(run / "PracticeGame")
        if is_whole(checkpoint.weights) and whole_model(checkpoint.model, checkpoint.model.parent)
    }


def trial(number: int) -> list[str]:
    target = TARGETS[number % 3]
    sent = SIGNALS[number // 3 % 2]
    moment = random.Random(number).uniform(0.5, LATEST_SECONDS)
    mark = uuid.uuid4().hex
    with tempfile.TemporaryDirectory() as folder:
        config = yaml.safe_load(DEFAULT_CONFIG.read_text())
        run = Path(folder, "summaries/r")
        config["behaviors"]["PracticeGame"] |= {"max_steps": STEPS, "checkpoint_interval": 1000, "keep_checkpoints": 99}
        Path(folder, "c.yaml").write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "mla_watch", "train", "c.yaml", "--run-id=r", "--practice", f"--seed={number}"]
        launch = {
            "cwd": folder,
            "env": os.environ | {"TRIAL": mark},
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        watcher = subprocess.Popen(
            command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler), **launch
        )
        began = time.monotonic()
        # At the moment, or as the final model appears if the run is quicker than that.
        while time.monotonic() - began < moment and not (run / "PracticeGame.onnx").exists():
            time.sleep(0.02)
        while not (pid := find(target, watcher, mark)) and watcher.poll() is None:
            time.sleep(0.02)
        before = whole_checkpoints(run)
        moment = time.monotonic() - began
        if pid:
            os.kill(pid, sent)
        watcher.wait(300)
        # With its watcher killed, the trainer trains on to the end.
        deadline = time.monotonic() + (120 if (target, sent) == ("watcher", signal.SIGKILL) else 0)
        while family(mark) and time.monotonic() < deadline:
            time.sleep(0.2)
        problems = ["missed its target"] if not pid else []
        problems += [f"left process {process.pid}" for process in family(mark)]
        problems += [f"lost checkpoint {step}" for step in before - whole_checkpoints(run)]
        code = subprocess.run([*command, *(["--resume"] if run.exists() else [])], timeout=300, **launch).returncode
        if (
            code
            or not whole_model(run / "PracticeGame.onnx", run / "PracticeGame")
            or max(whole_checkpoints(run), default=0) < STEPS
        ):
            problems.append(f"did not go on (exit code {code})")
        elif mla_watch.diagnose(run).behaviors[0].last_step != STEPS:
            problems.append("has a log that stops short")
    print(
        f"{number:2} {sent.name:7} to the {target:7} at {moment:4.1f}s, {len(before)} checkpoints: "
        f"{', '.join(problems) or 'ok'}",
        flush=True,
    )
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    trials = parser.parse_args().trials
    with ThreadPoolExecutor(2) as pool:
        failed = sum(map(bool, pool.map(trial, range(trials))))
    print(f"{trials - failed} of {trials} trials held.")
    return int(failed > 0)


if __name__ == "__main__":
    use_own_data_folder()
    sys.exit(main())
