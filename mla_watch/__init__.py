"""Runs Unity ML-Agents training, and says live what is wrong and what to try.

The names in `__all__` are the public API. Every submodule is internal, and may change in any release.
"""

from typing import TYPE_CHECKING, Any

from mla_watch.model.errors import MlaWatchError

if TYPE_CHECKING:
    from .api import Alert, Comparison, Diagnosis, Episodes, Run, Series, compare, diagnose, load_run

__all__ = [
    "Alert",
    "Comparison",
    "Diagnosis",
    "Episodes",
    "MlaWatchError",
    "Run",
    "Series",
    "compare",
    "diagnose",
    "load_run",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts without numpy.
    if name in __all__:
        from . import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
