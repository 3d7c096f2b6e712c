"""The practice game as a build that keeps its own count of each episode, in `counted.jsonl`."""

import collections
import importlib
import json
import os
import sys
from pathlib import Path


def counting_game():
    """The path of an executable that the trainer's Python runs."""
    path = Path("counting.x86_64").absolute()
    path.write_text(f"#!{os.environ['MLA_WATCH_TRAINER']}\nimport runpy\nrunpy.run_path({__file__!r})['play']()\n")
    path.chmod(0o755)
    return str(path)


def play():
    sys.path.insert(0, str(Path(__file__).parents[2] / "mla_watch/in_trainer"))
    game = importlib.import_module("practice.game").PracticeGame
    del sys.path[0]
    step, rewards = game.step, collections.defaultdict(list)

    def counted_step(self, actions):
        reports = step(self, actions)
        for report in reports:
            if report.episode_id in actions:
                rewards[report.episode_id].append(report.reward)
            if report.done:
                episode = {"id": report.episode_id, "rewards": rewards[report.episode_id], "goal": self.goal_distance}
                with Path("counted.jsonl").open("a") as file:
                    file.write(json.dumps(episode) + "\n")
        return reports

    game.step = counted_step
    importlib.import_module("practice.__main__").main()
