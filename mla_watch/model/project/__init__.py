"""What is known of a Unity project, and its names for what a running agent sees and does."""
