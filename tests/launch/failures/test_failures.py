"""Each failure ends with its cause and fix, in place of a traceback."""

import re
import sys
from pathlib import Path

import pytest

from mla_watch.launch.install.versions import NO_ONNX, foreseen_failures, versions_of
from mla_watch.system.ports import free_ports
from tests.support import cli
from tests.support.logs import ROOT
from tests.support.session import posix_only, practice_config
from tests.support.trainer_output import script_trainer

GOOD = {
    "python": "3.10.12",
    "mlagents": "1.1.0",
    "torch": "2.8.0+cpu",
    "protobuf": "3.20.3",
    "pkg_resources": "present",
}
PRACTICE = ["--practice"]
NO_LINT = ["--practice", "--no-lint"]
HANG = ["--practice", "--practice-fault=hang@500", "--timeout-wait=10", "--max-lifetime-restarts=0"]


def real(edit, flags, *said, marks=()):
    return pytest.param(edit, flags, said, id=said[0], marks=[pytest.mark.trainer, *marks])


def slow(*arguments, marks=()):
    return real(*arguments, marks=[pytest.mark.slow, *marks])


@pytest.mark.parametrize(
    ("edit", "flags", "said"),
    [
        real(("PracticeGame", "Seeker"), PRACTICE, "sent the behavior 'PracticeGame'", "the config has 'Seeker'"),
        real(
            ("batch_size", "batch_sise"),
            [*NO_LINT, "--auto-resume=2"],
            "Did you mean `batch_size`",
            "game.yaml:5",
            "is not started again",
        ),
        slow(("40000", "500,000"), NO_LINT, "Write 500000", "max_steps"),
        slow(("    max_steps", "\tmax_steps"), NO_LINT, "has a tab"),
        slow(("behaviors:", "env_settings: {num_envs: 2}\nbehaviors:"), [], "`env_settings.num_envs` in the config"),
        slow(None, HANG, "The game froze"),
        slow(None, [*PRACTICE, "--no-such-flag"], "refused a flag", "--no-such-flag"),
        slow(
            None,
            ["--env=./Game", "--timeout-wait=1"],
            "Unity never connected",
            "Decision Requester",
            marks=[posix_only],
        ),
    ],
)
def test_real_failures(start, edit, flags, said):
    config = Path(practice_config())
    config.write_text(config.read_text().replace(*edit or ("", "")))
    silent_game("Game", 0o755)
    session = start("train", config, f"--base-port={free_ports(1)}", *flags)
    # The trainer's own code: 2 is argparse's.
    assert session.finish() == (2 if "--no-such-flag" in flags else 1)
    assert "Cause: " in session.output
    for part in said:
        assert part in session.output
    assert session.family() == []


def silent_game(name, mode):
    Path(name).write_text(f"#!{sys.executable}\nimport time\ntime.sleep(3)\n")
    Path(name).chmod(mode)


@pytest.mark.slow
@pytest.mark.trainer
def test_a_misspelt_build_is_named_and_the_folders_that_the_launch_made_are_removed():
    silent_game("Game", 0o755)
    done = cli.run("train", practice_config(), "--env=./Gmae", f"--base-port={free_ports(1)}", "--run-id=group/new")
    assert done.code == 1
    assert "names no Unity build: ./Gmae. Did you mean 'Game'" in done.words
    assert "Gmae" in trainers_output(done)
    assert not Path("summaries").exists()


@pytest.mark.slow
@pytest.mark.trainer
@posix_only
def test_a_build_that_may_not_be_run_is_named_and_a_folder_of_the_users_is_kept():
    silent_game("Locked", 0o644)
    notes = Path("summaries/mine/notes.txt")
    notes.parent.mkdir(parents=True)
    notes.write_text("keep")
    flags = ["--env=./Locked", f"--base-port={free_ports(1)}", "--run-id=mine", "--force"]
    done = cli.run("train", practice_config(), *flags)
    assert done.code == 1
    assert "chmod +x" in done.words
    assert notes.read_text() == "keep"


