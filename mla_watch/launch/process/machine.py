"""Measures free disk and memory while a trainer runs."""

import shutil
import time
from collections import deque
from pathlib import Path

import psutil

from mla_watch.rules.context import MachineSample

from .trainer_process import TrainerProcess

EVERY_SECONDS, KEPT_SAMPLES = 5, 120


class MachineGauge:
    def __init__(self) -> None:
        self.samples: deque[MachineSample] = deque(maxlen=KEPT_SAMPLES)

    def measure(self, process: TrainerProcess, run: Path) -> None:
        now = time.monotonic()
        if run.is_dir() and (not self.samples or now - self.samples[-1].time >= EVERY_SECONDS):
            free_disk, free_memory = shutil.disk_usage(run).free, psutil.virtual_memory().available
            self.samples.append(MachineSample(now, free_disk, free_memory, process.memory_bytes()))
