"""Plain data that every layer speaks in: facts, findings and verdicts. It imports nothing else of ours."""
