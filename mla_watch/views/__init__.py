"""The console, the page, JSON, CSV, Markdown and notifications. They compute nothing."""
