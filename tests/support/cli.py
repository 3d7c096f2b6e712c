"""Runs the command line in this process."""

import contextlib
import io
import json
import re
import shlex
import sys
from dataclasses import dataclass
from unittest import mock

from mla_watch.cli import main


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def words(self):
        """The output, however it was wrapped."""
        return " ".join(self.out.split())

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        return json.loads(self.out, parse_constant=refuse)


def run(*arguments):
    out, err, code = io.StringIO(), io.StringIO(), 0
    argv = mock.patch.object(sys, "argv", ["mla-watch", *map(str, arguments)])
    with argv, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main()
        except SystemExit as ending:
            code = ending.code or 0
    return Done(code, out.getvalue(), err.getvalue())


def run_printed(output, command):
    """Runs that command as it stands in the output, to the end of its line or of its backticks."""
    printed = re.search(rf"mla-watch\s+({command}\b[^`\n]*)", output)
    assert printed, output
    return run(*(word.strip('"') for word in shlex.split(printed[1], posix=sys.platform != "win32")))


def behavior(*arguments):
    """What `check --json` says of the only behavior."""
    done = run("check", *arguments, "--json")
    assert done.code in (0, 1), done.err
    ((only,),) = [entry["behaviors"] for entry in done.json["runs"]]
    return only


def alerts(*arguments, rule=None):
    return [alert for alert in behavior(*arguments)["alerts"] if rule in (None, alert["rule"])]


def warned(*arguments):
    return [alert["rule"] for alert in alerts(*arguments) if alert["severity"] != "note"]


def open_warnings(run_id):
    return [each["rule"] for each in alerts(run_id) if each["severity"] != "note" and each["resolved_step"] is None]


def is_reward_going_up(run_id):
    """The verdict's answer for each behavior."""
    (entry,) = run("check", run_id, "--json").json["runs"]
    return {each["name"]: each["verdict"]["answers"][0]["answer"] for each in entry["behaviors"]}
