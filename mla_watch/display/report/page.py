"""Puts the report's page together."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from mla_watch.comparison.compare import Question, compare_tracks, pair_up
from mla_watch.comparison.track import Track, tracks_of
from mla_watch.display.comparison_text import caption, fact_rows, game_lists, group_rows, setting_rows, transposed
from mla_watch.display.json_output import strict
from mla_watch.display.models import model_paths
from mla_watch.display.terminal import printable
from mla_watch.display.verdict import event_text, when
from mla_watch.watching.diagnose import diagnosis_of
from mla_watch.watching.follow import RunWatch

from .charts import Chart, charts_of
from .game_tables import game_tables

HERE = Path(__file__).parent
MOST_RUNS_ACROSS = 6


def report_page(watches: Iterable[tuple[str, RunWatch]], question: Question) -> str:
    """Takes the runs one at a time, with their labels, and keeps only their thinned curves."""
    from plotly.offline import get_plotlyjs

    diagnoses, tracks, charts, games = [], [], {}, []
    for index, (label, watch) in enumerate(watches):
        diagnoses.append(replace(diagnosis_of(watch), run_id=label))
        tracks += tracks_of(watch, label, question.metric)
        for behavior in watch.behaviors:
            charts[label, behavior.source.name] = list(charts_of(behavior.monitor, index))
            if inspection := behavior.curves.inspection:
                games.append((f"{label} / {behavior.source.name}", inspection, game_tables(inspection)))
    pairs = pair_up(tracks)
    sections: list[dict[str, Any]] = [
        {
            "comparison": behavior,
            "caption": caption(behavior),
            "tables": [_upright(rows) for rows in (fact_rows(behavior), setting_rows(behavior)) if rows],
            "groups": group_rows(behavior),
            "game_lists": game_lists(behavior),
            "charts": _overlaid(pairs[behavior.name], charts),
        }
        for behavior in compare_tracks(tracks, question).behaviors
    ]
    labels = [diagnosis.run_id for diagnosis in diagnoses]
    groups = list(question.groups.values())
    colours = [
        next((n for n, group in enumerate(groups) if label in group), len(groups) + i) for i, label in enumerate(labels)
    ]
    data = {
        "runs": [{"name": printable(label), "colour": colour} for label, colour in zip(labels, colours, strict=True)],
        "charts": [
            {"xTitle": chart.x_title, "lines": chart.lines} for section in sections for chart in section["charts"]
        ],
    }
    notes = {track.run_id: track.note for track in tracks}
    return _template().render(
        diagnoses=diagnoses,
        notes=notes,
        sections=sections,
        games=games,
        data=strict(data),
        plotly=Markup(get_plotlyjs()),
    )


def _upright(rows: list[list[str]]) -> list[list[str]]:
    return rows if len(rows[0]) <= MOST_RUNS_ACROSS + 1 else transposed(rows)


def _overlaid(tracks: Iterable[Track], charts: dict[tuple[str, str], list[Chart]]) -> list[Chart]:
    merged: dict[str, Chart] = {}
    for chart in (chart for track in tracks for chart in charts[track.run_id, track.behavior]):
        if (first := merged.setdefault(chart.title, chart)) is not chart:
            first.lines += chart.lines
            first.tags += [tag for tag in chart.tags if tag not in first.tags]
    return sorted(merged.values(), key=lambda chart: (chart.order, chart.title))


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"prose": _prose, "when": when, "event_text": event_text, "model_paths": model_paths}
    return environment.get_template("report.html")


def _shown(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def _prose(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))
