"""A calendar and a weather station, for a question that needs both."""
