"""One module a framework. Each defines `FRAMEWORK`, and is found by being here."""

import functools
import importlib
import pkgutil
import re

from mla_watch.model.logs.framework import Framework
from mla_watch.model.logs.metrics import Metric, metric_named


@functools.cache
def all_frameworks() -> tuple[Framework, ...]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return tuple(importlib.import_module(f"{__name__}.{name}").FRAMEWORK for name in names)


def recognise(tag: str) -> Framework | None:
    return next((framework for framework in all_frameworks() if re.fullmatch(framework.marks, tag)), None)


def look_up(name: str) -> tuple[Metric, Framework] | None:
    """By any framework's tag, or by a plain name such as `entropy` or `value loss`."""
    for framework in all_frameworks():
        mean = re.sub(r"_(min|max|std)$", "_mean", name)
        for tag in (name, mean, framework.csv_prefix + mean):
            if metric := framework.metric_of(tag):
                return metric, framework
    if metric := metric_named(name):
        having = [framework for framework in all_frameworks() if metric in framework.tags]
        return metric, max(having, key=lambda framework: framework.follows_unity)
    return None
