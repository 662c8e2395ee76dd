"""The Dream branch: what it does in a long quiet."""
