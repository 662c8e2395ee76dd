"""Setting a machine up to run Egg from boot, and keeping its services new.

`bootstrap` runs before there is an environment, so it and all that it imports need only the standard library.
"""
