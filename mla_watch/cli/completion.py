"""What the shell offers on Tab. Every command loads this, so each function imports its own work."""

from pathlib import Path

import typer


def run_ids(context: typer.Context, incomplete: str) -> list[str]:
    from mla_watch.runs.lookup import RunFinder

    results_dir = context.params.get("results_dir")
    runs = RunFinder(Path(results_dir) if results_dir else None).everything
    # The shell would obey a control character.
    return [run.run_id for run in runs if run.run_id.startswith(incomplete) and run.run_id.isprintable()]


def rule_ids(incomplete: str) -> list[str]:
    from mla_watch.rules.catalog import all_rules

    return [rule for rule in all_rules() if rule.startswith(incomplete)]
