"""The web, for a turn or for background thought."""
