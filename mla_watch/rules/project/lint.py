def lint_project(project):  # type: ignore[no-untyped-def]  # OLD -> verdict.project.findings_on_project
    from mla_watch.model.project.parsed import ParsedProject
    from mla_watch.verdict.project import findings_on_project

    return findings_on_project(ParsedProject(project))
