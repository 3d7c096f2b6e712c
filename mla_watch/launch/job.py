"""Old names, until their last users have moved."""

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.sources.config.run_options import CommandLine

from .flags import Flags
from .plan import LaunchPlan, make_plan
from .practice import Practice

Job = LaunchPlan  # OLD -> mla_watch.launch.plan.LaunchPlan


def make_job(  # OLD -> mla_watch.launch.plan.make_plan
    command: CommandLine,
    watch_config: WatchConfig,
    practice: Practice | None,
    check: bool = True,
    runs_here: bool = True,
) -> LaunchPlan:
    game = practice.flags.given() if practice else {}
    return make_plan(command, Flags(no_lint=not check, **game), watch_config, runs_here)
