"""Gymnasium's tasks as a Unity build, with mistakes to plant. Only `cases` imports without Gymnasium."""
