def with_lint(project, warns):  # type: ignore[no-untyped-def]  # OLD -> verdict.project.with_lint
    from mla_watch.model.project.parsed import ParsedProject
    from mla_watch.verdict import project as checking

    return checking.with_lint(ParsedProject(project), warns)
