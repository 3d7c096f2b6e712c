"""An inspection as tables: each observation's range, and each action's use."""

from dataclasses import dataclass

from mla_watch.logs.inspection import Action, Inspection, Sensor
from mla_watch.wording import number, plural

MOST_OPEN_ROWS = 16


@dataclass(frozen=True)
class GameTable:
    title: str
    # The first is the head.
    rows: list[list[str]]

    @property
    def is_open(self) -> bool:
        return len(self.rows) - 1 <= MOST_OPEN_ROWS


def game_tables(inspection: Inspection) -> list[GameTable]:
    tables = [_sensor_table(sensor) for sensor in inspection.sensors]
    if inspection.actions:
        rows = [_action_row(action) for action in inspection.actions]
        tables.append(GameTable(plural(len(rows), "action"), [["Action", "Use"], *rows]))
    return tables


def _sensor_table(sensor: Sensor) -> GameTable:
    rows = [
        [
            ("All pixels" if sensor.kind == "camera" else "All cells") if sensor.is_camera else str(index),
            *map(number, figures),
            _remark(sensor, *figures[:2]),
        ]
        for index, figures in enumerate(zip(sensor.low, sensor.high, sensor.mean, sensor.std, strict=False))
    ]
    title = f"{sensor.name}, size {' by '.join(map(str, sensor.shape))}"
    if not sensor.is_camera:
        if sensor.stacked > 1:
            title += ", the newest frame"
        if len(rows) < sensor.size:
            title += f", the first {len(rows):,}"
        if constant := sum(bool(row[-1]) for row in rows):
            title += f", {constant:,} constant"
    return GameTable(title, [["Observation", "Lowest", "Highest", "Mean", "Spread", ""], *rows])


def _remark(sensor: Sensor, low: float, high: float) -> str:
    return "constant" if low == high or not sensor.changes else ""


def _action_row(action: Action) -> list[str]:
    if action.kind == "continuous":
        places = zip(action.shares, ("at -1", "between", "at 1"), strict=False)
        use = ", ".join(f"{share:.0%} {place}" for share, place in places)
        return [f"Continuous {action.index}", f"{use}; mean {number(action.mean)}, spread {number(action.std)}"]
    use = ", ".join(f"{choice}: {share:.0%}" for choice, share in enumerate(action.shares))
    masked = f"; the mask left a choice in {action.free:.0%} of decisions" if action.free < 1 else ""
    return [f"Branch {action.index}", use + masked]
