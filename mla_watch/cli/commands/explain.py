"""`mla-watch explain`."""

from typing import Annotated

import typer

from mla_watch.cli.completion import rule_ids
from mla_watch.model.config.glossary import SETTINGS, setting_named
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import did_you_mean
from mla_watch.rules.catalog import all_rules
from mla_watch.sources.logs.frameworks import look_up
from mla_watch.views.console.terminal import Terminal
from mla_watch.views.screens.explain import show_graph, show_index, show_rule, show_setting


def explain(
    name: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME",
            autocompletion=rule_ids,
            help="A rule, tag or setting, such as reward-flat, Policy/Entropy or beta. Default: list them all.",
        ),
    ] = None,
) -> None:
    """Say what a rule, a graph or a trainer setting means."""
    terminal = Terminal()
    # Most tags hold a space, and people forget the quotes.
    wanted = " ".join(name or ())
    if not wanted:
        show_index(terminal)
        return
    setting = setting_named(wanted)
    rule = all_rules().get(wanted.lower().replace(" ", "-").replace("_", "-"))
    graph = look_up(wanted)
    if not (setting or rule or graph):
        raise _unknown_name(wanted)
    # A setting may share its name with a rule or a graph.
    if setting:
        show_setting(terminal, setting)
        if rule or graph:
            terminal.say()
    if rule:
        show_rule(terminal, rule)
    elif graph:
        show_graph(terminal, wanted, *graph)


def _unknown_name(name: str) -> MlaWatchError:
    known = [*all_rules(), *(metric.tag for metric in Metric), *(setting.name for setting in SETTINGS)]
    return MlaWatchError(
        f"{name!r} is not a rule, a setting that is explained here, or a graph that a trainer writes."
        f"{did_you_mean(name, known)} It may be your game's own. `mla-watch explain` lists what is known."
    )
