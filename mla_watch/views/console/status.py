"""A status as people see it. It is a word in capitals, so colour only adds to it."""

from rich.text import Text

from mla_watch.model.verdict import Status

STATUS_STYLES: dict[Status, str] = {
    "solved": "bold green",
    "learning": "bold cyan",
    "levelled": "bold blue",
    "stuck": "bold yellow",
    "worse": "bold red",
    "unknown": "bold",
}


def status_text(status: Status) -> Text:
    return Text(status.upper(), STATUS_STYLES[status])
