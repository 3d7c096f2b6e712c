"""The last screen says whether the agent does its task in about ten lines, and ends with what to do next."""

import io
from pathlib import Path

import pytest
from rich.console import Console

from mla_watch.launch.train.result import Result
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.failure import Failure
from mla_watch.runs.diagnose import diagnosis_of, replay
from mla_watch.runs.lookup import RunFinder
from mla_watch.runs.records.journal import Journal, JournalEntry
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.live.panel import live_panel
from mla_watch.views.live.status import status_line, status_message
from mla_watch.views.screens.result import result_as_message, show_result
from tests.measures.test_breakdown import parking
from tests.support import cli
from tests.support.logs import ENTROPY, REWARD, collapsed, flat, healthy, line, noisy, ppo, write_run
from tests.support.parking import write_parking_run
from tests.support.rewards import rate_curves, tally_curves
from tests.verdict.test_causes import verdict_on

MODEL = Path("results/r/Seeker.onnx")
RUNS = {
    "healthy": lambda: write_run("r", healthy()),
    "flat": lambda: write_run("r", flat()),
    "collapsed": lambda: write_run("r", collapsed()),
    "short": lambda: write_run("r", healthy(3)),
    "solved": lambda: write_run("r", healthy() | rate_curves(line(0.1, 1, 20) + [1] * 40)),
    "parking": lambda: write_parking_run("r", tally_curves(parking)[0]),
    "a cause with symptoms": lambda: verdict_on("huge_observations"),
    "many faults": lambda: verdict_on("blank_camera", "hopeless_rate", "huge_observations", "loss_explodes"),
}


def watched():
    return replay(RunFinder().find_one("r"), WatchConfig())


def result_of(ending="finished", **more):
    return Result("r", ending, 0, Path("log"), models=(MODEL,), diagnosis=diagnosis_of(watched(), ending), **more)


def last_screen(result):
    written = io.StringIO()
    show_result(Terminal(written), result)
    return written.getvalue()


def with_config_and_model():
    Path("results/r/configuration.yaml").write_text("behaviors:\n  Seeker:\n    trainer_type: ppo\n")
    Path("results/r/Seeker").mkdir(exist_ok=True)
    for path in (MODEL, Path("results/r/Seeker/Seeker-20000.pt"), Path("results/r/Seeker/checkpoint.pt")):
        path.write_bytes(b"model")


def journal(*entries):
    Path("results/r/mla_watch").mkdir(exist_ok=True)
    written = Journal(Path("results/r"))
    for entry in entries:
        written.add(entry)
    written.flush()


@pytest.mark.parametrize("kind", RUNS)
def test_the_screen_is_short_and_has_the_status_first_and_the_next_step_last(kind):
    RUNS[kind]()
    with_config_and_model()
    journal(JournalEntry("end", "Finished.", ending="finished"))
    verdict = cli.behavior("r")["verdict"]
    for screen in (cli.run("check", "r").out, last_screen(result_of())):
        lines = [text.strip() for text in screen.splitlines() if text]
        assert len(screen.split()) < 100, screen
        assert len(lines) <= 12, screen
        assert verdict["status"].upper() in lines[lines.index(verdict["headline"]) - 1]
        after_next = lines[lines.index(f"Next: {verdict['next_step']}") + 1 :]
        assert ["mla-watch " in text for text in after_next] in ([], [True])


@pytest.mark.parametrize("kind", ["healthy", "collapsed", "solved"])
def test_the_panel_a_pipe_and_notifications_lead_with_the_status_of_the_verdict(kind):
    RUNS[kind]()
    status = cli.behavior("r")["verdict"]["status"].upper()
    snapshot = watched().snapshot("training")
    for text in (status_line("r", snapshot.behaviors[0]), status_message(snapshot), result_as_message(result_of())):
        assert text.split()[0] == status
    console = Console(file=io.StringIO(), width=80)
    console.print(live_panel([snapshot], 80, 24))
    assert status in console.file.getvalue().splitlines()[1]


def test_a_note_is_counted_and_the_command_beside_it_shows_it():
    write_run("r", healthy() | {ENTROPY: [1.4] * 60})
    (note,) = cli.alerts("r")
    shown = cli.run("check", "r").out
    assert ("1 note" in shown, note["rule"] in shown) == (True, False)
    assert note["message"] in cli.run_printed(shown, "check").out


def test_a_warning_that_the_headline_says_is_left_out_and_still_sets_the_exit_code():
    write_run("r", collapsed())
    done = cli.run("check", "r")
    assert (done.code, cli.open_warnings("r"), "reward-collapse" in done.out) == (1, ["reward-collapse"], False)


@pytest.mark.parametrize("rates", [line(0.1, 1, 20) + [1] * 40, line(0.1, 0.96)], ids=["solved", "just there"])
def test_a_run_that_ends_at_a_high_rate_gets_the_command_for_its_model(rates):
    write_run("r", healthy() | rate_curves(rates))
    with_config_and_model()
    assert last_screen(result_of()).endswith(" mla-watch model r --to Assets/Models\n")


def test_a_run_that_was_interrupted_while_it_learned_ends_with_the_command_that_resumes_it():
    write_run("r", healthy() | {REWARD: noisy(line(0, 1))}, ppo(max_steps=500_000))
    with_config_and_model()
    assert last_screen(result_of("interrupted")).endswith(" mla-watch train --resume --run-id=r\n")


def test_an_interrupted_run_with_another_next_step_is_still_told_how_to_go_on():
    write_run("r", collapsed(), ppo(max_steps=500_000))
    with_config_and_model()
    before_next, _, _ = last_screen(result_of("interrupted")).partition("Next:")
    assert "mla-watch train --resume --run-id=r" in before_next


def test_a_failed_launch_leads_with_its_cause_and_fix_and_gets_no_command():
    RUNS["solved"]()
    with_config_and_model()
    screen = last_screen(result_of("failed", failure=Failure("The disk is full.", "Make room.")))
    assert screen.index("The disk is full.") < screen.index("Make room.") < screen.index("r / Seeker")
    assert screen.splitlines()[-1].split()[0] == "Next:"


@pytest.mark.parametrize(
    ("ending", "restarts", "is_said"), [("finished", 0, False), ("finished", 1, True), ("stopped", 0, True)]
)
def test_check_says_how_the_training_ended_unless_it_simply_finished(ending, restarts, is_said):
    write_run("r", healthy())
    journal(*[JournalEntry("restart", "Again.")] * restarts, JournalEntry("end", "So it ended.", ending=ending))
    assert ("So it ended." in cli.run("check", "r").out) == is_said


def test_check_says_that_a_run_hangs_until_that_is_over():
    write_run("r", healthy())
    journal(JournalEntry("alert", "Nothing comes.", rule="stalled"))
    assert "Nothing comes." in cli.run("check", "r").out
    journal(JournalEntry("resolved", "Over.", rule="stalled"))
    assert "Nothing comes." not in cli.run("check", "r").out
