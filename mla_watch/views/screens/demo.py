"""What the demo says between its commands."""

from mla_watch.launch.demo.tour import Tour
from mla_watch.model.wording import command_line
from mla_watch.views.console.terminal import Terminal, plain


def show_opening(terminal: Terminal, tour: Tour) -> None:
    terminal.verbatim(f"The practice game stands in for Unity. Its script and scene are in {tour.project}.")


def show_heading(terminal: Terminal, tour: Tour, number: int) -> None:
    """Prints the heading and the command of one step of the tour, counted from 1."""
    step = tour.steps[number - 1]
    terminal.say()
    terminal.say(plain(f"Step {number} of {len(tour.steps)}. {step.heading}", "bold"))
    terminal.verbatim(command_line("mla-watch", step.command, *step.arguments), style="cyan")


def show_how_to_compare(terminal: Terminal, tour: Tour) -> None:
    terminal.say()
    terminal.verbatim(f"To see both runs side by side: {command_line('mla-watch', 'compare', *tour.both_runs)}")


def show_closing(terminal: Terminal, tour: Tour) -> None:
    terminal.verbatim(f"Open it in a browser: {tour.report.resolve().as_uri()}")
    terminal.say("For your own game: go to your Unity project's folder, and begin with `mla-watch lint`.")
