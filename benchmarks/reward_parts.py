"""Holds endings and reward parts against what each line of a game really gave.

python benchmarks/reward_parts.py [--keep FOLDER] [--only GLOB] [--jobs N] [--judge-only]
python benchmarks/reward_parts.py --simulate [GLOB]

The first trains on Linux, with ML-Agents 1.1.0. The second hands more games, on several seeds, straight to the ledger.
"""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from games.chance import GAMES, TRAINED, Line, make_academy
from runner import Behavior, check, main

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from mla_watch import load_run
from mla_watch.in_trainer.inspection.ledger import NOT_TRACED, Ledger
from mla_watch.in_trainer.inspection.tally_tags import tagged
from mla_watch.measures.breakdown import break_down
from mla_watch.measures.curves import Curve
from mla_watch.measures.tallies import Tallies
from mla_watch.measures.tracing import Sources
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.sources.project.reader import read_project
from tests.support.unity import USINGS, GameObject, UnityProject, behavior, requester

STEPS, SUMMARY, SEEDS = 8000, 1000, 3
MOST_SHARE_ERROR, MOST_PART_ERROR = 0.02, 0.05
# A line is wrongly named if it gave nothing, or is credited with this share of an episode more than it gave.
MOST_EXCESS = 0.02
HEADER = (
    "| Game | Episodes | Worst share, points | Worst constant | Not traced | Computed | Wrong lines |\n"
    + "|---" * 7
    + "|"
)

Episodes = list[dict[str, Any]]


@dataclass
class Case:
    name: str
    seed: int = 1
    stop_at: None = None

    def config(self) -> dict[str, Any]:
        settings = {"trainer_type": "ppo", "max_steps": STEPS, "summary_freq": SUMMARY}
        settings |= {"time_horizon": GAMES[self.name].horizon, "network_settings": {"hidden_units": 8, "num_layers": 1}}
        settings |= {"hyperparameters": {"batch_size": 512, "buffer_size": 2048, "num_epoch": 1}}
        return {"behaviors": {self.name: settings | GAMES[self.name].trainer}}

    def game_flags(self) -> list[str]:
        return [f"--task={self.name}"]


def lines_of(name: str) -> list[Line]:
    return [one for each in GAMES[name].lines for one in (each, each.rival) if one]


def statement(line: Line) -> str:
    """Each call is on a row of its own, which ends with the line's name."""
    amount = "transform.position.x" if callable(line.value) else line.written or f"{line.value}f"
    target = "group." if "Group" in line.call else ""
    text = f"{target}{line.call}({amount * (line.call != 'EndEpisode')}); // {line.name}\n"
    if line.is_recorded:
        text += f'Academy.Instance.StatsRecorder.Add("Reward/{line.name}", {amount}, StatAggregationMethod.Sum);\n'
    if line.rival:
        text += f"rival.{statement(line.rival)}rival.EndEpisode();\n"
    if line.ends and line.call != "EndEpisode":
        text += "group.EndGroupEpisode();\n" if target else "EndEpisode();\n"
    if line.chance == 1:
        return text
    condition = "transform.position.y < 0" if line.lasts else f'other.CompareTag("{line.name}")'
    return f"if ({condition}) {{\n{text}}}\n"


def source_of(name: str) -> str:
    lines = GAMES[name].lines
    acting = [each for each in lines if each.chance == 1 or each.lasts]
    triggers = "".join(statement(each) for each in lines if each not in acting)
    return (
        f"{USINGS}public class Player : Agent {{\npublic Player rival;\nSimpleMultiAgentGroup group;\n"
        "public override void CollectObservations(VectorSensor sensor) { sensor.AddObservation(1f * StepCount); }\n"
        "public override void OnActionReceived(ActionBuffers actions) {\n"
        f"transform.Translate(actions.ContinuousActions[0], 0, 0);\n{''.join(map(statement, acting))}}}\n"
        f"void OnTriggerEnter(Collider other) {{\n{triggers}}}\n}}\n"
    )


def write_project(case: Case, folder: Path) -> list[str]:
    game, root = GAMES[case.name], folder / "projects" / case.name
    project = UnityProject(root, tags=[each.name for each in game.lines])
    script = (project.script(source_of(case.name), "Player"), f"  MaxStep: {game.max_step}\n")
    parameters = behavior(case.name, size=1, continuous=1)
    project.asset("Scenes/Main.unity", GameObject("Player", parameters, script, requester(game.period)))
    return [f"--project={root}"]


def named_lines(name: str, found: dict[str, Any], value: float | None) -> set[str]:
    """By their rows. What has no row stands for the lines with its name or its value."""
    if places := found["locations"]:
        rows = source_of(name).splitlines()
        return {rows[each["line"] - 1].partition("// ")[2] for each in places}
    if found["name"] == "each step":
        return {each.name for each in lines_of(name) if each.chance == 1 and not callable(each.value)}
    alike = {each.name for each in lines_of(name) if each.name == found["name"] or each.value == value}
    return alike or {found["name"]}


def pooled(found: list[tuple[set[str], float]], truth: Counter[str]) -> list[tuple[set[str], float, float]]:
    """Lines that are named together are judged together. Each group has what was found, and the truth."""
    groups: list[tuple[set[str], float]] = []
    for names, size in [*found, *(({each}, 0) for each in truth)]:
        joined = [each for each in groups if each[0] & names]
        groups = [each for each in groups if each not in joined]
        groups.append((names.union(*(each for each, _ in joined)), size + sum(each for _, each in joined)))
    return [(names, size, sum(truth[each] for each in names)) for names, size in groups]


