"""Checks that use the real devices, started by the hwtest command."""
