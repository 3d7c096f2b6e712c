"""Starts the practice game with the flags that the trainer gives a Unity build."""

import argparse
import sys
from pathlib import Path

from .academy import QuickAcademy
from .client import play
from .faults import parse_fault
from .game import PracticeGame
from .variants import BEHAVIOR, VARIANTS

EDITOR_PORT = 5004


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--mlagents-port", type=int, default=EDITOR_PORT)
    parser.add_argument("-logFile", type=Path)
    parser.add_argument("--variant", choices=VARIANTS, default="discrete")
    parser.add_argument("--fault", type=parse_fault, action="append", default=[])
    parser.add_argument("--first-step", type=int, default=0)
    parser.add_argument("--copies", type=int, default=1)
    options, _ = parser.parse_known_args()
    if options.logFile:
        sys.stderr = options.logFile.open("w", encoding="utf-8", buffering=1)

    def make_academy(seed: int) -> QuickAcademy:
        variant = VARIANTS[options.variant]
        game = PracticeGame(variant, seed, faults=options.fault, first_step=options.first_step, copies=options.copies)
        return QuickAcademy([game])

    try:
        play(options.mlagents_port, BEHAVIOR, make_academy)
    except ConnectionError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
