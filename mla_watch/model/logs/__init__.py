"""What a training logs: metrics, entries, series and the records of inspection."""
