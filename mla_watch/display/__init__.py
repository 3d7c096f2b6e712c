"""Terminal, HTML and JSON. It renders, and decides nothing."""
