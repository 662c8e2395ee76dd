"""The inspector that the memory and graph pages share: evidence, and the edits that a person may make."""
