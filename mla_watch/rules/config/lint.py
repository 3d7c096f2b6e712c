"""The old home of linting a config."""  # OLD -> mla_watch.launch.lint.config

import importlib
from typing import Any


def _moved(name: str) -> Any:
    return lambda *args, **kwargs: getattr(importlib.import_module("mla_watch.launch.lint.config"), name)(
        *args, **kwargs
    )


lint = _moved("lint")
lint_file = _moved("lint_file")
unreadable = _moved("unreadable")
