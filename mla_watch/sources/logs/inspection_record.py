"""Reads the records that the inspection hook writes. `in_trainer/inspection/record.py` makes them."""

import json
from dataclasses import replace

from mla_watch.model.logs.inspection import Inspection, Sensor
from mla_watch.system.stored import FORMAT, parse_record

# The tag of the text that holds a record, in an event file.
INSPECTION_TAG = "Watch/inspection"


def parse_inspection(text: str) -> Inspection | None:
    """The inspection in a record's JSON. None if it is damaged, or of a later format."""
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return inspection_from(record)


def inspection_from(record: object) -> Inspection | None:
    """The inspection in a record that is plain data already. None if it is damaged, or of a later format."""
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        return None
    inspection = parse_record(Inspection, record)
    if inspection is None:
        return None
    return replace(inspection, sensors=[_newest_frame(sensor) for sensor in inspection.sensors])


def _newest_frame(sensor: Sensor) -> Sensor:
    """Keeps the figures of a stack's newest frame alone. Old records list the whole stack."""
    size = sensor.size
    if sensor.stacked == 1 or len(sensor.low) != size * sensor.stacked:
        return sensor
    return replace(
        sensor,
        low=sensor.low[-size:],
        high=sensor.high[-size:],
        mean=sensor.mean[-size:],
        std=sensor.std[-size:],
        noisy=sensor.noisy // sensor.stacked,
    )
