from mla_watch.rules.custom import custom_rule as custom_rule  # OLD -> mla_watch.rules.custom.custom_rule
