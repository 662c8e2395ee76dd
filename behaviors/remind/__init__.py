"""The Remind branch, and the ways to set a reminder."""
