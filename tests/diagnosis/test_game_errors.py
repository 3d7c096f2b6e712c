import pytest

from tests.support import cli
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import healthy

NULL = {"kind": "exception", "text": "NullReferenceException: no [b]object", "place": "Roller.OnEpisodeBegin"}
SIZE = {"text": "observations made than vector observation size", "made": 6, "expected": 4, "count": 500}


def game_errors(*lines):
    write_inspected_run("r", healthy(), [record | {"unity_log": lines} for record in records_of(Roller(), 2500)])
    return cli.alerts("r", rule="game-errors")


def test_a_repeated_exception_and_cut_off_observations_each_get_a_warning():
    exception, truncated = game_errors(NULL | {"count": 1200}, SIZE | {"kind": "truncated"})
    assert exception["severity"] == truncated["severity"] == "warning"
    assert "1,200 times in Roller.OnEpisodeBegin: NullReferenceException: no [b]object" in exception["message"]
    assert "Set Space Size to 6" in truncated["advice"]


@pytest.mark.parametrize("line", [NULL | {"count": 2}, SIZE | {"kind": "padded", "made": 2}])
def test_a_rare_exception_and_padding_are_not_this_rules(line):
    assert game_errors(line) == []
