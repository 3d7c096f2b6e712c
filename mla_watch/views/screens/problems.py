from .findings import show_findings

show_problems = show_findings  # OLD -> mla_watch.views.screens.findings.show_findings
