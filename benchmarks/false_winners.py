"""How often `compare` names a winner among simulated groups of normal scores.

python benchmarks/false_winners.py [--trials 2000]
"""

import argparse

import numpy as np
from own_data import use_own_data_folder

from mla_watch.runs.comparison.groups import judge_groups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    rng = np.random.default_rng(0)
    for seeds in (3, 5, 10):
        for gap in (0, 2):
            groups = (
                {"a": rng.normal(gap, 1, seeds).tolist(), "b": rng.normal(0, 1, seeds).tolist()} for _ in range(trials)
            )
            named = sum(judge_groups(scores)[1] is not None for scores in groups)
            print(f"{seeds} seeds, {gap} standard deviations apart: a winner in {named / trials:.1%}", flush=True)


if __name__ == "__main__":
    use_own_data_folder()
    main()
