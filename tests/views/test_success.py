"""The success rate, endings and reward parts, wherever people see them."""

import io
import json
import re
from pathlib import Path

import pytest
from rich.console import Console

from mla_watch.in_trainer.hooks.episode_counter import EpisodeCounter
from mla_watch.launch.evaluate.endings import break_down_episodes
from mla_watch.launch.sweep.trial import progress_of
from mla_watch.measures.scores import Episode
from mla_watch.model.config.watch_config import BehaviorWatchConfig, WatchConfig
from mla_watch.runs.diagnose import replay
from mla_watch.runs.lookup import RunFinder
from mla_watch.verdict.snapshot import RunSnapshot, snapshot_of
from mla_watch.views.live.panel import live_panel
from mla_watch.views.live.status import status_line, status_message
from tests.launch.evaluate.test_counting import step
from tests.measures.test_breakdown import parking, shaped
from tests.support import cli
from tests.support.browser import needs_chromium, opened
from tests.support.logs import healthy, line, write_run
from tests.support.parking import write_parking_run
from tests.support.rewards import rate_curves, tally_curves


def behavior_of(run_id):
    return replay(RunFinder().find_one(run_id), WatchConfig()).behaviors[0]


def shown_everywhere(run_id):
    status = snapshot_of(behavior_of(run_id).monitor, ())
    snapshot, console = RunSnapshot(run_id, "training", (status,)), Console(file=io.StringIO(), width=80)
    console.print(live_panel([snapshot], 80, 30))
    commands = [cli.run(command, run_id).out for command in ("check", "runs", "compare")]
    return [console.file.getvalue(), status_line(run_id, status), status_message(snapshot), *commands]


def test_the_same_rate_is_shown_everywhere_and_none_where_there_is_none():
    write_run("r", healthy() | rate_curves(line(0.05, 0.6)))
    rate = cli.behavior("r")["success_rate"]
    for text in shown_everywhere("r"):
        assert "success" in text.lower()
        assert f"{rate:.0%}" in text
    assert cli.run("runs", "--json").json["runs"][0]["behaviors"][0]["success_rate"] == rate
    status = snapshot_of(behavior_of("r").monitor, ())
    assert [progress_of([status], by_success).value for by_success in (True, False)] == [rate, status.progress.now]
    write_run("old", healthy())
    write_run("falls", healthy() | rate_curves([0] * 60))
    for run_id in ("old", "falls"):
        assert "success" not in " ".join(shown_everywhere(run_id)).lower().replace(str(Path.cwd()).lower(), "")


@pytest.mark.parametrize("columns", [80, 140])
def test_the_verdict_has_each_ending_with_its_line(monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    write_parking_run("r", tally_curves(parking)[0])
    out = cli.run("check", "r", "--details").out
    assert re.search(r"Episodes end by +now +at first +return", out)
    assert re.search(r"\+1 Goal +CarAgent.cs:\d+ +\d+% +\d+% +[\d.]+", out)
    assert re.search(r"Reward per episode: \+[\d.]+ Goal, .*-[\d.]+ each step \(CarAgent.cs:\d+\)", out)
    assert "episode endings" not in out


def test_with_no_project_it_has_values_and_says_what_is_not_traced():
    write_run("r", tally_curves(shaped)[0])
    out = cli.run("check", "r", "--details").out
    assert re.search(r"Reward per episode: .* from \+1 at the end, .* not traced", out)


def success_rate(episodes, curves, options):
    return break_down_episodes(episodes, curves, options).success_rate


def test_evaluate_counts_as_train_does():
    write_run("r", healthy() | rate_curves([0.3] * 60))
    tally, ended = EpisodeCounter(100), []
    tally.count(10, ended.append)
    for last, by_max_step in [(0.99, False)] * 3 + [(-1.01, False)] * 5 + [(-0.01, True)] * 2:
        for _ in range(9):
            tally.add("game", [step(0, -0.01)], [])
        tally.add("game", [], [step(0, last, by_max_step)])
    episodes = [Episode(**{key: value for key, value in each.items() if key != "order"}) for each in ended]
    curves = behavior_of("r").curves
    options = [BehaviorWatchConfig(), BehaviorWatchConfig(goal="survive"), BehaviorWatchConfig(success=("Max Step",))]
    assert [success_rate(episodes, curves, each) for each in options] == pytest.approx([0.3, 0.5, 0.2])
    assert success_rate(episodes[3:], curves, options[0]) == 0
    write_run("old", healthy())
    assert success_rate(episodes[3:], behavior_of("old").curves, options[0]) is None


def test_explain_knows_every_tag_that_is_logged():
    assert [tag for tag in [*rate_curves([0.5]), "success"] if cli.run("explain", tag).code] == []


def test_the_report_stacks_parts_that_add_up_and_draws_no_chart_for_each():
    curves, truth = tally_curves(parking)
    write_parking_run("r", curves)
    cli.run("report", "r")
    page = Path("report.html").read_text(encoding="utf-8")
    data = json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', page)[1])
    assert [chart["title"] for chart in data["charts"]] == ["Reward", "Success rate"]
    parts, endings = data["stacks"]
    assert any(re.fullmatch(r"Goal \(CarAgent.cs:\d+\)", layer["name"]) for layer in parts["layers"])
    last = [each for summary in truth[parts["from"][-1] // 1000 : parts["to"][-1] // 1000] for each in summary]
    mean = sum(sum(each.parts.values()) for each in last) / len(last)
    assert sum(layer["y"][-1] for layer in parts["layers"]) == pytest.approx(mean, abs=1e-3)
    assert sum(layer["y"][0] for layer in endings["layers"]) == pytest.approx(1, abs=1e-3)
    assert "CompareTag" not in page


@pytest.mark.slow
@needs_chromium
def test_penalties_are_drawn_below_zero():
    write_parking_run("r", tally_curves(parking)[0])
    cli.run("report", "r")
    with opened(Path("report.html")) as (page, trouble):
        page.wait_for_selector(".stack .barlayer .point")
        low, high = page.evaluate("document.querySelector('.stack').layout.yaxis.range")
        assert low < 0 < high
        assert trouble == []


def test_the_details_and_the_report_say_which_episodes_now_is():
    write_run("r", healthy(40) | rate_curves([0.5] * 40))
    cli.run("report", "r")
    for text in (cli.run("check", "r", "--details").out, Path("report.html").read_text(encoding="utf-8")):
        assert re.findall(r"episodes that ended in steps [\d,]+ to ([\d,]+)\.", text) == ["40,000"]


def test_a_goal_that_is_never_reached_is_a_rate_of_0_in_json():
    write_parking_run("r", healthy() | rate_curves([0] * 60))
    found = cli.behavior("r")
    assert (found["success_rate"], found["why_no_rate"], found["verdict"]["status"]) == (0, None, "stuck")
