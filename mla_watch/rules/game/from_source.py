from mla_watch.rules.project.declaring import is_said  # noqa: F401  # OLD -> rules.project.declaring.is_said

SOURCE_RULES: dict = {}  # type: ignore[type-arg]  # OLD -> declared in rules/project
