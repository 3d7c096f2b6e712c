from mla_watch.rules.rule import Rule

PLAYTEST_RULES: dict[str, Rule] = {}  # OLD -> rules of their own, which the catalog finds
