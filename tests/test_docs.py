import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mla_watch
from mla_watch.cli import loading
from mla_watch.model.config.trainer_schema import SWITCHES, VALUED

from .support import cli
from .support.docs import commands_in
from .support.logs import ROOT, healthy, write_run

PAGES = {path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}
COMMANDS = {name: loading.load_command(name) for name in loading.COMMANDS}
FLAGS = {
    name: {flag for each in command.params for flag in each.opts if flag.startswith("-")}
    for name, command in COMMANDS.items()
}
TRAINER_FLAGS = {f"--{name}" for name in (*SWITCHES, *VALUED, "env-args")}
EXAMPLES = [command for text in PAGES.values() for command in commands_in(text) if command[0] in COMMANDS]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: " ".join(example)[:50])
def test_each_example_uses_real_flags_and_those_that_train_get_as_far_as_the_trainer(example):
    trains = example[0] in ("train", "sweep")
    used = {word.partition("=")[0] for word in example if word.startswith("-")}
    assert used <= FLAGS[example[0]] | (
        TRAINER_FLAGS if trains or example[0] in ("evaluate", "retry", "playtest") else set()
    )
    if trains and "--scheduler" not in used:
        shutil.copytree(ROOT / "config", "config")
        assert "The trainer no/such/python" in cli.run(*example, "--trainer=no/such/python").err


def undocumented(names, page):
    """Whole names only: `--settings` does not document `--set`."""
    return [name for name in names if not re.search(rf"`{re.escape(name)}(?![\w-])", page)]


def test_every_command_flag_and_public_name_is_documented():
    commands, formats = PAGES[ROOT / "docs/commands.md"], PAGES[ROOT / "docs/formats.md"]
    assert undocumented([*FLAGS, *set().union(*FLAGS.values())], commands) == []
    assert all(getattr(mla_watch, name) for name in mla_watch.__all__)
    assert undocumented(mla_watch.__all__, formats) == []


def test_every_link_leads_somewhere():
    links = [(path, link) for path, text in PAGES.items() for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    assert [link for path, link in links if not (path.parent / link).exists()] == []


def anchors(text):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", text)}


def test_every_link_to_a_section_finds_its_heading():
    links = [
        ((path.parent / page).resolve() if page else path, section)
        for path, text in PAGES.items()
        for page, section in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", text)
    ]
    assert links
    assert [(page.name, section) for page, section in links if section not in anchors(PAGES[page])] == []


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("check se", ["secondRun"]),
        ("compare secondRun --ignore entropy-c", ["entropy-collapse"]),
        ("explain elo", ["elo-falling"]),
    ],
)
def test_the_shell_is_offered_run_ids_and_rule_ids(monkeypatch, words, offered):
    write_run("secondRun", healthy())
    write_run("other", healthy())
    monkeypatch.setenv("_MLA_WATCH_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"mla-watch {words}")
    monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
    assert cli.run().out.split() == offered


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mla_watch", "--help"], capture_output=True, text=True
    )
    assert "train" in done.stdout
    assert not re.search(r"\| +(numpy|rich.console|yaml|google|psutil)\b", done.stderr)


def test_what_the_first_release_stored_still_opens():
    """Never change these files. A new format gets a folder of its own beside them."""
    write_run("r", healthy() | {"Game/Crashes": [9] * 60})
    shutil.copytree(ROOT / "tests/fixtures/format-1", Path("results/r/mla_watch"))
    (run,) = cli.run("check", "r", "--json").json["runs"]
    warned = {alert["rule"] for alert in run["behaviors"][0]["alerts"]}
    assert warned == {"config-strength", "crashes", "episode-length"}
    assert [entry["kind"] for entry in run["journal"]] == ["launch", "alert", "end"]
