"""How a hook tells the watcher what it has found: as one line of JSON in the trainer's output."""

from __future__ import annotations

import json
from typing import Any

FACT_PREFIX = "mla-watch fact: "


def print_fact(kind: str, **details: Any) -> None:
    # In one write, so that another worker's output cannot come between the line and its end.
    print(f"{FACT_PREFIX}{json.dumps({'kind': kind, **details})}\n", end="", flush=True)
