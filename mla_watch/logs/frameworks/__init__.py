"""One module a framework. Each defines `FRAMEWORK`, and is found by being here."""

import functools
import importlib
import pkgutil
import re

from mla_watch.logs.framework import Framework


@functools.cache
def all_frameworks() -> tuple[Framework, ...]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return tuple(importlib.import_module(f"{__name__}.{name}").FRAMEWORK for name in names)


def recognise(tag: str) -> Framework | None:
    return next((framework for framework in all_frameworks() if re.fullmatch(framework.marks, tag)), None)
