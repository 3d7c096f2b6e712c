"""The console leaves out what says nothing, names suspects and symptoms as such, and takes back what is over."""

import io
from dataclasses import replace
from pathlib import Path

import pytest
from rich.console import Console

from mla_watch.launch.train.early_stopping import StopConditions
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.finding import Alert
from mla_watch.rules.catalog import all_rules
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, suspect
from mla_watch.runs.config_resolver import ConfigResolver
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.layout import discover
from mla_watch.runs.many import ManyRuns
from mla_watch.verdict.events import Fired, Resolved
from mla_watch.verdict.snapshot import RunSnapshot
from mla_watch.views.console.alerts import Announcer
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.live.panel import live_panel
from mla_watch.views.live.screen import Screen
from tests.support import cli
from tests.support.logs import ENTROPY, REWARD, healthy, learning, noisy, write_run
from tests.verdict.test_causes import verdict_on

GAME = "Any mistake in the game?"
WARNING = Alert("warning", "Seen.", "Try this.", rule="some-rule", fired_step=1000)
NOTE = replace(WARNING, severity="note")
SUSPECT = replace(NOTE, evidence="suspected")
QUIET = replace(SUSPECT, is_quiet=True)


@pytest.fixture
def with_a_suspect(monkeypatch):
    @game_rule("doubt")
    def doubt(context: RuleContext, state: RuleState):
        return as_suspects(context, state, [suspect("Not seen.", "Check it.")])

    monkeypatch.setitem(all_rules(), doubt.id, doubt)


def row(shown, question):
    return next(line for line in shown.splitlines() if question in line).partition(question)[2].strip()


def live(capsys):
    """The lines and the panel of the run as it is read."""
    (run,) = discover(Path("results"))
    watch, terminal = RunWatch(run, ConfigResolver(run.path, WatchConfig(), None)), Terminal()
    announcer = Announcer(terminal)
    for event in watch.poll():
        announcer.announce(event)
    terminal.show(live_panel([watch.snapshot("training")], 140, 50))
    return capsys.readouterr().out


def test_the_questions_are_only_in_json_the_details_and_under_strict():
    write_run("r", healthy() | {ENTROPY: [1.4] * 60})
    answers = cli.behavior("r")["verdict"]["answers"]
    assert [each["answer"] for each in answers] == ["yes", "yes", "no", *["not applicable"] * 3]
    assert cli.run("check", "r").out.count("?") == 0
    assert cli.run("check", "r", "--details").out.count("?") == 6
    assert cli.run("check", "r", "--strict").out.count("?") == 6


@pytest.mark.parametrize(
    ("faults", "reply", "in_json"),
    [
        (["learns"], "none found", "yes"),
        ([], "a suspect   check doubt", "too early"),
        (["blank_camera"], "found       see observation-constant", "no"),
    ],
)
@pytest.mark.usefixtures("with_a_suspect")
def test_the_game_has_no_mistake_found_or_a_mistake_or_a_suspect(faults, reply, in_json):
    answer = verdict_on(*faults)["answers"][5]
    assert (answer["question"], answer["answer"]) == ("Is the game sound?", in_json)
    shown = cli.run("check", "r", "--details").out
    assert row(shown, GAME).startswith(reply)
    assert "sound" not in shown


@pytest.mark.usefixtures("with_a_suspect")
def test_a_suspect_is_hidden_while_all_is_well_but_for_strict(capsys):
    verdict_on("learns")
    cli.run("report", "r", "--output", "r.html")
    assert "Not seen." not in cli.run("check", "r", "--details").out + live(capsys) + Path("r.html").read_text("utf-8")
    assert "Not seen." in cli.run("check", "r", "--strict").out


@pytest.mark.usefixtures("with_a_suspect")
def test_a_suspect_that_speaks_is_labelled_and_the_cause_is_then_not_unknown(capsys):
    verdict_on()
    for shown in (cli.run("check", "r").out, live(capsys)):
        assert "SUSPECT doubt" in shown
        assert "unknown" not in shown
    assert "suspect: doubt" in shown
    checked = cli.run("check", "r").out
    assert ("Next: Not seen. Check it." in checked, checked.count("Check it.")) == (True, 1)


