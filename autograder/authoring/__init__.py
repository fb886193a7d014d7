"""For authors: turning lessons into notebooks, and proving them sound."""
