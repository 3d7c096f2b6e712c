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
    """The framework that a tag gives away, if it does."""
    return next((framework for framework in all_frameworks() if re.fullmatch(framework.marks, tag)), None)


def look_up(name: str) -> tuple[Metric, Framework] | None:
    """The metric of any framework's tag, or of a plain name such as `value loss`, and a framework that logs it."""
    mean = re.sub(r"_(min|max|std)$", "_mean", name)
    for framework in all_frameworks():
        for tag in (name, mean, framework.csv_prefix + mean):
            metric = framework.metric_of(tag)
            if metric:
                return metric, framework
    metric = metric_named(name)
    if metric is None:
        return None
    logging_it = [framework for framework in all_frameworks() if metric in framework.tags]
    return metric, max(logging_it, key=lambda framework: framework.follows_unity)
