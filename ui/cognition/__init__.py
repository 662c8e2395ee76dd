"""The parts of the cognition page."""
