"""Where mla-watch keeps what belongs to no run."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """The user's cache folder, unless MLA_WATCH_CACHE names another."""
    chosen = os.environ.get("MLA_WATCH_CACHE")
    if chosen:
        return Path(chosen).absolute()
    return platformdirs.user_cache_path("mla-watch", appauthor=False)
