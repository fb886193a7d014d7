"""A warehouse whose stock an agent reads and reorders."""