def trainers_output(done):
    return Path(done.out.partition("Trainer's output: ")[2].splitlines()[0]).read_text(encoding="utf-8")


def recorded(name):
    return (ROOT / f"tests/fixtures/failures/{name}.txt").read_text(encoding="utf-8")


@posix_only
@pytest.mark.parametrize(
    ("output", "said"),
    [
        (recorded("new_torch"), '"torch<2.9"'),
        (recorded("new_setuptools"), '"setuptools<81"'),
        (recorded("new_protobuf"), '"protobuf<3.21"'),
        # These cannot be provoked without Unity, a GPU or a full machine.
        ("RuntimeError: Inf found", "diverged"),
        ("UnityEnvironmentException: The communication API version is not compatible", "same ML-Agents release"),
        ("RuntimeError: Expected all tensors to be on the same device", "threaded: false"),
        ("torch.onnx.OnnxExporterError: Module onnx is not installed!", "cannot import `onnx`"),
        ("MemoryError", "out of memory"),
        ("Traceback (most recent call last):\n  File 'x'\nKeyError: 'odd'\nExiting", "KeyError: 'odd'"),
    ],
    ids=lambda text: text[-20:],
)
def test_failures_that_need_another_install_or_machine(output, said):
    Path("output.txt").write_text(output, encoding="utf-8")
    script = script_trainer("import sys\nsys.exit(open('output.txt').read())")
    done = cli.run("train", practice_config(), "--trainer", script)
    assert done.code == 1
    assert said in done.out.partition("Cause: ")[2]
    assert "Traceback" not in done.out
    assert output in trainers_output(done)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({}, ""),
        ({"torch": "2.10.0"}, "first checkpoint"),
        ({"torch": "2.10.0", "mlagents": "1.2.0.dev0"}, ""),
        ({"protobuf": "4.25.3"}, "protobuf"),
        ({"python": "3.12.1"}, "3.12 or later"),
    ],
)
def test_versions_alone_foretell_a_failure(changes, said):
    causes = [failure.cause for failure in foreseen_failures(GOOD | changes)]
    assert [said in cause for cause in causes] == ([True] if said else [])


@pytest.mark.trainer
@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("sitecustomize.py", "import sys; sys.modules['onnx'] = None"),
        ("onnx.py", "raise ImportError('DLL load failed')"),
    ],
    ids=["missing", "broken"],
)
def test_a_trainer_that_cannot_import_onnx_is_foreseen(real_trainer, monkeypatch, file, code):
    assert foreseen_failures(versions_of(real_trainer)) == []
    Path(file).write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    assert foreseen_failures(versions_of(real_trainer)) == [NO_ONNX]


@pytest.mark.trainer
def test_an_onnx_that_imports_is_tried_only_once(real_trainer, monkeypatch):
    Path("onnx.py").write_text("with open('imports', 'a') as file: file.write('x')")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    assert versions_of(real_trainer) == versions_of(real_trainer)
    assert Path("imports").read_text() == "x"


def test_the_fix_for_onnx_installs_what_setup_does():
    pins = (ROOT / "mla_watch/launch/install/pins.txt").read_text().splitlines()
    assert [pin in pins for pin in re.findall(r'"(.+?)"', NO_ONNX.fix)] == [True, True]


@pytest.mark.slow
@pytest.mark.trainer
def test_a_missing_onnx_is_named_before_the_launch_and_after_it(monkeypatch):
    Path("sitecustomize.py").write_text("import sys; sys.modules['onnx'] = None")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    before, _, after = cli.run("train", practice_config(max_steps=1100), "--practice").words.partition("Starting ppo")
    assert f"Warning: {NO_ONNX.cause}" in before
    assert f"Cause: {NO_ONNX.cause}" in after


@pytest.mark.slow
@pytest.mark.trainer
def test_doctor_really_exports(monkeypatch):
    Path("shadow").mkdir()
    Path("shadow/onnx.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(Path("shadow").absolute()))
    done = cli.run("doctor")
    assert done.code == 1
    assert "ONNX export    fails" in done.out
