"""Every command gives a run the status that `check` gives it, and none passes off a failure as a success."""

import csv
import html
import io
import re
import shutil
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.logs import REWARD, collapsed, flat, healthy, line, noisy, ppo, write_run
from tests.support.parking import write_parking_run
from tests.support.rewards import rate_curves

SOLVED = line(0.1, 1, 20) + [1] * 40
NEVER = [0] * 60
# The least that reads as a whole model.
ONNX = b"\x3a\x08weights."
CURVES = {
    "learning": healthy() | {REWARD: noisy(line(0, 1))},
    "levelled": healthy(),
    "stuck": flat(),
    "worse": collapsed(),
    "unknown": healthy(2),
}


def write_parked(run_id, rates, top=0.9):
    """A run with a known goal. Its reward rises to `top`, however often it gets there."""
    write_parking_run(run_id, healthy(top=top) | rate_curves(rates, fall=-0.5))


@pytest.fixture
def retry_as(monkeypatch):
    """Runs `retry`, with a copy of a recorded run as what the training leaves."""

    def run(run_id, outcome):
        def start_training(terminal, plan, known_flags, on_end):
            shutil.copytree(Path("results", outcome), Path("results", plan.options.run_id))
            on_end(0)
            terminal.say("The verdict.")
            return 0

        monkeypatch.setattr("mla_watch.cli.launching.start_training", start_training)
        return cli.run("retry", run_id, "--seed=5")

    return run


@pytest.mark.parametrize("status", ["solved", *CURVES])
def test_every_command_gives_the_status_of_check(status, retry_as):
    if status == "solved":
        write_parked("r", SOLVED)
    else:
        write_run("r", CURVES[status], config={"behaviors": {"Seeker": ppo()}})
    shutil.copytree("results/r", "results/twin")
    verdict = cli.behavior("r")["verdict"]
    assert verdict["status"] == status
    word, headline = status.upper(), verdict["headline"]

    assert cli.run("runs", "r", "--json").json["runs"][0]["behaviors"][0]["status"] == status
    assert word in cli.run("runs", "r").out

    assert [run["status"] for run in cli.run("compare", "r", "twin", "--json").json["behaviors"][0]["runs"]] == [
        status
    ] * 2
    assert next(csv.DictReader(io.StringIO(cli.run("compare", "r", "--csv").out)))["status"] == status
    assert f"| Status | {word} |" in cli.run("compare", "r", "--markdown").out
    assert re.search(rf"Status +{word}", cli.run("compare", "r").out)

    (model,) = cli.run("model", "r", "--json").json["behaviors"]
    assert (model["status"], model["headline"]) == (status, headline)
    assert cli.run("model", "r").words.startswith(f"{model['name']} {word} {headline}")

    retried = retry_as("r", "twin").words
    assert f"Another try of r {word} {headline}" in retried
    assert f"r-retry against r: {word} before, {word} now" in retried
    assert retried.endswith("The verdict.")

    cli.run("report", "r", "twin")
    page = Path("report.html").read_text(encoding="utf-8")
    opening = re.search(r"<section.*?<li.*?>(.*?)</li>", page, re.DOTALL)[1]
    words = " ".join(html.unescape(re.sub("<.*?>", "", opening)).split())
    assert words.startswith(f"{status} r ")
    assert f"Next: {verdict['next_step']}".replace("`", "") in words
    assert f">{status}<" in page.partition('id="overview"')[2].partition("</section>")[0]


def test_more_reward_is_no_win_among_runs_that_never_succeed(retry_as):
    write_parked("poor", NEVER)
    write_parked("rich", NEVER, top=5)
    write_parked("good", SOLVED)

    def conclusion(*arguments):
        return cli.run("compare", *arguments, "--json").json["behaviors"][0]["conclusion"]

    for arguments in (["poor", "rich"], ["--group=a=poor", "--group=b=rich"]):
        assert conclusion(*arguments).startswith("None of these runs does its task: the best success rate is 0%.")
    assert conclusion("good", "rich").startswith("rich does not do the task, whatever the reward. good succeeds most")
    write_parked("better", SOLVED, top=5)
    assert "task" not in conclusion("good", "better")

    retried = retry_as("poor", "rich").words
    assert "It does not do its task, whatever its reward: the success rate is 0%, against 0%." in retried
    assert "better" not in retried.partition("against poor")[2]
    assert "Reward is better" in retry_as("good", "better").words


def test_only_a_model_that_learned_is_handed_over_as_one_to_use():
    for run_id, rates in (("never", NEVER), ("good", SOLVED)):
        write_parked(run_id, rates)
        for name in ("Car.onnx", "Car/Car-60000.onnx"):
            Path("results", run_id, name).write_bytes(ONNX)
    failed, worked = cli.run("model", "never"), cli.run("model", "good")
    assert (failed.code, worked.code) == (0, 0)
    assert ("has not learned" in failed.words, "Use the final model" in failed.words) == (True, False)
    assert ("has not learned" in worked.words, "Use the final model" in worked.words) == (False, True)
    assert failed.out.endswith("mla-watch check never\n")
    assert cli.run("model", "never", "--json").json["behaviors"][0]["warnings"]
    assert "To get its model: mla-watch model good --to Assets/Models" in cli.run("retry", "good").words
    assert "To get its model" not in cli.run("retry", "never", "--trainer=missing").words


def test_retry_with_no_change_to_make_gives_a_stuck_run_its_next_step():
    write_parked("never", NEVER)
    Path("mla-watch.yaml").write_text("ignore: ['*']")
    assert cli.run("retry", "never").words.endswith("Next: " + cli.behavior("never")["verdict"]["next_step"])
