"""From curves to alerts. Nothing here reads a file or a clock."""
