"""The Dask cluster that runs the trials: the user's own, or one in this process."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator
from importlib import metadata

import dask.config
from distributed import Client, LocalCluster

from mla_watch.model.errors import MlaWatchError

from .spec import SweepSpec
from .trial import what_is_missing

CONNECT_SECONDS = 15
LOOPBACK = "127.0.0.1"


@contextlib.contextmanager
def connected(scheduler: str | None, jobs: int) -> Iterator[Client]:
    for name in ("distributed", "tornado"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with contextlib.ExitStack() as stack:
        if scheduler is None:
            # The work is in the trainers' processes, so threads will do, and profiling them shows nothing.
            stack.enter_context(
                dask.config.set({"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"})
            )
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="mla-watch-", ignore_cleanup_errors=True))
            cluster = LocalCluster(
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
            )
            scheduler = stack.enter_context(cluster).scheduler_address
            cluster.sync(_close_status_pages, cluster)
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise MlaWatchError(
                f"No Dask scheduler answers at {scheduler}. Give the address that `dask scheduler` prints."
            ) from None
        yield stack.enter_context(client)


async def _close_status_pages(cluster: LocalCluster) -> None:
    """Dask serves them even with no dashboard, and has no setting against that."""
    for node in (cluster.scheduler, *cluster.workers.values()):
        node.http_server.stop()


def check_workers(client: Client, spec: SweepSpec, is_local: bool) -> None:
    game = None if spec.job.practice else spec.job.options.game
    answers = client.run(what_is_missing, spec.trainer, game, metadata.version("mla-watch"), on_error="return")
    lacks = {
        address: answer if isinstance(answer, str) else f"It cannot run mla-watch ({answer!r}). Install it there."
        for address, answer in answers.items()
        if answer is not None
    }
    if lacks:
        raise MlaWatchError(
            "\n".join(lack if is_local else f"Worker {address}: {lack}" for address, lack in lacks.items())
        )
