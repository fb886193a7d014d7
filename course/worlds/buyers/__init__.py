"""The warehouse, with buyers whose standing rules change what should be ordered."""