def report(name: str, title: str, found: Behavior, tallies: Tallies, episodes: Episodes) -> bool:
    now, first = tallies.latest()
    end = round(tallies.episodes[: tallies.spans[-1][1]].sum())
    latest, errors, wrong = episodes[end - round(now.episodes) : end], [], set()
    for key, some in (("share", latest), ("share_at_first", episodes[: round(first.episodes)] if first else [])):
        truth = Counter({a: b / len(some) for a, b in Counter(each["ending"] for each in some).items()})
        shares = [(named_lines(name, each, each["reward"]), each[key] or 0) for each in found["endings"]]
        errors += [abs(share - true) for _, share, true in pooled(shares, truth)]
        for (names, share), each in zip(shares, found["endings"], strict=True):
            if each["locations"] and share > sum(truth[one] for one in names) + MOST_SHARE_ERROR:
                wrong |= names
    truth = Counter()
    for episode in latest:
        truth.update({line: size / len(latest) for line, size in episode["parts"].items()})
    # Gains and costs may cancel, so an episode's total is that of the parts without their signs.
    total, traced = (
        sum(map(abs, truth.values())),
        [each for each in found["reward_parts"] if each["name"] != NOT_TRACED],
    )
    values = [float(each["name"]) if each["name"][0] in "+-" else None for each in traced]
    parts = [(named_lines(name, each, value), each["per_episode"]) for each, value in zip(traced, values, strict=True)]
    computed = {each.name for each in lines_of(name) if callable(each.value) and not each.is_recorded}
    located = {one for (names, _), each in zip(parts, traced, strict=True) if each["locations"] for one in names}
    groups = [group for group in pooled(parts, truth) if group[1] or not group[0] <= computed]
    for names, size, true in groups:
        if names & located and (size * true <= 0 or abs(size) - abs(true) > MOST_EXCESS * total):
            wrong |= names
    worst = max(abs(size - true) for _, size, true in groups) / total
    rest = sum(each["per_episode"] for each in found["reward_parts"] if each["name"] == NOT_TRACED)
    shown = [f"{share:.1%}" for share in (worst, abs(rest) / total, abs(sum(truth[each] for each in computed)) / total)]
    is_met = max(errors) <= MOST_SHARE_ERROR and worst <= MOST_PART_ERROR and not wrong
    cells = (
        title + " **misses**" * (not is_met),
        len(latest),
        f"{100 * max(errors):.1f}",
        *shown,
        ", ".join(wrong) or "none",
    )
    print(f"| {' | '.join(map(str, cells))} |")
    return is_met


def judge(cases: list[Case], folder: Path) -> bool:
    behaviors, results = check(cases, folder), []
    print(HEADER)
    for name, found in behaviors.items():
        run = load_run(folder / name)
        curves = {tag: Curve(run.series(tag).steps, run.series(tag).values) for tag in run.tags()}
        rows = (folder / name / "run_logs" / "episodes.jsonl").read_text(encoding="utf-8").splitlines()
        episodes = [each for each in map(json.loads, rows) if each["team"] == 0]
        results.append(report(name, name, found, Tallies(curves), episodes))
    return len(results) == len(cases) and all(results)


def simulate(name: str, seed: int) -> tuple[Tallies, Episodes]:
    """Cuts trajectories and writes summaries as the trainer does."""
    episodes, ledger, logged, running, points = [], Ledger(), set(), {}, defaultdict(list)
    academy, step, summary = make_academy(name, seed, episodes.append), 0, SUMMARY

    def decide(reports):
        nonlocal step, summary
        for sent in reports:
            if sent.behavior.team != 0:
                continue
            rewards = running.get(sent.episode_id)
            if rewards is None:
                running[sent.episode_id] = []
                continue
            rewards.append(sent.reward + sent.group_reward)
            if sent.done or len(rewards) == GAMES[name].horizon:
                ledger.add(sent.episode_id, rewards, sent.done, sent.max_step_reached)
                step += len(rewards)
                running[sent.episode_id] = None if sent.done else []
            if step >= summary:
                own = {
                    tag.removeprefix("Reward/"): sum(b for a, b in academy.stats if a == tag) / SUMMARY
                    for tag in dict(academy.stats)
                }
                for tag, value in tagged(ledger.tally("summary"), own, "reach", logged).items():
                    points[tag].append((summary, value))
                academy.stats, summary = [], summary + SUMMARY

    academy.restart()
    while step < max(STEPS, 40 * GAMES[name].max_step / GAMES[name].period):
        decide(academy.ask())
        academy.act()
    curves = {tag: Curve(*map(np.array, zip(*each, strict=True))) for tag, each in points.items()}
    return Tallies(curves), [each for each in episodes if each["team"] == 0]


def judge_simulated(glob: str = "*") -> bool:
    print(HEADER)
    results = []
    for name in (each for each in GAMES if fnmatch(each, glob)):
        with tempfile.TemporaryDirectory() as folder:
            write_project(Case(name), Path(folder))
            (agent,) = read_project(Path(folder, "projects", name)).agents
        for seed in range(SEEDS):
            tallies, episodes = simulate(name, seed)
            made = break_down(*tallies.latest(), Sources(agent.rewards, GAMES[name].period), BehaviorWatchConfig())
            found = {
                key: [vars(each) | {"locations": [{"line": one.location.line} for one in each.lines]} for each in rows]
                for key, rows in (("endings", made.endings), ("reward_parts", made.parts))
            }
            results.append(report(name, f"{name}, seed {seed}", found, tallies, episodes))
    print(f"\n{sum(results)} of {len(results)} meet every target.")
    return all(results)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--simulate"]:
        sys.exit(not judge_simulated(*sys.argv[2:]))
    sys.exit(main(__doc__, [Case(name) for name in TRAINED], judge, write_project))
