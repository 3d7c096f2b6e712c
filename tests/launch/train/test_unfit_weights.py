"""A network that changed since its weights were saved."""

from pathlib import Path

import pytest

from tests.support import cli
from tests.support.session import practice_config

RUN = Path("summaries/first")


def files_that_count():
    patterns = ("*.onnx", "*/*.pt", "*/launch-*", "*/events*")
    return {path: path.read_bytes() for pattern in patterns for path in RUN.glob(pattern)}


@pytest.mark.slow
@pytest.mark.trainer
def test_a_refused_resume_leaves_the_run_as_it_was_and_a_warm_start_is_checked_too(finished_run, monkeypatch):
    finished_run.copy()
    config = practice_config(max_steps=1100, summary_freq=250)
    game = ["--practice", "--seed=1"]
    narrower = [*game, "--set=hidden_units=16"]
    before = files_that_count()

    refused = cli.run("train", config, "--run-id=first", *narrower, "--resume")
    assert refused.code == 1
    assert "no longer fits the saved weights: for PracticeGame, `hidden_units` was 32 and is now 16" in refused.words
    assert f"The one from before is unchanged. Model: {RUN / 'PracticeGame.onnx'}" in refused.words
    assert "mla-watch train" not in refused.out
    assert files_that_count() == before
    assert cli.run("evaluate", "first", "--episodes=1").code == 0

    started = cli.run("train", config, "--run-id=new", *narrower, "--initialize-from=first")
    assert started.code == 1
    assert "it was to start from: for PracticeGame, `hidden_units` was 32 and is now 16" in started.words
    assert "leave out --initialize-from" in started.words
    assert not Path("summaries/new").exists()
    partly = cli.run("train", config, "--run-id=part", *narrower, "--initialize-from=first", "--no-lint", "--verbose")
    assert "Failed to load for module" in partly.words

    # A resume that ends with no model names the best one, and the command that trains on from it.
    Path("sitecustomize.py").write_text("import sys; sys.modules['mlagents'] = None")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path.cwd()))
        failed = cli.run("train", config, "--run-id=first", *game, "--resume")
    assert cli.run_printed(failed.out, "train").code == 0
    assert Path("summaries/first-more/PracticeGame.onnx").exists()
