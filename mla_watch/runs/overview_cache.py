"""Keeps the overview of each run that has ended, so that listing it again reads no log."""

import contextlib
import functools
import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.records.launch import OWN_FOLDER
from mla_watch.system.cache import cache_folder
from mla_watch.system.files import children, read_json, write_json
from mla_watch.system.stored import parse_record

from .diagnose import replay
from .layout import RunSource
from .overview import Overview, overview_of


@dataclass(frozen=True)
class CacheEntry:
    """An overview, with a digest of all that it depends on."""

    key: str
    overview: Overview


def cached_overview(run: RunSource, watch_config: WatchConfig) -> Overview | None:
    """The overview that was kept. A torn or stale entry counts as none."""
    entry = parse_record(CacheEntry, read_json(_path(run)))
    return replace(entry.overview, path=run.path) if entry and entry.key == _key(run, watch_config) else None


def fresh_overview(run: RunSource, watch_config: WatchConfig) -> Overview:
    """Reads the run. Its overview is kept for next time, if the cache can be written."""
    # Before the log is read, so that what is written meanwhile makes the entry stale.
    key = _key(run, watch_config)
    path = _path(run)
    overview = overview_of(replay(run, watch_config))
    if overview.state != "training":
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_json(path, asdict(CacheEntry(key, overview)))
    return overview


def _path(run: RunSource) -> Path:
    return cache_folder() / "runs" / f"{_digest(run.key)}.json"


def _key(run: RunSource, watch_config: WatchConfig) -> str:
    """A digest of all that an overview depends on: our code, the user's settings, the run-id and the run's files."""
    settings = json.dumps(asdict(watch_config), default=sorted)
    return _digest((_code_version(), settings, run.run_id, sorted(_file_states(run))))


def _file_states(run: RunSource) -> Iterator[tuple[str, int, int]]:
    """The name, size and time of all that lies directly in the run's folders."""
    sources = {place for behavior in run.behaviors for place in (behavior.source, behavior.folder)}
    for place in {run.path, run.path / "run_logs", run.path / OWN_FOLDER, *sources}:
        for path in (place, *children(place)):
            with contextlib.suppress(OSError):
                state = path.stat()
                yield path.name, state.st_size, max(state.st_mtime_ns, state.st_ctime_ns)


@functools.cache
def _code_version() -> str:
    """A digest of mla-watch's own source, as a clone keeps its version number while its rules change."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return _digest([path.read_bytes() for path in sources])


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
