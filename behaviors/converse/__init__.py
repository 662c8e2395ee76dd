"""The Converse branch: from a person's words to a reply that is heard and remembered."""
