"""The tree, its leaves, and the pure logic that they use."""
