# type: ignore
from mla_watch.sources.project.configs import config_of, configs_in, own_configs  # noqa: F401  # OLD -> sources.project.configs


def check_behavior_names(document, project):  # OLD -> findings_on(config_of(project, document))
    from mla_watch.verdict.checking import findings_on

    return findings_on(config_of(project, document))


def check_own_configs(project, *folders):  # OLD -> verdict.project.findings_on_own_configs
    from mla_watch.verdict.project import findings_on_own_configs

    return findings_on_own_configs(own_configs(project, *folders))
