"""The warehouse on a bad line, with a clerk who does not give up easily."""
