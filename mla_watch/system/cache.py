"""Where mla-watch keeps what belongs to no run."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    if chosen := os.environ.get("MLA_WATCH_CACHE"):
        return Path(chosen).absolute()
    return platformdirs.user_cache_path("mla-watch", appauthor=False)
