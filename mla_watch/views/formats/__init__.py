"""Text for files and other programs: JSON, CSV and Markdown."""
