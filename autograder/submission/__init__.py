"""From a notebook as somebody saved it to the verdicts on its answers."""
