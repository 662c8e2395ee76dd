"""The flight recorder: the last minute's inputs, and playing them through the controller again."""
