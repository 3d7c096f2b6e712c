"""The practice game as a build that keeps its own count of each episode, in `counted.jsonl`."""

import importlib
import itertools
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
    sys.path.insert(0, str(Path(__file__).parents[3] / "mla_watch/in_trainer"))
    game = importlib.import_module("practice.academy").QuickAcademy
    del sys.path[0]
    step = game.step
    reset = game.reset
    numbers = itertools.count()
    episodes = {}

    def counted(reports, goal):
        for report in reports:
            if report.episode_id not in episodes:
                episodes[report.episode_id] = {"id": next(numbers), "rewards": [], "goal": goal}
                continue
            episodes[report.episode_id]["rewards"].append(report.reward)
            if report.done:
                with Path("counted.jsonl").open("a") as file:
                    file.write(json.dumps(episodes.pop(report.episode_id)) + "\n")
        return reports

    def counted_reset(self):
        episodes.clear()
        return counted(reset(self), self.areas[0].world.lesson)

    game.reset = counted_reset
    game.step = lambda self, actions: counted(step(self, actions), self.areas[0].world.lesson)
    importlib.import_module("practice.__main__").main()
