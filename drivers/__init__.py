"""Devices and the clock. A driver opens, reads or writes, closes, and raises; it never retries."""
