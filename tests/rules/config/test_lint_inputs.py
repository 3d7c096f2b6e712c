"""`lint` on files that are not what their names promise."""

import shutil
import subprocess
from pathlib import Path

import pytest

from mla_watch.launch.recordings import lint_recordings
from tests.rules.config.configs import GOOD, lint
from tests.support import cli

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 81234\n"


@pytest.mark.parametrize("gone", ["gone.yaml", "gone.demo"])
def test_a_missing_file_fails_even_beside_a_good_one(gone):
    Path("ok.yaml").write_text(GOOD)
    done = cli.run("lint", "ok.yaml", gone)
    assert (done.code, "ok.yaml: no problems" in done.out, gone in done.err) == (2, True, True)


@pytest.mark.parametrize("path", ["Demos/X.DEMO", "Demos"])
def test_a_recording_with_its_ending_in_capitals_is_to_be_renamed(path):
    Path("Demos").mkdir()
    Path("Demos/X.DEMO").write_bytes(b"\x15\x08\x01\xff")
    done = cli.run("lint", path)
    assert (done.code, done.out) == (2, "")
    assert "Rename `X.DEMO` to `X.demo`" in " ".join(done.err.split())
    (found,) = lint(GOOD.replace("    max_steps", f"    behavioral_cloning:\n      demo_path: {path}\n    max_steps"))
    assert "Rename `X.DEMO` to `X.demo`" in found.fix


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_git_lfs_pointer_is_to_be_fetched_and_not_recorded_again(ending):
    (path := Path("X.demo")).write_bytes(POINTER.replace("\n", ending).encode())
    (found,) = lint_recordings([path], trainer=None)[path]
    assert ("Git LFS pointer" in found.message, "Record" in found.fix) == (True, False)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")
def test_the_commands_for_a_pointer_fetch_the_recording():
    def git(line, folder):
        subprocess.run(line.split(), cwd=folder, check=True, capture_output=True)

    Path("theirs").mkdir()
    Path("theirs/X.demo").write_bytes(b"a recording")
    for line in ("init", "lfs install --local", "lfs track *.demo", "add .", "commit -m Record"):
        git(f"git -c user.name=test -c user.email=test@localhost {line}", "theirs")
    git("git -c filter.lfs.process= -c filter.lfs.smudge= -c filter.lfs.required=false clone theirs ours", ".")
    path = Path("ours/X.demo")
    for command in lint_recordings([path], trainer=None)[path][0].fix.split("`")[1::2]:
        git(command, "ours")
    assert path.read_bytes() == b"a recording"
