"""An inspection as tables: each observation's range, and each action's use."""

import math
from collections import Counter
from dataclasses import dataclass, replace

from mla_watch.model.location import Location
from mla_watch.model.logs.inspection import Action, Inspection, Sensor
from mla_watch.model.project.names import ray_value
from mla_watch.model.project.running import NO_NAMES, Names
from mla_watch.model.wording import number, plural
from mla_watch.model.words import quoted
from mla_watch.rules.catalog import traits_of

MOST_OPEN_ROWS = 16
CONSTANT = "constant"
OUTSIDE = "outside [-1, 1]"
FAR_OUTSIDE = "far outside [-1, 1]"
# What is shown as 1 is not outside.
EDGE = 1.005


@dataclass(frozen=True)
class GameTable:
    """The values of one sensor, or the actions."""

    title: str
    # The first is the head.
    rows: list[list[str]]
    # The rows that stand out, counted from the first after the head.
    marked: tuple[int, ...] = ()

    @property
    def is_open(self) -> bool:
        return len(self.rows) - 1 <= MOST_OPEN_ROWS


def game_tables(inspection: Inspection, normalize: bool, names: Names = NO_NAMES) -> list[GameTable]:
    tables = [_with_names(_sensor_table(sensor, normalize), _sources(sensor, names)) for sensor in inspection.sensors]
    if inspection.actions:
        rows = [_action_row(action) for action in inspection.actions]
        reads = (names.read(action.kind, action.index) for action in inspection.actions)
        sources = [_source(read.name, read.location) if read else "" for read in reads]
        tables.append(_with_names(GameTable(plural(len(rows), "action"), [["Action", "Use"], *rows]), sources))
    return tables


def _sources(sensor: Sensor, names: Names) -> list[str]:
    """For each value of a sensor, what it is: its ray, or its expression and line of C#. Empty where unknown."""
    if rays := names.rays(sensor.name):
        return [ray_value(rays, index) for index in range(len(sensor.low))]
    known = (names.observation(sensor.name, index) for index in range(len(sensor.low)))
    return [_source(observation.expression, observation.location) if observation else "" for observation in known]


def _source(text: str, location: Location) -> str:
    """A piece of C# with its location. The code is marked as source, so that a shared report leaves it out."""
    return quoted(f"{text}, ") + str(location) if text else str(location)


def _with_names(table: GameTable, names: list[str]) -> GameTable:
    """The table with each row's name added to its first column, so that the figures keep their places."""
    head, *rows = table.rows
    named = [[f"{row[0]}: " + name if name else row[0], *row[1:]] for row, name in zip(rows, names, strict=True)]
    return replace(table, rows=[head, *named])


def _sensor_table(sensor: Sensor, normalize: bool) -> GameTable:
    values = list(zip(sensor.low, sensor.high, sensor.mean, sensor.std, strict=False))
    remarks = [_remarks(sensor, *figures) for figures in values]
    rows = [
        [_value_name(sensor, index), *map(number, figures), ", ".join(remarks[index])]
        for index, figures in enumerate(values)
    ]
    title = f"{sensor.name}, size {' by '.join(map(str, sensor.shape))}"
    if not sensor.is_camera:
        title += _summary(sensor, remarks, normalize)
    marked = tuple(index for index, on_value in enumerate(remarks) if FAR_OUTSIDE in on_value and not normalize)
    return GameTable(title, [["Observation", "Lowest", "Highest", "Mean", "Spread", ""], *rows], marked)


def _value_name(sensor: Sensor, index: int) -> str:
    if not sensor.is_camera:
        return str(index)
    return "All pixels" if sensor.kind == "camera" else "All cells"


def _summary(sensor: Sensor, remarks: list[list[str]], normalize: bool) -> str:
    """The end of a vector sensor's title: which values are shown, and how many are constant or outside [-1, 1]."""
    text = ""
    if sensor.stacked > 1:
        text += ", the newest frame"
    if len(remarks) < sensor.size:
        text += f", the first {len(remarks):,}"
    counts = Counter(remark for on_value in remarks for remark in on_value)
    for remark in (CONSTANT, OUTSIDE, FAR_OUTSIDE):
        if counts[remark]:
            text += f", {counts[remark]:,} {remark}"
    if normalize and (counts[OUTSIDE] or counts[FAR_OUTSIDE]):
        text += ", but normalize is on"
    return text


def _remarks(sensor: Sensor, low: float, high: float, mean: float, std: float) -> list[str]:
    """What stands out in one observed value: that it is constant, or outside [-1, 1]."""
    remarks = []
    if low == high or not sensor.changes:
        remarks.append(CONSTANT)
    if not sensor.is_camera and max(-low, high) > EDGE:
        is_far = math.hypot(mean, std) > traits_of("observation-scale").limits["large"]
        remarks.append(FAR_OUTSIDE if is_far else OUTSIDE)
    return remarks


def _action_row(action: Action) -> list[str]:
    if action.kind == "continuous":
        places = zip(action.shares, ("at -1", "between", "at 1"), strict=False)
        use = ", ".join(f"{share:.0%} {place}" for share, place in places)
        return [f"Continuous {action.index}", f"{use}; mean {number(action.mean)}, spread {number(action.std)}"]
    use = ", ".join(f"{choice}: {share:.0%}" for choice, share in enumerate(action.shares))
    if action.free < 1:
        use += f"; the mask left a choice in {action.free:.0%} of decisions"
    return [f"Branch {action.index}", use]
