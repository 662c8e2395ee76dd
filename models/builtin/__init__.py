"""Backends that run in a child process of this program."""
