"""Measures free disk and memory while a trainer runs."""

import shutil
import time
from collections import deque
from pathlib import Path

import psutil

from mla_watch.rules.context import MachineSample

from .trainer_process import TrainerProcess

EVERY_SECONDS = 5
KEPT_SAMPLES = 120


class MachineGauge:
    """Keeps the last ten minutes of samples, from which the rules tell whether disk or memory will run out."""

    def __init__(self) -> None:
        self.samples: deque[MachineSample] = deque(maxlen=KEPT_SAMPLES)

    def measure(self, process: TrainerProcess, run: Path) -> None:
        """Takes a sample if one is due."""
        now = time.monotonic()
        is_due = not self.samples or now - self.samples[-1].time >= EVERY_SECONDS
        if is_due and run.is_dir():
            free_disk = shutil.disk_usage(run).free
            free_memory = psutil.virtual_memory().available
            self.samples.append(MachineSample(now, free_disk, free_memory, process.memory_bytes()))
