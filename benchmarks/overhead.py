"""Trains with `mla-watch train` and with the bare trainer in turn, on the same seed. Linux and macOS.

python benchmarks/overhead.py [--pairs 3] [--together]

The bare trainer gets the practice game as an executable script. The watcher draws its panel on a terminal.
With --together each pair runs at the same time, which cancels the machine's drift and shares out the watcher's cost.
"""

import argparse
import os
import pty
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from own_data import use_own_data_folder

import mla_watch
from mla_watch.launch.install.trainer import find_trainer
from mla_watch.launch.practice import DEFAULT_CONFIG
from mla_watch.launch.process import trainer_process as process
from mla_watch.system.ports import free_ports

# So that the bare trainer listens on loopback too. Nothing else about it is changed.
BARE = (
    f"import sys; sys.path.insert(0, {str(process.LAUNCHER.parent)!r});"
    "from hooks.loopback import listen_on_loopback; listen_on_loopback({});"
    "from mlagents.trainers import learn; learn.main()"
)


def train(folder: Path, run_id: str, program: list[str]) -> tuple[float, float]:
    """The share of a core that the first process took while training, and its peak megabytes."""
    flags = [DEFAULT_CONFIG, f"--run-id={run_id}", "--seed=1", "--env=./game", f"--base-port={free_ports(1)}"]
    ours, theirs = pty.openpty()
    threading.Thread(target=lambda: [None for _ in iter(lambda: os.read(ours, 65536), b"")], daemon=True).start()
    environment = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    child = psutil.Popen([*program, *flags], cwd=folder, stdout=theirs, stderr=theirs, env=environment)
    samples = []
    while child.poll() is None and not (folder / "summaries" / run_id / "PracticeGame.onnx").exists():
        if any(folder.glob(f"summaries/{run_id}/*/events*")):
            samples.append((time.monotonic(), sum(child.cpu_times()[:2]), child.memory_info().rss))
        time.sleep(0.5)
    assert child.wait() == 0
    began, cpu_before, _ = samples[0]
    ended, cpu_after, _ = samples[-1]
    return (cpu_after - cpu_before) / (ended - began), max(sample[2] for sample in samples) / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--together", action="store_true")
    options = parser.parse_args()
    python = str(find_trainer().python)
    programs = {"bare": [python, "-c", BARE], "watched": [sys.executable, "-m", "mla_watch", "train"]}
    speeds = {name: [] for name in programs}
    rewards = set()
    costs = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "game").write_text(f'#!/bin/sh\nexec "{python}" "{process.LAUNCHER.with_name("play.py")}" "$@"\n')
        (folder / "game").chmod(0o755)
        for pair in range(options.pairs):
            with ThreadPoolExecutor(2 if options.together else 1) as pool:
                kinds = sorted(programs, reverse=bool(pair % 2))
                runs = {kind: pool.submit(train, folder, f"{kind}{pair}", programs[kind]) for kind in kinds}
            for kind, run in runs.items():
                cost = run.result()
                costs += [cost] if kind == "watched" else []
                reward = mla_watch.load_run(folder / "summaries" / f"{kind}{pair}").series("reward")
                speeds[kind].append(
                    (reward.steps[-1] - reward.steps[0]) / (reward.wall_times[-1] - reward.wall_times[0])
                )
                rewards.add(tuple(reward.values))
    for kind, values in speeds.items():
        print(f"{kind}: {', '.join(f'{value:.0f}' for value in values)} steps a second")
    ratios = [watched / bare for watched, bare in zip(speeds["watched"], speeds["bare"], strict=True)]
    print(f"watched / bare: {', '.join(f'{ratio:.3f}' for ratio in ratios)}; mean {statistics.mean(ratios):.3f}")
    print(
        f"watcher: {statistics.median(cost[0] for cost in costs):.1%} of a core, "
        f"{max(cost[1] for cost in costs):.0f} MB"
    )
    print(f"rewards: {'identical' if len(rewards) == 1 else 'different'}")
    return int(len(rewards) != 1)


if __name__ == "__main__":
    use_own_data_folder()
    sys.exit(main())
