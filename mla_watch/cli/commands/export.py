from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from mla_watch.cli import options
from mla_watch.model.exit_codes import ExitCode


class Format(str, Enum):
    CSV = "csv"
    JSON_LINES = "jsonl"


def export(
    runs: options.Runs,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
    form: Annotated[Format | None, typer.Option("--format", help="Default: by the file's name, else csv.")] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only this tag or glob. Repeatable.")
    ] = None,
    episodes: Annotated[bool, typer.Option("--episodes", help="What is known of single episodes.")] = False,
    results_dir: options.ResultsDir = None,
) -> None:
    """Write the logged numbers as tidy CSV or JSON Lines."""
    import sys
    from collections.abc import Iterator

    from mla_watch.cli.shared import find_what_there_is, writing_to
    from mla_watch.model.errors import MlaWatchError
    from mla_watch.model.wording import did_you_mean
    from mla_watch.runs.comparison.labels import labels_of
    from mla_watch.runs.reading import read_histories
    from mla_watch.sources.logs.episodes import episodes_of
    from mla_watch.views.console.progress import each_run
    from mla_watch.views.console.terminal import Terminal
    from mla_watch.views.formats import export as rows

    if episodes and tag:
        raise MlaWatchError("--episodes is always of the reward. Leave out --tag.")
    (found, is_misnamed), aside = find_what_there_is(runs, results_dir), Terminal(sys.stderr)

    def all_rows() -> Iterator[rows.Row]:
        known_tags, matched = set[str](), set[str]()
        is_damaged = False
        labelled = list(zip(labels_of(found), found, strict=True))
        # Rows on the screen are their own sign of progress.
        for label, run in each_run(labelled) if output or not sys.stdout.isatty() else labelled:
            for behavior, history, damage in read_histories(run):
                known_tags.update(history.series)
                is_damaged |= bool(damage)
                for entry in damage:
                    aside.say(f"Warning: in {label}, {entry.file} {entry.what}.")
                if episodes:
                    known = episodes_of(history, behavior.folder)
                    aside.say(f"{label} / {behavior.name}: {rows.what_episodes_are(known)}.")
                    yield from rows.episode_rows(label, behavior.name, known)
                    continue
                chosen = rows.tags_matching(history, tag or ["*"])
                matched.update(chosen)
                yield from rows.point_rows(label, behavior.name, history, chosen)
        if is_damaged and not known_tags:
            raise MlaWatchError("There is no readable log here, so there is nothing to export. See the warning above.")
        if tag and not matched:
            raise MlaWatchError(f"None of these runs has the tag {tag[0]!r}.{did_you_mean(tag[0], known_tags)}")

    as_json_lines = (
        form is Format.JSON_LINES if form else bool(output and output.suffix in (".jsonl", ".ndjson", ".json"))
    )
    with writing_to(output, (".csv", ".jsonl", ".ndjson", ".json", ".txt")) as stream:
        rows.write_rows(stream, rows.EPISODE_COLUMNS if episodes else rows.POINT_COLUMNS, all_rows(), as_json_lines)
    raise typer.Exit(ExitCode.BAD_USAGE if is_misnamed else ExitCode.OK)
