from mla_watch.model.project.names import actions_text  # noqa: F401  # OLD -> model.project.names.actions_text
from mla_watch.verdict.model_fit import misfit  # noqa: F401  # OLD -> verdict.model_fit.misfit
