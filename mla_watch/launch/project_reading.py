"""Reads and checks the Unity project beside the trainer, which does not wait for it."""

import contextlib
import threading
from dataclasses import dataclass, replace

from mla_watch.model.config.behavior import as_number
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Finding
from mla_watch.model.location import Location
from mla_watch.runs.records.project import ProjectRecord, record_project
from mla_watch.sources.config.yaml_file import read_yaml
from mla_watch.system.debug_log import log_traceback
from mla_watch.verdict.severities import as_preferred

from .job import Job


@dataclass(frozen=True)
class Reading:
    record: ProjectRecord | None = None
    warnings: tuple[Finding, ...] = ()
    # Why no agent would ask the trainer, if that is so.
    no_decisions: tuple[Finding, ...] = ()
    # Why there is no record.
    trouble: str = ""
    # The Player setting. None if it is not known.
    runs_in_background: bool | None = None
    # Where Build Only is ticked, if that makes `--num-areas` do nothing in this launch.
    idle_replicator: Location | None = None


class BackgroundReading:
    """It begins when it is made. `started` is that of the launch."""

    def __init__(self, job: Job, started: float) -> None:
        self._reading: Reading | None = None
        self._thread = threading.Thread(target=self._read, args=(job, started), daemon=True)
        self._thread.start()

    def result(self, seconds: float = 0) -> Reading | None:
        """None if it is still not done after so long."""
        self._thread.join(seconds)
        return self._reading

    def _read(self, job: Job, started: float) -> None:
        try:
            self._reading = _read(job, started)
        except MlaWatchError as error:
            self._reading = Reading(trouble=str(error))
        except Exception as error:
            self._reading = Reading(trouble=f"It failed with {error!r}.{log_traceback('Reading the project')}")


def _read(job: Job, started: float) -> Reading:
    # Here, as the parser takes a moment to load.
    from mla_watch.rules.project.configs import check_behavior_names
    from mla_watch.rules.project.decisions import why_nothing_connects
    from mla_watch.rules.project.lint import lint_project
    from mla_watch.rules.project.running import with_lint
    from mla_watch.sources.project.assets.project_settings import runs_in_background
    from mla_watch.sources.project.assets.replicator import build_only_replicator
    from mla_watch.sources.project.files import ProjectFiles
    from mla_watch.sources.project.reader import read_project

    if not job.project:
        return Reading(trouble=job.project_trouble)
    project = read_project(job.project, job.watch_config.scenes)
    record = record_project(with_lint(project, warns=job.is_checked), started)
    record = replace(record, has_chosen_scenes=bool(job.watch_config.scenes))
    files = ProjectFiles(job.project)
    reading = Reading(record, runs_in_background=runs_in_background(files))
    if not job.is_checked:
        return reading
    areas = as_number(job.options.config.section("env_settings").get("num_areas")) or 1
    if areas > 1 and not job.options.game:
        scenes = {agent.scene for agent in project.agents_in_use if agent.scene}
        reading = replace(reading, idle_replicator=build_only_replicator(files, scenes, project.package_version))
    found = lint_project(project)
    # A config that cannot be read has had its own warning.
    with contextlib.suppress(MlaWatchError):
        if job.config_files and (config := job.options.command.config):
            found += check_behavior_names(replace(read_yaml(config), data=job.options.written.data), project)
    return replace(
        reading,
        warnings=tuple(each for each in as_preferred(found, job.watch_config) if each.severity != "note"),
        no_decisions=tuple(as_preferred(why_nothing_connects(project), job.watch_config)),
    )
