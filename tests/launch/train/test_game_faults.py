"""A crash or a NaN of the game reaches the journal, the verdict and `runs`."""

from pathlib import Path

import pytest

from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.train.callbacks.base import Poll
from mla_watch.launch.train.callbacks.game_faults import RecordGameFaults
from mla_watch.runs.records.journal import Journal, JournalEntry, read_journal
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from tests.support import cli
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import healthy
from tests.support.session import practice_config
from tests.support.trainer_output import output_of

RUN = Path("results/r")
LOST = "[WARNING] Restarting worker[0] after '{}'\n"
CRASHED = LOST.format("Environment shut down with return code -11 (SIGSEGV).")
LEFT = LOST.format("Communicator has exited.")
SILENT = LOST.format("The Unity environment took too long to respond. Make sure that :")
NAN = """Traceback (most recent call last):
  File "rpc_utils.py", line 1, in _raise_on_nan_and_inf
RuntimeError: The observations provided had NaN values.
"""


@pytest.fixture(scope="module")
def records():
    return records_of(Roller())


def game_answer():
    return cli.behavior("r")["verdict"]["answers"][-1]["answer"]


def restarts():
    (run,) = cli.run("runs", "--json").json["runs"]
    return run["restarts"]


def train_with_output(printed, flags=(), ending="finished"):
    (RUN / "mla_watch").mkdir(exist_ok=True)
    options = RunOptions(CommandLine.parse(["--run-id=r", *flags]), TrainerConfig({}))
    journal = Journal(RUN)
    output = output_of(printed)
    journal.add(JournalEntry("launch", "Starting."))
    RecordGameFaults(journal, output, options, GameLog(options, None)).on_poll(Poll(True, is_stopping=False))
    journal.add(JournalEntry("end", "It ended.", ending=ending))
    journal.flush()


@pytest.mark.parametrize(
    ("printed", "flags", "ending", "answer", "count"),
    [
        ("", ["--env=Game"], "finished", "yes", 0),
        (CRASHED + CRASHED, ["--env=Game"], "finished", "no", 2),
        (SILENT, ["--env=Game"], "finished", "no", 1),
        (LEFT, ["--env=Game"], "finished", "yes", 1),
        (LEFT + SILENT, [], "interrupted", "yes", 0),
        (SILENT, [], "finished", "yes", 0),
        (NAN, [], "failed", "no", 0),
        ("", [], "failed", "not applicable", 0),
    ],
)
def test_what_the_game_did_is_in_a_later_check(records, printed, flags, ending, answer, count):
    write_inspected_run("r", healthy(), records)
    train_with_output(printed, flags, ending)
    assert (game_answer(), restarts()) == (answer, count)


def test_a_fault_is_over_once_a_later_training_goes_without_it(records):
    write_inspected_run("r", healthy(), records)
    train_with_output(NAN, ending="failed")
    train_with_output("")
    assert game_answer() == "yes"


@pytest.mark.trainer
@pytest.mark.slow
def test_a_real_restart_is_in_the_verdict():
    # The restarted game counts from 0 again, and the trainer's count lags the game's by the unfinished trajectories.
    # With short ones, the steps that are left are surely too few for a second crash.
    config = practice_config(max_steps=2500, time_horizon=8)
    done = cli.run("train", config, "--practice", "--practice-fault=crash@2000", "--run-id=r")
    assert done.code == 0
    assert "none found" not in cli.run("check", "r", "--details").words
    assert "crashed" in cli.run("check", "r").words
    assert [entry.game for entry in read_journal(Path("summaries/r")) if entry.kind == "restart"] == ["crash"]
    assert (game_answer(), restarts()) == ("no", 1)
