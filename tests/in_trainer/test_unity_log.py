import tracemalloc
from pathlib import Path

import pytest

from mla_watch.in_trainer.inspection.unity_log import MOST_BYTES, UnityLog

PADDED = "Fewer observations (6) made than vector observation size (8). The observations will be padded.\n"
TRUNCATED = "More observations (9) made than vector observation size (8). The observations will be truncated.\n"
NULL = "NullReferenceException: Object reference not set to an instance of an object\n"
IN_EDITOR = (
    NULL + "UnityEngine.Component.get_transform () (at <5f2c>:0)\n"
    "Roller.CollectObservations (Unity.MLAgents.Sensors.VectorSensor sensor) (at Assets/My Scripts/Roller.cs:40)\n\n"
)
IN_BUILD = NULL + "  at Roller.OnEpisodeBegin () [0x00001] in <9a1b>:0 \n  at Unity.MLAgents.Agent.Reset () [0x0]\n\n"
OF_A_WINDOW = NULL + "UnityEditor.Graphs.Edge.WakeUp () (at <77aa>:0)\n\n"
PLAYER = Path("run_logs/Player-0.log")


def add(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(text.encode())


def counts(log):
    return [(line["kind"], line["count"]) for line in log.read()]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_what_came_after_the_launch_is_counted_over_every_copy_of_the_game(newline):
    add(PLAYER, TRUNCATED * 5)
    log = UnityLog(Path("run_logs"), is_editor=False)
    assert log.read() == []
    add(PLAYER, (PADDED * 2 + IN_BUILD).replace("\n", newline) + PADDED[:30])
    add(Path("run_logs/Player-1.log"), PADDED)
    padded, exception = log.read()
    assert padded == {"kind": "padded", "text": PADDED.strip(), "count": 3, "made": 6, "expected": 8}
    assert exception == {"kind": "exception", "text": NULL.strip(), "count": 1, "place": "Roller.OnEpisodeBegin"}
    add(PLAYER, PADDED[30:])
    assert counts(log) == [("padded", 4), ("exception", 1)]


def test_a_log_may_be_missing_moved_aside_or_emptied():
    log = UnityLog(Path("run_logs"), is_editor=False)
    assert log.read() == []
    add(PLAYER, "first\n" + PADDED)
    assert counts(log) == [("padded", 1)]
    add(PLAYER, PADDED)
    PLAYER.rename("run_logs/Player-0-prev.log")
    add(PLAYER, "second\n" + PADDED * 4)
    assert counts(log) == [("padded", 6)]
    PLAYER.write_text(PADDED)
    assert counts(log) == [("padded", 7)]


@pytest.mark.parametrize("place", ["shared", "Game"])
def test_the_editors_log_is_found_and_its_own_exceptions_are_passed_over(monkeypatch, tmp_path, place):
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    log = UnityLog(Path("run_logs"), is_editor=True, project=Path("Game"))
    shared = [tmp_path / folder for folder in ("Unity/Editor", "Library/Logs/Unity", ".config/unity3d")]
    for folder in shared if place == "shared" else [Path(place, "Logs")]:
        add(folder / "Editor.log", (IN_EDITOR + OF_A_WINDOW) * 2)
    (line,) = log.read()
    assert (line["place"], line["count"]) == ("Roller.CollectObservations (Assets/My Scripts/Roller.cs:40)", 2)


@pytest.mark.parametrize("sentence", ["file, and so on. See:\r\n", "file, and\r\nso on. See:\r\n"])
def test_the_shared_log_is_followed_to_the_project_that_an_editor_opens_later(monkeypatch, tmp_path, sentence):
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    log, own = UnityLog(Path("run_logs"), is_editor=True), tmp_path / "Mon jeu é/Logs/Editor.log"
    for folder in ("Unity/Editor", "Library/Logs/Unity", ".config/unity3d"):
        add(tmp_path / folder / "Editor.log", f"Logs moved to project-relative Editor.log {sentence}{own}\r\n")
    add(own, IN_EDITOR)
    assert counts(log) == [("exception", 1)]


def test_undefined_tags_are_counted_each_with_its_script():
    log = UnityLog(Path("run_logs"), is_editor=False)
    compared = "Tag: Big Wall is not defined.\nUnityEngine.Component:CompareTag (string)\n"
    add(PLAYER, f"{compared}Car:OnCollisionEnter (UnityEngine.Collision) (at Assets/Car.cs:9)\n\n" * 3)
    add(PLAYER, "Tag: goal is not defined.\n" * 2)
    assert [(line["tag"], line["count"], line["place"]) for line in log.read()] == [
        ("Big Wall", 3, "Car.OnCollisionEnter (Assets/Car.cs:9)"),
        ("goal", 2, ""),
    ]


def test_a_flood_takes_little_memory_and_hides_no_wrong_space_size():
    log = UnityLog(Path("run_logs"), is_editor=False)
    add(PLAYER, "".join(IN_BUILD.replace("Roller", f"Script{n % 50}") for n in range(100_000)) + TRUNCATED)
    tracemalloc.start()
    lines = log.read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [line["kind"] for line in lines] == ["exception"] * 7 + ["truncated"]
    assert peak < 5 * MOST_BYTES < PLAYER.stat().st_size
