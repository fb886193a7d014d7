"""A suite of warehouse tasks, and a clerk who gets them right most of the time."""
