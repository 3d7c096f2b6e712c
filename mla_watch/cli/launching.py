"""Steps that the commands which train have in common."""

import sys
from collections.abc import Sequence

import typer

from mla_watch.display.console.terminal import Terminal, prose, silence
from mla_watch.display.live.screen import Screen
from mla_watch.display.views.problems import show_problems
from mla_watch.display.views.result import result_as_message, show_result
from mla_watch.errors import MlaWatchError
from mla_watch.events import Event
from mla_watch.in_trainer.practice.faults import parse_fault
from mla_watch.install import venv as environment
from mla_watch.install.trainer import NoTrainer, Trainer, find_trainer
from mla_watch.install.versions import refuse_old_python
from mla_watch.training.demos import check_recordings
from mla_watch.training.job import Job
from mla_watch.training.notifications import Notifier
from mla_watch.training.practice import Practice
from mla_watch.training.process.signals import StopRequests, catching_signals
from mla_watch.training.result import Result
from mla_watch.training.supervisor import Supervisor
from mla_watch.wording import command_line

from .options import Variant


def read_practice(wanted: bool, variant: Variant | None, faults: Sequence[str] | None) -> Practice | None:
    if not wanted:
        if variant or faults:
            raise MlaWatchError("--practice-variant and --practice-fault are for the practice game. Add --practice.")
        return None
    try:
        return Practice((variant or Variant.DISCRETE).value, tuple(map(parse_fault, faults or ())))
    except ValueError as error:
        raise MlaWatchError(str(error)) from None


def find_or_build_trainer(terminal: Terminal, named: str | None, ask: bool = True) -> Trainer:
    try:
        trainer = find_trainer(named)
    except NoTrainer:
        if ask and not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
            raise
        terminal.say(f"No ML-Agents trainer was found. {environment.size_notice()}")
        if ask and not typer.confirm("Run `mla-watch setup` now?", default=True):
            raise
        environment.build(terminal.say)
        return find_trainer()
    refuse_old_python(trainer)
    return trainer


def review(terminal: Terminal, job: Job, own_flags: Sequence[str]) -> None:
    """Show the config's warnings, and refuse if it cannot work."""
    if path := job.options.command.config:
        # The learning rate is the one note that is worth stopping for.
        shown = [p for p in job.problems if p.severity != "note" or p.key.endswith("learning_rate")]
        show_problems(terminal, path, shown)
        if notes := sorted({problem.rule for problem in job.problems if problem not in shown}):
            terminal.say(prose(f"`{command_line('mla-watch', 'lint', path)}` has notes: {', '.join(notes)}.", "dim"))
    for flag, meant in job.options.command.likely_typos(own_flags).items():
        terminal.say(f"Warning: {flag} is no flag of mla-watch or of ML-Agents 1.1.0. Did you mean {meant}?")
    job.refuse_if_hopeless()


def review_recordings(terminal: Terminal, job: Job, trainer: Trainer) -> Job:
    """Show the warnings on each `demo_path`. Nothing here stops a launch."""
    try:
        job, warned = check_recordings(job, trainer)
    except MlaWatchError as error:
        terminal.say(f"The recordings were not checked. {error}")
        return job
    for path, problems in warned.items():
        show_problems(terminal, path, problems)
    return job


def supervise(
    terminal: Terminal, job: Job, trainer: Trainer, verbose: bool = False, notify: Sequence[str] = ()
) -> Result:
    requests, notifier = StopRequests(), Notifier(notify, job.options.run_id)
    with catching_signals(requests):
        with Screen(terminal, verbose) as screen:

            def tell(event: Event) -> None:
                screen(event)
                notifier(event)

            result = Supervisor(job, trainer, tell, requests).run()
            # The screen may be frozen, and the verdict should still get out.
            notifier.send_verdict(result_as_message(result))
        try:
            show_result(terminal, result)
            if not notifier.wait():
                terminal.say(f"A notification could not be sent. Check its URL and the network.{notifier.details}")
        except OSError:
            silence(terminal.console.file)
            notifier.wait()
    return result
