"""A self-paced learner's work folder: making it, keeping it current, and opening it."""
