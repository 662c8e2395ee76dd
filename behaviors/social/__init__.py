"""Learning how to talk with people."""
