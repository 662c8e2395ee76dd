"""A module to each command or family of commands."""
