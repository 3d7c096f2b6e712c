"""Times `lint` on a very large Unity project, and on any others that are named, and how soon `train` starts in it.

The peer reads every script, scene and prefab once, and starts Python as `lint` does.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from own_data import use_own_data_folder

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.unity import HEADER, GameObject, Instance, UnityProject, agent_source, behavior, rays, requester

SCRIPTS = 5000
PREFABS = 1000
LIBRARY_FILES = 30_000
AREAS = 200
SCENE_BYTES = 100 * 10**6
COMMAND = [sys.executable, "-m", "mla_watch"]
PEER = """import pathlib, sys, mla_watch.launch.lint.inputs
for path in pathlib.Path(sys.argv[1], "Assets").rglob("*"):
    if path.suffix in (".cs", ".unity", ".prefab"): path.read_bytes()"""
METHOD = "    public float Step{n}(float speed) {{ if (speed > {n}) speed -= Time.deltaTime; return speed * {n}; }}\n"


def large_project(root: Path) -> None:
    project = UnityProject(root)
    methods = "".join(METHOD.format(n=n) for n in range(60))
    for n in range(SCRIPTS):
        project.script(f"using UnityEngine;\npublic class Prop{n} : MonoBehaviour\n{{\n{methods}}}\n", f"Props/Prop{n}")
    for n in range(PREFABS):
        project.asset(f"Props/Prop{n}.prefab", *(GameObject("Part", (f"{n:032}", "  size: 1\n")) for _ in range(30)))
    for n in range(LIBRARY_FILES):
        project.write(f"Library/PackageCache/{n % 300}/Cached{n}.cs", "class Cached : Agent { }")
    script = project.script(agent_source("sensor.AddObservation(transform.position);"))
    car = project.asset("Car.prefab", GameObject("Car", behavior(size=1), (script, ""), requester(), rays()))
    parts = [HEADER, *(Instance(car).text for _ in range(AREAS))]
    size = 0
    while size < SCENE_BYTES:
        parts.append(GameObject("Tree", ("f" * 32, "  offset: {x: 0.25, y: 1.5, z: -3.125}\n" * 25)).text)
        size += len(parts[-1])
    project.write("Assets/Scenes/Main.unity", "".join(parts))


def cost(*command: object) -> tuple[float, float]:
    """Processor seconds, and the most memory in MB. Linux only."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"This failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def seconds_to_listen(folder: Path, run_id: str) -> float:
    """Until `train` asks for Play."""
    (folder / "car.yaml").write_text("behaviors:\n  Car:\n    trainer_type: ppo\n")
    command = [*COMMAND, "train", "car.yaml", f"--run-id={run_id}"]
    start = time.monotonic()
    variables = dict(os.environ)
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, env=variables) as process:
        is_listening = any("press play" in line.lower() for line in process.stdout)
        seconds = time.monotonic() - start
        process.terminate()
        process.communicate()
    if not is_listening:
        sys.exit("`train` did not get as far as waiting for Play.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int, default=3, help="of the start of `train`; 0 leaves that out")
    parser.add_argument("--write", type=Path, help="only write the large project here")
    options = parser.parse_args()
    if options.write:
        return large_project(options.write)
    times = [cost(*COMMAND, "lint", project)[0] for project in options.projects]
    if times:
        print(f"{len(times)} projects: median {statistics.median(times):.1f} s, most {max(times):.1f} s")
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as empty:
        # In a process of its own, since a child's peak memory starts at its parent's.
        subprocess.run([sys.executable, __file__, "--write", large], check=True)
        ours, memory = cost(*COMMAND, "lint", large)
        peer, _ = cost(sys.executable, "-c", PEER, large)
        print(f"Large project: {ours:.1f} s and {memory:.0f} MB, {ours / peer:.1f} times the time to read its files")
        pairs = [
            [seconds_to_listen(Path(folder), f"r{repeat}") for folder in (large, empty)]
            for repeat in range(options.repeats)
        ]
        if pairs:
            inside, outside = map(statistics.median, zip(*pairs, strict=True))
            print(f"`train` asks for Play after {inside:.1f} s in it, and after {outside:.1f} s with no project")
    return None


if __name__ == "__main__":
    use_own_data_folder()
    main()
