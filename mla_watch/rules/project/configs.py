def check_behavior_names(document, project):  # type: ignore[no-untyped-def]  # OLD -> findings_on(config_of(...))
    from mla_watch.sources.project.configs import config_of
    from mla_watch.verdict.checking import findings_on

    return findings_on(config_of(project, document))


def check_own_configs(project, *folders):  # type: ignore[no-untyped-def]  # OLD -> findings_on_own_configs
    from mla_watch.sources.project.configs import own_configs
    from mla_watch.verdict.project import findings_on_own_configs

    return findings_on_own_configs(own_configs(project, *folders))