@pytest.mark.parametrize(
    ("faults", "stop_on", "stops"), [([], "doubt", True), (["learns"], "doubt", False), (["learns"], "note", False)]
)
@pytest.mark.usefixtures("with_a_suspect")
def test_stop_on_a_suspect_waits_until_it_speaks(faults, stop_on, stops):
    verdict_on(*faults)
    (run,) = discover(Path("results"))
    watch = RunWatch(run, ConfigResolver(run.path, WatchConfig(), None))
    asked = (
        StopConditions(severities=frozenset([stop_on])) if stop_on == "note" else StopConditions(frozenset([stop_on]))
    )
    events = [event for event in watch.poll() if isinstance(event, Fired) and event.alert.rule == "doubt"]
    assert events
    assert bool(asked.met(watch, events, is_training=True)) == stops


def test_a_symptom_is_one_live_too(capsys):
    verdict_on("blank_camera")
    shown = live(capsys)
    assert "SYMPTOM reward-flat" in shown
    assert "symptom: reward-flat" in shown
    assert "unknown" not in shown


@pytest.mark.parametrize(
    ("alerts", "labels"),
    [
        ([NOTE, None, NOTE, None], "NOTE RESOLVED"),
        ([QUIET, None], ""),
        ([QUIET, SUSPECT, QUIET, SUSPECT, None], "SUSPECT RESOLVED SUSPECT RESOLVED"),
        ([NOTE, WARNING, NOTE], "NOTE WARNING RESOLVED"),
    ],
)
def test_what_was_printed_is_taken_back_once_it_is_over(capsys, alerts, labels):
    announcer = Announcer(Terminal(), with_notes=True)
    for before, alert in zip([None, *alerts], alerts, strict=False):
        announcer.announce(Fired(alert, alert.is_quiet) if alert else Resolved(replace(before, resolved_step=2000)))
    assert [word for word in capsys.readouterr().out.split() if word.isupper()] == labels.split()


@pytest.mark.parametrize(("is_strict", "labels"), [(False, "WARNING RESOLVED"), (True, "NOTE WARNING RESOLVED")])
def test_live_a_note_is_printed_only_under_strict(capsys, is_strict, labels):
    announcer = Announcer(Terminal())
    for alert in (NOTE, WARNING, NOTE):
        announcer.announce(Fired(alert, is_strict=is_strict))
    assert [word for word in capsys.readouterr().out.split() if word.isupper()] == labels.split()


def test_a_note_that_nothing_moves_is_printed_live(capsys):
    Announcer(Terminal()).announce(Fired(replace(NOTE, rule="stalled")))
    assert "NOTE stalled" in capsys.readouterr().out


def test_watch_does_not_announce_what_was_over_before_it_began():
    write_run("r", healthy() | {REWARD: noisy(learning()[:25] + [0.1] * 10 + [0.9] * 25)})
    assert cli.alerts("r", rule="reward-collapse")[0]["resolved_step"]
    events = ManyRuns(["r"], None, WatchConfig(), None).poll().events
    assert "reward-collapse" not in [event.alert.rule for event in events]


@pytest.mark.parametrize("keeps_panel", [True, False])
def test_no_panel_stays_above_a_verdict(keeps_panel):
    terminal, written = Terminal(), io.StringIO()
    terminal.console, terminal.is_rich = Console(file=written, force_terminal=True), True
    with Screen(terminal, keeps_panel=keeps_panel) as screen:
        screen(RunSnapshot("some-run", "ended"))
    # What follows the last erased line is what stays.
    assert ("some-run" in written.getvalue().rpartition("\x1b[2K")[2]) == keeps_panel


@pytest.mark.parametrize(("faults", "is_printed"), [([], True), (["blank_camera"], False)])
def test_a_verdict_that_leads_with_a_suspect_gives_the_playtest_that_settles_it(faults, is_printed, with_a_suspect):
    verdict_on(*faults)
    Path("results/r/configuration.yaml").write_text("behaviors:\n  Seeker:\n    trainer_type: ppo\n")
    assert (cli.run("check", "r").out.endswith(" mla-watch playtest r\n")) == is_printed
