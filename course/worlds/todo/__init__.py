"""A to-do list, and its owner, who leaves things out until asked."""
