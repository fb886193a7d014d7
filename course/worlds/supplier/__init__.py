"""A warehouse whose supplier leaves notes, some of which try to give the agent orders."""
