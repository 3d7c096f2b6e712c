"""Runs `compare` for a test."""

from tests.support import cli

# Checking the rules is most of the cost of reading a run, and bears on no figure but the warnings.
NO_RULES = "--ignore=*"


def compared(*arguments, with_rules=False):
    """The behaviors of `compare --json`."""
    flags = ["--json"] if with_rules else ["--json", NO_RULES]
    done = cli.run("compare", *arguments, *flags)
    assert done.code == 0, done.err
    return done.json["behaviors"]


def facts(behavior, key):
    """One figure of each run."""
    return [run[key] for run in behavior["runs"]]
