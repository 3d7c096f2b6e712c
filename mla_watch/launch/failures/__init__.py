"""Why a trainer failed, and what fixes it."""
