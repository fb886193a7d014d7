"""A travel agency in which each of the course's hazards can be switched on."""
