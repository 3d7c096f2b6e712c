def unread_in_use(project, scenes=()):  # type: ignore[no-untyped-def]  # OLD -> verdict.project.unread_in_use
    from pathlib import Path

    from mla_watch.model.project.parsed import ParsedProject
    from mla_watch.verdict import project as checking

    from .files import ProjectFiles
    from .in_use import scenes_named
    from .references import references_of

    def references():  # type: ignore[no-untyped-def]
        return references_of(project, scenes_named(scenes, ProjectFiles(Path(project.root))))

    return checking.unread_in_use(ParsedProject(project, find_references=references))
