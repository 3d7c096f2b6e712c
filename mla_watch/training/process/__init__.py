"""The trainer's process: its control folder, signals, output, ports and machine."""
