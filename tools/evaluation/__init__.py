"""Traces of labelled outcomes: reading, making and scoring them."""
