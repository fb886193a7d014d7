"""A shop whose prices an agent collects, on a simulated clock."""
