"""Typed settings, their defaults, and the fault that every layer raises."""
