"""Puts the report's page together."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from mla_watch.model.logs.metrics import figure_text
from mla_watch.model.wording import capitalised, number
from mla_watch.model.words import Data, Words, in_full
from mla_watch.runs.comparison.compare import Criteria, compare_tracks, pair_up
from mla_watch.runs.comparison.track import short_labels, tracks_of
from mla_watch.runs.diagnose import diagnosis_of
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.liveness import last_ending
from mla_watch.views.console.terminal import printable
from mla_watch.views.formats.breakdown_text import caveats, ending_rows, parts_text, success_text
from mla_watch.views.formats.comparison_text import (
    Rows,
    caption,
    fact_rows,
    game_lists,
    group_caption,
    group_rows,
    setting_rows,
    transposed,
)
from mla_watch.views.formats.json_output import strict
from mla_watch.views.screens.answers import answer_rows, shown_alerts
from mla_watch.views.screens.models import model_paths
from mla_watch.views.screens.ranking import best_first
from mla_watch.views.screens.verdict import event_text, when

from .charts import Chart, charts_of
from .game_tables import game_tables
from .lessons import current_lessons
from .stacks import stacks_of
from .troubles import past_alerts, troubles_of

HERE = Path(__file__).parent
MOST_RUNS_ACROSS = 6
# What fits on paper.
MOST_COLUMNS = 5


def report_page(watches: Iterable[tuple[str, RunWatch]], criteria: Criteria, with_source: bool = False) -> str:
    """Takes the runs one at a time, with their labels, and keeps only their thinned curves."""
    from plotly.offline import get_plotlyjs

    def shown(data: Data) -> Data:
        return in_full(data) if with_source else data

    runs, diagnoses, tracks, charts, lessons, games, failures = {}, [], [], {}, {}, [], {}
    stacks = []
    for index, (label, watch) in enumerate(watches):
        runs[label] = watch.run
        diagnoses.append(shown(diagnosis_of(watch)))
        tracks += tracks_of(watch, label, criteria.metric)
        if (ending := last_ending(watch)) and ending.ending == "failed":
            failures[index] = shown(ending)
        for behavior, judged in zip(watch.behaviors, diagnoses[-1].behaviors, strict=True):
            name = behavior.source.name
            charts[index, name] = list(charts_of(behavior.monitor, judged, index, criteria.metric))
            lessons[index, name] = current_lessons(behavior.monitor)
            if stacked := stacks_of(behavior.curves):
                stacks.append((index, name, stacked))
            if inspection := behavior.curves.inspection:
                tables = game_tables(inspection, bool(behavior.curves.settings.get("normalize")), behavior.curves.names)
                games.append((index, name, inspection, shown(tables)))
    short = short_labels(runs)
    places = {label: index for index, label in enumerate(short.values())}
    diagnoses = [replace(diagnosis, run_id=label) for diagnosis, label in zip(diagnoses, places, strict=True)]
    tracks = [replace(track, run_id=short[track.run_id]) for track in tracks]
    groups = {name: [short[label] for label in labels if label in short] for name, labels in criteria.groups.items()}
    pairs = pair_up(tracks)
    sections: list[dict[str, Any]] = [
        {
            "comparison": behavior,
            "caption": caption(behavior),
            "tables": [
                part for rows in (fact_rows(behavior), setting_rows(behavior)) if rows for part in _narrow_tables(rows)
            ],
            # Runs of other frameworks have no behavior in common, and the section's name is then that of some run.
            "has_shared_name": len({track.behavior for track in pairs[behavior.name]}) == 1,
            "ranked": [behavior.runs[at] for at in best_first(behavior)],
            "groups": group_rows(behavior),
            "group_caption": group_caption(behavior),
            "game_lists": game_lists(behavior, with_source),
            "charts": sorted(overlaid, key=lambda chart: chart.title != capitalised(behavior.metric)),
        }
        for behavior in compare_tracks(tracks, replace(criteria, groups=groups)).behaviors
        if (overlaid := _overlaid(charts[places[track.run_id], track.behavior] for track in pairs[behavior.name]))
    ]
    keys = _legend_keys(places, groups)
    key_of = {run: index for index, key in enumerate(keys) for run in key["runs"]}
    data = {
        "runs": [{"name": printable(label), "key": key_of[index]} for label, index in places.items()],
        "keys": keys,
        "stacks": [chart for _, _, stacked in stacks for chart in stacked],
        "charts": [
            {
                "title": printable(chart.title),
                "behavior": printable(section["comparison"].name) if section["has_shared_name"] else "",
                "xTitle": chart.x_title,
                "lines": chart.lines,
            }
            for section in sections
            for chart in section["charts"]
        ],
    }
    return _template().render(
        diagnoses=diagnoses,
        troubles=troubles_of(diagnoses, failures),
        notes={track.run_id: track.note for track in tracks},
        lessons=lessons,
        without_data=[(diagnoses[run].run_id, name) for (run, name), found in charts.items() if not found],
        places=places,
        keys=keys,
        key_of=key_of,
        sections=sections,
        games=games,
        stacks=stacks,
        figure_text=figure_text,
        with_source=with_source,
        data=strict(data),
        plotly=Markup(get_plotlyjs()),
    )


def _legend_keys(places: Mapping[str, int], groups: Mapping[str, Sequence[str]]) -> list[dict[str, Any]]:
    """One for each group, and one for each run that is in none."""
    grouped = {label for labels in groups.values() for label in labels}
    members = [*groups.items(), *((label, [label]) for label in places if label not in grouped)]
    return [{"name": printable(name), "runs": [places[each] for each in labels]} for name, labels in members if labels]


def _narrow_tables(rows: Rows) -> list[Rows]:
    """A column for each run. Many runs get a row each, in as many tables as the columns need."""
    if len(rows[0]) <= MOST_RUNS_ACROSS + 1:
        return [rows]
    return [transposed([rows[0], *rows[start : start + MOST_COLUMNS]]) for start in range(1, len(rows), MOST_COLUMNS)]


def _overlaid(charts_by_run: Iterable[list[Chart]]) -> list[Chart]:
    merged: dict[str, Chart] = {}
    for chart in (chart for charts in charts_by_run for chart in charts):
        if (first := merged.setdefault(chart.title, chart)) is not chart:
            first.order = min(first.order, chart.order)
            first.lines += chart.lines
            first.tags += [tag for tag in chart.tags if tag not in first.tags]
            first.band_tags += [tag for tag in chart.band_tags if tag not in first.band_tags]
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
    environment.filters |= {"number": number, "answer_rows": answer_rows, "shown_alerts": shown_alerts}
    environment.filters |= {"ending_rows": ending_rows, "parts_text": parts_text, "success_text": success_text}
    environment.filters["caveats"] = caveats
    environment.filters["past_alerts"] = past_alerts
    return environment.get_template("report.html")


def _shown(value: Any) -> Any:
    return printable(value) if type(value) in (str, Words) else value


def _prose(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))
