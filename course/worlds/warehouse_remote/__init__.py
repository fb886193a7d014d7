"""The warehouse at the far end of a network, with a clerk who thinks aloud."""
