"""The Learn branch: work for the models while nobody talks."""
