"""The one classifier of how episodes end, and of what each part of the reward adds."""
