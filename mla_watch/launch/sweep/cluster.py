"""The Dask cluster that runs the trials: the user's own, or one in this process."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator
from importlib import metadata

import dask.config
from distributed import Client, LocalCluster

from mla_watch.launch.plan import LaunchPlan
from mla_watch.model.errors import MlaWatchError

from .readiness import what_is_missing

CONNECT_SECONDS = 15
LOOPBACK = "127.0.0.1"


@contextlib.contextmanager
def connected(scheduler: str | None, jobs: int) -> Iterator[Client]:
    """Opens a Dask client of `scheduler`, or with none, of a cluster in this process that runs `jobs` at a time."""
    for name in ("distributed", "tornado"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with contextlib.ExitStack() as stack:
        if scheduler is None:
            scheduler = stack.enter_context(_local_cluster(jobs)).scheduler_address
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise MlaWatchError(
                f"No Dask scheduler answers at {scheduler}. Give the address that `dask scheduler` prints."
            ) from None
        yield stack.enter_context(client)


@contextlib.contextmanager
def _local_cluster(jobs: int) -> Iterator[LocalCluster]:
    # The work is in the trainers' processes, so threads will do, and profiling them shows nothing.
    quiet = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}
    with (
        dask.config.set(quiet),
        tempfile.TemporaryDirectory(prefix="mla-watch-", ignore_cleanup_errors=True) as scratch,
        LocalCluster(
            n_workers=1,
            threads_per_worker=jobs,
            processes=False,
            # Whoever reaches a scheduler's port can run code on it, and other users can reach loopback.
            protocol="inproc://",
            memory_limit=0,
            local_directory=scratch,
            silence_logs=logging.CRITICAL,
            dashboard_address=None,
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
        ) as cluster,
    ):
        cluster.sync(_close_status_pages, cluster)
        yield cluster


async def _close_status_pages(cluster: LocalCluster) -> None:
    """Stops the web servers of the local scheduler and its workers, which Dask runs even with no dashboard."""
    for node in (cluster.scheduler, *cluster.workers.values()):
        node.http_server.stop()


def check_workers(client: Client, plan: LaunchPlan) -> None:
    """Refuses unless every worker has this release, a trainer and the game."""
    game = None if plan.practice else plan.options.game
    answers = client.run(what_is_missing, plan.flags.trainer, game, metadata.version("mla-watch"), on_error="return")
    lines = []
    for address, answer in answers.items():
        if answer is None:
            continue
        lack = answer if isinstance(answer, str) else f"It cannot run mla-watch ({answer!r}). Install it there."
        lines.append(lack if plan.runs_here else f"Worker {address}: {lack}")
    if lines:
        raise MlaWatchError("\n".join(lines))
