import pytest

from tests.support import cli
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import healthy

NULL = {"kind": "exception", "text": "NullReferenceException: no [b]object", "place": "Roller.OnEpisodeBegin"}
SIZE = {"text": "observations made than vector observation size", "made": 6, "expected": 4, "count": 500}


def game_errors(*lines, sensors=(("VectorSensor_size4", 4),)):
    records = records_of(Roller(), 2500)
    for record in records:
        record["sensors"] = [record["sensors"][0] | {"name": name, "shape": [size]} for name, size in sensors]
    write_inspected_run("r", healthy(), [record | {"unity_log": lines} for record in records])
    return cli.alerts("r", rule="game-errors")


def test_a_repeated_exception_and_cut_off_observations_each_get_a_warning():
    exception, truncated = game_errors(NULL | {"count": 1200}, SIZE | {"kind": "truncated"})
    assert exception["severity"] == truncated["severity"] == "warning"
    assert "1,200 times in Roller.OnEpisodeBegin: NullReferenceException: no [b]object" in exception["message"]
    assert "Set Space Size to 6" in truncated["advice"]


def test_an_undefined_tag_is_named_with_its_line():
    line = {"kind": "tag", "text": "Tag: goal is not defined.", "tag": "goal", "count": 40}
    (alert,) = game_errors(line | {"place": "Car.OnCollisionEnter (Assets/Car.cs:9)"})
    assert "the tag 'goal' is not defined" in alert["message"]
    assert alert["location"] == {"path": "Assets/Car.cs", "line": 9}


@pytest.mark.parametrize(
    ("made", "sensors", "warns"),
    [
        (8, [("VectorSensor_size4", 4)], True),
        (8, [("StackingSensor_size3_VectorSensor_size4", 12), ("Goal", 3)], True),
        (6, [("sensor 0", 12)], True),
        (6, [("Goal", 4), ("VectorSensor_size4", 4)], True),
        (8, [("Goal", 4), ("VectorSensor_size4", 4)], False),
        (8, [("Goal", 4), ("VectorSensor_size2", 2)], False),
        (6, [("VectorSensor_size9", 9)], False),
    ],
)
def test_cut_off_observations_count_only_where_they_must_be_this_agents(made, sensors, warns):
    assert bool(game_errors(SIZE | {"kind": "truncated", "made": made}, sensors=sensors)) == warns


@pytest.mark.parametrize("line", [NULL | {"count": 2}, SIZE | {"kind": "padded", "made": 2}])
def test_a_rare_exception_and_padding_are_not_this_rules(line):
    assert game_errors(line) == []
