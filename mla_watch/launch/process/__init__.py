"""The trainer's process: its control folder, signals, output and machine."""
