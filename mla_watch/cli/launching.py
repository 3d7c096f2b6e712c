"""Steps that the commands which train have in common."""

from collections.abc import Sequence
from dataclasses import replace

import typer

from mla_watch.in_trainer.practice.faults import parse_fault
from mla_watch.launch.install import venv as environment
from mla_watch.launch.install.trainer import NoTrainer, Trainer, find_trainer
from mla_watch.launch.install.versions import refuse_old_python
from mla_watch.launch.job import Job, make_job
from mla_watch.launch.practice import Practice
from mla_watch.launch.process.signals import StopRequests, catching_signals
from mla_watch.launch.recordings import lint_demo_paths
from mla_watch.launch.train.early_stopping import parse_duration, stop_conditions
from mla_watch.launch.train.notifications import Notifier
from mla_watch.launch.train.result import Result
from mla_watch.launch.train.supervisor import Supervisor
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.events import Event
from mla_watch.runs.watch_config import read_watch_config
from mla_watch.sources.config.edits import parse_edits
from mla_watch.sources.config.run_options import CommandLine
from mla_watch.views.console.terminal import Terminal, is_interactive, silence
from mla_watch.views.live.screen import Screen
from mla_watch.views.live.status import status_message
from mla_watch.views.screens.problems import show_problems
from mla_watch.views.screens.result import result_as_message, show_result

from .options import Variant
from .train_flags import TrainFlags


def job_from(
    command: CommandLine, flags: TrainFlags, practice: Practice | None, judged_as: WatchConfig | None = None
) -> Job:
    """`judged_as` are the options of an earlier launch, which hold wherever the flags are silent."""
    goal = flags.goal and flags.goal.value
    watch_config = read_watch_config(
        flags.settings, command.config, goal, flags.strict, flags.ignore or (), flags.project, flags.scenes or ()
    )
    watch_config = watch_config.over(judged_as) if judged_as else watch_config
    return replace(
        make_job(command, watch_config, practice, check=not flags.no_lint, edits=parse_edits(flags.edits or ())),
        stop_conditions=stop_conditions(
            flags.stop_on or (), flags.stop_at_reward, flags.stop_on_plateau, flags.max_time, watch_config
        ),
        restarts=flags.auto_resume,
        inspects=not flags.no_inspect,
        status_seconds=_status_seconds(flags),
        notifies_with_source=flags.with_source,
        edits=tuple(flags.edits or ()),
        note=flags.note,
        own_flags=flags.to_repeat(),
    )


def _status_seconds(flags: TrainFlags) -> float | None:
    if flags.notify_every is None:
        return None
    if not flags.notify:
        raise MlaWatchError("--notify-every has nowhere to send to. Add --notify URL, or set MLA_WATCH_NOTIFY.")
    return parse_duration(flags.notify_every, "--notify-every")


def start_training(
    terminal: Terminal,
    job: Job,
    trainer: str | None = None,
    verbose: bool = False,
    notify: Sequence[str] = (),
    known_flags: Sequence[str] = (),
) -> Result:
    """Review the job, find its trainer, and train to the end. `known_flags` are ours, to suggest for a misspelt one."""
    review(terminal, job, known_flags)
    found = find_or_build_trainer(terminal, trainer)
    if job.is_checked:
        job = review_recordings(terminal, job, found)
    return supervise(terminal, job, found, verbose, notify)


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
        if ask and not is_interactive():
            raise
        terminal.say(f"No ML-Agents trainer was found. {environment.size_notice()}")
        if ask and not typer.confirm("Run `mla-watch setup` now?", default=True):
            raise
        environment.build(terminal.say)
        return find_trainer()
    refuse_old_python(trainer)
    return trainer


def review(terminal: Terminal, job: Job, own_flags: Sequence[str]) -> None:
    """Show the config's warnings and notes, and refuse if it cannot work."""
    if job.options.command.config:
        # Behaviors that share their settings would each repeat a note.
        notes = {(p.rule, p.message, p.fix): p for p in reversed(job.problems) if p.severity == "note"}
        show_problems(terminal, [p for p in job.problems if p.severity != "note" or p in notes.values()])
    for flag, meant in job.options.command.likely_typos(own_flags).items():
        terminal.say(f"Warning: Neither mla-watch nor ML-Agents 1.1.0 has the flag {flag}. Did you mean {meant}?")
    job.refuse_if_hopeless()


def review_recordings(terminal: Terminal, job: Job, trainer: Trainer) -> Job:
    """Show the warnings on each `demo_path`. Nothing here stops a launch."""
    if not (job.options.trains and (path := job.options.command.config)):
        return job
    try:
        warned, lasting = lint_demo_paths(path, job.options.config, job.watch_config, trainer)
    except MlaWatchError as error:
        terminal.say(f"The recordings were not checked. {error}")
        return job
    show_problems(terminal, warned)
    return replace(job, problems=(*job.problems, *lasting))


def supervise(
    terminal: Terminal, job: Job, trainer: Trainer, verbose: bool = False, notify: Sequence[str] = ()
) -> Result:
    requests = StopRequests()
    notifier = Notifier(
        notify, job.options.run_id, job.status_seconds, status_message, with_source=job.notifies_with_source
    )
    with catching_signals(requests):
        with Screen(terminal, verbose, keeps_panel=False) as screen:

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
