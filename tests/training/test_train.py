"""The real mlagents-learn on the practice game, start to end."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.docs import readme_commands
from tests.support.logs import ROOT
from tests.support.session import practice_config, wait_until

pytestmark = pytest.mark.trainer
LIVE_ALERT = re.compile(r"^(NOTE|WARNING|CRITICAL) ((?!config-)\S+) \[.* / .*, step ([\d,]+)\]", re.MULTILINE)


@pytest.mark.xdist_group("editor port")
def test_the_readme_command_trains_a_healthy_run_with_the_game_joining_as_the_editor(start):
    shutil.copytree(ROOT / "config", "config")
    shutil.copytree(ROOT / "summaries/exampleRun", "summaries/exampleRun")
    train, *afterwards = readme_commands("## Your own game")
    assert train == ["train", "config/trainer_config.yaml", "--run-id=secondRun"]
    session = start(*train, "--seed=1")
    session.expect("Press Play in the Unity Editor")
    game = start("practice")
    assert (session.finish(), game.finish()) == (0, 0)
    assert "Run secondRun finished" in session.output
    assert f"Model: {Path('summaries/secondRun/PracticeGame.onnx')}" in session.output
    assert Path("summaries/secondRun/PracticeGame.onnx").stat().st_size > 1000
    assert re.search(r"Is reward going up\? +yes", session.output)
    assert "WARNING" not in session.output
    assert cli.warned("secondRun") == []
    (log,) = Path("summaries/secondRun/mla_watch").glob("trainer-*.log")
    assert "Step: 40000" in log.read_text(encoding="utf-8")
    assert "Step: 40000" not in session.output
    shown = [cli.run(*command) for command in afterwards]
    assert [done.code for done in shown] == [0] * len(afterwards)
    assert re.search(r"learning_rate +5e-4 +0.001", "".join(done.out for done in shown))


def test_the_demo_names_a_mistake_cures_it_and_ends_with_a_comparison_and_a_report(start):
    session = start("demo")
    assert session.finish() == 0
    faulty, _, cured = session.output.partition("Step 2 of 3")
    assert re.search(r"WARNING observation-scale \[demo-faulty / PracticeGame, step 2,", faulty)
    assert "To try that: mla-watch retry demo-faulty" in faulty
    assert "`network_settings.normalize` from false to true" in cured
    assert "WARNING" not in cured
    assert "The warning observation-scale is gone. Reward is better" in cured
    assert "demo-healthy leads demo-faulty" in cured
    assert Path("summaries/demo-report.html").exists()


@pytest.mark.parametrize(
    ("fault", "rule", "max_steps"),
    [
        ("big-rewards", "reward-range", 40_000),
        ("sudden-noise@16000", "value-loss-spike", 40_000),
        ("high-learning-rate", "entropy-collapse", 40_000),
        ("hard-lesson", "lesson-stuck", 30_000),
    ],
)
def test_a_planted_fault_is_warned_about_while_the_trainer_runs_and_check_agrees(start, fault, rule, max_steps):
    config = practice_config(max_steps=max_steps)
    session = start("train", config, "--run-id=r", "--seed=1", "--practice", "--practice-fault", fault)
    session.expect(rf"WARNING {rule} \[r / PracticeGame, step")
    assert not Path("summaries/r/PracticeGame.onnx").exists()
    session.interrupt()
    assert session.finish() == 0
    live = {
        (name, int(step.replace(",", "")))
        for level, name, step in LIVE_ALERT.findall(session.output)
        if level != "NOTE"
    }
    assert live == {(alert["rule"], alert["fired_step"]) for alert in cli.alerts("r") if alert["severity"] != "note"}


def test_two_games_train_one_continuous_agent_and_verbose_shows_everything(start):
    config = practice_config(max_steps=4000)
    flags = ["--num-envs", "2", "--practice", "--practice-variant=continuous", "--verbose", "--train"]
    session = start("train", "--run", "día 1/a", config, *flags, "--env-args", "--help")
    assert session.finish() == 0
    assert "Step: 4000" in session.output
    run = Path("summaries/día 1/a")
    assert (run / "PracticeGame.onnx").exists()
    assert len(list(run.glob("run_logs/Player-*.log"))) == 2
    assert "--help" in (run / "configuration.yaml").read_text(encoding="utf-8")
    assert session.family() == []


def test_interrupt_then_resume_then_force(start):
    command = ("train", practice_config(), "--run-id=r", "--seed=1", "--practice")
    first = start(*command, "--practice-fault=big-rewards")
    first.expect("WARNING reward-range")
    first.interrupt()
    assert first.finish() == 0
    assert "Run r was interrupted" in first.output
    assert "Model: " in first.output
    assert first.family() == []
    stopped_at = cli.behavior("r")["last_step"]

    practice_config(max_steps=stopped_at + 4000)
    second = start(*command, "--practice-fault=big-rewards", "--resume")
    assert second.finish() == 0
    assert cli.behavior("r")["last_step"] == stopped_at + 4000
    assert "reward-range" not in [name for _, name, _ in LIVE_ALERT.findall(second.output)]
    assert "WARNING reward-range" in second.output.partition("Is reward going up?")[2]

    practice_config(max_steps=2000)
    third = start(*command, "--force")
    assert third.finish() == 0
    assert "reward-range" not in third.output
    assert set(re.findall(r"step (\d+)k of", third.output)) <= {"1", "2"}
    assert cli.behavior("r")["last_step"] == 2000


def test_a_killed_watcher_costs_nothing_and_watch_picks_the_run_up(start):
    command = ("train", practice_config(max_steps=16_000), "--run-id=r", "--practice")
    session = start(*command)
    session.expect(r"step \d+k")
    session.process.kill()
    session.process.wait()
    again = cli.run(*command, "--resume")
    assert again.code == 2
    assert "still training" in again.err
    start("watch", "r").expect("16,000 steps")
    wait_until(lambda: not session.family(), "the trainer to end")
    assert Path("summaries/r/PracticeGame.onnx").exists()
    assert "Copied" in next(Path("summaries/r/mla_watch").glob("trainer-*.log")).read_text(encoding="utf-8")
