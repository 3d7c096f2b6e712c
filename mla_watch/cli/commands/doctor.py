import typer

from mla_watch.cli import options
from mla_watch.model.exit_codes import ExitCode


def doctor(trainer: options.TrainerPath = None) -> None:
    """Examine the trainer in use, with a real ONNX export, and try each hook on it.

    Exits 0 if it can train, 1 if it cannot, and 2 if there is none.
    """
    from rich.text import Text

    from mla_watch.launch.install.doctor import examine
    from mla_watch.launch.install.trainer import find_trainer
    from mla_watch.views.console.terminal import Terminal, plain
    from mla_watch.views.screens.result import show_failure

    terminal, can_train = Terminal(), True
    for result in examine(find_trainer(trainer)):
        style = "bold red" if result.is_fatal else "yellow" if result.failure else ""
        terminal.hanging(Text(f"{result.subject:<15}", "bold"), plain(result.finding, style))
        if result.failure:
            show_failure(terminal, result.failure)
        can_train &= not result.is_fatal
    terminal.say("This trainer can train and save a model." if can_train else "This trainer cannot train as it is.")
    raise typer.Exit(ExitCode.OK if can_train else ExitCode.PROBLEM)
