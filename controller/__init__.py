"""The control loop, the three kinds of machine, and the wiring that builds everything from settings."""
