"""Runs one grid with and without --prune on the real trainer, and reports the share of steps saved.

python benchmarks/pruning.py [--seeds 2]
"""

import argparse
import json
import subprocess
import sys
import tempfile

from own_data import use_own_data_folder

import mla_watch

KEY = "hyperparameters.learning_rate"
RATES = "1e-7,1e-5,1e-3,0.3"


def sweep(folder: str, name: str, *flags: str) -> tuple[list[float], int]:
    """The rates, best first, and the steps trained."""
    command = ["sweep", "--practice", f"--run-id={name}", f"--results-dir={folder}", "--jobs=2", "--json", *flags]
    done = subprocess.run(
        [sys.executable, "-m", "mla_watch", *command, f"--set={KEY}={RATES}"], stdout=subprocess.PIPE, check=True
    )
    ranking = json.loads(done.stdout)["ranking"]
    runs = [mla_watch.diagnose(run_id, results_dir=folder) for entry in ranking for run_id in entry["run_ids"]]
    return [entry["settings"][KEY] for entry in ranking], sum(run.behaviors[0].last_step for run in runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds = f"--seeds={parser.parse_args().seeds}"
    with tempfile.TemporaryDirectory() as folder:
        whole, whole_steps = sweep(folder, "whole", seeds)
        pruned, pruned_steps = sweep(folder, "pruned", seeds, "--prune")
    print(f"Without --prune: {whole_steps:,} steps, ranking {whole}")
    print(f"With --prune:    {pruned_steps:,} steps, ranking {pruned}")
    print(f"Saved: {1 - pruned_steps / whole_steps:.0%}")
    return int(whole[0] != pruned[0])


if __name__ == "__main__":
    use_own_data_folder()
    sys.exit(main())
