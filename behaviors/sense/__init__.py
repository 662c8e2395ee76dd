"""The Sense branch: when to look, what is in view, and what deserves attention."""
