"""Every rule. A rule names the facts that it needs, and gives findings."""
