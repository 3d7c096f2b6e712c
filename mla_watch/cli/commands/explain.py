from typing import Annotated

import typer

from mla_watch.cli.completion import rule_ids


def explain(
    name: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME",
            autocompletion=rule_ids,
            help="A rule or a tag, such as reward-flat or Policy/Entropy. Default: list them all.",
        ),
    ] = None,
) -> None:
    """Say what a rule or a graph means."""
    from mla_watch.diagnosis.rules import all_rules
    from mla_watch.display.explain import show_graph, show_index, show_rule
    from mla_watch.display.terminal import Terminal
    from mla_watch.errors import MlaWatchError
    from mla_watch.logs.frameworks import look_up
    from mla_watch.logs.metrics import Metric
    from mla_watch.wording import did_you_mean

    # Most tags hold a space, and people forget the quotes.
    terminal, wanted = Terminal(), " ".join(name or ())
    if not wanted:
        show_index(terminal)
    elif rule := all_rules().get(wanted.lower().replace(" ", "-").replace("_", "-")):
        show_rule(terminal, rule)
    elif graph := look_up(wanted):
        show_graph(terminal, wanted, *graph)
    else:
        hint = did_you_mean(wanted, [*all_rules(), *(metric.tag for metric in Metric)])
        raise MlaWatchError(
            f"{wanted!r} is no rule, and no graph that a trainer writes.{hint} "
            "It may be your game's own. `mla-watch explain` lists what is known."
        )
